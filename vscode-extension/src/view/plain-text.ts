/** Makes untrusted text show what it holds. */

const HIDDEN = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const REVEALED = /⟨U\+[\dA-F]{4,6}⟩/g;
// eslint-disable-next-line no-control-regex -- These are a terminal's escape sequences.
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)/g;

/** Spells out each character that is invisible, or that moves or reorders others. */
export function reveal(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** Makes what `reveal` spelled out stand out in highlighted code. */
export function markRevealed(html: string): string {
  return html.replace(REVEALED, '<mark title="A hidden character">$&</mark>');
}

/** A command's output without colours, and with only the last state of each progress bar. */
export function terminalText(output: string): string {
  return output
    .replace(ESCAPES, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n")
    .trimEnd();
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
