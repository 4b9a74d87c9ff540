// Builds this platform's .vsix, with the binary and the third-party notices inside.
//
// The binary is a release build of this checkout, or the file that COWRITE_BIN names.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { binaryNotices, licenceTexts, render } from "../packaging/notices.mjs";
import { bundles } from "./build.mjs";

const here = import.meta.dirname;
const manifest = readManifest(here);
const { values: options } = parseArgs({
  options: { out: { type: "string" }, "no-binary": { type: "boolean" } },
});

function readManifest(folder) {
  return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
}

function buildRelease() {
  const build = ["build", "--release", "--locked", "--bin", "cowrite"];
  const messages = execFileSync("cargo", [...build, "--message-format=json-render-diagnostics"], {
    cwd: path.dirname(here),
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const artifacts = messages.trim().split("\n");
  return artifacts.map((line) => JSON.parse(line).executable).findLast(Boolean);
}

function checkVersion(binary) {
  const found = execFileSync(binary, ["--version"], { encoding: "utf8" }).trim();
  if (found !== `cowrite ${manifest.version}`) {
    throw new Error(`${binary} is "${found}", but the extension is ${manifest.version}.`);
  }
}

function bundleNotices() {
  const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
  const folders = inputs.flatMap(
    (file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  return [...new Set(folders)].sort().map((relative) => {
    const folder = path.join(here, relative);
    const { name, version, license } = readManifest(folder);
    const texts = licenceTexts(folder);
    if (texts.length === 0)
      throw new Error(`${name} has no licence file, so it cannot be shipped.`);
    return { title: `${name} ${version} (${license})`, texts };
  });
}

/** Only what is put into `stage` is shipped. */
function fill(stage, binary) {
  for (const name of ["dist", "media", "README.md", "../LICENSE"]) {
    fs.cpSync(path.join(here, name), path.join(stage, path.basename(name)), { recursive: true });
  }
  const notices = [...(binary ? binaryNotices() : []), ...bundleNotices()];
  fs.writeFileSync(path.join(stage, "ThirdPartyNotices.txt"), render(notices));
  if (binary) {
    const name = process.platform === "win32" ? "cowrite.exe" : "cowrite";
    fs.cpSync(binary, path.join(stage, "bin", name), { dereference: true });
  }
  const shipped = { ...manifest, scripts: undefined, devDependencies: undefined, files: ["**"] };
  fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify(shipped, null, 2));
}

const stage = fs.mkdtempSync(path.join(os.tmpdir(), "cowrite-vsix-"));
try {
  const binary = options["no-binary"] ? undefined : (process.env.COWRITE_BIN ?? buildRelease());
  if (binary) checkVersion(binary);
  fill(stage, binary);
  const target = binary && `${process.platform}-${process.arch}`;
  const name = `${[manifest.name, target, manifest.version].filter(Boolean).join("-")}.vsix`;
  await createVSIX({
    cwd: stage,
    packagePath: path.resolve(options.out ?? path.join(here, name)),
    target,
    dependencies: false,
    allowMissingRepository: true,
  });
} catch (error) {
  console.error(`No package was built. ${error.message}`);
  process.exitCode = 1;
} finally {
  fs.rmSync(stage, { recursive: true });
}
