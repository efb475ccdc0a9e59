// Pass previews: two read-only documents in a diff editor, kept up to date with their source.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { Pass, Preview, passesRequest, previewRequest } from "./protocol";

const SCHEME = "mlir-preview";
/** A preview is asked for again once typing has paused for this long. */
const PAUSE_MS = 150;

interface Session {
  source: vscode.TextDocument;
  /** A place in the function, moved along as text before it changes. */
  offset: number;
  pipeline: string;
  sides: { before: vscode.Uri; after: vscode.Uri };
  texts: { before: string; after: string };
  timer?: NodeJS.Timeout;
}

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function withRemarks({ after, remarks }: Preview): string {
  return after + remarks.map(({ range, message }) => `// line ${String(range.start.line + 1)}: ${message}\n`).join("");
}

function choices(passes: Pass[]): vscode.QuickPickItem[] {
  const rank = (pass: Pass): number => (pass.changes === null ? 1 : pass.changes ? 0 : 2);
  const notes = ["changes this function", "", "no change"];
  return [...passes]
    .sort((a, b) => rank(a) - rank(b))
    .map((pass) => ({ label: pass.name, description: notes[rank(pass)], detail: pass.summary }));
}

export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly sessions = new Map<string, Session>();
  private readonly subscriptions: vscode.Disposable;
  private opened = 0;

  constructor(private readonly client: () => LanguageClient | undefined) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidChangeTextDocument((event) => {
        this.follow(event);
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.sessions.delete(uri.query)),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const texts = this.sessions.get(uri.query)?.texts;
    return (uri.authority === "before" ? texts?.before : texts?.after) ?? "";
  }

  /** Asks for a pass, and shows what it would make of the function under the cursor. */
  async choose(): Promise<void> {
    const [editor, client] = [vscode.window.activeTextEditor, this.client()];
    if (editor === undefined || client === undefined) {
      return;
    }
    const { document, selection } = editor;
    try {
      const at = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
      const passes = (await client.sendRequest(passesRequest, at)) ?? [];
      const picked = await vscode.window.showQuickPick(choices(passes), { placeHolder: "Pass to preview" });
      if (picked !== undefined) {
        await this.open(document, document.offsetAt(selection.active), picked.label);
      }
    } catch (error) {
      void vscode.window.showWarningMessage(`No preview: ${reason(error)}`);
    }
  }

  private async request({ source, offset, pipeline }: Pick<Session, "source" | "offset" | "pipeline">): Promise<Preview> {
    const client = this.client();
    const at = client?.code2ProtocolConverter.asTextDocumentPositionParams(source, source.positionAt(offset));
    const preview = at && (await client?.sendRequest(previewRequest, { ...at, pipeline }));
    if (!preview) {
      throw new Error("the server does not have this file open");
    }
    return preview;
  }

  private async open(source: vscode.TextDocument, offset: number, pipeline: string): Promise<void> {
    const preview = await this.request({ source, offset, pipeline });
    const query = String(this.opened++);
    const side = (authority: string): vscode.Uri => vscode.Uri.from({ scheme: SCHEME, authority, path: "/preview.mlir", query });
    const sides = { before: side("before"), after: side("after") };
    this.sessions.set(query, { source, offset, pipeline, sides, texts: { before: preview.before, after: withRemarks(preview) } });
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.commands.executeCommand("vscode.diff", sides.before, sides.after, `${preview.subject}: ${pipeline}`, options);
  }

  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const session of [...this.sessions.values()].filter(({ source }) => source === document)) {
      for (const { rangeOffset, rangeLength, text } of contentChanges) {
        if (rangeOffset < session.offset) {
          session.offset = Math.max(rangeOffset, session.offset - rangeLength + text.length);
        }
      }
      clearTimeout(session.timer);
      session.timer = setTimeout(() => void this.refresh(session), PAUSE_MS);
    }
  }

  private async refresh(session: Session): Promise<void> {
    try {
      const preview = await this.request(session);
      session.texts = { before: preview.before, after: withRemarks(preview) };
    } catch (error) {
      session.texts.after = `// No preview: ${reason(error)}\n${session.texts.before}`;
    }
    this.changed.fire(session.sides.before);
    this.changed.fire(session.sides.after);
  }
}
