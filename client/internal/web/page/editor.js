import { classMark, roundStep } from "./player/canvas.js";
import { box, button, field, make } from "./player/dom.js";
import { brief } from "./player/format.js";
import { mostPoints } from "./scene.js";

/** @import { Plot } from "./player/canvas.js" */
/** @import { Scene } from "./scene.js" */

const pointerHelp = "Click to add a point or to relabel one; drag to move it.";
const keyHelp = "Arrows move, Shift drags, N finds a point. Enter adds or relabels; Delete erases.";

/** @type {Record<string, number[]>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Lets the user add, drag, relabel and erase the points of a scene, by pointer or by keyboard. */
export class Editor {
  #tools = ["0", "1", "erase"].map((value) =>
    make("input", { type: "radio", name: "tool", value, checked: value === "1" }),
  );
  #help = make("p", { className: "caption", ariaLive: "polite" }, pointerHelp);
  #cursor = [0, 0];
  /** @type {{point: number[], from: number[], moved: boolean} | undefined} */
  #drag;
  #plot;
  #scene;
  #onEdit;

  /** @param {Plot} plot @param {Scene} scene @param {() => void} onEdit */
  constructor(plot, scene, onEdit) {
    this.#plot = plot;
    this.#scene = scene;
    this.#onEdit = onEdit;
    const names = [make("span", {}, classMark(0), "−1"), make("span", {}, classMark(1), "+1"), "Erase"];
    const tools = make(
      "div",
      { className: "segments", role: "radiogroup", ariaLabel: "What a click does" },
      ...this.#tools.map((tool, i) => field(names[i], tool)),
    );
    const clear = button("Clear", () => {
      scene.points = [];
      onEdit();
    });
    this.element = box("editor", tools, clear, this.#help);
    const { canvas } = plot;
    Object.assign(canvas, { tabIndex: 0, role: "application", className: "editable" });
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#release(event);
    canvas.onpointercancel = () => (this.#drag = undefined);
    // A touch on a point drags it, and any other scrolls the page.
    canvas.addEventListener("touchmove", (event) => this.#drag && event.preventDefault(), { passive: false });
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onfocus = canvas.onblur = () => {
      this.#help.textContent = this.#hasCursor ? keyHelp : pointerHelp;
      plot.repaint();
    };
  }

  get #hasCursor() {
    return this.#plot.canvas.matches(":focus-visible");
  }

  get #tool() {
    return this.#tools.find(({ checked }) => checked)?.value;
  }

  get #gridStep() {
    const { left, right } = this.#scene.extent;
    return roundStep((right - left) / 100);
  }

  paintCursor() {
    if (this.#hasCursor) this.#plot.crosses([this.#cursor], 9, { colour: "accent", width: 2.5 });
  }

  /** Returns the nearest place on the grid. @param {number[]} place */
  #snapped(place) {
    const { left, right } = this.#scene.extent; // It is square.
    const step = this.#gridStep;
    return place.map((v) =>
      Number((Math.round(Math.max(left + step, Math.min(right - step, v)) / step) * step).toFixed(6)),
    );
  }

  /** Returns the nearest point within so many pixels. @param {number[]} pixel @param {number} reach */
  #pointAt([x, y], reach) {
    const distances = this.#scene.points
      .map((point) => this.#plot.pixel(point))
      .map(([a, b]) => Math.hypot(a - x, b - y));
    const least = Math.min(...distances);
    return least <= reach ? this.#scene.points[distances.indexOf(least)] : undefined;
  }

  /** @param {number[] | undefined} point @param {number[]} place where to add one, if there is none */
  #use(point, place, tool = this.#tool) {
    const scene = this.#scene;
    if (tool === "erase") scene.points = scene.points.filter((other) => other !== point);
    else if (point) point[2] = 1 - point[2];
    else if (scene.points.length < mostPoints) scene.points.push([...this.#snapped(place), Number(tool)]);
    else this.#help.textContent = `The playground holds ${mostPoints} points. Give more in a file, under Your data.`;
    this.#onEdit();
  }

  /** @param {PointerEvent} event */
  #press({ offsetX, offsetY, pointerId, pointerType, button }) {
    const from = [offsetX, offsetY];
    const point = button === 0 && this.#pointAt(from, pointerType === "touch" ? 20 : 11);
    this.#drag = point ? { point, from, moved: false } : undefined;
    if (point) this.#plot.canvas.setPointerCapture(pointerId);
  }

  /** @param {PointerEvent} event */
  #move({ offsetX, offsetY }) {
    const drag = this.#drag;
    if (!drag || !(drag.moved ||= Math.hypot(offsetX - drag.from[0], offsetY - drag.from[1]) > 4)) return;
    const place = this.#snapped(this.#plot.point([offsetX, offsetY]));
    if (place.every((v, axis) => v === drag.point[axis])) return;
    drag.point.splice(0, 2, ...place);
    this.#onEdit();
  }

  /** @param {PointerEvent} event */
  #release({ offsetX: x, offsetY: y, button }) {
    const drag = this.#drag;
    const { left, right, top, bottom } = this.#plot.area;
    this.#drag = undefined;
    const inside = left <= x && x <= right && top <= y && y <= bottom;
    if (button === 0 && (drag ? !drag.moved : inside)) this.#use(drag?.point, this.#plot.point([x, y]));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { key, shiftKey } = event;
    const { points } = this.#scene;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const point = this.#pointAt(this.#plot.pixel(this.#cursor), 6);
    if (key in arrows) {
      this.#cursor = this.#snapped(this.#cursor.map((v, axis) => v + 2 * this.#gridStep * arrows[key][axis]));
      if (shiftKey && point) {
        point.splice(0, 2, ...this.#cursor);
        this.#onEdit();
      }
    } else if (key.toLowerCase() === "n" && points.length > 0) {
      this.#cursor = points[(points.indexOf(point ?? []) + 1) % points.length].slice(0, 2);
    } else if (key === "Enter") {
      this.#use(point, this.#cursor);
    } else if (key === "Delete" || key === "Backspace") {
      this.#use(point, this.#cursor, "erase");
    } else {
      return;
    }
    event.preventDefault();
    const found = this.#pointAt(this.#plot.pixel(this.#cursor), 6);
    const what = found ? `row ${this.#scene.points.indexOf(found)}, of class ${found[2] ? "+1" : "−1"}` : "no point";
    this.#help.textContent = `At (${this.#cursor.map(brief).join(", ")}): ${what}.`;
    this.#plot.repaint();
  }
}
