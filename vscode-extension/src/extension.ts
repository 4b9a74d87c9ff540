/** The entry point. It only registers things: the libraries load after activation has ended. */

import { setImmediate as nextTask } from "node:timers/promises";
import * as vscode from "vscode";
import { VIEW_ID } from "./chat/panel";
import { registerCommands } from "./commands";
import type { Cowrite } from "./cowrite";
import { Status } from "./status";

let started: Promise<Cowrite> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Cowrite", { log: true });
  const status = new Status();
  const running = nextTask().then(async () => {
    const { Cowrite } = await import("./cowrite");
    return Cowrite.start(context, log, status);
  });
  started = running;
  context.subscriptions.push(
    log,
    status,
    ...registerCommands(running),
    vscode.commands.registerCommand("cowrite.showLog", () => log.show()),
    vscode.window.registerWebviewViewProvider(
      VIEW_ID,
      { resolveWebviewView: async (view) => (await running).chat.attach(view) },
      // Keeps the scroll position and half-filled forms while another view is in front.
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
}

export async function deactivate(): Promise<void> {
  await (await started)?.stop();
}
