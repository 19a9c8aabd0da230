import { Activity } from "./activity.js";
import { stream } from "./api.js";
import { Refusal } from "./connection.js";
import { classColour, classMark, Plot } from "./player/canvas.js";
import { box, button, card, choice, field, fill, make, table } from "./player/dom.js";
import { percent, whole } from "./player/format.js";

/** @typedef {{done: number, separable: number, cover?: number, interval?: number[]}} Trials Those of one number of points. */
/** @typedef {{n: number, cover: number[][], trials: Map<number, Trials>}} Curve That of N weights. */

const widestRatio = 4; // of points to weights
const [mostCurves, mostWeights] = [4, 200];

/** Returns so many numbers of points, or fewer, evenly spaced up to the widest ratio. @param {number} n @param {number} count */
function spaced(n, count) {
  return [...new Set(Array.from({ length: count }, (_, i) => Math.ceil(((i + 1) * widestRatio * n) / count)))];
}

/** Fills a curve in from the server, and calls `onNews` as it does. @param {Curve} curve @param {number} count of trials @param {() => void} onNews @param {AbortSignal} signal */
async function measure({ n, cover, trials }, count, onNews, signal) {
  /** @param {object} request @returns {AsyncIterable<Api.CapacityEvent[]>} */
  const capacity = (request) => stream("Capacity", { dimensions: [n], ...request }, signal);
  for await (const events of capacity({ points: spaced(n, 200) })) {
    for (const { point } of events) if (point) cover.push([Number(point.points) / n, point.fraction]);
    onNews();
  }
  for await (const events of capacity({ points: [...trials.keys()], trials: count, each_trial: true })) {
    for (const { trial, point } of events) {
      const tally = trials.get(Number((trial ?? point)?.points));
      if (tally && trial)
        Object.assign(tally, {
          done: tally.done + 1,
          separable: tally.separable + Number(trial.verdict === "VERDICT_SEPARABLE"),
        });
      if (tally && point?.experiment)
        Object.assign(tally, { cover: point.fraction, interval: [point.experiment.low, point.experiment.high] });
    }
    onNews();
  }
}

/** @param {Plot} plot @param {Curve[]} curves */
function paint(plot, curves) {
  plot.axes({ left: 0, right: widestRatio, bottom: -0.02, top: 1.02 }, [
    "points for each weight, P / N",
    "share of the labelings that are separable",
  ]);
  plot.lines(
    [
      [
        [2, 0],
        [2, 0.5],
        [0, 0.5],
      ],
    ],
    { colour: "muted", width: 1, dash: [4, 5] },
  );
  curves.forEach(({ n, cover, trials }, k) => {
    const colour = classColour(k);
    plot.line([[0, 1], ...cover], { colour });
    for (const [p, { done, separable, interval = [] }] of trials) {
      plot.line(
        interval.map((share) => [p / n, share]),
        { colour, width: 1.5 },
      );
      if (done > 0) plot.marks([[p / n, separable / done]], k, 4.5);
    }
  });
}

/** @param {Curve[]} curves */
function figures(curves) {
  const rows = curves.flatMap(({ n, trials }) =>
    [...trials].map(([p, { done, separable, cover }]) => [
      whole(n),
      whole(p),
      cover === undefined ? "" : percent(cover),
      `${whole(separable)} of ${whole(done)}`,
    ]),
  );
  return table("The figures", ["Weights", "Points", "Cover’s share", "Separable trials"], rows);
}

/** @returns {import("./main.js").Screen} */
export function capacityScreen() {
  const activity = new Activity();
  const plot = new Plot();
  const weights = make("input", { value: "3, 10, 25", size: 12 });
  const trials = choice([50, 200, 1000, 5000].map((count) => [String(count), whole(count)]));
  const [legend, numbers] = [box("legend"), box("")];
  trials.value = "1000";

  /** @param {AbortSignal} signal */
  async function experiment(signal) {
    const sizes = [
      ...new Set(
        weights.value
          .split(/[\s,;]+/)
          .filter(Boolean)
          .map(Number),
      ),
    ];
    if (
      sizes.length === 0 ||
      sizes.length > mostCurves ||
      !sizes.every((n) => Number.isInteger(n) && n >= 1 && n <= mostWeights)
    ) {
      throw new Refusal(
        `Weights: give up to ${mostCurves} whole numbers from 1 to ${mostWeights}. The CLI's capacity takes more.`,
      );
    }
    /** @type {Curve[]} */
    const curves = sizes.map((n) => ({
      n,
      cover: [],
      trials: new Map(spaced(n, 16).map((p) => [p, { done: 0, separable: 0 }])),
    }));
    const [tallies, count] = [curves.flatMap((curve) => [...curve.trials.values()]), Number(trials.value)];
    fill(legend, ...curves.map(({ n }, k) => make("span", {}, classMark(k), `N = ${n}`)));
    fill(numbers);
    const onNews = () => {
      const done = tallies.reduce((sum, tally) => sum + tally.done, 0);
      activity.progress(`${whole(done)} of ${whole(count * tallies.length)} trials`, done / count / tallies.length);
      plot.show("Cover’s curves, which fall through one half at two points for each weight", () => paint(plot, curves));
    };
    activity.onCancel = () => fill(numbers, figures(curves));
    await Promise.all(curves.map((curve) => measure(curve, count, onNews, signal)));
    fill(numbers, figures(curves));
  }

  const run = () => activity.run("Counting", experiment);
  const submit = Object.assign(
    button("Run the trials", () => {}, "primary"),
    { type: "submit" },
  );
  const form = make(
    "form",
    { className: "controls" },
    field("Weights, N", weights),
    field("Trials at each point", trials),
    submit,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const about =
    "Give P random points random labels. How often can N weights separate them? The lines are Cover’s exact count. " +
    "Each mark is a set of trials, every one decided with a proof, and its bar is a 95% interval.";
  plot.canvas.className = "wide";
  const details = make("details", {}, make("summary", {}, "The figures"), numbers);
  return {
    element: box(
      "screen narrow",
      card("How many labelings fit?", make("p", {}, about), form, plot.canvas, legend, activity.element, details),
    ),
    enter: () => legend.hasChildNodes() || run(),
  };
}
