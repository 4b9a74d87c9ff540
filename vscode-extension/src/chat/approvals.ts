/** The calls that wait for the user's decision. Each gets exactly one answer. */

import type { RequestPermissionResponse, PermissionOption } from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type { PermissionMeta } from "../../../protocol/generated/types";
import type { Diffs } from "../editor/diffs";
import type { Call } from "../shared/messages";
import type { Board } from "./board";

const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

export class Approvals implements vscode.Disposable {
  readonly #open = new Map<string, (response: RequestPermissionResponse) => void>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;

  constructor(
    private readonly board: Board,
    private readonly diffs: Diffs,
  ) {}

  /** Oldest first. */
  get waiting(): Call[] {
    return [...this.#open.keys()].flatMap((id) => this.board.call(id) ?? []);
  }

  /** The waiting call whose diff is the active editor. */
  get inFront(): Call | undefined {
    return this.waiting.find(({ id }) => this.diffs.isInFront(id));
  }

  async ask(
    call: Call,
    options: PermissionOption[],
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    call.approval = options.map(({ optionId, name, kind }) => ({ id: optionId, name, kind }));
    this.board.put(call);
    const response = await new Promise<RequestPermissionResponse>((resolve) => {
      this.#open.set(call.id, resolve);
      withdrawn.addEventListener("abort", () => resolve(CANCELLED));
      this.#changed.fire();
    });
    this.#open.delete(call.id);
    delete call.approval;
    if (this.board.call(call.id) === call) this.board.put(call);
    this.#changed.fire();
    void this.diffs.close(call.id);
    return response;
  }

  decide(call: string, optionId: string, reason?: string): void {
    const cowrite: PermissionMeta | undefined = reason?.trim() ? { reason } : undefined;
    const outcome = { outcome: "selected", optionId } as const;
    this.#open.get(call)?.({ outcome, _meta: cowrite && { cowrite } });
  }

  cancelAll(): void {
    this.#open.forEach((resolve) => resolve(CANCELLED));
  }

  dispose(): void {
    this.#changed.dispose();
  }
}
