/** The commands in the palette and the menus, and the quick fix. */

import * as vscode from "vscode";
import { fileAttachment } from "./chat/paths";
import { attach, selectionOrFile } from "./chat/selection";
import type { Cowrite } from "./cowrite";
import { report } from "./problems";

type Command = (cowrite: Cowrite, ...given: unknown[]) => Promise<void> | void;

const COMMANDS: Record<string, Command> = {
  newChat: ({ chat }) => chat.open(),
  focusChat: ({ chat }) => chat.focus(),
  history: ({ chat }) => chat.reopen(),
  addSelection: ({ chat }) => chat.compose({ text: "", attachments: [selectionOrFile()] }),
  addFile: ({ chat }, clicked, selected) => {
    const files = [selected ?? clicked].flat().filter((it) => it instanceof vscode.Uri);
    return chat.compose({ text: "", attachments: files.map((it) => fileAttachment(it.fsPath)) });
  },
  explain: ({ chat }) => chat.ask({ text: "Explain this code.", attachments: [selectionOrFile()] }),
  fixProblem,
  reviewChanges: ({ chat }) => chat.ask({ text: "/review", attachments: [] }),
  impact: async (cowrite) => (await cowrite.graph()).showImpact(),
  callers: async (cowrite) => (await cowrite.graph()).showCallers(),
  showMap: async (cowrite) => (await cowrite.graph()).showMap(),
  allowOnce: ({ chat }) => chat.decide("allow_once"),
  allowAlways: ({ chat }) => chat.decide("allow_always"),
  reject: ({ chat }) => chat.decide("reject_once"),
  stop: ({ chat }) => chat.session.stop(),
  signIn: (cowrite) => cowrite.signIn(),
  restart: (cowrite) => cowrite.restart(),
  showLog: ({ log }) => log.show(),
};

export async function runCommand(cowrite: Cowrite, id: string, given: unknown[]): Promise<void> {
  try {
    await COMMANDS[id.replace("cowrite.", "")]?.(cowrite, ...given);
  } catch (error) {
    void report(error);
  }
}

export function registerQuickFix(): vscode.Disposable {
  return vscode.languages.registerCodeActionsProvider(
    { scheme: "file" },
    { provideCodeActions: (document, _, context) => offerFix(document, context.diagnostics) },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );
}

function offerFix(
  document: vscode.TextDocument,
  diagnostics: readonly vscode.Diagnostic[],
): vscode.CodeAction[] {
  const problems = diagnostics.filter(isProblem);
  if (problems.length === 0 || !vscode.workspace.isTrusted) return [];
  const action = new vscode.CodeAction("Fix with Cowrite", vscode.CodeActionKind.QuickFix);
  action.diagnostics = problems;
  action.command = {
    command: "cowrite.fixProblem",
    title: action.title,
    arguments: [document.uri, problems],
  };
  return [action];
}

/** The quick fix names the file and its problems. Otherwise they are those of the selected lines. */
async function fixProblem({ chat }: Cowrite, file?: unknown, given?: unknown): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const isQuickFix = file instanceof vscode.Uri && Array.isArray(given);
  const document = isQuickFix ? await vscode.workspace.openTextDocument(file) : editor?.document;
  const problems = isQuickFix ? (given as vscode.Diagnostic[]) : editor && selectedProblems(editor);
  if (!document || !problems?.length) {
    throw new Error("Put the cursor on a line with an error or a warning, and try again.");
  }
  const range = problems.map((it) => it.range).reduce((all, next) => all.union(next));
  const list = problems.map(
    ({ range, source, message }) =>
      `- Line ${range.start.line + 1}: ${message}${source ? ` (${source})` : ""}`,
  );
  const request = problems.length > 1 ? "Fix these problems:" : "Fix this problem:";
  await chat.ask({ text: [request, ...list].join("\n"), attachments: [attach(document, range)] });
}

function selectedProblems({ document, selection }: vscode.TextEditor): vscode.Diagnostic[] {
  const lines = document.lineAt(selection.start).range.union(document.lineAt(selection.end).range);
  const all = vscode.languages.getDiagnostics(document.uri);
  return all.filter((it) => isProblem(it) && it.range.intersection(lines));
}

function isProblem({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}
