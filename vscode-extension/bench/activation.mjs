// How long the extension takes to activate in real code-server, by VS Code's own count: loading its
// code, and calling `activate`. Each reload starts a new extension host.
//
// That count is clock time, and a loading window fills every core. So this copy of the extension
// does not start with the window: a command starts it once the window is at rest.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { installBuild } from "../test/harness/install.mjs";
import { World } from "../test/harness/world.mjs";

const RUNS = 5;
const BUDGET_MS = 100;
const REST_MS = 4000;

async function activationTime(world) {
  await pause(REST_MS);
  await world.command("Cowrite: Restart");
  await world.page.locator(".statusbar").getByText("Cowrite").waitFor();
  await world.command("Developer: Show Running Extensions");
  const row = world.page.locator(".runtime-extensions-editor .extension", { hasText: "Cowrite" });
  const shown = await row.locator(".activation-time", { hasText: /\d+ms/ }).innerText();
  await world.command("View: Close All Editors");
  return Number(/(\d+)ms/.exec(shown)[1]);
}

const extensions = await installBuild();
const manifest = path.join(extensions, "cowrite/package.json");
const lazy = { ...JSON.parse(fs.readFileSync(manifest, "utf8")), activationEvents: [] };
fs.writeFileSync(manifest, JSON.stringify(lazy));

const world = new World();
const times = [];
try {
  await world.start({ files: { "main.py": "def main(): pass\n" }, extensions });
  // The list of extensions draws only the rows in sight, and the quickest come last.
  await world.page.setViewportSize({ width: 900, height: 1600 });
  while (times.length < RUNS) {
    if (times.length > 0) await world.reload();
    times.push(await activationTime(world));
  }
} finally {
  await world.close();
}

const median = times.toSorted((a, b) => a - b)[Math.floor(RUNS / 2)];
console.log(
  `Activation: a median of ${median} ms (${times.join(", ")}); the budget is ${BUDGET_MS}.`,
);
if (median >= BUDGET_MS) process.exitCode = 1;
