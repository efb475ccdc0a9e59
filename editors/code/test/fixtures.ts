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

/** ResNet-50 as TensorFlow exports it: variables, batch norms spelled out, and no locations. */
export function resnet(): string {
  const [lines, variables] = [[] as string[], [] as string[]];
  interface Value {
    name: string;
    type: string;
  }
  const tensor = (...sizes: number[]): string => `tensor<${sizes.join("x")}xf32>`;
  const op = (name: string, inputs: Value[], type = inputs[0]?.type ?? "", attributes = ""): Value => {
    const [result, list] = [`%${String(lines.length)}`, (field: keyof Value): string => inputs.map((it) => it[field]).join(", ")];
    lines.push(`  ${result} = "tf.${name}"(${list("name")})${attributes && ` {${attributes}}`} : (${list("type")}) -> ${type}`);
    return { name: result, type };
  };
  const weight = (...sizes: number[]): Value => {
    const handle = { name: `%w${String(variables.length)}`, type: `tensor<!tf_type.resource<${tensor(...sizes)}>>` };
    variables.push(`${handle.name}: ${handle.type}`);
    return op("ReadVariableOp", [handle], tensor(...sizes));
  };
  const sizes = ({ type }: Value): number[] => type.slice("tensor<".length).split("x").map(Number);
  const convolve = (x: Value, window: number, channels: number, stride = 1): Value => {
    const [, side = 0, , depth = 0] = sizes(x);
    const attributes = `padding = "SAME", strides = [1, ${String(stride)}, ${String(stride)}, 1]`;
    const y = op(
      "Conv2D",
      [x, weight(window, window, depth, channels)],
      tensor(1, side / stride, side / stride, channels),
      attributes,
    );
    const biased = op("BiasAdd", [y, weight(channels)]);
    const scale = op("Mul", [weight(channels), op("Rsqrt", [op("AddV2", [weight(channels), epsilon])])]);
    return op("AddV2", [op("Mul", [biased, scale]), op("Sub", [weight(channels), op("Mul", [weight(channels), scale])])]);
  };
  const relu = (x: Value): Value => op("Relu", [x]);
  const epsilon = op("Const", [], "tensor<f32>", "value = dense<1.0e-5> : tensor<f32>");
  let x = relu(convolve({ name: "%image", type: tensor(1, 224, 224, 3) }, 7, 64, 2));
  x = op("MaxPool", [x], tensor(1, 56, 56, 64), 'ksize = [1, 3, 3, 1], padding = "SAME", strides = [1, 2, 2, 1]');
  [3, 4, 6, 3].forEach((blocks, stage) => {
    for (let block = 0; block < blocks; block++) {
      const [width, stride] = [64 << stage, block === 0 && stage > 0 ? 2 : 1];
      const skip = block === 0 ? convolve(x, 1, 4 * width, stride) : x;
      x = relu(op("AddV2", [skip, convolve(relu(convolve(relu(convolve(x, 1, width, stride)), 3, width)), 1, 4 * width)]));
    }
  });
  x = op("Mean", [x, op("Const", [], "tensor<2xi32>", "value = dense<[1, 2]> : tensor<2xi32>")], tensor(1, 2048));
  x = op("Softmax", [op("MatMul", [x, weight(2048, 1000)], tensor(1, 1000))]);
  return `func.func @resnet50(%image: ${tensor(1, 224, 224, 3)}, ${variables.join(", ")}) -> ${x.type} {\n${lines.join("\n")}\n  return ${x.name} : ${x.type}\n}\n`;
}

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
