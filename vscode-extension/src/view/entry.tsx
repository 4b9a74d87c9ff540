/** One entry of the conversation. */
import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useState } from "preact/hooks";
import type { Entry } from "../shared/messages";
import { CallView } from "./call";
import { Chip, Fold, Icon, RemedyButton } from "./controls";
import { Markdown } from "./markdown";

const SPEAKERS: Record<Entry["kind"], string> = {
  prompt: "You",
  message: "Cowrite",
  thought: "Thought",
  notice: "Notice",
  call: "Tool call",
};

function Thought({ text }: { text: string }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Fold open={open} onToggle={setOpen}>
        <Icon name="lightbulb" />
        Thinking
      </Fold>
      {open && <Markdown text={text} />}
    </>
  );
}

function content(entry: Entry): VNode {
  switch (entry.kind) {
    case "prompt":
      return (
        <div class="prompt">
          {entry.attachments.length > 0 && (
            <ul class="chips" aria-label="Attachments">
              {entry.attachments.map((attachment, index) => (
                <Chip key={index} attachment={attachment} />
              ))}
            </ul>
          )}
          <p class="verbatim">{entry.text}</p>
        </div>
      );
    case "message":
      return <Markdown text={entry.text} />;
    case "thought":
      return <Thought text={entry.text} />;
    case "notice":
      return (
        <div class={`notice ${entry.severity}`}>
          <Icon name={entry.severity} />
          <div>
            <p class="verbatim">{entry.text}</p>
            {entry.remedy && <RemedyButton {...entry.remedy} />}
          </div>
        </div>
      );
    case "call":
      return <CallView call={entry} />;
  }
}

export const EntryView = memo(({ entry }: { entry: Entry }) => (
  <article
    aria-label={SPEAKERS[entry.kind]}
    data-kind={entry.kind}
    data-status={entry.kind === "call" ? entry.status : undefined}
  >
    {content(entry)}
  </article>
));
