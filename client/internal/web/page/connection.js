import { box, button, field, make } from "./player/dom.js";

/** A failure whose message is for the user. */
export class Refusal extends Error {
  /** @param {string} message @param {string} [reason] the API's stable one */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }
}

/** The loss of the server. */
export class Lost extends Refusal {
  constructor() {
    super("The server was lost before this had finished.");
    setLost(true);
  }
}

/** It has the event "found" when a server that was lost answers again. */
export const connection = new EventTarget();

const banner = make("p", { className: "banner", role: "alert" });

/** @param {boolean} lost */
function setLost(lost) {
  if (lost === (banner.textContent !== "")) return;
  banner.textContent = lost ? "The server is lost. Start perceptron web again, and this page will go on." : "";
  if (!lost) connection.dispatchEvent(new Event("found"));
}

/** Returns the banner that shows while the server does not answer. */
export function watchConnection() {
  setInterval(() => {
    if (document.hidden) return;
    fetch("icon.svg", { method: "HEAD", signal: AbortSignal.timeout(10_000) }).then(
      () => setLost(false),
      () => setLost(true),
    );
  }, 2000);
  return banner;
}

/** @type {Promise<void> | undefined} */
let asking;

/** Asks once, however many calls are waiting. @param {boolean} wasWrong */
function askForToken(wasWrong) {
  return (asking ??= new Promise((resolve) => {
    const input = make("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
    const form = make(
      "form",
      { method: "dialog" },
      make("h2", {}, wasWrong ? "That token is wrong" : "This server asks for its token"),
      box(
        "controls",
        field("Token", input),
        Object.assign(
          button("Go on", () => {}, "primary"),
          { type: "submit" },
        ),
      ),
    );
    const dialog = document.body.appendChild(make("dialog", { className: "card" }, form));
    dialog.onclose = () => {
      sessionStorage.setItem("token", input.validity.valid ? input.value.trim() : "");
      dialog.remove();
      asking = undefined;
      resolve();
    };
    dialog.showModal();
  }));
}

/** @param {string} path @param {BodyInit} body @param {AbortSignal} signal */
async function post(path, body, signal) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    const response = await fetch(path, {
      method: "POST",
      body,
      signal,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
    });
    if (response.status !== 401) return response;
    if (token === sessionStorage.getItem("token")) await askForToken(!!token);
  }
}

/**
 * Posts a body, and yields each JSON line of the answer. Leaving the loop ends the call.
 * @param {string} path @param {BodyInit} body @param {AbortSignal} signal
 * @returns {AsyncGenerator<unknown>}
 */
export async function* jsonLines(path, body, signal) {
  const longestLine = 128 << 20;
  const leaving = new AbortController();
  const lost = () => Promise.reject(signal.aborted ? signal.reason : new Lost());
  try {
    const response = await post(path, body, AbortSignal.any([signal, leaving.signal])).catch(lost);
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    let [held, rested] = ["", performance.now()];
    for (let chunk; !(chunk = await reader.read().catch(lost)).done;) {
      const lines = chunk.value.split("\n");
      lines[0] = held + lines[0];
      held = lines.pop() ?? "";
      if (held.length > longestLine) throw new Refusal("The model is too large for this page; use the CLI.");
      for (const line of lines) {
        signal.throwIfAborted();
        const message = JSON.parse(line);
        if (message.error) throw new Refusal(message.error.message, message.error.details?.[0]?.reason);
        yield message;
        if (performance.now() - rested < 10) continue;
        await new Promise((resolve) => setTimeout(resolve)); // A fast stream would otherwise leave no time to draw.
        rested = performance.now();
      }
    }
  } finally {
    leaving.abort();
  }
}
