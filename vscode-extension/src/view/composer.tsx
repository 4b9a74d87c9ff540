/** Where the prompt is written. It is there in every phase, so that a draft always has a home. */
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatState } from "../shared/messages";
import { type Suggestion, Suggestions, useCompletion } from "./completion";
import { Chip, Icon, IconButton } from "./controls";
import { attach, NO_DRAFT, useDraft } from "./draft";
import { post } from "./extension";
import { focusComposer, focusRequest } from "./focus";
import { readImage } from "./images";
import { PickerView, Usage } from "./settings";

export function Composer(props: {
  state: ChatState;
  /** Whether an approval or a question waits. */
  waiting: boolean;
  lastPrompt?: string;
  onSent: () => void;
}): VNode {
  const { state, waiting, lastPrompt, onSent } = props;
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, change] = useDraft();
  const [caret, setCaret] = useState(0);
  const [highlighted, setHighlighted] = useState(0);
  const [dismissed, setDismissed] = useState(false);
  const [droppedSelection, dropSelection] = useState<string>();
  const [refusal, setRefusal] = useState("");

  const completion = useCompletion(dismissed ? "" : draft.text.slice(0, caret), state.commands);
  const { word, suggestions } = completion;
  const active = Math.min(highlighted, suggestions.length - 1);
  const suggestion = suggestions[active];
  const selection = state.selection === droppedSelection ? undefined : state.selection;
  const working = state.phase.kind === "working";
  const written = draft.text.trim() !== "" || draft.attachments.length > 0;
  const sendable = written && state.phase.kind !== "problem";

  useLayoutEffect(() => dropSelection(undefined), [state.selection]);

  function send() {
    if (!sendable) return;
    change(() => NO_DRAFT);
    post({ type: "send", draft, withSelection: Boolean(selection) });
    setRefusal("");
    onSent();
    focusComposer();
  }

  function edited(element: HTMLTextAreaElement) {
    change((old) => ({ ...old, text: element.value }));
    setCaret(element.selectionStart);
    setHighlighted(0);
    setDismissed(false);
  }

  function accept({ text, attachment }: Suggestion) {
    if (!box.current) return;
    box.current.setRangeText(`${text} `, caret - word.length, caret, "end");
    edited(box.current);
    if (attachment) change((old) => attach(old, [attachment]));
  }

  /** Says whether the key was used. */
  function completionKey(key: string): boolean {
    if (!suggestion) return false;
    if (key === "ArrowDown" || key === "ArrowUp") {
      const step = key === "ArrowDown" ? 1 : suggestions.length - 1;
      setHighlighted((active + step) % suggestions.length);
    } else if (key === "Escape") setDismissed(true);
    // A command that is typed in full needs no second Enter.
    else if (key === "Enter" && !suggestion.attachment && suggestion.text === word) return false;
    else if (key !== "Enter" && key !== "Tab") return false;
    else if (!completion.stale) accept(suggestion);
    return true;
  }

  /** Says whether the key was used. */
  function promptKey({ key, repeat }: KeyboardEvent): boolean {
    if (key === "Enter") {
      // Enter may still be held down from an approval, which hands the focus back here.
      if (!repeat) send();
    } else if (key === "Escape" && working) {
      if (!repeat) post({ type: "stop" });
    } else if (key === "ArrowUp" && !draft.text) {
      if (!focusRequest() && lastPrompt) change((old) => ({ ...old, text: lastPrompt }));
    } else return false;
    return true;
  }

  function keyDown(event: KeyboardEvent) {
    if (event.isComposing || event.shiftKey || event.altKey) return;
    // With Ctrl or Cmd, a key belongs to VS Code's keybindings.
    if (event.ctrlKey || event.metaKey) return;
    if (completionKey(event.key) || promptKey(event)) event.preventDefault();
  }

  function takeFiles(event: Event, data: DataTransfer | null) {
    if (!data?.files.length) return;
    // Office programs copy a picture of the text along with it.
    if (data.types.includes("text/rtf") && data.types.includes("text/plain")) return;
    event.preventDefault();
    setRefusal("");
    for (const file of data.files) {
      readImage(file).then(
        (image) => change((old) => attach(old, [image])),
        (error: Error) => setRefusal(error.message),
      );
    }
  }

  function remove(index: number) {
    change((old) => ({ ...old, attachments: old.attachments.toSpliced(index, 1) }));
    focusComposer();
  }

  return (
    <div class="composer" onDrop={(event) => takeFiles(event, event.dataTransfer)}>
      {suggestion && <Suggestions suggestions={suggestions} active={active} onAccept={accept} />}
      {(selection || draft.attachments.length > 0) && (
        <ul class="chips" aria-label="Context">
          {selection && (
            <li class="chip selection" title="The editor's selection goes with the prompt">
              <Icon name="selection" />
              <span class="clipped">{selection}</span>
              <IconButton
                icon="close"
                label="Leave out the selection"
                onClick={() => {
                  dropSelection(selection);
                  focusComposer();
                }}
              />
            </li>
          )}
          {draft.attachments.map((attachment, index) => (
            <Chip key={index} attachment={attachment} onRemove={() => remove(index)} />
          ))}
        </ul>
      )}
      <textarea
        id="message"
        ref={box}
        rows={3}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={suggestion && "suggestions"}
        aria-activedescendant={suggestion && `suggestion-${active}`}
        placeholder={placeholder(working, waiting)}
        value={draft.text}
        onInput={(event) => edited(event.currentTarget)}
        onKeyDown={keyDown}
        onKeyUp={(event) => setCaret(event.currentTarget.selectionStart)}
        onClick={(event) => setCaret(event.currentTarget.selectionStart)}
        onBlur={() => setDismissed(true)}
        onPaste={(event) => takeFiles(event, event.clipboardData)}
      />
      {refusal && (
        <p class="invalid small" role="alert">
          {refusal}
        </p>
      )}
      <div class="toolbar">
        <div class="pickers">
          {state.pickers.map((picker) => (
            <PickerView key={picker.id} {...picker} />
          ))}
          {state.usage && <Usage {...state.usage} />}
        </div>
        {working && (
          <button
            class="button square"
            aria-label="Stop"
            title="Stop (Escape)"
            onClick={() => {
              post({ type: "stop" });
              focusComposer();
            }}
          >
            <Icon name="debug-stop" />
          </button>
        )}
        {(written || !working) && (
          <button
            class="button square primary"
            aria-label="Send"
            title={working ? "Steer the running turn (Enter)" : "Send (Enter)"}
            disabled={!sendable}
            onClick={send}
          >
            <Icon name="arrow-up" />
          </button>
        )}
      </div>
    </div>
  );
}

function placeholder(working: boolean, waiting: boolean): string {
  if (waiting) return "Press ↑ to answer, or write to steer";
  return working ? "Write to steer, or press Escape to stop" : "Ask Cowrite, or type @ or /";
}
