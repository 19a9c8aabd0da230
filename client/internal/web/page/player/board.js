import { classColour, classMark, extentOf, Plot } from "./canvas.js";
import { box, fill, make } from "./dom.js";
import { plural } from "./format.js";
import { Surface } from "./surface.js";

/** @import { Extent, Pen } from "./canvas.js" */
/** @import { Weights } from "./frames.js" */
/** @import { Point } from "./reel.js" */

/**
 * What a board shows.
 * @typedef {object} Picture
 * @property {Weights} [weights]
 * @property {Weights} [before]
 * @property {Weights} [pocket]
 * @property {number} [row] that is visited
 * @property {number} [margin] a score, whose curves are drawn on both sides
 */

/** Rows of two features, and the boundary among them. */
export class Board {
  plot = new Plot();
  #legend = box("legend");
  element = box("board", this.plot.canvas, this.#legend);
  /** @type {Point[]} */
  points = [];
  /** Draws over the rest. */
  overlay = () => {};
  #axes = ["", ""];
  /** @type {string[]} */
  #classes = [];
  #surface = new Surface(extentOf([]), {}, 1);
  /** @type {WeakMap<Weights, ReturnType<Surface["contour"]>[]>} */
  #contours = new WeakMap();

  /** @param {{axes: string[], points: Point[]}} rows @param {string[]} classes @param {Api.Lifted} lifted @param {Extent} [extent] */
  setRows({ axes, points }, classes, lifted, extent) {
    [this.#axes, this.points, this.#classes] = [axes, points, classes];
    extent ??= extentOf(
      points.map(({ x }) => x),
      0.12,
    );
    this.#surface = new Surface(extent, lifted, classes.length > 2 ? classes.length : 1);
    this.#contours = new WeakMap();
  }

  /** @param {Picture} picture */
  show(picture) {
    const most = 12;
    /** @param {string} style @param {string} text */
    const key = (style, text) => make("span", {}, make("i", { className: `key ${style}` }), text);
    fill(
      this.#legend,
      ...this.#classes.slice(0, most).map((name, k) => make("span", {}, classMark(k), name.replace(/^-(?=\d)/, "−"))),
      this.#classes.length > most && make("span", {}, "…"),
      picture.weights && key("solid", "boundary"),
      picture.weights && (picture.margin ? key("dashed", "margin") : key("faint", "before")),
      picture.pocket && key("dotted", "pocket"),
    );
    this.plot.show(`${plural(this.points.length, "row")} and the boundary between their classes`, () =>
      this.#paint(picture),
    );
  }

  /** @param {Picture} picture */
  #paint({ weights, before, pocket, row, margin }) {
    const { plot, points } = this;
    plot.axes(this.#surface.extent, this.#axes, { square: true });
    this.#contoursOf(weights).forEach(({ region }, k) => plot.shade(region, classColour(k), 0.13));
    this.#boundary(before, { colour: "muted", width: 1.5, alpha: 0.6 });
    this.#boundary(pocket, { colour: "good", width: 2.5, dash: [0.1, 6] });
    this.#boundary(weights, { width: 2.5 });
    for (const lead of margin && weights ? this.#surface.leads(weights) : []) {
      plot.lines(this.#surface.contour(lead, margin).curves, { width: 1.5, dash: [6, 6] });
    }
    const size = points.length > 500 ? 2.5 : points.length > 100 ? 4 : 6;
    for (const k of new Set(points.map((point) => point.k))) {
      plot.marks(
        points.filter((point) => point.k === k).map(({ x }) => x),
        k,
        size,
      );
    }
    plot.rings(
      points.filter((point) => point.row === row).map(({ x }) => x),
      14,
      { width: 2.5 },
    );
    this.overlay();
  }

  /** @param {Weights | undefined} weights @param {Pen} pen */
  #boundary(weights, pen) {
    // The last class's boundary is made of the others'.
    for (const { curves } of this.#contoursOf(weights).slice(0, -1)) this.plot.lines(curves, pen);
  }

  /** @param {Weights} [weights] */
  #contoursOf(weights) {
    if (!weights?.length) return [];
    const contours =
      this.#contours.get(weights) ?? this.#surface.leads(weights).map((lead) => this.#surface.contour(lead));
    this.#contours.set(weights, contours);
    return contours;
  }
}
