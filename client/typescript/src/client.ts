import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import {
  create,
  fromBinary,
  ScalarType,
  toBinary,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { Call, collect } from "./call.js";
import { Connection, type ConnectionOptions } from "./connection.js";
import { failure } from "./error.js";
import { Bookmark, endedEarly, resumed, type Responses } from "./events.js";
import { Learning } from "./learn.js";
import * as pb from "./messages.js";
import { partsOf } from "./parts.js";

/** A message, or an object with some of its fields. */
export type Init<Schema extends DescMessage> = MessageInitShape<Schema>;

export interface CallOptions {
  /** Cancels the call, which then throws the signal's reason. */
  signal?: AbortSignal;
}

type Events = AsyncGenerator<pb.Event, void>;
type RunRequest = pb.TrainRequest | pb.PocketRequest | pb.FitRequest;
type Batches = Iterable<Init<typeof pb.DatasetSchema>> | AsyncIterable<Init<typeof pb.DatasetSchema>>;

/**
 * A connection to a perceptrond. It connects at the first call.
 *
 * A data set or a model may have any size: one that does not fit a message is uploaded, and deleted afterwards. If the
 * server is lost, a call reconnects, uploads again if it must, and resumes, so that each event comes once. Leaving a loop
 * over events cancels the run.
 */
export class Client {
  readonly #connection: Connection;

  /** `address` is such as "localhost:50051". */
  constructor(address: string, options: ConnectionOptions = {}) {
    this.#connection = new Connection(address, options);
  }

  /** Ends any calls. A client with none at work does not keep the process alive. */
  close(): void {
    this.#connection.close();
  }

  #call(options?: CallOptions, name?: string): Call {
    return new Call(this.#connection, options?.signal, name);
  }

  #run<R extends RunRequest>(request: R, call: Call, open: (request: R) => Responses): Events {
    const [mark, callId] = [new Bookmark(request.resume), request.callId || (request.name && randomUUID())];
    const attempt = async () => {
      // Once the run has begun, its name is no longer to be taken from another.
      const staged = { ...request, callId, resume: mark.resume, replace: request.replace && !mark.hasBegun };
      staged.dataset = await call.stage(request.dataset);
      staged.holdout = request.holdout && { ...request.holdout, test: await call.stage(request.holdout.test) };
      return open("model" in request ? { ...staged, model: await call.stageModel(request.model) } : staged);
    };
    return resumed(call, mark, attempt, request.detach ? "named" : "result");
  }

  /** Runs the perceptron, and yields one `started`, the updates and epochs as they happen, and one `result`. */
  trainEvents(request: Init<typeof pb.TrainRequestSchema>, options?: CallOptions): Events {
    const call = this.#call(options);
    return this.#run(checked(pb.TrainRequestSchema, request), call, (r) => call.rpc.train(r, call.options));
  }

  /** Is like `trainEvents` for the pocket algorithm, with a `pocket` event whenever that has better weights. */
  pocketEvents(request: Init<typeof pb.PocketRequestSchema>, options?: CallOptions): Events {
    const call = this.#call(options);
    return this.#run(checked(pb.PocketRequestSchema, request), call, (r) => call.rpc.pocket(r, call.options));
  }

  /** Cross-validates some candidates. It yields a `plan`, a `score` for each, and then the winner's run. */
  fitEvents(request: Init<typeof pb.FitRequestSchema>, options?: CallOptions): Events {
    const call = this.#call(options);
    return this.#run(checked(pb.FitRequestSchema, request), call, (r) => call.rpc.fit(r, call.options));
  }

  /** Learns from batches of rows as they arrive. After a bad row the `result` so far comes, and then the error. */
  learnEvents(setup: Init<typeof pb.LearnSetupSchema>, batches: Batches, options?: CallOptions): Events {
    async function* parts() {
      for await (const batch of batches) yield* partsOf(datasetOf(batch));
    }
    return new Learning(this.#call(options, setup.name), checked(pb.LearnSetupSchema, setup), parts()).events();
  }

  /** Follows a name: a run from its start, or any other model from its current weights and without end. */
  watchEvents(request: Init<typeof pb.WatchRequestSchema>, options?: CallOptions): Events {
    const [call, whole] = [this.#call(options, request.name), checked(pb.WatchRequestSchema, request)];
    const mark = new Bookmark(whole.resume);
    return resumed(call, mark, async () => call.rpc.watch({ ...whole, resume: mark.resume }, call.options));
  }

  /** Returns just the result of `trainEvents`, and asks for no updates. */
  async train(request: Init<typeof pb.TrainRequestSchema>, options?: CallOptions): Promise<pb.Result> {
    return resultOf(this.trainEvents(silent(checked(pb.TrainRequestSchema, request)), options));
  }

  /** Returns just the result of `pocketEvents`, and asks for no updates. */
  async pocket(request: Init<typeof pb.PocketRequestSchema>, options?: CallOptions): Promise<pb.Result> {
    return resultOf(this.pocketEvents(silent(checked(pb.PocketRequestSchema, request)), options));
  }

  /** Returns just the result of `fitEvents`, whose `choice` has the errors to expect. */
  async fit(request: Init<typeof pb.FitRequestSchema>, options?: CallOptions): Promise<pb.Result> {
    return resultOf(this.fitEvents(silent(checked(pb.FitRequestSchema, request)), options));
  }

  /** Returns just the result of `learnEvents`, and asks for no updates. */
  async learn(setup: Init<typeof pb.LearnSetupSchema>, batches: Batches, options?: CallOptions): Promise<pb.Result> {
    return resultOf(this.learnEvents(silent(checked(pb.LearnSetupSchema, setup)), batches, options));
  }

  /** Decides whether a hyperplane separates two classes, and gives the proof. */
  async separate(request: Init<typeof pb.SeparateRequestSchema>, options?: CallOptions): Promise<pb.SeparateResponse> {
    const [call, r] = [this.#call(options), checked(pb.SeparateRequestSchema, request)];
    return call.answer(async () => call.rpc.separate({ ...r, dataset: await call.stage(r.dataset) }, call.options));
  }

  /** Checks whether a model makes no mistake, and gives the rows on which it does worst. */
  async check(request: Init<typeof pb.CheckRequestSchema>, options?: CallOptions): Promise<pb.CheckResponse> {
    const [call, r] = [this.#call(options), checked(pb.CheckRequestSchema, request)];
    const staged = async () => ({ ...r, dataset: await call.stage(r.dataset), model: await call.stageModel(r.model) });
    return call.answer(async () => call.rpc.check(await staged(), call.options));
  }

  /** Counts the labelings that a hyperplane can separate. It yields a `point` for each pair of P and N, and a `result`. */
  capacityEvents(
    request: Init<typeof pb.CapacityRequestSchema>,
    options?: CallOptions,
  ): AsyncGenerator<pb.CapacityEvent, void> {
    const [call, r] = [this.#call(options), checked(pb.CapacityRequestSchema, request)];
    let [skipPairs, seen] = [BigInt(r.skipPairs), 0];
    return call.stream(async function* () {
      let repeated = seen; // A resumed stream starts the unfinished pair again.
      const dataset = await call.stage(r.dataset);
      for await (const { events } of call.rpc.capacity({ ...r, dataset, skipPairs }, call.options)) {
        for (const event of events) {
          if (event.kind.case === "result") return yield event;
          if (event.kind.case === "point") [skipPairs, seen, repeated] = [skipPairs + 1n, 0, 0];
          else if (repeated-- > 0) continue;
          else seen++;
          call.progressed();
          yield event;
        }
      }
      throw endedEarly();
    });
  }

  /** Returns what a model, or the latest one under a name, makes of each row. */
  async predict(
    model: pb.Model | string,
    data: Init<typeof pb.DatasetSchema>,
    options?: CallOptions,
  ): Promise<pb.Prediction[]> {
    const name = typeof model === "string" ? model : "";
    const bare = typeof model === "string" ? undefined : { ...model, training: undefined }; // Prediction ignores that.
    const call = this.#call(options, data.id ? "" : name);
    const [left, predictions] = [partsOf(datasetOf(data), 10_000), new Array<pb.Prediction>()];
    const resentBytes = left.length > 1 ? 64 << 10 : undefined;
    return call.answer(async () => {
      while (left.length > 0) {
        const request = { name, dataset: left[0].dataset, skipRows: BigInt(predictions.length - call.firstRow) };
        const response = await call.rpc.predict(
          { ...request, model: await call.stageModel(bare, resentBytes) },
          call.options,
        );
        predictions.push(...response.predictions);
        call.progressed();
        if (response.rowsLeft === 0n) call.firstRow += left.shift()?.rows ?? 0;
      }
      return predictions;
    });
  }

  /** Stores data for several calls, and returns a data set that refers to it. Call `delete` after the last. */
  async upload(data: Init<typeof pb.DatasetSchema>, options?: CallOptions): Promise<pb.Dataset> {
    const call = this.#call(options);
    return call.answer(() => call.upload(datasetOf(data)), false);
  }

  /** Makes the server forget what `upload` has returned. */
  async delete({ id }: pb.Dataset, options?: CallOptions): Promise<void> {
    const call = this.#call(options);
    await call.answer(() => call.rpc.deleteDataset({ id }, call.options), false);
  }

  /** Lists the names. */
  async listModels(options?: CallOptions): Promise<pb.NamedModel[]> {
    const call = this.#call(options);
    return (await call.answer(() => call.rpc.listModels({}, call.options))).models;
  }

  /** Returns the latest model under a name, or undefined if its run has no weights yet. */
  async getModel(name: string, options?: CallOptions): Promise<pb.Model | undefined> {
    const call = this.#call(options, name);
    const responses = await call.answer(() => collect(call.rpc.getModel({ name }, call.options)));
    const encoded = Buffer.concat(responses.map(({ part }) => part));
    return encoded.length > 0 ? fromBinary(pb.ModelSchema, encoded) : undefined;
  }

  /** Keeps a model under a name. */
  async putModel(request: Init<typeof pb.PutModelRequestSchema>, options?: CallOptions): Promise<void> {
    const [call, r] = [this.#call(options), checked(pb.PutModelRequestSchema, request)];
    await call.answer(
      async () => call.rpc.putModel({ ...r, model: await call.stageModel(r.model) }, call.options),
      false,
    );
  }

  /** Ends whatever writes to a name, which keeps its weights. */
  async cancelRun(name: string, options?: CallOptions): Promise<void> {
    const call = this.#call(options, name);
    await call.answer(() => call.rpc.cancelRun({ name }, call.options), false);
  }

  /** Makes the server forget a name. */
  async deleteName(name: string, options?: CallOptions): Promise<void> {
    const call = this.#call(options, name);
    await call.answer(() => call.rpc.deleteModel({ name }, call.options), false);
  }
}

/** Refuses what cannot be encoded, which would look like a lost server, and a field that would be dropped in silence. */
function checked<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): MessageShape<Schema> {
  checkFields(schema, init);
  const message = create(schema, init);
  try {
    toBinary(schema, { ...message, dataset: undefined, model: undefined });
  } catch (cause) {
    throw failure((cause as Error).message);
  }
  return message;
}

/** A message may have been spread into an object with other fields, so only its lists are taken on trust. */
function checkFields(schema: DescMessage, init: unknown): void {
  if (typeof init !== "object" || !init || Array.isArray(init)) {
    throw failure(`${schema.name} takes an object with its fields, and not ${inspect(init, { maxArrayLength: 1 })}`);
  }
  for (const [name, value] of Object.entries(init)) {
    if (name === "$typeName" || name === "$unknown") continue;
    const member = schema.members.find(({ localName }) => localName === name);
    if (!member)
      throw failure(`${schema.name} has no field ${name}; it has ${schema.members.map((m) => m.localName).join(", ")}`);
    if (member.kind !== "field" || value === undefined || value === null) continue;
    if (member.fieldKind === "message") {
      checkFields(member.message, value);
    } else if (member.fieldKind === "list" && member.message && !("$typeName" in init)) {
      for (const inner of value) checkFields(member.message, inner);
    } else if (member.fieldKind === "scalar" && !fits(member.scalar, value)) {
      throw failure(
        `${schema.name}.${name}: ${inspect(value, { maxArrayLength: 1 })} is not of the type ${ScalarType[member.scalar].toLowerCase()}`,
      );
    }
  }
}

/** The encoder would take "false" for true, and each number of a Float64Array for a byte. */
function fits(type: ScalarType, value: unknown): boolean {
  if (type === ScalarType.BOOL) return typeof value === "boolean";
  if (type === ScalarType.BYTES) return value instanceof Uint8Array;
  return type !== ScalarType.INT32 || value === (Number(value) | 0);
}

function datasetOf(init: Init<typeof pb.DatasetSchema>): pb.Dataset {
  checkFields(pb.DatasetSchema, init);
  return create(pb.DatasetSchema, init);
}

function silent<R extends { stream?: pb.StreamOptions; detach?: boolean }>(request: R): R {
  if (request.detach) throw failure("a detached run has no result to wait for; start it with its events");
  return { ...request, stream: create(pb.StreamOptionsSchema, { every: 0n }) };
}

async function resultOf(events: Events): Promise<pb.Result> {
  let result: pb.Result | undefined;
  for await (const { kind } of events) result = kind.case === "result" ? kind.value : undefined;
  if (!result) throw endedEarly();
  return result;
}
