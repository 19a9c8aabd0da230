import { EventEmitter, once } from "node:events";
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { LearnRequestSchema, LearnSetup } from "./messages.js";
import type { Part } from "./parts.js";

const backlogBytes = 64 << 20;

/** The rows of a Learn stream that no checkpoint covers yet. */
export class Backlog {
  /** What the caller's iterable has thrown. The stream then ends as if it had no more. */
  failure?: { thrown: unknown };
  readonly #source: AsyncGenerator<Part, void>;
  readonly #trimmed = new EventEmitter();
  #parts: (Part & { first: bigint })[] = [];
  #next: bigint;
  #bytes = 0;
  #limit = backlogBytes;
  #ended = false;
  /** An attempt that is lost while it waits for rows leaves them to the next. */
  #drawing?: Promise<void>;

  constructor(source: AsyncGenerator<Part, void>, firstRow: bigint) {
    this.#source = source;
    this.#next = firstRow;
  }

  get firstRow(): bigint {
    return this.#parts[0]?.first ?? this.#next;
  }

  get isEmpty(): boolean {
    return this.#parts.length === 0;
  }

  /** Forgets the parts that end by a row. A large checkpoint earns room for more, so that those come more rarely. */
  trim(row: bigint, checkpointBytes: number): void {
    this.#parts = this.#parts.filter((part) => part.first + BigInt(part.rows) > row);
    this.#bytes = this.#parts.reduce((sum, part) => sum + part.bytes, 0);
    this.#limit = Math.max(backlogBytes, 8 * checkpointBytes);
    this.#trimmed.emit("trim");
  }

  /** Yields the messages of one attempt, until its signal. */
  async *requests(setup: LearnSetup, signal: AbortSignal): AsyncGenerator<MessageInitShape<typeof LearnRequestSchema>> {
    yield { setup };
    for (let row = setup.firstRow, unasked = 0; !signal.aborted;) {
      const part = this.#parts[this.#parts.findLastIndex(({ first }) => first < row) + 1];
      if (part) {
        row = part.first + BigInt(part.rows);
        unasked += part.bytes;
        const checkpoint = unasked >= this.#limit / 2; // The answer then comes before the room runs out.
        if (checkpoint) unasked = 0;
        yield { part: part.dataset, checkpoint };
      } else if (this.#ended) {
        return;
      } else if (this.#bytes < this.#limit) {
        await (this.#drawing ??= this.#draw());
      } else {
        await once(this.#trimmed, "trim", { signal }).catch(() => {});
      }
    }
  }

  async #draw(): Promise<void> {
    try {
      const { done, value } = await this.#source.next();
      this.#ended = !!done;
      if (!done) {
        // One with no rows still takes a number. The server refuses it.
        const part = { ...value, rows: Math.max(1, value.rows), bytes: value.bytes + 1024, first: this.#next };
        this.#parts.push(part);
        this.#next += BigInt(part.rows);
        this.#bytes += part.bytes;
      }
    } catch (thrown) {
      this.failure = { thrown };
      this.#ended = true;
    }
    this.#drawing = undefined;
  }

  /** Tells the caller's iterable that no more is wanted. It may be waiting for ever, so this does not wait for it. */
  close(): void {
    this.#source.return().catch(() => {});
  }
}
