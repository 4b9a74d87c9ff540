// Puts the extension into a folder of extensions for code-server, which lasts as long as this process.

import fs from "node:fs";
import path from "node:path";
import { binary, extension, Program, startCodeServer, temporaryFolder } from "./programs.mjs";

/** Packs it with the binary inside, and installs that package as a user would. */
export async function installPackage() {
  const home = temporaryFolder();
  const [vsix, extensions] = ["cowrite.vsix", "extensions"].map((name) => path.join(home, name));
  const pack = [path.join(extension, "package.mjs"), "--out", vsix];
  await new Program(process.execPath, pack, { ...process.env, COWRITE_BIN: binary }).succeeded();
  await startCodeServer(home, extensions, ["--install-extension", vsix]).succeeded();
  return extensions;
}

/** Only copies a fresh build, with no binary, which is much quicker. */
export async function installBuild() {
  await import("../../build.mjs");
  const extensions = temporaryFolder();
  for (const name of ["package.json", "dist", "media"]) {
    const copy = path.join(extensions, "cowrite", name);
    fs.cpSync(path.join(extension, name), copy, { recursive: true });
  }
  return extensions;
}
