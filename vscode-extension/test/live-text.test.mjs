// The agent's reads and edits of open documents, in real VS Code, while the user types.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, until } from "./harness/world.mjs";

const LINES = "one\ntwo\nthree\nfour\nfive\n";
const DONE = { text: "Done." };
const call = (name, args) => ({ calls: [{ name, arguments: args }] });
const read = (path) => call("read_file", { path });
const edit = (path, old_text, new_text) => call("edit_file", { path, old_text, new_text });
const cat = (path) => call("exec", { command: `cat ${path}` });
const patch = (path, line) => `--- a/${path}\n+++ b/${path}\n@@\n-${line}\n+${line} patched\n`;

const RACES = Array.from({ length: 12 }, (_, index) => `line ${index};`);
const turns = {
  saved: [read("crlf.txt"), edit("crlf.txt", "two", "two 😀\nand a half"), DONE],
  unsaved: [read("a.txt"), edit("a.txt", "five", "FIVE"), DONE],
  command: [cat("a.txt"), DONE],
  closed: [
    read("closed.txt"),
    edit("closed.txt", "one", "ONE"),
    call("write_file", { path: "new/b.txt", content: "new\r\n" }),
    DONE,
  ],
  race: [read("race.txt"), ...RACES.map((it) => edit("race.txt", it, it.toUpperCase())), DONE],
  hidden: [read("hidden.txt"), edit("hidden.txt", "five", "FIVE"), DONE],
  diff: [edit("closed.txt", "two", "TWO"), DONE],
  diffs: [
    call("apply_patch", { patch: patch("closed.txt", "four") + patch("a.txt", "three") }),
    DONE,
  ],
};

test("live text", async (t) => {
  const world = await open(t, {
    files: {
      "a.txt": LINES,
      "other.txt": LINES,
      "closed.txt": LINES,
      "hidden.txt": LINES,
      "crlf.txt": LINES.replaceAll("\n", "\r\n"),
      "race.txt": `\n\n\n${RACES.join("\n")}\n`,
    },
    config: 'mode = "auto"',
    script: Object.values(turns).flat(),
  });
  const { keyboard } = world.page;
  const button = (name) => world.chat.getByRole("button", { name, exact: true });
  let sent = 0;
  /** Gives the last tool result of the turn. */
  const run = async (turn, meanwhile) => {
    await world.prompt("Go on");
    await meanwhile?.();
    const requests = await world.requests((sent += turn.length));
    await button("Stop").waitFor({ state: "hidden" });
    return JSON.stringify(requests.at(-1).messages.at(-1));
  };
  const shows = (text) => until(async () => (await world.editorText()) === text, text);

  await t.test("an edit to a saved file is saved, keeps the cursor, and is one undo", async () => {
    await world.openFile("crlf.txt");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"]) {
      await keyboard.press(key);
    }
    await run(turns.saved);
    assert.equal(
      world.read("crlf.txt"),
      "one\r\ntwo 😀\r\nand a half\r\nthree\r\nfour\r\nfive\r\n",
    );
    await world.openFile("crlf.txt");
    await keyboard.type("!");
    await shows("one\ntwo 😀\nand a half\nthree\nf!our\nfive\n");
    await keyboard.press("Control+z");
    await keyboard.press("Control+z");
    await shows(LINES);
  });

  await t.test("an edit joins unsaved typing, and does not save it", async () => {
    for (const name of ["other.txt", "a.txt"]) {
      await world.openFile(name);
      await keyboard.type("typed ");
    }
    await run(turns.unsaved);
    await shows("typed one\ntwo\nthree\nfour\nFIVE\n");
    assert.equal(world.read("a.txt"), LINES);
  });

  await t.test("a command first saves what the agent edited, and nothing else", async () => {
    assert.match(await run(turns.command), /typed one.*FIVE/);
    assert.equal(world.read("other.txt"), LINES);
  });

  await t.test("files that are not open change on disk, and get no tab", async () => {
    await run(turns.closed);
    assert.equal(world.read("closed.txt"), LINES.replace("one", "ONE"));
    assert.equal(world.read("new/b.txt"), "new\r\n");
    assert.equal(await world.page.getByRole("tab", { name: /closed\.txt|b\.txt/ }).count(), 0);
  });

  await t.test("no keystroke is lost to a run of edits", async () => {
    await world.openFile("race.txt");
    let typed = "";
    await run(turns.race, async () => {
      await keyboard.press("Control+1");
      await world.page.locator(".monaco-editor.focused").waitFor();
      // A burst races each edit. Typing that never pauses would make the agent give the edit up.
      let asked = 0;
      while ((asked = (await world.requests(asked + 1)).length) < sent + turns.race.length) {
        // A new line moves the text that the agent is about to edit.
        const burst = `${asked % 10}\n`;
        await keyboard.type(burst, { delay: 60 });
        typed += burst;
      }
    });
    assert.ok(typed, "the turn ended before any typing");
    await keyboard.press("Control+s");
    const expected = `${typed}\n\n\n${RACES.join("\n").toUpperCase()}\n`;
    await until(() => world.read("race.txt") === expected, expected);
  });

  await t.test("a tab out of sight gets its edit, and stays out of sight", async () => {
    await world.openFile("hidden.txt");
    await keyboard.type("typed ");
    await world.openFile("a.txt");
    await run(turns.hidden);
    await shows("typed one\ntwo\nthree\nfour\nFIVE\n");
    await world.openFile("hidden.txt");
    await keyboard.press("Control+z");
    await shows(`typed ${LINES}`);
    await keyboard.press("Control+Shift+z");
    await shows("typed one\ntwo\nthree\nfour\nFIVE\n");
  });

  await t.test("an approval opens in the diff editor, which closes with the answer", async () => {
    await world.chat.getByRole("combobox", { name: "Mode", exact: true }).selectOption("ask");
    const tabs = world.page.locator(".tabs-container .tab");
    const before = await tabs.count();
    const inserted = world.page.locator(".monaco-diff-editor .modified .view-line");
    for (const [turn, lines] of [
      [turns.diff, ["TWO"]],
      [turns.diffs, ["four patched", "three patched"]],
    ]) {
      await run(turn, async () => {
        await button("Allow once").waitFor();
        await button("Open diff").last().click();
        for (const line of lines) await inserted.getByText(line).waitFor();
        assert.equal(await tabs.count(), before + 1);
        await button("Allow once").click();
      });
      await until(async () => (await tabs.count()) === before);
    }
    assert.equal(world.read("closed.txt"), "ONE\nTWO\nthree\nfour patched\nfive\n");
  });
});
