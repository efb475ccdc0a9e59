// The panel that shows a dataflow graph. Its page gets data alone, and never markup.

import * as vscode from "vscode";
import { FromPage, ToPage } from "./graph-data";
import { Place } from "./place";
import { PlacedGraph, ViewParams, requests } from "./protocol";
import { Server, reason } from "./server";

function page(webview: vscode.Webview, folder: vscode.Uri): string {
  const file = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="UTF-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${file("graph.css")}">
</head>
<body><script src="${file("graph.js")}"></script></body>
</html>`;
}

export class GraphPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private shown: { place: Place; graph: PlacedGraph } | undefined;

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {}

  dispose(): void {
    this.panel?.dispose();
  }

  async open(params: ViewParams): Promise<void> {
    const [place, graph] = await Promise.all([Place.of(params), this.server.ask(requests.graph, params)]);
    this.shown?.place.dispose();
    const shown = (this.shown = { place, graph });
    this.panel ??= this.createPanel();
    this.panel.reveal(undefined, true);
    this.post({ graph, fresh: true });
    place.follow(async () => {
      const token = place.renew();
      try {
        shown.graph = await this.server.ask(requests.graph, { ...params, ...place.params }, token);
        this.post({ graph: shown.graph, fresh: false });
      } catch (error) {
        if (!token.isCancellationRequested) {
          this.post({ problem: reason(error) });
        }
      }
    });
  }

  private createPanel(): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.extension, "out");
    const panel = vscode.window.createWebviewPanel(
      "mlir-analyzer.graph",
      "Dataflow graph",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [folder] },
    );
    panel.webview.html = page(panel.webview, folder);
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(message).catch((error: unknown) => {
        this.post({ problem: reason(error) });
      }),
    );
    panel.onDidDispose(() => {
      this.shown?.place.dispose();
      this.panel = this.shown = undefined;
    });
    return panel;
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    if (!this.shown) {
      return;
    }
    const { place, graph } = this.shown;
    if (message.type === "ready") {
      this.post({ graph, fresh: true });
      return;
    }
    const range = graph.nodes[message.node]?.range;
    if (range && message.type === "reveal") {
      await place.reveal(this.server.client.protocol2CodeConverter.asRange(range));
    } else if (range) {
      await this.open({ ...place.params, position: range.start, neighbourhood: true });
    }
  }
}
