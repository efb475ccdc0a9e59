// Opens bytecode, JAX's artifacts and TFLite models as read-only MLIR.

import * as path from "node:path";
import * as vscode from "vscode";

import { BINARY_SCHEME, binaryText } from "./protocol";
import { Server, reason } from "./server";

const EDITOR = "mlir-analyzer.binary";

export class Binaries implements vscode.CustomReadonlyEditorProvider, vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly watchers = new Map<string, vscode.Disposable>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.window.registerCustomEditorProvider(EDITOR, this),
      vscode.workspace.registerTextDocumentContentProvider(BINARY_SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.watchers.get(uri.toString())?.dispose();
        this.watchers.delete(uri.toString());
      }),
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.watchers.values()).dispose();
  }

  async open(file: unknown, column?: vscode.ViewColumn): Promise<void> {
    const chosen = file instanceof vscode.Uri ? file : (await vscode.window.showOpenDialog())?.[0];
    if (chosen) {
      const uri = chosen.with({ scheme: BINARY_SCHEME, path: `${chosen.path}.mlir` });
      await vscode.window.showTextDocument(uri, { viewColumn: column, preview: false });
    }
  }

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  /** Only a text editor has hovers and lenses, so this one gives way to it. */
  resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): void {
    const close = (): unknown => panel.dispose();
    setTimeout(() => void this.open(uri, panel.viewColumn).finally(close));
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    this.watch(uri);
    try {
      await this.server.settled();
      return await this.server.client.sendRequest(binaryText, { uri: uri.toString() });
    } catch (error) {
      return `// ${reason(error).replaceAll(/[\r\n]/g, " ")}\n`;
    }
  }

  private watch(uri: vscode.Uri): void {
    if (this.watchers.has(uri.toString())) {
      return;
    }
    const file = uri.with({ scheme: "file", path: uri.path.replace(/\.mlir$/, "") }).fsPath;
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(path.dirname(file), "*"));
    const renew = ({ fsPath }: vscode.Uri): void => {
      if (fsPath === file) {
        this.changed.fire(uri);
      }
    };
    watcher.onDidChange(renew);
    watcher.onDidCreate(renew);
    this.watchers.set(uri.toString(), watcher);
  }
}
