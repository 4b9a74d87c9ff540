/** What can keep Cowrite from running, each with the button that mends it. */

import * as vscode from "vscode";
import { BinaryProblem, chooseBinary, useBundled } from "./binary";
import type { Remedy } from "./shared/messages";

export const RESTART: Remedy = { id: "restart", label: "Restart" };
export const SIGN_IN: Remedy = { id: "signIn", label: "Sign in" };

export class Problem extends Error {
  constructor(
    message: string,
    readonly remedy: Remedy,
  ) {
    super(message);
  }
}

/** Throws unless Cowrite may start a process here. */
export function checkTrust(): void {
  if (!vscode.workspace.isTrusted) {
    const message =
      "Cowrite edits files and runs commands, so it needs a workspace that you trust.";
    throw new Problem(message, { id: "trust", label: "Manage Workspace Trust" });
  }
}

export function checkFolder(): void {
  if (!vscode.workspace.workspaceFolders?.some(({ uri }) => uri.scheme === "file")) {
    const message = "Cowrite works in a folder. Open one to start.";
    throw new Problem(message, { id: "openFolder", label: "Open Folder" });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function remedyOf(error: unknown): Remedy | undefined {
  return error instanceof Problem || error instanceof BinaryProblem ? error.remedy : undefined;
}

export async function applyRemedy(id: Remedy["id"]): Promise<void> {
  if (id === "useBundled") return useBundled();
  // A restart follows, since the user may have mended the file that the setting already names.
  if (id === "chooseBinary") await chooseBinary();
  const commands = {
    chooseBinary: "cowrite.restart",
    restart: "cowrite.restart",
    retry: "cowrite.restart",
    signIn: "cowrite.signIn",
    trust: "workbench.trust.manage",
    openFolder: "vscode.openFolder",
  };
  await vscode.commands.executeCommand(commands[id]);
}

/** Tells the user of a failure that has no place in the chat. */
export async function report(error: unknown): Promise<void> {
  const remedy = remedyOf(error);
  const buttons = remedy ? [remedy.label] : [];
  // A notification makes links of Markdown, even of `command:` ones.
  const chosen = await vscode.window.showErrorMessage(withoutLinks(messageOf(error)), ...buttons);
  if (chosen && remedy) await applyRemedy(remedy.id);
}

export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}
