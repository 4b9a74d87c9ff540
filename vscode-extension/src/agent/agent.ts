/** One `cowrite acp` process, and the ACP connection to it. */

import * as acp from "@agentclientprotocol/sdk";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as vscode from "vscode";
import { readText, writeText } from "../editor/live-text";

/** How long the process may take to save its sessions once its stdin has closed. */
const EXIT_GRACE_MS = 3000;

export interface Listener {
  update(notification: acp.SessionNotification): void;
  approve(
    request: acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.RequestPermissionResponse>;
  ask(
    request: acp.CreateElicitationRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.CreateElicitationResponse>;
  visited(elicitationId: string): void;
  /** The process ended without being asked to. */
  crashed(cause: string): void;
}

export class Agent {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #connection: acp.ClientConnection;
  readonly #exited: Promise<string>;
  #isStopping = false;

  constructor(binary: string, listener: Listener, log: vscode.LogOutputChannel) {
    const child = spawn(binary, ["acp"], { windowsHide: true });
    log.info(`Started ${binary}`);
    createInterface({ input: child.stderr }).on("line", (line) => log.info(line));
    this.#process = child;
    this.#exited = new Promise((resolve) => {
      child.on("error", (error) => resolve(error.message));
      child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    this.#connection = acp
      .client({ name: "vscode" })
      .onNotification("session/update", ({ params }) => listener.update(params))
      .onNotification("elicitation/complete", ({ params }) =>
        listener.visited(params.elicitationId),
      )
      .onRequest("session/request_permission", (it) => listener.approve(it.params, it.signal))
      .onRequest("elicitation/create", (it) => listener.ask(it.params, it.signal))
      .onRequest("fs/read_text_file", ({ params }) => readText(params))
      .onRequest("fs/write_text_file", ({ params }) => writeText(params))
      .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));

    // Neither half is of use without the other.
    void Promise.race([this.#exited, this.#connection.closed]).then(async () => {
      this.#connection.close();
      const cause = await this.#end();
      if (!this.#isStopping) listener.crashed(cause);
    });
  }

  get rpc(): acp.ClientContext {
    return this.#connection.agent;
  }

  get isGone(): boolean {
    return this.#connection.signal.aborted;
  }

  async initialize(): Promise<void> {
    await this.rpc.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "vscode", title: vscode.env.appName, version: vscode.version },
      clientCapabilities: {
        fs: { readTextFile: true, writeTextFile: true },
        elicitation: { form: {}, url: {} },
        auth: { terminal: true },
        _meta: { terminal_output: true },
      },
    });
  }

  /** Resolves once the process has let go of its sessions, so that another can open them. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#end();
  }

  async #end(): Promise<string> {
    this.#process.stdin.end();
    const overdue = setTimeout(() => this.#process.kill("SIGKILL"), EXIT_GRACE_MS);
    return this.#exited.finally(() => clearTimeout(overdue));
  }
}
