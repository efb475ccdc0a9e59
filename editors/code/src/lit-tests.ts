// Lit tests in the Testing view: an item for each file, and in it one for each chunk.

import { open } from "node:fs/promises";
import * as vscode from "vscode";
import { paramsAt } from "./place";
import { Failure, ViewParams, requests } from "./protocol";
import { Server, reason } from "./server";

/** As in the server, a test has a `RUN:` line in this much of its start. */
const SCANNED_BYTES = 16 << 10;
const MOST_FILES = 20_000;
const PAUSE_MS = 500;

async function startsLikeTest(uri: vscode.Uri): Promise<boolean> {
  try {
    const file = await open(uri.fsPath);
    const { buffer } = await file.read(Buffer.alloc(SCANNED_BYTES), 0, SCANNED_BYTES, 0).finally(() => file.close());
    return buffer.includes("RUN:");
  } catch {
    return false;
  }
}

function childrenOf(items: vscode.TestItemCollection): vscode.TestItem[] {
  return Array.from(items, ([, item]) => item);
}

export class LitTests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("mlir-analyzer", "MLIR lit tests");
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.controller.resolveHandler = async (file): Promise<void> => {
      await (file?.uri ? this.list(file.uri) : this.findFiles());
    };
    this.controller.refreshHandler = (): Promise<void> => this.findFiles();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, (request) => this.run(request), true);
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      server.onDidStart(() => {
        vscode.workspace.textDocuments.forEach(this.listSoon);
      }),
      vscode.workspace.onDidOpenTextDocument(this.listSoon),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        this.listSoon(document);
      }),
    );
  }

  dispose(): void {
    this.timers.forEach(clearTimeout);
    this.subscriptions.dispose();
  }

  /** Runs the test at a place, and says how it went. */
  async runAt({ textDocument, position }: ViewParams): Promise<void> {
    const tests = await this.list(vscode.Uri.parse(textDocument.uri));
    const test = tests.filter(({ range }) => range && range.start.line <= position.line).pop() ?? tests[0];
    if (!test) {
      throw new Error("the file has no RUN line");
    }
    await this.run(new vscode.TestRunRequest([test]));
  }

  async updateChecks(params: ViewParams): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(params.textDocument.uri));
    const { edits, version } = await this.server.askPatiently(requests.updateChecks, params, "Updating CHECK lines");
    const edit = new vscode.WorkspaceEdit();
    edit.set(document.uri, await this.server.client.protocol2CodeConverter.asTextEdits(edits));
    if (document.version !== version || !(await vscode.workspace.applyEdit(edit))) {
      throw new Error("the file changed while the test ran");
    }
    await this.runAt(params);
  }

  private readonly listSoon = ({ uri, languageId }: vscode.TextDocument): void => {
    if (languageId === "mlir" && uri.scheme === "file") {
      clearTimeout(this.timers.get(String(uri)));
      const list = (): void => {
        this.timers.delete(String(uri));
        // The next edit asks again.
        this.list(uri).catch(() => undefined);
      };
      this.timers.set(String(uri), setTimeout(list, PAUSE_MS));
    }
  };

  private fileItem(uri: vscode.Uri): vscode.TestItem {
    const item =
      this.controller.items.get(String(uri)) ??
      this.controller.createTestItem(String(uri), vscode.workspace.asRelativePath(uri), uri);
    item.canResolveChildren = true;
    this.controller.items.add(item);
    return item;
  }

  private async findFiles(): Promise<void> {
    const gone = new Set(childrenOf(this.controller.items).map(({ id }) => id));
    for (const uri of await vscode.workspace.findFiles("**/*.mlir", undefined, MOST_FILES)) {
      if (await startsLikeTest(uri)) {
        gone.delete(this.fileItem(uri).id);
      }
    }
    vscode.workspace.textDocuments.forEach(({ uri }) => gone.delete(String(uri)));
    gone.forEach((id) => {
      this.controller.items.delete(id);
    });
  }

  /** Brings the tests of a file up to date. Listing them runs nothing. */
  private async list(uri: vscode.Uri): Promise<vscode.TestItem[]> {
    await Promise.all([vscode.workspace.openTextDocument(uri), this.server.settled()]);
    const found = await this.server.ask(requests.tests, paramsAt(uri, new vscode.Position(0, 0)));
    if (found.length === 0) {
      this.controller.items.delete(String(uri));
      return [];
    }
    const [file, counts] = [this.fileItem(uri), new Map<string, number>()];
    const tests = found.map(({ name, range }) => {
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const id = `${name} ${String(counts.get(name))}`;
      const test = file.children.get(id) ?? this.controller.createTestItem(id, name, uri);
      test.range = this.server.client.protocol2CodeConverter.asRange(range);
      return test;
    });
    file.children.replace(tests);
    return tests;
  }

  private async run(request: vscode.TestRunRequest): Promise<void> {
    const run = this.controller.createTestRun(request);
    const isWanted = (item: vscode.TestItem): boolean => !run.token.isCancellationRequested && !request.exclude?.includes(item);
    for (const item of request.include ?? childrenOf(this.controller.items)) {
      try {
        // The places of tests may have moved since they were listed.
        const tests = item.uri && isWanted(item) ? await this.list(item.uri) : [];
        for (const test of tests.filter(({ id }) => !item.parent || id === item.id)) {
          if (isWanted(test)) {
            await this.runOne(run, test);
          }
        }
      } catch (error) {
        if (!run.token.isCancellationRequested) {
          run.errored(item, new vscode.TestMessage(reason(error)));
        }
      }
    }
    run.end();
  }

  private async runOne(run: vscode.TestRun, test: vscode.TestItem): Promise<void> {
    const { uri, range } = test;
    if (!uri || !range) {
      return;
    }
    run.started(test);
    const start = Date.now();
    const outcome = await this.server.ask(requests.runTest, paramsAt(uri, range.start), run.token);
    run.appendOutput(outcome.log.replaceAll("\n", "\r\n"), undefined, test);
    if (outcome.status === "failed") {
      const messages = outcome.failures.map((it) => this.message(uri, it));
      run.failed(test, messages, Date.now() - start);
    } else if (outcome.status === "passed") {
      run.passed(test, Date.now() - start);
    } else {
      run.skipped(test);
    }
    vscode.window.setStatusBarMessage(`${test.label} ${outcome.status}${outcome.reason ? `: ${outcome.reason}` : ""}`, 10_000);
  }

  private message(uri: vscode.Uri, { range, message, expected, actual }: Failure): vscode.TestMessage {
    const shown =
      expected === null || actual === null ? new vscode.TestMessage(message) : vscode.TestMessage.diff(message, expected, actual);
    shown.location = new vscode.Location(uri, this.server.client.protocol2CodeConverter.asRange(range));
    return shown;
  }
}
