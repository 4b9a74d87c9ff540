// Runs `cowrite lsp` for every file: it serves the code graph, and it is the agent's link to the
// editor's unsaved text and diagnostics.

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { Deference, hierarchiesAsLastResort, PEEK_COMMAND } from "./deference";
import { findDefinitions } from "./definitions";
import { Diagnostics } from "./diagnostics";
import { CodeMap } from "./map";
import { pickPlace } from "./places";
import { servePlugin } from "./plugin";

/** These would stand beside the language's own in the outline, symbol search and light bulb. */
const FEATURES_OFF = { document_symbols: false, workspace_symbols: false, code_actions: false };
const MAX_RESTARTS = 3;

/** The library would show a notification for each step of one failure. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Graph implements vscode.Disposable {
  private binary: string | undefined;
  private client: lsp.LanguageClient | undefined;
  /** Starts and stops take turns. */
  private settled = Promise.resolve();
  private readonly diagnostics = new Diagnostics();
  private readonly deference = new Deference(() => this.client);
  private readonly map = new CodeMap();
  private readonly owned = vscode.Disposable.from(
    this.diagnostics,
    this.map,
    vscode.commands.registerCommand(PEEK_COMMAND, this.peek.bind(this)),
    vscode.workspace.onDidChangeConfiguration(() => this.deference.forget()),
    vscode.extensions.onDidChange(() => this.deference.forget()),
  );

  constructor(private readonly log: vscode.LogOutputChannel) {}

  /** Also restarts. A failure is shown, not thrown: the chat works without the graph. */
  start(binary: string): Promise<void> {
    this.binary = binary;
    return (this.settled = this.stop().then(async () => {
      const client = (this.client = this.createClient(binary));
      await client.start().catch(() => this.giveUp(client, "could not start"));
    }));
  }

  stop(): Promise<void> {
    return (this.settled = this.settled.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error) => this.log.debug(`Language server: ${error}`));
    }));
  }

  async findSymbols(query: string): Promise<vscode.SymbolInformation[]> {
    await this.settled;
    return this.client?.isRunning() ? findDefinitions(this.client, query) : [];
  }

  async showImpact(): Promise<void> {
    await pickPlace(await this.running(), "impact");
  }

  async showCallers(): Promise<void> {
    await pickPlace(await this.running(), "callers");
  }

  async showMap(): Promise<void> {
    if (!this.binary) throw notRunning();
    await this.map.show(this.binary);
  }

  dispose(): void {
    this.owned.dispose();
    void this.stop();
  }

  private async running(): Promise<lsp.LanguageClient> {
    await this.settled;
    if (!this.client?.isRunning()) throw notRunning();
    return this.client;
  }

  private createClient(command: string): lsp.LanguageClient {
    const errorHandler: lsp.ErrorHandler = {
      error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
      closed: async () => {
        const { action } = await restarts.closed();
        if (action === lsp.CloseAction.DoNotRestart) this.giveUp(client, "keeps crashing");
        return { action, handled: true };
      },
    };
    const client = new QuietClient(
      "cowrite",
      "Cowrite",
      { command, args: ["lsp"] },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: FEATURES_OFF,
        initializationFailedHandler: () => false,
        outputChannel: this.log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        middleware: this.deference.middleware,
        errorHandler,
      },
    );
    const restarts = client.createDefaultErrorHandler(MAX_RESTARTS);
    client.registerFeature(hierarchiesAsLastResort(client));
    servePlugin(client, this.diagnostics);
    return client;
  }

  /** Says so once for each client. */
  private giveUp(client: lsp.LanguageClient, what: string): void {
    if (this.client !== client) return;
    this.client = undefined;
    const message = `Cowrite's language server ${what}, so lenses are off and the agent gets no diagnostics.`;
    void vscode.window.showErrorMessage(message, "Restart", "Show Log").then(async (choice) => {
      if (choice === "Show Log") this.log.show();
      else if (choice && this.binary) await this.start(this.binary);
    });
  }

  private async peek(uri: string, at: lsp.Position, places: lsp.Location[]): Promise<void> {
    const convert = (await this.running()).protocol2CodeConverter;
    await vscode.commands.executeCommand(
      "editor.action.showReferences",
      convert.asUri(uri),
      convert.asPosition(at),
      places.map((place) => convert.asLocation(place)),
    );
  }
}

function notRunning(): Error {
  return new Error('The code graph is not running. Run "Cowrite: Restart".');
}
