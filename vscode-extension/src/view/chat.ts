/** Folds the extension's messages into what is drawn, once a frame however fast they come. */
import { useLayoutEffect, useState } from "preact/hooks";
import type { Call, ChatState, Entry, ToView } from "../shared/messages";
import { listen } from "./extension";

export interface Chat {
  /** An entry is replaced when it changes, so that identity says what to draw again. */
  entries: Entry[];
  state: ChatState;
  /** Counts resets. Folds and the scroll position belong to one generation. */
  generation: number;
  focus?: { target: "composer" | "approval" };
}

const STARTING: Chat = {
  entries: [],
  generation: 0,
  state: {
    phase: { kind: "starting" },
    pickers: [],
    commands: [],
    plan: [],
    questions: [],
    changes: [],
  },
};

function fold(chat: Chat, message: ToView): Chat {
  const { entries } = chat;
  switch (message.type) {
    case "reset":
      return {
        ...chat,
        entries: message.entries,
        state: message.state,
        generation: chat.generation + 1,
      };
    case "upsert": {
      const { entry } = message;
      const index = entries.findLastIndex(({ id }) => id === entry.id);
      return { ...chat, entries: index < 0 ? [...entries, entry] : entries.with(index, entry) };
    }
    case "append": {
      const index = entries.findLastIndex(({ id }) => id === message.id);
      const entry = entries[index];
      if (!entry) return chat;
      const longer =
        entry.kind === "call"
          ? { ...entry, output: entry.output + message.text }
          : { ...entry, text: entry.text + message.text };
      return { ...chat, entries: entries.with(index, longer) };
    }
    case "state":
      return { ...chat, state: { ...chat.state, ...message.state } };
    case "focus":
      return { ...chat, focus: { target: message.target } };
    default:
      return chat;
  }
}

export function useChat(): Chat {
  const [drawn, draw] = useState(STARTING);
  useLayoutEffect(() => {
    let chat = STARTING;
    let frame = 0;
    return listen((message) => {
      chat = fold(chat, message);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => draw(chat));
    });
  }, []);
  return drawn;
}

export function awaitsApproval(entry: Entry): entry is Call {
  return entry.kind === "call" && Boolean(entry.approval);
}
