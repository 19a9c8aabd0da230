import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, fromColumns, fromCSR, fromRows, loadModel, saveModel, Stop } from "perceptron";
import { startDaemon } from "./daemon.js";

const square = [0, 1, 2, 3].map((i) => [i >> 1, i & 1]);
const and = fromRows(square, [-1, -1, -1, 1]);
const range = (n, value) => Array.from({ length: n }, (_, i) => value(i));
const labelsOf = (predictions) => predictions.map(({ label }) => label);

async function until(condition) {
  for (let waited = 0; !condition(); waited += 10) {
    assert.ok(waited < 30_000, "it never happened");
    await sleep(10);
  }
}

test("the README's example prints what it says", async (t) => {
  const { address, folder } = await startDaemon(t);
  const [, code, printed] = /```ts\n(.*?)```.*?```\n(.*?)```/s.exec(
    readFileSync("node_modules/perceptron/README.md", "utf8"),
  );
  const script = code.replace("localhost:50051", address).replaceAll("and.json", join(folder, "and.json"));
  assert.equal(execFileSync("node", ["--input-type=module"], { input: script, encoding: "utf8" }), printed);
});

test("plain events resume, with 64-bit numbers and a time limit", async (t) => {
  const { client, restart } = await startDaemon(t);
  const settings = { maxEpochs: 6000n, seed: 2n ** 64n - 1n, timeLimit: { seconds: 3600n } };
  const all = async (disturbed) => {
    const events = [];
    for await (const event of client.pocketEvents({
      dataset: { example: "iris" },
      settings,
      stream: { every: 3n, visits: true, maxVisits: 5000n },
    })) {
      if (events.push(event) === 1000 && disturbed) await restart();
    }
    return JSON.stringify(events, (_, v) => (typeof v === "bigint" ? String(v) : v));
  };
  assert.ok((await all(true)) === (await all(false)));
});

test("leaving the loop cancels the run, and deletes its upload", async (t) => {
  const daemon = await startDaemon(t);
  const dataset = fromRows(
    range(80_000, (i) => square[i % 4]),
    range(80_000, (i) => [0, 1, 1, 0][i % 4]),
  );
  const request = { dataset, settings: { maxEpochs: 10n ** 12n } };
  for await (const { kind } of daemon.client.trainEvents(request)) if (kind.case === "update") break;
  await until(() => /Canceled/.test(daemon.log) && /DeleteDataset/.test(daemon.log));

  const stop = new AbortController();
  const running = daemon.client.train(request, { signal: stop.signal });
  stop.abort(new RangeError("enough"));
  await assert.rejects(running, RangeError);
});

test("a model past a message comes in parts, is saved, and predicts", async (t) => {
  const { client, folder } = await startDaemon(t);
  const [n, path] = [400_000, join(folder, "wide.json")];
  const y = range(n, (i) => String(i % 2));
  const matrix = (rows) => ({
    starts: range(rows + 1, Number),
    indices: range(rows, Number),
    values: range(rows, () => 1),
    features: n,
  });
  await saveModel(path, (await client.train({ dataset: fromCSR(matrix(n), y), settings: { noBias: true } })).model);
  assert.deepEqual(labelsOf(await client.predict(await loadModel(path), fromCSR(matrix(25_000)))), y.slice(0, 25_000));
});

test("a table past a message gives a model that the CLI shares", async (t) => {
  const { client, folder } = await startDaemon(t);
  const columns = {
    age: range(50_000, (i) => (i % 5 ? i % 70 : null)),
    town: range(50_000, (i) => ["Oslo", "Århus"][i % 2]),
  };
  const y = range(50_000, (i) => ["no", "yes"][i % 2]);
  const { model } = await client.train({ dataset: fromColumns(columns, y), settings: { maxEpochs: 3n } });
  const cli = (line) =>
    execFileSync(process.env.PERCEPTRON, line.split(" "), { cwd: folder, encoding: "utf8", stdio: "pipe" });
  writeFileSync(
    join(folder, "t.csv"),
    "age,town,label\n" + y.map((v, i) => `${columns.age[i] ?? ""},${columns.town[i]},${v}\n`).join(""),
  );
  cli("train t.csv --epochs 3 --save cli.json");
  assert.deepEqual((await loadModel(join(folder, "cli.json"))).weights, model.weights);
  await saveModel(join(folder, "ours.json"), model);
  writeFileSync(join(folder, "one.csv"), "age,town\n3,Oslo\n");
  const [{ score }] = await client.predict(model, fromColumns({ town: ["Oslo"], age: [3] }));
  assert.match(cli("predict ours.json one.csv -o jsonl"), new RegExp(`"score":${score},`));
});

test("learn gives its result before the error of a bad row, or of the batches", async (t) => {
  const { client } = await startDaemon(t);
  async function* failing() {
    yield and;
    throw new RangeError("the caller's own");
  }
  for (const [batches, error, stop] of [
    [[and, fromRows([[1, 1]], [7])], { row: 4, reason: "INVALID_FIELD" }, Stop.FAILED],
    [failing(), RangeError, Stop.END_OF_INPUT],
  ]) {
    let last;
    await assert.rejects(async () => {
      for await (const { kind } of client.learnEvents({ classes: ["-1", "1"] }, batches)) last = kind.value;
    }, error);
    assert.deepEqual([last.stop, last.weights], [stop, [1, 1]]);
  }
});

test("names", async (t) => {
  const { client } = await startDaemon(t);
  const { model, updates } = await client.fit({ dataset: { example: "iris" }, name: "iris" });
  let last;
  for await (const { kind } of client.watchEvents({ name: "iris" })) last = kind.value;
  assert.equal(last.updates, updates);
  await client.putModel({ name: "copy", model: await client.getModel("iris") });
  await client.deleteName("iris");
  assert.deepEqual(
    (await client.listModels()).map(({ name }) => name),
    ["copy"],
  );
  const flower = fromRows([[5.1, 3.5, 1.4, 0.2]]);
  assert.equal((await client.predict("copy", flower))[0].score, (await client.predict(model, flower))[0].score);
  await assert.rejects(client.cancelRun("iris"), { reason: "UNKNOWN_NAME" });
});

test("bad input names its place", async (t) => {
  const { client, address, kill } = await startDaemon(t);
  const uploaded = await client.upload(and);
  const { model } = await client.train({ dataset: uploaded });
  assert.ok((await client.check({ dataset: uploaded, model })).separates);
  await client.delete(uploaded);
  await assert.rejects(client.train({ dataset: uploaded }), { reason: "UNKNOWN_DATASET" });
  const late = fromRows(range(25_000, (i) => [0, i === 24_000 ? NaN : 0]));
  await assert.rejects(client.predict(model, late), { row: 24_000, message: /row 24000/ });
  await assert.rejects(client.train({ dataset: and, settings: { epochs: 3 } }), /Settings has no field epochs/);
  await assert.rejects(client.train({ dataset: and, settings: { maxEpochs: 1.5 } }), /max_epochs|1\.5/);
  assert.throws(() => fromRows([[1, null]]), /row 0: null at 1 is not a number/);
  assert.throws(() => fromRows(square, [1]), /1 labels for 4 rows/);
  await assert.rejects(loadModel("package.json"), /package.json: this is not a model/);
  await kill();
  await assert.rejects(new Client(address).train({ dataset: and }), /ECONNREFUSED/);
});

test("what would be dropped or guessed at is refused", async (t) => {
  const { client } = await startDaemon(t);
  for (const [request, error] of [
    [{ dataset: { ...and, postive: "-1" } }, /Dataset has no field postive/],
    [{ dataset: fromRows(square, [0, 0, NaN, 1]) }, /row 2: the label is missing/],
    [{ dataset: { packed: { features: 1.5 } } }, /features: 1.5 is not of the type int32/],
    [{ dataset: { packed: { features: 1, x: new Float64Array(8) } } }, /is not of the type bytes/s],
    [{ dataset: and, settings: { noBias: "false" } }, /noBias: 'false' is not of the type bool/],
    [{ dataset: and, settings: { timeLimit: 5 } }, /Duration takes an object/],
  ]) {
    await assert.rejects(client.train(request), error);
  }
  assert.deepEqual(fromColumns({ a: [1, 2] }, [0, NaN]).table.labels, ["0", ""]);
  await assert.rejects(client.upload({ ...and, postive: "-1" }), /no field postive/);
  await assert.rejects(client.learn({ classes: ["0", "1"] }, [square]), /Dataset takes an object/);
});

test("no event comes after the signal", async (t) => {
  const { client } = await startDaemon(t);
  const stop = new AbortController();
  const events = client.trainEvents({ dataset: and }, { signal: stop.signal });
  await events.next();
  stop.abort(new RangeError("enough"));
  await assert.rejects(events.next(), RangeError);
});

test("many calls at once raise no warning", async (t) => {
  const { client } = await startDaemon(t);
  const warn = t.mock.method(process, "emitWarning");
  await Promise.all(range(20, () => client.train({ dataset: and })));
  assert.equal(warn.mock.callCount(), 0);
});

test("TLS and tokens", async (t) => {
  const { address, folder } = await startDaemon(t, (cwd) => {
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
    execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd,
      stdio: "ignore",
    });
    writeFileSync(join(cwd, "token"), "open-sesame");
    return [`--tls-cert=${cwd}/cert`, `--tls-key=${cwd}/key`, `--token-file=${cwd}/token`];
  });
  const tls = { ca: readFileSync(join(folder, "cert")) };
  assert.equal((await new Client(address, { tls, token: "open-sesame" }).train({ dataset: and })).updates, 18n);
  await assert.rejects(new Client(address, { tls, token: "wrong" }).train({ dataset: and }), { reason: "BAD_TOKEN" });
  await assert.rejects(new Client(address, { tls: true }).train({ dataset: and }), /self-signed/);
  assert.throws(() => new Client("elsewhere.invalid:1", { token: "open-sesame" }), /never sent in the clear/);
});
