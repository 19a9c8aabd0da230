import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { cli, folder, launch, open, press, run, sees, serve, serveDaemon } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const markup = "</script><img src=x onerror=alert(1)>";
const lines = Array.from(
  { length: 60 },
  (_, i) => `${i % 7 ? (i * 37) % 50 : ""},${i % 3 ? "a" : "b"},${(i * 37) % 50 > 24 ? markup : "no"},${(i * 13) % 11}`,
);
const table = `age,${markup},answer,size\n${lines.join("\n")}\n`;

const give = (page, name, contents, index = 0) =>
  page
    .locator("input[type=file]")
    .nth(index)
    .setInputFiles({ name, mimeType: "", buffer: Buffer.from(contents) });

async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return readFileSync(await download.path(), "utf8");
}

test("a file gives the CLI's model and predictions, and its text stays text", async (t) => {
  const page = await open(t, browser, `${(await serve(t)).url}#data`);
  await give(page, "people.csv.gz", gzipSync(table));
  await sees(page, /the label|✕/);
  await page.getByRole("combobox", { name: "Label" }).first().selectOption("answer");
  await sees(page, "60 rows, 5 features and 2 classes");
  assert.match(
    await page.getByRole("region", { name: "Columns" }).innerText(),
    /age\s+a number\s+2\s+9[^]*onerror.*\s+categories\s+2\s+0\s+answer\s+the label/,
  );
  await press(page, "Run fit");
  await sees(page, "Expect errors on");
  await sees(page, "The confusion matrix");
  await sees(page, "The strongest weights");

  const [data, model] = ["people.csv", "model.json"].map(
    (
      (path) => (name) =>
        join(path, name)
    )(folder(t)),
  );
  writeFileSync(data, table);
  run("fit", data, "--label", "answer", "--save", model);
  assert.equal(await downloaded(page, "Download the model"), readFileSync(model, "utf8"));
  await give(page, "new.csv", table, 1);
  assert.equal(await downloaded(page, "Download 60 predictions"), run("predict", model, data, "-o", "csv"));
  assert.equal(await page.locator("main img").count(), 0);

  for (const [task, name, outcome] of [
    ["Train", "train", "at its end (dashed)"],
    ["Pocket", "pocket", "The best has"],
    ["Prove", "separate", /separable/i],
  ]) {
    await page.getByRole("radio", { name: task }).check();
    await press(page, `Run ${name}`);
    await sees(page, outcome);
  }
});

test("a refusal shows its line and its way out", async (t) => {
  const page = await open(t, browser, `${(await serve(t)).url}#data`);
  await give(
    page,
    "typo.csv",
    `x,z,y\n${Array.from({ length: 40 }, (_, i) => `${i === 5 ? "1.5O" : i + 0.5},${i % 3},${i % 2}`).join("\n")}`,
  );
  await sees(page, "typo.csv:7:");
  await sees(page, "1.5O,2,1");
  assert.match(await page.locator(".offered").allInnerTexts().then(String), /--categorical/);
  await page.getByRole("textbox", { name: "Leave out" }).fill("x");
  await page.keyboard.press("Enter");
  await sees(page, "40 rows, 1 feature and 2 classes");
});

test("rows that overflow can still be standardized, and the fewest errors proved", async (t) => {
  const page = await open(t, browser, `${(await serve(t)).url}#data`);
  await give(page, "huge.csv", "x,y\n1e200,a\n2e200,b\n3e200,a\n4e200,b\n");
  await page.getByRole("radio", { name: "Pocket" }).check();
  await press(page, "Run pocket");
  await sees(page, "try --standardize");
  await page.getByRole("checkbox", { name: "Standardize" }).check();
  await page.getByRole("checkbox", { name: "Prove the fewest" }).check();
  await press(page, "Run pocket");
  await sees(page, "1 error, and no hyperplane makes fewer");
  await sees(page, "Found: 1. Proved (dashed): at least 1.");
});

test("a long run shows its progress, and can be cancelled", async (t) => {
  const page = await open(t, browser, `${(await serve(t)).url}#data`);
  await give(page, "xor.csv", "a,b,y\n" + "0,0,0\n0,1,1\n1,0,1\n1,1,0\n".repeat(2000));
  await page.getByRole("radio", { name: "Train" }).check();
  await page.getByRole("textbox", { name: "Most epochs" }).fill("1000000000");
  for (let i = 0; i < 6; i++) {
    // more than may work at once
    await press(page, "Run train");
    await sees(page, /^Epoch [\d,]+$/);
    await press(page, "Cancel");
    await sees(page, "Stopped.");
  }
});

test("the trials of capacity fill in", async (t) => {
  const page = await open(t, browser, `${(await serve(t)).url}#capacity`);
  await page.getByRole("textbox").fill("2");
  await page.getByRole("combobox", { name: "Trials" }).selectOption("50");
  await press(page, "Run the trials");
  await page.getByText("The figures").click();
  await sees(page, "50 of 50");
  assert.match(
    await page.getByRole("table").innerText(),
    /2\s+2\s+100%\s+50 of 50\s+2\s+3\s+75%\s+\d+ of 50\s+2\s+4\s+50%/,
  );
});

test("a daemon's runs and live models can be watched", async (t) => {
  await sees(await open(t, browser, `${(await serve(t)).url}#runs`), "There are none");
  const server = ["--server", (await serveDaemon(t)).address];
  run("train", "--example", "and", "--name", "gate", ...server);
  const page = await open(t, browser, `${(await serve(t, ...server)).url}#runs`);
  await press(page, "Watch gate");
  await sees(page, "After 9 epochs and 18 updates");
  await press(page, "Step back");
  await sees(page, "Visit 36, epoch 9");

  const learner = spawn(cli, ["learn", "--classes", "0,1", "--name", "live", ...server], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  t.after(() => learner.kill("SIGKILL"));
  learner.stdin.write("a,b,y\n1,2,1\n");
  await press(page, "Watch live");
  await sees(page, "w = (1, 2), b = 1");
  learner.stdin.write("3,1,0\n");
  await sees(page, "w = (−2, 1), b = 0");
});

test("the page asks for the token", async (t) => {
  const file = join(folder(t), "token");
  writeFileSync(file, "open-sesame");
  const page = await open(t, browser, (await serve(t, "--token-file", file)).url);
  await page.getByLabel("Token").fill("guess");
  await press(page, "Go on");
  await sees(page, "That token is wrong");
  await page.getByLabel("Token").fill("open-sesame");
  await press(page, "Go on");
  await sees(page, /^Visit/);
});

test("a handout plays by itself, and loads nothing", async (t) => {
  const [data, file] = ["gate.csv", "run.html"].map(
    (
      (path) => (name) =>
        join(path, name)
    )(folder(t)),
  );
  writeFileSync(data, `a,${markup},y\n0,0,no\n0,1,no\n1,0,no\n1,1,${markup}\n`);
  run("train", data, "--positive", markup, "--bounds", "--plot", file);
  const page = await open(t, browser, "about:blank", { offline: true });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  await sees(page, /^Visit [5-9]/);
  await press(page, "To the end");
  await sees(page, "After 9 epochs and 18 updates");
  await sees(page, markup);
  await sees(page, "at most 51 updates");
  assert.deepEqual(requests, [pathToFileURL(file).href]);

  run("train", "--example", "and", "--from-update", "5", "--visits", "--plot", file);
  assert.doesNotMatch(readFileSync(file, "utf8"), /"visit":"7"/); // Its weights are not known.

  run("pocket", "--example", "iris", "--every", "7", "--changes", "--plot", file);
  await page.reload();
  await sees(page, /^Update \d+, epoch/);
  await sees(page, "The best so far");
});
