// A large file in read-only parts, each small enough for VS Code to ask the extension about. The
// server answers for the whole file, so only line numbers have to be moved.

import { posix } from "node:path";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { LargeFile, LargeFiles, PART_SCHEME, wholeUri } from "./large-files";
import { Server } from "./server";
import { urisOf } from "./texts";

/** Where a line of a large file is shown. */
function locate({ uri, parts }: LargeFile, { line, character }: lsp.Position): vscode.Location {
  const first = parts.filter((part) => part.line <= line).at(-1)?.line ?? 0;
  const path = `/${posix.parse(uri.path).name} from line ${String(first + 1)}.mlir`;
  const part = vscode.Uri.from({ scheme: PART_SCHEME, path, query: String(first), fragment: uri.toString() });
  return new vscode.Location(part, new vscode.Position(line - first, character));
}

function inWhole({ uri }: vscode.TextDocument, { line, character }: vscode.Position): lsp.TextDocumentPositionParams {
  return { textDocument: { uri: wholeUri(uri).toString() }, position: { line: line + Number(uri.query), character } };
}

export class Parts implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly files: LargeFiles,
  ) {
    const selector = { scheme: PART_SCHEME };
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(PART_SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.text(uri),
      }),
      files.onDidLoad(() => {
        for (const { uri } of vscode.workspace.textDocuments.filter((it) => it.uri.scheme === PART_SCHEME)) {
          this.changed.fire(uri);
        }
      }),
      vscode.languages.registerHoverProvider(selector, { provideHover: this.hover.bind(this) }),
      vscode.languages.registerDefinitionProvider(selector, { provideDefinition: this.definition.bind(this) }),
      vscode.languages.registerInlayHintsProvider(selector, { provideInlayHints: this.hints.bind(this) }),
      vscode.languages.registerCodeLensProvider(selector, { provideCodeLenses: this.neighbours.bind(this) }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Asks for a line of the large file in the active tab, and opens the part that has it. */
  async browse(): Promise<void> {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const file = (tab ? urisOf(tab) : []).map((uri) => this.files.get(uri)).find(Boolean);
    if (!file) {
      throw new Error("the active tab has no .mlir file of over 50 MB");
    }
    const problem = vscode.languages
      .getDiagnostics(file.uri)
      .find(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
    const line = await vscode.window.showInputBox({
      prompt: "The line to go to",
      value: String((problem?.range.start.line ?? 0) + 1),
      validateInput: (text) => (/^[1-9]\d{0,8}$/.test(text) ? undefined : "Give a line number."),
    });
    if (line) {
      const { uri, range } = locate(file, { line: Number(line) - 1, character: 0 });
      await vscode.window.showTextDocument(uri, { selection: range, preview: false });
    }
  }

  private text(uri: vscode.Uri): string {
    return new TextDecoder().decode(this.files.get(uri)?.parts.find(({ line }) => line === Number(uri.query))?.bytes);
  }

  private async hover(
    part: vscode.TextDocument,
    at: vscode.Position,
    token: vscode.CancellationToken,
  ): Promise<vscode.Hover | undefined> {
    const { client } = this.server;
    const hover = await client.sendRequest(lsp.HoverRequest.type, inWhole(part, at), token);
    return client.protocol2CodeConverter.asHover(hover && { contents: hover.contents });
  }

  private async definition(part: vscode.TextDocument, at: vscode.Position): Promise<vscode.Location | undefined> {
    const found = await this.server.client.sendRequest(lsp.DefinitionRequest.type, inWhole(part, at));
    if (!lsp.Location.is(found)) {
      return undefined;
    }
    const file = this.files.get(vscode.Uri.parse(found.uri));
    return file ? locate(file, found.range.start) : this.server.client.protocol2CodeConverter.asLocation(found);
  }

  private async hints(
    part: vscode.TextDocument,
    range: vscode.Range,
    token: vscode.CancellationToken,
  ): Promise<vscode.InlayHint[]> {
    const { client } = this.server;
    const [{ textDocument, position: start }, { position: end }] = [inWhole(part, range.start), inWhole(part, range.end)];
    const hints = (await client.sendRequest(lsp.InlayHintRequest.type, { textDocument, range: { start, end } }, token)) ?? [];
    const moved = hints.map((it) => ({ ...it, position: { ...it.position, line: it.position.line - Number(part.uri.query) } }));
    return client.protocol2CodeConverter.asInlayHints(moved, token);
  }

  private neighbours(part: vscode.TextDocument): vscode.CodeLens[] {
    const [file, first, last] = [this.files.get(part.uri), Number(part.uri.query), part.lineCount - 1];
    if (!file) {
      return [];
    }
    const lens = (at: number, title: string, line: number): vscode.CodeLens => {
      const { uri, range } = locate(file, { line, character: 0 });
      return new vscode.CodeLens(new vscode.Range(at, 0, at, 0), {
        title,
        command: "vscode.open",
        arguments: [uri, { selection: range }],
      });
    };
    const isLast = file.parts.at(-1)?.line === first;
    return [
      ...(first > 0 ? [lens(0, "Previous part", first - 1)] : []),
      ...(isLast ? [] : [lens(last, "Next part", first + last)]),
    ];
  }
}
