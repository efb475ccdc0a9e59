//! Facts through values, regions, loops and calls.

use expect_test::{Expect, expect};

use super::{describe, infer};
use crate::shapes::summary::summarize;

/// Lists the values whose names start with `y`, and the conflicts.
fn check(text: &str, expected: Expect) {
    let text = text.replace("ANY", "tensor<*xf32>");
    expected.assert_eq(&infer(&text, |function, inference| {
        let values =
            function.walk().flat_map(|op| op.results()).filter(|it| it.name().starts_with('y'));
        let values =
            values.map(|it| format!("%{}: {}", it.name(), describe(&inference.facts.of(it))));
        let conflicts = inference.conflicts.iter().flat_map(|conflict| {
            let labels = conflict.diagnostic.labels.iter().map(|(_, text)| text);
            let labels = labels.chain(conflict.origins.iter().map(|(_, text)| text));
            [conflict.diagnostic.message.clone()]
                .into_iter()
                .chain(labels.map(|it| format!("  {it}")))
        });
        values.chain(conflicts).collect()
    }));
}

#[test]
fn a_dynamic_size_keeps_its_identity_through_shape_tensors() {
    check(
        r#"func.func @f(%x: tensor<?x4x6xf32>) {
          %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
          %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
          %shape = "tf.Shape"(%x) : (tensor<?x4x6xf32>) -> tensor<*xi32>
          %n = "tf.GatherV2"(%shape, %zero, %zero) : (tensor<*xi32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
          %twice = "tf.AddV2"(%n, %n) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
          %target = "tf.Pack"(%twice, %rest) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
          %y = "tf.Reshape"(%x, %target) : (tensor<?x4x6xf32>, tensor<*xi32>) -> ANY
          return
        }"#,
        expect!["%y: tensor<?x12xf32>; 2 * dim(%x, 0)"],
    );
}

#[test]
fn a_conflict_is_given_once_and_traces_both_sizes() {
    check(
        r#"func.func @f(%a: tensor<2x3xf32>, %b: tensor<20xf32>) {
          %target = "tf.Const"() {value = dense<[4, 5]> : tensor<2xi32>} : () -> tensor<2xi32>
          %l = "tf.Relu"(%a) : (tensor<2x3xf32>) -> ANY
          %r = "tf.Reshape"(%b, %target) : (tensor<20xf32>, tensor<2xi32>) -> ANY
          %y = "tf.MatMul"(%l, %r) : (ANY, ANY) -> ANY
          %z = "tf.MatMul"(%y, %r) : (ANY, ANY) -> ANY
          return
        }"#,
        expect![[r#"
            %y: tensor<*xf32>
            the contracted sizes differ: 3 and 4
              3 comes from dimension 1 of %a
              4 comes from element 0 of %target"#]],
    );
}

#[test]
fn a_loop_keeps_only_the_sizes_that_its_body_keeps() {
    check(
        r#"func.func @f(%x: tensor<2x3xf32>, %n: index) {
          %start = "tensor.cast"(%x) : (tensor<2x3xf32>) -> ANY
          %y:2 = "scf.for"(%n, %n, %n, %start, %start) ({
          ^bb0(%i: index, %same: ANY, %grown: ANY):
            %y_next = "tensor.concat"(%grown, %same) {dim = 0} : (ANY, ANY) -> ANY
            "scf.yield"(%same, %y_next) : (ANY, ANY) -> ()
          }) : (index, index, index, ANY, ANY) -> (ANY, ANY)
          return
        }"#,
        expect![[r#"
            %y#0: tensor<2x3xf32>
            %y#1: tensor<?x3xf32>
            %y_next: tensor<?x3xf32>"#]],
    );
}

#[test]
fn each_call_has_its_own_results_and_the_callee_shows_their_join() {
    check(
        r#"func.func @f(%a: tensor<2x3xf32>, %b: tensor<?x3xf32>, %p: tensor<i1>) {
          %y0 = "tf.PartitionedCall"(%a) {f = @g} : (tensor<2x3xf32>) -> ANY
          %y1 = "tf.If"(%p, %b) {then_branch = @g, else_branch = @g} : (tensor<i1>, tensor<?x3xf32>) -> ANY
          return
        }
        func.func private @g(%x: ANY) -> ANY {
          %y2 = "tf.Neg"(%x) : (ANY) -> ANY
          return %y2 : ANY
        }"#,
        expect![[r#"
            %y0: tensor<2x3xf32>
            %y1: tensor<?x3xf32>; dim(%b, 0)
            %y2: tensor<?x3xf32>; dim(%x, 0)"#]],
    );
}

#[test]
fn a_function_that_escapes_or_recurses_assumes_nothing() {
    check(
        r#"func.func @f(%a: tensor<2xf32>) {
          %0 = "tf.PartitionedCall"(%a) {f = @escapes} : (tensor<2xf32>) -> ANY
          "test.keep"() {functions = [@escapes]} : () -> ()
          %y0 = "tf.PartitionedCall"(%a) {f = @recurses} : (tensor<2xf32>) -> ANY
          return
        }
        func.func private @escapes(%x: ANY) -> ANY {
          %y1 = "tf.Neg"(%x) : (ANY) -> ANY
          return %y1 : ANY
        }
        func.func private @recurses(%x: ANY) -> ANY {
          %y2 = "tensor.concat"(%x, %x) {dim = 0} : (ANY, ANY) -> ANY
          %0 = call @recurses(%y2) : (ANY) -> ANY
          return %0 : ANY
        }"#,
        expect![[r#"
            %y0: tensor<*xf32>
            %y1: tensor<*xf32>
            %y2: tensor<*xf32>"#]],
    );
}

#[test]
fn deeply_nested_loops_take_no_exponential_time() {
    let open = |depth| {
        format!(
            "%c{depth} = \"arith.constant\"() {{value = 0 : index}} : () -> index
            %r{depth} = \"scf.for\"(%n, %n, %n, %c{depth}) ({{ ^bb0(%i{depth}: index, %a{depth}: index):\n"
        )
    };
    let close = "\"scf.yield\"(%n) : (index) -> () }) : (index, index, index, index) -> index\n";
    let loops = (0..60).map(open).collect::<String>() + &close.repeat(60);
    let last = r#"%y = "tensor.empty"(%c0) : (index) -> tensor<?xf32>"#;
    check(
        &format!("func.func @f(%n: index) {{ {loops} {last}\n return }}"),
        expect!["%y: tensor<0xf32>"],
    );
}

#[test]
fn a_summary_counts_parameters_and_live_bytes() {
    let text = r#"func.func @f(%x: tensor<4x8xf32>, %v: tensor<!tf_type.resource<tensor<5xf32>>>) {
      %w = "tf.Const"() {value = dense<1.0> : tensor<8x2xf32>} : () -> tensor<8x2xf32>
      %a = "tf.MatMul"(%x, %w) : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<*xf32>
      %b = "tf.Einsum"(%a, %a) {equation = "ab,cb->ac"} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      return
    }"#;
    let found = infer(text, |function, inference| {
        let it = summarize(function, &|value| inference.facts.of(value));
        let totals = [it.parameters, it.peak_bytes].map(|total| total.known);
        vec![format!("{} {totals:?}", it.ops.len())]
    });
    assert_eq!(found, format!("4 {:?}", [5 + 16, 4 * (32 + 8)]));
}

#[test]
fn subtypes_pass_through_graphs_and_loops() {
    check(
        r#"func.func @f(%v: tensor<!tf_type.resource<tensor<5x2xf32>>>, %p: tensor<i1>, %none: tensor<*xi32>) {
          %y0 = tf_executor.graph {
            %no, %taken, %c0 = tf_executor.Switch %v, %p : (tensor<!tf_type.resource<tensor<5x2xf32>>>, tensor<i1>) -> (tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, !tf_executor.control)
            %read, %c1 = tf_executor.island wraps "tf.ReadVariableOp"(%taken) : (tensor<*x!tf_type.resource>) -> ANY
            tf_executor.fetch %read : ANY
          }
          %list = "tf.TensorListFromTensor"(%y0, %none) : (ANY, tensor<*xi32>) -> tensor<!tf_type.variant>
          %y1 = "tf.While"(%list) {cond = @unseen, body = @unseen} : (tensor<!tf_type.variant>) -> tensor<!tf_type.variant>
          %y2 = "tf.TensorListStack"(%y1, %none) {num_elements = 5} : (tensor<!tf_type.variant>, tensor<*xi32>) -> ANY
          return
        }"#,
        expect![[r#"
            %y0: tensor<5x2xf32>
            %y1: tensor<!tf_type.variant>
            %y2: tensor<*xf32>"#]],
    );
}

#[test]
fn true_is_the_lesser_signed_bit() {
    check(
        r#"func.func @f(%fill: tensor<f32>) {
          %true = arith.constant dense<true> : tensor<1xi1>
          %false = arith.constant dense<false> : tensor<1xi1>
          %most = arith.maxsi %true, %false : tensor<1xi1>
          %size = "tf.Cast"(%most) : (tensor<1xi1>) -> tensor<1xi32>
          %y = "tf.Fill"(%size, %fill) : (tensor<1xi32>, tensor<f32>) -> ANY
          return
        }"#,
        expect!["%y: tensor<0xf32>"],
    );
}

#[test]
fn an_export_s_names_reach_its_inner_functions() {
    let text = r#"func.func @main(%x: tensor<?xf32>, %ok: tensor<i1>) {
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
      stablehlo.custom_call @shape_assertion(%ok, %n) {error_message = "'b' = 1 from specification '2*b' for dimension args[0].shape[0] (= {0})"} : (tensor<i1>, tensor<i32>) -> ()
      call @inner(%x) : (tensor<?xf32>) -> ()
      return
    }
    func.func private @inner(%x: tensor<?xf32>) {
      %one = stablehlo.constant dense<1.0> : tensor<1xf32>
      %y = stablehlo.concatenate %x, %one, dim = 0 : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
      return
    }"#;
    let joined = super::infer(text, |function, inference| {
        let results =
            function.walk().filter(|op| op.is("stablehlo.concatenate")).flat_map(|op| op.results());
        results.map(|value| super::describe(&inference.facts.of(value))).collect()
    });
    assert_eq!(joined, "tensor<?xf32>; 2 * b + 1");
}
