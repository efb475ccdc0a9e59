// Read-only documents whose text the extension sets, and the editor group in which they open.

import * as vscode from "vscode";

/** The URIs that a tab shows. */
export function urisOf({ input }: vscode.Tab): vscode.Uri[] {
  if (input instanceof vscode.TabInputTextDiff) {
    return [input.original, input.modified];
  }
  return input instanceof vscode.TabInputText ? [input.uri] : [];
}

export function openUris(): vscode.Uri[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.flatMap(urisOf));
}

/** Lines of MLIR are long, so results go below the source rather than beside it. */
export async function resultColumn(): Promise<vscode.ViewColumn> {
  const isResult = (tab: vscode.Tab): boolean => urisOf(tab).some(({ scheme }) => /^mlir-(preview|result)$/.test(scheme));
  const known = vscode.window.tabGroups.all.find(({ tabs }) => tabs.some(isResult));
  if (known) {
    return known.viewColumn;
  }
  await vscode.commands.executeCommand("workbench.action.newGroupBelow");
  return vscode.ViewColumn.Active;
}

export class Texts implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly texts = new Map<string, { text: string; onClose?: () => void }>();
  private readonly subscriptions: vscode.Disposable;
  private made = 0;

  constructor(private readonly scheme: string) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      // A document outlives its tab by minutes, so it is the tabs that are watched.
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        const open = new Set(openUris().map(String));
        for (const key of closed
          .flatMap(urisOf)
          .map(String)
          .filter((it) => !open.has(it))) {
          this.texts.get(key)?.onClose?.();
          this.texts.delete(key);
        }
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString())?.text ?? "";
  }

  /** `onClose` is called when the last tab that shows it closes. */
  create(name: string, text: string, onClose?: () => void): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: this.scheme, path: `/${name}.mlir`, query: String(this.made++) });
    this.texts.set(uri.toString(), { text, onClose });
    return uri;
  }

  update(uri: vscode.Uri, text: string): void {
    const entry = this.texts.get(uri.toString());
    if (entry && entry.text !== text) {
      entry.text = text;
      this.changed.fire(uri);
    }
  }
}
