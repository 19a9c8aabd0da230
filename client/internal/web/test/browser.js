// Starts the built binaries and a real Chromium. PERCEPTRON, PERCEPTROND and CHROMIUM name others than the usual.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const built = (name) => fileURLToPath(new URL(`../../../../bin/${name}`, import.meta.url));
export const cli = process.env.PERCEPTRON ?? built("perceptron");
const daemon = process.env.PERCEPTROND ?? built("perceptrond");

export const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export function folder(t) {
  const path = mkdtempSync(join(tmpdir(), "page-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

export function run(...args) {
  return execFileSync(cli, args, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"], maxBuffer: 1 << 26 });
}

async function listen(t, program, args) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const stop = () => (child.kill(), exited);
  t.after(stop);
  const [said] = await once(child.stderr, "data");
  const address = /127\.0\.0\.1:\d+/.exec(said)?.[0] ?? assert.fail(String(said));
  return { address, url: `http://${address}/`, stop };
}

export const serve = (t, ...args) => listen(t, cli, ["web", "--no-open", "--listen", "127.0.0.1:0", ...args]);

export const serveDaemon = (t) =>
  listen(t, daemon, ["--listen", "127.0.0.1:0", "--store", join(folder(t), "store.db"), "--grace", "0s"]);

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-quic",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/** Opens a page, and fails the test if a script throws or the content security policy is broken. */
export async function open(t, browser, url, options) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) =>
      message.type() === "error" && !message.text().startsWith("Failed to load") && faults.push(message.text()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** Waits until a visible element has some text. */
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();
