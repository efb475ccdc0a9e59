// The output of a RUN line, the diff of a dump, and reproducers.

import * as vscode from "vscode";
import { Place } from "./place";
import { ViewParams, requests } from "./protocol";
import { Server, reason } from "./server";
import { Texts, resultColumn } from "./texts";

export class Results implements vscode.Disposable {
  private readonly texts = new Texts("mlir-result");

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.texts.dispose();
  }

  /** The output follows edits to the test. */
  async runLit(params: ViewParams): Promise<void> {
    const place = await Place.of(params);
    const uri = this.texts.create(
      "output",
      await this.server.askPatiently(requests.runLit, params, "Running the RUN line"),
      () => {
        place.dispose();
      },
    );
    await vscode.window.showTextDocument(uri, { viewColumn: await resultColumn() });
    await place.reveal();
    place.follow(async () => {
      const token = place.renew();
      const asked = this.server.ask(requests.runLit, { ...params, ...place.params, live: true }, token);
      const text = await asked.catch((error: unknown) => `// ${reason(error)}\n`);
      if (!token.isCancellationRequested) {
        this.texts.update(uri, text);
      }
    });
  }

  async diffDump(params: ViewParams): Promise<void> {
    const { title, before, after } = await this.server.ask(requests.diffDump, params);
    if (before === after) {
      void vscode.window.showInformationMessage("This dump differs from the one before in nothing but names.");
      return;
    }
    const sides = [this.texts.create("before", before), this.texts.create("after", after)];
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, { viewColumn: await resultColumn() });
  }

  /** A reproducer is a new file, to be edited and saved. */
  async slice(params: ViewParams): Promise<void> {
    const content = await this.server.ask(requests.slice, params);
    const document = await vscode.workspace.openTextDocument({ language: "mlir", content });
    await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
  }
}
