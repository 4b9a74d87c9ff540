// The replacements that an edit is made of.

import assert from "node:assert/strict";
import { test } from "node:test";
import { importSource } from "./harness/source.mjs";

const { replacements } = await importSource("editor/replacements.ts");

test("only the characters that differ are replaced", () => {
  assert.deepEqual(replacements("a = 1\nb\nc = 3\n", "a = 2\nb\nc = 34\n"), [
    { start: 4, end: 5, text: "2" },
    { start: 13, end: 13, text: "4" },
  ]);
});

test("replacements give the new text, and split no character or line end", () => {
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  // Among the emoji, two share their first half, and two their second.
  const pieces = ["\u{1F601}", "\u{1F600}", "\u{1FA00}", "a", "b", "\r\n", "\r\n"];
  const text = () => Array.from({ length: below(9) }, () => pieces[below(pieces.length)]).join("");
  for (let round = 0; round < 5000; round++) {
    const [before, after] = [text(), text()];
    let result = before;
    for (const { start, end, text } of replacements(before, after).reverse()) {
      for (const part of [before.slice(0, start), before.slice(0, end), text]) {
        assert.ok(part.isWellFormed() && !part.endsWith("\r"), JSON.stringify([before, after]));
      }
      result = result.slice(0, start) + text + result.slice(end);
    }
    assert.equal(result, after);
  }
});
