// Finds ops by their structure, in every MLIR file of the workspace.

import * as vscode from "vscode";
import { Location } from "vscode-languageclient/node";
import { madeBy, query } from "./protocol";
import { Server } from "./server";

export class Search {
  private last = "";

  constructor(private readonly server: Server) {}

  async run(given: unknown): Promise<void> {
    const prompt = "Ops to find, such as tf.Relu(tf.BiasAdd(tf.Conv2D, *))";
    const pattern = typeof given === "string" ? given : await vscode.window.showInputBox({ prompt, value: this.last });
    if (!pattern) {
      return;
    }
    this.last = pattern;
    const client = this.server.client;
    const progress = { location: vscode.ProgressLocation.Window, title: "Searching MLIR" };
    const found = await vscode.window.withProgress(progress, () => client.sendRequest(query, { pattern }));
    await this.show(found, "no op matches the pattern");
  }

  /** Lists the ops that the cursor's line of a Python file has made. */
  async madeByLine(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) {
      throw new Error("no file is active");
    }
    await this.server.settled();
    const { client } = this.server;
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active);
    await this.show(await client.sendRequest(madeBy, place), "no op of an open MLIR file has this line in its location");
  }

  private async show(found: Location[], whyNone: string): Promise<void> {
    const places = found.map((place) => this.server.client.protocol2CodeConverter.asLocation(place));
    const first = places.at(0);
    if (!first) {
      throw new Error(whyNone);
    }
    const editor = vscode.window.activeTextEditor ?? (await vscode.window.showTextDocument(first.uri));
    await vscode.commands.executeCommand("editor.action.showReferences", editor.document.uri, editor.selection.active, places);
  }
}
