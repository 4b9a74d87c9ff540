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

export class LiveText implements vscode.Disposable {
  static readonly capabilities: Record<string, unknown> = {};

  /** Always the whole text: the agent asks for no less. */
  async read({ path }: ReadTextFileRequest): Promise<ReadTextFileResponse> {
    const content = (await openDocument(path)).getText();
    return { content, _meta: { cowrite: { version: versionOf(content) } satisfies VersionMeta } };
  }

  /** Saves the edit, so that commands see it, unless that would save the user's typing too. */
  async write({ path, content, _meta }: WriteTextFileRequest): Promise<WriteTextFileResponse> {
    const expected = (_meta?.cowrite as VersionMeta | undefined)?.version;
    const document = await findDocument(path);
    // It was closed since the read, and its unsaved text may have gone with it.
    if (!document && expected) return MOVED;
    if (!document) throw RequestError.resourceNotFound(path);

    // Nothing is awaited from here to `applyEdit`, which VS Code ties to the document's version.
    const { version, isDirty } = document;
    if (versionOf(document.getText()) !== (expected ?? versionOf(""))) return MOVED;
    if (!(await vscode.workspace.applyEdit(editTo(document, content)))) {
      if (document.version !== version) return MOVED;
      throw RequestError.internalError(undefined, "VS Code refused the edit. Is it read-only?");
    }
    const wasTypedIn = isDirty || document.version > version + 1;
    if (!wasTypedIn) await document.save();
    return {};
  }

  dispose(): void {}
}

async function openDocument(path: string): Promise<vscode.TextDocument> {
  const document = await findDocument(path);
  if (!document) throw RequestError.resourceNotFound(path);
  return document;
}

/** Not `document.version`, which starts again when a file is reopened. */
function versionOf(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}

function editTo(document: vscode.TextDocument, content: string): vscode.WorkspaceEdit {
  const lineEnd = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  const after = content.replace(/\r\n?|\n/g, lineEnd);
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, text } of replacements(document.getText(), after)) {
    const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
    edit.replace(document.uri, range, text);
  }
  return edit;
}
