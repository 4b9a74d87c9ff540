// `node bench/view.mjs`: the chat view's longest main-thread task with 2,000 messages.
//
// Chromium's trace gives each task's time on the clock, and the part of it spent on a processor.
// They differ when other programs compete for the machine.

import os from "node:os";
import { call, launch, View } from "../test/harness/view.mjs";

const MESSAGES = 2000;
const LIMIT_MS = 100;

const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
const code = (count) =>
  lines(count, (n) => `def total_${n}(items): return sum(items) * ${n}  # net`);
const answer = (n) =>
  `## Step ${n}\n\n${"The **total** in `cart.py` leaves out [the tax](tax.py). ".repeat(5)}\n\n` +
  `- One\n- Two\n\n\`\`\`python\n${code(15)}\`\`\`\n\n| Name | Calls |\n|---|--:|\n| a | ${n} |\n\n`;

const file = { path: "/shop/cart.py", label: "cart.py" };
const diff = { ...file, oldText: code(100), newText: code(110) };
const TURN = [
  (id) => ({ kind: "prompt", id, text: `Mend the total, part ${id}`, attachments: [] }),
  (id) => ({ kind: "thought", id, text: answer(id) }),
  (id) => call(id, { tool: "edit", links: [file], diffs: [diff] }),
  (id) => call(id, { tool: "execute", output: lines(40, (n) => `test_${n} passed`) }),
  (id) => ({ kind: "message", id, text: answer(id) }),
];
const entries = Array.from({ length: MESSAGES }, (_, n) => TURN[n % TURN.length](`${n}`));

const browser = await launch();
const view = await View.open(browser);

async function measure(name, action) {
  const categories = ["disabled-by-default-devtools.timeline", "__metadata"];
  await browser.startTracing(view.page, { categories });
  await action();
  await view.drawn();
  const events = JSON.parse(await browser.stopTracing()).traceEvents;
  const threads = events.filter(({ args }) => args?.name === "CrRendererMain");
  const tasks = events.filter(
    ({ name, pid, tid }) =>
      name === "RunTask" && threads.some((thread) => thread.pid === pid && thread.tid === tid),
  );
  if (tasks.length === 0) throw new Error("The trace holds no main-thread task.");
  const longest = (key) => Math.round(tasks.reduce((a, it) => Math.max(a, it[key] ?? 0), 0) / 1000);
  console.log(`${name}: ${longest("dur")} ms on the clock, ${longest("tdur")} ms of processor`);
  return longest("dur");
}

/** Scrolls up as a wheel does, then jumps to the top as a dragged scroll bar does. */
function scroll() {
  return view.page.locator(".scroller").evaluate(async (box) => {
    for (let step = 0; step < 60; step++) {
      box.scrollBy(0, -300);
      await new Promise(requestAnimationFrame);
    }
    while (box.scrollTop > 0) {
      box.scrollBy(0, -box.scrollHeight / 40);
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    }
  });
}

async function stream(entry, text) {
  await view.tell({ type: "upsert", entry });
  await view.page.evaluate(
    async ([id, pieces]) => {
      for (const text of pieces) {
        window.postMessage({ type: "append", id, text });
        await new Promise(requestAnimationFrame);
      }
    },
    [entry.id, text.match(/.{1,400}/gs)],
  );
}

console.log(`The longest task with ${MESSAGES} messages`);
await measure("Opening", () => view.reset({ entries, state: { phase: { kind: "working" } } }));
const scrolling = await measure("Scrolling", scroll);
await view.button("Latest").click();
const streaming = await measure("Streaming", async () => {
  const long = `${lines(30, answer)}\`\`\`python\n${code(250)}\`\`\``;
  await stream({ kind: "message", id: "reply", text: "" }, long);
  await stream(call("run", { tool: "execute", status: "in_progress" }), code(500));
});
console.log(`Load ${os.loadavg()[0].toFixed(1)} on ${os.availableParallelism()} processors`);
await browser.close();

if (view.faults.length > 0) throw new Error(view.faults.join("\n"));
if (Math.max(scrolling, streaming) > LIMIT_MS) {
  console.error(`A task took over ${LIMIT_MS} ms.`);
  process.exitCode = 1;
}
