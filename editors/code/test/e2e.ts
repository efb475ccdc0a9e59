// Installs the packaged extension in real VS Code, and uses it as a person would.
//
// VSIX names the package, and SCREENSHOTS a folder. CODE_SERVER and CHROMIUM may name those programs.
// LLVM's mlir-opt and FileCheck must be on the PATH, or where Debian puts them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { FrameLocator, Locator } from "playwright-core";
import { FILES, TWINS, resnet } from "./fixtures";
import { Workbench } from "./workbench";

const code = new Workbench();

before(() => code.start(FILES));
after(() => code.stop());

/** A test that leaves a picture of how it ended. */
function scene(name: string, play: () => Promise<void>): void {
  void test(name, () => play().finally(() => code.screenshot(name.replaceAll(" ", "-"))));
}

function problems(errors: number): Locator {
  return code.page.locator(`#status\\.problems[aria-label*="${errors > 0 ? `Errors: ${String(errors)}` : "No Problems"}"]`);
}

function hover(text: string): Locator {
  return code.page.locator(".monaco-hover:visible", { hasText: text });
}

function diffSide(side: "original" | "modified", text: string): Locator {
  return code.page.locator(`.monaco-diff-editor .editor.${side} .view-line`, { hasText: text }).first();
}

function graph(): FrameLocator {
  return code.page.frameLocator('iframe.webview[src*=".mlir-analyzer"]').frameLocator("#active-frame");
}

function box(text: string, kind = ""): Locator {
  return graph().locator(`.node${kind}`, { hasText: text }).first();
}

function status(text: string): Locator {
  return code.page.locator(".statusbar-item", { hasText: text });
}

function atLine(line: number): Locator {
  return code.source.locator(".active-line-number").getByText(String(line), { exact: true });
}

/** Whether it is drawn within the panel, and large enough to be read. */
async function isReadable(node: Locator): Promise<boolean> {
  const [own, all] = await Promise.all([node.boundingBox(), graph().locator(".canvas").boundingBox()]);
  return (
    !!own &&
    !!all &&
    own.height > 24 &&
    own.x >= all.x &&
    own.y >= all.y &&
    own.x + own.width <= all.x + all.width &&
    own.y + own.height <= all.y + all.height
  );
}

/** Puts the cursor at the end of the line that has `text`. */
async function goToEnd(text: string): Promise<void> {
  await code.word(text, text).click();
  await code.page.keyboard.press("End");
}

scene("inlay hint and hover", async () => {
  await code.open("dense.mlir");
  await code.word("tf.MatMul", ": tensor<?x10xf32>").waitFor();
  await code.lens("Preview:").waitFor();
  await code.word("tf.Softmax", "%active").hover();
  await hover("dim 0 = dim(%x, 0)").waitFor();
});

scene("diagnostic after typing", async () => {
  await goToEnd("tf.Softmax");
  await code.page.keyboard.type("\n%y = arith.negf %nothing : f32");
  await problems(1).waitFor();
  await code.page.keyboard.press("Escape");
  await code.word("arith.negf", "%nothing").hover();
  await hover("is not defined").waitFor();
});

scene("completion", async () => {
  await code.run("File: Revert File");
  await problems(0).waitFor();
  await goToEnd("tf.Softmax");
  await code.page.keyboard.type("\n%y = tf", { delay: 100 });
  await code.page.locator(".suggest-widget .monaco-list-row", { hasText: "tf" }).first().waitFor();
  await code.page.keyboard.press("Escape");
  await code.page.keyboard.type(".");
  await code.page.locator(".suggest-widget .monaco-list-row", { hasText: "tf.Abs" }).first().waitFor();
  await code.page.keyboard.type("Sigm");
  await code.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "tf.Sigmoid" }).waitFor();
  await code.page.keyboard.press("Enter");
  await code.word("tf.Sigmoid", "type").waitFor();
});

scene("preview", async () => {
  await code.run("File: Revert File");
  await problems(0).waitFor();
  await code.lens("Preview:").click();
  await code.pick("tf-fused-kernel-matcher");
  await diffSide("modified", "tf._FusedMatMul").waitFor();
  await goToEnd("The last layer");
  await code.page.keyboard.type(" It has ten classes.");
  await diffSide("modified", "It has ten classes.").waitFor();
  await diffSide("modified", "Same results").waitFor();
  await status("tf-fused-kernel-matcher · Same results").waitFor();
});

scene("preview as a graph", async () => {
  await code.run("MLIR: Preview: Show as a Graph");
  await box("tf._FusedMatMul", ".added").waitFor();
  assert.deepEqual(await graph().locator(".node.removed .name").allTextContents(), [
    "tf.MatMul",
    "tf.BiasAdd",
    "tf.Relu",
    "tf.Tanh",
  ]);
});

scene("graph", async () => {
  await code.lens("Graph").click();
  await box("tf._FusedMatMul").waitFor({ state: "detached" });
  await graph().locator(".edge", { hasText: "?x10xf32" }).first().waitFor({ state: "attached" });
  assert.deepEqual(await graph().locator(".node.dead .detail").allTextContents(), ["%unused"]);
  await box("tf.Relu").click();
  await atLine(5).waitFor();
  await code.lens("Run").click();
  await graph().getByLabel("Colour by").selectOption("run");
  await graph().locator(".legend", { hasText: "no op makes a NaN" }).waitFor();
  await graph().getByLabel("Colour by").selectOption("tflite");
  await graph().locator(".legend", { hasText: "No op blocks" }).waitFor();
  await code.lens("Hide ranges").click();
});

scene("stepping and applying", async () => {
  await code.run("MLIR: Preview: Add a Pass");
  await code.pick("canonicalize");
  await diffSide("modified", "Step 2 of 2: canonicalize").waitFor();
  await diffSide("original", "tf._FusedMatMul").waitFor();
  await code.run("MLIR: Preview: Show as a Graph");
  await code.page.locator(".tab", { hasText: "step 2 of" }).waitFor();
  await code.run("MLIR: Preview: Previous Step");
  await code.page.locator(".tab", { hasText: "step 1 of" }).waitFor();
  await code.run("MLIR: Preview: Next Step");
  await code.page.locator(".tab", { hasText: "step 2 of" }).waitFor();
  await code.page.locator(".tab", { hasText: "Preview of" }).click();
  await code.page.getByRole("button", { name: "Preview: Apply to the File" }).click();
  await code.word("tf._FusedMatMul", "%bias").waitFor();
  await code.word("The last layer", "It has ten classes.").click();
  await code.run("File: Revert File");
});

/** Previews `cse` on one of the twins, in a tab that stays. */
async function previewTwin(name: string): Promise<void> {
  await goToEnd(`%${name}_kept = `);
  await code.run("MLIR: Preview Pipeline");
  await code.answer("cse");
  await diffSide("modified", `return %${name}_kept, %${name}_kept`).waitFor();
  await code.page.locator(".tab", { hasText: `Preview of @${name}` }).dblclick();
}

/** Applies the preview in front from the palette, and checks that only `changed` has changed. */
async function applyTo(changed: string, other: string): Promise<void> {
  await code.run("MLIR: Preview: Apply to the File");
  const line = (text: string): Locator => code.page.locator(".editor-instance > .monaco-editor .view-line", { hasText: text });
  await line(`return %${changed}_kept, %${changed}_kept`).waitFor();
  await line(`return %${other}_kept, %${other}_twin`).click();
  await code.run("File: Revert File");
}

scene("the preview in front is applied", async () => {
  await code.open("twins.mlir");
  await previewTwin("first");
  await previewTwin("second");
  await code.page.locator(".tab", { hasText: "Preview of @first" }).click();
  await applyTo("first", "second");
});

scene("a preview stays with its function", async () => {
  await code.open("twins.mlir");
  await previewTwin("second");
  code.write("twins.mlir", `${"// A longer header, with some more words in it.\n".repeat(4)}${TWINS}// The end.\n`);
  await code.word("A longer header", "A longer header").waitFor();
  await applyTo("second", "first");
});

scene("applying opens the file again", async () => {
  code.write("twins.mlir", TWINS);
  await code.open("twins.mlir");
  await previewTwin("second");
  await code.page.locator(".tab", { hasText: "twins.mlir" }).click({ button: "middle" });
  await code.page.locator(".tab", { hasText: "twins.mlir" }).waitFor({ state: "detached" });
  await applyTo("second", "first");
});

scene("the graph follows the cursor to another function, and a new name", async () => {
  await code.open("twins.mlir");
  await code.lens("Graph").click();
  await box("%first_kept").waitFor();
  await goToEnd("%second_kept = ");
  await box("%second_kept").waitFor();
  code.write("twins.mlir", TWINS.replace("@second", "@renamed"));
  await code.page.locator(".tab", { hasText: "Graph of @renamed" }).waitFor();
});

scene("text stays text", async () => {
  await code.open("markup.mlir");
  await code.word("func.func", "%x").hover();
  await hover("my.<img src=x>[a](b)").waitFor();
  assert.equal(await hover("my.<img").locator("img, a[data-href]").count(), 0);
  await code.run("MLIR: Show Dataflow Graph");
  await graph().locator(".node", { hasText: "my.<img src=x>[a](b)" }).waitFor();
  assert.equal(await graph().locator("img").count(), 0);
});

scene("a whole network", async () => {
  const lines = resnet().split("\n");
  const last = lines.map((it) => it.includes("tf.Conv2D")).lastIndexOf(true);
  const name = lines[last]?.trim().split(" ")[0] ?? "";
  code.write("resnet50.mlir", lines.join("\n"));
  await code.open("resnet50.mlir");
  await code.lens("Graph").click();
  await box("tf.Conv2D").waitFor();
  assert.ok(await isReadable(box("tf.Conv2D")), "the first convolution is in sight");
  assert.equal(await graph().locator(".node", { hasText: "ReadVariableOp" }).count(), 0);
  assert.deepEqual(
    await graph().locator(".node.repeat .name").allTextContents(),
    [2, 3, 5, 2].map((it) => `${String(it)} × Conv2D block`),
  );
  await code.screenshot("a-whole-network-at-first");

  const search = graph().getByLabel("Search");
  await search.fill("tf.Relu(tf.AddV2(*, tf.AddV2))");
  await graph().getByText("16 found").waitFor();
  await search.fill("conv2d");
  await search.press("Shift+Enter");
  await graph().getByText("53 of 53").waitFor();
  await box(name, ".selected").waitFor();
  // Its layer is closed and opened again by hand.
  await graph().locator(".frame.part .toggle").last().dispatchEvent("click", { detail: 1 });
  await box(name).waitFor({ state: "detached" });
  await box("Conv2D block", ".selected").locator(".toggle").click();
  await box(name).waitFor({ state: "attached" });
  await search.press("Shift+Enter");
  await search.press("Enter");
  await box(name, ".selected").click();
  await atLine(last + 1).waitFor();
  await graph().locator("aside", { hasText: "strides = [1, 1, 1, 1]" }).waitFor();
  await search.fill("");
  await graph().getByLabel("Colour by").selectOption("flops");
  await graph().locator(".legend", { hasText: "GFLOPs" }).waitFor();
  await code.screenshot("a-whole-network-found");

  const before = await box(name).boundingBox();
  const stays = async (): Promise<void> => {
    const now = await box(name).boundingBox();
    assert.ok(before && now && Math.hypot(now.x - before.x, now.y - before.y) < 30, "the view stays where it was");
  };
  code.write("resnet50.mlir", `// A new first line.\n${lines.join("\n")}`);
  await graph()
    .locator("aside", { hasText: `line ${String(last + 2)}` })
    .waitFor();
  await stays();
  // The page saves its view after a pause.
  await code.page.waitForTimeout(1000);
  await Promise.all([code.page.waitForEvent("load"), code.run("Developer: Reload Window")]);
  await box(name, ".selected").waitFor();
  await stays();

  await code.source.locator(".view-line", { hasText: "tf.BiasAdd" }).last().click();
  await box("tf.BiasAdd", ".selected").waitFor();
  await graph().locator(".canvas").press("ArrowDown");
  await box("tf.Mul", ".selected").waitFor();
});

scene("the graph as a file", async () => {
  const path = join(code.folder, "resnet50.html");
  writeFileSync(
    path,
    execFileSync("server/mlir-analyzer", ["graph", "-", "--format", "html"], { input: resnet(), maxBuffer: 1 << 26 }),
  );
  const page = await code.otherPage();
  await page.goto(`file://${path}`);
  await page.getByLabel("Search").fill("tf.Softmax");
  await page.getByLabel("Search").press("Enter");
  await page.locator("aside", { hasText: "tensor<1x1000xf32>" }).waitFor();
  assert.equal(page.workers().length, 1);
  await page.close();
});

scene("lit test", async () => {
  await code.open("lit.mlir");
  await code.lens("Run: cse").click();
  await code.page.locator(".view-line", { hasText: "return %0, %0" }).waitFor();
});

scene("pass log", async () => {
  await code.open("log.mlir");
  await code.lens("Compare with the dump before").click();
  await diffSide("modified", "%1 = math.exp").waitFor();
});

scene("restart", async () => {
  await code.run("MLIR: Restart Server");
  await code.open("dense.mlir");
  await code.word("tf.MatMul", ": tensor<?x10xf32>").waitFor();
  await code.page.locator(".statusbar-item", { hasText: "mlir-analyzer" }).locator(".codicon-check").waitFor();
});

scene("search by structure", async () => {
  code.write("closed.ttir", '%0 = "tf.BiasAdd"(%a, %b) : (f32, f32) -> f32\n%1 = "tf.Relu"(%0) : (f32) -> f32\n');
  await code.run("MLIR: Search by Structure");
  await code.answer("tf.Relu(tf.BiasAdd)");
  await code.page.locator(".reference-zone-widget .reference-file", { hasText: "closed.ttir" }).waitFor();
});

scene("binary file", async () => {
  code.write("scale.tflite", readFileSync("../../testdata/models/scale.tflite"));
  await code.open("scale.tflite");
  await code.page.locator(".tab.active", { hasText: "scale.tflite.mlir" }).waitFor();
  await code.source.locator(".codelens-decoration", { hasText: "16 FLOPs" }).waitFor();
  await code.word("tfl.fully_connected", "%arg0").hover();
  await hover("tensor<1x4xf32>").waitFor();
  await code.run("MLIR: Show Dataflow Graph");
  await graph().locator(".node", { hasText: "tfl.fully_connected" }).waitFor();
});

scene("ops of a python line", async () => {
  code.write("net.py", "y = -x\n");
  code.write("net.mlir", 'func.func @f(%x: f32) {\n  %y = arith.negf %x : f32 loc("/elsewhere/net.py":1:4)\n  return\n}\n');
  await code.open("net.mlir");
  await code.run("View: Keep Editor");
  await code.openToo("net.py");
  await code.run("MLIR: Find the Ops That This Line Made");
  await code.page.locator(".view-line", { hasText: "arith.negf" }).first().waitFor();
});

scene("own tools", async () => {
  await code.open("loops.mlir");
  for (const tool of ["mlir-opt", "FileCheck"]) {
    await code.lens(`Name ${tool} to run this test`).click();
    await code.pick(`bin/${tool}`);
  }
  await code.lens("Update CHECK lines").waitFor();
  await goToEnd("%twice = ");
  await code.run("MLIR: Preview Pass");
  await code.pick("convert-linalg-to-loops");
  await diffSide("modified", "mlir-opt --convert-linalg-to-loops").waitFor();
  await diffSide("modified", "scf.for").waitFor();
  await diffSide("modified", "Same results").waitFor();
  await code.screenshot("own-tools-preview");

  await code.open("loops.mlir");
  const verdict = (icon: string): Locator => code.source.locator(`.testing-run-glyph.codicon-testing-${icon}-icon`).first();
  await code.lens("Test").click();
  await verdict("passed").waitFor();
  await goToEnd("%twice = ");
  await code.page.keyboard.press("Shift+Home");
  await code.page.keyboard.insertText("%twice = arith.mulf %x, %x : f32");
  await code.word("arith.mulf", "%twice").waitFor();
  await code.page.keyboard.press("Escape");
  await code.lens("Test").click();
  await verdict("failed").waitFor();
  await problems(1).waitFor();
  const nearest = code.source.getByText(/arith\.mulf.*!= arith\.addf/).first();
  await nearest.waitFor();
  const [mark, check] = await Promise.all([nearest.boundingBox(), code.word("CHECK: arith.addf", "CHECK").boundingBox()]);
  assert.ok(mark && check && Math.abs(mark.y - check.y) < check.height / 2, "the output is beside the CHECK line");
  await code.screenshot("own-tools-failure");

  await code.lens("Update CHECK lines").click();
  await code.word("CHECK-NEXT", "%[[TWICE:.*]] = arith.mulf").waitFor();
  await verdict("failed").waitFor({ state: "detached" });
  await verdict("passed").waitFor();
  await problems(0).waitFor();
  await code.word("The body becomes", "The body becomes").waitFor();
  await code.screenshot("own-tools-updated");
  await code.run("File: Revert File");
});

scene("applying different results is asked about", async () => {
  code.write("wrong-opt", '#!/bin/sh\ncase "$*" in *spoil*) sed s/addi/subi/;; *) cat;; esac\n');
  chmodSync(join(code.folder, "wrong-opt"), 0o755);
  code.configure("Machine", { "mlir-analyzer.tools": { "wrong-opt": join(code.folder, "wrong-opt") } });
  code.write(
    "sum.mlir",
    "// RUN: wrong-opt %s -spoil\nfunc.func @sum(%x: i32, %y: i32) -> i32 {\n  %sum = arith.addi %x, %y : i32\n  return %sum : i32\n}\n",
  );
  await code.open("sum.mlir");
  await code.lens("Run: spoil").waitFor();
  await goToEnd("%sum = ");
  await code.run("MLIR: Preview Pipeline");
  await code.answer("spoil");
  await code.pick("wrong-opt");
  await status("DIFFERENT results").waitFor();
  await code.run("MLIR: Preview: Apply to the File");
  await code.page
    .locator(".monaco-dialog-box", { hasText: "change the results" })
    .getByRole("button", { name: "Apply Anyway" })
    .click();
  await code.word("arith.subi", "%sum").click();
  await code.run("File: Revert File");
});

scene("markdown", async () => {
  await code.open("notes.md");
  await code.source.locator(".view-line span span").getByText("arith.negf", { exact: true }).waitFor();
});

scene("large file", async () => {
  await code.open("large.mlir");
  await problems(1).waitFor();
  await code.run("MLIR: Browse Large File in Parts");
  await code.answer("61002");
  await code.word("%v1000", ": tensor<7xf32>").waitFor();
  await code.word("%v1000", "%v999").hover();
  await hover("tensor<7xf32>").waitFor();
});

scene("walkthrough", async () => {
  await code.run("View: Close All Editor Groups");
  await code.run("Welcome: Open Walkthrough");
  await code.pick("Get started with MLIR");
  await code.page.getByRole("button", { name: "Open the Example" }).click();
  await code.page.locator(".view-line", { hasText: "tensor<?x13x13x8xf32>" }).first().waitFor();
  const step = async (title: string, action: string): Promise<void> => {
    await code.page.locator(".getting-started-step", { hasText: title }).click();
    await code.page.getByRole("button", { name: action }).first().click();
  };
  await step("See its graph", "Show Dataflow Graph");
  await box("tf.Conv2D").waitFor();
  await step("Preview a pass", "Preview Pass");
  await code.pick("tf-fused-kernel-matcher");
  await status("Same results").waitFor();
  await code.screenshot("walkthrough-example");
});
