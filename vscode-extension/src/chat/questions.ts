/** The agent's forms and pages to visit, as questions in the chat. */

import * as acp from "@agentclientprotocol/sdk";
import { randomUUID } from "node:crypto";
import type { Answer, Field, Question } from "../shared/messages";
import type { Board } from "./board";
import { openInBrowser } from "./links";

export class Questions {
  readonly #open = new Map<string, (response: acp.CreateElicitationResponse) => void>();

  constructor(private readonly board: Board) {}

  async ask(
    request: acp.CreateElicitationRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.CreateElicitationResponse> {
    const question = toQuestion(request);
    this.board.set({ questions: [...this.board.state.questions, question] });
    const response = await new Promise<acp.CreateElicitationResponse>((resolve) => {
      this.#open.set(question.id, resolve);
      withdrawn.addEventListener("abort", () => resolve({ action: "cancel" }));
    });
    this.#open.delete(question.id);
    this.board.set({ questions: this.board.state.questions.filter((it) => it !== question) });
    return response;
  }

  /** No `content` declines. */
  async answer(id: string, content?: Record<string, Answer>): Promise<void> {
    const url = this.board.state.questions.find((question) => question.id === id)?.url;
    // A page that did not open leaves the question standing, with its address in view.
    if (content && url && !(await openInBrowser(url))) return;
    this.#open.get(id)?.(content ? { action: "accept", content } : { action: "decline" });
  }

  /** The page was visited some other way. */
  visited(id: string): void {
    this.#open.get(id)?.({ action: "accept" });
  }

  cancelAll(): void {
    this.#open.forEach((resolve) => resolve({ action: "cancel" }));
  }
}

function toQuestion(request: acp.CreateElicitationRequest): Question {
  const { message } = request;
  if (acp.CreateElicitationRequest.isUrl(request)) {
    return { id: request.elicitationId, message, fields: [], url: request.url };
  }
  if (!acp.CreateElicitationRequest.isForm(request)) {
    throw acp.RequestError.invalidParams({ mode: request.mode });
  }
  const { properties = {}, required } = request.requestedSchema;
  const fields = Object.entries(properties).map(([name, schema]) =>
    toField(name, schema, required?.includes(name) ?? false),
  );
  return { id: randomUUID(), message, fields };
}

function toField(name: string, schema: acp.ElicitationPropertySchema, required: boolean): Field {
  const is = acp.ElicitationPropertySchema;
  const field = (
    about: { title?: string | null; description?: string | null; default?: Answer | null },
    type: Field["type"],
    options?: (string | acp.EnumOption)[] | null,
  ): Field => ({
    name,
    required,
    type,
    title: about.title ?? name,
    description: about.description ?? undefined,
    initial: about.default ?? undefined,
    choices: options?.map((it) =>
      typeof it === "string" ? { value: it, name: it } : { value: it.const, name: it.title },
    ),
  });

  if (is.isString(schema)) {
    const options = schema.oneOf ?? schema.enum;
    return field(schema, options ? "one" : "text", options);
  }
  if (is.isNumber(schema) || is.isInteger(schema)) return field(schema, "number");
  if (is.isBoolean(schema)) return field(schema, "boolean");
  if (is.isArray(schema)) {
    const { items } = schema;
    if (acp.MultiSelectItems.isTitled(items)) return field(schema, "many", items.anyOf);
    if (acp.MultiSelectItems.isString(items)) return field(schema, "many", items.enum);
  }
  throw acp.RequestError.invalidParams({ field: name });
}
