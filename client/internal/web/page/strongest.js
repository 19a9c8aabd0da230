import { box, card, make, table } from "./player/dom.js";
import { brief } from "./player/format.js";

const shown = 12;

/** Returns the deviation of each feature, if a model was standardized and is small enough to read. @param {File} model */
async function deviationsIn(model) {
  /** @type {{training?: {scaling?: {exponent: number[], spread: number[], indices?: number[]}}}} */
  const { training } = model.size < 16 << 20 ? JSON.parse(await model.text()) : {};
  const { exponent = [], spread, indices } = training?.scaling ?? {};
  return indices ? undefined : spread?.map((value, j) => value / 2 ** exponent[j]);
}

/**
 * Returns a card of the weights that count most.
 * @param {Cli.Result} result @param {{feature_names?: string[], first_index?: number, classes: string[]}} features @param {File} model
 */
export async function strongestWeights(result, { feature_names: names, first_index: first = 0, classes }, model) {
  const deviations = await deviationsIn(model);
  /** @type {{label?: string, j: number, weight: number, strength: number}[]} from the strongest down */
  let top = [];
  for (const {
    class: label,
    weights = [],
    sparse = { indices: result.indices, values: weights },
  } of result.class_weights ?? [result]) {
    sparse.values.forEach((weight, n) => {
      const j = sparse.indices?.[n] ?? n;
      const strength = Math.abs(weight) * (deviations?.[j] ?? 1);
      if (strength > (top[shown - 1]?.strength ?? 0))
        top = [...top, { label, j, weight, strength }].sort((a, b) => b.strength - a.strength).slice(0, shown);
    });
  }
  const rows = top.map(({ label, j, weight, strength }) => {
    const bar = make("i", { className: weight < 0 ? "negative" : "positive" });
    bar.style.width = `${(50 * strength) / top[0].strength}%`;
    return [
      names?.[j] ?? `feature ${j + first}`,
      ...(label === undefined ? [] : [label]),
      brief(weight),
      box("bar", bar),
    ];
  });
  const header = ["Feature", ...(result.class_weights ? ["Class"] : []), "Weight", "Strength"];
  const measure = deviations
    ? "A weight’s strength is its size times its feature’s scale."
    : "They are in the data’s own units, so a feature of small values may need a large weight.";
  return card(
    "The strongest weights",
    table("The strongest weights", header, rows),
    make(
      "p",
      { className: "caption" },
      top.length > 0
        ? `${measure} A positive one favours ${result.class_weights ? "its class" : classes[1]}.`
        : "All are 0.",
    ),
  );
}
