// Answers `_cowrite/diagnostics`. VS Code does not say which text a diagnostic is about, so a file
// is `current` only once a checker has reported after its last change, and has then fallen silent.

import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type {
  CheckState,
  Diagnostic,
  DiagnosticsParams,
  DiagnosticsResult,
} from "../../../protocol/generated/types";
import { findDocument, isFile } from "../editor/documents";

const POLL_MS = 50;
/** Checkers report in stages: syntax first, and then types. */
const SETTLE_MS = 400;
/** Some checkers say nothing when a clean file stays clean, so an old change is not waited for. */
const PATIENCE_MS = 5000;
const MAX_UNSEEN_BYTES = 1024 * 1024;

interface Times {
  changed: number;
  reported?: number;
}

export class Diagnostics implements vscode.Disposable {
  private readonly times = new WeakMap<vscode.TextDocument, Times>();
  private readonly checkedLanguages = new Set<string>();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.noteChange(document)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) this.noteChange(document);
    }),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => this.noteReports(uris)),
  );

  constructor() {
    for (const document of vscode.workspace.textDocuments) {
      // What was reported before now is surely about the present text only if that never changed.
      if (document.version > 1) this.noteChange(document);
      else if (findings(document.uri).length > 0) this.noteReports([document.uri]);
    }
  }

  async report({ uris, waitMs }: DiagnosticsParams): Promise<DiagnosticsResult> {
    const deadline = Date.now() + waitMs;
    const files = uris ? await Promise.all(uris.map(load)) : filesWithFindings();
    const documents = files.flatMap(({ document }) => document ?? []);
    while (uris && Date.now() < deadline) {
      const awaited = await Promise.all(documents.map((document) => this.isAwaited(document)));
      if (!awaited.includes(true)) break;
      await sleep(POLL_MS);
    }
    const reports = files.map(async ({ uri, document }) => {
      const known = document ? await this.stateOf(document) : "unknown";
      const diagnostics = findings(document?.uri ?? vscode.Uri.parse(uri));
      const state = known === "unknown" && diagnostics.length > 0 ? "stale" : known;
      return { uri, state, diagnostics };
    });
    return { files: await Promise.all(reports) };
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async stateOf(document: vscode.TextDocument): Promise<CheckState> {
    const lags = await lagsBehindDisk(document);
    const { changed = 0, reported } = this.times.get(document) ?? {};
    if (reported === undefined) return "unknown";
    return !lags && reported > changed && Date.now() - reported >= SETTLE_MS ? "current" : "stale";
  }

  private async isAwaited(document: vscode.TextDocument): Promise<boolean> {
    if (!this.checkedLanguages.has(document.languageId)) return false;
    if (await lagsBehindDisk(document)) return true;
    const { changed = 0, reported = 0 } = this.times.get(document) ?? {};
    const until = reported > changed ? reported + SETTLE_MS : changed + PATIENCE_MS;
    return Date.now() < until;
  }

  private noteChange(document: vscode.TextDocument): void {
    this.times.set(document, { ...this.times.get(document), changed: Date.now() });
  }

  private noteReports(uris: readonly vscode.Uri[]): void {
    const names = new Set(uris.map(String));
    for (const document of vscode.workspace.textDocuments) {
      if (!isFile(document) || !names.has(document.uri.toString())) continue;
      this.times.set(document, { changed: 0, ...this.times.get(document), reported: Date.now() });
      this.checkedLanguages.add(document.languageId);
    }
  }
}

interface File {
  uri: string;
  document: vscode.TextDocument | undefined;
}

/** A file that is not open is opened out of sight, which is enough for many checkers. */
async function load(uri: string): Promise<File> {
  const { fsPath } = vscode.Uri.parse(uri);
  const open = await findDocument(fsPath);
  if (open) return { uri, document: open };
  try {
    const file = await stat(fsPath);
    const fits = file.isFile() && file.size <= MAX_UNSEEN_BYTES;
    return { uri, document: fits ? await vscode.workspace.openTextDocument(fsPath) : undefined };
  } catch {
    // It is missing, or not text.
    return { uri, document: undefined };
  }
}

function filesWithFindings(): File[] {
  const open = new Map(vscode.workspace.textDocuments.map((it) => [it.uri.toString(), it]));
  return vscode.languages
    .getDiagnostics()
    .filter(([uri, found]) => uri.scheme === "file" && found.length > 0)
    .map(([uri]) => ({ uri: uri.toString(), document: open.get(uri.toString()) }));
}

/** VS Code reloads a document by itself, but only a moment after its file has changed. */
async function lagsBehindDisk(document: vscode.TextDocument): Promise<boolean> {
  if (document.isDirty) return false;
  const lines = (text: string) => text.replace(/\r\n?/g, "\n");
  try {
    const { encoding } = document;
    const saved = await vscode.workspace.decode(await readFile(document.uri.fsPath), { encoding });
    return lines(saved) !== lines(document.getText());
  } catch {
    return true;
  }
}

function findings(uri: vscode.Uri): Diagnostic[] {
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  return vscode.languages.getDiagnostics(uri).map(({ range, severity, source, message }) => ({
    range: { start: plain(range.start), end: plain(range.end) },
    // LSP counts from 1.
    severity: severity + 1,
    source,
    message,
  }));
}
