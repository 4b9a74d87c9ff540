/** Keeps the status bar, the view's badge and the keybindings in step with what the chat needs. */

import * as vscode from "vscode";
import { withoutLinks } from "../problems";
import type { Status } from "../status";
import type { Approvals } from "./approvals";
import type { Board } from "./board";
import type { Panel } from "./panel";

export class Attention {
  #announced = new Set<string>();

  constructor(
    private readonly board: Board,
    private readonly approvals: Approvals,
    private readonly panel: Panel,
    private readonly status: Status,
  ) {}

  update(): void {
    const { phase, questions } = this.board.state;
    const calls = this.approvals.waiting;
    const waiting = [
      ...calls.map(({ id, title }) => ({ id, text: `Cowrite needs your approval: ${title}` })),
      ...questions.map(({ id, message }) => ({ id, text: `Cowrite asks: ${message}` })),
    ];
    this.status.show(phase, waiting.length);
    this.panel.setBadge(waiting.length, `${waiting.length} waiting for you`);
    setContext("cowrite.awaitingApproval", calls.length > 0);
    setContext("cowrite.approvalInFront", this.approvals.inFront !== undefined);
    setContext("cowrite.working", phase.kind === "working");

    if (this.panel.isVisible) return;
    const fresh = waiting.find(({ id }) => !this.#announced.has(id));
    this.#announced = new Set(waiting.map(({ id }) => id));
    if (fresh) void this.#announce(fresh.text);
  }

  /** It has no button to allow, since a notification cannot show what would be allowed. */
  async #announce(text: string): Promise<void> {
    if (!vscode.workspace.getConfiguration("cowrite").get("notifyOnApproval", true)) return;
    if (await vscode.window.showInformationMessage(withoutLinks(text), "Show")) {
      await this.panel.focus("approval");
    }
  }
}

function setContext(key: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", key, value);
}
