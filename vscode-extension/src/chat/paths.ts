/** The workspace's folders, and how files and places in them are named. */

import * as vscode from "vscode";
import type { Attachment } from "../shared/messages";

export function folders(): string[] {
  const all = vscode.workspace.workspaceFolders ?? [];
  return all.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

/** Where a new chat works: the folder of the file in front, or else the first. */
export function currentFolder(): string | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  const own = file && vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath;
  return folders().find((folder) => folder === own) ?? folders()[0];
}

export function label(path: string): string {
  return vscode.workspace.asRelativePath(vscode.Uri.file(path));
}

export function fileAttachment(path: string, lines?: [number, number]): Attachment {
  const range = lines ? `:${[...new Set(lines)].join("-")}` : "";
  return { kind: "file", label: label(path) + range, path, lines };
}

/** Counts from 1. A range that ends at the start of a line does not include that line. */
export function linesOf({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}
