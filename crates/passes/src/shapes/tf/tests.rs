use expect_test::{Expect, expect};

fn check(options: &str, functions: &str, expected: Expect) {
    let text =
        format!("module attributes {{tf.versions = {{producer = 1 : i32}}}} {{{functions}}}");
    crate::testing::check(&format!("tf-shape-inference{{{options}}}"), &text, expected);
}

const FLATTEN: &str = r#"
    func.func @main(%x: tensor<?x2x3xf32>) -> tensor<*xf32> {
      %shape = "tf.Const"() {value = dense<[-1, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
      %y = "tf.PartitionedCall"(%x, %shape) {f = @reshape} : (tensor<?x2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
      "my.use"(%y) : (tensor<*xf32>) -> ()
      return %y : tensor<*xf32>
    }
    func.func private @reshape(%x: tensor<*xf32>, %shape: tensor<2xi32>) -> tensor<*xf32> {
      %y = "tf.Reshape"(%x, %shape) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }"#;

#[test]
fn given_shapes_and_constants_flow_through_a_call_and_other_dialects_get_a_cast() {
    check(
        "input-arg-shapes=5,2,3",
        FLATTEN,
        expect![[r#"
        module attributes {tf.versions = {producer = 1 : i32}} {
          func.func @main(%arg0: tensor<5x2x3xf32>) -> tensor<5x6xf32> {
            %cst = "tf.Const"() <{value = dense<[-1, 6]> : tensor<2xi32>}> : () -> tensor<2xi32>
            %0 = "tf.PartitionedCall"(%arg0, %cst) <{f = @reshape}> : (tensor<5x2x3xf32>, tensor<2xi32>) -> tensor<5x6xf32>
            %1 = "tf.Cast"(%0) <{Truncate = false}> : (tensor<5x6xf32>) -> tensor<*xf32>
            "my.use"(%1) : (tensor<*xf32>) -> ()
            return %0 : tensor<5x6xf32>
          }
          func.func private @reshape(%arg0: tensor<5x2x3xf32>, %arg1: tensor<2xi32>) -> tensor<5x6xf32> {
            %0 = "tf.Reshape"(%arg0, %arg1) : (tensor<5x2x3xf32>, tensor<2xi32>) -> tensor<5x6xf32>
            return %0 : tensor<5x6xf32>
          }
        }
    "#]],
    );
}

#[test]
fn a_shape_of_another_rank_is_refused() {
    check(
        "input-arg-shapes=5",
        "func.func @main(%x: tensor<?x2xf32>) { return }",
        expect![[r#"
        Error: `input-arg-shapes` gives `5`, which tensor<?x2xf32> cannot have
        module attributes {tf.versions = {producer = 1 : i32}} {
          func.func @main(%arg0: tensor<?x2xf32>) {
            return
          }
        }
    "#]],
    );
}

#[test]
fn a_list_holds_what_a_loop_writes_to_it() {
    check(
        "",
        r#"func.func @f(%any: tensor<i32>, %row: tensor<4xf32>, %p: tensor<i1>) -> tensor<*xf32> {
          %empty = "tf.EmptyTensorList"(%any, %any) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
          %full = "tf.WhileRegion"(%empty) ({
          ^bb0(%list: tensor<!tf_type.variant>):
            "tf.Yield"(%p) : (tensor<i1>) -> ()
          }, {
          ^bb0(%list: tensor<!tf_type.variant>):
            %more = "tf.TensorListPushBack"(%list, %row) : (tensor<!tf_type.variant>, tensor<4xf32>) -> tensor<!tf_type.variant>
            "tf.Yield"(%more) : (tensor<!tf_type.variant>) -> ()
          }) {is_stateless = true} : (tensor<!tf_type.variant<tensor<*xf32>>>) -> tensor<!tf_type.variant>
          %rows = "tf.TensorListStack"(%full, %any) : (tensor<!tf_type.variant>, tensor<i32>) -> tensor<*xf32>
          return %rows : tensor<*xf32>
        }"#,
        expect![[r#"
            module attributes {tf.versions = {producer = 1 : i32}} {
              func.func @f(%arg0: tensor<i32>, %arg1: tensor<4xf32>, %arg2: tensor<i1>) -> tensor<?x4xf32> {
                %0 = "tf.EmptyTensorList"(%arg0, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<4xf32>>>
                %1 = "tf.WhileRegion"(%0) <{is_stateless = true}> ({
                ^bb0(%arg3: tensor<!tf_type.variant<tensor<4xf32>>>):
                  "tf.Yield"(%arg2) : (tensor<i1>) -> ()
                }, {
                ^bb0(%arg3: tensor<!tf_type.variant<tensor<4xf32>>>):
                  %3 = "tf.TensorListPushBack"(%arg3, %arg1) : (tensor<!tf_type.variant<tensor<4xf32>>>, tensor<4xf32>) -> tensor<!tf_type.variant<tensor<4xf32>>>
                  "tf.Yield"(%3) : (tensor<!tf_type.variant<tensor<4xf32>>>) -> ()
                }) : (tensor<!tf_type.variant<tensor<4xf32>>>) -> tensor<!tf_type.variant<tensor<4xf32>>>
                %2 = "tf.TensorListStack"(%1, %arg0) : (tensor<!tf_type.variant<tensor<4xf32>>>, tensor<i32>) -> tensor<?x4xf32>
                return %2 : tensor<?x4xf32>
              }
            }
        "#]],
    );
}

#[test]
fn a_shared_branch_keeps_its_arguments_and_recursion_ends() {
    check(
        "",
        r#"func.func @f(%p: tensor<i1>, %x: tensor<2xf32>) -> tensor<*xf32> {
          %y = "tf.If"(%p, %x) {then_branch = @g, else_branch = @g, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<*xf32>
          return %y : tensor<*xf32>
        }
        func.func @g(%x: tensor<*xf32>) -> tensor<*xf32> {
          %y = "tf.PartitionedCall"(%x) {f = @g} : (tensor<*xf32>) -> tensor<*xf32>
          return %y : tensor<*xf32>
        }"#,
        expect![[r#"
            Warning: control flow shares this function with other users, so its arguments keep their types
            module attributes {tf.versions = {producer = 1 : i32}} {
              func.func @f(%arg0: tensor<i1>, %arg1: tensor<2xf32>) -> tensor<*xf32> {
                %0 = "tf.If"(%arg0, %arg1) <{else_branch = @g, is_stateless = true, then_branch = @g}> : (tensor<i1>, tensor<2xf32>) -> tensor<*xf32>
                return %0 : tensor<*xf32>
              }
              func.func @g(%arg0: tensor<*xf32>) -> tensor<*xf32> {
                %0 = "tf.PartitionedCall"(%arg0) <{f = @g}> : (tensor<*xf32>) -> tensor<*xf32>
                return %0 : tensor<*xf32>
              }
            }
        "#]],
    );
}
