import { setTimeout as sleep } from "node:timers/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, type CallOptions } from "@connectrpc/connect";
import type { Connection } from "./connection.js";
import { PerceptronError } from "./error.js";
import { DatasetSchema, LabelCase, ModelSchema, type Dataset, type Model } from "./messages.js";
import { partBytes, partsOf, type Part } from "./parts.js";

/** One call of the caller's, over all its attempts: its uploads, and its waits for a lost server. */
export class Call {
  readonly rpc: Connection["rpc"];
  /** The number of the first row of the request that is under way. */
  firstRow = 0;
  readonly #connection: Connection;
  readonly #headers: Record<string, string>;
  readonly #signals: AbortSignal[];
  #attempt = new AbortController();
  #datasets = new Map<Dataset, Dataset>();
  #model?: Model;
  #waited = 0;

  constructor(connection: Connection, signal?: AbortSignal, name = "") {
    this.rpc = connection.rpc;
    this.#connection = connection;
    this.#headers = connection.headers(name);
    this.#signals = [connection.closed.signal, ...(signal ? [signal] : [])];
  }

  /** Those of an RPC that ends with the attempt. */
  get options(): CallOptions & { signal: AbortSignal } {
    return { headers: this.#headers, signal: this.#attempt.signal };
  }

  /** Notes that the server has answered, so that the patience starts anew. */
  progressed(): void {
    this.#waited = 0;
    this.#connection.reached = true;
  }

  /** Yields what each attempt does, until one ends well. Leaving the loop cancels it. */
  async *stream<T>(attempt: () => AsyncIterable<T>, retries = true): AsyncGenerator<T, void> {
    const abort = () => this.#attempt.abort();
    this.#signals.forEach((signal) => signal.addEventListener("abort", abort));
    try {
      for (;;) {
        this.#signals.forEach((signal) => signal.throwIfAborted());
        try {
          for await (const item of attempt()) {
            this.#attempt.signal.throwIfAborted(); // The rest of a response may have come already.
            yield item;
          }
          return;
        } catch (thrown) {
          abort();
          this.#attempt = new AbortController();
          this.#signals.forEach((signal) => signal.throwIfAborted());
          await this.#recover(thrown, retries);
        }
      }
    } finally {
      abort();
      this.#signals.forEach((signal) => signal.removeEventListener("abort", abort));
      await this.deleteUploads();
    }
  }

  async answer<T>(attempt: () => Promise<T>, retries = true): Promise<T> {
    const [answer] = await collect(
      this.stream(async function* () {
        yield await attempt();
      }, retries),
    );
    this.progressed();
    return answer;
  }

  /** Waits before the next attempt, or throws if another could not end otherwise. */
  async #recover(thrown: unknown, retries: boolean): Promise<void> {
    if (!(thrown instanceof ConnectError)) throw thrown;
    const error = new PerceptronError(thrown, this.firstRow);
    if (!retries || !this.#isPassing(error) || this.#waited >= this.#connection.patience) throw error;
    if (error.code === Code.NotFound) await this.deleteUploads();
    // Jitter keeps the clients of a lost replica from all coming back at once.
    const pause = Math.min(50 + this.#waited, 2000) * (0.7 + 0.6 * Math.random());
    this.#waited += pause;
    await sleep(pause, undefined, { signal: this.#attempt.signal }).catch(() => {}); // The loop throws the reason.
  }

  #isPassing({ code, reason }: PerceptronError): boolean {
    const ofLostServer = [
      Code.Unavailable,
      Code.Aborted,
      Code.Canceled,
      Code.Internal,
      Code.Unknown,
      Code.InvalidArgument,
    ];
    // The server's own errors have a reason. A message that is cut off is reported as invalid.
    if (!reason) return this.#connection.reached && ofLostServer.includes(code);
    if (code === Code.NotFound) return reason !== "UNKNOWN_NAME" && (this.#datasets.size > 0 || !!this.#model);
    return code === Code.Unavailable || reason === "STALLED" || (reason === "BUSY" && this.#waited > 0);
  }

  /** Returns a data set that refers to an upload, which the caller must delete. */
  async upload(data: Dataset, parts: Part[] = partsOf(data)): Promise<Dataset> {
    const totalRows = BigInt(parts.reduce((sum, part) => sum + part.rows, 0));
    const totalValues = BigInt((data.packed?.indices.length ?? 0) >> 2);
    async function* requests() {
      for (const [i, { dataset }] of parts.entries()) {
        const featureNames = i === 0 ? data.featureNames : [];
        const part = { ...dataset, featureNames, positive: "", classes: [], labelCase: LabelCase.UNSPECIFIED };
        yield { part, totalRows, totalValues };
      }
    }
    const { id } = await this.rpc.uploadDataset(requests(), this.options);
    return create(DatasetSchema, { id, positive: data.positive, classes: data.classes, labelCase: data.labelCase });
  }

  /** Returns data in a form that fits a request. */
  async stage(data?: Dataset): Promise<Dataset | undefined> {
    if (data && !this.#datasets.has(data)) {
      const parts = partsOf(data);
      if (parts.length === 1) return data;
      this.#datasets.set(data, await this.upload(data, parts));
    }
    return data && this.#datasets.get(data);
  }

  /** Returns the call's model, or the id of its upload if it is larger than `mostBytes`. */
  async stageModel(model?: Model, mostBytes = partBytes): Promise<Model | undefined> {
    const encoded = model && !this.#model ? toBinary(ModelSchema, model) : undefined;
    async function* requests(all: Uint8Array) {
      for (let at = 0; at < all.length; at += partBytes) {
        yield { part: all.subarray(at, at + partBytes), totalBytes: BigInt(all.length) };
      }
    }
    if (encoded && encoded.length > mostBytes) {
      const { id } = await this.rpc.uploadModel(requests(encoded), this.options);
      this.#model = create(ModelSchema, { id });
    }
    return model && (this.#model ?? model);
  }

  /** An upload expires anyway, and a failure here must not cost the caller the answer. */
  async deleteUploads(): Promise<void> {
    const [datasets, model] = [[...this.#datasets.values()], this.#model];
    this.#datasets = new Map();
    this.#model = undefined;
    if (this.#connection.closed.signal.aborted) return;
    const options = { headers: this.#headers, timeoutMs: 5000 };
    const deletions = datasets.map(({ id }) => this.rpc.deleteDataset({ id }, options));
    await Promise.allSettled([...deletions, model && this.rpc.deleteModel({ id: model.id }, options)]);
  }
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
