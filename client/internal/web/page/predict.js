import { Activity } from "./activity.js";
import { command, notesIn, recordsIn } from "./api.js";
import { box, button, card, fill, make, table } from "./player/dom.js";
import { brief, percent, plural, whole } from "./player/format.js";
import { download, dropZone, Flags, noteList, quotedLine, readingOptions } from "./reading.js";

/** Classifies a file, and returns its first predictions and its totals. @param {string[]} flags @param {{data: File, model: File}} files @param {AbortSignal} signal */
export async function predict(flags, files, signal) {
  /** @type {Cli.Prediction[]} */
  const first = [];
  const notes = [];
  let totals;
  for await (const reply of command("predict", [...flags, "--output=jsonl"], files, signal)) {
    notes.push(...notesIn(reply));
    for (const record of recordsIn(reply)) {
      if (record.event === "prediction" && first.length < 8) first.push(record);
      if (record.event === "result") totals = record;
    }
  }
  return { first, notes, totals: /** @type {Cli.Result} */ (totals) };
}

/** @param {Cli.Result} totals */
export function confusionMatrix({ classes, confusion }) {
  const mostClasses = 30;
  if (!confusion || classes.length > mostClasses)
    return make("p", {}, "There are too many classes to show. The CLI’s predict lists the commonest errors.");
  const rows = confusion.map((counts, label) => {
    const total = counts.reduce((sum, count) => sum + count);
    const cells = counts.map((count, predicted) => {
      const cell = make(
        predicted === label ? "b" : "span",
        { className: predicted === label ? "cell good" : "cell bad" },
        whole(count),
      );
      cell.style.setProperty("--share", `${count && 10 + (30 * count) / total}%`);
      return cell;
    });
    return [classes[label], ...cells];
  });
  return box("confusion", table("The confusion matrix", ["label ↓  predicted →", ...classes], rows));
}

/** Lets the user classify another file with a model. */
export class Predictor {
  activity = new Activity();
  #flags = new Flags();
  #shown = box("stack");
  /** @type {File | undefined} */
  #data;
  #model;

  /** @param {File} model */
  constructor(model) {
    this.#model = model;
    const flags = this.#flags;
    const options = readingOptions(
      flags,
      flags.add("label", "Label", "a column"),
      flags.add("keep", "Pass through", "columns"),
      flags.add("no-label", "No labels", false),
    );
    options.hidden = true;
    options.onchange = () => this.#run();
    const drop = dropZone(
      "Drop another file here, or choose one",
      "Its columns are matched to the model’s by name",
      (file) => {
        [this.#data, options.hidden] = [file, false];
        this.#run();
      },
    );
    this.element = card("Predict", drop, this.activity.element, options, this.#shown);
  }

  #run() {
    const [data, model] = [/** @type {File} */ (this.#data), this.#model];
    const flags = this.#flags.list();
    this.#flags.offer("");
    fill(this.#shown);
    this.activity.explain = (message) => {
      this.#flags.offer(message);
      return quotedLine(data, message);
    };
    /** @param {AbortSignal} signal */
    const save = async (signal) => {
      const parts = [];
      for await (const { output } of command("predict", [...flags, "--output=csv"], { data, model }, signal))
        parts.push(output ?? "");
      download(new File(parts, `${data.name.replace(/\..*/, "")}-predictions.csv`));
    };
    this.activity.run("Predicting", async (signal) => {
      const { first, notes, totals } = await predict(flags, { data, model }, signal);
      const { rows, labelled, errors } = totals;
      const lines = first.map((row) => [whole(row.line), row.class, brief(row.score), row.label ?? ""]);
      fill(
        this.#shown,
        make(
          "p",
          {},
          labelled
            ? `${plural(errors, "error")} on ${plural(labelled, "labelled row")}, which is ${percent(errors / labelled)}.`
            : `${plural(rows, "row")}, with no labels to check.`,
        ),
        noteList(notes),
        box(
          "pair",
          table("The first predictions", ["Line", "Predicted", "Score", labelled ? "Label" : ""], lines),
          !!labelled && confusionMatrix(totals),
        ),
        box(
          "controls",
          button(`Download ${plural(rows, "prediction")}`, () => this.activity.run("Predicting", save)),
        ),
      );
    });
  }
}
