/** Joins the session to its view, and does what the user asks for in either. */

import * as vscode from "vscode";
import { Diffs } from "../editor/diffs";
import { applyRemedy, report } from "../problems";
import type { ApprovalOption, Draft, FromView } from "../shared/messages";
import type { Status } from "../status";
import { Attention } from "./attention";
import { Board } from "./board";
import { joinDrafts } from "./content";
import { pickChat } from "./history";
import { openFile, openLink } from "./links";
import { Mentions } from "./mentions";
import { Panel } from "./panel";
import { selection } from "./selection";
import { Session } from "./session";
import type { ChatAddress, Store } from "./store";

export interface Services {
  extension: vscode.Uri;
  log: vscode.LogOutputChannel;
  status: Status;
  store: Store;
  binary: () => Promise<string>;
  findSymbols: (query: string) => Promise<vscode.SymbolInformation[]>;
}

export class Chat {
  readonly session: Session;
  readonly panel: Panel;
  readonly #board = new Board(() => this.#redraw());
  readonly #diffs = new Diffs();
  readonly #store: Store;
  readonly #mentions: Mentions;
  readonly #attention: Attention;
  readonly #owned: vscode.Disposable;

  constructor({ extension, log, status, store, binary, findSymbols }: Services) {
    const attend = () => this.#attention.update();
    const attendToTabs = () => this.session.approvals.waiting.length > 0 && attend();
    const receive = (message: FromView) => void this.#receive(message).catch(report);
    this.#store = store;
    this.#mentions = new Mentions(findSymbols);
    this.session = new Session(this.#board, store, this.#diffs, binary, log);
    this.panel = new Panel(extension, receive, attend);
    this.#attention = new Attention(this.#board, this.session.approvals, this.panel, status);
    this.#board.listen((change) => {
      this.panel.post(change);
      if (change.type === "state" && (change.state.phase ?? change.state.questions)) attend();
    });
    this.#owned = vscode.Disposable.from(
      this.#diffs,
      this.session.approvals,
      this.session.approvals.onDidChange(attend),
      this.session.onDidCrash((problem) => this.panel.isVisible || report(problem)),
      vscode.window.tabGroups.onDidChangeTabs(attendToTabs),
      vscode.window.tabGroups.onDidChangeTabGroups(attendToTabs),
      vscode.window.onDidChangeActiveTextEditor(() => this.#showSelection()),
      vscode.window.onDidChangeTextEditorSelection(() => this.#showSelection()),
    );
    this.#showSelection();
  }

  attach(view: vscode.WebviewView): void {
    void this.session.wake();
    this.panel.attach(view);
  }

  focus(): Promise<void> {
    return this.panel.focus(this.session.approvals.waiting.length > 0 ? "approval" : "composer");
  }

  /** Adds to the draft. */
  async compose(addition: Draft): Promise<void> {
    this.#addToDraft(addition);
    await this.panel.focus("composer");
  }

  /** Sends a prompt, and leaves the draft alone. */
  async ask(prompt: Draft): Promise<void> {
    await this.panel.focus("composer");
    void this.#send(prompt);
  }

  /** With no address, a new chat. */
  async open(address?: ChatAddress): Promise<void> {
    if (this.session.isWorking) {
      const question = "Cowrite is still working. Stop it and leave this chat?";
      if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Stop"))) return;
    }
    await Promise.all([this.session.open(address), this.panel.focus("composer")]);
  }

  async reopen(): Promise<void> {
    const address = await pickChat(await this.session.list(), this.#store.kept.chat);
    if (address) await this.open(address);
  }

  /** Answers the approval whose diff is in front, or else the one that has waited longest. */
  async decide(kind: ApprovalOption["kind"]): Promise<void> {
    const { inFront, waiting } = this.session.approvals;
    const call = inFront ?? waiting[0];
    if (!call) return;
    const option = call.approval?.find((it) => it.kind === kind);
    if (!option) throw new Error("This call can only be allowed once, or rejected.");
    const reason = kind === "reject_once" ? await askForReason(call.title) : "";
    if (reason !== undefined) this.session.approvals.decide(call.id, option.id, reason);
  }

  async close(): Promise<void> {
    await Promise.all([this.session.close(), this.#store.written()]);
    this.#owned.dispose();
  }

  async #receive(message: FromView): Promise<void> {
    switch (message.type) {
      case "ready":
        return this.#redraw();
      case "draft":
        return this.#store.keep({ draft: message.draft, revision: message.revision });
      case "send": {
        const selected = message.withSelection ? selection() : undefined;
        this.#store.keep({ draft: { text: "", attachments: [] } });
        const attachments = selected ? [selected] : [];
        return this.#send(joinDrafts(message.draft, { text: "", attachments }), message.draft);
      }
      case "stop":
        return this.session.stop();
      case "pick":
        return this.session.pick(message.picker, message.value);
      case "decide":
        return this.session.approvals.decide(message.call, message.option, message.reason);
      case "answer":
        return this.session.questions.answer(message.question, message.answers);
      case "findMentions": {
        const mentions = await this.#mentions.find(message.query);
        return this.panel.post({ type: "mentions", query: message.query, mentions });
      }
      case "openFile":
        return openFile(message.path, message.line);
      case "openLink":
        return openLink(message.href, this.#store.kept.chat?.cwd);
      case "openDiff": {
        const call = this.#board.call(message.call);
        return call && this.#diffs.show(call.id, call.title, call.diffs);
      }
      case "openChanges": {
        const { path } = message;
        const diffs = this.session.changes.diffs.filter((diff) => !path || diff.path === path);
        return this.#diffs.show(`changes ${path ?? ""}`, "Cowrite's changes", diffs);
      }
      case "undoChanges":
        return this.session.undo();
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "remedy":
        return applyRemedy(message.id);
    }
  }

  /** `typed` is what returns to the draft if the prompt comes to nothing. */
  async #send(prompt: Draft, typed = prompt): Promise<void> {
    if (!(await this.session.send(prompt))) this.#addToDraft(typed);
  }

  #addToDraft(addition: Draft): void {
    this.#store.keep({ draft: joinDrafts(this.#store.kept.draft, addition) });
    this.panel.post({ type: "compose", ...addition });
  }

  #redraw(): void {
    const { draft, revision } = this.#store.kept;
    this.panel.post({ type: "reset", ...this.#board.snapshot(), draft, revision });
  }

  #showSelection(): void {
    // Empty, because JSON would drop an undefined value, and the view would keep the old one.
    const label = selection()?.label ?? "";
    if (label !== this.#board.state.selection) this.#board.set({ selection: label });
  }
}

async function askForReason(title: string): Promise<string | undefined> {
  return vscode.window.showInputBox({
    title: `Reject: ${title}`,
    placeHolder: "What should Cowrite do instead? With no reason, the turn ends.",
    ignoreFocusOut: true,
  });
}
