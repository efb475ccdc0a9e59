//! `activation(BiasAdd(contraction(a, b), bias))` becomes one fused op.

use mlir_analyzer_ir::{Attr, FloatKind, NewOp, Place, Type, Value};
use mlir_analyzer_schema::{OPERAND_SEGMENTS, Trait};

use crate::rewrite::{Match, Matched, OrUnrelated, Pattern, Rewrite, apply_greedily, require};
use crate::{PassInfo, Scope};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-fused-kernel-matcher",
    summary: "Fuses a Conv2D or MatMul with its bias and activation.",
    scope: Scope::Function,
    options: &[],
    run: |run| apply_greedily(run, PATTERNS),
};

const PATTERNS: &[Pattern] = &[
    Pattern { root: Some("tf.Conv2D"), matcher: fuse_convolution },
    Pattern { root: Some("tf.MatMul"), matcher: fuse_product },
];

fn fuse_convolution(conv: Match<'_>) -> Matched {
    let chain = Chain::after(conv)?;
    let element = chain.product.ty().element();
    require!(
        matches!(element.as_float(), Some(FloatKind::F32 | FloatKind::F64)),
        "a fused convolution takes f32 or f64, not {element}"
    );
    require!(
        conv.attr("data_format") == chain.sum.attr("data_format"),
        "the Conv2D and the BiasAdd differ in `data_format`"
    );
    require!(
        !is_on_gpu(conv) || chain.activation.is_some_and(|it| it.op.is("tf.Relu")),
        "on a GPU, a convolution is fused only with a Relu"
    );
    let fused = chain
        .fused("tf._FusedConv2D")
        .attr("TArgs", Attr::array([chain.bias.ty().element().into()]))
        .attr("num_args", Attr::i64(1))
        .attr(OPERAND_SEGMENTS, Attr::i32_array([1, 1, 1, 0]));
    Ok(chain.replace_with(fused))
}

fn fuse_product(matmul: Match<'_>) -> Matched {
    let chain = Chain::after(matmul)?;
    let element = chain.product.ty().element();
    require!(
        matches!(element.as_float(), Some(FloatKind::F32 | FloatKind::BF16)),
        "a fused MatMul takes f32 or bf16, not {element}"
    );
    require!(!matmul.flag("grad_a") && !matmul.flag("grad_b"), "the MatMul computes a gradient");
    require!(!is_on_gpu(matmul), "a MatMul on a GPU is not fused");
    Ok(chain.replace_with(chain.fused("tf._FusedMatMul")))
}

/// A contraction, the `BiasAdd` of its result, and the activation of that if it can join them.
struct Chain<'a> {
    contraction: Match<'a>,
    product: Value<'a>,
    sum: Match<'a>,
    bias: Value<'a>,
    activation: Option<Match<'a>>,
}

impl<'a> Chain<'a> {
    fn after(contraction: Match<'a>) -> Matched<Chain<'a>> {
        let Match { op, registry } = contraction;
        let product = contraction.result().or_unrelated()?;
        let sum = contraction.user(&["tf.BiasAdd"]).or_unrelated()?;
        let [value, bias] = sum.operands().or_unrelated()?;
        let name = op.name().mnemonic();
        require!(
            op.parent().is_some_and(|parent| registry.has_trait(parent, Trait::Function)),
            "the {name} is not directly in a function"
        );
        require!(contraction.has_one_use(), "the BiasAdd is not the only use of the {name}");
        require!(value == product, "the {name} gives the bias, not the value that it is added to");
        let activation = sum.user(&["tf.Elu", "tf.Relu", "tf.Relu6"]).filter(|_| sum.has_one_use());
        Ok(Chain { contraction, product, sum, bias, activation })
    }

    fn last(&self) -> Match<'a> {
        self.activation.unwrap_or(self.sum)
    }

    fn fused(&self, name: &str) -> NewOp {
        let contraction = self.contraction.op;
        let absorbed = std::iter::once(self.sum).chain(self.activation);
        let absorbed = absorbed.map(|it| Attr::string(it.op.name().mnemonic()));
        NewOp { attrs: contraction.attrs().clone(), ..NewOp::new(name) }
            .operands(contraction.operand_ids().iter().copied().chain([self.bias.id()]))
            .results(self.last().op.result_types())
            .attr("fused_ops", Attr::array(absorbed))
            .attr("epsilon", Attr::float(0.0, Type::f32()))
    }

    fn replace_with(&self, fused: NewOp) -> Rewrite {
        Rewrite::replace(self.last().op, fused, Place::Before(self.sum.op.id()))
    }
}

/// A device is spelled `/job:a/device:GPU:0`, or `/gpu:0` in older graphs.
fn is_on_gpu(at: Match<'_>) -> bool {
    let device = at.attr("device").and_then(Attr::as_str).unwrap_or_default();
    device.split('/').any(|part| {
        let mut fields = part.split(':');
        matches!(
            (fields.next(), fields.next()),
            (Some("device"), Some("GPU")) | (Some("gpu" | "GPU"), _)
        )
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::check;

    fn layer(contraction: &str, element: &str, returned: &str) -> String {
        format!(
            r#"!t = tensor<*x{element}>
            func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {{
              %product = {contraction} : (!t, !t) -> !t
              %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
              %y = "tf.Elu"(%sum) : (!t) -> !t
              return %y, {returned} : !t, !t
            }}"#
        )
    }

    const MATMUL: &str = r#""tf.MatMul"(%x, %w)"#;

    #[test]
    fn an_activation_joins_only_if_it_alone_uses_the_sum() {
        check(
            "tf-fused-kernel-matcher",
            &layer(MATMUL, "f32", "%x"),
            expect![[r#"
            module {
              func.func @f(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>, %arg2: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
                %0 = "tf._FusedMatMul"(%arg0, %arg1, %arg2) <{epsilon = 0.000000e+00 : f32, fused_ops = ["BiasAdd", "Elu"]}> : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                return %0, %arg0 : tensor<*xf32>, tensor<*xf32>
              }
            }
        "#]],
        );
        check(
            "tf-fused-kernel-matcher",
            &layer(MATMUL, "bf16", "%sum"),
            expect![[r#"
            module {
              func.func @f(%arg0: tensor<*xbf16>, %arg1: tensor<*xbf16>, %arg2: tensor<*xbf16>) -> (tensor<*xbf16>, tensor<*xbf16>) {
                %0 = "tf._FusedMatMul"(%arg0, %arg1, %arg2) <{epsilon = 0.000000e+00 : f32, fused_ops = ["BiasAdd"]}> : (tensor<*xbf16>, tensor<*xbf16>, tensor<*xbf16>) -> tensor<*xbf16>
                %1 = "tf.Elu"(%0) : (tensor<*xbf16>) -> tensor<*xbf16>
                return %1, %0 : tensor<*xbf16>, tensor<*xbf16>
              }
            }
        "#]],
        );
    }

    #[test]
    fn a_convolution_fuses_on_a_cpu_but_needs_a_relu_on_a_gpu() {
        let on = |device| {
            let attrs = format!(r#"padding = "SAME", strides = [1, 1, 1, 1], device = "{device}""#);
            layer(&format!(r#""tf.Conv2D"(%x, %w) {{{attrs}}}"#), "f32", "%x")
        };
        check(
            "tf-fused-kernel-matcher",
            &on("/device:CPU:0"),
            expect![[r#"
            module {
              func.func @f(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>, %arg2: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
                %0 = "tf._FusedConv2D"(%arg0, %arg1, %arg2) <{epsilon = 0.000000e+00 : f32, fused_ops = ["BiasAdd", "Elu"], num_args = 1 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 0>, padding = "SAME", strides = [1, 1, 1, 1]}> {TArgs = [f32], device = "/device:CPU:0"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                return %0, %arg0 : tensor<*xf32>, tensor<*xf32>
              }
            }
        "#]],
        );
        check(
            "tf-fused-kernel-matcher",
            &on("/job:a/device:GPU:0"),
            expect![[r#"
            miss: on a GPU, a convolution is fused only with a Relu
            module {
              func.func @f(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>, %arg2: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
                %0 = "tf.Conv2D"(%arg0, %arg1) <{padding = "SAME", strides = [1, 1, 1, 1]}> {device = "/job:a/device:GPU:0"} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                %1 = "tf.BiasAdd"(%0, %arg2) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                %2 = "tf.Elu"(%1) : (tensor<*xf32>) -> tensor<*xf32>
                return %2, %arg0 : tensor<*xf32>, tensor<*xf32>
              }
            }
        "#]],
        );
    }

    #[test]
    fn a_second_use_of_the_product_is_given_as_the_reason() {
        check(
            "tf-fused-kernel-matcher",
            &layer(MATMUL, "f32", "%product"),
            expect![[r#"
            miss: the BiasAdd is not the only use of the MatMul
            module {
              func.func @f(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>, %arg2: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
                %0 = "tf.MatMul"(%arg0, %arg1) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                %1 = "tf.BiasAdd"(%0, %arg2) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
                %2 = "tf.Elu"(%1) : (tensor<*xf32>) -> tensor<*xf32>
                return %2, %0 : tensor<*xf32>, tensor<*xf32>
              }
            }
        "#]],
        );
    }
}
