/** The webview that draws the chat. It may be absent, hidden or still loading at any time. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { FromView, ToView } from "../shared/messages";

const VIEW_ID = "cowrite.chat";

export class Panel {
  #view?: vscode.WebviewView;
  #isReady = false;
  #owedFocus?: ToView;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly receive: (message: FromView) => void,
    private readonly visibilityChanged: () => void,
  ) {}

  get isVisible(): boolean {
    return this.#view?.visible ?? false;
  }

  attach(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.extension, "dist");
    this.#view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.onDidReceiveMessage((message: FromView) => {
      this.#isReady ||= message.type === "ready";
      this.receive(message);
      if (this.#isReady && this.#owedFocus) {
        this.post(this.#owedFocus);
        this.#owedFocus = undefined;
      }
    });
    view.onDidChangeVisibility(this.visibilityChanged);
    view.onDidDispose(() => {
      this.#view = undefined;
      this.#isReady = false;
      this.visibilityChanged();
    });
    view.webview.html = page(view.webview, dist);
    this.visibilityChanged();
  }

  /** A view that is not ready misses nothing: it starts with a `reset`. */
  post(message: ToView): void {
    if (this.#isReady) void this.#view?.webview.postMessage(message);
  }

  async focus(target: "composer" | "approval"): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    if (this.#isReady) this.post({ type: "focus", target });
    else this.#owedFocus = { type: "focus", target };
  }

  setBadge(value: number, tooltip: string): void {
    if (this.#view) this.#view.badge = { value, tooltip };
  }
}

/** Only the bundle may run, nothing is fetched, and the only images are pasted ones. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Cowrite</title>
    <link rel="stylesheet" href="${asset("view.css")}">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${asset("view.js")}"></script>
  </body>
</html>`;
}
