/** A tool call: a line when it only looked at something, a card when it edits, runs or asks. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Call } from "../shared/messages";
import { Approval } from "./approval";
import { FileButton, Fold, Icon, IconButton } from "./controls";
import { Diff } from "./diff";
import { post } from "./extension";
import { Markdown } from "./markdown";
import { reveal, terminalText } from "./plain-text";

const OUTPUT_TAIL = 20_000;
const ICONS: Record<string, string> = {
  read: "file",
  edit: "edit",
  delete: "trash",
  move: "arrow-right",
  search: "search",
  execute: "terminal",
  think: "checklist",
  fetch: "globe",
  switch_mode: "arrow-swap",
};
const STATUSES: Record<Call["status"], { name: string; label: string }> = {
  pending: { name: "ellipsis", label: "Pending" },
  in_progress: { name: "loading", label: "Running" },
  completed: { name: "check", label: "Done" },
  failed: { name: "close", label: "Failed" },
};

function Output({ output }: { output: string }): VNode {
  const cut = output.length > OUTPUT_TAIL;
  return (
    <div class="output" role="group" aria-label="Output" tabIndex={0}>
      <pre>
        {cut && (
          <button class="link more" onClick={() => post({ type: "copy", text: output })}>
            Only the end is shown. Copy all
          </button>
        )}
        {terminalText(output.slice(-OUTPUT_TAIL))}
      </pre>
    </div>
  );
}

export function CallView({ call }: { call: Call }): VNode {
  const { id, text, output, diffs, approval, exitCode } = call;
  const [chosen, choose] = useState<boolean>();
  const card = Boolean(approval) || diffs.length > 0 || call.tool === "execute";
  const hasBody = Boolean(text || output || diffs.length);
  // What is being approved can't be folded away.
  const open = Boolean(approval) || (chosen ?? (card || call.status === "failed"));
  const links = call.links.filter((link) => !open || diffs.every(({ path }) => path !== link.path));
  // A title such as "Read a.py" has its link in place of the name.
  const named =
    !card && links.length === 1 && links.find((it) => call.title.endsWith(` ${it.label}`));
  const isRepeated = open && call.tool === "execute" && text.includes(`\n${call.title}\n`);
  const heading = isRepeated ? "Command" : call.title;
  const words = named ? heading.slice(0, -named.label.length) : heading;
  const title = (
    <>
      <Icon name={ICONS[call.tool] ?? "tools"} />
      <span class="title" title={reveal(call.title)}>
        {reveal(words)}
      </span>
    </>
  );
  return (
    <div class={`call${card ? " card" : ""}${approval ? " waiting" : ""}`}>
      <div class="row head">
        {hasBody && !approval ? (
          <Fold open={open} onToggle={choose}>
            {title}
          </Fold>
        ) : (
          <div class="fold">{title}</div>
        )}
        {named && <FileButton {...named} />}
        {Boolean(exitCode) && <span class="exit small">exit {exitCode}</span>}
        {diffs.length > 0 && (
          <IconButton
            icon="diff"
            label="Open diff"
            onClick={() => post({ type: "openDiff", call: id })}
          />
        )}
        <Icon
          {...(approval ? { name: "shield", label: "Needs approval" } : STATUSES[call.status])}
        />
      </div>
      {links.length > 0 && !named && (
        <div class="links">
          {links.map((link, index) => (
            <FileButton key={index} {...link} />
          ))}
        </div>
      )}
      {open && hasBody && (
        <div class="body">
          {diffs.map((diff) => (
            <Diff key={diff.path} {...diff} />
          ))}
          {text && <Markdown text={approval || call.tool === "execute" ? reveal(text) : text} />}
          {output && <Output output={output} />}
        </div>
      )}
      {approval && <Approval call={id} options={approval} />}
    </div>
  );
}
