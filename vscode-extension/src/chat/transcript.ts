/** Folds the agent's updates onto the board, live and replayed alike. */

import type * as acp from "@agentclientprotocol/sdk";
import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import type { Call, Draft, Picker, Remedy } from "../shared/messages";
import type { Board } from "./board";
import type { Changes } from "./changes";
import { joinDrafts, toDraft } from "./content";

const CLEAR_SCREEN = "\x1b[2J";

/** What a call's `_meta` holds for a client that advertises `terminal_output`. */
interface TerminalMeta {
  terminal_output?: { data: string };
  terminal_exit?: { exit_code: number | null };
}

export class Transcript {
  /** The message that the last entry is a part of. */
  #message?: string | null;

  constructor(
    private readonly board: Board,
    private readonly changes: Changes,
    private readonly label: (path: string) => string,
  ) {}

  fold(update: acp.SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        return this.#replayPrompt(update);
      case "agent_message_chunk":
        return this.#stream("message", update);
      case "agent_thought_chunk":
        return this.#stream("thought", update);
      case "tool_call":
      case "tool_call_update":
        return void this.call(update);
      case "plan":
        return this.board.set({
          plan: update.entries.map(({ content, status }) => ({ text: content, status })),
        });
      case "usage_update":
        return this.board.set({
          usage: { used: update.used, size: update.size, cost: update.cost ?? undefined },
        });
      case "config_option_update":
        return this.offer(update.configOptions);
      case "available_commands_update":
        return this.board.set({
          commands: update.availableCommands.map(({ name, description, input }) => {
            return { name, description, hint: input?.hint };
          }),
        });
    }
  }

  prompt(draft: Draft): void {
    this.changes.show([]);
    this.board.put({ kind: "prompt", id: randomUUID(), ...draft });
  }

  notice(severity: "info" | "error", text: string, remedy?: Remedy): void {
    this.board.put({ kind: "notice", id: randomUUID(), severity, text, remedy });
  }

  offer(options: acp.SessionConfigOption[]): void {
    this.board.set({ pickers: options.flatMap(toPicker) });
  }

  call(update: acp.ToolCallUpdate): Call {
    const known = this.board.call(update.toolCallId);
    const call = known ?? blankCall(update.toolCallId);
    const before = { ...call };
    call.title = update.title ?? call.title;
    call.tool = update.kind ?? call.tool;
    call.status = update.status ?? call.status;
    if (update.locations) {
      call.links = update.locations.map(({ path, line }) => {
        return { path, label: this.label(path), line: line ?? undefined };
      });
    }
    if (update.content) this.#fill(call, update.content);

    const { terminal_output: output, terminal_exit: exit } = (update._meta ?? {}) as TerminalMeta;
    const screens = output?.data.split(CLEAR_SCREEN) ?? [];
    if (screens.length > 1) call.output = "";
    if (exit) call.exitCode = exit.exit_code ?? undefined;
    const isOnlyOutput =
      screens.length === 1 && call.status === before.status && call.text === before.text;
    if (!known || !isOnlyOutput) this.board.put(call);
    const added = stripVTControlCharacters(screens.at(-1) ?? "").replaceAll("\r\n", "\n");
    if (added) this.board.append(call, added);

    if (call.status === "completed" && before.status !== "completed") this.changes.add(call.diffs);
    return call;
  }

  /** Nobody is left to finish them. */
  abandonCalls(): void {
    for (const entry of this.board.snapshot().entries) {
      if (entry.kind === "call" && entry.status !== "completed") {
        this.call({ toolCallId: entry.id, status: "failed" });
      }
    }
  }

  #fill(call: Call, content: acp.ToolCallContent[]): void {
    const texts = content.flatMap((item) =>
      item.type === "content" && item.content.type === "text" ? [item.content.text] : [],
    );
    call.text = texts.join("\n\n");
    call.diffs = content
      .filter((item) => item.type === "diff")
      .map(({ path, oldText = null, newText }) => {
        return { path, label: this.label(path), oldText, newText };
      });
  }

  #replayPrompt({ content, messageId }: acp.ContentChunk): void {
    const last = this.board.last;
    if (last?.kind === "prompt" && messageId === this.#message) {
      this.board.put(Object.assign(last, joinDrafts(last, toDraft(content))));
    } else {
      this.prompt(toDraft(content));
    }
    this.#message = messageId;
  }

  #stream(kind: "message" | "thought", { content, messageId }: acp.ContentChunk): void {
    if (content.type !== "text") return;
    const last = this.board.last;
    if (last?.kind === kind && messageId === this.#message) this.board.append(last, content.text);
    else this.board.put({ kind, id: randomUUID(), text: content.text.replace(/^\n+/, "") });
    this.#message = messageId;
  }
}

function blankCall(id: string): Call {
  const content = { links: [], text: "", diffs: [], output: "" };
  return { kind: "call", id, title: "", tool: "other", status: "pending", ...content };
}

function toPicker(option: acp.SessionConfigOption): Picker[] {
  if (option.type !== "select") return [];
  const choice = ({ value, name, description }: acp.SessionConfigSelectOption, group?: string) => {
    return { value, name, description: description ?? undefined, group };
  };
  const choices = option.options.flatMap((it) =>
    "group" in it ? it.options.map((member) => choice(member, it.name)) : [choice(it)],
  );
  return [{ id: option.id, name: option.name, value: option.currentValue, choices }];
}
