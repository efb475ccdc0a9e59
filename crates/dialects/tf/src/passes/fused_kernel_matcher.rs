//! `activation(BiasAdd(contraction(a, b), bias))` becomes one fused op.

use mlir_analyzer_ir::{Attr, FloatKind, Place, Type, count};
use mlir_analyzer_rewrite::{Building, Match, Matched, PassInfo, Patterns, Scope, Val, pattern};
use mlir_analyzer_schema::{OPERAND_SEGMENTS, Trait};
use mlir_analyzer_tensor::require;

use super::ops::is_gpu;
use crate::names::tf;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-fused-kernel-matcher",
    summary: "Fuses a Conv2D or MatMul with its bias and activation.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!(&[tf::CONV2D], fuse_convolution),
    pattern!(&[tf::MAT_MUL], fuse_product),
]]);

fn fuse_convolution(conv: Match<'_>) -> Matched {
    let chain = Chain::after(conv)?;
    let element = conv.ty()?.element();
    require!(
        matches!(element.as_float(), Some(FloatKind::F32 | FloatKind::F64)),
        "a fused convolution takes f32 or f64, not {element}"
    );
    require!(
        conv.text("data_format")? == chain.sum.text("data_format")?,
        "the Conv2D and the BiasAdd differ in `data_format`"
    );
    require!(
        !is_on_gpu(conv) || chain.activation.is_some_and(|it| it.is(tf::RELU)),
        "on a GPU, a convolution is fused only with a Relu"
    );
    chain
        .fused(tf::_FUSED_CONV2D)
        .attr("TArgs", Attr::array([chain.bias.element().into()]))
        .attr("num_args", Attr::i64(1))
        .attr(OPERAND_SEGMENTS, Attr::i32_array([1, 1, 1, 0]))
        .replacing(chain.last())
}

fn fuse_product(matmul: Match<'_>) -> Matched {
    let chain = Chain::after(matmul)?;
    let element = matmul.ty()?.element();
    require!(
        matches!(element.as_float(), Some(FloatKind::F32 | FloatKind::BF16)),
        "a fused MatMul takes f32 or bf16, not {element}"
    );
    require!(!matmul.flag("grad_a") && !matmul.flag("grad_b"), "the MatMul computes a gradient");
    require!(!is_on_gpu(matmul), "a MatMul on a GPU is not fused");
    chain.fused(tf::_FUSED_MAT_MUL).replacing(chain.last())
}

/// A contraction, the `BiasAdd` of its result, and the activation of that if it can join them.
struct Chain<'a> {
    contraction: Match<'a>,
    sum: Match<'a>,
    bias: Val<'a>,
    activation: Option<Match<'a>>,
}

impl<'a> Chain<'a> {
    fn after(contraction: Match<'a>) -> Matched<Chain<'a>> {
        let product = contraction.result()?;
        let sum = product.used_by(tf::BIAS_ADD)?;
        let [value, bias] = sum.operands()?;
        let name = contraction.op.name().mnemonic();
        require!(
            contraction.parent()?.has(Trait::Function),
            "the {name} is not directly in a function"
        );
        require!(
            product.has_one_use(),
            "the {name}'s result has {}",
            count(product.use_count(), "use")
        );
        require!(value == product, "the {name} gives the bias, not the value that it is added to");
        let activation = sum
            .result()?
            .used_by([tf::ELU, tf::RELU, tf::RELU6])
            .ok()
            .filter(|_| sum.has_one_use());
        Ok(Chain { contraction, sum, bias, activation })
    }

    fn last(&self) -> Match<'a> {
        self.activation.unwrap_or(self.sum)
    }

    fn fused(&self, name: &str) -> Building<'a> {
        let absorbed = std::iter::once(self.sum).chain(self.activation);
        self.sum.insert_at(Place::Before(self.sum.id()));
        self.last()
            .build(name, self.contraction.all_operands().into_iter().chain([self.bias]))
            .attrs_of(self.contraction)
            .attr(
                "fused_ops",
                Attr::array(absorbed.map(|it| Attr::string(it.op.name().mnemonic()))),
            )
            .attr("epsilon", Attr::float(0.0, Type::f32()))
    }
}

fn is_on_gpu(at: Match<'_>) -> bool {
    at.text("device").is_ok_and(is_gpu)
}
