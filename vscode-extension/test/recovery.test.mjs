// What keeps Cowrite from running, and the way back from each.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { binary } from "./harness/programs.mjs";
import { onScreen } from "./harness/screen.mjs";
import { bundled, open, until } from "./harness/world.mjs";

const DRAFT = "half a thought";

const call = (name, input) => ({ calls: [{ name, arguments: input }] });

/** Makes a program of a shell script, and names it in `cowrite.path`. */
function useProgram(world, name, script) {
  const file = path.join(world.root, name);
  fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  world.setBinary(file);
}

test("from a missing binary to a chat that survives a crash", async (t) => {
  const script = [
    { text: "OK" },
    { text: "Hello there." },
    call("write_file", { path: "new.txt", content: "new\n" }),
    { text: "I remember." },
    { status: 400, text: "The lab is closed" },
  ];
  const settings = {
    "cowrite.path": "/nowhere/cowrite",
    "terminal.integrated.gpuAcceleration": "off",
  };
  const world = await open(t, { files: { "a.py": "" }, script, settings, model: false });
  const { page, chat } = world;
  const { log, message, button, toast, status, turnEnds } = onScreen(world);
  const problem = chat.getByRole("alert");
  const pidFile = path.join(world.root, "agent.pid");
  const agent = () => Number(fs.existsSync(pidFile) && world.read(pidFile));

  await t.test("a missing binary is named once, even before the chat is opened", async () => {
    await status("The setting cowrite.path names /nowhere/cowrite").click();

    await problem.getByText("is not a file that exists").waitFor();
    assert.equal(await page.locator(".notification-toast").count(), 0);
    await message.fill(DRAFT);
    await message.press("Enter");
    assert.equal(await message.inputValue(), DRAFT);
  });

  await t.test("a binary of another version is refused, and a button mends it", async () => {
    useProgram(world, "old", "echo cowrite 0.0.1");
    await problem.getByText("is version 0.0.1, but this extension needs").waitFor();

    await button(bundled ? "Use the Bundled Binary" : "Choose the Binary").click();
    if (!bundled) {
      await page.locator(".quick-input-list").getByText("..", { exact: true }).waitFor();
      await page.locator(".quick-input-box input").fill(binary);
      await page.locator(".quick-input-list").getByText("model-server").waitFor();
      await page.keyboard.press("Enter");
    }

    await chat.getByRole("heading", { name: "Welcome to Cowrite" }).waitFor();
    assert.equal(await message.inputValue(), DRAFT);
  });

  await t.test("a prompt with no model returns to the draft", async () => {
    await message.press("Enter");

    await log.locator('[data-kind="notice"]').waitFor();
    await until(async () => (await message.inputValue()) === DRAFT);
  });

  await t.test("signing in happens in a terminal, and leads to the chat", async () => {
    const [, url] = /base_url = "(.*)"/.exec(world.modelConfig);
    const terminal = page.locator(".terminal-wrapper.active .xterm");
    await button("Sign in").last().click();
    await terminal
      .getByText(/provider/i)
      .first()
      .waitFor();

    await terminal.click();
    // It ends by offering to connect each editor that it finds.
    await page.keyboard.type(`${url}\nlab\nsmall\n${"n\n".repeat(4)}`);

    const models = chat.getByRole("combobox", { name: "Model", exact: true });
    assert.equal(await models.inputValue(), "lab/small");
    assert.equal(await message.inputValue(), DRAFT);
    await world.prompt("Hello");
    await turnEnds("Hello there.");
  });

  await t.test("a crash during an approval gives one message, and ends the call", async () => {
    useProgram(world, "traced", `[ "$1" = acp ] && echo $$ > '${pidFile}'\nexec '${binary}' "$@"`);
    await until(agent);
    await world.prompt("Write a file");
    await button("Allow once").waitFor();
    await message.fill(DRAFT);

    process.kill(agent(), "SIGKILL");

    await problem.getByText("Cowrite stopped unexpectedly (SIGKILL)").waitFor();
    await log.locator('[data-kind="call"][data-status="failed"]').waitFor();
    assert.equal(await button("Allow once").count(), 0);
    assert.equal(await page.locator(".notification-toast").count(), 0);
  });

  await t.test("Restart brings the chat back, with the draft", async () => {
    await button("Restart").click();
    await status("Open the chat").waitFor();

    assert.equal(await message.inputValue(), DRAFT);
    await world.prompt("Do you remember?");
    await turnEnds("I remember.");
    assert.equal(await log.getByText("Hello there.").count(), 1);
    assert.match(JSON.stringify((await world.requests()).at(-1)), /Hello there\./);
    assert.throws(() => world.read("new.txt"), { code: "ENOENT" });
  });

  await t.test("a crash out of sight is a notification with the same button", async () => {
    await world.command("View: Show Explorer");
    await page.locator(".explorer-folders-view").waitFor();
    process.kill(agent(), "SIGKILL");

    await toast("stopped unexpectedly").getByRole("button", { name: "Restart" }).click();

    await status("Open the chat").waitFor();
    await world.openChat();
    await turnEnds("I remember.");
  });

  await t.test("a provider's refusal is shown, and the prompt returns to the draft", async () => {
    await world.prompt("Anyone there?");

    await turnEnds("The lab is closed");
    await until(async () => (await message.inputValue()) === "Anyone there?");
  });

  await t.test("the browser's own reload keeps the chat and the draft", async () => {
    await page.reload();
    await world.openChat();

    await turnEnds("I remember.");
    assert.equal(await message.inputValue(), "Anyone there?");
  });

  await t.test("Show Log opens the log", async () => {
    await world.command("Cowrite: Show Log");

    await page.locator(".part.panel .view-lines").getByText("[info]").first().waitFor();
  });
});

test("an untrusted workspace with two folders", async (t) => {
  const files = { "api/main.py": "API = 1\n", "web/main.py": "WEB = 2\n" };
  const script = [
    call("read_file", { path: "../web/main.py" }),
    { text: "Both are mine." },
    call("read_file", { path: "main.py" }),
    { text: "See [the file](main.py#L1)." },
  ];
  const world = await open(t, { files, script, folders: ["api", "web"], trusted: false });
  const { page, chat } = world;
  const { log, message, button, toast, turnEnds, lastSent } = onScreen(world);
  const editor = (name) => page.locator(`.monaco-editor[data-uri$="/${name}"]`);

  await t.test("nothing starts without trust", async () => {
    await world.openChat();
    await chat.getByRole("alert").getByText("needs a workspace that you trust").waitFor();
    await message.fill(DRAFT);
    await world.command("Cowrite: Sign In");

    await toast("needs a workspace that you trust").waitFor();
    assert.deepEqual(fs.readdirSync(world.cowriteHome), ["config.toml"]);
    await world.command("Notifications: Clear All Notifications");
  });

  await t.test("trusting it starts the chat in the first folder", async () => {
    await button("Manage Workspace Trust").click();
    await page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();

    await chat.getByRole("heading", { name: "New chat in api" }).waitFor();
    assert.equal(await message.inputValue(), DRAFT);
    await world.command("View: Close All Editors");
    await page.locator(".workspace-trust-editor").waitFor({ state: "hidden" });
  });

  await t.test("the other folder is read without an approval", async () => {
    await world.prompt("Read the other one");

    await turnEnds("Both are mine.");
    assert.match(await lastSent(), /WEB = 2/);
  });

  await t.test("a new chat works in the folder of the file in front", async () => {
    await log.getByRole("button", { name: "web/main.py" }).last().click();
    await editor("web/main.py").waitFor();
    await world.command("Cowrite: New Chat");
    await chat.getByRole("heading", { name: "New chat in web" }).waitFor();
    await world.prompt("Read this one");

    await turnEnds("See the file.");
    assert.match(await lastSent(), /WEB = 2/);
  });

  await t.test("a relative link means the chat's own folder", async () => {
    await world.command("View: Close All Editors");
    await log.getByText("the file").click();

    await editor("web/main.py").waitFor();
  });

  await t.test("the history has the chats of both folders", async () => {
    await world.command("Cowrite: Reopen a Chat");
    await page.getByRole("option", { name: /Read this one.*web · open now/ }).waitFor();
    await page.getByRole("option", { name: /Read the other one.*api/ }).click();

    await turnEnds("Both are mine.");
  });
});
