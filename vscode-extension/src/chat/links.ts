/** Opens the files and pages that the chat points to. */

import { existsSync, statSync } from "node:fs";
import * as vscode from "vscode";
import { filesNamed, isForBrowser } from "./link-target";
import { folders } from "./paths";

/** A relative link is first looked for in `cwd`, the chat's own folder. */
export async function openLink(href: string, cwd?: string): Promise<void> {
  if (isForBrowser(href)) return void (await openInBrowser(href));
  const nearestFirst = folders().sort((a, b) => +(b === cwd) - +(a === cwd));
  const file = filesNamed(href, nearestFirst).find(({ path }) => existsSync(path));
  if (file) await openFile(file.path, file.line);
  else refuse();
}

export async function openInBrowser(url: string): Promise<boolean> {
  if (isForBrowser(url)) return vscode.env.openExternal(vscode.Uri.parse(url));
  refuse();
  return false;
}

export async function openFile(path: string, line?: number): Promise<void> {
  const uri = vscode.Uri.file(path);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    await vscode.commands.executeCommand("revealInExplorer", uri);
    return;
  }
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

function refuse(): void {
  void vscode.window.showWarningMessage(
    "That link is neither a web page nor a file in this workspace, so Cowrite did not open it.",
  );
}
