/**
 * The open conversation, and the agent that serves it.
 *
 * Opening, restarting and closing happen one at a time, and a prompt waits for them.
 */

import * as acp from "@agentclientprotocol/sdk";
import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { Agent, type Listener } from "../agent/agent";
import type { Diffs } from "../editor/diffs";
import { messageOf, Problem, remedyOf, RESTART, SIGN_IN } from "../problems";
import type { Draft, Phase } from "../shared/messages";
import { Approvals } from "./approvals";
import type { Board } from "./board";
import { Changes } from "./changes";
import { toBlocks } from "./content";
import { currentFolder, folders, label } from "./paths";
import { Questions } from "./questions";
import type { ChatAddress, Store } from "./store";
import { Transcript } from "./transcript";

const AUTH_REQUIRED = -32000;
const NOT_FOUND = -32002;
/** After a reload, the last window's agent takes a moment to let go of the session. */
const LOAD_PAUSES_MS = [250, 500, 1000, 2000];

/** How the agent's reply starts when an undo would lose the user's typing. */
const UNDO_REFUSED = "Nothing was changed";

const ENDINGS: Partial<Record<acp.StopReason, string>> = {
  cancelled: "Stopped.",
  refusal: "The model declined to go on.",
};

export class Session {
  readonly approvals: Approvals;
  readonly questions: Questions;
  readonly changes: Changes;
  readonly #crashed = new vscode.EventEmitter<Problem>();
  readonly onDidCrash = this.#crashed.event;
  readonly #transcript: Transcript;
  #agent?: Agent;
  #sessionId?: string;
  #problem?: Phase;
  /** Unset until the chat is first needed. */
  #queue?: Promise<void>;
  #queued = 0;
  #prompts = 0;
  /** The workspace or the credentials changed during a turn. */
  #isStale = false;

  constructor(
    private readonly board: Board,
    private readonly store: Store,
    diffs: Diffs,
    private readonly binary: () => Promise<string>,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.approvals = new Approvals(board, diffs);
    this.questions = new Questions(board);
    this.changes = new Changes(board);
    this.#transcript = new Transcript(board, this.changes, label);
  }

  get isWorking(): boolean {
    return this.#prompts > 0;
  }

  /** Brings back the last chat, the first time that it is called. */
  wake(): Promise<void> {
    return this.#queue ?? this.#enqueue(() => this.#open(this.store.kept.chat));
  }

  /** With no address, a new chat. */
  open(address?: ChatAddress): Promise<void> {
    return this.#enqueue(() => this.#open(address));
  }

  async restart(): Promise<void> {
    if (!this.#queue) return;
    await this.#enqueue(async () => {
      await this.close();
      await this.#open(this.store.kept.chat);
    });
  }

  /** Restarts, but lets a running turn end first. */
  async refresh(): Promise<void> {
    this.#isStale = this.isWorking;
    if (!this.#isStale) await this.restart();
  }

  async close(): Promise<void> {
    const agent = this.#agent;
    this.stop();
    this.#agent = this.#sessionId = undefined;
    await agent?.stop();
  }

  /** Starts a turn, or steers the running one. False means that the prompt came to nothing. */
  async send(draft: Draft): Promise<boolean> {
    await this.wake();
    const [agent, sessionId] = [this.#agent, this.#sessionId];
    if (!agent || !sessionId) return false;
    this.#transcript.prompt(draft);
    const entries = this.board.size;
    const isShown = () => this.#sessionId === sessionId && !agent.isGone;
    this.#prompts += 1;
    this.#showPhase();
    try {
      const prompt = toBlocks(draft);
      const { stopReason } = await agent.rpc.request("session/prompt", { sessionId, prompt });
      const ending = ENDINGS[stopReason];
      if (ending && isShown() && this.#prompts === 1) this.#transcript.notice("info", ending);
      return true;
    } catch (error) {
      const wasAnswered = this.board.size > entries;
      if (isShown()) this.#complain(error);
      return wasAnswered;
    } finally {
      this.#prompts -= 1;
      if (!this.isWorking) this.#dropRequests();
      this.#showPhase();
      if (this.#isStale) void this.refresh();
    }
  }

  stop(): void {
    const sessionId = this.#sessionId;
    // The cancel goes first, or the agent would take a dropped approval for a rejection.
    if (sessionId && this.isWorking) {
      this.#agent?.rpc.notify("session/cancel", { sessionId }).catch(this.#note);
    }
    this.#dropRequests();
  }

  async pick(configId: string, value: string): Promise<void> {
    await this.wake();
    const [agent, sessionId] = [this.#agent, this.#sessionId];
    if (!agent || !sessionId) return;
    try {
      const reply = await agent.rpc.request<acp.SetSessionConfigOptionResponse>(
        "session/set_config_option",
        { sessionId, configId, value },
      );
      this.#transcript.offer(reply.configOptions);
    } catch (error) {
      this.#complain(error);
      this.board.set({ pickers: this.board.state.pickers });
    }
  }

  async undo(): Promise<void> {
    const diffs = this.changes.diffs;
    // A second click must not take back the turn before, nor a click in mid-turn unseen edits.
    if (diffs.length === 0 || this.isWorking) return;
    this.changes.show([]);
    const wasTaken = await this.send({ text: "/undo", attachments: [] });
    const reply = this.board.last;
    const wasRefused = reply?.kind === "message" && reply.text.startsWith(UNDO_REFUSED);
    if (!wasTaken || wasRefused) this.changes.show(diffs);
  }

  /** The chats of every folder in the workspace, newest first. */
  async list(): Promise<acp.SessionInfo[]> {
    await this.wake();
    const agent = await this.#connect();
    const all: acp.SessionInfo[] = [];
    for (const cwd of folders()) {
      let cursor: string | null | undefined;
      do {
        const page: acp.ListSessionsResponse = await agent.rpc.request("session/list", {
          cwd,
          cursor,
        });
        all.push(...page.sessions.filter(({ title }) => title));
        cursor = page.nextCursor;
      } while (cursor);
    }
    return all.sort((a, b) => (b.updatedAt ?? "").localeCompare(a.updatedAt ?? ""));
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    this.#queued += 1;
    this.#showPhase();
    this.#queue = (this.#queue ?? Promise.resolve()).then(async () => {
      this.#problem = undefined;
      await work().catch((error: unknown) => this.#fail(error));
      this.#queued -= 1;
      this.#showPhase();
    });
    return this.#queue;
  }

  async #connect(): Promise<Agent> {
    if (this.#agent && !this.#agent.isGone) return this.#agent;
    await this.close();
    const agent = new Agent(await this.binary(), this.#listener, this.log);
    this.#agent = agent;
    await agent.initialize();
    return agent;
  }

  async #open(address?: ChatAddress): Promise<void> {
    const agent = await this.#connect();
    const previous = this.#sessionId;
    this.stop();
    this.#sessionId = undefined;
    if (previous) await agent.rpc.request("session/close", { sessionId: previous });

    const isHere = address && folders().includes(address.cwd);
    const chat = await this.board.rebuild(async () => {
      this.changes.show([]);
      return isHere && (await this.#load(agent, address)) ? address : this.#create(agent);
    });
    this.store.keep({ chat });
    this.board.set({ folder: folders().length > 1 ? basename(chat.cwd) : undefined });
  }

  async #create(agent: Agent): Promise<ChatAddress> {
    const cwd = currentFolder() ?? "";
    const { sessionId, configOptions } = await agent.rpc.request("session/new", roots(cwd));
    this.#sessionId = sessionId;
    this.#transcript.offer(configOptions ?? []);
    return { sessionId, cwd };
  }

  /** False if the session has been deleted. */
  async #load(agent: Agent, address: ChatAddress, pauses = LOAD_PAUSES_MS): Promise<boolean> {
    const { sessionId, cwd } = address;
    this.#sessionId = sessionId;
    try {
      const loaded = await agent.rpc.request("session/load", { sessionId, ...roots(cwd) });
      this.#transcript.offer(loaded.configOptions ?? []);
      return true;
    } catch (error) {
      this.#sessionId = undefined;
      if (hasCode(error, NOT_FOUND)) return false;
      const [wait, ...rest] = pauses;
      if (wait === undefined || !messageOf(error).includes("another Cowrite process")) throw error;
      await pause(wait);
      return this.#load(agent, address, rest);
    }
  }

  readonly #listener: Listener = {
    update: ({ sessionId, update }) => {
      if (sessionId !== this.#sessionId) return;
      this.#transcript.fold(update);
      if (update.sessionUpdate === "config_option_update") this.#showPhase();
    },
    approve: async ({ sessionId, toolCall, options }, withdrawn) =>
      sessionId === this.#sessionId
        ? this.approvals.ask(this.#transcript.call(toolCall), options, withdrawn)
        : { outcome: { outcome: "cancelled" } },
    ask: (request, withdrawn) => this.questions.ask(request, withdrawn),
    visited: (id) => this.questions.visited(id),
    crashed: (cause) => {
      this.#agent = this.#sessionId = undefined;
      this.#dropRequests();
      const message = `Cowrite stopped unexpectedly (${cause}). Restart to go on with this chat.`;
      const problem = new Problem(message, RESTART);
      this.#transcript.abandonCalls();
      this.#fail(problem);
      this.#crashed.fire(problem);
    },
  };

  #dropRequests(): void {
    this.approvals.cancelAll();
    this.questions.cancelAll();
  }

  readonly #note = (error: unknown): void => this.log.error(messageOf(error));

  /** For a failure that leaves the chat usable. */
  #complain(error: unknown): void {
    const remedy = hasCode(error, AUTH_REQUIRED) ? SIGN_IN : undefined;
    this.#transcript.notice("error", messageOf(error), remedy);
  }

  #fail(error: unknown): void {
    this.#note(error);
    const remedy = remedyOf(error) ?? { id: "retry", label: "Try again" };
    this.#problem = { kind: "problem", message: messageOf(error), remedy };
    this.#showPhase();
  }

  #showPhase(): void {
    this.board.set({ phase: this.#phase() });
  }

  #phase(): Phase {
    if (this.#queued > 0) return { kind: "starting" };
    if (this.#problem) return this.#problem;
    if (this.isWorking) return { kind: "working" };
    return {
      kind: this.board.state.pickers.some(({ id }) => id === "model") ? "ready" : "welcome",
    };
  }
}

function roots(cwd: string): acp.NewSessionRequest {
  const additionalDirectories = folders().filter((folder) => folder !== cwd);
  return { cwd, additionalDirectories, mcpServers: [] };
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof acp.RequestError && error.code === code;
}
