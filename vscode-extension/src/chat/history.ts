/** The list of earlier chats. */

import type { SessionInfo } from "@agentclientprotocol/sdk";
import { basename } from "node:path";
import * as vscode from "vscode";
import { folders } from "./paths";
import type { ChatAddress } from "./store";

export async function pickChat(
  chats: SessionInfo[],
  current?: ChatAddress,
): Promise<ChatAddress | undefined> {
  if (chats.length === 0) {
    void vscode.window.showInformationMessage("This workspace has no earlier chats.");
    return undefined;
  }
  const dates = new Intl.DateTimeFormat(vscode.env.language, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const items = chats.map(({ sessionId, cwd, title, updatedAt }) => {
    const notes = [
      updatedAt && dates.format(new Date(updatedAt)),
      folders().length > 1 && basename(cwd),
      sessionId === current?.sessionId && "open now",
    ];
    const description = notes.filter(Boolean).join(" · ");
    return { label: title ?? "", description, address: { sessionId, cwd } };
  });
  const options = { placeHolder: "Reopen a chat", matchOnDescription: true, ignoreFocusOut: true };
  const picked = await vscode.window.showQuickPick(items, options);
  return picked?.address.sessionId === current?.sessionId ? undefined : picked?.address;
}
