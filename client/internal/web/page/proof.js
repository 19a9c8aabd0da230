import { classColour } from "./player/canvas.js";
import { box, make } from "./player/dom.js";
import { brief, plural } from "./player/format.js";

/** @import { Board } from "./player/board.js" */
/** @import { Scene } from "./scene.js" */

/** Returns the corners of the convex hull of some points, with the first again at the end. @param {number[][]} points */
function hullOf(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  /** @param {number[][]} chain @param {number[]} c */
  const extended = (chain, c) => {
    while (chain.length > 1) {
      const [a, b] = chain.slice(-2);
      if ((b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])) break;
      chain.pop();
    }
    return [...chain, c];
  };
  return [...sorted.reduce(extended, []), ...sorted.toReversed().reduce(extended, [])];
}

/** Puts the server's proof on a board, and returns its words and what to draw over it. @param {Board} board @param {Scene} scene @param {Api.Separation} answer */
export function showProof(board, scene, answer) {
  const { verdict, weights = [], bias = 0, margin = 0, widest, model = {}, witness } = answer;
  const { rows, question } = scene;
  const lifted = "radial" in question || question.degree > 1;
  /** @param {string} style @param {string} title @param {string} text */
  const words = (style, title, text) =>
    box("proof", make("strong", { className: `verdict ${style}` }, title), make("span", {}, text));
  board.setRows(rows, ["−1", "+1"], model, scene.extent);
  if (verdict === "VERDICT_SEPARABLE") {
    board.show({ weights: [[...weights, bias]], margin: margin * Math.hypot(...weights) });
    const width = margin
      ? ` ${widest ? "The widest margin" : "Their margin"} is ${brief(margin)}${lifted ? ", among the lifted features" : ""}.`
      : "";
    return { words: words("good", "✓ Separable", `These weights make no mistake.${width}`), paint() {} };
  }
  board.show({});
  if (!witness) return { words: words("", "? Undecided", "Neither proof was found."), paint() {} };
  const proving = witness.rows.map((row) => rows.points[Number(row)]);
  const ringed = `the ${plural(proving.length, "ringed row")}`;
  let text = `The hulls cross. The ✕ lies among ${ringed} of both classes, so no line has them on different sides.`;
  if (lifted) text = `Among the lifted features, the hulls of ${ringed} cross, so no such curve parts them.`;
  if (question.no_bias) text = `A mix of y·x over ${ringed} is zero, so no boundary without a bias parts them.`;
  const paint = () => {
    const { plot } = board;
    const hasHulls = !lifted && !question.no_bias;
    for (const k of hasHulls ? [0, 1] : []) {
      const [all, few] = [rows.points, proving].map((points) =>
        hullOf(points.filter((point) => point.k === k).map(({ x }) => x)),
      );
      plot.shade([all], classColour(k), 0.15);
      plot.line(all, { colour: classColour(k), width: 1, dash: k ? [5, 4] : [] });
      plot.line(few, { colour: classColour(k), width: 3, dash: k ? [7, 6] : [] });
    }
    plot.rings(
      proving.map(({ x }) => x),
      12,
      { width: 2 },
    );
    if (!lifted) plot.crosses([witness.point], 7, { width: 3 });
  };
  return { words: words("bad", "✕ Not separable", text), paint };
}
