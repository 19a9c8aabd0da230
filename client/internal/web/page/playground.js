import { Activity } from "./activity.js";
import { call, stream } from "./api.js";
import { connection, Refusal } from "./connection.js";
import { Editor } from "./editor.js";
import { box, button, fill, make } from "./player/dom.js";
import { whole } from "./player/format.js";
import { Player } from "./player/player.js";
import { Reel } from "./player/reel.js";
import { showProof } from "./proof.js";
import { Scene } from "./scene.js";

const outlineUpdates = 1000;

/** Runs a scene, and returns its outline. @param {Scene} scene @param {Activity} activity @param {AbortSignal} signal */
async function record({ dataset, settings, rows }, activity, signal) {
  let updates = settings.max_updates;
  if (updates > outlineUpdates) {
    // The samples can be evenly spaced only if the run's length is known.
    for await (const events of stream("Train", { dataset, settings, stream: { every: 0 } }, signal)) {
      updates = Number(events.at(-1)?.result?.updates);
    }
  }
  const bounds = settings.rule === "RULE_FIXED" && settings.init === "INIT_ZERO";
  const request = { dataset, settings, stream: { every: Math.ceil(updates / outlineUpdates) || 1, bounds } };
  /** @type {import("./player/reel.js").Replay} */
  const replay = (options, signal) => stream("Train", { dataset, settings, stream: options }, signal);
  /** @type {Reel | undefined} */
  let reel;
  for await (const events of stream("Pocket", request, signal)) {
    for (const event of events) {
      if (event.started) reel = new Reel(event.started, rows, replay);
      else reel?.observe(event);
    }
    const made = reel?.outline.last?.update ?? 0;
    activity.progress(`${whole(made)} of ${whole(updates)} updates`, made / updates);
  }
  return /** @type {Reel} */ (reel);
}

/** @returns {import("./main.js").Screen} */
export function playgroundScreen() {
  const activity = new Activity();
  const player = new Player((error) => activity.fail(error));
  const { board, transport } = player;
  const restart = () => {
    transport.place = { update: 0, rank: 0 };
    transport.play();
  };
  const scene = new Scene(() => run(transport.playing ? restart : () => transport.toEnd()));
  const editor = new Editor(board.plot, scene, () => run(() => transport.toEnd()));
  const proofWords = make("div", { role: "status" });
  let paintProof = () => {};
  let entered = false;

  function hideProof() {
    const { reel } = transport;
    if (reel && proofWords.hasChildNodes()) player.load(reel, scene.extent);
    fill(proofWords);
    paintProof = () => {};
  }

  /** Runs the scene as it now stands. @param {() => void} show */
  async function run(show) {
    hideProof();
    transport.reel = undefined;
    transport.pause();
    board.points = scene.rows.points; // They follow the pointer at once, and the boundary when it has come.
    board.plot.repaint();
    if (!element.hidden) history.replaceState(null, "", `#playground?${scene.link}`);
    player.side.classList.add("stale");
    if (scene.points.length === 0) {
      activity.stop();
      board.setRows(scene.rows, ["−1", "+1"], {}, scene.extent);
      return board.show({});
    }
    await activity.run("Training", async (signal) => {
      const reel = await record(scene, activity, signal);
      signal.throwIfAborted();
      player.load(reel, scene.extent);
      player.side.classList.remove("stale");
      show();
    });
  }

  const proving = new Activity();
  function prove() {
    const { link } = scene;
    return proving.run("Proving", async (signal) => {
      if (scene.points.length === 0) throw new Refusal("There are no points. Click on the board to add some.");
      const answer = await call("Separate", { dataset: scene.dataset, ...scene.question }, signal);
      if (String(link) !== String(scene.link)) return;
      transport.pause();
      const { words, paint } = showProof(board, scene, /** @type {Api.Separation} */ (answer));
      fill(proofWords, words);
      paintProof = paint;
    });
  }

  const share = button("Copy link", async () => {
    const { link } = scene;
    const { update, rank } = transport.place;
    if (!transport.playing) link.set("at", `${update}_${rank}`);
    history.replaceState(null, "", `#playground?${link}`);
    const copied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    share.textContent = copied ? "✓ Copied" : "It is in the address bar";
    setTimeout(() => (share.textContent = "Copy link"), 2000);
  });

  scene.example.onchange = () => {
    scene.loadExample();
    run(restart);
  };
  player.onFrame = hideProof;
  board.overlay = () => {
    paintProof();
    editor.paintCursor();
  };
  connection.addEventListener("found", () => entered && run(() => transport.seek(transport.place)));
  player.element.classList.add("playground");
  player.stage.prepend(editor.element);
  player.side.prepend(activity.element, proving.element, proofWords); // There they never move the board.
  const actions = box("actions", button("Is it separable?", prove, "primary"), share);
  const element = box("screen", box("controls settings", ...scene.fields, actions), player.element);
  return {
    element,
    async enter(link) {
      if (entered && link.size === 0) return history.replaceState(null, "", `#playground?${scene.link}`);
      entered = true;
      const unread = scene.restore(link);
      const [update, rank] = link.get("at")?.split("_").map(Number) ?? [];
      await run(update >= 0 && rank >= 0 ? () => transport.seek({ update, rank }) : restart);
      if (unread.length > 0)
        activity.fail(new Refusal(`The link is damaged, so these have their defaults: ${unread.join(", ")}.`));
    },
    leave: () => transport.playing && transport.pause(),
  };
}
