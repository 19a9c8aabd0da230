import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

/** A failure of a call. */
export class PerceptronError extends Error {
  override name = "PerceptronError";
  /** The gRPC status. */
  readonly code: Code;
  /** The API's stable name for the failure, such as "TOO_LARGE". It is empty unless the server has answered. */
  readonly reason: string;
  /** The field of the request that is at fault, or "". */
  readonly field: string;
  /** The row that is at fault, from 0. */
  readonly row?: number;

  /** The server's row counts from `firstRow`. */
  constructor(failure: ConnectError, firstRow = 0) {
    const info = failure.details.find((detail) => "type" in detail && detail.type === "google.rpc.ErrorInfo")?.value;
    const fields = (number: number) => (info instanceof Uint8Array ? fieldsOf(info, number) : []);
    const about = new Map(fields(3).map((entry) => [text(fieldsOf(entry, 1)), text(fieldsOf(entry, 2))]));
    const row = about.has("row") ? Number(about.get("row")) + firstRow : undefined;
    super(failure.rawMessage.replace(`row ${about.get("row")}:`, `row ${row}:`), { cause: failure.cause });
    this.code = failure.code;
    this.reason = text(fields(1));
    this.field = about.get("field") ?? "";
    this.row = row;
  }
}

function fieldsOf(message: Uint8Array, wanted: number): Uint8Array[] {
  const found: Uint8Array[] = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len;) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) found.push(reader.bytes());
    else reader.skip(type);
  }
  return found;
}

function text(values: Uint8Array[]): string {
  return new TextDecoder().decode(values[0]);
}

/** Returns an error of this library's own. */
export function failure(message: string, code = Code.InvalidArgument): PerceptronError {
  return new PerceptronError(new ConnectError(message, code));
}
