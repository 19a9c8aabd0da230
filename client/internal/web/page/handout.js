import { make } from "./player/dom.js";
import { Player } from "./player/player.js";
import { Reel } from "./player/reel.js";

/** @type {{title: string, axes: string[] | null, points: import("./player/reel.js").Point[] | null, events: Api.Event[]}} */
const recording = JSON.parse(document.getElementById("run")?.textContent ?? "");
const [opening, ...laterEvents] = recording.events;
const recordedRows = { axes: recording.axes ?? [], points: recording.points ?? [] };
const recordedReel = new Reel(/** @type {Api.Started} */ (opening.started), recordedRows);
for (const event of laterEvents) recordedReel.observe(event);

const handoutPlayer = new Player(reportError);
document.body.append(make("header", {}, make("h1", {}, recording.title)), make("main", {}, handoutPlayer.element));
handoutPlayer.load(recordedReel);
handoutPlayer.transport.play();
