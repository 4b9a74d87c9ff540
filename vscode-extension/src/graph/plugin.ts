// What the agent may ask of the editor through the language server (docs/diagnostics.md).
// `reload` is not offered: VS Code reloads changed files itself, and has no API to hurry that.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type {
  DiagnosticsParams,
  Extensions,
  FilesParams,
  SaveResult,
} from "../../../protocol/generated/types";
import { findDocument } from "../editor/documents";
import type { Diagnostics } from "./diagnostics";

export function servePlugin(client: LanguageClient, diagnostics: Diagnostics): void {
  const cowrite: Extensions = { diagnostics: true, save: true, reload: false };
  client.registerFeature({
    fillClientCapabilities(capabilities) {
      capabilities.experimental = { cowrite };
    },
    initialize() {},
    getState: () => ({ kind: "static" }),
    clear() {},
  });
  client.onRequest("_cowrite/diagnostics", (params: DiagnosticsParams) =>
    diagnostics.report(params),
  );
  client.onRequest("_cowrite/save", save);
}

async function save({ uris }: FilesParams): Promise<SaveResult> {
  const saved: string[] = [];
  for (const uri of uris) {
    const document = await findDocument(vscode.Uri.parse(uri).fsPath);
    const settings = vscode.workspace.getConfiguration("cowrite", document);
    if (settings.get("saveBeforeCommands", true) && (await document?.save())) saved.push(uri);
  }
  return { saved };
}
