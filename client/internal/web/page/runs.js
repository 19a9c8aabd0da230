import { Activity } from "./activity.js";
import { call, stream } from "./api.js";
import { Refusal } from "./connection.js";
import { box, button, card, fill, make, table } from "./player/dom.js";
import { enumWord, plural, whole } from "./player/format.js";
import { Player } from "./player/player.js";
import { Reel } from "./player/reel.js";

const listedNames = 200;

/** Returns the rows that a watcher is sent as points, or none if the run's features are others. @param {Api.Event["rows"]} rows @param {Api.Started} started */
function pointsOf(rows, { classes, one_against_rest: againstRest, encodings = [] }) {
  const mostPoints = 5000;
  if (!rows || encodings.some(({ kind, gaps }) => gaps || kind !== "COLUMN_KIND_NUMBERS"))
    return { axes: [], points: [] };
  const { columns, labels } = rows.table;
  /** @param {string} label */
  const classOf = (label) => {
    const k = classes.includes(label)
      ? classes.indexOf(label)
      : classes.findIndex((name) => name.toLowerCase() === label.toLowerCase() || Number(name) === Number(label));
    return label === "" ? -1 : againstRest ? Math.max(0, k) : k;
  };
  const stride = Math.ceil(labels.length / mostPoints);
  const points = labels.flatMap((label, row) =>
    row % stride ? [] : [{ row, x: columns.map(({ numbers }) => Number(numbers[row])), k: classOf(label) }],
  );
  return { axes: columns.map(({ name }) => name), points: points.filter(({ k }) => k >= 0) };
}

/** @returns {import("./main.js").Screen} */
export function runsScreen() {
  const [listing, watching] = [new Activity(), new Activity("Stop watching")];
  const player = new Player((error) => watching.fail(error));
  const { transport } = player;
  const [list, title] = [box(""), make("h2", { tabIndex: -1 })];
  const watched = box("screen", title, watching.element, player.element);
  /** @type {number | undefined} */
  let timer;
  let [shown, watchedName] = ["", ""];
  watched.hidden = true;

  /** @param {Api.Named} named @param {AbortSignal} signal */
  async function watch({ name, state, writer, updates }, signal) {
    const ended = state === "STATE_FINISHED" && !["WRITER_LEARN", "WRITER_PUT"].includes(writer);
    const options = ended ? { every: Math.ceil(Number(updates) / 1000) || 1 } : { every: 1, max_events_per_second: 40 };
    /** @type {import("./player/reel.js").Replay} */
    const replay = (options, signal) => stream("Watch", { name, stream: options }, signal);
    title.textContent = `${(watchedName = name)}: ${enumWord(state)}`;
    [watched.hidden, player.element.hidden, transport.reel] = [false, true, undefined];
    title.focus();
    transport.toEnd();
    /** @type {Api.Event["rows"]} */
    let rows;
    /** @type {Reel | undefined} */
    let reel;
    for await (const events of stream("Watch", { name, stream: options, rows: true }, signal)) {
      for (const event of events) {
        rows ??= event.rows;
        if (reel) reel.observe(event);
        else if (event.started) player.load((reel = new Reel(event.started, pointsOf(rows, event.started), replay)));
      }
      player.element.hidden = !reel;
      transport.refresh();
      const made = reel?.end.update ?? 0;
      watching.progress(`Watching: ${plural(made, "update")}`, ended ? made / Number(updates) : undefined);
    }
  }

  /** @param {Api.Named[]} models */
  function show(models) {
    const current = models.find(({ name }) => name === watchedName);
    title.textContent = current ? `${current.name}: ${enumWord(current.state)}` : watchedName;
    watching.wait(current?.state !== "STATE_RUNNING");
    const text = JSON.stringify(models);
    if (text === shown) return;
    shown = text;
    const focused = list.contains(document.activeElement) && document.activeElement?.ariaLabel;
    const latest = models.toSorted((a, b) => Date.parse(b.changed) - Date.parse(a.changed)).slice(0, listedNames);
    const rows = models
      .filter((named) => latest.includes(named))
      .map((named) => [
        Object.assign(
          button(
            named.name,
            () =>
              watching.run("Watching", (signal) =>
                watch(named, signal).catch((error) => Promise.reject(withName(error, named.name))),
              ),
            "link",
          ),
          { ariaLabel: `Watch ${named.name}` },
        ),
        enumWord(named.writer),
        enumWord(named.state) + (named.failure ? `: ${named.failure}` : ""),
        whole(named.updates),
        whole(named.classes ?? 0),
        whole(named.features ?? 0),
        new Date(named.changed).toLocaleString(),
      ]);
    fill(
      list,
      models.length > 0
        ? table("Names", ["Name", "Made by", "State", "Updates", "Classes", "Features", "Changed"], rows)
        : howToName(),
      models.length > listedNames &&
        make("p", { className: "caption" }, `These are the latest ${listedNames} of ${whole(models.length)} names.`),
    );
    [...list.querySelectorAll("button")].find((control) => control.ariaLabel === focused)?.focus();
  }

  async function poll() {
    await listing.run("Listing", async (signal) => {
      const answer = await call("ListModels", {}, signal).catch((error) =>
        error.reason === "NO_STORE" ? {} : Promise.reject(error),
      );
      show(/** @type {{models?: Api.Named[]}} */ (answer).models ?? []);
    });
    clearTimeout(timer);
    if (!element.hidden) timer = setTimeout(poll, 2000);
  }

  const element = box("screen", card("Named runs and live models", list, listing.element), watched);
  return {
    element,
    enter: poll,
    leave() {
      watching.stop();
      transport.pause();
      watched.hidden = true;
    },
  };
}

/** Puts a run's own name in the place of the field's, in an error about it. @param {Error} error @param {string} name */
function withName(error, name) {
  return error instanceof Refusal ? new Refusal(error.message.replace(/^name:/, () => `${name}:`)) : error;
}

function howToName() {
  const commands = [
    "perceptrond &",
    "perceptron pocket --example iris --name iris --detach --server localhost:50051",
    "perceptron web --server localhost:50051",
  ];
  return box(
    "",
    make("p", {}, "There are none. A daemon keeps them, and this page shows those of its --server:"),
    make("pre", {}, commands.join("\n")),
  );
}
