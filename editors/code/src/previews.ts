// Choosing passes, and the previews that are open.

import * as vscode from "vscode";
import { Place } from "./place";
import { PreviewSession } from "./preview";
import { Pass, ViewParams, requests } from "./protocol";
import { Server, reason } from "./server";
import { Texts, urisOf } from "./texts";
import { optimizers } from "./tools";

const GROUPS: [boolean | null, string][] = [
  [true, "would change this function"],
  [null, "not tried"],
  [false, "no change"],
];

/** A pass, with the user's program that has it. */
type Choice = vscode.QuickPickItem & { tool?: string };

function choices(passes: Pass[]): Choice[] {
  return GROUPS.flatMap(([changes, label]) => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...passes.filter((pass) => pass.changes === changes).map(({ name, summary }) => ({ label: name, description: summary })),
  ]);
}

export class Previews implements vscode.Disposable {
  private readonly texts = new Texts("mlir-preview");
  private sessions: PreviewSession[] = [];
  private lastPipeline = "";

  private readonly status = vscode.window.createStatusBarItem("mlir-analyzer.preview", vscode.StatusBarAlignment.Left);
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    Object.assign(this.status, { name: "Pass preview", command: "mlir-analyzer.preview.next" });
    const [{ tabGroups }, renew] = [vscode.window, this.showStatus.bind(this)];
    this.subscriptions = vscode.Disposable.from(
      this.texts,
      this.status,
      tabGroups.onDidChangeTabs(renew),
      tabGroups.onDidChangeTabGroups(renew),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Asks for a pass if `params` names none. */
  async open(params: ViewParams): Promise<void> {
    const chosen =
      params.pipeline === undefined
        ? await this.choosePass(params, params.tool ? [params.tool] : [undefined, ...optimizers()])
        : undefined;
    const [pipeline, tool] = [params.pipeline ?? chosen?.label, params.tool ?? chosen?.tool];
    if (pipeline === undefined) {
      return;
    }
    const place = await Place.of(params);
    const progress = { location: vscode.ProgressLocation.Window, title: `Running ${pipeline}` };
    const asked = { ...params, pipeline, tool };
    const preview = await (tool === undefined
      ? vscode.window.withProgress(progress, () => this.server.ask(requests.preview, asked))
      : this.server.askPatiently(requests.preview, asked, `Running ${pipeline} with ${tool}`));
    const session: PreviewSession = new PreviewSession(
      this.server,
      this.texts,
      place,
      pipeline,
      tool,
      preview,
      this.showStatus.bind(this),
      () => {
        this.setSessions(this.sessions.filter((it) => it !== session));
      },
    );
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
      const runners: Choice[] = [...optimizers().map((tool) => ({ label: tool, tool })), { label: "The built-in passes" }];
      const runner = runners.length > 1 ? await vscode.window.showQuickPick(runners, { placeHolder: "Run it with" }) : runners[0];
      if (runner) {
        await this.open({ ...params, pipeline, tool: runner.tool });
      }
    }
  }

  async addPass(session: PreviewSession): Promise<void> {
    await session.place.reopen();
    const pass = await this.choosePass(session.params, [session.params.tool]);
    if (pass !== undefined) {
      await session.addPass(pass.label);
    }
  }

  /** Those of the first kind that there are: that show `uri`, are in the active group's front, or in any group's. */
  private inFront(uri?: unknown): PreviewSession[] | undefined {
    const { activeTabGroup, all } = vscode.window.tabGroups;
    const showing = (uris: unknown[]): PreviewSession[] =>
      this.sessions.filter(({ sides }) => uris.map(String).includes(String(sides.after)));
    const leading = (groups: readonly vscode.TabGroup[]): PreviewSession[] =>
      showing(groups.flatMap(({ activeTab }) => (activeTab ? urisOf(activeTab) : [])));
    return [showing([uri]), leading([activeTabGroup]), leading(all)].find((it) => it.length > 0);
  }

  private showStatus(): void {
    const shown = this.inFront()?.[0]?.status;
    if (!shown) {
      this.status.hide();
      return;
    }
    // `$(name)` would become an icon.
    this.status.text = `$(diff) ${shown.text.replaceAll("$(", "$ (")}`;
    this.status.tooltip = shown.detail;
    this.status.backgroundColor = shown.isAlarming ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    this.status.show();
  }

  /** The preview whose button was pressed, or else the one in front. */
  session(uri: unknown): PreviewSession {
    const [session, ...others] = this.inFront(uri) ?? this.sessions;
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

  /** Among the passes of `tools`, where `undefined` stands for the built-in ones. */
  private async choosePass(params: ViewParams, tools: (string | undefined)[]): Promise<Choice | undefined> {
    const items = Promise.all(tools.map((tool) => this.passesOf(params, tool))).then((all) => all.flat());
    return vscode.window.showQuickPick(items, { placeHolder: "Pass to preview", matchOnDescription: true, ignoreFocusOut: true });
  }

  private async passesOf(params: ViewParams, tool: string | undefined): Promise<Choice[]> {
    const asked = this.server.ask(requests.passes, { ...params, tool });
    if (tool === undefined) {
      return choices(await asked);
    }
    // A program that is not built just now leaves the other passes to choose from.
    const passes = await asked.catch((error: unknown) => {
      void vscode.window.showWarningMessage(`mlir-analyzer: ${reason(error)}`);
      return [];
    });
    const items = passes.map(({ name, summary }) => ({ label: name, description: `${tool}: ${summary}`, tool }));
    return [{ label: tool, kind: vscode.QuickPickItemKind.Separator }, ...items];
  }
}
