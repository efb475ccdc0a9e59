//! Random stacks of TensorFlow's layers come out of `tf-to-tfl` fused, and compute the same.

mod common;

use fastrand::Rng;

use self::common::{folder, run};

const CHANNELS: usize = 2;
const IMAGE: &str = "tensor<?x?x?x?xf32>";

struct Model {
    rng: Rng,
    is_nchw: bool,
    /// The value of line `i` is `%vi`, and the input is `%v0`.
    lines: Vec<String>,
}

impl Model {
    fn push(&mut self, op: String) -> String {
        let name = format!("%v{}", self.lines.len() + 1);
        self.lines.push(format!("  {name} = {op}\n"));
        name
    }

    /// Its name and its type.
    fn constant(&mut self, shape: &[usize]) -> (String, String) {
        let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
        let numbers = (0..shape.iter().product()).map(|_| self.rng.f32() - 0.3);
        let hex: String =
            numbers.flat_map(f32::to_le_bytes).map(|it| format!("{it:02X}")).collect();
        let ty = format!("tensor<{sizes}f32>");
        (
            self.push(format!("\"tf.Const\"() {{value = dense<\"0x{hex}\"> : {ty}}} : () -> {ty}")),
            ty,
        )
    }

    fn apply(&mut self, op: &str, x: &str, shape: &[usize], attrs: &str) -> String {
        let (constant, ty) = self.constant(shape);
        self.push(format!("\"tf.{op}\"({x}, {constant}) {{{attrs}}} : ({IMAGE}, {ty}) -> {IMAGE}"))
    }

    fn per_axis(&self, other: &str, height: &str, width: &str) -> String {
        match self.is_nchw {
            true => format!("[{other}, {other}, {height}, {width}]"),
            false => format!("[{other}, {height}, {width}, {other}]"),
        }
    }

    fn layer(&mut self, x: &str) -> String {
        let format = format!("data_format = \"{}\"", if self.is_nchw { "NCHW" } else { "NHWC" });
        let [height, width] = [(); 2].map(|()| self.rng.usize(1..3).to_string());
        let (stepped, unit) = (self.per_axis("1", &height, &width), self.per_axis("1", "1", "1"));
        let [strides, dilations] = if self.rng.bool() { [stepped, unit] } else { [unit, stepped] };
        let padding = match self.rng.u8(0..3) {
            0 => "\"SAME\"".into(),
            1 => "\"VALID\"".into(),
            _ => format!(
                "\"EXPLICIT\", explicit_paddings = {}",
                self.per_axis("0, 0", "1, 0", "0, 2")
            ),
        };
        let attrs =
            format!("{format}, strides = {strides}, dilations = {dilations}, padding = {padding}");
        let (op, outputs) =
            if self.rng.bool() { ("Conv2D", CHANNELS) } else { ("DepthwiseConv2dNative", 1) };
        let filter = [self.rng.usize(1..3), self.rng.usize(1..4), CHANNELS, outputs];
        let mut y = self.apply(op, x, &filter, &attrs);
        y = self.apply("BiasAdd", &y, &[CHANNELS], &format);
        for _ in 0..self.rng.usize(0..3) {
            let op = ["Mul", "Sub", "AddV2"][self.rng.usize(0..3)];
            y = self.apply(op, &y, if self.is_nchw { &[CHANNELS, 1, 1] } else { &[CHANNELS] }, "");
        }
        let activation = ["Identity", "Relu", "Relu6"][self.rng.usize(0..3)];
        self.push(format!("\"tf.{activation}\"({y}) : ({IMAGE}) -> {IMAGE}"))
    }
}

fn function(seed: u64, is_nchw: bool) -> String {
    let mut model = Model { rng: Rng::with_seed(seed), is_nchw, lines: Vec::new() };
    let sizes = if is_nchw { "1x2x9x12" } else { "1x9x12x2" };
    let input = model.push(format!("\"tf.Identity\"(%v0) : (tensor<{sizes}xf32>) -> {IMAGE}"));
    let hidden = model.layer(&input);
    let (output, body) = (model.layer(&hidden), model.lines.concat());
    format!(
        "func.func @f{seed}(%v0: tensor<{sizes}xf32>) -> {IMAGE} {{\n{body}  return {output} : {IMAGE}\n}}\n"
    )
}

#[test]
fn converted_layers_compute_the_same() {
    const COUNT: u64 = 16;
    for is_nchw in [false, true] {
        let text: String = (0..COUNT).map(|seed| function(seed, is_nchw)).collect();
        let text =
            format!("module attributes {{tf.versions = {{producer = 1 : i32}}}} {{\n{text}}}");
        let done = run(folder(&[("a.mlir", &text)]), "opt a.mlir --validate -tf-to-tfl");
        let same = done.err.lines().filter(|line| line.starts_with("same @")).count();
        assert_eq!(same as u64, COUNT, "{}", done.err);
        assert!(!done.out.contains("\"tf."), "{}", done.out);
        let unfused = ["tfl.add", "tfl.sub", "tfl.mul", "tfl.relu"];
        assert!(is_nchw || !unfused.iter().any(|op| done.out.contains(op)), "{}", done.out);
    }
}

fn validated(text: &str, passes: &str) -> String {
    run(folder(&[("a.mlir", text)]), &format!("opt a.mlir --validate {passes}")).err
}

#[test]
fn control_flow_lists_and_state_compute_the_same_and_can_be_written() {
    for (text, passes) in [
        (
            include_str!("../../../testdata/passes/tf-executor-structure-control-flow.mlir"),
            "-tf-to-tfl",
        ),
        (include_str!("../../../testdata/passes/tfl-lower-lists.mlir"), "-tf-to-tfl"),
        (
            include_str!("../../../testdata/passes/tf-saved-model-freeze-unwritten-tensors.mlir"),
            "-tf-to-tfl",
        ),
        (include_str!("../../../testdata/passes/hlo-to-tfl.mlir"), "-hlo-to-tfl"),
    ] {
        for chunk in text.split("// -----\n").filter(|it| !it.contains("// Refused")) {
            let said = validated(chunk, &format!("{passes} --emit-tflite -o a.tflite"));
            assert!(said.starts_with("same @main") && !said.contains("error"), "{said}\n{chunk}");
        }
    }
}

#[test]
fn a_frozen_model_is_compared_with_the_original_on_the_same_weights() {
    let text = r#"func.func @main(%x: tensor<2xf32>, %v: tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32> {
  %w = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
  %y = "tf.Mul"(%x, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}"#;
    let said = validated(text, "-tf-saved-model-freeze-variables=seed=1 -tf-to-tfl");
    assert!(said.contains("same @main"), "{said}");
}

#[test]
fn quantizing_is_judged_by_what_it_loses() {
    let model = |middle: f64| {
        let stats = |value: &str, end: f64| {
            format!(
                r#""quantfork.stats"({value}) {{layerStats = dense<[-{end:?}, {end:?}]> : tensor<2xf32>}} : (!t) -> !t"#
            )
        };
        let (first, second, third) = (stats("%x", 1.0), stats("%b", middle), stats("%d", 3.0));
        format!(
            r#"!t = tensor<64xf32>
func.func @main(%x: !t) -> !t {{
  %a = {first}
  %b = tfl.add %a, %a {{fused_activation_function = "NONE"}} : !t
  %c = {second}
  %d = tfl.add %c, %a {{fused_activation_function = "NONE"}} : !t
  %e = {third}
  return %e : !t
}}"#
        )
    };
    let passes = "-tfl-prepare-quantize=post-training-quantize=true -tfl-quantize";
    assert!(validated(&model(2.0), passes).contains("same @main"));
    assert!(validated(&model(200.0), passes).contains("different @main"));
}
