// The programs that the tests run, and starting them so that none outlives its test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const extension = path.resolve(import.meta.dirname, "../..");
export const target = path.resolve(extension, "..", process.env.CARGO_TARGET_DIR ?? "target");
export const binary = path.resolve(process.env.COWRITE_BIN ?? path.join(target, "debug/cowrite"));
export const modelServer = path.join(path.dirname(binary), "model-server");

/** Only a failing test waits this long. */
export const PATIENCE_MS = 25_000;
/** Starting a program or loading a window, on a busy machine. */
export const START_MS = 120_000;

function find(variable, names, folders = []) {
  const candidates = [...folders, ...process.env.PATH.split(path.delimiter)].flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  );
  const found = process.env[variable] ?? candidates.find((file) => fs.existsSync(file));
  if (!found) throw new Error(`Install ${names[0]} (tests/run does), or set ${variable}.`);
  return found;
}

export const findChromium = () =>
  find("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
export const findCodeServer = () =>
  find("CODE_SERVER", ["code-server"], [path.join(extension, "../target/code-server/bin")]);

const running = new Set();
const temporary = [];
process.on("exit", () => {
  for (const program of running) program.kill();
  for (const folder of temporary)
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Lasts as long as this process. Its name is short because the paths of Unix sockets must be. */
export function temporaryFolder() {
  temporary.push(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "cw"))));
  return temporary.at(-1);
}

/** A process in a group of its own, so that `kill` ends its children too, and nothing else. */
export class Program {
  output = "";

  constructor(file, args, env) {
    this.file = file;
    this.child = spawn(file, args, { env, detached: true });
    this.ended = new Promise((resolve) => {
      this.child.on("exit", resolve);
      this.child.on("error", (error) => resolve(error.message));
    });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    running.add(this);
  }

  /** Waits for the pattern in its output, and gives the first group. */
  async printed(pattern) {
    const signal = AbortSignal.timeout(START_MS);
    while (!pattern.test(this.output)) {
      const more = once(this.child.stdout, "data", { signal }).catch(() => "a timeout");
      const outcome = await Promise.race([more, this.ended]);
      if (!Array.isArray(outcome)) throw this.#failure(outcome);
    }
    return pattern.exec(this.output)[1];
  }

  async succeeded() {
    const outcome = await this.ended;
    this.kill();
    if (outcome !== 0) throw this.#failure(outcome);
  }

  kill() {
    if (!running.delete(this) || !this.child.pid) return;
    try {
      process.kill(-this.child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }

  #failure(outcome) {
    return new Error(`${this.file} ended with ${outcome}:\n${this.output}`);
  }
}

/** It inherits only PATH. Its launcher takes the first `node` there, and needs its own. */
export function startCodeServer(home, extensions, args, env = {}) {
  const file = findCodeServer();
  const folders = ["--user-data-dir", path.join(home, "code"), "--extensions-dir", extensions];
  return new Program(file, [...folders, ...args], {
    PATH: [path.dirname(file), process.env.PATH].join(path.delimiter),
    HOME: home,
    EXTENSIONS_GALLERY: "{}",
    ...env,
  });
}
