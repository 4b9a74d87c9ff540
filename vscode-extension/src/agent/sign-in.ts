/** Signing in happens in a terminal, so that no key passes through the extension. */

import * as vscode from "vscode";

/** A terminal closes with its process, which would take the reason for a failure with it. */
const SETUP_THEN_HOLD = `"$0" setup || { printf '\\nPress Enter to close.'; read -r _; }`;

let running: vscode.Terminal | undefined;

/** Runs `cowrite setup`, unless it is running already, and calls `ended` after it. */
export function runSetup(binary: string, ended: () => void): void {
  if (!running) {
    const command =
      process.platform === "win32"
        ? { shellPath: binary, shellArgs: ["setup"] }
        : { shellPath: "/bin/sh", shellArgs: ["-c", SETUP_THEN_HOLD, binary] };
    running = vscode.window.createTerminal({ name: "Cowrite", isTransient: true, ...command });
    const watcher = vscode.window.onDidCloseTerminal((terminal) => {
      if (terminal !== running) return;
      watcher.dispose();
      running = undefined;
      ended();
    });
  }
  running.show();
}
