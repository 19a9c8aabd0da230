import { create } from "@bufbuild/protobuf";
import { failure } from "./error.js";
import { DatasetSchema, type Dataset } from "./messages.js";

/** One for each row. */
export type Labels = ArrayLike<number> | ArrayLike<string>;

/** The API's packed values are little-endian, as those of the CPUs that Node runs on nearly all are. */
function bytesOf(values: Float64Array | Int32Array | BigInt64Array): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

function checkLength(what: string, values: ArrayLike<unknown> | undefined, rows: number): void {
  if (values && values.length !== rows) throw failure(`there are ${values.length} ${what} for ${rows} rows`);
}

/** A typed array would take null for 0, and "1" for 1. */
function numbers<T extends ArrayLike<number>>(what: string, values: T): T {
  if (!Array.isArray(values)) return values;
  const bad = values.findIndex((value) => typeof value !== "number");
  if (bad >= 0) throw failure(`${what}: ${JSON.stringify(values[bad])} at ${bad} is not a number`);
  return values;
}

/** Returns "" for a missing label. */
function textOf(label: number | string): string {
  return Number.isNaN(label) ? "" : String(label ?? "");
}

function labelled(rows: number, y?: Labels, weights?: ArrayLike<number>) {
  checkLength("labels", y, rows);
  checkLength("weights", weights, rows);
  const indices = new Map<string, number>();
  const codes = Float64Array.from(y ?? [], (label: number | string) => {
    const text = textOf(label);
    return indices.get(text) ?? indices.set(text, indices.size).size - 1;
  });
  const packedWeights = bytesOf(Float64Array.from(numbers("weights", weights ?? [])));
  return { y: bytesOf(codes), labels: [...indices.keys()], weights: packedWeights };
}

/** Returns dense rows. Only Predict, Learn and Capacity do without labels. */
export function fromRows(x: ArrayLike<number>[], y?: Labels, weights?: ArrayLike<number>): Dataset {
  const features = x[0]?.length ?? 0;
  const values = new Float64Array(x.length * features);
  x.forEach((row, i) => {
    if (row.length !== features) throw failure(`row ${i} has ${row.length} features, but row 0 has ${features}`);
    values.set(numbers(`row ${i}`, row), i * features);
  });
  return create(DatasetSchema, { packed: { features, x: bytesOf(values), ...labelled(x.length, y, weights) } });
}

/** Returns sparse rows. Row i lists the `indices` and `values` from `starts[i]` up to `starts[i + 1]`. */
export function fromCSR(
  x: { starts: ArrayLike<number>; indices: ArrayLike<number>; values: ArrayLike<number>; features: number },
  y?: Labels,
  weights?: ArrayLike<number>,
): Dataset {
  const indices = Int32Array.from(x.indices);
  const bad = indices.findIndex((index, i) => index !== x.indices[i]);
  if (bad >= 0) throw failure(`the index ${x.indices[bad]} is not a whole number of 32 bits`);
  const packed = {
    features: x.features,
    starts: bytesOf(BigInt64Array.from(x.starts, BigInt)),
    indices: bytesOf(indices),
    x: bytesOf(Float64Array.from(numbers("values", x.values))),
  };
  return create(DatasetSchema, { packed: { ...packed, ...labelled(x.starts.length - 1, y, weights) } });
}

/** Returns a table, of columns by name. A cell that is null, undefined or NaN is a gap. */
export function fromColumns(
  columns: Record<string, ArrayLike<number | string | boolean | Date | null | undefined>>,
  y?: Labels,
  weights?: ArrayLike<number>,
): Dataset {
  const typed = Object.entries(columns).map(([name, given]) => {
    const cells = Array.from(given);
    return cells.every((cell) => typeof (cell ?? 0) === "number")
      ? { name, numbers: cells.map((cell) => Number(cell ?? NaN)) }
      : { name, text: cells.map((cell) => (cell instanceof Date ? (cell.toJSON() ?? "") : String(cell ?? ""))) };
  });
  const rows = Object.values(columns)[0]?.length ?? 0;
  for (const [name, cells] of Object.entries(columns)) checkLength(`cells of ${name}`, cells, rows);
  checkLength("labels", y, rows);
  checkLength("weights", weights, rows);
  const labels = Array.from(y ?? [], textOf);
  return create(DatasetSchema, { table: { columns: typed, labels, weights: Array.from(weights ?? []) } });
}
