//! Seeded programs of each family, with buffers, variables, nested modules and edge values.

use std::fmt::Write;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

/// Zeros of both signs, ones, a divisor with no exact reciprocal, infinity, NaN, huge and tiny.
const NUMBERS: &[&str] = &[
    "0.0", "-0.0", "1.0", "-1.0", "2.0", "3.0", "0.5", "0x7F800000", "0x7FC00000", "3.0e38",
    "1.0e-30",
];

/// In a step, `$a` and `$b` are earlier values, `$r` is the new one, `$n` a number, `$i` an index,
/// `$m` a buffer or variable, `$T` the values' type and `$M` that of `$m`.
pub(crate) struct Family {
    pub(crate) passes: &'static [&'static str],
    ty: &'static str,
    /// The type of the two arguments through which a function has effects, if it has them.
    memory: &'static str,
    steps: &'static [&'static str],
}

pub(crate) const FAMILIES: &[Family] = &[UPSTREAM, TF, HLO, TFLITE];

const UPSTREAM: Family = Family {
    passes: &["canonicalize", "cse", "inline", "sccp", "symbol-dce"],
    ty: "f32",
    memory: "memref<4xf32>",
    steps: &[
        "$r = arith.constant $n : f32",
        "$r_n = arith.constant $n : f32\n$r = arith.{addf|subf|mulf|divf|maximumf} $a, $r_n : f32",
        "$r = arith.{addf|subf|mulf|divf|minnumf} $a, $b : f32",
        "$r = arith.negf $a : f32",
        "$r_i = arith.constant $i : index\n$r = memref.load $m[$r_i] : $M",
        "$r = affine.load $m[$i] : $M\naffine.store $a, $m[$i] : $M",
        "$r = affine.load $m[$i] : $M\nlinalg.fill ins($a : f32) outs($m : $M)",
        "$r = affine.load $m[$i] : $M\nlinalg.{add|mul} ins($m, $m : $M, $M) outs($m : $M)",
        "$r_v = memref.subview $m[1] [2] [1] : $M to memref<2xf32, strided<[1], offset: 1>>
         $r = affine.load $r_v[0] : memref<2xf32, strided<[1], offset: 1>>
         affine.store $a, $r_v[1] : memref<2xf32, strided<[1], offset: 1>>",
        "$r_t = memref.{alloc|alloca}() : $M\nmemref.copy $m, $r_t : $M to $M\n$r = affine.load $r_t[$i] : $M",
        "$r = affine.for $r_i = 0 to $i iter_args($r_s = $a) -> f32 {
           $r_e = affine.load $m[$r_i] : $M
           affine.store $r_s, $m[$r_i] : $M
           affine.yield $r_e : f32
         }",
        "$r_c = arith.cmpf {olt|une|oeq}, $a, $b : f32
         $r = scf.if $r_c -> f32 {
           linalg.fill ins($b : f32) outs($m : $M)
           scf.yield $a : f32
         } else {
           scf.yield $b : f32
         }",
        "$r = affine.load $m[$i] : $M
         linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]} outs($m : $M) {
         ^bb0($r_e: f32):
           $r_i = linalg.index 0 : index
           $r_w = arith.index_cast $r_i : index to i32
           $r_f = arith.sitofp $r_w : i32 to f32
           linalg.yield $r_f : f32
         }",
    ],
};

const TF: Family = Family {
    passes: &["canonicalize", "cse", "inline", "sccp", "symbol-dce"],
    ty: "tensor<4xf32>",
    memory: "tensor<!tf_type.resource<tensor<4xf32>>>",
    steps: &[
        "$r = \"tf.Const\"() {value = dense<$n> : $T} : () -> $T",
        "$r_n = \"tf.Const\"() {value = dense<$n> : tensor<f32>} : () -> tensor<f32>
         $r = \"tf.{AddV2|Sub|Mul|RealDiv|Pow|Maximum|DivNoNan}\"($a, $r_n) : ($T, tensor<f32>) -> $T",
        "$r = \"tf.{Add|AddV2|Sub|Mul|Div|Xdivy|Minimum|MulNoNan|AddN}\"($a, $b) : ($T, $T) -> $T",
        "$r = \"tf.{Neg|Square|Sqrt|Log|Softmax|Reciprocal|Abs|Relu|Identity}\"($a) : ($T) -> $T",
        "$r_c = \"tf.{Less|GreaterEqual|Equal}\"($a, $b) : ($T, $T) -> tensor<4xi1>
         $r_d = \"tf.LogicalNot\"($r_c) : (tensor<4xi1>) -> tensor<4xi1>
         $r = \"tf.SelectV2\"($r_d, $a, $b) : (tensor<4xi1>, $T, $T) -> $T",
        "$r = \"tf.ReadVariableOp\"($m) : ($M) -> $T",
        "$r_h = \"tf.Identity\"($m) : ($M) -> $M
         $r = \"tf.ReadVariableOp\"($m) : ($M) -> $T
         \"tf.{AssignVariableOp|AssignAddVariableOp}\"($r_h, $a) : ($M, $T) -> ()",
    ],
};

const HLO: Family = Family {
    passes: &["stablehlo-aggressive-simplification", "stablehlo-aggressive-folder", "cse", "inline"],
    ty: "tensor<4xf32>",
    memory: "",
    steps: &[
        "$r = stablehlo.constant dense<$n> : $T",
        "$r_n = stablehlo.constant dense<$n> : $T
         $r = stablehlo.{add|subtract|multiply|divide|maximum} $a, $r_n : $T",
        "$r = stablehlo.{add|subtract|multiply|minimum|power} $a, $b : $T",
        "$r = stablehlo.{negate|abs|sqrt|log|sign} $a : $T",
        "$r_c = stablehlo.compare {EQ|LT|GE}, $a, $b : ($T, $T) -> tensor<4xi1>
         $r = stablehlo.select $r_c, $a, $b : tensor<4xi1>, $T",
        "$r_n = stablehlo.constant dense<$n> : tensor<f32>
         $r = stablehlo.reduce($a init: $r_n) applies stablehlo.{add|maximum} across dimensions = [] : ($T, tensor<f32>) -> $T",
    ],
};

const TFLITE: Family = Family {
    passes: &["canonicalize", "cse", "inline"],
    ty: "tensor<4xf32>",
    memory: "",
    steps: &[
        "$r_n = arith.constant dense<$n> : $T
         $r = \"tfl.{add|sub|mul|div}\"($a, $r_n) {fused_activation_function = \"{NONE|RELU}\"} : ($T, $T) -> $T",
        "$r_n = arith.constant dense<$n> : $T
         $r = \"tfl.{maximum|minimum|pow}\"($a, $r_n) : ($T, $T) -> $T",
        "$r = \"tfl.{neg|abs|relu|square|sqrt}\"($a) : ($T) -> $T",
    ],
};

/// Ops that nothing is known of, each of which mentions something outside itself.
const UNKNOWN: &[&str] = &[
    "$r = \"toy.use\"($a) {target = @kept} : ($T) -> $T",
    "$r = \"toy.use\"($a) {weights = #toy.blob<dense_resource<blob> : tensor<1xi8>>} : ($T) -> $T",
    "$r = \"toy.use\"($a) {note = #toy.wrap<#note, @kept>} : ($T) -> $T",
    "$r = \"toy.use\"($a) : ($T) -> $T\ntoy.launch @kept with #note",
    "$r = \"toy.use\"($a) : ($T) -> $T\ntoy.load dense_resource<blob> : tensor<1xi8>",
];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

impl Family {
    fn signature(&self) -> (String, String) {
        let Family { ty, memory, .. } = self;
        match memory.is_empty() {
            true => (format!("%v0: {ty}, %v1: {ty}"), format!("($a, $b) : ({ty}, {ty})")),
            false => (
                format!("%v0: {ty}, %v1: {ty}, %m0: {memory}, %m1: {memory}"),
                format!("($a, $b, %m0, %m1) : ({ty}, {ty}, {memory}, {memory})"),
            ),
        }
    }

    fn expand(&self, rng: &mut Rng, step: &str, result: usize) -> String {
        static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{([A-Za-z0-9]+(?:\|[A-Za-z0-9]+)+)\}|\$[abnim]").unwrap()
        });
        let earlier = |rng: &mut Rng| format!("%v{}", result - 1 - rng.usize(..result.min(3)));
        let step = step.replace("$r", &format!("%v{result}"));
        let step = step.replace("$T", self.ty).replace("$M", self.memory);
        let choose = |found: &regex::Captures<'_>| match &found[0] {
            "$a" | "$b" => earlier(rng),
            "$n" => pick(rng, NUMBERS).into(),
            "$i" => rng.u8(..4).to_string(),
            "$m" => format!("%m{}", rng.u8(..2)),
            _ => pick(rng, &found[1].split('|').collect::<Vec<_>>()).into(),
        };
        CHOICES.replace_all(&step, choose).into()
    }

    fn function(&self, rng: &mut Rng, head: &str, extra: &[&str]) -> String {
        let (ty, last) = (self.ty, rng.usize(4..10));
        let mut text = format!("func.func {head}({}) -> {ty} {{\n", self.signature().0);
        for result in 2..=last {
            let steps = if !extra.is_empty() && rng.u8(..4) == 0 { extra } else { self.steps };
            let step = pick(rng, steps);
            writeln!(text, "{}", self.expand(rng, step, result)).unwrap();
        }
        text + &format!("return %v{last} : {ty}\n}}\n")
    }

    /// Two modules, one in the other, each with its own `@helper`.
    pub(crate) fn program(&self, rng: &mut Rng, has_unknown_ops: bool) -> String {
        let call = format!("$r = func.call @helper{} -> $T", self.signature().1);
        let unknown = if has_unknown_ops { UNKNOWN } else { &[] };
        let [outer, inner] = [(); 2].map(|()| {
            self.function(rng, "@main", &[&[call.as_str(); 3], unknown].concat())
                + &self.function(rng, "private @helper", unknown)
                + "func.func private @kept()\n"
        });
        format!(
            "#note = \"a note\"\nmodule {{\n{outer}module @inner {{\n{inner}}}\n}}\n\
             {{-# dialect_resources: {{ builtin: {{ blob: \"0x010000002A\" }} }} #-}}\n"
        )
    }

    pub(crate) fn pipeline(&self, rng: &mut Rng) -> String {
        (0..rng.usize(1..4)).map(|_| pick(rng, self.passes)).collect::<Vec<_>>().join(",")
    }
}
