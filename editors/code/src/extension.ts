// Starts the server, and registers the commands.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { Previews } from "./previews";

let client: LanguageClient | undefined;

async function start(watcher: vscode.FileSystemWatcher): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration("mlir-analyzer").get<string>("server.path", "mlir-analyzer");
  const started = new LanguageClient(
    "mlir-analyzer",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "mlir" })),
      synchronize: { fileEvents: watcher },
    },
  );
  try {
    await started.start();
    client = started;
  } catch {
    void vscode.window.showErrorMessage(`Cannot start \`${command}\`. Install it, or set mlir-analyzer.server.path.`);
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const watcher = vscode.workspace.createFileSystemWatcher("**/{mlir-analyzer.toml,*.dialect}");
  const previews = new Previews(() => client);
  context.subscriptions.push(
    watcher,
    previews,
    vscode.commands.registerCommand("mlir-analyzer.previewPass", () => previews.choose()),
    vscode.commands.registerCommand("mlir-analyzer.restart", () => start(watcher)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("mlir-analyzer.server")) {
        await start(watcher);
      }
    }),
  );
  await start(watcher);
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  await stopping?.dispose();
}
