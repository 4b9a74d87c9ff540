// `npm test [FILE...]`: installs the package once, with the binary inside, and runs the tests on it.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { installPackage } from "./install.mjs";
import { extension } from "./programs.mjs";

const folder = path.join(extension, "test");
const all = fs.readdirSync(folder).filter((name) => name.endsWith(".test.mjs"));
const files =
  process.argv.length > 2 ? process.argv.slice(2) : all.map((it) => path.join(folder, it));

const env = { ...process.env, COWRITE_TEST_EXTENSIONS: await installPackage() };
const options = ["--test", "--test-concurrency=2", "--test-reporter=spec"];
const { status } = spawnSync(process.execPath, [...options, ...files], { env, stdio: "inherit" });
process.exitCode = status ?? 1;
