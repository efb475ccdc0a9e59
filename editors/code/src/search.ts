// Finds ops by their structure, in every MLIR file of the workspace.

import * as vscode from "vscode";
import { query } from "./protocol";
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
    const places = found.map((place) => client.protocol2CodeConverter.asLocation(place));
    const first = places.at(0);
    if (!first) {
      throw new Error("no op matches the pattern");
    }
    const editor = vscode.window.activeTextEditor ?? (await vscode.window.showTextDocument(first.uri));
    await vscode.commands.executeCommand("editor.action.showReferences", editor.document.uri, editor.selection.active, places);
  }
}
