import { extentOf, Plot } from "./canvas.js";
import { card, make } from "./dom.js";

/** @import { Pen } from "./canvas.js" */
/** @typedef {Pen & {points: number[][]}} Series */

/** A small chart, with a title and a caption that says what it shows now. */
export class Panel {
  plot = new Plot();
  #caption = make("p", { className: "caption" });

  /** @param {string} title */
  constructor(title) {
    this.element = card(title, this.plot.canvas, this.#caption);
    this.element.classList.add("panel");
  }

  /** @param {string} caption @param {() => void} [paint] without it, the caption says why there is no chart */
  show(caption, paint) {
    this.element.classList.toggle("empty", !paint);
    this.#caption.textContent = caption;
    this.plot.show(caption, paint ?? (() => {}));
  }

  /**
   * Draws lines from 0 up, or on logarithmic axes.
   * @param {string} caption @param {string[]} titles @param {Series[]} series
   * @param {{now?: number, log?: boolean, shares?: boolean}} [options] `now` is marked on the first axis
   */
  curves(caption, titles, series, { now, log, shares } = {}) {
    this.show(caption, () => {
      const { plot } = this;
      /** @param {number[][]} points */
      const scaled = (points) =>
        points.map((point) => (log ? point.map(Math.log10) : point)).filter((point) => point.every(Number.isFinite));
      const extent = extentOf(series.flatMap(({ points }) => scaled(points)));
      if (!log)
        Object.assign(extent, { left: Math.max(0, extent.left), bottom: 0, top: Math.max(1e-9, extent.top * 1.1) });
      plot.axes(extent, titles, { log, whole: [true, !shares] });
      if (now !== undefined) {
        const x = log ? Math.log10(Math.max(1, now)) : Math.max(extent.left, now);
        plot.line(
          [
            [x, extent.bottom],
            [x, extent.top],
          ],
          { width: 1.5, alpha: 0.7 },
        );
      }
      for (const { points, colour = "accent", ...pen } of series) {
        plot.line(scaled(points), { colour, width: points.length > 300 ? 1.2 : 2, ...pen });
        if (points.length === 1) plot.marks(scaled(points), 0, 3, colour);
      }
    });
  }
}

/** Returns the line that keeps each point's height until the next, and the last until `end`. @param {number[][]} points @param {number} end */
export function staircase(points, end) {
  return points.flatMap(([x, y], i) => [
    [x, y],
    [points[i + 1]?.[0] ?? Math.max(x, end), y],
  ]);
}
