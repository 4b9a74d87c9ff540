/** Text in the editor as context for a prompt. */

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../shared/messages";
import { fileAttachment, linesOf } from "./paths";

/** With no range, the whole document. The agent reads a file itself, unsaved text included. */
export function attach(document: vscode.TextDocument, range?: vscode.Range): Attachment {
  const { uri } = document;
  if (uri.scheme === "file") return fileAttachment(uri.fsPath, range && linesOf(range));
  const text = document.getText(range);
  return { kind: "text", label: basename(uri.path), uri: uri.toString(), text };
}

export function selection(): Attachment | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && !editor.selection.isEmpty
    ? attach(editor.document, editor.selection)
    : undefined;
}

export function selectionOrFile(): Attachment {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a file first, and select the code that you mean.");
  return selection() ?? attach(editor.document);
}
