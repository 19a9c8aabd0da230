import { make } from "./dom.js";
import { brief } from "./format.js";

/** @typedef {{left: number, right: number, bottom: number, top: number}} Extent */
/** @typedef {{colour?: string, width?: number, dash?: number[], alpha?: number}} Pen Its colour is a CSS variable's name. */

const shapeCount = 5;
const colourCount = 7; // With the shapes, 35 classes all differ.

/** @param {number} k */
export const classColour = (k) => `class${k % colourCount}`;

/** Returns the mark of a class, for text. @param {number} k */
export function classMark(k) {
  return make("span", { className: `mark ${classColour(k)}`, ariaHidden: "true" }, "●▲■◆▼"[k % shapeCount]);
}

/** Returns 1, 2 or 5 times a power of ten, at least as large as a size. @param {number} size */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= size * 0.999) ?? 10);
}

/** Returns the extent of some points, with a share of it to spare on each side. @param {number[][]} points @returns {Extent} */
export function extentOf(points, spare = 0) {
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
    const low = points.reduce((least, point) => Math.min(least, point[axis]), Infinity);
    const high = points.reduce((most, point) => Math.max(most, point[axis]), -Infinity);
    if (!(low < high))
      return low === high ? [low - Math.max(1, Math.abs(low) / 8), low + Math.max(1, Math.abs(low) / 8)] : [0, 1];
    return [low - spare * (high - low), high + spare * (high - low)];
  });
  return { left, right, bottom, top };
}

/** @type {Set<WeakRef<Plot>>} */
const everyPlot = new Set();
function recolourPlots() {
  for (const plot of everyPlot) {
    if (plot.deref()) plot.deref()?.recolour();
    else everyPlot.delete(plot);
  }
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolourPlots);
new MutationObserver(recolourPlots).observe(document.documentElement, { attributeFilter: ["data-theme"] });

/** A canvas with axes, which is drawn on in the data's units. It paints itself again when its size or the theme changes. */
export class Plot {
  canvas = make("canvas", { role: "img" });
  context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  /** @type {Extent} */
  extent = { left: 0, right: 1, bottom: 0, top: 1 };
  /** The same in pixels. @type {Extent} */
  area = this.extent;
  /** A pixel at the usual size of text. */
  unit = 1;
  #style = getComputedStyle(this.canvas);
  /** @type {Map<string, string>} */
  #colours = new Map();
  #paint = () => {};
  #due = false;

  constructor() {
    everyPlot.add(new WeakRef(this));
    new ResizeObserver(() => this.repaint()).observe(this.canvas);
  }

  /** @param {string} description for those who cannot see it @param {() => void} paint */
  show(description, paint) {
    this.canvas.ariaLabel = description;
    this.#paint = paint;
    this.repaint();
  }

  recolour() {
    this.#colours.clear();
    this.repaint();
  }

  repaint() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      const { canvas, context } = this;
      if (canvas.clientWidth === 0) return;
      canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
      canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
      context.scale(devicePixelRatio, devicePixelRatio);
      context.lineJoin = context.lineCap = "round";
      this.unit = parseFloat(this.#style.fontSize) / 16;
      context.font = `${12.5 * this.unit}px ${this.#style.fontFamily}`;
      this.#paint();
    });
  }

  /** Returns the value that a CSS variable has in the present theme. @param {string} name */
  colour(name) {
    if (!this.#colours.has(name)) {
      this.canvas.style.color = `var(--${name})`;
      this.#colours.set(name, this.#style.color);
    }
    return this.#colours.get(name) ?? "";
  }

  /**
   * Draws the axes, and clips all that follows to them.
   * @param {Extent} extent @param {string[]} titles
   * @param {{log?: boolean, whole?: boolean[], square?: boolean}} [options] with `log`, coordinates are powers of ten
   */
  axes(extent, titles, { log, whole = [], square } = {}) {
    const { context, canvas, unit } = this;
    /** @param {number} low @param {number} high @param {number} count @param {number} axis */
    const ticks = (low, high, count, axis) => {
      const step = Math.max(roundStep((high - low) / Math.max(2.5, count)), log || whole[axis] ? 1 : 0);
      const first = Math.ceil(low / step);
      const length = Math.min(50, Math.floor(high / step + 1e-9) - first + 1) || 0;
      return Array.from({ length }, (_, i) => (first + i) * step).map((at) => ({
        at,
        text: tickText(log ? 10 ** at : at, step),
      }));
    };
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const ys = ticks(extent.bottom, extent.top, height / (45 * unit), 1);
    const widest = Math.max(square ? 22 * unit : 0, ...ys.map(({ text }) => context.measureText(text).width));
    const area = { left: widest + 24 * unit, right: width - 10 * unit, top: 7 * unit, bottom: height - 34 * unit };
    if (square) {
      const side = Math.min(area.right - area.left, area.bottom - area.top);
      area.left += (area.right - area.left - side) / 2;
      [area.right, area.bottom] = [area.left + side, area.top + side];
    }
    [this.extent, this.area] = [extent, area];
    context.fillStyle = this.colour("muted");
    context.textBaseline = "middle";
    context.textAlign = "right";
    for (const { at, text } of ys) {
      this.line(
        [
          [extent.left, at],
          [extent.right, at],
        ],
        { colour: "grid", width: 1 },
      );
      context.fillText(text, area.left - 5 * unit, this.pixel([0, at])[1]);
    }
    context.textAlign = "center";
    for (const { at, text } of ticks(extent.left, extent.right, width / (75 * unit), 0)) {
      this.line(
        [
          [at, extent.bottom],
          [at, extent.top],
        ],
        { colour: "grid", width: 1 },
      );
      const half = context.measureText(text).width / 2;
      context.fillText(text, Math.min(this.pixel([at, 0])[0], width - half), area.bottom + 11 * unit);
    }
    context.fillText(titles[0], (area.left + area.right) / 2, area.bottom + 26 * unit, area.right - area.left);
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(titles[1], -(area.top + area.bottom) / 2, area.left - widest - 16 * unit, area.bottom - area.top);
    context.restore();
    context.beginPath();
    const spill = square ? 0 : 5 * unit; // so that a mark at the edge is whole
    context.rect(
      area.left - spill,
      area.top - spill,
      area.right - area.left + 2 * spill,
      area.bottom - area.top + 2 * spill,
    );
    context.clip();
  }

  /** @param {number[]} point */
  pixel([x, y]) {
    const { extent: e, area: a } = this;
    return [
      a.left + ((x - e.left) / (e.right - e.left)) * (a.right - a.left),
      a.bottom + ((y - e.bottom) / (e.top - e.bottom)) * (a.top - a.bottom),
    ];
  }

  /** The inverse of `pixel`. @param {number[]} pixel */
  point([x, y]) {
    const { extent: e, area: a } = this;
    return [
      e.left + ((x - a.left) / (a.right - a.left)) * (e.right - e.left),
      e.bottom + ((y - a.bottom) / (a.top - a.bottom)) * (e.top - e.bottom),
    ];
  }

  /** @param {number[][]} points @param {Pen} pen */
  line(points, pen) {
    this.lines([points], pen);
  }

  /** @param {number[][][]} lines @param {Pen} pen */
  lines(lines, pen) {
    this.#trace(lines);
    this.#stroke(pen);
  }

  /** @param {number[][][]} polygons @param {string} colour @param {number} alpha */
  shade(polygons, colour, alpha) {
    this.#trace(polygons);
    Object.assign(this.context, { fillStyle: this.colour(colour), globalAlpha: alpha });
    this.context.fill();
    this.context.globalAlpha = 1;
  }

  /** Draws the mark of class k at each point. @param {number[][]} points @param {number} k @param {number} size */
  marks(points, k, size, colour = classColour(k)) {
    const { context } = this;
    const [corners, turn, stretch] = [
      [24, 0, 1],
      [3, -0.25, 1.35],
      [4, 0.125, 1.25],
      [4, 0, 1.3],
      [3, 0.25, 1.35],
    ][k % shapeCount];
    const radius = size * stretch * this.unit;
    context.beginPath();
    for (const [x, y] of points.map((point) => this.pixel(point))) {
      for (let i = 0; i <= corners; i++) {
        const angle = 2 * Math.PI * (turn + i / corners);
        context[i === 0 ? "moveTo" : "lineTo"](x + radius * Math.cos(angle), y + radius * Math.sin(angle));
      }
    }
    this.#stroke({ colour: "card", width: size / 2 });
    context.fillStyle = this.colour(colour);
    context.fill();
  }

  /** @param {number[][]} points @param {number} radius @param {Pen} pen */
  rings(points, radius, pen) {
    this.context.beginPath();
    for (const [x, y] of points.map((point) => this.pixel(point))) {
      this.context.moveTo(x + radius * this.unit, y);
      this.context.arc(x, y, radius * this.unit, 0, 2 * Math.PI);
    }
    this.#stroke(pen);
  }

  /** @param {number[][]} points @param {number} radius @param {Pen} pen */
  crosses(points, radius, pen) {
    const r = radius * this.unit;
    this.context.beginPath();
    for (const [x, y] of points.map((point) => this.pixel(point))) {
      for (const side of [-r, r]) {
        this.context.moveTo(x - r, y - side);
        this.context.lineTo(x + r, y + side);
      }
    }
    this.#stroke(pen);
  }

  /** @param {number[][][]} lines */
  #trace(lines) {
    this.context.beginPath();
    for (const points of lines) {
      points.forEach((point, i) => {
        const [x, y] = this.pixel(point);
        this.context[i === 0 ? "moveTo" : "lineTo"](x, y);
      });
    }
  }

  /** @param {Pen} pen */
  #stroke({ colour = "ink", width = 2, dash = [], alpha = 1 }) {
    const { context, unit } = this;
    Object.assign(context, { strokeStyle: this.colour(colour), lineWidth: width * unit, globalAlpha: alpha });
    context.setLineDash(dash.map((length) => length * unit));
    context.stroke();
    context.globalAlpha = 1;
  }
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value @param {number} step between two ticks */
function tickText(value, step) {
  const size = Math.abs(value);
  if (size > 500 * step && step < 1e7 && Math.log10(size) % 1 !== 0)
    return String(Number(value.toPrecision(12))).replace("-", "−");
  return (size >= 1e4 || (size >= 1e3 && step >= 1e3)) && size < 1e15
    ? compact.format(value).replace("-", "−")
    : brief(value);
}
