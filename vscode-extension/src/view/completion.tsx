/** Completes a slash command at the start of the prompt, and an `@` mention anywhere in it. */
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Attachment, ChatState, Mention } from "../shared/messages";
import { Icon } from "./controls";
import { listen, post } from "./extension";

export interface Suggestion {
  icon?: string;
  label: string;
  detail: string;
  /** Replaces the word that ends at the caret. */
  text: string;
  attachment?: Attachment;
}

export interface Completion {
  word: string;
  suggestions: Suggestion[];
  /** The suggestions still answer an earlier word. */
  stale: boolean;
}

export function useCompletion(beforeCaret: string, commands: ChatState["commands"]): Completion {
  const word = /^\/\S*$|(?<=^|\s)@\S*$/.exec(beforeCaret)?.[0] ?? "";
  const query = word.startsWith("@") ? word.slice(1) : undefined;
  const [found, setFound] = useState<{ query: string; mentions: Mention[] }>();

  useLayoutEffect(() => {
    if (query === undefined) return setFound(undefined);
    post({ type: "findMentions", query });
    return listen((message) => {
      if (message.type === "mentions" && message.query === query) setFound(message);
    });
  }, [query]);

  if (query !== undefined) {
    const suggestions = (found?.mentions ?? []).map(({ kind, detail, attachment }) => ({
      icon: kind === "file" ? "file" : "symbol-method",
      label: attachment.label,
      detail,
      text: `@${attachment.label}`,
      attachment,
    }));
    return { word, suggestions, stale: found?.query !== query };
  }
  const typed = word.slice(1).toLowerCase();
  const rank = (name: string) => (name === typed ? 0 : name.startsWith(typed) ? 1 : 2);
  const suggestions = (word ? commands : [])
    .filter(({ name }) => name.toLowerCase().includes(typed))
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, description, hint }) => ({
      label: hint ? `/${name} ${hint}` : `/${name}`,
      detail: description,
      text: `/${name}`,
    }));
  return { word, suggestions, stale: false };
}

export function Suggestions(props: {
  suggestions: Suggestion[];
  active: number;
  onAccept: (suggestion: Suggestion) => void;
}): VNode {
  const { suggestions, active, onAccept } = props;
  useLayoutEffect(() => {
    document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <ul
      id="suggestions"
      role="listbox"
      aria-label="Suggestions"
      // The text box keeps the focus.
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, index) => (
        <li
          key={index}
          id={`suggestion-${index}`}
          role="option"
          aria-selected={index === active}
          title={suggestion.detail}
          onClick={() => onAccept(suggestion)}
        >
          {suggestion.icon && <Icon name={suggestion.icon} />}
          <span class="clipped">{suggestion.label}</span>
          <span class="clipped detail">{suggestion.detail}</span>
        </li>
      ))}
    </ul>
  );
}
