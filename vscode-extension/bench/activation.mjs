// How long the installed extension takes to activate in real code-server, by VS Code's own count:
// loading its code, and calling `activate`. Each reload starts a new extension host.

import { World } from "../test/harness/world.mjs";

const RUNS = 5;
const BUDGET_MS = 100;

async function activationTime(world) {
  await world.openChat();
  await world.command("Developer: Show Running Extensions");
  const row = world.page.locator(".runtime-extensions-editor .extension", { hasText: "Cowrite" });
  const shown = await row.locator(".activation-time", { hasText: /\d+ms/ }).innerText();
  await world.command("View: Close All Editors");
  return Number(/(\d+)ms/.exec(shown)[1]);
}

const world = new World();
const times = [];
try {
  await world.start({ files: { "main.py": "def main(): pass\n" } });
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
