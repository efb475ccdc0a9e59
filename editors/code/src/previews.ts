// Choosing passes, and the previews that are open.

import * as vscode from "vscode";
import { Place } from "./place";
import { PreviewSession } from "./preview";
import { Pass, ViewParams, requests } from "./protocol";
import { Server } from "./server";
import { Texts, urisOf } from "./texts";

const GROUPS: [boolean | null, string][] = [
  [true, "would change this function"],
  [null, "not tried"],
  [false, "no change"],
];

function choices(passes: Pass[]): vscode.QuickPickItem[] {
  return GROUPS.flatMap(([changes, label]) => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...passes.filter((pass) => pass.changes === changes).map(({ name, summary }) => ({ label: name, description: summary })),
  ]);
}

export class Previews implements vscode.Disposable {
  private readonly texts = new Texts("mlir-preview");
  private sessions: PreviewSession[] = [];
  private lastPipeline = "";

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.texts.dispose();
  }

  /** Asks for a pass if `params` names none. */
  async open(params: ViewParams): Promise<void> {
    const pipeline = params.pipeline ?? (await this.choosePass(params));
    if (pipeline === undefined) {
      return;
    }
    const place = await Place.of(params);
    const progress = { location: vscode.ProgressLocation.Window, title: `Running ${pipeline}` };
    const preview = await vscode.window.withProgress(progress, () => this.server.ask(requests.preview, { ...params, pipeline }));
    const session: PreviewSession = new PreviewSession(this.server, this.texts, place, pipeline, preview, () => {
      this.setSessions(this.sessions.filter((it) => it !== session));
    });
    this.setSessions([...this.sessions, session]);
    await session.open();
  }

  async openPipeline(params: ViewParams): Promise<void> {
    const pipeline = await vscode.window.showInputBox({
      prompt: "Passes to preview, as --pass-pipeline spells them",
      placeHolder: "canonicalize,cse",
      value: this.lastPipeline,
    });
    if (pipeline) {
      this.lastPipeline = pipeline;
      await this.open({ ...params, pipeline });
    }
  }

  async addPass(session: PreviewSession): Promise<void> {
    await session.place.reopen();
    const pass = await this.choosePass(session.params);
    if (pass !== undefined) {
      await session.addPass(pass);
    }
  }

  /** The preview whose button was pressed, or else the one in front. */
  session(uri: unknown): PreviewSession {
    const { activeTabGroup, all } = vscode.window.tabGroups;
    const showing = (uris: unknown[]): PreviewSession[] =>
      this.sessions.filter(({ sides }) => uris.map(String).includes(String(sides.after)));
    const inFront = (groups: readonly vscode.TabGroup[]): PreviewSession[] =>
      showing(groups.flatMap(({ activeTab }) => (activeTab ? urisOf(activeTab) : [])));
    const [session, ...others] = [showing([uri]), inFront([activeTabGroup]), inFront(all)].find((it) => it.length > 0) ?? this.sessions;
    if (others.length > 0) {
      throw new Error("several previews are open; click the one that is meant");
    }
    if (!session) {
      throw new Error("no preview is open");
    }
    return session;
  }

  private setSessions(sessions: PreviewSession[]): void {
    this.sessions = sessions;
    void vscode.commands.executeCommand("setContext", "mlir-analyzer.hasPreview", sessions.length > 0);
  }

  private async choosePass(params: ViewParams): Promise<string | undefined> {
    const items = this.server.ask(requests.passes, params).then(choices);
    return (await vscode.window.showQuickPick(items, { placeHolder: "Pass to preview", matchOnDescription: true }))?.label;
  }
}
