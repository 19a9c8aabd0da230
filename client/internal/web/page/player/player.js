import { showArithmetic } from "./arithmetic.js";
import { Board } from "./board.js";
import { pocketAt, showBound, showMistakes, showPocket } from "./curves.js";
import { box, make } from "./dom.js";
import { resultRank } from "./frames.js";
import { Panel } from "./panel.js";
import { Transport } from "./transport.js";
import { showWeights } from "./weight_space.js";

/** @import { Extent } from "./canvas.js" */
/** @import { Frame } from "./frames.js" */
/** @import { Reel } from "./reel.js" */

/** Shows a run, a frame at a time. */
export class Player {
  board = new Board();
  /** Called before each frame is shown. */
  onFrame = () => {};
  #arithmetic = make("section", { className: "card arithmetic" });
  #panels = [
    { panel: new Panel("Weight space"), show: showWeights },
    { panel: new Panel("Mistakes"), show: showMistakes },
    { panel: new Panel("The pocket"), show: showPocket },
    { panel: new Panel("The convergence bound"), show: showBound },
  ];

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.transport = new Transport((frame) => this.#show(frame), onError);
    this.stage = box("card stage", this.board.element, this.transport.element);
    this.side = box("side", this.#arithmetic, box("panels", ...this.#panels.map(({ panel }) => panel.element)));
    this.element = box("player", this.stage, this.side);
  }

  /** Takes a reel, and stays at the same place. @param {Reel} reel @param {Extent} [extent] of the board */
  load(reel, extent) {
    const { classes, settings, centre, radial } = reel.started;
    const flat = reel.axes.length === 2 && reel.points.length > 0;
    this.element.classList.toggle("boardless", !flat);
    if (flat) this.board.setRows(reel, classes, { degree: settings.degree, centre, radial }, extent);
    this.transport.reel = reel;
  }

  /** @param {Frame} frame */
  #show(frame) {
    const { reel, playing } = this.transport;
    if (!reel) return;
    this.onFrame();
    this.#arithmetic.ariaLive = playing || !reel.result ? "off" : "polite";
    showArithmetic(this.#arithmetic, reel, frame);
    const pocket = frame.rank === resultRank || frame.weights.length > 1 ? undefined : pocketAt(reel, frame)?.weights;
    this.board.show({ ...frame, pocket });
    for (const { panel, show } of this.#panels) show(panel, reel, frame);
  }
}
