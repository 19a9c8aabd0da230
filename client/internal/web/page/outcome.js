import { notesIn, recordsIn } from "./api.js";
import { box, button, card, fill, make } from "./player/dom.js";
import { brief, percent, plural, whole } from "./player/format.js";
import { Panel, staircase } from "./player/panel.js";
import { Trail } from "./player/trail.js";
import { confusionMatrix, predict, Predictor } from "./predict.js";
import { download, noteList } from "./reading.js";
import { strongestWeights } from "./strongest.js";

/** @param {string} figure @param {string} meaning */
const tile = (figure, meaning) =>
  box("tile", make("strong", {}, figure), make("span", { className: "caption" }, meaning));

/** Returns the headline of a proof, and its figures. @param {Cli.Result} result @returns {[string, ...(HTMLElement | false)[]]} */
function proofSummary({ verdict, margin, witness }) {
  if (verdict === "separable")
    return ["✓ Separable: these weights make no mistake", margin !== undefined && tile(brief(margin), "the margin")];
  if (!witness) return ["? Undecided: neither proof was found"];
  const places = witness.lines ? `lines ${witness.lines.join(", ")}` : `rows ${witness.rows.join(", ")}`;
  const why = witness.point
    ? `One point lies among the rows of both ${[...new Set(witness.classes)].join(" and ")}, so no hyperplane parts them.`
    : "Any two classes can be separated, but not all at once.";
  return ["✕ Not separable", make("p", {}, `${why} The proof takes just ${places}.`)];
}

/** The same for a run on so many rows. @param {Cli.Result} result @param {number} rows @returns {[string, ...(HTMLElement | false)[]]} */
function runSummary(result, rows) {
  const { errors, expected_error: expected, held_out_rows: heldOut, lower_bound: bound } = result;
  const spent = `${plural(result.epochs, "epoch")} and ${plural(result.updates, "update")}`;
  let headline =
    result.stop === "converged" ? `✓ Converged after ${spent}` : `Stopped after ${spent}, without converging`;
  if (result.cycle) headline += "; it is in a cycle, and never will";
  if (result.optimal)
    headline = `✓ ${plural(errors, "error")}, and no hyperplane makes ${result.weighted_errors === undefined ? "fewer" : "less by weight"}`;
  if (expected !== undefined) headline = `Expect errors on ${percent(expected)} of new rows`;
  return [
    headline,
    tile(percent(errors / rows), `${plural(errors, "error")} on ${plural(rows, "training row")}`),
    !!heldOut &&
      tile(
        percent(result.held_out_errors / heldOut),
        `${plural(result.held_out_errors, "error")} on ${plural(heldOut, "held-out row")}`,
      ),
    tile(percent(result.baseline_errors / rows), `errors if always answering ${result.baseline_class}`),
    bound !== undefined && !result.optimal && tile(whole(bound), "errors at least, for any hyperplane"),
  ];
}

/** Shows a command on a file as it runs, and then what it has found. */
export class Outcome {
  #summary = box("");
  #charts = box("pair");
  element = box("screen", this.#summary, this.#charts);
  /** @type {Trail<{epoch: number, mistakes: number, errors?: number}>} */
  #epochs = new Trail(1000);
  /** @type {Trail<number[]>} */
  #pockets = new Trail(1000);
  #mistakes = new Panel("Mistakes");
  #pocket = new Panel("The pocket");
  /** @type {string[]} */
  #notes = [];
  /** @type {string[]} */
  #model = [];
  #candidates = 0;
  /** @type {Trail<number[]>} at each step of --refine, the fewest errors found and the lower bound */
  #proof = new Trail(1000);
  #proofPanel = new Panel("The fewest errors");
  #cost = 0;
  #bound = 0;
  /** @type {Cli.Started | undefined} */
  #started;
  /** @type {Cli.Result | undefined} */
  #result;
  /** @type {Predictor | undefined} */
  #predictor;
  #data;
  #activity;

  /** @param {File} data @param {import("./activity.js").Activity} activity */
  constructor(data, activity) {
    this.#data = data;
    this.#activity = activity;
  }

  close() {
    this.#predictor?.activity.stop();
  }

  /** @param {import("./api.js").Reply} reply */
  observe(reply) {
    this.#notes.push(...notesIn(reply));
    if (reply.model) this.#model.push(reply.model);
    for (const record of recordsIn(reply)) {
      if (record.event === "plan") this.#candidates = record.candidates.length;
      if (record.event === "score")
        this.#activity.progress(
          `Candidate ${record.candidate + 1} of ${this.#candidates}`,
          (record.candidate + 1) / this.#candidates,
        );
      if (record.event === "started") this.#started = record;
      if (record.event === "epoch") this.#epochs.add(record);
      if (record.event === "pocket" && !record.refined) this.#pockets.add([record.update, record.errors]);
      if (record.event === "pocket") this.#cost = record.weighted_errors ?? record.errors;
      if (record.event === "bound") this.#bound = record.lower_bound;
      if (record.event === "bound" || (record.event === "pocket" && record.refined))
        this.#proof.add([this.#cost, this.#bound]);
      if (record.event === "result") this.#result = record;
    }
    if (reply.output) this.#drawCurves();
  }

  #drawCurves() {
    const [epochs, pockets] = [this.#epochs, this.#pockets];
    if (epochs.last) {
      const { epoch, mistakes, errors } = epochs.last;
      this.#activity.progress(`Epoch ${whole(epoch)}`, epoch / (this.#started?.max_epochs ?? NaN));
      const series = [
        { points: epochs.items.map((e) => [e.epoch, e.errors ?? NaN]), colour: "muted", dash: [4, 4], width: 1 },
        { points: epochs.items.map((e) => [e.epoch, e.mistakes]) },
      ];
      const atEnd = errors === undefined ? "" : `, and ${plural(errors, "error")} at its end (dashed)`;
      this.#mistakes.curves(
        `Epoch ${whole(epoch)} has ${plural(mistakes, "mistake")}${atEnd}.`,
        ["epoch", "mistakes"],
        series,
      );
      if (!this.#mistakes.element.isConnected) this.#charts.prepend(this.#mistakes.element);
    }
    if (pockets.last) {
      const points = staircase(pockets.items, this.#result?.updates ?? 0);
      this.#pocket.curves(
        `The best has ${plural(pockets.last[1], "error")}.`,
        ["update", "errors"],
        [{ points, colour: "good" }],
      );
      if (!this.#pocket.element.isConnected) this.#charts.append(this.#pocket.element);
    }
    if (this.#proof.last) {
      const steps = this.#proof.items;
      const series = [{ colour: "good" }, { colour: "ink", dash: [5, 5] }].map((pen, k) => ({
        ...pen,
        points: staircase(
          steps.map((step, i) => [i, step[k]]),
          steps.length,
        ),
      }));
      const caption = `Found: ${whole(this.#cost)}. Proved (dashed): at least ${whole(this.#bound)}.`;
      this.#activity.progress(caption, this.#bound / this.#cost);
      this.#proofPanel.curves(caption, ["step", "errors"], series);
      if (!this.#proofPanel.element.isConnected) this.#charts.append(this.#proofPanel.element);
    }
  }

  /** Shows the result, and what its model makes of the file. @param {string[]} flags that read the file @param {AbortSignal} signal */
  async finish(flags, signal) {
    const [data, result] = [this.#data, /** @type {Cli.Result} */ (this.#result)];
    const model = this.#model.length > 0 && new File(this.#model, `${data.name.replace(/\..*/, "")}-model.json`);
    const [headline, ...figures] = result.verdict ? proofSummary(result) : runSummary(result, this.#started?.rows ?? 0);
    const summary = card(
      headline,
      box("tiles", ...figures),
      result.command &&
        make("p", { className: "caption" }, "The same model, bit for bit: ", make("code", {}, result.command)),
      noteList(
        this.#notes.filter((note) => !note.startsWith(`${data.name}: `) && !note.startsWith("there is no separator")),
      ),
      model &&
        box(
          "controls",
          button("Download the model", () => download(model)),
        ),
    );
    Object.assign(summary, { role: "status", className: "card summary" });
    fill(this.#summary, summary);
    summary.scrollIntoView({ block: "nearest" });
    if (!model) return;
    this.#predictor = new Predictor(model);
    this.#charts.append(await strongestWeights(result, this.#started ?? result, model));
    this.element.append(this.#predictor.element);
    this.#activity.progress("Predicting");
    const { totals } = await predict(flags, { data, model }, signal);
    const rows =
      totals.labelled === (this.#started ?? result).rows
        ? "the rows that it was trained on"
        : "every row that has a label, whether or not it was trained on";
    this.#charts.append(
      card(
        "The confusion matrix",
        confusionMatrix(totals),
        make("p", { className: "caption" }, `This is for ${rows}.`),
      ),
    );
  }
}
