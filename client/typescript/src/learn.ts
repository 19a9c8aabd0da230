import { randomUUID } from "node:crypto";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Backlog } from "./backlog.js";
import type { Call } from "./call.js";
import { afterEnd, endedEarly, trainingKeeper, wholeEvents } from "./events.js";
import { CheckpointSchema, EventSchema, Stop, type Event, type LearnSetup, type Started } from "./messages.js";
import type { Part } from "./parts.js";
import { lastOf, unpack } from "./snapshots.js";

/** A call of Learn, over all its attempts. It hands each event on once. */
export class Learning {
  readonly #call: Call;
  /** For the next attempt. */
  readonly #setup: LearnSetup;
  readonly #backlog: Backlog;
  readonly #keepTraining = trainingKeeper();
  /** The last one, encoded. */
  #checkpoint?: Uint8Array;
  // What the caller has had: the classes, the row after the last prediction, and the rows of the last tally.
  #classes = 0;
  #predicted = 0n;
  #tallied = 0n;
  /** A result that an error follows. It is held back while another attempt may get further. */
  #failed?: Event;

  constructor(call: Call, setup: LearnSetup, parts: AsyncGenerator<Part, void>) {
    this.#call = call;
    this.#setup = { ...setup, callId: setup.callId || (setup.name && randomUUID()) };
    this.#backlog = new Backlog(parts, setup.firstRow);
  }

  async *events(): AsyncGenerator<Event, void> {
    try {
      yield* this.#call.stream(() => this.#attempt());
    } catch (thrown) {
      if (this.#failed) yield this.#failed;
      throw this.#backlog.failure && this.#classes === 0 ? this.#backlog.failure.thrown : thrown;
    } finally {
      this.#backlog.close();
    }
    if (this.#backlog.failure) throw this.#backlog.failure.thrown;
  }

  async *#attempt(): AsyncGenerator<Event, void> {
    const [call, setup] = [this.#call, { ...this.#setup, firstRow: this.#backlog.firstRow }];
    if (this.#checkpoint) {
      await call.deleteUploads(); // They are of an earlier model.
      setup.model = undefined;
      setup.checkpoint = fromBinary(CheckpointSchema, this.#checkpoint);
      setup.checkpoint.model = await call.stageModel(setup.checkpoint.model);
    } else {
      setup.model = await call.stageModel(setup.model);
    }
    const batches = wholeEvents(call.rpc.learn(this.#backlog.requests(setup, call.options.signal), call.options));
    for await (const events of batches) {
      for (const event of events) {
        this.#keepTraining(event);
        if (event.kind.case === "result" && event.kind.value.stop !== Stop.FAILED) {
          return yield await afterEnd(batches, event);
        }
        const fresh = this.#take(event);
        if (fresh) {
          call.progressed();
          this.#failed = undefined;
          yield fresh;
        }
      }
    }
    throw endedEarly();
  }

  /** Returns the event to hand on for one that has come, if there is any. */
  #take(event: Event): Event | undefined {
    const [{ kind }, setup] = [event, this.#setup];
    switch (kind.case) {
      case "started":
        return this.#start(event, kind.value);
      case "update":
        setup.lastUpdate = kind.value.update;
        break;
      case "snapshots":
        setup.lastUpdate = BigInt(unpack(lastOf(kind.value))[0].update);
        break;
      case "prediction":
        if ((kind.value.row ?? 0n) < this.#predicted) return;
        this.#predicted = (kind.value.row ?? 0n) + 1n;
        break;
      case "tally": {
        const rows = (kind.value.rows ?? 0n) + kind.value.unlabelled + kind.value.skipped;
        if (rows <= this.#tallied) return;
        this.#tallied = rows;
        break;
      }
      case "checkpoint": {
        if (!kind.value.tally) break;
        const encoded = toBinary(CheckpointSchema, kind.value);
        this.#call.progressed();
        this.#backlog.trim(kind.value.rows, encoded.length);
        if (setup.name) break;
        this.#checkpoint = encoded;
        return kind.value.updates < (setup.lastUpdate ?? 0n) ? undefined : event;
      }
      case "result":
        this.#failed = event;
        return;
    }
    return event;
  }

  #start(event: Event, started: Started): Event | undefined {
    const [setup, last] = [this.#setup, this.#setup.lastUpdate ?? 0n];
    if (this.#backlog.isEmpty) this.#call.progressed();
    setup.lastUpdate = started.updates > last ? started.updates : last;
    setup.replace = false;
    if (started.classes.length > this.#classes) {
      this.#classes = started.classes.length;
      return event;
    }
    const isThinned = Number(setup.stream?.every ?? 1) !== 1 || setup.stream?.maxEventsPerSecond !== undefined;
    if (!setup.name || started.updates <= last || isThinned) return;
    return create(EventSchema, {
      kind: { case: "gap", value: { firstUpdate: last + 1n, lastUpdate: started.updates } },
    });
  }
}
