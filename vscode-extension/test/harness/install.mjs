// Packs the extension and installs it, as a user would.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { binary, extension, Program, startCodeServer } from "./programs.mjs";

/** Gives code-server's folder of extensions, which lasts as long as this process. */
export async function install({ bundled }) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "cowrite-installed-"));
  process.on("exit", () => fs.rmSync(home, { recursive: true, force: true }));
  const [vsix, extensions] = ["cowrite.vsix", "extensions"].map((name) => path.join(home, name));
  const pack = [path.join(extension, "package.mjs"), "--out", vsix];
  if (!bundled) pack.push("--no-binary");
  await new Program(process.execPath, pack, { ...process.env, COWRITE_BIN: binary }).succeeded();
  await startCodeServer(home, extensions, ["--install-extension", vsix]).succeeded();
  return extensions;
}
