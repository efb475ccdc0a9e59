// The panel that shows a dataflow graph. Its page gets data alone, and never markup.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { FromPage, PackedGraph, Subject, ToPage } from "./graph-data";
import { Place } from "./place";
import { query, requests } from "./protocol";
import { Server, reason } from "./server";

const VIEW_TYPE = "mlir-analyzer.graph";

/** The script is inline, since it starts a worker from its own text. */
function page(extension: vscode.Uri): string {
  const read = (name: string): string => readFileSync(vscode.Uri.joinPath(extension, "out", name).fsPath, "utf8");
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="UTF-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; worker-src blob:">
  <style nonce="${nonce}">${read("graph.css")}</style>
</head>
<body><script nonce="${nonce}">${read("graph.js")}</script></body>
</html>`;
}

interface Shown {
  place: Place;
  subject: Subject;
  /** Of the document, when the cursor last moved. */
  version: number;
  /** What the page has selected in the text, which it need not be told of. */
  revealed?: vscode.Range;
  run?: string;
}

export class GraphPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private shown: Shown | undefined;
  private isReady = false;
  private waiting: ToPage | undefined;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.onDidChangeTextEditorSelection(this.follow.bind(this)),
      // After a reload of the window, the page asks for what it showed.
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel) => Promise.resolve(void this.adopt(panel)),
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.shown?.place.dispose();
  }

  async open(subject: Subject): Promise<void> {
    // The page loads while the server works.
    const isNew = !this.panel;
    // Beside what has the focus, such as the walkthrough, it could hide the text.
    const source = vscode.window.visibleTextEditors.find(({ document }) => String(document.uri) === subject.textDocument.uri);
    const column = vscode.window.activeTextEditor ? undefined : source?.viewColumn;
    const beside = { viewColumn: column === undefined ? vscode.ViewColumn.Beside : column + 1, preserveFocus: true };
    const panel =
      this.panel ?? this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Graph", beside, { retainContextWhenHidden: true }));
    panel.reveal(undefined, true);
    await this.show(subject, true).catch((error: unknown) => {
      if (isNew) {
        panel.dispose();
      }
      throw error;
    });
  }

  /** If it shows that function's preview, it moves on to the same step. */
  async notePreview(subject: Subject): Promise<void> {
    const own = this.shown?.subject;
    if (own?.pipeline !== undefined && own.symbol === subject.symbol && own.textDocument.uri === subject.textDocument.uri) {
      await this.show(subject, true);
    }
  }

  /** `state` changes when a run of the document starts, ends or is hidden. */
  noteRun(document: vscode.TextDocument, state: string | undefined): void {
    if (this.shown?.place.document === document && this.shown.run !== state) {
      this.shown.run = state;
      void this.refresh();
    }
  }

  private async refresh(): Promise<void> {
    const { shown } = this;
    const token = shown?.place.renew();
    try {
      if (shown) {
        const subject = { ...shown.subject, ...shown.place.params };
        const ask = (symbol: string | undefined): Promise<PackedGraph> =>
          this.server.ask(requests.graph, { ...subject, symbol, live: true }, token);
        // The function may have been renamed.
        const graph = await ask(subject.symbol).catch(() => ask(undefined));
        this.present(graph, (shown.subject = { ...subject, symbol: graph.symbol ?? undefined }), false);
      }
    } catch (error) {
      if (!token?.isCancellationRequested) {
        this.post({ type: "problem", problem: reason(error) });
      }
    }
  }

  private async show(asked: Subject, fresh: boolean): Promise<void> {
    await this.server.settled();
    const place = await Place.of(asked);
    await place.reopen();
    const graph = await this.server.ask(requests.graph, asked);
    if (!this.panel) {
      return;
    }
    const subject = { ...asked, symbol: graph.symbol ?? undefined };
    this.shown?.place.dispose();
    this.shown = { place, subject, version: place.document.version, run: this.shown?.run };
    this.present(graph, subject, fresh);
    place.follow(() => this.refresh());
  }

  private present(graph: PackedGraph, subject: Subject, fresh: boolean): void {
    const step = subject.step === undefined ? "" : `step ${String(subject.step + 1)} of `;
    if (this.panel) {
      this.panel.title = `Graph of ${graph.title}${subject.pipeline === undefined ? "" : `, ${step}${subject.pipeline}`}`;
    }
    this.post({ type: "graph", graph: graph.packed, subject, fresh });
  }

  private adopt(panel: vscode.WebviewPanel): vscode.WebviewPanel {
    this.panel?.dispose();
    [this.panel, this.isReady] = [panel, false];
    panel.webview.options = { enableScripts: true, localResourceRoots: [] };
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(message).catch((error: unknown) => {
        this.post({ type: "problem", problem: reason(error) });
      }),
    );
    panel.webview.html = page(this.extension);
    panel.onDidDispose(() => {
      this.shown?.place.dispose();
      this.panel = this.shown = this.waiting = undefined;
    });
    return panel;
  }

  private post(message: ToPage): void {
    if (this.isReady) {
      void this.panel?.webview.postMessage(message);
    } else if (message.type === "graph") {
      this.waiting = message;
    }
  }

  /** A cursor that an edit has moved leaves the view where it is. */
  private follow({ textEditor: { document, selection } }: vscode.TextEditorSelectionChangeEvent): void {
    const { shown } = this;
    if (shown?.place.document !== document) {
      return;
    }
    if (shown.version === document.version && !shown.revealed?.isEqual(selection)) {
      const { line, character } = selection.active;
      this.post({
        type: "cursor",
        position: { line, character },
        isOnCode: /^\s*(%|func\.func|return)/.test(document.lineAt(line).text),
      });
    }
    shown.version = document.version;
  }

  private async receive(message: FromPage): Promise<void> {
    const { shown, waiting } = this;
    if (message.type === "ready") {
      [this.isReady, this.waiting] = [true, undefined];
      if (waiting) {
        this.post(waiting);
      }
    } else if (message.type === "show") {
      await this.show(message.subject, message.fresh);
    } else if (shown && message.type === "reveal") {
      shown.revealed = this.server.client.protocol2CodeConverter.asRange(message.range);
      await shown.place.reveal(shown.revealed, !message.focus);
    } else if (shown && message.type === "query") {
      const { pattern } = message;
      const found = await this.server.client.sendRequest(query, { pattern, textDocument: shown.subject.textDocument }).then(
        (all) => ({ places: all.map(({ range }) => range.start) }),
        (error: unknown) => ({ places: [], problem: reason(error) }),
      );
      this.post({ type: "matches", pattern, ...found });
    }
  }
}
