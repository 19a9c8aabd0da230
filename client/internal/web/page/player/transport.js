import { box, button, choice, make } from "./dom.js";
import { whole } from "./format.js";
import { compareFrames, resultRank } from "./frames.js";

/** @import { Frame } from "./frames.js" */
/** @import { Reel } from "./reel.js" */
/** @typedef {Pick<Frame, "update" | "rank">} Place */

/** The pause after a mistake at each speed, in milliseconds. A row that is right takes a fifth as long. */
const pauses = { slow: 3000, normal: 900, fast: 100 };
const sweepTime = 8000; // of a whole run

/** @type {Record<string, string>} */
const icons = {
  "To the start": "M4 4h2v12H4zM16 4v12L7 10z",
  "Previous update": "M10 4v12l-8-6zM18 4v12l-8-6z",
  "Step back": "M13 3l1.5 1.5L9 10l5.5 5.5L13 17l-7-7z",
  Play: "M6 3v14l11-7z",
  Pause: "M5 4h4v12H5zM11 4h4v12h-4z",
  "Step forward": "M7 3L5.5 4.5 11 10l-5.5 5.5L7 17l7-7z",
  "Next update": "M10 4v12l8-6zM2 4v12l8-6z",
  "To the end": "M14 4h2v12h-2zM4 4v12l9-6z",
};

/** @param {HTMLButtonElement} control @param {string} name */
function setIcon(control, name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 20 20");
  path.setAttribute("d", icons[name]);
  svg.append(path);
  control.replaceChildren(svg);
  control.title = control.ariaLabel = name;
  return control;
}

/** Plays, steps and scrubs through a reel. */
export class Transport {
  /** @type {Reel | undefined} */
  reel;
  /** @type {Place} */
  place = { update: 0, rank: 0 };
  playing = false;
  #play = setIcon(
    button("", () => this.toggle(), "primary"),
    "Play",
  );
  #slider = make("input", { type: "range", min: "0", ariaLabel: "Update", oninput: () => this.#scrub() });
  #counter = make("span", { className: "counter" });
  #speed = choice([
    ["slow", "Slow"],
    ["normal", "Normal"],
    ["fast", "Fast"],
    ["sweep", "Whole run"],
  ]);
  /** Ends the wait for the last seek, or the playing. */
  #motion = new AbortController();
  #steps = Promise.resolve();
  #onFrame;
  #onError;

  /** @param {(frame: Frame) => void} onFrame @param {(error: unknown) => void} onError */
  constructor(onFrame, onError) {
    this.#onFrame = onFrame;
    this.#onError = onError;
    /** @param {string} name @param {() => unknown} act */
    const control = (name, act) => setIcon(button("", act), name);
    Object.assign(this.#speed, { value: "normal", ariaLabel: "Speed", onchange: () => this.playing && this.play() });
    const buttons = box(
      "buttons",
      control("To the start", () => this.seek({ update: 0, rank: 0 })),
      control("Previous update", () => this.step(-1, true)),
      control("Step back", () => this.step(-1)),
      this.#play,
      control("Step forward", () => this.step(1)),
      control("Next update", () => this.step(1, true)),
      control("To the end", () => this.toEnd()),
    );
    this.element = box("transport", buttons, this.#speed, this.#slider, this.#counter);
    addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key, target, shiftKey } = event;
    const taken =
      target instanceof Element &&
      target.matches(key === " " ? "button, input, select, summary" : "input, select, .scrolls");
    if (taken || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || !this.element.offsetParent)
      return;
    if (key === " ") this.toggle();
    else if (key === "ArrowLeft" || key === "ArrowRight") this.step(key === "ArrowLeft" ? -1 : 1, shiftKey);
    else return;
    event.preventDefault();
  }

  /** Shows the frame at the present place, in a reel that may have grown. */
  refresh() {
    const { reel } = this;
    if (!reel) return;
    const frame = reel.frames[reel.indexAt(this.place)];
    const [first, last] = [reel.frames[0].update, reel.end.update];
    const text = `update ${whole(frame.update)} of ${whole(last)}`;
    Object.assign(this.#slider, {
      min: first,
      max: last,
      value: Math.min(this.place.update, last),
      ariaValueText: text,
    });
    this.#counter.textContent = text;
    this.#onFrame(frame);
  }

  /** @param {Place} place */
  #show({ update, rank }) {
    this.place = { update, rank };
    this.refresh();
  }

  /** Ends any motion, and returns the signal of the next. */
  #begin(playing = false) {
    this.#motion.abort();
    this.#motion = new AbortController();
    if (playing !== this.playing) setIcon(this.#play, playing ? "Pause" : "Play");
    this.playing = playing;
    return this.#motion.signal;
  }

  /** @param {Promise<unknown>} motion @param {AbortSignal} signal */
  async #watch(motion, signal) {
    try {
      await motion;
    } catch (error) {
      if (signal.aborted) return;
      this.pause();
      this.#onError(error);
    }
  }

  pause() {
    this.#begin();
    this.refresh();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** Stays at the end, however the reel grows. */
  toEnd() {
    this.#begin();
    this.#show({ update: Infinity, rank: resultRank });
  }

  /** Shows the nearest frame at once, and the very one when it has come. @param {Place} place */
  seek(place) {
    const signal = this.#begin();
    this.#show(place);
    const loading = this.reel?.load(Math.min(place.update, this.reel.end.update), signal);
    if (loading)
      this.#watch(
        loading.then(() => this.refresh()),
        signal,
      );
  }

  #scrub() {
    const { value, max } = this.#slider;
    if (value === max) this.toEnd();
    else this.seek({ update: Number(value), rank: 0 });
  }

  /** Steps that come faster than their detail are made in turn. @param {number} direction */
  step(direction, byUpdate = false) {
    const signal = this.playing ? this.#begin() : this.#motion.signal;
    this.#steps = this.#steps.then(() => this.#watch(this.#advance(direction, byUpdate, signal), signal));
  }

  /** Returns the frame that it has moved to, if there is one. @param {number} direction @param {boolean} byUpdate @param {AbortSignal} signal */
  async #advance(direction, byUpdate, signal) {
    const { reel } = this;
    await reel?.load(Math.min(this.place.update, reel.end.update), signal);
    if (!reel || signal.aborted) return;
    let index = reel.indexAt(this.place) + direction;
    while (byUpdate && reel.frames[index]?.rank > 0 && reel.frames[index + direction]) index += direction;
    const frame = reel.frames.at(Math.max(0, index));
    if (frame) this.#show(frame);
    return frame;
  }

  play() {
    const { reel } = this;
    const signal = this.#begin(true);
    if (!reel) return;
    if (reel.result && compareFrames(this.place, reel.end) >= 0) this.#show(reel.frames[0]);
    const speed = /** @type {keyof typeof pauses | "sweep"} */ (this.#speed.value);
    this.#watch(speed === "sweep" ? this.#sweep(reel, signal) : this.#walk(reel, pauses[speed], signal), signal);
  }

  /** @param {Reel} reel @param {number} pause @param {AbortSignal} signal */
  async #walk(reel, pause, signal) {
    while (!signal.aborted) {
      const frame = await this.#advance(1, false, signal);
      if (!signal.aborted && reel.result && (!frame || frame.rank === resultRank)) return this.pause();
      await new Promise((resolve) => setTimeout(resolve, frame?.visit?.mistake === false ? pause / 5 : pause));
    }
  }

  /** @param {Reel} reel @param {AbortSignal} signal */
  async #sweep(reel, signal) {
    const [from, began] = [Math.min(this.place.update, reel.end.update), performance.now()];
    for (let now = began; !signal.aborted; now = await new Promise(requestAnimationFrame)) {
      const update = from + Math.floor((Math.max(0, now - began) / sweepTime) * reel.end.update);
      if (update >= reel.end.update) return this.toEnd();
      this.#show({ update, rank: 0 });
    }
  }
}
