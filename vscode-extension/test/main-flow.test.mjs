// A day's work in one window: the installed package, the real binary and the scripted model.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { bundled, open, until } from "./harness/world.mjs";

const SHOP = `def total(prices):
    return sum(prices)


def receipt(prices):
    return f"Total: {total(prices)}"
`;
const TILL = "from shop import total\n\nprint(total([1, 2]))\n";
const REMOTE = "tracker.invalid";
const HOSTILE = `<script>document.body.dataset.owned = 1</script>

<img src="x" onerror="document.body.dataset.owned = 1"><iframe src="https://${REMOTE}/"></iframe>

![pixel](https://${REMOTE}/pixel.png)

[settings](command:workbench.action.openSettings) and [script](javascript:alert(1))

Plain **Markdown** still works.`;

const edit = (old_text, new_text) => ({
  calls: [{ name: "edit_file", arguments: { path: "shop.py", old_text, new_text } }],
});

const script = [
  { text: "It **adds up** prices." },
  { calls: [{ name: "read_file", arguments: { path: "shop.py" } }] },
  { text: "I see your note." },
  edit("sum(prices)", "round(sum(prices), 2)"),
  { text: "It rounds now." },
  edit("Total:", "Owed:"),
  { text: "The label stays." },
  { text: "This will take a while", pause_ms: 600_000 },
  { text: "The larger model speaks." },
  { text: "I still remember." },
  { text: HOSTILE },
];

test("the main flow", async (t) => {
  const world = await open(t, { files: { "shop.py": SHOP, "till.py": TILL }, script });
  const { page, chat } = world;
  const log = chat.getByRole("log", { name: "Conversation" });
  const button = (name) => chat.getByRole("button", { name, exact: true });
  const models = chat.getByRole("combobox", { name: "Model", exact: true });
  const lastRequest = async () => (await world.requests()).at(-1);
  const lastMessage = async () => JSON.stringify((await lastRequest()).messages.at(-1));

  async function turnEnds(reply) {
    await log.getByText(reply).waitFor();
    await button("Stop").waitFor({ state: "hidden" });
  }

  async function typeAtEnd(text) {
    await world.openFile("shop.py");
    await page.keyboard.press("Control+End");
    await page.keyboard.type(text);
    await until(async () => (await world.editorText()).endsWith(text));
  }

  await t.test("a prompt is answered in Markdown", async () => {
    await world.prompt("What does total do?");

    await turnEnds("It adds up prices.");
    assert.equal(await log.locator("strong").innerText(), "adds up");
    assert.match(await lastMessage(), /What does total do\?/);
  });

  await t.test("the binary is the package's own", { skip: !bundled }, async () => {
    const logs = () => fs.readdirSync(world.logs, { recursive: true });
    const file = await until(() => logs().find((name) => name.endsWith("Cowrite.log")));

    await until(() =>
      /cowrite\.cowrite-[^/]+\/bin\/cowrite/.test(world.read(`${world.logs}/${file}`)),
    );
  });

  await t.test("the agent reads unsaved text", async () => {
    await typeAtEnd("# not saved");
    await world.prompt("Read shop.py");

    await turnEnds("I see your note.");
    assert.match(await lastMessage(), /# not saved/);
    assert.equal(world.read("shop.py"), SHOP);
  });

  await t.test(
    "typing during an approval survives the edit, which undoes in one step",
    async () => {
      await world.prompt("Round it");
      await button("Allow once").waitFor();
      await typeAtEnd(" and still typing");
      const typed = `${SHOP}# not saved and still typing`;
      const edited = typed.replace("sum(prices)", "round(sum(prices), 2)");
      assert.equal(await world.editorText(), typed);

      await button("Allow once").click();

      await turnEnds("It rounds now.");
      await until(async () => (await world.editorText()) === edited, edited);
      await world.openFile("shop.py");
      await page.keyboard.press("Control+z");
      await until(async () => (await world.editorText()) === typed);
      await page.keyboard.press("Control+Shift+z");
      await page.keyboard.press("Control+s");
      await until(() => world.read("shop.py") === edited);
    },
  );

  await t.test("a rejected edit changes nothing, and the model hears why", async () => {
    const before = world.read("shop.py");
    await world.prompt("Reword the label");
    await chat.getByRole("textbox", { name: "Reason" }).fill("Customers know this wording");
    await button("Reject").click();

    await turnEnds("The label stays.");
    assert.match(JSON.stringify(await lastRequest()), /Customers know this wording/);
    await world.openFile("shop.py");
    assert.deepEqual([await world.editorText(), world.read("shop.py")], [before, before]);
  });

  await t.test("Stop ends a turn in mid-reply", async () => {
    await world.prompt("Think hard");
    await log.getByText("This will take a while").waitFor();

    await button("Stop").click();

    await turnEnds("This will take a while");
  });

  await t.test("another model takes over the conversation", async () => {
    assert.equal((await lastRequest()).model, "small");
    await models.selectOption("claude/large");
    await world.prompt("And you?");

    await turnEnds("The larger model speaks.");
    assert.equal((await lastRequest()).model, "large");
    assert.match(JSON.stringify(await lastRequest()), /What does total do\?/);
  });

  await t.test("a reload brings back the conversation, the model and the draft", async () => {
    const message = chat.getByRole("textbox", { name: "Message" });
    await message.fill("half a thought");
    await world.reload();
    await world.openChat();

    await turnEnds("The larger model speaks.");
    assert.equal(await log.getByText("It rounds now.").count(), 1);
    assert.equal(await message.inputValue(), "half a thought");
    assert.equal(await models.inputValue(), "claude/large");
    await world.prompt("Do you remember?");
    await turnEnds("I still remember.");
    assert.match(JSON.stringify(await lastRequest()), /What does total do\?/);
  });

  await t.test("a click on a lens opens the references", async () => {
    await world.openFile("shop.py");
    await page.locator(".codelens-decoration a", { hasText: /^[1-9]\d* references/ }).click();

    const peek = page.locator(".peekview-widget .ref-tree");
    await peek.getByText("till.py").waitFor();
    await peek.getByText("shop.py").waitFor();
  });

  await t.test("hostile Markdown stays text", async () => {
    const fetched = [];
    page.context().on("request", (request) => fetched.push(request.url()));
    await world.prompt("Show me the page");

    await turnEnds("still works.");
    const reply = log.locator('[data-kind="message"]').last();
    assert.equal(await reply.locator("strong").innerText(), "Markdown");
    assert.match(await reply.innerText(), /<script>/);
    const active = 'script, iframe, img, [onerror], [href^="command:"], [href^="javascript:"]';
    assert.equal(await reply.locator(active).count(), 0);
    assert.equal(await chat.locator("body").getAttribute("data-owned"), null);
    assert.deepEqual(
      fetched.filter((url) => url.includes(REMOTE)),
      [],
    );
  });
});
