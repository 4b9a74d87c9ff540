// The language client in real VS Code: lenses, hierarchies, the map, diagnostics and crashes.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { open, until } from "./harness/world.mjs";

const SHOP = `def price():
    return 1

def total():
    return price() + price()

def pay():
    return total()
`;
const SHAPES = "class Shape:\n    pass\n\nclass Square(Shape):\n    pass\n";
const call = (name, args) => ({ calls: [{ name, arguments: args }] });

test("the graph", async (t) => {
  const world = await open(t, {
    files: {
      "shop.py": SHOP,
      "shapes.py": SHAPES,
      "tax.ts": 'export function tax(): number {\n  return "none";\n}\ntax();\n',
    },
    config: 'mode = "auto"',
    settings: {
      "typescript.referencesCodeLens.enabled": true,
      "typescript.referencesCodeLens.showOnAllFunctions": true,
    },
    script: [
      call("diagnostics", { path: "tax.ts" }),
      call("diagnostics", { path: "shop.py" }),
      call("read_file", { path: "tax.ts" }),
      call("edit_file", { path: "tax.ts", old_text: '"none"', new_text: "rate" }),
      { text: "Done." },
    ],
  });
  const { page } = world;
  const lenses = page.locator(".codelens-decoration a:visible");
  const lensesAre = (...titles) =>
    until(async () => String(await lenses.allTextContents()) === String(titles), String(titles));
  const goTo = async (file, column) => {
    await world.openFile(file);
    await page.keyboard.press("Control+Home");
    for (let step = 0; step < column; step++) await page.keyboard.press("ArrowRight");
  };

  await t.test("a lens opens the references peek", async () => {
    await world.openFile("shop.py");
    await lensesAre("2 references", "1 reference", "0 references");
    await lenses.first().click();
    await page.locator(".peekview-widget").getByText("Locations (2)").waitFor();
    await page.keyboard.press("Escape");
  });

  await t.test("impact is a list that leads to each place", async () => {
    await goTo("shop.py", 5);
    await world.command("Cowrite: Show Impact");
    await page.locator(".quick-input-list").getByText("pay uses total").click();
    await page.getByText(/^Ln 8, Col/).waitFor();
  });

  await t.test("a language with no extension gets definitions and hierarchies", async () => {
    await page.keyboard.press("F12");
    await page.getByText(/^Ln 4, Col 5/).waitFor();
    await world.command("Calls: Show Call Hierarchy");
    await page.getByRole("treeitem", { name: /^pay/ }).waitFor();
    await goTo("shapes.py", 7);
    await world.command("Types: Show Type Hierarchy");
    await page.getByRole("treeitem", { name: /^Square/ }).waitFor();
  });

  await t.test("the map opens in a tab, and leads back to the source", async () => {
    await world.command("Cowrite: Show Code Map");
    const frame = page.frameLocator('iframe.webview:not([src*="purpose=webviewView"])');
    const map = frame.frameLocator("#active-frame");
    await map.locator("#details a", { hasText: "shop.py" }).first().click();
    await map.locator("#details a", { hasText: "total" }).first().click();
    await map.getByRole("link", { name: "shop.py:4" }).click();
    await page.getByText(/^Ln 4, Col 1/).waitFor();
  });

  await t.test("TypeScript's own lenses and hover are not doubled", async () => {
    await goTo("tax.ts", 17);
    await page.locator(".squiggly-error").waitFor();
    await lensesAre("1 reference");
    await world.command("Show or Focus Hover");
    const hover = page.locator(".monaco-editor .monaco-hover:visible");
    await hover.getByText("tax").first().waitFor();
    assert.equal(await hover.locator(".hover-row").count(), 1);
    await page.keyboard.press("Escape");
  });

  await t.test("the model gets VS Code's diagnostics, or hears that there are none", async () => {
    await world.prompt("Check it");
    const results = (await world.requests(5)).map((it) => JSON.stringify(it.messages.at(-1)));
    assert.match(results[1], /tax\.ts:2: error: Type 'string' is not assignable/);
    assert.match(results[2], /Nothing in the editor checks shop\.py/);
    // A busy machine's checker may be late, and the result must then say so.
    assert.match(results[4], /error: Cannot find name 'rate'|has not checked tax\.ts yet/);
  });

  await t.test("a crashed server restarts, and in the end gives one message", async () => {
    // Each server of this world names its socket after its process.
    const servers = () => fs.readdirSync(path.join(world.cowriteHome, "link"));
    const killed = new Set();
    while (killed.size < 4) {
      const socket = await until(() => servers().find((name) => !killed.has(name)));
      await world.openFile(killed.size % 2 ? "shapes.py" : "shop.py");
      await lenses.first().waitFor();
      killed.add(socket);
      process.kill(parseInt(socket), "SIGKILL");
    }
    const toasts = page.locator(".notification-toast");
    await toasts.getByText("language server keeps crashing").waitFor();
    assert.equal(await toasts.count(), 1);
    await toasts.getByRole("button", { name: "Restart" }).click();
    await world.openFile("shop.py");
    await lensesAre("2 references", "1 reference", "0 references");
  });
});
