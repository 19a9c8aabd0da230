import { Refusal } from "./connection.js";
import { box, button, fill, make } from "./player/dom.js";

/** Runs one job at a time, and shows its progress, a way to cancel it, and why it has failed. */
export class Activity {
  #bar = make("progress", { ariaLabel: "Progress" });
  #text = make("span");
  #stop = button("", () => this.cancel());
  #working = box("working", this.#bar, this.#text, this.#stop);
  #outcome = make("div", { role: "alert" });
  element = box("activity", this.#working, this.#outcome);
  /** Returns more to show beside a refusal. @type {(message: string) => Promise<Node | undefined>} */
  explain = async () => undefined;
  onCancel = () => {};
  /** @type {AbortController | undefined} */
  #job;

  constructor(stopText = "Cancel") {
    this.#stop.textContent = stopText;
    this.#working.hidden = true;
  }

  /** Ends any earlier job, and reports whether this one has finished. @param {string} text @param {(signal: AbortSignal) => Promise<unknown>} work */
  async run(text, work) {
    this.stop();
    const job = (this.#job = new AbortController());
    this.progress(text);
    // Short work shows nothing, so that the page does not flicker.
    const showing = setTimeout(() => (this.#working.hidden = job !== this.#job && this.#working.hidden), 250);
    try {
      await work(job.signal);
      return !job.signal.aborted;
    } catch (error) {
      if (!job.signal.aborted) await this.fail(error);
      return false;
    } finally {
      clearTimeout(showing);
      if (job === this.#job) this.#working.hidden = true;
    }
  }

  /** @param {string} text @param {number} [share] that is done, if it is known */
  progress(text, share) {
    this.#text.textContent = text;
    if (share !== undefined && Number.isFinite(share)) this.#bar.value = share;
    else this.#bar.removeAttribute("value");
  }

  /** Says that the job is only waiting, or that it is at work again. @param {boolean} waiting */
  wait(waiting) {
    this.#bar.hidden = waiting;
  }

  /** Ends the job, and clears what the last one has left. */
  stop() {
    this.#job?.abort();
    this.#job = undefined;
    this.#working.hidden = true;
    fill(this.#outcome);
  }

  cancel() {
    this.stop();
    fill(this.#outcome, make("p", { className: "caption" }, "Stopped."));
    this.onCancel();
  }

  /** @param {unknown} error */
  async fail(error) {
    if (!(error instanceof Refusal)) reportError(error);
    const message = error instanceof Error ? error.message : String(error);
    const refusal = box("refusal", make("p", {}, make("strong", {}, "✕ "), message));
    fill(this.#outcome, refusal);
    refusal.append((await this.explain(message)) ?? "");
  }
}
