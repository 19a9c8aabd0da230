import { create, toBinary } from "@bufbuild/protobuf";
import { ColumnSchema, DatasetSchema, PackedSchema, RowSchema, TableSchema } from "./messages.js";
import type { Dataset, Packed, Table } from "./messages.js";

/** It leaves room in a message of 4 MiB for a test set, a model and names. */
export const partBytes = 1 << 20;

export interface Part {
  dataset: Dataset;
  rows: number;
  bytes: number;
}

/** One form of rows: how many there are, the size of each, and how to take some. */
interface Form {
  rows: number;
  bytes(row: number): number;
  slice(start: number, end: number): Partial<Pick<Dataset, "rows" | "packed" | "table">>;
}

function packedForm(p: Packed): Form {
  const starts = new DataView(p.starts.buffer, p.starts.byteOffset, p.starts.byteLength);
  const sparse = p.starts.length > 0;
  const at = (row: number) =>
    sparse ? Number(starts.getBigInt64(8 * row, true) - starts.getBigInt64(0, true)) : row * p.features;
  const rows = sparse ? p.starts.length / 8 - 1 : p.x.length / 8 / p.features;
  const isSound = [p.y, p.groups, p.weights].every((column) => !column.length || column.length === 8 * rows);
  return {
    rows: Number.isInteger(rows) && isSound ? rows : 0, // The server says what is wrong with the whole.
    bytes: (row) => 32 + (sparse ? 12 : 8) * (at(row + 1) - at(row)),
    slice: (start, end) => ({
      packed: create(PackedSchema, {
        features: p.features,
        labels: p.labels,
        columns: p.columns,
        x: p.x.subarray(8 * at(start), 8 * at(end)),
        indices: p.indices.subarray(4 * at(start), 4 * at(end)),
        starts: p.starts.subarray(8 * start, 8 * end + 8),
        y: p.y.subarray(8 * start, 8 * end),
        groups: p.groups.subarray(8 * start, 8 * end),
        weights: p.weights.subarray(8 * start, 8 * end),
      }),
    }),
  };
}

function tableForm(t: Table): Form {
  const texts = [t.labels, t.groups, ...t.columns.map((column) => column.text)];
  const lengths = [...texts, t.weights, ...t.columns.map((column) => column.numbers)].map((list) => list.length);
  const different = new Set(lengths.filter((length) => length > 0));
  return {
    rows: different.size === 1 ? [...different][0] : 0,
    bytes: (row) => texts.reduce((sum, text) => sum + 8 + Buffer.byteLength(text[row] ?? ""), 0),
    slice: (start, end) => ({
      table: create(TableSchema, {
        columns: t.columns.map((c) =>
          create(ColumnSchema, { ...c, numbers: c.numbers.slice(start, end), text: c.text.slice(start, end) }),
        ),
        labels: t.labels.slice(start, end),
        groups: t.groups.slice(start, end),
        weights: t.weights.slice(start, end),
      }),
    }),
  };
}

function formOf(data: Dataset): Form {
  if (data.packed) return packedForm(data.packed);
  if (data.table) return tableForm(data.table);
  return {
    rows: data.rows.length,
    bytes: (row) => 8 + toBinary(RowSchema, data.rows[row]).length,
    slice: (start, end) => ({ rows: data.rows.slice(start, end) }),
  };
}

/** Cuts a data set into parts that each fit a message. One that needs no cutting is its own only part. */
export function partsOf(data: Dataset, mostRows = Infinity): Part[] {
  const form = formOf(data);
  const parts: Part[] = [];
  for (let start = 0, end = 0; start < form.rows; start = end) {
    let bytes = form.bytes(end++);
    for (let next; end < form.rows && end - start < mostRows && bytes + (next = form.bytes(end)) <= partBytes; end++) {
      bytes += next;
    }
    const isWhole = end - start === form.rows;
    const dataset = isWhole ? data : create(DatasetSchema, { ...data, ...form.slice(start, end) });
    parts.push({ dataset, rows: end - start, bytes });
  }
  return parts.length > 0 ? parts : [{ dataset: data, rows: 0, bytes: 0 }];
}
