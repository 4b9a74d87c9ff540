/** Colours code. */
import hljs from "highlight.js/lib/common";
import { markRevealed } from "./plain-text";

/** The lines after this many characters stay plain, since colouring them would hold up typing. */
const LONGEST = 6000;

/** Returns HTML in which all of `code` is escaped. `language` may be a file's extension. */
export function highlight(code: string, language: string): string {
  const fits = code.length <= LONGEST ? code.length : code.lastIndexOf("\n", LONGEST) + 1;
  const end = hljs.getLanguage(language) ? fits : 0;
  return markRevealed(colour(code.slice(0, end), language) + colour(code.slice(end), "plaintext"));
}

function colour(code: string, language: string): string {
  return code && hljs.highlight(code, { language, ignoreIllegals: true }).value;
}

/** Splits highlighted HTML after each line end. A line reopens the spans that run into it. */
export function splitLines(html: string): string[] {
  const open: string[] = [];
  return html.split(/(?<=\n)/).map((line) => {
    const reopened = open.join("");
    for (const [tag] of line.matchAll(/<\/?span[^>]*>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return reopened + line;
  });
}
