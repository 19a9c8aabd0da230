import { Activity } from "./activity.js";
import { command, notesIn, recordsIn } from "./api.js";
import { Refusal } from "./connection.js";
import { Outcome } from "./outcome.js";
import { box, button, card, field, fill, make, table } from "./player/dom.js";
import { plural, whole } from "./player/format.js";
import { dropZone, Flags, noteList, quotedLine, readingOptions } from "./reading.js";

// No update is numbered a multiple of this, so only the epochs come.
const epochsOnly = `--every=${Number.MAX_SAFE_INTEGER}`;

/** What can be asked of a file: a command, its own flags, and the options that it takes. */
const tasks = [
  {
    title: "Fit",
    about: "Find a good classifier, and the errors to expect of it.",
    name: "fit",
    flags: [epochsOnly],
    takes: "holdout class-weight",
  },
  {
    title: "Train",
    about: "Run the textbook’s perceptron.",
    name: "train",
    flags: [epochsOnly, "--curve"],
    takes: "holdout class-weight rate epochs order degree radial standardize average",
  },
  {
    title: "Pocket",
    about: "Keep the weights with the fewest errors.",
    name: "pocket",
    flags: [epochsOnly],
    takes: "holdout class-weight rate epochs order degree radial standardize refine",
  },
  {
    title: "Prove",
    about: "Decide whether some weights make no mistake.",
    name: "separate",
    flags: [],
    takes: "degree radial",
  },
];

/** @type {Record<string, string>} */
const kinds = {
  numbers: "a number",
  categories: "categories",
  words: "words",
  times: "a time, in days",
  ids: "left out, as ids",
  empty: "left out, as empty",
};

/** Says what each column has become. @param {Cli.Started} started @param {string[]} names of all the file's columns */
function describeColumns(
  { rows, features, classes, label = "", row_weight: weightColumn, columns, feature_names: featureNames = [] },
  names,
) {
  const most = 200;
  const used = new Map(
    (columns ?? featureNames.map((name) => ({ name, kind: "numbers", features: 1, gaps: 0 }))).map((column) => [
      column.name,
      column,
    ]),
  );
  const lines = names.slice(0, most).map((name, i) => {
    const column = used.get(name);
    if (name === weightColumn) return [name, "the rows’ weights", "", ""];
    if (column) return [name, kinds[column.kind], whole(column.features), whole(column.gaps)];
    return [
      name,
      label.endsWith(`column ${i + 1})`) || label === `column ${i + 1}` ? make("b", {}, "the label") : "left out",
      "",
      "",
    ];
  });
  const some = classes.slice(0, 8).join(", ") + (classes.length > 8 ? ", …" : "");
  return [
    make(
      "p",
      {},
      `${plural(rows, "row")}, ${plural(features, "feature")} and ${whole(classes.length)} classes: ${some}.`,
    ),
    names.length > 0 && table("Columns", ["Column", "Became", "Features", "Gaps"], lines),
    names.length > most &&
      make("p", { className: "caption" }, `These are the first ${most} of ${whole(names.length)} columns.`),
  ];
}

/** @returns {import("./main.js").Screen} */
export function dataScreen() {
  const [reading, options] = [new Flags(), new Flags()];
  const [looking, working] = [new Activity(), new Activity()];
  const [columns, results] = [box("stack"), box("screen")];
  /** @type {File} */
  let data;
  /** @type {Outcome | undefined} */
  let outcome;

  const labelField = reading.add("label", "Label", []);
  const label = /** @type {HTMLSelectElement} */ (reading.controls.get("label"));
  const choices = box(
    "stack",
    box(
      "controls",
      labelField,
      reading.add("positive", "One against the rest", "a class"),
      reading.add("classes", "Only two", "A,B"),
    ),
    looking.element,
    readingOptions(reading, reading.add("row-weight", "Rows’ weights", "a column")),
    columns,
  );
  const optionFields = box(
    "options",
    options.add("holdout", "Share held out", "such as 0.2"),
    options.add("class-weight", "Class weights", "such as balanced"),
    options.add("rate", "Rate", "1"),
    options.add("epochs", "Most epochs", "1000"),
    options.add("order", "Order", ["cyclic", "shuffle", "shuffle-once", "random"]),
    options.add("degree", "Degree", "1"),
    options.add("radial", "Bumps", "none"),
    options.add("standardize", "Standardize", false),
    options.add("average", "Average", false),
    options.add("refine", "Prove the fewest errors", false),
  );
  let task = tasks[0];
  const about = make("p");
  const start = button("", () => working.run("Reading", work), "primary");
  const radios = tasks.map((own) =>
    field(
      own.title,
      make("input", { type: "radio", name: "task", checked: own === task, onchange: () => choose(own) }),
    ),
  );
  const asking = card(
    "What to ask",
    make("div", { className: "segments", role: "radiogroup", ariaLabel: "What to ask" }, ...radios),
    about,
    optionFields,
    box("controls", start),
    working.element,
  );

  /** @param {(typeof tasks)[number]} chosen */
  function choose(chosen) {
    task = chosen;
    [about.textContent, start.textContent] = [task.about, `Run ${task.name}`];
    for (const [flag, control] of options.controls)
      /** @type {HTMLElement} */ (control.closest("label")).hidden = !task.takes.split(" ").includes(flag);
  }

  /** Returns the names of the file's columns, and offers them for the label. @param {AbortSignal} signal */
  async function listColumns(signal) {
    /** @type {string[]} */
    let names = [];
    try {
      const flags = reading.list("label", "positive", "classes", "row-weight");
      for await (const reply of command("columns", flags, { data }, signal)) names = reply.columns ?? names;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error; // Reading the whole file gives a refusal again.
    }
    const { value } = label;
    fill(label, label.options[0], ...names.slice(0, 2000).map((name) => make("option", { value: name }, name)));
    label.value = names.includes(value) ? value : "";
    return names;
  }

  /** Has the server start a run, to learn what it makes of the columns. @param {AbortSignal} signal */
  async function look(signal) {
    working.stop();
    outcome?.close();
    reading.offer("");
    fill(columns);
    fill(results);
    asking.hidden = true;
    const names = await listColumns(signal);
    /** @type {string[]} */
    const notes = [];
    /** @type {Cli.Started | undefined} */
    let started;
    const flags = [...reading.list(), "--updates=1", "--every=0", "--output=jsonl"];
    // The columns are known before the run starts. What it then finds, even an overflow, is about other settings than the user's.
    for await (const reply of command("train", flags, { data }, signal)) {
      started ??= recordsIn(reply).find((record) => record.event === "started");
      if (started) break;
      notes.push(...notesIn(reply));
    }
    if (started) fill(columns, ...describeColumns(started, names), noteList(notes));
    asking.hidden = false;
  }

  /** @param {AbortSignal} signal */
  async function work(signal) {
    outcome?.close();
    for (const flags of [reading, options]) flags.offer("");
    const own = (outcome = new Outcome(data, working));
    fill(results, own.element);
    const flags = [...reading.list(), ...options.list(), ...task.flags, "--output=jsonl"];
    for await (const reply of command(task.name, flags, { data }, signal)) own.observe(reply);
    await own.finish(reading.list("positive", "classes", "row-weight"), signal);
  }

  looking.explain = working.explain = (message) => {
    for (const flags of [reading, options]) flags.offer(message);
    return quotedLine(data, message);
  };
  choices.onchange = () => looking.run("Reading", look);
  choices.hidden = asking.hidden = true;
  choose(task);
  const drop = dropZone(
    "Drop a file here, or choose one",
    "CSV, Excel, Parquet, ARFF, JSON lines or LIBSVM",
    (file) => {
      [data, choices.hidden] = [file, false];
      reading.reset();
      looking.run("Reading", look);
    },
  );
  // A file that misses the zone would take the place of the page.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  return { element: box("screen narrow", box("pair", card("Your data", drop, choices), asking), results) };
}
