// Bundles the extension and the graph's page. With `page`, it renews the copy of the page that
// `mlir-analyzer graph` embeds.

import { buildSync } from "esbuild";
import { readFileSync } from "node:fs";
import { argv } from "node:process";

const isForProgram = argv[2] === "page";
const licence = readFileSync("node_modules/@dagrejs/dagre/LICENSE", "utf8");

buildSync({
  entryPoints: ["webview/graph.ts", "webview/graph.css"],
  outdir: isForProgram ? "../../crates/ide/src/graph/generated" : "out",
  bundle: true,
  minify: true,
  legalComments: "none",
  banner: { js: `/* Generated from mlir-analyzer's editors/code/webview. It includes dagre and graphlib:\n\n${licence}*/` },
});
if (!isForProgram) {
  buildSync({
    entryPoints: ["src/extension.ts"],
    outfile: "out/extension.js",
    bundle: true,
    external: ["vscode"],
    platform: "node",
  });
}
