import { brief, percent, plural, whole } from "./format.js";
import { resultRank } from "./frames.js";
import { staircase } from "./panel.js";

/** @import { Frame } from "./frames.js" */
/** @import { Panel } from "./panel.js" */
/** @import { Reel } from "./reel.js" */

/** @param {Panel} panel @param {Reel} reel @param {Frame} frame */
export function showMistakes(panel, reel, frame) {
  const { tallies, epochs } = reel;
  if (tallies.last) {
    /** @param {"error_rate" | "recent_error_rate"} rate */
    const points = (rate) => tallies.items.map((tally) => [Number(tally.rows), 100 * (tally[rate] ?? 0)]);
    const { rows, error_rate: all = 0, recent_error_rate: recent = 0 } = tallies.last;
    const caption = `${percent(all)} errors on ${plural(rows, "row")} (dashed), and ${percent(recent)} of late.`;
    const series = [
      { points: points("recent_error_rate") },
      { points: points("error_rate"), colour: "muted", dash: [5, 5] },
    ];
    return panel.curves(caption, ["rows", "errors, %"], series, { shares: true });
  }
  if (!epochs.last) return panel.show("No epoch has ended.");
  const [epoch, mistakes] = epochs.items.findLast(([number]) => number <= frame.epoch) ?? epochs.items[0];
  const caption = `Epoch ${whole(epoch)} has ${plural(mistakes, "mistake")}.`;
  panel.curves(caption, ["epoch", "mistakes"], [{ points: epochs.items }], { now: frame.epoch });
}

/** Returns the pocket as it stands at a frame. @param {Reel} reel @param {Frame} frame */
export function pocketAt(reel, frame) {
  return reel.pockets.items.findLast(
    ({ update, refined }) => update <= frame.update && (!refined || frame.rank === resultRank),
  );
}

/** @param {Panel} panel @param {Reel} reel @param {Frame} frame */
export function showPocket(panel, reel, frame) {
  const best = pocketAt(reel, frame);
  if (!best) return panel.show("This run has no pocket.");
  const points = staircase(
    reel.pockets.items.map(({ update, errors }) => [update, errors]),
    reel.end.update,
  );
  const origin = best.refined ? "the search after the run" : best.update ? `update ${whole(best.update)}` : "the start";
  const bound = reel.result?.weighted_errors === undefined ? Number(reel.result?.lower_bound ?? 0) : 0;
  const caption = `The best so far: ${plural(best.errors, "error")}, from ${origin}.${bound ? ` The dashes are the bound of ${whole(bound)}.` : ""}`;
  const floor = {
    points: bound ? staircase([[0, bound]], reel.end.update) : [],
    colour: "ink",
    width: 1.5,
    dash: [5, 5],
  };
  panel.curves(caption, ["update", "errors"], [{ points, colour: "good", width: 2 }, floor], { now: frame.update });
}

/** @param {Panel} panel @param {Reel} reel @param {Frame} frame */
export function showBound(panel, reel, frame) {
  const {
    bounds: { max_squared_norm: most, margin, update_bound: bound } = {},
    settings: { rate = 1 },
  } = reel.started;
  if (!most) return panel.show("The theorem is about the fixed rule.");
  const ends = [1, Math.max(2, bound ?? reel.end.update)];
  /** @param {(updates: number) => number} limit */
  const dashed = (limit) => ({ points: ends.map((k) => [k, limit(k)]), colour: "muted", width: 1.5, dash: [5, 5] });
  const series = [
    dashed((k) => rate ** 2 * k * most),
    ...(margin ? [dashed((k) => (rate * k * margin) ** 2)] : []),
    { points: reel.outline.items.map(({ update, norm = 0 }) => [update, norm]) },
  ];
  const caption = bound
    ? `The limits cross, so there are at most ${bound < 1e15 ? whole(Math.floor(bound)) : brief(bound)} updates.`
    : "No margin was found, so nothing bounds the updates.";
  panel.curves(caption, ["update", "‖w‖²"], series, { now: frame.update, log: true });
}
