/**
 * Draws untrusted Markdown. Raw HTML stays text, images become links, and the extension opens links.
 *
 * Each top-level block is drawn alone, so a stream redraws only its last one and keeps a selection.
 */
import DOMPurify from "dompurify";
import MarkdownIt, { type Token } from "markdown-it";
import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useMemo } from "preact/hooks";
import { post } from "./extension";
import { highlight, splitLines } from "./highlight";

/** The web, mail, a file, or a path, which may have a drive and end in a line, range or column. */
const SAFE_LINK = /^(?:(?:https?|mailto|file):|[a-z]:\/|[^:]*$|[^:]*\.\w+:\d+(?:[-:]\d+)?$)/i;
const COPIED_MS = 1500;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
const { escapeHtml } = parser.utils;
const { rules } = parser.renderer;
parser.validateLink = (href) => SAFE_LINK.test(href);
// Otherwise `main.py` and `lib.rs` would be web sites.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

function highlightFence({ info = "", content = "" }: Partial<Token> = {}): string {
  return highlight(content.replace(/\n$/, ""), info.trim().split(/\s/)[0] ?? "");
}

// Code within a list or a quotation.
rules.fence = rules.code_block = (tokens, index) => {
  const code = highlightFence(tokens[index]);
  return (
    `<div class="code"><pre><code>${code}</code></pre>` +
    '<button class="icon-button codicon codicon-copy" aria-label="Copy code" title="Copy code">' +
    "</button></div>"
  );
};

rules.image = (tokens, index) => {
  const source = escapeHtml(String(tokens[index]?.attrGet("src") ?? ""));
  const label = escapeHtml(tokens[index]?.content ?? "") || source;
  return `<a href="${source}" title="${source}">Image: ${label}</a>`;
};

rules.link_open = (tokens, index, options, _, renderer) => {
  // The tooltip always tells where the link leads.
  tokens[index]?.attrSet("title", tokens[index].attrGet("href") ?? "");
  return renderer.renderToken(tokens, index, options);
};

// The content security policy blocks the `style` attribute that aligns a column.
rules.th_open = rules.td_open = (tokens, index) => {
  const side = /center|right/.exec(String(tokens[index]?.attrGet("style")))?.[0] ?? "left";
  return `<${tokens[index]?.tag} class="align-${side}">`;
};

const purifier = DOMPurify();
purifier.setConfig({
  ALLOWED_TAGS: [
    ..."p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li table thead tbody tr th td".split(" "),
    ..."a em strong s code pre div span mark button".split(" "),
  ],
  ALLOWED_ATTR: ["class", "href", "title", "start"],
  ALLOW_DATA_ATTR: false,
  ALLOWED_URI_REGEXP: SAFE_LINK,
});

/** Finds where blocks begin and end, and leaves the slower work within them to `parser`. */
const splitter = new MarkdownIt({ html: false });
splitter.validateLink = (href) => SAFE_LINK.test(href);
splitter.core.ruler.enableOnly(["normalize", "block"]);

interface BlockProps {
  opening: Token;
  source: string;
  /** The whole text's link definitions. */
  references: Record<string, { title: string; href: string }>;
}

function split(text: string): BlockProps[] {
  const references = {};
  const lines = text.split(/\r\n?|\n/);
  return splitter
    .parse(text, { references })
    .filter(({ level, nesting, hidden }) => level === 0 && nesting >= 0 && !hidden)
    .map((opening) => {
      return { opening, references, source: lines.slice(...(opening.map ?? [])).join("\n") };
    });
}

/** Code that is a block of its own can be long, so a stream redraws only the lines that change. */
function Fence({ token }: { token: Token }): VNode {
  return (
    <div class="code">
      <pre>
        <code>
          {splitLines(highlightFence(token)).map((html, index) => (
            <span key={index} class="code-line" dangerouslySetInnerHTML={{ __html: html }} />
          ))}
        </code>
      </pre>
      <button class="icon-button codicon codicon-copy" aria-label="Copy code" title="Copy code" />
    </div>
  );
}

const Block = memo(
  ({ opening, source, references }: BlockProps) => {
    if (opening.type === "fence") return <Fence token={opening} />;
    const html = purifier.sanitize(parser.render(source, { references }));
    return <div dangerouslySetInnerHTML={{ __html: html }} />;
  },
  (before, after) =>
    before.source === after.source &&
    JSON.stringify(before.references) === JSON.stringify(after.references),
);

function copy(button: Element): void {
  post({ type: "copy", text: button.previousElementSibling?.textContent ?? "" });
  button.classList.replace("codicon-copy", "codicon-check");
  setTimeout(() => button.classList.replace("codicon-check", "codicon-copy"), COPIED_MS);
}

function activate(event: MouseEvent): void {
  const control = event.target instanceof Element && event.target.closest("a, button");
  if (!control) return;
  // VS Code opens any link whose click reaches the page's body.
  event.preventDefault();
  event.stopPropagation();
  const href = control.getAttribute("href");
  if (href) post({ type: "openLink", href });
  else if (control.matches("button")) copy(control);
}

export function Markdown({ text }: { text: string }): VNode {
  const blocks = useMemo(() => split(text), [text]);
  return (
    <div class="markdown" onClick={activate} onAuxClick={(e) => e.button === 1 && activate(e)}>
      {blocks.map((block, index) => (
        <Block key={index} {...block} />
      ))}
    </div>
  );
}
