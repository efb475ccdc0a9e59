// Starts the server, and registers the commands.

import * as vscode from "vscode";
import { Binaries } from "./binaries";
import { GraphPanel } from "./graph-panel";
import { LargeFiles } from "./large-files";
import { adoptLogs, showHistory } from "./logs";
import { LitTests } from "./lit-tests";
import { Parts } from "./parts";
import { paramsAt } from "./place";
import { PreviewSession } from "./preview";
import { Previews } from "./previews";
import { ViewParams } from "./protocol";
import { Results } from "./results";
import { Search } from "./search";
import { Server, reason } from "./server";
import { nameTool } from "./tools";

type Show = (params: ViewParams) => Promise<void>;

let running: Server | undefined;

/** A refusal is ordinary, so it is shown as a warning and not as a failed command. */
async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    // A notification would make a link of `[text](target)` in text from the file.
    void vscode.window.showWarningMessage(`mlir-analyzer: ${reason(error).replaceAll("](", "] (")}`);
  }
}

function atCursor(show: Show, more?: Partial<ViewParams>): () => Promise<void> {
  return () => {
    // A graph or the walkthrough may have the focus.
    const editor =
      vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors.find(({ document }) => document.languageId === "mlir");
    if (!editor) {
      throw new Error("no MLIR file is active");
    }
    return show({ ...paramsAt(editor.document.uri, editor.selection.active), ...more });
  };
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  // The server would write these views to files, as it does for other editors.
  const views = new Map<string, Show>();
  const server: Server = new Server(context, {
    executeCommand: (command, args, next): Promise<void> =>
      reporting(() => {
        const view = views.get(command);
        return view ? view(args[0] as ViewParams) : next(command, args);
      }),
    // The lenses are how the server tells that a run has ended.
    provideCodeLenses: async (document, token, next): Promise<vscode.CodeLens[] | null | undefined> => {
      const lenses = await next(document, token);
      graph.noteRun(document, lenses?.find(({ command }) => command?.command === "mlir-analyzer.run.clear")?.command?.title);
      return lenses;
    },
  });
  const [previews, results] = [new Previews(server), new Results(server)];
  const [graph, largeFiles] = [new GraphPanel(server, context.extensionUri), new LargeFiles(server)];
  const parts = new Parts(server, largeFiles);
  const [search, binaries] = [new Search(server), new Binaries(server)];
  const tests = new LitTests(server);
  context.subscriptions.push(
    tests,
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
  );
  const show = {
    runTest: tests.runAt.bind(tests),
    updateChecks: tests.updateChecks.bind(tests),
    nameTool: ({ tool }: ViewParams): Promise<void> => nameTool(tool),
    preview: previews.open.bind(previews),
    runLit: results.runLit.bind(results),
    diffDump: results.diffDump.bind(results),
    history: (params: ViewParams): Promise<void> => showHistory(server, params),
    slice: results.slice.bind(results),
    graph: graph.open.bind(graph),
  };
  for (const [name, view] of Object.entries(show)) {
    views.set(`mlir-analyzer.show.${name}`, view);
  }
  const stepping =
    (step: (session: PreviewSession) => Promise<void>) =>
    async (uri: unknown): Promise<void> => {
      const session = previews.session(uri);
      await step(session);
      await graph.notePreview(session.params);
    };
  const commands: Record<string, (argument: unknown) => unknown> = {
    previewPass: atCursor(show.preview),
    previewPipeline: atCursor(previews.openPipeline.bind(previews)),
    "preview.previous": stepping((session) => session.move(-1)),
    "preview.next": stepping((session) => session.move(1)),
    "preview.addPass": stepping(previews.addPass.bind(previews)),
    "preview.graph": (uri) => graph.open(previews.session(uri).params),
    "preview.apply": (uri) => previews.session(uri).apply(),
    showGraph: atCursor(show.graph),
    showNeighbourhood: atCursor(show.graph, { neighbourhood: true }),
    updateChecks: atCursor(show.updateChecks),
    nameTool: () => nameTool(),
    extractReproducer: atCursor(show.slice),
    showHistory: atCursor(show.history),
    search: (pattern) => search.run(pattern),
    madeByLine: () => search.madeByLine(),
    openExample: async () => {
      const content = new TextDecoder().decode(
        await vscode.workspace.fs.readFile(vscode.Uri.joinPath(context.extensionUri, "walkthrough", "example.mlir")),
      );
      // The later steps need the cursor in the function.
      const options = { viewColumn: vscode.ViewColumn.Beside, selection: new vscode.Range(1, 0, 1, 0) };
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "mlir", content }), options);
    },
    openBinary: (file) => binaries.open(file),
    browseLargeFile: () => parts.browse(),
    restart: () => server.restart(),
    showLog: () => {
      server.log.show(true);
    },
  };
  context.subscriptions.push(
    ...[server, previews, results, graph, largeFiles, parts, binaries],
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`mlir-analyzer.${name}`, (argument: unknown) => reporting(() => run(argument))),
    ),
    vscode.workspace.onDidChangeConfiguration((change) => server.configure(change)),
    adoptLogs(),
  );
  running = server;
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
