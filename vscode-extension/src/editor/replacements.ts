// The small replacements that turn one text into another, so that cursors, folds and breakpoints
// in the rest stay where they are.

import { diffLines } from "diff";

/** Offsets are into the old text, in UTF-16 units. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** After this long, one larger replacement is better than a blocked extension host. */
const DIFF_TIMEOUT_MS = 200;

/** In order, and never through a surrogate pair. Both texts must have one kind of line end. */
export function replacements(before: string, after: string): Replacement[] {
  const changes = diffLines(before, after, { timeout: DIFF_TIMEOUT_MS });
  if (!changes) return [narrow(before, { start: 0, end: before.length, text: after })];

  const runs: Replacement[] = [];
  let run: Replacement | undefined;
  let offset = 0;
  for (const { added, removed, value } of changes) {
    if (added || removed) {
      if (!run) runs.push((run = { start: offset, end: offset, text: "" }));
      if (added) run.text += value;
      else run.end += value.length;
    } else {
      run = undefined;
    }
    if (!added) offset += value.length;
  }
  return runs.map((lines) => narrow(before, lines));
}

function narrow(before: string, { start, end, text }: Replacement): Replacement {
  const shorter = Math.min(end - start, text.length);
  let head = 0;
  while (head < shorter && before[start + head] === text[head]) head++;
  if (head > 0 && splitsPair(text, head)) head--;
  let tail = 0;
  while (head + tail < shorter && before[end - tail - 1] === text[text.length - tail - 1]) tail++;
  if (tail > 0 && splitsPair(text, text.length - tail)) tail--;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}

function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}
