import { jsonLines, Lost, Refusal } from "./connection.js";

const service = "perceptron.v1.PerceptronService/";

/** Makes a call that has one answer. @param {string} rpc @param {object} request @param {AbortSignal} signal */
export async function call(rpc, request, signal) {
  for await (const answer of jsonLines(service + rpc, JSON.stringify(request), signal)) return answer;
  throw new Lost();
}

/**
 * Yields the events of a stream, a batch at a time. It fails unless the last is a result.
 * @template {{result?: object}} [E=Api.Event]
 * @param {string} rpc @param {object} request @param {AbortSignal} signal
 * @returns {AsyncGenerator<E[]>}
 */
export async function* stream(rpc, request, signal) {
  let ended = false;
  for await (const line of jsonLines(service + rpc, JSON.stringify(request), signal)) {
    const { events } = /** @type {{result: {events: E[]}}} */ (line).result;
    ended = events.at(-1)?.result !== undefined;
    yield events;
  }
  if (!ended) throw new Lost();
}

/** @typedef {{output?: string, note?: string, model?: string, columns?: string[] | null, done?: boolean}} Reply */

/**
 * Runs a command of the CLI on a file, and yields what it writes.
 * @param {string} name @param {string[]} flags @param {{data: File, model?: File}} files @param {AbortSignal} signal
 * @returns {AsyncGenerator<Reply>}
 */
export async function* command(name, flags, files, signal) {
  if (files.data.size >= 2 ** 30)
    throw new Refusal("The page takes files of up to 1 GiB; give a larger one to the CLI.");
  // A file that has changed would fail as a lost server does.
  await files.data
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Refusal(`${files.data.name} has changed or gone since it was chosen; choose it again.`);
    });
  const form = new FormData();
  form.append("command", name);
  for (const flag of flags) form.append("flag", flag);
  for (const [key, file] of Object.entries(files)) form.append(key, file);
  let ended = false;
  for await (const line of jsonLines("page/command", form, signal)) {
    const reply = /** @type {Reply} */ (line);
    ended = reply.done ?? false;
    yield reply;
  }
  if (!ended) throw new Lost();
}

/** Returns the records in a reply to `--output jsonl`. @param {Reply} reply @returns {Cli.Record[]} */
export function recordsIn({ output = "" }) {
  return output
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Returns the notes in a reply. @param {Reply} reply */
export function notesIn({ note = "" }) {
  return note
    .split("\n")
    .slice(0, -1)
    .map((line) => line.replace(/^perceptron: /, ""));
}
