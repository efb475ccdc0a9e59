// Files that VS Code keeps from extensions: those of more than 50 Mi characters. The extension reads
// such a file from disk and opens it on the server itself, which gives its diagnostics and symbols.

import * as vscode from "vscode";
import { DidCloseTextDocumentNotification, DidOpenTextDocumentNotification } from "vscode-languageclient/node";
import { Server, reason } from "./server";
import { openUris } from "./texts";

const SYNC_LIMIT = 50 * 1024 * 1024;
const PART_LINES = 5000;
const PART_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

export const PART_SCHEME = "mlir-part";

/** A stretch of whole lines that is small enough for an editor of its own. */
export interface Part {
  line: number;
  bytes: Buffer;
}

export interface LargeFile {
  uri: vscode.Uri;
  parts: Part[];
}

function cut(bytes: Buffer): Part[] {
  const parts: Part[] = [];
  let [start, end, first, line] = [0, 0, 0, 0];
  while (end < bytes.length) {
    [end, line] = [bytes.indexOf(NEWLINE, end) + 1 || bytes.length, line + 1];
    if (line - first >= PART_LINES || end - start >= PART_BYTES || end === bytes.length) {
      parts.push({ line: first, bytes: bytes.subarray(start, end) });
      [start, first] = [end, line];
    }
  }
  return parts;
}

/** The file that a part is of; any other URI stands for itself. */
export function wholeUri(uri: vscode.Uri): vscode.Uri {
  return uri.scheme === PART_SCHEME ? vscode.Uri.parse(uri.fragment) : uri;
}

export class LargeFiles implements vscode.Disposable {
  private readonly files = new Map<string, LargeFile & { watcher: vscode.Disposable }>();
  private readonly loaded = new vscode.EventEmitter<LargeFile>();
  readonly onDidLoad = this.loaded.event;
  private readonly subscriptions: vscode.Disposable;
  private work = Promise.resolve();

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.loaded,
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        if (opened.length + closed.length > 0) {
          this.enqueue(() => this.matchTabs());
        }
      }),
      server.onDidStart(() => {
        this.enqueue(async () => {
          await Promise.all([...this.files.values()].map(({ uri }) => this.load(uri)));
          await this.matchTabs();
        });
      }),
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...[...this.files.values()].map(({ watcher }) => watcher)).dispose();
  }

  get(uri: vscode.Uri): LargeFile | undefined {
    return this.files.get(wholeUri(uri).toString());
  }

  private enqueue(job: () => Promise<void>): void {
    this.work = this.work.then(job).catch((error: unknown) => {
      this.server.log.appendLine(`Cannot analyse a large file: ${reason(error)}`);
    });
  }

  /** The server has a large file open as long as a tab shows it, or a part of it. */
  private async matchTabs(): Promise<void> {
    const shown = openUris()
      .map(wholeUri)
      .filter(({ scheme, path }) => scheme === "file" && path.endsWith(".mlir"));
    for (const [key, { watcher }] of [...this.files].filter(([it]) => !shown.map(String).includes(it))) {
      watcher.dispose();
      this.files.delete(key);
      await this.server.client.sendNotification(DidCloseTextDocumentNotification.type, { textDocument: { uri: key } });
    }
    for (const uri of this.server.isRunning ? shown : []) {
      const size = await vscode.workspace.fs.stat(uri).then(
        (it) => it.size,
        () => 0,
      );
      const isSynced = vscode.workspace.textDocuments.some((it) => String(it.uri) === String(uri));
      if (size > SYNC_LIMIT && !isSynced && !this.get(uri)) {
        await this.load(uri);
        void this.explain();
      }
    }
  }

  private async load(uri: vscode.Uri): Promise<void> {
    const { buffer, byteOffset, byteLength } = await vscode.workspace.fs.readFile(uri);
    const bytes = Buffer.from(buffer, byteOffset, byteLength);
    const file = { uri, parts: cut(bytes), watcher: this.files.get(uri.toString())?.watcher ?? this.watch(uri) };
    this.files.set(uri.toString(), file);
    const textDocument = { uri: uri.toString(), languageId: "mlir", version: 0, text: new TextDecoder().decode(bytes) };
    await this.server.client.sendNotification(DidOpenTextDocumentNotification.type, { textDocument });
    this.loaded.fire(file);
  }

  private watch(uri: vscode.Uri): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.joinPath(uri, ".."), "*.mlir"),
    );
    const reload = (changed: vscode.Uri): void => {
      this.enqueue(async () => (String(changed) === String(uri) && this.get(uri) ? this.load(uri) : undefined));
    };
    return vscode.Disposable.from(watcher, watcher.onDidChange(reload), watcher.onDidCreate(reload));
  }

  private async explain(): Promise<void> {
    const message =
      "VS Code keeps files of over 50 MB from extensions. This one is checked as it is on disk, after each save. " +
      "Browse it in parts for hovers, shapes and definitions.";
    if (await vscode.window.showInformationMessage(message, "Browse in Parts")) {
      await vscode.commands.executeCommand("mlir-analyzer.browseLargeFile");
    }
  }
}
