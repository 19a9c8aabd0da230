// Train on arrays of numbers in two classes, and print the weights as they arrive.
//
// Set up, in this folder:
//
//     npm ci
//
// Run, on a file of numbers with the label last and no header:
//
//     node train.js ../python/and.csv [localhost:50051] [EPOCHS]

import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definition = protoLoader.loadSync("perceptron/v1/service.proto", {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  longs: Number,
  enums: String,
});
const { PerceptronService } = grpc.loadPackageDefinition(definition).perceptron.v1;

// gRPC refuses a message over 4 MiB.
const PART_BYTES = 1 << 20;

/** @param {number[]} values @returns {Buffer} */
function pack(values) {
  const bytes = Buffer.alloc(8 * values.length);
  values.forEach((value, i) => bytes.writeDoubleLE(value, 8 * i));
  return bytes;
}

/** @param {number[][]} x @param {number[]} y @returns {Generator<object>} */
function* parts(x, y) {
  const features = x[0].length;
  const step = Math.max(1, Math.floor(PART_BYTES / (8 * (features + 1))));
  for (let first = 0; first < x.length; first += step) {
    const packed = { features, x: pack(x.slice(first, first + step).flat()), y: pack(y.slice(first, first + step)) };
    yield { part: { packed }, totalRows: x.length };
  }
}

/**
 * Yields the events of a run. Leaving the loop cancels it.
 * @param {grpc.Client} client @param {number[][]} x @param {number[]} y @param {object} settings
 * @returns {AsyncGenerator<object>}
 */
async function* train(client, x, y, settings) {
  const { id } = await promisify((done) => Readable.from(parts(x, y)).pipe(client.uploadDataset(done)))();
  const call = client.train({ dataset: { id }, settings });
  try {
    for await (const response of call) yield* response.events;
  } finally {
    call.on("error", () => {}).cancel(); // A cancel comes back as an error.
    await promisify(client.deleteDataset).call(client, { id });
  }
}

const [path, address = "localhost:50051", epochs = "1000"] = process.argv.slice(2);
if (!path) {
  console.error("usage: node train.js FILE [ADDRESS] [EPOCHS]");
  process.exit(2);
}
const lines = (await readFile(path, "utf8")).trim().split("\n");
const x = lines.map((line) => line.split(",").map(parseFloat));
const y = x.map((row) => row.pop());

let reading = true;
process.stdout.on("error", () => (reading = false)); // as after `| head`

const client = new PerceptronService(address, grpc.credentials.createInsecure());
for await (const { update, result } of train(client, x, y, { maxEpochs: Number(epochs) })) {
  if (!reading) break;
  if (update) console.log(JSON.stringify({ update: update.update, weights: update.weights, bias: update.bias }));
  if (result) console.log(JSON.stringify({ stop: result.stop, weights: result.weights, bias: result.bias }));
}
client.close();
