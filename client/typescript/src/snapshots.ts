import type { Snapshots } from "./messages.js";

/** The weights after one update. */
export interface Snapshot {
  update: number;
  epoch: number;
  /** -1 under the batch rule. */
  row: number;
  /** One hyperplane for two classes, and otherwise one for each. */
  weights: Float64Array[];
  biases: number[];
}

function recordLength({ hyperplanes, features }: Snapshots): number {
  return 3 + hyperplanes * (features + 1);
}

/** Returns the updates of an event that `stream: { packed: true }` has asked for. */
export function unpack(snapshots: Snapshots): Snapshot[] {
  const { buffer } = new Uint8Array(snapshots.records); // A copy is aligned.
  const [floats, integers] = [new Float64Array(buffer), new BigInt64Array(buffer)];
  const all: Snapshot[] = [];
  for (let at = 0; at < floats.length;) {
    const [update, epoch, row] = [Number(integers[at++]), Number(integers[at++]), Number(integers[at++])];
    const snapshot: Snapshot = { update, epoch, row, weights: [], biases: [] };
    for (let k = 0; k < snapshots.hyperplanes; k++) {
      snapshot.weights.push(floats.subarray(at, (at += snapshots.features)));
      snapshot.biases.push(floats[at++]);
    }
    all.push(snapshot);
  }
  return all;
}

/** Returns a copy of just the last update. */
export function lastOf(snapshots: Snapshots): Snapshots {
  return { ...snapshots, records: new Uint8Array(snapshots.records.subarray(-8 * recordLength(snapshots))) };
}
