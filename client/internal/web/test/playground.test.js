import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, open, phone, press, run, sees, serve } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const playground = async (t, link = "", options) =>
  open(t, browser, `${(await serve(t)).url}#playground?${link}`, options);
const addressOf = (page) => page.evaluate(() => location.href);
const pointsOf = async (page) =>
  new URLSearchParams((await addressOf(page)).split("?")[1]).get("points").split("*").filter(Boolean);
const choose = (page, name, value) => page.getByRole("combobox", { name }).selectOption(value);

test("it opens on a run that is playing", async (t) => {
  const page = await playground(t);
  await page.getByRole("button", { name: "Pause" }).waitFor();
  await sees(page, /^update [2-9] of/);
  await press(page, "To the end");
  await sees(page, "✓ Converged");
});

test("each step has the CLI's visit, with its arithmetic, forwards and back", async (t) => {
  const page = await playground(t, "example=and&at=0_0");
  await sees(page, "The start");
  const visits = run("train", "--example", "and", "--visits", "-o", "jsonl")
    .trim()
    .split("\n")
    .map(JSON.parse)
    .filter(({ event }) => event === "visit");
  const check = async ({ visit, epoch, row, score, mistake }) => {
    await sees(page, `Visit ${visit}, epoch ${epoch}`);
    const text = await page.locator(".arithmetic:visible").innerText();
    assert.match(
      text,
      new RegExp(
        `${mistake ? "Mistake" : "Right"}\\s+Row ${row}[^]*Score.*\\s.* = ${String(score).replace("-", "−")}\\s+Test`,
      ),
    );
  };
  for (const visit of visits) {
    await page.keyboard.press("ArrowRight");
    await check(visit);
  }
  await press(page, "Step forward");
  await sees(page, "After 9 epochs and 18 updates");
  for (const visit of visits.slice(3).reverse()) {
    await page.keyboard.press("ArrowLeft");
    await check(visit);
  }
  await sees(page, "s = w·x + b = 0×1 + 0×1 + (−1) = −1");
  await sees(page, "y·s = −1 ≤ 0, so it is on the wrong side");
  await sees(page, "w = (0, 0) + 1×(1, 1) = (1, 1)");
  await sees(page, "at most 51 updates");
});

test("XOR cycles and is not separable, until it is lifted", async (t) => {
  const page = await playground(t, "example=xor&at=9999_0");
  await sees(page, "epochs 1 and 2 ended with the same weights");
  await press(page, "Is it separable?");
  await sees(page, "The hulls cross");
  await choose(page, "Lift", "2");
  await sees(page, "✓ Converged");
  await press(page, "Is it separable?");
  await sees(page, "✓ Separable");
});

test("every rule, order and lift runs", async (t) => {
  const page = await playground(t, "example=or&at=9999_0");
  for (const [name, values] of Object.entries({
    Order: ["shuffle_once", "shuffle", "random"],
    Rule: ["error_correction", "absolute", "batch"],
    Lift: ["3", "radial"],
    Start: ["random"],
  })) {
    for (const value of values) {
      const answered = page.waitForResponse(/Pocket$/);
      await choose(page, name, value);
      assert.equal((await answered).status(), 200);
      await page.locator(".side:visible:not(.stale)").waitFor();
      await sees(page, "✓ Converged");
      await press(page, "Step back");
      await sees(page, "✓ Right");
      await press(page, "To the end");
    }
  }
});

test("points are added, relabelled, dragged and erased", async (t) => {
  const page = await playground(t, "points=");
  const board = page.getByRole("application");
  await page.getByRole("application", { name: "0 rows" }).hover(); // It waits until the board is drawn and still.
  const { x, y, width, height } = await board.boundingBox();
  const [left, top] = [x + width / 2, y + height / 2];
  await page.mouse.click(left, top);
  const [added] = await pointsOf(page);
  assert.match(added, /_1$/);
  await page.mouse.click(left, top);
  assert.deepEqual(await pointsOf(page), [added.replace(/1$/, "0")]);
  await page.mouse.down();
  await page.mouse.move(left + 100, top, { steps: 5 });
  await page.mouse.up();
  assert.ok(parseFloat((await pointsOf(page))[0]) > parseFloat(added) + 1.5);
  await sees(page, "✓ Converged");
  await page.getByRole("radio", { name: "Erase" }).check();
  await page.mouse.click(left + 100, top);
  assert.deepEqual(await pointsOf(page), []);
});

test("the keyboard edits them too", async (t) => {
  const page = await playground(t, "points=1_1_0");
  await page.getByRole("button", { name: "Clear" }).focus();
  for (const key of ["Tab", "ArrowLeft", "Enter", "Shift+ArrowUp", "n", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await pointsOf(page), ["1_1_1", "-0.2_0.2_1"]);
  await page.keyboard.press("Delete");
  assert.deepEqual(await pointsOf(page), ["-0.2_0.2_1"]);
});

test("a link restores the scene and the moment, and a damaged one says so", async (t) => {
  const page = await playground(t, "example=overlap&order=shuffle&rate=0.5&at=400_0");
  await sees(page, /^Visit/);
  await press(page, "Step forward");
  await press(page, "Step forward");
  await press(page, "Copy link");
  const other = await open(t, browser, await addressOf(page));
  await sees(other, /^Visit/);
  assert.equal(
    await other.locator(".arithmetic:visible").innerText(),
    await page.locator(".arithmetic:visible").innerText(),
  );
  await sees(await playground(t, "rule=<b>&points=1_2"), "these have their defaults: rule, points");
});

test("a million updates are scrubbed and stepped in bounded memory", async (t) => {
  const page = await playground(t, "example=overlap&updates=1000000&at=0_0");
  await sees(page, "update 0 of 1,000,000");
  await page.getByRole("slider").fill("765432");
  await sees(page, "update 765,432 of 1,000,000");
  await sees(page, "✕ Mistake");
  for (let i = 0; i < 70; i++) await press(page, "Previous update");
  await sees(page, "update 765,362 of 1,000,000");
  await page.requestGC();
  const { usedSize } = await (await page.context().newCDPSession(page)).send("Runtime.getHeapUsage");
  assert.ok(usedSize < 30e6, `the heap has ${usedSize} bytes`);
});

test("it says when the server is lost, and goes on when that is back", async (t) => {
  const first = await serve(t);
  const page = await open(t, browser, `${first.url}#playground?example=and&at=9999_0`);
  await sees(page, "18 updates");
  await first.stop();
  await sees(page, "The server is lost");
  await choose(page, "Example", "or");
  await sees(page, "lost before this had finished");
  await serve(t, "--listen", first.address);
  await sees(page, "of 9");
  assert.equal(await page.getByText(/server (is|was) lost/).count(), 0);
});

test("no screen is wider than a phone, and a tap adds a point", async (t) => {
  const page = await playground(t, "points=", phone);
  await page.getByRole("application").tap();
  await sees(page, "✓ Converged");
  assert.equal((await pointsOf(page)).length, 1);
  for (const name of ["Your data", "Capacity", "Runs", "Playground"]) {
    await page.getByRole("link", { name }).click();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), phone.viewport.width, name);
  }
});
