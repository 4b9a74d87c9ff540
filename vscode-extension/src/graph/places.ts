// Lists the callers or the impact of the name under the cursor, to pick one and go there.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Places } from "../../../protocol/generated/types";

export async function pickPlace(
  client: LanguageClient,
  reach: "callers" | "impact",
): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    void vscode.window.showInformationMessage("Put the cursor on a name in a file first.");
    return;
  }
  const { title, items } = await client.sendRequest<Places>(
    `_cowrite/${reach}`,
    client.code2ProtocolConverter.asTextDocumentPositionParams(
      editor.document,
      editor.selection.active,
    ),
  );
  if (items.length === 0) {
    void vscode.window.showInformationMessage(title);
    return;
  }
  const choices = items.map(({ location, label, depth }) => {
    const { uri, range } = client.protocol2CodeConverter.asLocation(location);
    return {
      label: "$(blank)".repeat(depth - 1) + label,
      description: `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}`,
      open: () => vscode.window.showTextDocument(uri, { selection: range }),
    };
  });
  const choice = await vscode.window.showQuickPick(choices, { title, matchOnDescription: true });
  await choice?.open();
}
