// Finding the editor's open documents by the paths that the agent uses.

import { realpath } from "node:fs/promises";
import * as vscode from "vscode";

export function isFile(document: vscode.TextDocument): boolean {
  return document.uri.scheme === "file" && !document.isClosed;
}

/** The open document of a file, however its path is spelled. One with unsaved text comes first. */
export async function findDocument(path: string): Promise<vscode.TextDocument | undefined> {
  const documents = vscode.workspace.textDocuments.filter(isFile);
  const [wanted, ...paths] = await Promise.all(
    [path, ...documents.map(({ uri }) => uri.fsPath)].map(resolve),
  );
  const matches = documents.filter(
    (document, index) => paths[index] === wanted && isFile(document),
  );
  return matches.find((document) => document.isDirty) ?? matches[0];
}

/** `Uri` gives a drive letter one spelling. */
async function resolve(path: string): Promise<string> {
  return vscode.Uri.file(await realpath(path).catch(() => path)).fsPath;
}
