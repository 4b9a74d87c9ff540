// What the extension keeps between windows.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { importSource } from "./harness/source.mjs";

const { Store } = await importSource("chat/store.ts");
const fixture = path.join(import.meta.dirname, "../../tests/fixtures/vscode-chat-v1.json");

test("a chat and a draft of version 1 open, and are written back whole", async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "cowrite-store-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, "chat.json");
  fs.copyFileSync(fixture, file);
  const stored = JSON.parse(fs.readFileSync(fixture, "utf8"));

  const store = await Store.open(file, assert.ifError);
  assert.deepEqual(store.kept, stored);

  const draft = { ...stored.draft, text: "More" };
  store.keep({ draft });
  await store.written();
  assert.deepEqual(JSON.parse(fs.readFileSync(file, "utf8")), { ...stored, draft });
});
