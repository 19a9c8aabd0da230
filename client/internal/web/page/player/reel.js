import { appendFrame, compareFrames, Framer, resultRank, weightsOf } from "./frames.js";
import { Trail } from "./trail.js";

/** @import { Frame, Weights } from "./frames.js" */
/** @typedef {{row: number, x: number[], k: number}} Point A row that is drawn, and the index of its class. */
/** @typedef {(stream: Api.Stream, signal: AbortSignal) => AsyncIterable<Api.Event[]>} Replay Makes the run again. */

// A run of any length is kept as an outline of evenly spaced updates, and the detail of every visit near one of them.
const outlineFrames = 2000;
const outlineNumbers = 2e6;
const detailUpdates = 60; // on each side
const detailVisits = 6000;

/** What is known of a run. */
export class Reel {
  /** @type {Api.Result | undefined} */
  result;
  /** @type {Trail<number[]>} each an epoch and its mistakes */
  epochs = new Trail(1000);
  /** @type {Trail<{update: number, errors: number, weights: Weights, refined: boolean}>} */
  pockets;
  /** @type {Trail<Api.Tally>} */
  tallies = new Trail(1000);
  /** @type {Trail<Frame>} */
  outline;
  /** @type {Frame[]} */
  #detail = [];
  /** The updates from which a step either way stays within the detail. */
  #covered = [Infinity, 0];
  /** @type {Frame[] | undefined} */
  #frames;
  #framer;
  #replay;

  /**
   * @param {Api.Started} started
   * @param {{axes: string[], points: Point[]}} rows
   * @param {Replay} [replay] without it, the only detail is the visits that are observed
   */
  constructor(started, { axes, points }, replay) {
    this.started = started;
    this.axes = axes;
    this.points = points;
    this.#replay = started.rows && !started.changes ? replay : undefined;
    this.#framer = new Framer(started);
    const numbers = 1 + this.#framer.last.weights.flat().length;
    const most = 2 * Math.ceil(Math.min(outlineFrames, outlineNumbers / numbers) / 2);
    this.outline = new Trail(most);
    this.pockets = new Trail(most);
    this.outline.add(this.#framer.last);
  }

  /** @param {Api.Event} event */
  observe({ started, visit, update, epoch, pocket, tally, result }) {
    if (started) {
      this.started = started; // A model that is learning has gained a class, or left some updates out.
      this.#framer = new Framer(started);
      this.outline.add(this.#framer.last);
    }
    if (visit) appendFrame(this.#detail, this.#framer.visit(visit));
    if (update) {
      const frame = this.#framer.update(update);
      this.outline.add(frame);
      if (frame.before && this.#detail.at(-1)?.update === frame.update - 1) appendFrame(this.#detail, frame);
    }
    if (epoch) this.epochs.add([Number(epoch.epoch), Number(epoch.mistakes)]);
    if (pocket) {
      const weights = weightsOf(this.started, pocket);
      this.pockets.add({
        update: Number(pocket.update),
        errors: Number(pocket.errors),
        weights,
        refined: !!pocket.refined,
      });
    }
    const counted = tally ?? update?.tally;
    if (counted && Number(counted.rows) > Number(this.tallies.last?.rows ?? 0)) this.tallies.add(counted);
    this.result ??= result;
    this.#frames = undefined;
  }

  /** All that is kept, in order. @returns {Frame[]} */
  get frames() {
    if (this.#frames) return this.#frames;
    const [first, last] = [this.#detail[0], this.#detail.at(-1)];
    const outline = this.outline.items;
    const before = outline.filter((frame) => !last || compareFrames(frame, first) < 0);
    const after = outline.filter((frame) => last && compareFrames(frame, last) > 0);
    this.#frames = [...before, ...this.#detail, ...after];
    if (this.result) {
      const { updates, epochs } = this.result;
      const weights = weightsOf(this.started, this.result);
      this.#frames.push({ update: Number(updates), rank: resultRank, epoch: Number(epochs), weights });
    }
    return this.#frames;
  }

  get end() {
    return this.frames[this.frames.length - 1];
  }

  /** Returns the index of the last frame that is not after a place. @param {Pick<Frame, "update" | "rank">} place */
  indexAt(place) {
    return Math.max(
      0,
      this.frames.findLastIndex((frame) => compareFrames(frame, place) <= 0),
    );
  }

  /** Fetches the detail around an update, unless it is there or cannot be had. @param {number} update @param {AbortSignal} signal */
  async load(update, signal) {
    if (!this.#replay || (this.#covered[0] <= update && update <= this.#covered[1])) return;
    // Where updates are many visits apart, the visits would run out before they came to this one.
    const visitsApart = (Number(this.started.rows) * Math.max(1, this.end.epoch)) / Math.max(1, this.end.update);
    const reach = Math.max(2, Math.min(detailUpdates, Math.floor(detailVisits / visitsApart / 4)));
    const from = Math.max(0, update - reach);
    const to = this.result ? update + reach : Math.min(update + reach, this.end.update);
    const stream = { every: 1, from_update: from || undefined, visits: true, max_visits: detailVisits };
    const detail = to > 0 ? await this.#fetch(this.#replay(stream, signal), from, to) : [];
    signal.throwIfAborted();
    this.#detail = detail;
    this.#covered = [from && from + 2, to - 1];
    this.#frames = undefined;
  }

  /** @param {AsyncIterable<Api.Event[]>} batches @param {number} from @param {number} to */
  async #fetch(batches, from, to) {
    const framer = new Framer(this.started);
    const frames = from === 0 ? [framer.last] : [];
    for await (const events of batches) {
      for (const { visit, update } of events) {
        // The weights are not known until the first update has come.
        if (visit && frames.length > 0) appendFrame(frames, framer.visit(visit));
        if (update) appendFrame(frames, framer.update(update));
        if (framer.last.update >= to) return frames;
      }
    }
    return frames;
  }
}
