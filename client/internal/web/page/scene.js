import { examples } from "./examples.js";
import { choice, field, make } from "./player/dom.js";

export const mostPoints = 500;

/** @param {number[]} values */
const numbered = (values) => values.map((value) => [String(value), value.toLocaleString("en")]);

/** The playground's points and settings, which a link can hold. */
export class Scene {
  /** @type {number[][]} each x1, x2 and 0 or 1 */
  points = [];
  example = choice(Object.entries(examples).map(([id, { title }]) => [id, title]));
  #settings = {
    rule: choice([
      ["fixed", "Fixed step"],
      ["error_correction", "Error correction"],
      ["absolute", "Absolute"],
      ["batch", "Batch"],
    ]),
    rate: choice(numbered([0.01, 0.1, 0.5, 1, 2, 10])),
    order: choice([
      ["cyclic", "Cyclic"],
      ["shuffle_once", "Shuffled once"],
      ["shuffle", "Shuffled"],
      ["random", "Random"],
    ]),
    lift: choice([
      ["1", "None"],
      ["2", "Degree 2"],
      ["3", "Degree 3"],
      ["radial", "20 bumps"],
    ]),
    start: choice([
      ["zero", "Zero"],
      ["random", "Random"],
    ]),
    updates: choice(numbered([100, 1000, 10_000, 1_000_000])),
  };
  #bias = make("input", { type: "checkbox" });

  /** @param {() => void} onChange is called when a setting changes */
  constructor(onChange) {
    const { rule, rate, order, lift, start, updates } = this.#settings;
    for (const control of [...Object.values(this.#settings), this.#bias]) control.onchange = onChange;
    this.fields = [
      field("Example", this.example),
      field("Rule", rule),
      field("Rate", rate),
      field("Order", order),
      field("Lift", lift),
      field("Start", start),
      field("Most updates", updates),
      field("Bias", this.#bias),
    ];
  }

  loadExample() {
    this.points = structuredClone(examples[this.example.value].points);
  }

  /** The part of the plane that is shown. */
  get extent() {
    const { reach, middle = 0 } = examples[this.example.value];
    return { left: middle - reach, right: middle + reach, bottom: middle - reach, top: middle + reach };
  }

  get rows() {
    return { axes: ["x₁", "x₂"], points: this.points.map(([a, b, k], row) => ({ row, x: [a, b], k })) };
  }

  get dataset() {
    return { rows: this.points.map(([a, b, k]) => ({ x: [a, b], y: 2 * k - 1 })) };
  }

  /** What Separate and the runs have in common. */
  get question() {
    const lift = this.#settings.lift.value;
    return { no_bias: !this.#bias.checked, ...(lift === "radial" ? { radial: 20 } : { degree: Number(lift) }) };
  }

  /** @returns {Api.Settings & {max_updates: number}} */
  get settings() {
    const { rule, rate, order, start, updates } = this.#settings;
    order.disabled = rule.value === "batch"; // It sums over all the rows.
    if (order.disabled) order.value = "cyclic";
    return {
      ...this.question,
      rule: `RULE_${rule.value.toUpperCase()}`,
      rate: Number(rate.value),
      order: `ORDER_${order.value.toUpperCase()}`,
      init: `INIT_${start.value.toUpperCase()}`,
      max_updates: Number(updates.value),
      max_epochs: 100 * Number(updates.value), // Random draws can miss the last mistakes for many epochs.
    };
  }

  get link() {
    const link = new URLSearchParams({ example: this.example.value, bias: String(this.#bias.checked) });
    for (const [name, control] of Object.entries(this.#settings)) link.set(name, control.value);
    link.set("points", this.points.map((point) => point.join("_")).join("*"));
    return link;
  }

  /** Takes what a link has, and the defaults for the rest. Returns the names of its parts that cannot be read. @param {URLSearchParams} link */
  restore(link) {
    const unread = [];
    const defaults = new URLSearchParams({ rate: "1", updates: "1000" });
    for (const [name, control] of Object.entries({ example: this.example, ...this.#settings })) {
      const usual = defaults.get(name) ?? control.options[0].value;
      control.value = link.get(name) ?? usual;
      if (control.selectedIndex >= 0) continue;
      control.value = usual;
      unread.push(name);
    }
    this.#bias.checked = link.get("bias") !== "false";
    this.loadExample();
    const points = link
      .get("points")
      ?.split("*")
      .filter(Boolean)
      .map((point) => point.split("_").map(parseFloat));
    /** @param {number[]} point */
    const isPoint = (point) => point.length === 3 && point.every(Number.isFinite) && [0, 1].includes(point[2]);
    if (points && points.length <= mostPoints && points.every(isPoint)) this.points = points;
    else if (points) unread.push("points");
    return unread;
  }
}
