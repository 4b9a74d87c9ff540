// Shows changes in VS Code's own diff editor. Both sides are read-only texts held in memory.

import * as vscode from "vscode";
import type { FileDiff } from "../shared/messages";

const SCHEME = "cowrite-diff";

interface Shown {
  title: string;
  /** The authority of its documents' URIs. It is never used twice, since VS Code caches texts. */
  id: string;
  diffs: FileDiff[];
}

export class Diffs implements vscode.Disposable {
  private readonly shown = new Map<string, Shown>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.textOf(uri),
  });

  /** Replaces what `key` showed before. */
  async show(key: string, title: string, diffs: FileDiff[]): Promise<void> {
    await this.close(key);
    const id = crypto.randomUUID();
    const sides = diffs.map(({ path }, index) => {
      const file = vscode.Uri.file(path);
      const side = (name: string) =>
        file.with({ scheme: SCHEME, authority: id, query: `${name}-${index}` });
      return [file, side("old"), side("new")] as const;
    });
    if (!sides[0]) return;
    this.shown.set(key, { title, id, diffs });
    const [, before, after] = sides[0];
    await (sides.length === 1
      ? vscode.commands.executeCommand("vscode.diff", before, after, title, { preview: false })
      : vscode.commands.executeCommand("vscode.changes", title, sides));
  }

  async close(key: string): Promise<void> {
    const shown = this.shown.get(key);
    if (!shown) return;
    this.shown.delete(key);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter((tab) => shows(tab, shown));
    if (own.length > 0) await vscode.window.tabGroups.close(own, true);
  }

  isInFront(key: string): boolean {
    const [shown, tab] = [this.shown.get(key), vscode.window.tabGroups.activeTabGroup.activeTab];
    return Boolean(shown && tab && shows(tab, shown));
  }

  dispose(): void {
    this.provider.dispose();
  }

  private textOf({ authority, query }: vscode.Uri): string {
    const [side, index] = query.split("-");
    const diff = [...this.shown.values()].find(({ id }) => id === authority)?.diffs[Number(index)];
    if (!diff) return "This diff is out of date. Open it again from the Cowrite chat.";
    return side === "old" ? (diff.oldText ?? "") : diff.newText;
  }
}

function shows({ input, label }: vscode.Tab, { id, title, diffs }: Shown): boolean {
  if (input instanceof vscode.TabInputTextDiff) return input.modified.authority === id;
  // The stable API has no type for a tab of several diffs. VS Code adds their count to its title.
  return (
    diffs.length > 1 && label.startsWith(`${title} (`) && !(input instanceof vscode.TabInputText)
  );
}
