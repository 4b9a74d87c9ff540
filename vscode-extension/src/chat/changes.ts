/** The files that the latest turn changed, each from before its first edit to after its last. */

import { diffLines } from "diff";
import type { ChatState, FileDiff } from "../shared/messages";
import type { Board } from "./board";

/** Past this many changed lines, counting is slow, and the file counts as rewritten. */
const MAX_COUNTED = 1000;

export class Changes {
  #diffs: FileDiff[] = [];
  #counting?: NodeJS.Timeout;

  constructor(private readonly board: Board) {}

  get diffs(): FileDiff[] {
    return this.#diffs;
  }

  add(diffs: FileDiff[]): void {
    if (diffs.length === 0) return;
    const files = new Map(this.#diffs.map((diff) => [diff.path, diff]));
    for (const diff of diffs) {
      files.set(diff.path, { ...(files.get(diff.path) ?? diff), newText: diff.newText });
    }
    this.show([...files.values()]);
  }

  show(diffs: FileDiff[]): void {
    this.#diffs = diffs;
    // A replay passes through every turn, and only the last is worth counting.
    clearTimeout(this.#counting);
    this.#counting = setTimeout(() => this.board.set({ changes: diffs.map(count) }));
  }
}

function count({ path, label, oldText, newText }: FileDiff): ChatState["changes"][number] {
  const parts = diffLines(oldText ?? "", newText, { maxEditLength: MAX_COUNTED });
  const lines = (side: "added" | "removed", text: string) =>
    parts?.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0) ??
    text.match(/.*\n|.+/g)?.length ??
    0;
  return { path, label, added: lines("added", newText), removed: lines("removed", oldText ?? "") };
}
