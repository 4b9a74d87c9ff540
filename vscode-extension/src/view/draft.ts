/** The unsent prompt. The view owns it while it lives, and the extension and VS Code keep copies. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Attachment, Draft } from "../shared/messages";
import { keepText, keptText, listen, post } from "./extension";

/** Images are too large to send again with each key. */
const IMAGE_DELAY_MS = 300;

export const NO_DRAFT: Draft = { text: "", attachments: [] };

export function attach(draft: Draft, added: Attachment[]): Draft {
  const unique = new Map([...draft.attachments, ...added].map((a) => [JSON.stringify(a), a]));
  return { ...draft, attachments: [...unique.values()] };
}

function joined(first: string, second: string): string {
  return first && second ? `${first}\n${second}` : first || second;
}

export type ChangeDraft = (change: (draft: Draft) => Draft) => void;

export function useDraft(): [Draft, ChangeDraft] {
  const [draft, setDraft] = useState<Draft>(() => ({ text: keptText(), attachments: [] }));
  const held = useRef({ draft, restored: false, timer: 0 }).current;

  const change: ChangeDraft = (next) => {
    const before = held.draft;
    const after = (held.draft = next(before));
    setDraft(after);
    keepText(after.text);
    // Until the extension's copy has arrived, saving would overwrite it.
    if (!held.restored) return;
    clearTimeout(held.timer);
    const save = () => post({ type: "draft", draft: after });
    const heavy = after.attachments.some(({ kind }) => kind === "image");
    if (heavy && after.attachments === before.attachments) {
      held.timer = setTimeout(save, IMAGE_DELAY_MS);
    } else save();
  };

  useLayoutEffect(() => {
    const kept = held.draft.text;
    return listen((message) => {
      if (message.type === "compose") {
        change((old) =>
          attach({ ...old, text: joined(old.text, message.text) }, message.attachments),
        );
      } else if (message.type === "reset" && !held.restored) {
        held.restored = true;
        const { text, attachments } = message.draft;
        change((old) => {
          // VS Code's copy is the newer one, unless the extension added to it meanwhile.
          const stale = kept && !(old.text === kept && text.startsWith(kept));
          const typed = kept ? "" : old.text;
          return attach({ ...old, text: stale ? old.text : joined(text, typed) }, attachments);
        });
      }
    });
  }, []);

  return [draft, change];
}
