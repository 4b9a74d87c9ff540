// The graph speaks only where the language's own extension does not. VS Code cannot list the
// providers of a language, so they are asked, and one that has answered is remembered.

import * as vscode from "vscode";
import {
  CallHierarchyPrepareRequest,
  CodeLensRequest,
  type LanguageClient,
  type Middleware,
  type StaticFeature,
  TypeHierarchyPrepareRequest,
} from "vscode-languageclient/node";

/** What a lens of ours runs. The arguments are LSP's JSON, which VS Code's own command rejects. */
export const PEEK_COMMAND = "cowrite.peekReferences";
/** How many lenses of other extensions are resolved, to read their titles. */
const LENSES_TO_RESOLVE = 8;

type Feature = "Definition" | "Implementation" | "Reference" | "Hover";

export class Deference {
  /** Each is a language, and a feature or kind of lens that another extension gives it. */
  private readonly given = new Set<string>();
  /** The questions that are out. VS Code puts them to us too. */
  private readonly asking = new Set<string>();

  constructor(private readonly client: () => LanguageClient | undefined) {}

  readonly middleware: Middleware = {
    provideDefinition: async (document, at, token, next) =>
      (await this.defers("Definition", document, at)) ? null : next(document, at, token),
    provideImplementation: async (document, at, token, next) =>
      (await this.defers("Implementation", document, at)) ? null : next(document, at, token),
    provideReferences: async (document, at, context, token, next) =>
      (await this.defers("Reference", document, at)) ? null : next(document, at, context, token),
    provideHover: async (document, at, token, next) =>
      (await this.defers("Hover", document, at)) ? null : next(document, at, token),
    provideCodeLenses: async (document, token, next) => {
      const setting = vscode.workspace.getConfiguration("cowrite", document).get("lenses");
      if (setting === "off") return [];
      const lenses = (await next(document, token)) ?? [];
      for (const { command } of lenses) if (command) command.command = PEEK_COMMAND;
      if (setting === "on" || lenses.length === 0) return lenses;
      await this.findOtherLenses(document);
      const has = (kind?: string) => this.given.has(`${document.languageId} ${kind}`);
      return has("reference") ? [] : lenses.filter((lens) => !has(kindOf(lens)));
    },
  };

  /** Settings or extensions have changed, and with them what others give. */
  forget(): void {
    this.given.clear();
    this.refreshLenses();
  }

  private async defers(feature: Feature, document: vscode.TextDocument, at: vscode.Position) {
    const key = `${document.languageId} ${feature}`;
    if (this.given.has(key)) return true;
    const answers = await this.ask(`vscode.execute${feature}Provider`, document.uri, at);
    // A hover can come from a spell checker or from git, so it says nothing of the language.
    if (answers?.length && feature !== "Hover") this.given.add(key);
    return answers?.length !== 0;
  }

  private async findOtherLenses({ uri, languageId }: vscode.TextDocument): Promise<void> {
    if (this.given.has(`${languageId} reference`)) return;
    const command = "vscode.executeCodeLensProvider";
    const lenses = (await this.ask<vscode.CodeLens>(command, uri, LENSES_TO_RESOLVE)) ?? [];
    const known = this.given.size;
    for (const lens of lenses.filter((it) => it.command?.command !== PEEK_COMMAND)) {
      const kind = kindOf(lens);
      if (kind) this.given.add(`${languageId} ${kind}`);
    }
    // An editor that asked in the meantime was given all of ours.
    if (this.given.size > known) this.refreshLenses();
  }

  /** Undefined if this very question is already out. */
  private async ask<T>(command: string, ...parameters: [vscode.Uri, unknown]) {
    const question = JSON.stringify([command, parameters[0].toString(), parameters[1]]);
    if (this.asking.has(question)) return undefined;
    this.asking.add(question);
    try {
      return (await vscode.commands.executeCommand<T[] | undefined>(command, ...parameters)) ?? [];
    } catch {
      return [];
    } finally {
      this.asking.delete(question);
    }
  }

  private refreshLenses(): void {
    const feature = this.client()?.getFeature(CodeLensRequest.method);
    for (const document of vscode.workspace.textDocuments) {
      const provider = feature?.getProvider(document);
      if (provider) return provider.onDidChangeCodeLensEmitter.fire();
    }
  }
}

function kindOf(lens: vscode.CodeLens): string | undefined {
  return /^\d+ (reference|implementation)/.exec(lens.command?.title ?? "")?.[1];
}

/** VS Code uses only the best-matching hierarchy provider, and a wildcard matches least well. */
export function hierarchiesAsLastResort(client: LanguageClient): StaticFeature {
  const registerOptions = { documentSelector: [{ language: "*" }] };
  return {
    fillClientCapabilities() {},
    initialize({ callHierarchyProvider, typeHierarchyProvider }) {
      const features = [
        callHierarchyProvider && client.getFeature(CallHierarchyPrepareRequest.method),
        typeHierarchyProvider && client.getFeature(TypeHierarchyPrepareRequest.method),
      ];
      for (const feature of features) {
        if (!feature) continue;
        feature.clear();
        feature.register({ id: crypto.randomUUID(), registerOptions });
      }
    },
    getState: () => ({ kind: "static" }),
    clear() {},
  };
}
