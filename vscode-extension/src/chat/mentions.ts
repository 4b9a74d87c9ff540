/** Completes `@` with the workspace's files and symbols. */

import { execFile } from "node:child_process";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Mention } from "../shared/messages";
import { fileAttachment, folders, label, linesOf } from "./paths";

const SHOWN = 12;
const MAX_FILES = 50_000;
/** Long enough to type one mention. */
const LIST_LASTS_MS = 5000;
/** The graph may still be indexing, and files should not wait for it. */
const SYMBOLS_WITHIN_MS = 500;

interface File {
  path: string;
  /** In lower case. */
  name: string;
}

export class Mentions {
  #files?: Promise<File[]>;

  constructor(private readonly symbols: (query: string) => Promise<vscode.SymbolInformation[]>) {}

  async find(query: string): Promise<Mention[]> {
    if (!vscode.workspace.isTrusted) return [];
    const [files, symbols] = await Promise.all([this.#findFiles(query), this.#findSymbols(query)]);
    return [...files, ...symbols];
  }

  async #findFiles(query: string): Promise<Mention[]> {
    if (!this.#files) {
      this.#files = listFiles();
      setTimeout(() => (this.#files = undefined), LIST_LASTS_MS);
    }
    const wanted = query.toLowerCase();
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.fsPath));
    return (await this.#files)
      .map((file) => ({ ...file, fit: fit(file.name, wanted), isOpen: +open.has(file.path) }))
      .filter((file) => file.fit > 0)
      .sort((a, b) => b.fit - a.fit || b.isOpen - a.isOpen || a.name.length - b.name.length)
      .slice(0, SHOWN)
      .map(({ path }) => ({ kind: "file", detail: "", attachment: fileAttachment(path) }));
  }

  async #findSymbols(query: string): Promise<Mention[]> {
    if (!query) return [];
    const late = new Promise<[]>((resolve) => setTimeout(resolve, SYMBOLS_WITHIN_MS, []));
    const symbols = await Promise.race([this.symbols(query).catch(() => []), late]);
    return symbols.map(({ name, location }) => {
      const place = fileAttachment(location.uri.fsPath, linesOf(location.range));
      return { kind: "symbol", detail: place.label, attachment: { ...place, label: name } };
    });
  }
}

/** Higher is better, and 0 is no match. */
function fit(name: string, query: string): number {
  if (basename(name).startsWith(query)) return 3;
  if (name.includes(query)) return 2;
  let at = 0;
  return +[...query].every((letter) => (at = name.indexOf(letter, at) + 1) > 0);
}

async function listFiles(): Promise<File[]> {
  const lists = await Promise.all(folders().map((it) => askGit(it).catch(() => search(it))));
  return lists.flat().map((path) => ({ path, name: label(path).toLowerCase() }));
}

/** VS Code's search for extensions does not heed `.gitignore`, and would offer build output. */
async function askGit(cwd: string): Promise<string[]> {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
  const { stdout } = await promisify(execFile)("git", list, { cwd, maxBuffer: 64 << 20 });
  const names = stdout.split("\0", MAX_FILES).filter(Boolean);
  return names.length > 0 ? names.map((name) => join(cwd, name)) : search(cwd);
}

async function search(folder: string): Promise<string[]> {
  const all = new vscode.RelativePattern(folder, "**");
  const found = await vscode.workspace.findFiles(all, "**/{.git,node_modules}/**", MAX_FILES);
  return found.map((uri) => uri.fsPath);
}
