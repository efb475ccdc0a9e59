// A place in a document that a view is about, which moves along as the text is edited.

import * as vscode from "vscode";
import { ViewParams } from "./protocol";
import { openUris } from "./texts";

/** A view is brought up to date once typing has paused for this long. */
const PAUSE_MS = 150;

export function paramsAt(uri: vscode.Uri, { line, character }: vscode.Position): ViewParams {
  return { textDocument: { uri: uri.toString() }, position: { line, character } };
}

export class Place implements vscode.Disposable {
  private listener: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;
  private work = new vscode.CancellationTokenSource();

  private constructor(
    private source: vscode.TextDocument,
    private offset: number,
  ) {}

  get document(): vscode.TextDocument {
    return this.source;
  }

  static async of({ textDocument, position }: ViewParams): Promise<Place> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(textDocument.uri));
    return new Place(document, document.offsetAt(new vscode.Position(position.line, position.character)));
  }

  get params(): ViewParams {
    return paramsAt(this.document.uri, this.document.positionAt(this.offset));
  }

  /** Cancels the last request about the place, and gives the token for the next. */
  renew(): vscode.CancellationToken {
    this.work.cancel();
    this.work = new vscode.CancellationTokenSource();
    return this.work.token;
  }

  follow(refresh: () => Promise<void>): void {
    this.listener = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (String(document.uri) !== String(this.source.uri) || contentChanges.length === 0) {
        return;
      }
      this.source = document;
      for (const { rangeOffset, rangeLength, text } of contentChanges) {
        if (rangeOffset + rangeLength <= this.offset) {
          this.offset += text.length - rangeLength;
        } else if (rangeOffset < this.offset) {
          this.offset = Math.min(this.offset, rangeOffset + text.length);
        }
      }
      this.work.cancel();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void refresh(), PAUSE_MS);
    });
  }

  /** Opens the document again if it has been closed, so that the server has it. */
  async reopen(): Promise<void> {
    if (!openUris().map(String).includes(String(this.source.uri))) {
      this.source = await vscode.workspace.openTextDocument(this.source.uri);
      await this.reveal();
    }
  }

  /** Shows a range of the document, where that is open already if it is. */
  async reveal(selection?: vscode.Range, preserveFocus = false): Promise<void> {
    const editor = vscode.window.visibleTextEditors.find(({ document }) => document === this.document);
    await vscode.window.showTextDocument(this.document, {
      viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
      selection,
      preserveFocus,
    });
  }

  dispose(): void {
    this.listener?.dispose();
    this.work.cancel();
    clearTimeout(this.timer);
  }
}
