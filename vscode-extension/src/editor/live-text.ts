// ACP's file methods, served from open documents. A file that is not open is declined, and the
// agent then uses the disk itself, keeping the file's encoding and mode.
//
// A write lands only on the very text that it was made from (docs/acp.md, "Versioned writes").

import { createHash } from "node:crypto";
import {
  type ReadTextFileRequest,
  type ReadTextFileResponse,
  RequestError,
  type WriteTextFileRequest,
  type WriteTextFileResponse,
} from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type { VersionMeta, WriteMeta } from "../../../protocol/generated/types";
import { findDocument } from "./documents";
import { replacements } from "./replacements";

const MOVED = { _meta: { cowrite: { moved: true } satisfies WriteMeta } };

/** Always the whole text: the agent asks for no less. */
export async function readText({ path }: ReadTextFileRequest): Promise<ReadTextFileResponse> {
  const content = (await findDocument(path))?.getText();
  if (content === undefined) throw RequestError.resourceNotFound(path);
  const version = versionOf(content);
  return { content, _meta: { cowrite: { version } satisfies VersionMeta } };
}

/** Saves the edit, so that commands see it, unless that would save the user's typing too. */
export async function writeText(request: WriteTextFileRequest): Promise<WriteTextFileResponse> {
  const expected = (request._meta?.cowrite as VersionMeta | undefined)?.version;
  const document = await findDocument(request.path);
  // It was closed since the read, and its unsaved text may have gone with it.
  if (!document && expected) return MOVED;
  if (!document) throw RequestError.resourceNotFound(request.path);

  // Nothing is awaited from here until the edits are sent, tied to the document's version.
  const { version, isDirty } = document;
  if (versionOf(document.getText()) !== (expected ?? versionOf(""))) return MOVED;
  const edits = editsTo(document, request.content);
  if (edits.length === 0) return {};
  const applied = await apply(document, edits);
  if (document.version === version) {
    throw RequestError.internalError(undefined, "VS Code refused the edit. Is it read-only?");
  }
  if (!applied) return MOVED;
  const wasTypedIn = isDirty || document.version > version + 1;
  if (!wasTypedIn) await document.save();
  return {};
}

/** Not `document.version`, which starts again when a file is reopened. */
function versionOf(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}

function editsTo(document: vscode.TextDocument, content: string): vscode.TextEdit[] {
  const lineEnd = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  const after = content.replace(/\r\n?|\n/g, lineEnd);
  return replacements(document.getText(), after).map(({ start, end, text }) => {
    const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
    return vscode.TextEdit.replace(range, text);
  });
}

/**
 * For the active editor, VS Code checks a `WorkspaceEdit`'s version, waits for a worker, and then
 * applies it even after a keystroke. An editor's own `edit` checks and applies in one go.
 */
function apply(document: vscode.TextDocument, edits: vscode.TextEdit[]): Thenable<boolean> {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editor = [activeTextEditor, ...visibleTextEditors].find((it) => it?.document === document);
  if (editor) {
    return editor.edit((to) => edits.forEach(({ range, newText }) => to.replace(range, newText)));
  }
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  return vscode.workspace.applyEdit(edit);
}
