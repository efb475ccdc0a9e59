// One pass preview: two read-only documents in a diff editor, kept up to date with their source.

import * as vscode from "vscode";
import { Place } from "./place";
import { Preview, Validation, ViewParams, requests } from "./protocol";
import { Server, reason } from "./server";
import { Texts, resultColumn } from "./texts";

/** The rest are marked in the source alone, so that the diff stays in sight. */
const MOST_LISTED_REMARKS = 3;

const LONGEST_STATUS = 60;

const VERDICTS: Record<Validation["verdict"], string> = {
  same: "Same results",
  different: "DIFFERENT results",
  notChecked: "Results not checked",
};

export class PreviewSession {
  readonly sides: { before: vscode.Uri; after: vscode.Uri };
  private readonly remarks = vscode.languages.createDiagnosticCollection();
  /** The one step that is shown; undefined for the whole pipeline. */
  private step: number | undefined;
  /** What the status bar says of it, where scrolling does not hide that. */
  status = { text: "", detail: "", isAlarming: false };

  constructor(
    private readonly server: Server,
    private readonly texts: Texts,
    readonly place: Place,
    private pipeline: string,
    private readonly tool: string | undefined,
    private preview: Preview,
    private readonly onChange: () => void,
    onClose: () => void,
  ) {
    const close = (): void => {
      vscode.Disposable.from(place, this.remarks).dispose();
      onClose();
    };
    this.sides = { before: texts.create("before", ""), after: texts.create("after", "", close) };
  }

  get params(): ViewParams {
    return {
      ...this.place.params,
      symbol: this.preview.symbol ?? undefined,
      pipeline: this.pipeline,
      step: this.step,
      tool: this.tool,
    };
  }

  async open(): Promise<void> {
    this.showPreview();
    const options = { viewColumn: await resultColumn(), preview: true };
    const title = `Preview of ${this.preview.subject}`;
    await vscode.commands.executeCommand("vscode.diff", this.sides.before, this.sides.after, title, options);
    this.place.follow(() => this.refresh());
    void this.refresh();
  }

  /** Goes from the whole pipeline through each of its steps, and round again. */
  async move(by: 1 | -1): Promise<void> {
    const stops = this.preview.steps.length + 1;
    const stop = ((this.step ?? -1) + 1 + by + stops) % stops;
    this.step = stop === 0 ? undefined : stop - 1;
    await this.place.reopen();
    await this.refresh();
  }

  async addPass(name: string): Promise<void> {
    const separator = this.pipeline.trimStart().startsWith("-") ? " -" : ",";
    [this.pipeline, this.step] = [this.pipeline + separator + name, this.preview.steps.length];
    await this.refresh();
  }

  /** Makes the file what the right side shows, and nothing that has not been shown. */
  async apply(): Promise<void> {
    const shown = this.preview;
    await this.place.reopen();
    const { edits, version, before, after } = await this.server.ask(requests.preview, this.params);
    if (before !== shown.before || after !== shown.after) {
      await this.refresh();
      throw new Error("the preview was out of date, and has been renewed");
    }
    if (edits.length === 0 && before !== after && this.step === undefined) {
      throw new Error("this output cannot be applied to the file");
    }
    if (edits.length > 0 && !(await this.isWanted())) {
      return;
    }
    const { document } = this.place;
    const edit = new vscode.WorkspaceEdit();
    edit.set(document.uri, await this.server.client.protocol2CodeConverter.asTextEdits(edits));
    if (document.version !== version || !(await vscode.workspace.applyEdit(edit))) {
      throw new Error("the file changed while the passes ran");
    }
  }

  /** Asks, if the steps up to the one that is shown change the function's results. */
  private async isWanted(): Promise<boolean> {
    const pipeline = this.step === undefined ? this.pipeline : this.preview.steps.slice(0, this.step + 1).join(",");
    const { verdict, detail } = await this.server.ask(requests.validate, { ...this.params, pipeline, step: undefined });
    const question = `These passes change the results of ${this.preview.subject}.`;
    return (
      verdict !== "different" ||
      (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Apply Anyway")) !== undefined
    );
  }

  /** The diff does not wait for the verdict. */
  private async refresh(): Promise<void> {
    const [params, token] = [this.params, this.place.renew()];
    try {
      this.preview = await this.server.ask(requests.preview, params, token);
      this.showPreview();
      if (this.preview.before !== this.preview.after) {
        this.showPreview(await this.server.ask(requests.validate, params, token));
      }
    } catch (error) {
      if (!token.isCancellationRequested) {
        this.remarks.clear();
        this.show({ verdict: "Out of date", detail: reason(error), isAlarming: true }, []);
      }
    }
  }

  private showPreview(validation?: Validation): void {
    const { before, after, remarks, patterns, commands } = this.preview;
    const marks = remarks.map(({ range, message }) => {
      const at = this.server.client.protocol2CodeConverter.asRange(range);
      return Object.assign(new vscode.Diagnostic(at, message, vscode.DiagnosticSeverity.Information), { source: "preview" });
    });
    this.remarks.set(this.place.document.uri, marks);
    const listed = remarks.slice(0, MOST_LISTED_REMARKS).map((it) => `Line ${String(it.range.start.line + 1)}: ${it.message}`);
    const rest = remarks.length - listed.length;
    const more = rest > 0 ? [`${String(rest)} more remarks are marked in the file.`] : [];
    const names = patterns.map(({ name, count }) => (count > 1 ? `${name} × ${String(count)}` : name));
    const applied = names.length > 0 ? [`Patterns: ${names.join(", ")}`] : [];
    const verdict = validation ? VERDICTS[validation.verdict] : before === after ? "No change" : "Comparing the results…";
    const outcome = { verdict, detail: validation?.detail, isAlarming: validation?.verdict === "different" };
    this.show(outcome, [...commands.map((it) => `$ ${it}`), ...applied, ...listed, ...more]);
  }

  /** Both sides get the same heading, so it is no part of the diff. */
  private show(
    { verdict, detail, isAlarming }: { verdict: string; detail?: string; isAlarming: boolean },
    notes: string[],
  ): void {
    const { steps, before, after } = this.preview;
    const step =
      this.step === undefined ? undefined : `Step ${String(this.step + 1)} of ${String(steps.length)}: ${steps[this.step] ?? ""}`;
    const lines = [step ?? steps.join(", "), detail ? `${verdict}: ${detail}` : verdict, ...notes];
    const passes = step ?? (steps.length > 2 ? `${String(steps.length)} passes` : steps.join(", "));
    this.status = { text: `${passes.slice(0, LONGEST_STATUS)} · ${verdict}`, detail: lines.join("\n"), isAlarming };
    this.onChange();
    const heading = lines.map((line) => `// ${line.replace(/[\r\n]+/g, " ")}\n`).join("");
    this.texts.update(this.sides.before, heading + before);
    this.texts.update(this.sides.after, heading + after);
  }
}
