// The chat view alone, against a stand-in for the extension.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { call, launch, View } from "./harness/view.mjs";

const browser = await launch();
after(() => browser.close());

const WORKING = { phase: { kind: "working" } };
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const FILE = { kind: "file", label: "cart.py", path: "/shop/cart.py" };
const DIFF = { path: FILE.path, label: FILE.label, oldText: "a\nb\n", newText: "a\nc\n" };
const OPTIONS = [
  { id: "once", name: "Allow", kind: "allow_once" },
  { id: "always", name: "Always allow edits", kind: "allow_always" },
  { id: "no", name: "Reject", kind: "reject_once" },
];

const reply = (text, id = "reply") => ({ kind: "message", id, text });
const asking = (id, fields) =>
  call(id, { tool: "edit", status: "pending", diffs: [DIFF], approval: OPTIONS, ...fields });
const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

async function show(t, chat, width) {
  const view = await View.open(browser, width);
  t.after(async () => {
    await view.page.close();
    assert.deepEqual(view.faults, []);
  });
  await view.reset(chat);
  return view;
}

/** A chat with one of everything, in which every text is `text`. */
function everything(text) {
  const file = { path: text, label: text };
  const choices = [{ value: "a", name: text, description: text, group: text }];
  const field = (type) => ({ name: type, title: text, required: false, type, choices });
  const diffs = [{ ...file, oldText: "", newText: text }];
  return {
    entries: [
      { kind: "prompt", id: "prompt", text, attachments: [{ kind: "file", ...file }] },
      { kind: "thought", id: "thought", text },
      reply(`${text}\n\n\`\`\`html\n${text}\n\`\`\`\n\n| a |\n|---|\n| ${text} |`),
      { kind: "notice", id: "notice", severity: "error", text },
      call("read", { title: text, links: [file], text }),
      call("run", { tool: "execute", title: text, text, output: text, exitCode: 1 }),
      asking("edit", {
        title: text,
        diffs,
        approval: OPTIONS.map((it) => ({ ...it, name: text })),
      }),
    ],
    state: {
      ...WORKING,
      pickers: ["Model", "Mode", "Effort"].map((name) => ({ id: name, name, value: "a", choices })),
      plan: [{ text, status: "in_progress" }],
      usage: { used: 50_000, size: 200_000, cost: { amount: 1.5, currency: "USD" } },
      questions: [{ id: "q", message: text, fields: ["text", "one", "boolean"].map(field) }],
      changes: [{ ...file, added: 1200, removed: 300 }],
      selection: text,
    },
    draft: { text, attachments: [{ kind: "file", ...file }] },
  };
}

function paste(view, name, type, bytes) {
  const file = { name, type, bytes, pixel: PIXEL };
  return view.message.evaluate((box, { name, type, bytes, pixel }) => {
    const content = bytes ?? [...atob(pixel)].map((character) => character.charCodeAt(0));
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(content)], name, { type }));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  }, file);
}

test("HTML stays text wherever it appears", async (t) => {
  const html = `"><img src=x onerror=alert(1)><script>alert(1)</script><iframe src=x></iframe>`;
  const { page } = await show(t, everything(html));
  await page.getByRole("button", { name: "Thinking" }).click();
  assert.equal(await page.locator("#root :is(img, script, iframe, [onerror])").count(), 0);
  for (const entry of await page.getByRole("article").all())
    assert.ok((await entry.textContent()).includes(html));
});

test("only links to the web, mail and files are links, and the extension opens them", async (t) => {
  const safe = ["https://a.invalid/", "mailto:a@a.invalid", "a.py", "a.py:3", "src/a.py:3-9"];
  safe.push("a.py:3:7", "a.py#L3", "file:///a.py", "C:/shop/a.py:3");
  const unsafe = ["command:workbench.action.quit", "COMMAND:a.b:1", "&#99;ommand:a", "vscode://a"];
  unsafe.push("javascript:alert(1)", "java&#9;script:alert(1)", "data:text/html,a");
  const forms = (href, id) => `[a](${href}) <${href}> ![a](${href}) [${id}]\n\n[${id}]: ${href}`;
  const view = await show(t, { entries: [reply(unsafe.map(forms).join("\n\n"))] });
  assert.equal(await view.page.locator("[href]:not(link)").count(), 0);

  await view.reset({ entries: [reply(safe.map((href) => `[a](${href} "b")`).join(" "))] });
  for (const link of await view.page.getByRole("link").all()) {
    assert.equal(await link.getAttribute("title"), await link.getAttribute("href"));
    await link.click();
  }
  const opened = await view.posted("openLink");
  assert.deepEqual(
    opened,
    safe.map((href) => ({ type: "openLink", href })),
  );
});

test("an image in Markdown is a link, and is not fetched", async (t) => {
  const { page } = await show(t, { entries: [reply("![chart](https://a.invalid/a.png?secret)")] });
  assert.equal(await page.getByRole("link").textContent(), "Image: chart");
  assert.equal(await page.locator("img").count(), 0);
});

test("an approval spells out hidden characters", async (t) => {
  const diffs = [{ ...DIFF, newText: "a\nb\u200b\n" }];
  const { page } = await show(t, { entries: [asking("edit", { title: "rm \u202egpj", diffs })] });
  assert.match(await page.getByRole("article").textContent(), /rm ⟨U\+202E⟩gpj.*b⟨U\+200B⟩/s);
});

test("a call names its file once, as a link", async (t) => {
  const links = [{ path: FILE.path, label: FILE.label, line: 3 }];
  const view = await show(t, { entries: [call("read", { title: "Read cart.py", links })] });
  assert.equal(await view.page.getByRole("article").textContent(), "Read cart.py:3");
  await view.button("cart.py:3").click();
  assert.deepEqual(await view.posted("openFile"), [{ type: "openFile", path: FILE.path, line: 3 }]);
});

test("a streamed reply ends as the whole text would, and keeps a selection", async (t) => {
  const rest = "\n\n- a\n- [b]\n\n```python\nreturn 1\n```\n\n| a |\n|--:|\n| 1 |\n\n[b]: b.py";
  const view = await show(t, { entries: [reply("First.")] });
  const article = view.page.getByRole("article");
  await article.getByText("First.").selectText();
  for (const text of rest.match(/.{1,7}/gs)) await view.tell({ type: "append", id: "reply", text });
  assert.equal(await view.page.evaluate(() => getSelection().toString().trim()), "First.");
  const streamed = await article.innerHTML();
  await view.reset({ entries: [reply(`First.${rest}`)] });
  assert.equal(streamed, await article.innerHTML());

  assert.equal(await article.getByRole("link").getAttribute("href"), "b.py");
  assert.equal(await article.locator(".hljs-keyword").textContent(), "return");
  await view.button("Copy code").click();
  assert.deepEqual(await view.posted("copy"), [{ type: "copy", text: "return 1" }]);
});

test("long code is selected as written, and a string keeps its colour across lines", async (t) => {
  const code = `a = """one\n\n<b>two"""\n${"b = 1 < 2\n".repeat(900)}<img src=x>`;
  const { page } = await show(t, { entries: [reply(`\`\`\`python\n${code}\n\`\`\``)] });
  assert.equal(await page.locator(".hljs-string").last().textContent(), '<b>two"""');
  await page.locator("code").selectText();
  assert.equal(await page.evaluate(() => getSelection().toString()), code);
});

test("the conversation follows its end only while the user is there", async (t) => {
  const entries = Array.from({ length: 200 }, (_, index) => reply(`Reply ${index}`, `${index}`));
  const view = await show(t, { entries, state: WORKING });
  const more = { type: "append", id: "199", text: "\n\nMore.".repeat(10) };
  await view.tell(more);
  assert.equal((await view.position()).gap, 0);

  await view.page.locator(".scroller").evaluate((box) => box.scrollBy(0, -150));
  await view.button("Latest").waitFor();
  const place = () => view.page.getByText("Reply 199").boundingBox();
  const before = await place();
  await view.tell(more, { type: "upsert", entry: asking("edit") });
  assert.deepEqual(await place(), before);

  await view.button("Waiting for you").click();
  assert.ok(await isFocused(view.button("Allow once")));
  assert.equal((await view.position()).gap, 0);
  await view.page.locator(".scroller").evaluate((box) => box.scrollTo(0, 0));
  await view.page.getByText("Reply 0").waitFor();
});

test("earlier entries are drawn without moving what is being read", async (t) => {
  const entries = Array.from({ length: 140 }, (_, index) => reply(`Reply ${index}.`, `${index}`));
  const view = await show(t, { entries });
  const jumps = await view.page.locator(".scroller").evaluate(async (box) => {
    const settle = async () => {
      for (let still = 0; still < 6;) {
        const height = box.scrollHeight;
        await new Promise(requestAnimationFrame);
        still = box.scrollHeight === height ? still + 1 : 0;
      }
    };
    const top = (element) => element.getBoundingClientRect().top;
    await settle();
    const jumps = [];
    for (let step = 0; step < 6; step++) {
      const read = document.elementFromPoint(100, 300);
      const before = top(read);
      box.scrollBy(0, -400);
      await settle();
      jumps.push(Math.abs(top(read) - before - 400));
    }
    return jumps;
  });
  assert.ok(Math.max(...jumps) < 3, String(jumps));
});

test("Enter sends, Shift+Enter breaks the line, Up recalls and Escape stops", async (t) => {
  const view = await show(t, { state: { selection: "cart.py:1-2" } });
  for (const key of ["Enter", "Escape", "a", "Shift+Enter", "b"]) await view.message.press(key);
  await view.message.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  assert.deepEqual([await view.posted("send"), await view.posted("stop")], [[], []]);
  await view.message.press("Enter");
  const draft = { text: "a\nb", attachments: [] };
  assert.equal(await view.message.inputValue(), "");

  await view.reset({
    entries: [{ kind: "prompt", id: "prompt", ...draft }],
    state: { ...WORKING, selection: "cart.py:1-2" },
  });
  await view.button("Leave out the selection").click();
  for (const key of ["ArrowUp", "Enter", "Escape"]) await view.message.press(key);
  assert.deepEqual(await view.posted("send"), [
    { type: "send", draft, withSelection: true },
    { type: "send", draft, withSelection: false },
  ]);
  assert.equal((await view.posted("stop")).length, 1);
});

test("an approval never takes the focus, and is answered from the keyboard", async (t) => {
  const view = await show(t, { state: WORKING });
  const { keyboard } = view.page;
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  await view.message.focus();
  await view.tell({ type: "upsert", entry: asking("edit") });
  await press("Enter");
  assert.deepEqual(await view.posted("decide"), []);

  await press("ArrowUp", "Enter", "ArrowUp", "Tab", "Enter", "ArrowUp", "Tab", "Tab", "Tab");
  await keyboard.type("Too broad");
  await press("Enter");
  assert.deepEqual(await view.posted("decide"), [
    { type: "decide", call: "edit", option: "once" },
    { type: "decide", call: "edit", option: "always" },
    { type: "decide", call: "edit", option: "no", reason: "Too broad" },
  ]);
  assert.ok(await isFocused(view.message));
});

test("a question needs its required answers, and keeps them through a stream", async (t) => {
  const choices = ["a", "b"].map((value) => ({ value, name: value }));
  const fields = [
    { name: "count", title: "Count", required: true, type: "number" },
    { name: "tags", title: "Tags", required: true, type: "many", choices },
  ];
  const view = await show(t, { state: { questions: [{ id: "q", message: "Which?", fields }] } });
  await view.page.getByLabel("Count").fill("0");
  await view.button("Answer").click();
  assert.match(await view.page.getByRole("alert").textContent(), /Tags/);
  await view.page.getByRole("checkbox", { name: "b" }).check();
  await view.tell({ type: "upsert", entry: reply("Meanwhile") });
  await view.button("Answer").click();
  const answers = { count: 0, tags: ["b"] };
  assert.deepEqual(await view.posted("answer"), [{ type: "answer", question: "q", answers }]);
});

test("a slash completes commands, but only at the start", async (t) => {
  const commands = ["review", "compact", "cost"].map((name) => ({ name, description: "" }));
  const view = await show(t, { state: { commands } });
  const options = () => view.page.getByRole("option").allTextContents();
  await view.message.fill("see /co");
  assert.deepEqual(await options(), []);
  await view.message.fill("/co");
  assert.deepEqual(await options(), ["/compact", "/cost"]);
  for (const key of ["ArrowDown", "Tab"]) await view.message.press(key);
  assert.equal(await view.message.inputValue(), "/cost ");
  await view.message.fill("/review");
  await view.message.press("Enter");
  assert.equal((await view.posted("send"))[0].draft.text, "/review");
});

test("a mention attaches its file, and a late answer is ignored", async (t) => {
  const view = await show(t, { state: WORKING });
  const found = (query, attachment) => {
    return { type: "mentions", query, mentions: [{ kind: "file", detail: "", attachment }] };
  };
  await view.message.pressSequentially("a@b @ca");
  const queries = (await view.posted("findMentions")).map(({ query }) => query);
  assert.deepEqual(queries, ["", "c", "ca"]);
  await view.tell(found("ca", FILE), found("c", { ...FILE, label: "cost.py" }));
  for (const key of ["Enter", "Enter"]) await view.message.press(key);
  const [{ draft }] = await view.posted("send");
  assert.deepEqual(draft, { text: "a@b @cart.py ", attachments: [FILE] });

  await view.message.fill("@ca");
  await view.tell(found("ca", FILE));
  await view.message.press("Escape");
  assert.equal(await view.page.getByRole("listbox").count(), 0);
  assert.deepEqual(await view.posted("stop"), []);
});

test("a pasted image is attached, and other files are refused with a reason", async (t) => {
  const view = await show(t);
  await paste(view, "a.svg", "image/svg+xml");
  await view.page.getByRole("alert").getByText("a.svg is not a PNG").waitFor();
  await paste(view, "b.png", "image/png", 6_000_000);
  await view.page.getByRole("alert").getByText("b.png is over").waitFor();
  await paste(view, "c.png", "image/png");
  await view.button("Remove c.png").waitFor();
  await view.button("Send").click();
  const image = { kind: "image", label: "c.png", mimeType: "image/png", base64: PIXEL };
  assert.deepEqual((await view.posted("send"))[0].draft, { text: "", attachments: [image] });
});

test("a draft outlives a crash, a new chat and a reload", async (t) => {
  const view = await show(t, { draft: { text: "Kept", attachments: [FILE] } });
  await view.tell({ type: "compose", text: "added", attachments: [FILE] });
  const draft = { text: "Kept\nadded", attachments: [FILE] };
  assert.deepEqual((await view.posted("draft")).at(-1).draft, draft);

  const remedy = { id: "restart", label: "Restart" };
  await view.reset({ state: { phase: { kind: "problem", message: "It stopped.", remedy } } });
  await view.message.press("Enter");
  assert.deepEqual(await view.posted("send"), []);
  await view.button("Restart").click();
  assert.deepEqual(await view.posted("remedy"), [{ type: "remedy", id: "restart" }]);

  // The extension missed the last keys.
  await view.page.reload();
  await view.reset({ draft: { ...draft, text: "Kept" }, revision: 1 });
  assert.deepEqual((await view.posted("draft")).at(-1).draft, draft);
  assert.equal(await view.message.inputValue(), draft.text);
});

test("the extension's draft replaces an older copy that VS Code kept", async (t) => {
  const view = await show(t);
  const reloadWith = async (text, typed) => {
    await view.message.fill("older");
    const revision = (await view.posted("draft")).at(-1).revision + 9;
    await view.page.reload();
    if (typed) await view.message.fill(typed);
    await view.reset({ draft: { text, attachments: [] }, revision });
    assert.ok((await view.posted("draft")).at(-1).revision > revision);
    return view.message.inputValue();
  };

  assert.equal(await reloadWith("newer"), "newer");
  assert.equal(await reloadWith(""), "", "a prompt that was sent does not come back");
  assert.equal(await reloadWith("newer", "oldermore"), "newer\nmore");
  assert.equal(await reloadWith("newer", "rewritten"), "newer\nrewritten");
  assert.equal(await reloadWith("older", "old"), "old");
});

test("typing before the extension answers is added to the saved draft", async (t) => {
  const view = await show(t);
  await view.page.reload();
  await view.message.fill("early");
  assert.deepEqual(await view.posted("draft"), []);
  await view.reset({ draft: { text: "Saved", attachments: [] } });
  assert.equal(await view.message.inputValue(), "Saved\nearly");
});

test("every control fits the narrowest sidebar", async (t) => {
  const { page } = await show(t, everything("a_very_long_name/".repeat(12)), 170);
  const outside = await page.locator("button, input, select, textarea, p").evaluateAll((all) =>
    all
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        return left < 0 || right > innerWidth;
      })
      .map((element) => element.outerHTML),
  );
  assert.deepEqual(outside, []);
});

test("every control has a name, and a screen reader hears how the turn goes", async (t) => {
  const view = await show(t, everything("text"));
  const tree = await view.page.locator("#root").ariaSnapshot();
  assert.doesNotMatch(tree, /- (button|textbox|combobox|checkbox|radio|img|meter)(?! ")/);
  assert.match(tree, /meter "Context used"/);

  const said = (name) =>
    view.page.getByRole("status").getByRole("img", { name }).waitFor({ state: "attached" });
  await said("Approval needed: text");
  await view.reset({ entries: [reply("All done.")] });
  await said("Cowrite has finished. All done.");
});
