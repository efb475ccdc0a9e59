// The server's process, and the status item that tells how it is.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient, Middleware, State } from "vscode-languageclient/node";
import { BINARY_SCHEME, View, ViewParams } from "./protocol";
import { serverSettings } from "./tools";

const NAME = "mlir-analyzer";

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Server implements vscode.Disposable {
  private current: LanguageClient | undefined;
  private restarts = Promise.resolve();
  private readonly started = new vscode.EventEmitter<void>();
  readonly onDidStart = this.started.event;
  readonly log = vscode.window.createOutputChannel(NAME);
  private readonly status = vscode.window.createStatusBarItem(NAME, vscode.StatusBarAlignment.Left);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly middleware: Middleware,
  ) {
    this.status.name = NAME;
  }

  dispose(): void {
    vscode.Disposable.from(this.started, this.log, this.status).dispose();
  }

  get isRunning(): boolean {
    return this.current?.isRunning() ?? false;
  }

  get client(): LanguageClient {
    if (!this.current?.isRunning()) {
      throw new Error("the server is not running");
    }
    return this.current;
  }

  ask<Answer>(view: View<Answer>, params: ViewParams, token?: vscode.CancellationToken): Promise<Answer> {
    return token ? this.client.sendRequest(view, params, token) : this.client.sendRequest(view, params);
  }

  /** For a request that may run a program: the user sees that it does, and can cancel it. */
  async askPatiently<Answer>(view: View<Answer>, params: ViewParams, title: string): Promise<Answer> {
    // A notification would make a link of `[text](target)`.
    const progress = { location: vscode.ProgressLocation.Notification, title: title.replaceAll("](", "] ("), cancellable: true };
    return vscode.window.withProgress(progress, (_, token) => this.ask(view, params, token));
  }

  /** Stops the server if it runs, and starts it. One restart waits for another. */
  restart(): Promise<void> {
    this.restarts = this.restarts.then(() => this.stop()).then(() => this.start());
    return this.restarts;
  }

  /** Waits for a start that is under way. */
  settled(): Promise<void> {
    return this.restarts;
  }

  async configure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (change.affectsConfiguration(`${NAME}.server`)) {
      await this.restart();
    } else if (change.affectsConfiguration(NAME) && this.isRunning) {
      // Told no settings, the server asks for them.
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  async stop(): Promise<void> {
    const stopping = this.current;
    this.current = undefined;
    await stopping?.dispose().catch((error: unknown) => {
      this.log.appendLine(`The server did not stop in order: ${reason(error)}`);
    });
  }

  private command(): string {
    const chosen = vscode.workspace.getConfiguration(NAME).get<string>("server.path", "");
    const bundled = this.context.asAbsolutePath(`server/${NAME}${process.platform === "win32" ? ".exe" : ""}`);
    return chosen || (existsSync(bundled) ? bundled : NAME);
  }

  private async start(): Promise<void> {
    const command = this.command();
    // Windows looks for a program in the current folder first, which is the workspace by default.
    const options = vscode.workspace.isTrusted ? {} : { cwd: this.context.extensionPath };
    const client = new LanguageClient(
      NAME,
      { command, args: ["lsp"], options },
      {
        documentSelector: ["file", "untitled", BINARY_SCHEME].map((scheme) => ({ scheme, language: "mlir" })),
        initializationOptions: serverSettings,
        outputChannel: this.log,
        middleware: { ...this.middleware, workspace: { configuration: ({ items }): object[] => items.map(serverSettings) } },
      },
    );
    this.current = client;
    client.onDidChangeState(({ newState }) => {
      this.show(newState, command);
      if (newState === State.Running) {
        this.started.fire();
      }
    });
    try {
      await client.start();
    } catch {
      this.show(State.Stopped, command);
      void vscode.window.showErrorMessage(`Cannot start ${command}. Install it, or set ${NAME}.server.path.`);
    }
  }

  private show(state: State, command: string): void {
    const [icon, words] = {
      [State.Starting]: ["loading~spin", "is starting."],
      [State.Running]: ["check", "is running. Click for its log."],
      [State.Stopped]: ["error", "has stopped. Click to restart it."],
    }[state] as [string, string];
    const isStopped = state === State.Stopped;
    this.status.text = `$(${icon}) ${NAME}`;
    this.status.tooltip = `${command} ${words}`;
    this.status.command = isStopped ? `${NAME}.restart` : `${NAME}.showLog`;
    this.status.backgroundColor = isStopped ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    this.status.show();
  }
}
