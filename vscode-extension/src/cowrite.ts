/** The running extension: the chat and the graph, and what makes them start again. */

import { createHash } from "node:crypto";
import * as vscode from "vscode";
import { runSetup } from "./agent/sign-in";
import { BinaryProblem, findBinary } from "./binary";
import { Chat } from "./chat/chat";
import { folders } from "./chat/paths";
import { Store } from "./chat/store";
import { registerQuickFix, runCommand } from "./commands";
import { Graph } from "./graph/graph";
import { checkFolder, checkTrust, messageOf } from "./problems";
import { Status } from "./status";

export class Cowrite {
  readonly chat: Chat;
  readonly #graph: Graph;
  #graphStarted: Promise<void> = Promise.resolve();

  static async start(context: vscode.ExtensionContext): Promise<Cowrite> {
    const log = vscode.window.createOutputChannel("Cowrite", { log: true });
    const status = new Status();
    context.subscriptions.push(log, status, registerQuickFix());
    const workspace = vscode.workspace.workspaceFile?.toString() ?? folders()[0] ?? "";
    const name = createHash("sha256").update(workspace).digest("hex").slice(0, 32);
    const file = vscode.Uri.joinPath(context.globalStorageUri, "chats", `${name}.json`).fsPath;
    const store = await Store.open(file, (error) => log.error(`${file}: ${messageOf(error)}`));
    return new Cowrite(context, log, status, store);
  }

  private constructor(
    private readonly context: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
    status: Status,
    store: Store,
  ) {
    this.#graph = new Graph(log);
    this.chat = new Chat({
      extension: context.extensionUri,
      log,
      status,
      store,
      binary: () => this.#binary(),
      findSymbols: (query) => this.#graph.findSymbols(query),
    });
    context.subscriptions.push(
      this.#graph,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.chat.session.refresh()),
      vscode.workspace.onDidChangeConfiguration(async (change) => {
        if (!change.affectsConfiguration("cowrite.path")) return;
        this.#startGraph();
        await this.chat.session.refresh();
      }),
    );
    this.#startGraph();
  }

  /** Throws what kept it from starting. */
  async graph(): Promise<Graph> {
    await this.#graphStarted;
    return this.#graph;
  }

  run(command: string, given: unknown[]): Promise<void> {
    return runCommand(this, command, given);
  }

  async restart(): Promise<void> {
    this.#startGraph();
    await this.chat.session.restart();
  }

  async signIn(): Promise<void> {
    checkTrust();
    runSetup(await findBinary(this.context), () => void this.chat.session.refresh());
  }

  async stop(): Promise<void> {
    await Promise.all([this.chat.close(), this.#graph.stop()]);
  }

  async #binary(): Promise<string> {
    checkTrust();
    checkFolder();
    return findBinary(this.context);
  }

  /** A failure is only logged here: the chat, or a command that needs the graph, tells the user. */
  #startGraph(): void {
    const start = async () => this.#graph.start(await this.#binary());
    this.#graphStarted = this.#graphStarted.then(start, start);
    this.#graphStarted.catch((error: unknown) => {
      this.log.warn(messageOf(error));
      // The chat meets the same problem, and so puts it in the status bar.
      if (error instanceof BinaryProblem) void this.chat.session.wake();
    });
  }
}
