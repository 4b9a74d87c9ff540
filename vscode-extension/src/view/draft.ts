/** The unsent prompt. The view owns it while it lives, and the extension and VS Code keep copies. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Attachment, Draft, SavedDraft } from "../shared/messages";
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

/** The `saved` text, with what was typed over an older copy while it was on its way. */
function caughtUp(saved: string, older: string, typed: string): string {
  if (saved === older) return typed;
  return joined(saved, typed.startsWith(older) ? typed.slice(older.length) : typed);
}

export type ChangeDraft = (change: (draft: Draft) => Draft) => void;

export function useDraft(): [Draft, ChangeDraft] {
  const [kept] = useState(keptText);
  const [draft, setDraft] = useState<Draft>({ text: kept.text, attachments: [] });
  const held = useRef({ draft, revision: kept.revision, restored: false, timer: 0 }).current;

  const change: ChangeDraft = (next) => {
    const before = held.draft;
    const after = (held.draft = next(before));
    const revision = ++held.revision;
    setDraft(after);
    keepText({ text: after.text, revision });
    // Until the extension's copy has arrived, saving would overwrite it.
    if (!held.restored) return;
    clearTimeout(held.timer);
    const save = () => post({ type: "draft", draft: after, revision });
    const heavy = after.attachments.some(({ kind }) => kind === "image");
    if (heavy && after.attachments === before.attachments) {
      held.timer = setTimeout(save, IMAGE_DELAY_MS);
    } else save();
  };

  const restore = ({ draft: saved, revision }: SavedDraft) => {
    held.restored = true;
    held.revision = Math.max(held.revision, revision);
    const missedKeys = kept.text !== "" && kept.revision > revision;
    change((old) => {
      const text = missedKeys ? old.text : caughtUp(saved.text, kept.text, old.text);
      return attach({ ...old, text }, saved.attachments);
    });
  };

  useLayoutEffect(
    () =>
      listen((message) => {
        if (message.type === "compose") {
          change((old) =>
            attach({ ...old, text: joined(old.text, message.text) }, message.attachments),
          );
        } else if (message.type === "reset" && !held.restored) restore(message);
      }),
    [],
  );

  return [draft, change];
}
