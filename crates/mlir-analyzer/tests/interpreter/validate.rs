use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_interpreter::{ValidationOptions, validate};

use crate::parse;

/// `$T` is a small tensor of floats, and `$R` a handle to one.
fn verdicts(before: &str, after: &str) -> String {
    let expand = |text: &str| {
        text.replace("$R", "tensor<!tf_type.resource<$T>>").replace("$T", "tensor<4xf32>")
    };
    let [before, after] = [before, after].map(|text| parse(&expand(text)));
    validate(&before, &after, mlir_analyzer::bundled().registry(), &ValidationOptions::default())
        .iter()
        .join("\n")
}

/// For two bodies that compute `%y` from `%x`.
fn on_floats(before: &str, after: &str) -> String {
    let [before, after] = [before, after]
        .map(|ops| format!("func.func @f(%x: $T) -> $T {{\n{ops}\nreturn %y : $T\n}}"));
    verdicts(&before, &after)
}

fn unary(name: &str) -> String {
    format!("%y = \"{name}\"(%x) : ($T) -> $T")
}

/// Multiplies by `factor` after a trip through a quantized type.
fn quantized(scale: f64, factor: f64) -> String {
    let stored = format!("tensor<4x!quant.uniform<i8:f32, {scale:.7}>>");
    format!(
        "%q = \"quantfork.qcast\"(%x) : ($T) -> {stored}\n%d = \"quantfork.dcast\"(%q) : ({stored}) -> $T\n\
         %c = arith.constant dense<{factor:?}> : $T\n%y = arith.mulf %d, %c : $T"
    )
}

#[test]
fn rounding_is_no_difference() {
    let sum =
        "%e = math.exp %n : $T\n%c = arith.constant dense<1.0> : $T\n%s = arith.addf %e, %c : $T";
    let long_way = format!("%n = arith.negf %x : $T\n{sum}\n%y = arith.divf %c, %s : $T");
    assert_eq!(on_floats(&unary("tf.Sigmoid"), &long_way), "same @f: on 3 inputs");
    let overflowing = format!("{}\n%y = arith.divf %e, %s : $T", sum.replace("%n", "%x"));
    assert!(on_floats(&unary("tf.Sigmoid"), &overflowing).contains("was 1.0, but is now NaN"));
}

#[test]
fn a_difference_that_only_large_inputs_show_is_found() {
    let verdict = on_floats(&unary("tf.Relu6"), &unary("tf.Relu"));
    assert!(
        verdict.starts_with("different @f: result 0") && verdict.contains("was 6.0, but is now 7."),
        "{verdict}"
    );
}

#[test]
fn what_was_not_run_or_not_seen_is_never_the_same() {
    let nan = "%y = arith.constant dense<0x7FC00000> : $T";
    let nothing = "func.func @f(%x: $T) { return }";
    let forever = "func.func @f() { cf.br ^a\n^a: cf.br ^a }";
    let all = [
        on_floats(&unary("tf.Mystery"), &unary("tf.Mystery")),
        on_floats(&unary("tf.Neg"), &unary("tf.Mystery")),
        on_floats(nan, nan),
        verdicts(nothing, nothing),
        verdicts(nothing, "func.func @f() { return }"),
        verdicts(nothing, "func.func @g(%x: $T) { return }"),
        verdicts(forever, forever),
    ];
    expect![[r#"
        not checked @f: `tf.Mystery`: the interpreter does not support this op
        not checked @f, which has changed: in the rewritten function, `tf.Mystery`: the interpreter does not support this op
        not checked @f: it gives no result with a finite element and changes no variable, so there is nothing to compare
        not checked @f: it gives no result with a finite element and changes no variable, so there is nothing to compare
        not checked @f, which has changed: its signature has changed
        not checked @f, which has changed: the function is gone
        not checked @f: `func.func`: loops turn more than 2000 times"#]].assert_eq(&all.join("\n"));
}

#[test]
fn inputs_are_drawn_until_the_original_runs() {
    let gather = "func.func @f(%x: tensor<?xf32>, %i: tensor<9xi32>) -> tensor<9xf32> {
        %y = \"tf.Gather\"(%x, %i) : (tensor<?xf32>, tensor<9xi32>) -> tensor<9xf32>
        return %y : tensor<9xf32> }";
    assert_eq!(verdicts(gather, gather), "same @f: on 3 inputs");
}

#[test]
fn a_new_trap_is_a_difference() {
    let function = |op| {
        format!(
            "func.func @f(%x: i32) -> i32 {{\n%0 = arith.constant 0 : i32\n%y = arith.{op} %x, %0 : i32\nreturn %y : i32 }}"
        )
    };
    expect!["different @f: the run was fine, but is now a failure (`arith.divsi`: division by zero), for argument 0 = 1 : tensor<i32>"].assert_eq(&verdicts(&function("addi"), &function("divsi")));
}

#[test]
fn the_last_state_of_variables_counts() {
    let function = |ops: &str| format!("func.func @f(%v: $R, %x: $T) {{\n{ops}\nreturn }}");
    let update = function("\"tf.AssignAddVariableOp\"(%v, %x) : ($R, $T) -> ()");
    let spelled = |op: &str| {
        function(&format!(
            "%old = \"tf.ReadVariableOp\"(%v) : ($R) -> $T\n%new = arith.{op} %old, %x : $T\n\
             \"tf.AssignVariableOp\"(%v, %new) : ($R, $T) -> ()"
        ))
    };
    assert_eq!(verdicts(&update, &spelled("addf")), "same @f: on 3 inputs");
    for wrong in [spelled("subf"), function("")] {
        assert!(
            verdicts(&update, &wrong).starts_with("different @f: argument 0 at [0] was"),
            "{wrong}"
        );
    }
}

#[test]
fn quantization_may_cost_a_step_but_no_more() {
    let scaled = "%c = arith.constant dense<50.0> : $T\n%y = arith.mulf %x, %c : $T";
    assert_eq!(on_floats(scaled, &quantized(0.07, 50.0)), "same @f: on 3 inputs");
    assert!(on_floats(scaled, &quantized(0.07, 60.0)).starts_with("different @f: result 0"));
    // Inputs are drawn from the range that they are quantized to, however narrow.
    assert_eq!(on_floats(scaled, &quantized(1e-7, 50.0)), "same @f: on 3 inputs");
    assert!(on_floats(scaled, &quantized(1e-7, 60.0)).starts_with("different @f: result 0"));
    let of_exponential = |ops: &str| format!("%e = math.exp %x : $T\n{}", ops.replace("%x", "%e"));
    assert_eq!(
        on_floats(&of_exponential(scaled), &of_exponential(&quantized(1e-7, 50.0))),
        "not checked @f, which has changed: on every input tried, values exceed a quantized range"
    );
}

#[test]
fn a_frozen_global_is_compared_by_its_value() {
    let before = "module {
        \"tf_saved_model.global_tensor\"() {sym_name = \"v\", type = $T, value = dense<2.0> : $T} : () -> ()
        func.func @f(%v: $R {tf_saved_model.bound_input = @v}) -> $T {
          %y = \"tf.ReadVariableOp\"(%v) : ($R) -> $T
          return %y : $T } }";
    let after = |value| {
        format!(
            "module {{ func.func @f() -> $T {{\n%y = arith.constant dense<{value}> : $T\nreturn %y : $T }} }}"
        )
    };
    assert_eq!(verdicts(before, &after("2.0")), "same @f: on 1 input");
    assert!(
        verdicts(before, &after("3.0"))
            .starts_with("different @f: result 0 at [0] was 2.0, but is now 3.0")
    );
}

#[test]
fn a_variable_of_unknown_type_is_no_cause_for_alarm() {
    let function = |ops: &str| {
        format!("func.func @f(%v: tensor<!tf_type.resource>, %x: tensor<f32>) {{\n{ops}\nreturn }}")
    };
    let update = function(
        "\"tf.AssignAddVariableOp\"(%v, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()",
    );
    let spelled = function(
        "%old = \"tf.ReadVariableOp\"(%v) : (tensor<!tf_type.resource>) -> tensor<*xf32>
         %new = \"tf.AddV2\"(%old, %x) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
         \"tf.AssignVariableOp\"(%v, %new) : (tensor<!tf_type.resource>, tensor<*xf32>) -> ()",
    );
    assert_eq!(verdicts(&update, &spelled), "same @f: on 3 inputs");
}

#[test]
fn inputs_that_break_a_claim_about_an_axis_are_not_used() {
    let function = |ops: &str| {
        format!(
            "func.func @f(%x: tensor<?xf32>, %s: tensor<1xi32>) -> tensor<?xf32> {{ {ops} : tensor<?xf32> }}"
        )
    };
    let broadcast = |claim: &str| {
        function(&format!(
            "%y = \"stablehlo.dynamic_broadcast_in_dim\"(%x, %s) {{{claim} broadcast_dimensions = array<i64: 0>}}
               : (tensor<?xf32>, tensor<1xi32>) -> tensor<?xf32>
             return %y"
        ))
    };
    let claimed = broadcast("known_nonexpanding_dimensions = array<i64: 0>,");
    assert!(verdicts(&claimed, &function("return %x")).starts_with("same @f"));
    assert!(verdicts(&broadcast(""), &function("return %x")).starts_with("different @f"));
}

#[test]
fn a_shape_that_contradicts_a_type_is_a_difference_only_if_the_type_is_new() {
    let function = |name: &str, ty: &str| {
        format!(
            "func.func @f(%s: tensor<1xi32>, %x: tensor<f32>) -> {ty} {{
               %y = \"{name}\"(%s, %x) {{f = @g}} : (tensor<1xi32>, tensor<f32>) -> {ty}
               return %y : {ty} }}
             func.func @g(%s: tensor<1xi32>, %x: tensor<f32>) -> $T {{
               %y = \"stablehlo.broadcast\"(%x) {{broadcast_sizes = array<i64: 4>}} : (tensor<f32>) -> $T
               return %y : $T }}"
        )
    };
    let fill = function("tf.Fill", "$T");
    let verdict = verdicts(&function("tf.PartitionedCall", "$T"), &fill);
    assert!(verdict.starts_with("same @f"), "{verdict}");
    let verdict = verdicts(&function("tf.Fill", "tensor<?xf32>"), &fill);
    assert!(verdict.starts_with("different @f: the run was fine"), "{verdict}");
}

#[test]
fn only_an_initializer_may_cease_to_set_a_variable() {
    let set = "%v = \"tf.VarHandleOp\"() {container = \"\", shared_name = \"v\"} : () -> $R
        %c = arith.constant dense<1.0> : $T
        \"tf.AssignVariableOp\"(%v, %c) : ($R, $T) -> ()";
    let verdict = |attrs: &str| {
        let function = |ops| format!("func.func @f() attributes {{{attrs}}} {{ {ops}\nreturn }}");
        verdicts(&function(set), &function(""))
    };
    assert_eq!(
        verdict("tf_saved_model.initializer_type = \"restore_op\""),
        "not checked @f, which has changed: the initializer no longer sets variable \"v\""
    );
    assert!(verdict("").starts_with("different @f: variable \"v\""));
}

#[test]
fn a_negative_size_is_not_held_against_a_rewrite() {
    let function = |name: &str| {
        let (shape, ty) = ("tensor<9xi32>", "tensor<1x1x1x1x1x1x1x1x1xf32>");
        format!(
            "func.func @f(%s: {shape}) -> {ty} {{
               %y = \"{name}\"(%s) {{f = @g}} : ({shape}) -> {ty}
               return %y : {ty} }}
             func.func @g(%s: {shape}) -> {ty} {{
               %y = arith.constant dense<0.0> : {ty}
               return %y : {ty} }}"
        )
    };
    let verdict = verdicts(&function("tf.PartitionedCall"), &function("tf.Empty"));
    assert!(verdict.starts_with("same @f"), "{verdict}");
}
