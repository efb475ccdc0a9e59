// The files that the end-to-end test opens.

const MODEL = `func.func @dense(%x: tensor<?x64xf32>, %w: tensor<64x10xf32>, %bias: tensor<10xf32>) -> tensor<*xf32> {
  // The last layer of a classifier.
  %product = "tf.MatMul"(%x, %w) : (tensor<?x64xf32>, tensor<64x10xf32>) -> tensor<*xf32>
  %logits = "tf.BiasAdd"(%product, %bias) : (tensor<*xf32>, tensor<10xf32>) -> tensor<*xf32>
  %active = "tf.Relu"(%logits) : (tensor<*xf32>) -> tensor<*xf32>
  %unused = "tf.Tanh"(%x) : (tensor<?x64xf32>) -> tensor<?x64xf32>
  %scores = "tf.Softmax"(%active) : (tensor<*xf32>) -> tensor<*xf32>
  return %scores : tensor<*xf32>
}
`;

const MARKUP = `func.func @markup(%x: f32) {
  "my.<img src=x>[a](b)"(%x) : (f32) -> ()
  return
}
`;

const LIT_TEST = `// RUN: mlir-opt %s -cse | FileCheck %s
func.func @twice(%x: i32) -> (i32, i32) {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  return %a, %b : i32, i32
}
`;

const LOOPS_TEST = `// RUN: mlir-opt %s -split-input-file -convert-linalg-to-loops | FileCheck %s

// The body becomes that of a loop.
// CHECK-LABEL: func.func @double
// CHECK: scf.for
// CHECK: arith.addf
func.func @double(%input: memref<8xf32>, %output: memref<8xf32>) {
  linalg.map ins(%input : memref<8xf32>) outs(%output : memref<8xf32>)
    (%x: f32, %old: f32) {
      %twice = arith.addf %x, %x : f32
      linalg.yield %twice : f32
    }
  return
}

// -----

// CHECK-LABEL: func.func @nothing
func.func @nothing() {
  return
}
`;

const LOG = `// -----// IR Dump After Inliner (inline) //----- //
func.func @f(%arg0: f32) -> f32 {
  %0 = arith.negf %arg0 : f32
  %1 = math.exp %arg0 : f32
  return %1 : f32
}

// -----// IR Dump After Canonicalizer (canonicalize) //----- //
func.func @f(%arg0: f32) -> f32 {
  %0 = math.exp %arg0 : f32
  return %0 : f32
}
`;

/** Two functions that `cse` changes, each with names of its own. */
export const TWINS = ["first", "second"]
  .map(
    (name) => `func.func @${name}(%x: f32) -> (f32, f32) {
  %${name}_kept = arith.negf %x : f32
  %${name}_twin = arith.negf %x : f32
  return %${name}_kept, %${name}_twin : f32, f32
}
`,
  )
  .join("");

/** Over the 50 MB that VS Code shares with extensions, and with one mistake at its end. */
function large(): string {
  const padding = `  // ${"weights ".repeat(120)}\n`.repeat(60);
  const layer = (index: number): string =>
    `${padding}  %v${String(index + 1)} = "tf.Relu"(%v${String(index)}) : (tensor<*xf32>) -> tensor<*xf32>\n`;
  const layers = Array.from({ length: 1000 }, (_, index) => layer(index)).join("");
  const first = `  %v0 = "tf.Relu"(%x) : (tensor<7xf32>) -> tensor<*xf32>\n`;
  return `func.func @main(%x: tensor<7xf32>) -> tensor<*xf32> {\n${first}${layers}  return %missing : tensor<*xf32>\n}\n`;
}

export const FILES = {
  "dense.mlir": MODEL,
  "markup.mlir": MARKUP,
  "twins.mlir": TWINS,
  "lit.mlir": LIT_TEST,
  "loops.mlir": LOOPS_TEST,
  ".vscode/settings.json": JSON.stringify({ "mlir-analyzer.tools": { "mlir-opt": "/a/workspace/has/no/say" } }),
  "log.mlir": LOG,
  "notes.md": "```mlir\n%y = arith.negf %x : f32\n```\n",
  "large.mlir": large(),
};
