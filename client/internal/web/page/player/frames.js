/** @typedef {number[][]} Weights A hyperplane for two classes, and otherwise one for each. Its bias comes last. */

/**
 * One moment of a run: its start, a visit, an update or its result.
 * @typedef {object} Frame
 * @property {number} update the updates so far, with any that it makes
 * @property {number} rank its place among the frames after that update: 0 for the one that made it
 * @property {number} epoch
 * @property {Weights} weights after it; empty if the model is too large to show
 * @property {Weights} [before] if it makes an update, and those are known
 * @property {Api.Visit} [visit]
 * @property {number} [row]
 * @property {number} [norm] squared
 */

export const resultRank = Number.MAX_SAFE_INTEGER;

/** @param {Pick<Frame, "update" | "rank">} a @param {Pick<Frame, "update" | "rank">} b */
export function compareFrames(a, b) {
  return a.update - b.update || a.rank - b.rank;
}

/**
 * Returns the weights in a message. An update may list only two classes, and then the rest are as before.
 * @param {Api.Started} started @param {Api.Weights} message @param {Weights} before
 * @returns {Weights}
 */
export function weightsOf(started, message, before = []) {
  /** @param {Api.Hyperplane} h */
  const flat = (h) => [...(h.weights ?? []), h.bias ?? 0];
  if (started.changes) return [];
  if (!message.class_weights) return message.weights ? [flat(message)] : [];
  const weights = [...before];
  for (const h of message.class_weights) weights[started.classes.indexOf(h.label ?? "")] = flat(h);
  return weights;
}

/** Makes frames of the visits and updates of one stream. */
export class Framer {
  /** @type {Frame} */
  last;
  #started;

  /** @param {Api.Started} started */
  constructor(started) {
    this.#started = started;
    this.last = { update: Number(started.updates ?? 0), rank: 0, epoch: 0, weights: weightsOf(started, started) };
  }

  /** @param {Api.Visit} visit */
  visit(visit) {
    const { update, weights } = this.last;
    this.last = {
      update,
      rank: Number(visit.visit),
      epoch: Number(visit.epoch),
      weights,
      visit,
      row: Number(visit.row),
    };
    return this.last;
  }

  /** An update that has a `visit` takes the place of that visit's own frame. @param {Api.Update} event */
  update(event) {
    const { last } = this;
    const update = Number(event.update);
    const isNext = update === last.update + 1;
    this.last = {
      update,
      rank: 0,
      epoch: Number(event.epoch),
      weights: weightsOf(this.#started, event, last.weights),
      before: isNext ? last.weights : undefined,
      visit: isNext && last.rank > 0 && last.visit?.mistake && event.row !== undefined ? last.visit : undefined,
      row: event.row === undefined ? undefined : Number(event.row),
      norm: event.norm?.value,
    };
    return this.last;
  }
}

/** Appends a frame, or replaces the last if that is the same visit. @param {Frame[]} frames @param {Frame} frame */
export function appendFrame(frames, frame) {
  if (frame.visit && frame.visit === frames.at(-1)?.visit) frames.pop();
  frames.push(frame);
}
