// The map that the real binary writes, in a real Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const binary =
  process.env.COWRITE_BIN ?? fileURLToPath(new URL("../../target/debug/cowrite", import.meta.url));
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "cowrite-map-")));
let browser;

const SMALL = {
  "shop/store.py":
    "class Base:\n    def save(self): pass\nclass Table(Base):\n    def save(self):\n        encode()\ndef encode(): pass\n",
  "shop/app.py": [
    "from shop.store import Base, Table",
    "def direct(): Table().save()",
    "def through(base: Base): base.save()",
    "def guess(thing): thing.save()",
    "def main(): direct()",
  ].join("\n"),
  "web/index.html": '<script src="page.js"></script>',
  "web/page.js": "export function draw() {}",
};

before(async () => {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  const off = ["gpu", "quic", "background-networking", "component-update", "sync"];
  browser = await chromium.launch({
    executablePath,
    args: ["--no-first-run", ...off.map((name) => `--disable-${name}`)],
  });
});

after(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true });
});

/** Maps a project and opens the map. An error, a breach of its policy or a request fails the test. */
async function withMap(files, use) {
  const home = fs.mkdtempSync(path.join(scratch, "world-"));
  const cwd = path.join(home, "my project");
  fs.mkdirSync(cwd);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }
  const env = { HOME: home, COWRITE_HOME: home };
  const map = execFileSync(binary, ["graph", "view", "--no-open"], { cwd, env, encoding: "utf8" });
  const url = pathToFileURL(map.trim()).href;
  const page = await browser.newPage({ offline: true, viewport: { width: 1400, height: 900 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  await use(page, cwd, faults);
  await page.close();
  assert.deepEqual(faults, []);
}

const showing = (page, name) =>
  page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
const names = (scope) => scope.locator(".name").allTextContents();
const listed = (page, title) => names(page.locator(`section[aria-label="${title}"]`));
const row = (page, name) => page.getByRole("treeitem", { name, exact: true });

async function search(page, query, title = query) {
  await page.keyboard.press("/");
  await page.keyboard.insertText(query);
  await page.keyboard.press("Enter");
  await showing(page, title);
}

test("a search leads to neighbours, with possible uses apart", () =>
  withMap(SMALL, async (page) => {
    await search(page, "table.save", "Table.save");
    assert.deepEqual(await listed(page, "Used by"), ["direct"]);
    assert.deepEqual(await listed(page, "May be reached through an overridden method"), [
      "through",
    ]);
    assert.deepEqual(await listed(page, "Possible uses"), ["guess"]);
    assert.deepEqual(await names(page.locator(".card.possible")), ["through", "guess"]);
    assert.equal(await page.locator("svg path").count(), 4);

    await page.locator(".card", { hasText: "encode" }).click();
    await showing(page, "encode");
    await page.goBack();
    await page.reload();
    await showing(page, "Table.save");
  }));

test("impact goes outward step by step", () =>
  withMap(SMALL, async (page) => {
    await search(page, "encode");
    await page.getByRole("button", { name: "Impact" }).click();
    assert.deepEqual(await listed(page, "Direct users"), ["Table.save"]);
    assert.deepEqual(await listed(page, "Two steps away"), ["direct", "through"]);
    assert.deepEqual(await listed(page, "Three steps away"), ["main"]);
  }));

test("folders expand by pointer and by keyboard, and a file shows what links to it", () =>
  withMap(SMALL, async (page) => {
    const tree = page.getByRole("tree");
    await row(page, "shop").locator(".twisty").click();
    assert.deepEqual(await names(tree), ["shop", "app.py", "store.py", "web"]);
    for (const key of "ArrowLeft ArrowDown ArrowRight End Enter".split(" "))
      await page.keyboard.press(key);
    await showing(page, "page.js");
    assert.deepEqual(await names(tree), ["shop", "web", "index.html", "page.js", "draw"]);
    assert.deepEqual(await listed(page, "Used by"), ["index.html"]);
  }));

test("a header's prototype has its function's users", () => {
  const files = {
    "sum.h": "int sum(void);",
    "sum.c": '#include "sum.h"\nint sum(void) { return 1; }',
    "main.c": '#include "sum.h"\nint main(void) { return sum(); }',
  };
  return withMap(files, async (page) => {
    await search(page, "sum.h");
    assert.deepEqual(await listed(page, "Used by"), ["main.c"]);
  });
});

test("source links open the chosen editor at the line", () =>
  withMap(SMALL, async (page, cwd) => {
    await search(page, "encode");
    const file = pathToFileURL(path.join(cwd, "shop/store.py"));
    const source = page.locator(".facts .source");
    assert.equal(await source.getAttribute("href"), file.href);
    await page.getByLabel("Open source in").selectOption({ label: "Source: Zed" });
    assert.equal(await source.getAttribute("href"), `zed://file${file.pathname}:6`);
  }));

test("the theme follows the system until one is chosen", () =>
  withMap({}, async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    await page.getByLabel("Theme").selectOption("light");
    assert.equal(await background(), light);
  }));

test("names stay text", () => {
  const [image, key] = [
    "<img src=x onerror=console.log(1)>",
    "</script><script>console.log(2)</script><!--",
  ];
  const files = {
    [`${image}.py`]: `def f(a="${key}"): pass`,
    "</script>.json": JSON.stringify({ [key]: 1, [image]: 2, constructor: 3 }),
  };
  return withMap(files, async (page) => {
    for (const name of [`${image}.py`, key, "constructor", "f"]) {
      await search(page, name);
      assert.equal(await page.locator("img").count(), 0);
      assert.equal(await page.locator("script").count(), 2);
    }
    assert.equal(await page.locator("pre").textContent(), `def f(a="${key}")`);
  });
});

test("the policy refuses markup and loads that are not the page's own", () =>
  withMap({}, async (page, _, faults) => {
    await assert.rejects(
      page.evaluate(() => (document.body.innerHTML = "<b>")),
      /TrustedHTML/,
    );
    const refused = page.waitForEvent("console", (message) => /default-src/.test(message.text()));
    await page.evaluate(() => void (new Image().src = "data:image/png,"));
    await refused;
    faults.length = 0;
  }));

test("50,000 symbols make a small page of elements, and all can be reached", () => {
  const files = { "core.py": "def hub(): pass\n" };
  for (let file = 0; file < 1000; file++) {
    const body = Array.from({ length: 50 }, (_, n) => `def f${file}_${n}(): hub()\n`).join("");
    files[`${file < 700 ? "wide" : `part${file % 60}`}/m${String(file).padStart(3, "0")}.py`] =
      `from core import hub\n${body}`;
  }
  return withMap(files, async (page) => {
    const isSmall = async () => assert.ok((await page.locator("*").count()) < 3000);
    await page.getByText("50,001 definitions").waitFor();
    await isSmall();

    await search(page, "f650_49");
    assert.equal(await row(page, "f650_49").getAttribute("aria-selected"), "true");
    await isSmall();
    await page.getByText("600 earlier…").click();
    await row(page, "m400.py").waitFor();

    await search(page, "hub");
    assert.equal(await page.locator(".card").count(), 9);
    await page.getByRole("button", { name: "Show more (50,988 left)" }).click();
    assert.equal((await listed(page, "Used by")).length, 62);
    await page.getByRole("button", { name: "Impact" }).click();
    await page.getByText("can reach 50,000 definitions in 1,000 files").waitFor();
    await page.getByRole("combobox", { name: "Search" }).fill("_");
    await page.getByText("The first 50 of 50,000 results").waitFor();
    await isSmall();
  });
});
