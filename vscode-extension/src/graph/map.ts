// Shows the page of `cowrite graph view` in a tab. The page's own policy, which allows only its
// script and style by their hashes, stays in force, with one more hash for the bridge below.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { GraphOutput } from "../../../protocol/generated/types";

/** Follows the editor's theme, and handles links, which a webview would swallow. */
const BRIDGE = `{
  const editor = acquireVsCodeApi();
  const choose = (id, value) => {
    const select = document.getElementById(id);
    select.hidden = true;
    select.value = value;
    select.dispatchEvent(new Event("change"));
  };
  const paint = () => choose("theme", /light/.test(document.body.className) ? "light" : "dark");
  new MutationObserver(paint).observe(document.body, { attributeFilter: ["class"] });
  paint();
  choose("editor", "vscode://file{path}:{line}");
  document.body.style.padding = "0";
  addEventListener("click", (event) => {
    const address = event.target.closest("a")?.getAttribute("href");
    if (!address) return;
    event.preventDefault();
    event.stopPropagation();
    if (address.startsWith("#")) location.hash = address;
    else editor.postMessage(address);
  }, true);
}`;

export class CodeMap implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  async show(binary: string): Promise<void> {
    const folder = await chooseFolder();
    if (!folder) return;
    const page = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Drawing the code map" },
      () => draw(binary, folder.uri.fsPath),
    );
    this.panel ??= this.createPanel();
    this.panel.title = `Code Map: ${folder.name}`;
    this.panel.webview.html = withBridge(page);
    this.panel.reveal();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel("cowrite.map", "", vscode.ViewColumn.Active, {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [],
      retainContextWhenHidden: true,
    });
    panel.webview.onDidReceiveMessage(openSource);
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}

async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a folder to see its code map.");
  return folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick();
}

async function draw(binary: string, cwd: string): Promise<string> {
  const printed = await new Promise<string>((resolve, reject) => {
    execFile(binary, ["graph", "view", "--no-open", "--json"], { cwd }, (error, stdout) => {
      // A failure that Cowrite can explain is JSON too.
      if (stdout) resolve(stdout);
      else reject(new Error(`The code map could not be drawn: ${error?.message}`));
    });
  });
  const output = JSON.parse(printed) as Extract<GraphOutput, { type: "view" | "error" }>;
  if (output.type === "error") throw new Error(output.message);
  return readFile(output.path, "utf8");
}

function withBridge(page: string): string {
  const hash = createHash("sha256").update(BRIDGE).digest("base64");
  return `${page.replace("script-src ", `script-src 'sha256-${hash}' `)}<script>${BRIDGE}</script>`;
}

async function openSource(address: unknown): Promise<void> {
  const [, path, line] = /^vscode:\/\/file(\/.+):(\d+)$/.exec(String(address)) ?? [];
  if (!path) return;
  const at = new vscode.Position(Math.max(Number(line) - 1, 0), 0);
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(`file://${path}`), {
    selection: new vscode.Range(at, at),
  });
}
