/** One file's change, drawn inline. */
import { structuredPatch } from "diff";
import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useMemo, useState } from "preact/hooks";
import type { FileDiff } from "../shared/messages";
import { FileButton, LineCounts } from "./controls";
import { highlight } from "./highlight";
import { count, reveal } from "./plain-text";

/** The time to compare grows with the square of this. */
const MOST_EDITS = 600;
const FIRST_ROWS = 60;
const MORE_ROWS = 300;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "\\": "note", " ": "same" };

interface Row {
  kind: string;
  text: string;
}

interface Comparison {
  rows: Row[];
  firstLine?: number;
}

function whole(kind: string, text: string): Row[] {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  return lines.map((line) => ({ kind, text: line }));
}

/** Returns nothing when the texts differ too much to compare quickly. */
function compare(before: string, after: string): Comparison | undefined {
  // Carriage returns are news only when the change brings or removes them.
  if ([before, after].every((text) => !/(?<!\r)\n/.test(text))) {
    before = before.replaceAll("\r\n", "\n");
    after = after.replaceAll("\r\n", "\n");
  }
  if (!before || !after) return { rows: [...whole("removed", before), ...whole("added", after)] };
  const options = { context: 2, maxEditLength: MOST_EDITS };
  const hunks = structuredPatch("", "", before, after, "", "", options)?.hunks;
  if (!hunks) return undefined;
  const rows = hunks.flatMap((hunk, index) => [
    ...(index > 0 ? [{ kind: "note", text: `Line ${hunk.newStart}` }] : []),
    ...hunk.lines.map((line) => ({ kind: KINDS[line.charAt(0)] ?? "same", text: line.slice(1) })),
  ]);
  const lead = rows.findIndex(({ kind }) => kind !== "same");
  return { rows, firstLine: hunks[0] && hunks[0].newStart + lead };
}

const Line = memo(({ kind, text, language }: Row & { language: string }) => {
  const Tag = kind === "added" ? "ins" : kind === "removed" ? "del" : "div";
  const html = highlight(reveal(text), kind === "note" ? "" : language);
  return <Tag class={`line ${kind}`} dangerouslySetInnerHTML={{ __html: html }} />;
});

export function Diff({ path, label, oldText, newText }: FileDiff): VNode {
  const comparison = useMemo(() => compare(oldText ?? "", newText), [oldText, newText]);
  const [shown, setShown] = useState(FIRST_ROWS);
  const rows = comparison?.rows ?? [];
  const total = (kind: string) => rows.filter((row) => row.kind === kind).length;
  const language = path.split(/[./\\]/).at(-1) ?? "";
  return (
    <div class="diff" role="group" aria-label={`Changes to ${label}`}>
      <div class="row">
        <FileButton path={path} label={label} line={comparison?.firstLine} />
        {oldText === null && <span class="muted">new</span>}
        {comparison && <LineCounts added={total("added")} removed={total("removed")} />}
      </div>
      {!comparison && (
        <p class="muted">Too many changes to show here. Open the diff to see them.</p>
      )}
      {rows.slice(0, shown).map((row, index) => (
        <Line key={index} {...row} language={language} />
      ))}
      {rows.length > shown && (
        <button class="link more" onClick={() => setShown(shown + MORE_ROWS)}>
          Show more ({count(rows.length - shown, "line")} left)
        </button>
      )}
    </div>
  );
}
