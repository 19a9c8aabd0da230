import { classMark } from "./canvas.js";
import { box, fill, make } from "./dom.js";
import { brief, enumWord, plural, whole } from "./format.js";
import { resultRank } from "./frames.js";

/** @import { Child } from "./dom.js" */
/** @import { Frame, Weights } from "./frames.js" */
/** @import { Reel } from "./reel.js" */
/** @typedef {{title: string, verdict?: [string, string], lines: [string, ...Child[]][]}} Working A verdict is a style and a text. */

const shownTerms = 5;

/** Writes out what has happened in a frame. The scores and the weights are the server's. @param {HTMLElement} into @param {Reel} reel @param {Frame} frame */
export function showArithmetic(into, reel, frame) {
  const { started, result } = reel;
  const { title, verdict, lines } =
    result && frame.rank === resultRank
      ? resultWorking(reel, result, frame)
      : frame.visit
        ? visitWorking(started, frame, frame.visit)
        : updateWorking(started, frame);
  fill(
    into,
    box(
      "heading",
      make("h2", {}, title),
      verdict && make("strong", { className: `verdict ${verdict[0]}` }, verdict[1]),
    ),
    make("dl", {}, ...lines.flatMap(([name, ...text]) => [make("dt", {}, name), make("dd", {}, ...text)])),
  );
}

/** @param {string[]} terms @param {string} between */
function listed(terms, between) {
  return (terms.length > shownTerms ? [...terms.slice(0, shownTerms - 1), "…"] : terms).join(between);
}

/** @param {number[]} values */
const vector = (values) => `(${listed(values.slice(0, shownTerms + 1).map(brief), ", ")})`;

/** @param {number} value */
const factor = (value) => (value < 0 ? `(${brief(value)})` : brief(value));

/** @param {number[]} w */
const hyperplane = (w) => `w = ${vector(w.slice(0, -1))},  b = ${brief(w[w.length - 1])}`;

/** @param {Api.Started} started @param {Weights} weights @returns {Working["lines"]} */
function weightLines({ classes }, weights) {
  if (weights.length === 1) return [["Weights", hyperplane(weights[0])]];
  return weights.slice(0, 4).map((w, k) => [k === 0 ? "Weights" : "", classMark(k), `${classes[k]}: ${hyperplane(w)}`]);
}

/** @param {Api.Started} started @param {Frame} frame @returns {Working} */
function updateWorking(started, { update, epoch, row, weights, before }) {
  if (epoch === 0)
    return { title: update ? `After update ${whole(update)}` : "The start", lines: weightLines(started, weights) };
  const cause =
    row === undefined ? "the sum of y·x over the epoch’s mistakes, times the rate" : `a mistake on row ${whole(row)}`;
  /** @type {Working["lines"]} */
  const earlier = before?.length === 1 ? [["Before", hyperplane(before[0])]] : [];
  return {
    title: `Update ${whole(update)}${started.rows ? `, epoch ${whole(epoch)}` : ""}`,
    lines: [["Cause", cause], ...earlier, ...weightLines(started, weights)],
  };
}

/** @param {Api.Started} started @param {Frame} frame @param {Api.Visit} visit @returns {Working} */
function visitWorking(started, frame, visit) {
  const { classes, settings } = started;
  const { x, score, mistake, rival, rival_score: rivalScore = 0 } = visit;
  const k = classes.indexOf(visit.label);
  const y = rival ? 1 : 2 * k - 1;
  const w = (frame.before ?? frame.weights)[rival ? k : 0];
  const sum =
    x &&
    `${listed(
      x.map((value, j) => `${factor(w[j])}×${factor(value)}`),
      " + ",
    )} + ${factor(w[x.length])} = `;
  const lead = y * score - rivalScore;
  const least = settings.min_score ?? 0;
  const test = `${rival ? `${rival} scores ${brief(rivalScore)}; the lead` : "y·s"} = ${brief(lead)} ${lead > least ? ">" : "≤"} ${brief(least)}`;
  let why = lead < 0 ? "it is on the wrong side" : lead === 0 ? "it is on the boundary" : "it is too near the boundary";
  if (!mistake)
    why = lead > least ? "it is on its own side" : "a score of 0 predicts +1, which is all that this rule asks";
  return {
    title: `Visit ${whole(visit.visit)}, epoch ${whole(visit.epoch)}`,
    verdict: mistake ? ["bad", lead > 0 ? "! Too near" : "✕ Mistake"] : ["good", "✓ Right"],
    lines: [
      [
        `Row ${whole(visit.row)}`,
        x && `x = ${vector(x)},  `,
        classMark(k),
        rival ? visit.label : classOf(visit.label, y),
      ],
      ["Score", `s = w·x + b = ${sum ?? ""}`, make("b", {}, brief(score))],
      ["Test", `${test}, so ${why}`],
      ...stepLines(started, frame, visit, w),
    ],
  };
}

/** @param {string} label @param {number} y */
function classOf(label, y) {
  return `${Number(label) === y ? "" : `${label}, so `}y = ${y > 0 ? "+1" : "−1"}`;
}

/** @param {Api.Started} started @param {Frame} frame @param {Api.Visit} visit @param {number[]} old @returns {Working["lines"]} */
function stepLines({ classes, settings }, { weights, before }, { x, label, rival, mistake }, old) {
  if (!before) {
    const waits = mistake && settings.rule === "RULE_BATCH";
    return [
      ["Update", waits ? "y·x joins the sum that is added at the end of the epoch" : mistake ? "…" : "none"],
      ["Weights", hyperplane(old)],
    ];
  }
  const now = weights[rival ? classes.indexOf(label) : 0];
  if (!x || settings.standardize)
    return [
      ["Before", hyperplane(old)],
      ["Update", make("b", {}, hyperplane(now))],
    ];
  // The size of the step is read off the weights, so it holds for every rule, schedule and row weight.
  const z = [...x, settings.no_bias ? 0 : 1];
  const j = z.reduce((largest, value, i) => (Math.abs(value) > Math.abs(z[largest]) ? i : largest), 0);
  const size = z[j] ? (now[j] - old[j]) / z[j] : 0;
  const plus = `${size < 0 ? "−" : "+"} ${brief(Math.abs(size))}`;
  const bias = settings.no_bias
    ? ["b stays at 0"]
    : [`b = ${brief(old[x.length])} ${plus} = `, make("b", {}, brief(now[x.length]))];
  return [
    ["Update", `w = ${vector(old.slice(0, -1))} ${plus}×${vector(x)} = `, make("b", {}, vector(now.slice(0, -1)))],
    ["", ...bias, rival && `, and ${rival} loses as much`],
  ];
}

/** @param {Reel} reel @param {Api.Result} result @param {Frame} frame @returns {Working} */
function resultWorking(
  { started, pockets },
  { stop, cycle, epochs, updates, errors = "0", running, optimal, lower_bound: bound = "0", weighted_errors: weighted },
  { weights },
) {
  const converged = stop === "STOP_CONVERGED";
  const which = running
    ? "the mean of the weights"
    : pockets.last && !converged
      ? "the pocket’s weights"
      : "the last weights";
  let why = `the ${enumWord(stop).replace(/^max_|s$|_limit/g, "")} limit was reached`;
  if (converged) why = "no row is a mistake";
  if (cycle)
    why = `epochs ${whole(cycle.from_epoch)} and ${whole(cycle.to_epoch)} ended with the same weights, so it can never converge`;
  /** @type {[string, string]} */
  let verdict = running || pockets.last ? ["", "Finished"] : ["bad", "✕ Not converged"]; // A mean or a pocket need not.
  if (cycle) verdict = ["bad", "↻ In a cycle"];
  if (converged || optimal) verdict = ["good", converged ? "✓ Converged" : "✓ Optimal"];
  const proof = optimal
    ? "; proved the fewest"
    : Number(bound) > 0
      ? `; every hyperplane makes at least ${whole(bound)}${weighted === undefined ? "" : " by weight"}`
      : "";
  return {
    title: `After ${plural(epochs, "epoch")} and ${plural(updates, "update")}`,
    verdict,
    lines: [
      ["Why", why],
      ["Errors", `${whole(errors)} of ${plural(started.rows ?? 0, "row")}, with ${which}${proof}`],
      ...weightLines(started, weights),
    ],
  };
}
