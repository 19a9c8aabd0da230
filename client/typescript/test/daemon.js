import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "perceptron";

/** Starts a daemon that lasts for one test, with a client and a folder. `flags` is given the folder. */
export async function startDaemon(t, flags = () => []) {
  const daemon = { address: "127.0.0.1:0", folder: mkdtempSync(join(tmpdir(), "perceptron")), log: "" };
  const all = ["--store", join(daemon.folder, "store.db"), "--lease", "100ms", ...flags(daemon.folder)];
  let child;
  daemon.kill = async () => {
    if (child?.kill("SIGKILL")) await once(child, "exit");
  };
  daemon.restart = async () => {
    await daemon.kill();
    child = spawn(process.env.PERCEPTROND, ["--listen", daemon.address, ...all]);
    child.stderr.on("data", (text) => (daemon.log += text));
    daemon.address = /address=(\S+)/.exec(await once(child.stderr, "data"))[1];
  };
  await daemon.restart();
  daemon.client = new Client(daemon.address);
  t.after(async () => {
    daemon.client.close();
    await daemon.kill();
    rmSync(daemon.folder, { recursive: true });
  });
  return daemon;
}
