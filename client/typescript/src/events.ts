import { clone, create, equals, fromBinary } from "@bufbuild/protobuf";
import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { Call } from "./call.js";
import { failure } from "./error.js";
import { EpochSchema, EventSchema, ResumeSchema, StartedSchema } from "./messages.js";
import type { Event, Resume, Started, Training } from "./messages.js";
import { lastOf } from "./snapshots.js";

export type Responses = AsyncIterable<{ events: Event[] }>;

/** Yields the events of each response, with those that came in parts joined. */
export async function* wholeEvents(responses: Responses): AsyncGenerator<Event[], void> {
  let parts: Uint8Array[] = [];
  let bytes = 0;
  for await (const { events } of responses) {
    yield events.flatMap((event) => {
      if (event.kind.case !== "part") return [event];
      parts.push(event.kind.value.data);
      bytes += event.kind.value.data.length;
      if (bytes < event.kind.value.totalBytes) return [];
      const whole = fromBinary(EventSchema, Buffer.concat(parts));
      [parts, bytes] = [[], 0];
      return [whole];
    });
  }
}

/** It is retried like any other loss of the server. */
export function endedEarly(): ConnectError {
  return new ConnectError("the stream ended without a result", Code.Unavailable);
}

/** Returns a function that gives a result back the training that it had no room for, from the checkpoint before. */
export function trainingKeeper(): (event: Event) => void {
  let training: Training | undefined;
  return ({ kind }) => {
    if (kind.case === "checkpoint") training = kind.value.model?.training ?? training;
    if (kind.case === "result" && kind.value.model) kind.value.model.training ??= training;
  };
}

/** How far the caller has got in a run. */
export class Bookmark {
  resume?: Resume;
  #started?: Started;
  // Some events have no number, and come again in every attempt.
  #unnumbered = 0;
  #repeated = 0;
  /** The time up to which `resume.timeUsed` is right. A replay does not count, and then it is undefined. */
  #counted?: number;

  constructor(resume?: Resume) {
    this.resume = resume && clone(ResumeSchema, resume);
  }

  get hasBegun(): boolean {
    return this.#started !== undefined || this.#unnumbered > 0;
  }

  restart(): void {
    this.#repeated = this.#unnumbered;
    this.#counted = undefined;
  }

  /** Takes a batch that is about to be handed on, and returns its new events. It keeps copies of its own. */
  advance(events: Event[]): Event[] {
    const fresh = events.filter((event) => this.#isNew(event));
    if (!this.resume || fresh.length === 0) return fresh;
    const sinceStart = fresh.slice(fresh.findLastIndex(({ kind }) => kind.case === "started") + 1);
    const weights = sinceStart.findLast(({ kind }) => ["update", "pocket", "snapshots"].includes(kind.case ?? ""));
    const epoch = sinceStart.findLast(({ kind }) => kind.case === "epoch")?.kind;
    const visit = sinceStart.findLast(({ kind }) => kind.case === "visit")?.kind;
    if (visit?.case === "visit") this.resume.lastVisit = visit.value.visit;
    const bound = sinceStart.findLast(({ kind }) => kind.case === "bound")?.kind;
    if (bound?.case === "bound") this.resume.lowerBound = bound.value.lowerBound;
    if (weights) this.resume.lastWeights = this.#kept(weights);
    if (epoch?.case === "epoch") this.resume.lastEpoch = clone(EpochSchema, epoch.value);
    const [now, used] = [performance.now(), this.resume.timeUsed ? durationMs(this.resume.timeUsed) : 0];
    this.resume.timeUsed = durationFromMs(Math.round(used + now - (this.#counted ?? now)));
    this.#counted = now;
    return fresh;
  }

  #kept(event: Event): Event {
    if (event.kind.case === "snapshots") return { ...event, kind: { ...event.kind, value: lastOf(event.kind.value) } };
    const kept = clone(EventSchema, event);
    if (this.#started?.changes && (kept.kind.case === "update" || kept.kind.case === "pocket")) {
      Object.assign(kept.kind.value, { changes: undefined, classWeights: [] });
    }
    return kept;
  }

  #isNew({ kind }: Event): boolean {
    if (kind.case === "started") return this.#start(kind.value);
    const repeats = kind.case === "checkpoint" ? !kind.value.tally : unnumbered.includes(kind.case ?? "");
    if (repeats && this.#repeated > 0) {
      this.#repeated--;
      return false;
    }
    this.#unnumbered += Number(repeats);
    return true;
  }

  #start(started: Started): boolean {
    const identity = clone(StartedSchema, { ...started, bounds: undefined }); // Their last bits depend on the CPU.
    if (started.rows === 0n) {
      // It is that of a model that is learning.
      const lastWeights = { kind: { case: "update", value: { update: started.updates } } } as const;
      this.resume = create(ResumeSchema, { lastWeights });
    } else if (this.#started) {
      if (equals(StartedSchema, this.#started, identity)) return false;
      throw failure("the resumed stream starts differently, so it is another run", Code.FailedPrecondition);
    }
    this.#started = identity;
    this.resume ??= create(ResumeSchema);
    return true;
  }
}

const unnumbered = ["plan", "score", "trial", "named", "rows"];

/** Yields the events of the stream that `open` starts, up to one of the kind `last`. It opens it again to resume. */
export function resumed(
  call: Call,
  mark: Bookmark,
  open: () => Promise<Responses>,
  last: "result" | "named" = "result",
): AsyncGenerator<Event, void> {
  const keepTraining = trainingKeeper();
  return call.stream(async function* () {
    mark.restart();
    const batches = wholeEvents(await open());
    for await (const events of batches) {
      for (const event of mark.advance(events)) {
        call.progressed();
        keepTraining(event);
        if (event.kind.case === last) return yield await afterEnd(batches, event);
        yield event;
      }
    }
    throw endedEarly();
  });
}

/** Waits for the end of a stream that has had its last event. No later failure takes that answer back. */
export async function afterEnd<T>(rest: AsyncGenerator<unknown, void>, last: T): Promise<T> {
  await rest.next().catch(() => {});
  return last;
}
