// The chat as the extension runs it: approvals, questions, context, commands and history.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { onScreen } from "./harness/screen.mjs";
import { open, until } from "./harness/world.mjs";

const SHOP = `def total(prices):
    return sum(prices)


def receipt(prices):
    return f"Total: {total(prices)}"
`;
const TILL = "from shop import total\n\nprint(total([1, 2]))\n";
const DOT =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const files = { "shop.py": SHOP, "till.py": TILL };
const BOTH_FILES = `*** Begin Patch
*** Update File: till.py
@@
-print(total([1, 2]))
+print(total([3, 4]))
*** Add File: notes.txt
+Prices are in cents.
*** End Patch`;

const call = (name, input) => ({ calls: [{ name, arguments: input }] });
const edit = (old_text, new_text) => call("edit_file", { path: "shop.py", old_text, new_text });
const question = call("ask_user", { question: "Which store?", options: ["Redis", "Files"] });

test("approvals, changes and questions", async (t) => {
  const script = [
    call("read_file", { path: "shop.py" }),
    edit("Total:", "Sum:"),
    { text: "It says Sum." },
    edit("Sum:", "Owed:"),
    { text: "It stays Sum." },
    edit("Sum:", "Due:"),
    { text: "It says Due." },
    edit("Due:", "Never:"),
    call("read_file", { path: "till.py" }),
    call("apply_patch", { patch: BOTH_FILES }),
    { text: "Both are changed." },
    edit("Due:", "Paid:"),
    { text: "It says Paid." },
    question,
    question,
    { text: "Files it is." },
    call("exec", { command: "echo begun; until [ -e go ]; do sleep 0.1; done; exit 3" }),
    { text: "I changed course." },
    call("tasks", { tasks: [{ content: "Draw the dot", status: "pending" }] }),
    { thinking: "It is one pixel.", text: "I have a plan." },
  ];
  const world = await open(t, { files, script });
  const { page, chat } = world;
  const { log, message, button, tab, toast, status, turnEnds, lastSent } = onScreen(world);
  const changes = chat.getByRole("region", { name: "Changed files" });
  const badge = page.locator(".activitybar").getByRole("tab", { name: /1 waiting for you/ });

  await t.test("the arrow key and Enter allow an edit", async () => {
    await world.prompt("Say Sum");
    await button("Allow once").waitFor();
    assert.equal(world.read("shop.py"), SHOP);
    assert.equal(await toast("needs your approval").count(), 0);

    await message.press("ArrowUp");
    await page.keyboard.press("Enter");

    await turnEnds("It says Sum.");
    assert.match(world.read("shop.py"), /Sum:/);
  });

  await t.test("a shortcut in the editor rejects with a reason", async () => {
    await world.prompt("Say Owed");
    await button("Reject").waitFor();
    await world.openFile("shop.py");

    await page.keyboard.press("Alt+n");
    await page.getByPlaceholder("What should Cowrite do instead?").fill("Sum is shorter");
    await page.keyboard.press("Enter");

    await turnEnds("It stays Sum.");
    assert.match(await lastSent(), /Sum is shorter/);
    assert.match(world.read("shop.py"), /Sum:/);
  });

  await t.test("the diff editor has a button that allows, and then closes", async () => {
    await world.prompt("Say Due");
    await button("Allow once").waitFor();
    await button("Open diff").last().click();
    await page.locator(".monaco-diff-editor").getByText("Due:").waitFor();

    await page
      .locator(".editor-actions")
      .getByRole("button", { name: /^Allow Once/ })
      .click();

    await turnEnds("It says Due.");
    await page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
    assert.match(world.read("shop.py"), /Due:/);
  });

  await t.test("an approval out of sight has a badge and a notification", async () => {
    await world.prompt("Say Never");
    await button("Allow once").waitFor();
    await world.command("View: Show Explorer");

    await badge.waitFor();
    await status("Waiting for you").waitFor();
    await toast("needs your approval").getByRole("button", { name: "Show" }).click();
    await button("Allow once").and(chat.locator(":focus")).waitFor();
  });

  await t.test("Stop takes the approval away", async () => {
    await world.command("Cowrite: Stop");

    await turnEnds("Stopped.");
    await badge.waitFor({ state: "hidden" });
    assert.equal(await button("Allow once").count(), 0);
    assert.match(world.read("shop.py"), /Due:/);
  });

  await t.test("an edit of two files opens as one diff, and is allowed always", async () => {
    await world.prompt("Change both");
    await button("Allow always").waitFor();
    await button("Open diff").last().click();
    await page.locator(".multiDiffEditor").getByText("notes.txt").first().waitFor();

    await page.keyboard.press("Alt+Shift+y");

    await turnEnds("Both are changed.");
    await page.locator(".multiDiffEditor").waitFor({ state: "hidden" });
    assert.equal(
      await chat.getByRole("combobox", { name: "Mode", exact: true }).inputValue(),
      "accept-edits",
    );
  });

  await t.test("the changed files are listed, with their diff and an undo", async () => {
    await changes.getByText("2 files changed").waitFor();
    await changes.getByRole("button", { name: "till.py" }).click();
    await tab("Cowrite's changes").waitFor();
    await until(async () => (await world.editorText()).includes("[3, 4]"));

    await button("Undo").click();

    await turnEnds("Undone in");
    await changes.waitFor({ state: "hidden" });
    assert.equal(world.read("till.py"), TILL);
    assert.throws(() => world.read("notes.txt"), { code: "ENOENT" });
  });

  await t.test("an undo that would lose typing is refused, and stays on offer", async () => {
    await world.prompt("Say Paid");
    await turnEnds("It says Paid.");
    await world.openFile("shop.py");
    await page.keyboard.press("Control+End");
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("Shift+End");
    await page.keyboard.type("    pass");

    await button("Undo").click();

    await turnEnds("Nothing was changed");
    await changes.getByText("1 file changed").waitFor();
    assert.equal(await message.inputValue(), "");
    assert.match(await world.editorText(), /pass/);
  });

  await t.test("a question is answered or declined", async () => {
    const form = chat.getByRole("form", { name: "Question" });
    await world.prompt("Store it");
    await form.getByRole("radio", { name: "Files" }).check();
    await button("Answer").click();
    await log.locator('[data-status="completed"]', { hasText: "Which store?" }).waitFor();
    await button("Decline").click();

    await turnEnds("Files it is.");
    assert.match(JSON.stringify((await world.requests()).at(-2)), /The user answered: Files/);
    assert.match(await lastSent(), /chose not to answer/);
  });

  await t.test("a command's output is live, and a message steers the turn", async () => {
    await world.prompt("Run it");
    await button("Allow once").click();
    await log.getByRole("group", { name: "Output" }).getByText("begun").waitFor();

    await world.prompt("Use the other way");
    await log.getByText("Use the other way").waitFor();
    world.write("go", "");

    await turnEnds("I changed course.");
    await log.getByText("exit 3", { exact: true }).waitFor();
    assert.match(await lastSent(), /Use the other way/);
    assert.equal(await log.getByText("Use the other way").count(), 1);
  });

  await t.test("a pasted image reaches the model, whose plan and thoughts are shown", async () => {
    await chat.getByRole("combobox", { name: "Model", exact: true }).selectOption("claude/large");
    await message.evaluate((box, base64) => {
      const { ClipboardEvent, DataTransfer } = box.ownerDocument.defaultView;
      const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([bytes], "dot.png", { type: "image/png" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }, DOT);
    await chat.getByRole("button", { name: /^Remove/ }).waitFor();
    await world.prompt("Draw this");

    await turnEnds("I have a plan.");
    assert.ok(JSON.stringify((await world.requests()).at(-1)).includes(DOT));
    await chat.getByRole("region", { name: "Plan" }).getByText("Draw the dot").waitFor();
    await button("Thinking").click();
    await log.getByText("It is one pixel.").waitFor();
  });
});

test("context, commands and history", async (t) => {
  const replies = ["A file.", "A symbol.", "A line.", "No line.", "Added.", "Explained.", "Fixed."];
  const script = [...replies, "Reviewed.", "A new start.", "Back again."].map((text) => ({ text }));
  const extra = { "data.json": '{ "a": 1 "b": 2 }\n', ".gitignore": "out\n", "out/till.pyc": "" };
  const world = await open(t, { files: { ...files, ...extra }, script });
  const { page, chat } = world;
  const { log, message, button, toast, turnEnds, lastSent } = onScreen(world);
  const options = chat.getByRole("listbox", { name: "Suggestions" }).getByRole("option");
  const context = chat.getByRole("list", { name: "Context" });
  const git = (...words) => execFileSync("git", words, { cwd: world.project });
  git("init", "--quiet");

  async function selectFirstLine(name) {
    await world.openFile(name);
    await page.keyboard.press("Control+Home");
    await page.keyboard.press("Shift+End");
    await context.getByText(`${name}:1`).waitFor();
  }

  await t.test("@ completes a file that git does not ignore", async () => {
    await world.openChat();
    await message.fill("Look at @till");
    await options.first().waitFor();
    assert.deepEqual(await options.allInnerTexts(), ["till.py"]);

    await message.press("Tab");
    await message.press("Enter");

    await turnEnds("A file.");
    assert.match(await lastSent(), /from shop import total/);
  });

  await t.test("@ completes a symbol, and sends its whole definition", async () => {
    await message.fill("Look at @recei");
    await options.filter({ hasText: "receipt" }).click();
    await message.press("Enter");

    await turnEnds("A symbol.");
    assert.match(await lastSent(), /shop\.py:5-6.*def receipt.*Total:/);
    assert.doesNotMatch(await lastSent(), /sum\(prices\)/);
  });

  await t.test("the selection goes with a prompt, unless it is taken off", async () => {
    await selectFirstLine("shop.py");
    await world.prompt("And this?");
    await turnEnds("A line.");
    assert.match(await lastSent(), /def total/);
    assert.doesNotMatch(await lastSent(), /def receipt/);

    await button("Leave out the selection").click();
    await world.prompt("And without?");
    await turnEnds("No line.");
    assert.doesNotMatch(await lastSent(), /def total/);
  });

  await t.test("a slash command completes, and runs despite a selection", async () => {
    const asked = (await world.requests()).length;
    await selectFirstLine("till.py");
    await message.fill("/check");
    await options.filter({ hasText: "/checkpoints" }).click();
    await message.press("Enter");

    await turnEnds("There are no checkpoints.");
    assert.equal((await world.requests()).length, asked);
  });

  await t.test("Add Selection keeps what was typed, and outlasts the selection", async () => {
    await message.fill("About this");
    await selectFirstLine("till.py");
    await world.command("Cowrite: Add Selection to Chat");
    await context.getByRole("button", { name: /^Remove/ }).waitFor();
    await world.openFile("data.json");
    await message.press("Enter");

    await turnEnds("Added.");
    assert.match(await lastSent(), /About this.*from shop import total/);
  });

  await t.test("Explain asks at once, and leaves the draft alone", async () => {
    await message.fill("unsent");
    await selectFirstLine("shop.py");
    await world.command("Cowrite: Explain");

    await turnEnds("Explained.");
    assert.match(await lastSent(), /Explain this code.*def total/);
    assert.equal(await message.inputValue(), "unsent");
  });

  await t.test("Fix This Problem needs a problem", async () => {
    await world.openFile("shop.py");
    await world.command("Cowrite: Fix This Problem");

    await toast("Put the cursor on a line with an error").waitFor();
    await world.command("Notifications: Clear All Notifications");
  });

  await t.test("the quick fix sends the problem and its line", async () => {
    await world.openFile("data.json");
    await page.locator(".squiggly-error").waitFor({ state: "attached" });
    await page.keyboard.press("Control+a");
    await page.keyboard.press("Control+.");
    await page.locator(".action-widget").getByText("Fix with Cowrite").waitFor();
    await page.keyboard.press("Enter");

    await turnEnds("Fixed.");
    assert.match(await lastSent(), /Line 1: Expected comma.*data\.json/);
  });

  await t.test("Review Changes sends the uncommitted work", async () => {
    await world.command("Cowrite: Review Changes");

    await turnEnds("Reviewed.");
    assert.match(await lastSent(), /return sum\(prices\)/);
  });

  await t.test("a new chat starts empty, and keeps the draft", async () => {
    await world.command("Cowrite: New Chat");
    await chat.getByRole("heading", { name: "New chat" }).waitFor();
    assert.equal(await message.inputValue(), "unsent");
    await world.prompt("Start over");

    await turnEnds("A new start.");
    assert.doesNotMatch(JSON.stringify((await world.requests()).at(-1)), /Explain this code/);
  });

  await t.test("an earlier chat reopens as it was, and goes on", async () => {
    await world.command("Cowrite: Reopen a Chat");
    await page.locator(".quick-input-list").getByText("Look at @till.py").click();

    await turnEnds("Reviewed.");
    const prompts = log.locator('[data-kind="prompt"]');
    assert.equal(await prompts.count(), 9);
    assert.match(await prompts.nth(2).innerText(), /^shop\.py:1\s+And this\?$/);
    await world.prompt("Go on");
    await turnEnds("Back again.");
    assert.match(JSON.stringify((await world.requests()).at(-1)), /Explain this code/);
  });
});
