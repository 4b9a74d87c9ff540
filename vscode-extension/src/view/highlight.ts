/** Colours code. */
import hljs from "highlight.js/lib/common";
import { markRevealed } from "./plain-text";

/** Longer code stays plain, since colouring it would hold up typing. */
const LONGEST = 12_000;

/** Returns HTML in which all of `code` is escaped. `language` may be a file's extension. */
export function highlight(code: string, language: string): string {
  const coloured = code.length <= LONGEST && hljs.getLanguage(language);
  const options = { language: coloured ? language : "plaintext", ignoreIllegals: true };
  return markRevealed(hljs.highlight(code, options).value);
}
