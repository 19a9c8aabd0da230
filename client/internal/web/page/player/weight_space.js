import { classColour, extentOf } from "./canvas.js";
import { brief } from "./format.js";

/** @import { Frame } from "./frames.js" */
/** @import { Panel } from "./panel.js" */
/** @import { Reel } from "./reel.js" */

/** Draws the path of two weights, or else the size of each. @param {Panel} panel @param {Reel} reel @param {Frame} frame */
export function showWeights(panel, reel, frame) {
  const [w, ...others] = frame.weights;
  if (!w) return panel.show("The model is too large to show.");
  const {
    radial,
    settings: { degree = 1 },
  } = reel.started;
  if (others.length > 0 || w.length > 3 || radial || degree > 1) return showBars(panel, reel, frame);
  const bias = w[2] ?? 0; // With one feature, the bias is the second axis.
  const extent = extentOf([[0, 0], w, ...reel.outline.items.map(({ weights }) => weights[0])], 0.2);
  const { left, right, bottom, top } = extent;
  const window = [
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ];
  /** Returns y*s as a function of the two weights. @param {{x: number[], k: number}} point */
  const lead =
    ({ x, k }) =>
    (/** @type {number[]} */ [a, b]) =>
      (2 * k - 1) * (a * x[0] + b * (x[1] ?? 1) + bias);
  const solutions = reel.points.length > 0 ? reel.points.map(lead).reduce(clipped, window) : undefined;
  const verdict = solutions?.length ? "In the shade no row is a mistake" : "All these weights make mistakes";
  const caption = solutions
    ? `${verdict}${w.length > 2 ? `, at a bias of ${brief(bias)}` : ""}.`
    : "The path of the weights.";
  panel.show(caption, () => {
    const { plot } = panel;
    plot.axes(extent, w.length === 2 ? ["w", "b"] : ["w₁", "w₂"]);
    plot.shade([solutions ?? []], "good", 0.25);
    for (const point of reel.points.filter(({ row }) => row === frame.row)) {
      const height = lead(point);
      const edge = clipped(window, height).filter((corner) => !window.includes(corner));
      plot.line(edge, { colour: classColour(point.k), width: 1.5, dash: [5, 5] });
    }
    const path = reel.frames
      .filter(({ update, rank }) => rank === 0 && update <= frame.update)
      .map(({ weights }) => weights[0]);
    plot.line(path.slice(-200), { colour: "muted", width: 1.2, alpha: 0.7 });
    if (frame.before) plot.line([frame.before[0], w], { colour: "accent", width: 3 });
    plot.marks([w], 0, 4, "ink");
  });
}

/** Returns the part of a convex polygon in which a linear function is positive. @param {number[][]} polygon @param {(point: number[]) => number} height */
function clipped(polygon, height) {
  return polygon.flatMap((a, i) => {
    const b = polygon[(i + 1) % polygon.length];
    const [from, to] = [height(a), height(b)];
    const crossing =
      from > 0 === to > 0 ? [] : [[0, 1].map((axis) => a[axis] + (from / (from - to)) * (b[axis] - a[axis]))];
    return from > 0 ? [a, ...crossing] : crossing;
  });
}

/** @param {Panel} panel @param {Reel} reel @param {Frame} frame */
function showBars(panel, reel, { weights }) {
  const most = 300;
  const bars = weights.flatMap((w, k) =>
    w
      .slice(0, most / weights.length + 1)
      .map((value, j) => ({ at: j + 1 + (0.8 * (k + 0.5)) / weights.length - 0.4, value, k })),
  );
  const shown = bars.length / weights.length;
  const { features, feature_names: names = [], classes } = reel.started;
  const which = features > 6 ? "Each weight" : `The weights of ${names.join(", ")}`;
  const order =
    weights.length > 1
      ? ` The bars are for ${classes.slice(0, 6).join(", ")}${classes.length > 6 ? ", …" : ""}, in turn.`
      : "";
  const caption = (shown > features ? `${which}, and the bias last.` : `The first ${shown} weights.`) + order;
  panel.show(caption, () => {
    const { plot } = panel;
    const extent = {
      ...extentOf([[0, 0], ...bars.map(({ value }) => [0, value])], 0.1),
      left: 0.4,
      right: shown + 0.6,
    };
    plot.axes(extent, [weights.length > 1 ? "feature, with a bar for each class" : "feature", "weight"], {
      whole: [true],
    });
    const half = 0.36 / weights.length;
    for (const { at, value, k } of bars) {
      const corners = [
        [at - half, 0],
        [at + half, 0],
        [at + half, value],
        [at - half, value],
      ];
      plot.shade([corners], weights.length > 1 ? classColour(k) : "accent", 1);
    }
  });
}
