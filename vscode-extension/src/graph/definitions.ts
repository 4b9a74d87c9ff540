// The workspace's definitions that match a query, each with its whole extent.

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

const MOST = 12;

export async function findDefinitions(
  client: lsp.LanguageClient,
  query: string,
): Promise<vscode.SymbolInformation[]> {
  const found = await client.sendRequest(lsp.WorkspaceSymbolRequest.type, { query });
  const symbols = ((await client.protocol2CodeConverter.asSymbolInformations(found)) ?? [])
    .filter(({ location }) => vscode.workspace.getWorkspaceFolder(location.uri))
    .slice(0, MOST);
  await Promise.all(symbols.map(({ location }) => widen(client, location)));
  return symbols;
}

/** A search gives the place of the name, and only the file's outline has the body. */
async function widen(client: lsp.LanguageClient, location: vscode.Location): Promise<void> {
  const textDocument = { uri: client.code2ProtocolConverter.asUri(location.uri) };
  const outline = await client.sendRequest(lsp.DocumentSymbolRequest.type, { textDocument });
  const { line, character } = location.range.start;
  const own = flatten((outline ?? []).filter((it) => lsp.DocumentSymbol.is(it))).find(
    ({ selectionRange: { start } }) => start.line === line && start.character === character,
  );
  if (own) location.range = client.protocol2CodeConverter.asRange(own.range);
}

function flatten(symbols: lsp.DocumentSymbol[]): lsp.DocumentSymbol[] {
  return symbols.flatMap((symbol) => [symbol, ...flatten(symbol.children ?? [])]);
}
