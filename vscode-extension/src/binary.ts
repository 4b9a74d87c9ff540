/**
 * Which `cowrite` to run: the one that `cowrite.path` names, else the bundled one, else PATH's.
 *
 * A relative path is never used, since it could lead into a project that someone else wrote.
 */

import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Remedy } from "./shared/messages";

const FILE_NAME = process.platform === "win32" ? "cowrite.exe" : "cowrite";
/** A virus scanner can hold up the first start of a large program for this long. */
const VERSION_TIMEOUT_MS = 30_000;
const CHOOSE: Remedy = { id: "chooseBinary", label: "Choose the Binary" };
const USE_BUNDLED: Remedy = { id: "useBundled", label: "Use the Bundled Binary" };

export class BinaryProblem extends Error {
  constructor(
    message: string,
    readonly remedy: Remedy,
  ) {
    super(message);
  }
}

/** Throws a `BinaryProblem` unless it finds a binary that suits this extension. */
export async function findBinary(context: vscode.ExtensionContext): Promise<string> {
  const { version } = context.extension.packageJSON as { version: string };
  const bundled = await firstFile([context.asAbsolutePath(path.join("bin", FILE_NAME))]);
  const configured = configuredPath();
  const binary = configured || bundled || (await firstFile(onPath()));
  if (!binary) {
    const message = "Cowrite's binary is neither in this package nor on PATH.";
    throw new BinaryProblem(message, CHOOSE);
  }
  const fault = await faultOf(binary, version);
  if (!fault) return binary;
  const subject = configured ? `The setting cowrite.path names ${binary}, which` : binary;
  throw new BinaryProblem(`${subject} ${fault}.`, configured && bundled ? USE_BUNDLED : CHOOSE);
}

export async function chooseBinary(): Promise<void> {
  const chosen = await vscode.window.showOpenDialog({
    title: "Choose the cowrite binary",
    openLabel: "Use This Binary",
  });
  if (chosen?.[0]) await setPath(chosen[0].fsPath);
}

export function useBundled(): Promise<void> {
  return setPath(undefined);
}

async function setPath(value: string | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration("cowrite");
  await settings.update("path", value, vscode.ConfigurationTarget.Global);
}

function configuredPath(): string {
  const value = vscode.workspace.getConfiguration("cowrite").get<unknown>("path");
  return typeof value === "string" ? value.trim().replace(/^~(?=[/\\])/, () => os.homedir()) : "";
}

function onPath(): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.filter((it) => path.isAbsolute(it)).map((it) => path.join(it, FILE_NAME));
}

async function firstFile(candidates: string[]): Promise<string | undefined> {
  for (const candidate of candidates) {
    const status = await fs.stat(candidate).catch(() => undefined);
    if (status?.isFile()) return candidate;
  }
  return undefined;
}

/** What is wrong with the binary, as the end of a sentence. */
async function faultOf(binary: string, wanted: string): Promise<string | undefined> {
  if (!path.isAbsolute(binary)) return "is not an absolute path";
  if (!(await firstFile([binary]))) return "is not a file that exists";
  let printed: string;
  try {
    const options = { timeout: VERSION_TIMEOUT_MS };
    printed = (await promisify(execFile)(binary, ["--version"], options)).stdout;
  } catch (error) {
    const { code, killed, stderr } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (killed) return "does not answer";
    if (code === "EACCES") return "is not executable";
    return `does not run (${stderr?.trim().split("\n")[0] || String(code)})`;
  }
  const found = /^cowrite (\d+\.\d+\.\S+)/.exec(printed)?.[1];
  if (!found) return "is not Cowrite";
  if (series(found) === series(wanted)) return undefined;
  return `is version ${found}, but this extension needs ${series(wanted)}`;
}

/** Releases that differ only in their last number speak the same protocol. */
function series(version: string): string {
  return version.split(".").slice(0, 2).join(".");
}
