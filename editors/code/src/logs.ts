// Logs of dumps: the history of an op, and taking a `.log` file for MLIR.

import * as vscode from "vscode";
import { ViewParams, requests } from "./protocol";
import { Server } from "./server";

/** A log is known by a header within so many lines. */
const SNIFFED_LINES = 5000;

/** Lists the passes that bore on an op, and shows the op in the dump of the one that is in focus. */
export async function showHistory(server: Server, params: ViewParams): Promise<void> {
  const events = await server.ask(requests.history, params);
  const editor = await vscode.window.showTextDocument(vscode.Uri.parse(params.textDocument.uri));
  const items = events.map(({ what, title, text, range }) => ({
    label: title,
    description: what,
    detail: text,
    range: server.client.protocol2CodeConverter.asRange(range),
  }));
  const reveal = (range: vscode.Range): void => {
    editor.selection = new vscode.Selection(range.start, range.end);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  };
  const first = editor.selection;
  const chosen = await vscode.window.showQuickPick(items, {
    title: "History of this op",
    onDidSelectItem: (item) => {
      reveal((item as (typeof items)[number]).range);
    },
  });
  reveal(chosen?.range ?? first);
}

export function adoptLogs(): vscode.Disposable {
  // A change of language opens the file again, and one that the user makes must stand.
  const adopted = new Set<string>();
  const adopt = (document: vscode.TextDocument): void => {
    if (!document.uri.path.endsWith(".log") || document.languageId === "mlir" || adopted.has(String(document.uri))) {
      return;
    }
    if (/\/\/ (-----\/\/|\*\*\*) IR Dump /.test(document.getText(new vscode.Range(0, 0, SNIFFED_LINES, 0)))) {
      adopted.add(String(document.uri));
      void vscode.languages.setTextDocumentLanguage(document, "mlir");
    }
  };
  vscode.workspace.textDocuments.forEach(adopt);
  return vscode.workspace.onDidOpenTextDocument(adopt);
}
