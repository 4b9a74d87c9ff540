/**
 * The entry point. It only registers things. All else is a second bundle, which loads after
 * activation has ended, so this file imports none of it by value.
 */

import * as vscode from "vscode";
import type { Cowrite } from "./cowrite";

interface Manifest {
  contributes: { commands: { command: string }[]; views: { cowrite: [{ id: string }] } };
}

let started: Promise<Cowrite> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { commands, views } = (context.extension.packageJSON as Manifest).contributes;
  const running = new Promise((resolve) => setImmediate(resolve)).then(async () => {
    const { Cowrite } = await import("./cowrite");
    return Cowrite.start(context);
  });
  started = running;
  context.subscriptions.push(
    ...commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...given: unknown[]) =>
        (await running).run(command, given),
      ),
    ),
    vscode.window.registerWebviewViewProvider(
      views.cowrite[0].id,
      { resolveWebviewView: async (view) => (await running).chat.attach(view) },
      // Keeps the scroll position and half-filled forms while another view is in front.
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
}

export async function deactivate(): Promise<void> {
  await (await started)?.stop();
}
