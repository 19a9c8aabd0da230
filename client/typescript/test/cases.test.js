// The cases that all the libraries share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fromRows, loadModel, PerceptronError, saveModel, unpack, Verdict } from "perceptron";
import { startDaemon } from "./daemon.js";

const testdata = join(process.env.PERCEPTRON_CLIENT, "testdata");

function made({ rows, features, classes }) {
  let s = 1;
  const next = (modulus) => (s = (s * 48271) % (2 ** 31 - 1)) % modulus;
  const [x, y] = [[], []];
  while (x.length < rows) {
    x.push(Array.from({ length: features }, () => next(19) - 9));
    y.push(`class ${next(classes)}`);
  }
  return { x, y };
}

async function answer(c, { client, folder, restart }) {
  if (c.call === "capacity") {
    const request = { points: [BigInt(c.points)], dimensions: [BigInt(c.dimension)] };
    for await (const { kind } of client.capacityEvents(request)) return { count: kind.value.count };
  }
  const { x, y } = c.made ? made(c.made) : c;
  const [dataset, stream, path] = [fromRows(x, y), { packed: true }, join(folder, "model.json")];
  const predict = async (file) => (await client.predict(await loadModel(file), dataset)).map(({ label }) => label);
  if (c.call === "predict") return { classes: await predict(join(testdata, c.model)) };
  if (c.call === "separate") {
    const { verdict, witness } = await client.separate({ dataset });
    const got = { verdict: Verdict[verdict].toLowerCase().replace("_", " ") };
    return witness ? { ...got, witness: witness.rows.map(Number) } : got;
  }
  const events =
    c.call === "learn"
      ? client.learnEvents({ classes: c.classes, stream }, [dataset])
      : client.trainEvents({ dataset, stream, settings: { maxEpochs: BigInt(c.epochs) } });
  const got = { updates: 0, sum_of_rows: 0, sum_of_squares: 0 };
  for await (const { kind } of events) {
    for (const { row, weights, biases } of kind.case === "snapshots" ? unpack(kind.value) : []) {
      got.updates++;
      got.sum_of_rows += row;
      got.biases = biases;
      for (const values of [...weights, biases]) values.forEach((w) => (got.sum_of_squares += w * w));
      if (c.lose_server && [1, 20_000].includes(got.updates)) await restart();
    }
    if (kind.case === "result") await saveModel(path, kind.value.model);
  }
  return { ...got, errors: (await predict(path)).filter((label, i) => label !== y[i]).length };
}

for (const c of JSON.parse(readFileSync(join(testdata, "cases.json"))).cases) {
  test(c.name, async (t) => {
    const got = await answer(c, await startDaemon(t)).catch((error) => {
      if (!(error instanceof PerceptronError && error.reason)) throw error;
      return { reason: error.reason, field: error.field };
    });
    assert.deepEqual(got, c.want);
  });
}
