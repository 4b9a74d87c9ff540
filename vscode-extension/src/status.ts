/** Cowrite's item in the status bar. */

import * as vscode from "vscode";
import type { Phase } from "./shared/messages";

export class Status implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);

  constructor() {
    this.#item.name = "Cowrite";
    this.#item.command = "cowrite.focusChat";
    this.show({ kind: "ready" }, 0);
    this.#item.show();
  }

  /** `waiting` counts the approvals and questions that wait for the user. */
  show(phase: Phase, waiting: number): void {
    if (waiting > 0) return this.#draw("bell-dot", "Waiting for you", "warningBackground");
    switch (phase.kind) {
      case "problem":
        return this.#draw("warning", phase.message);
      case "welcome":
        return this.#draw("account", "Sign in to start");
      case "starting":
        return this.#draw("loading~spin", "Starting");
      case "working":
        return this.#draw("loading~spin", "Working");
      case "ready":
        return this.#draw("comment-discussion", "Open the chat");
    }
  }

  dispose(): void {
    this.#item.dispose();
  }

  #draw(icon: string, note: string, colour?: "warningBackground"): void {
    this.#item.text = `$(${icon}) Cowrite`;
    this.#item.tooltip = note;
    this.#item.accessibilityInformation = { label: `Cowrite: ${note}` };
    this.#item.backgroundColor = colour && new vscode.ThemeColor(`statusBarItem.${colour}`);
  }
}
