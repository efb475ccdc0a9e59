//! Stores weights that are largely zeros in TFLite's compressed sparse rows.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, FloatKind, Signedness, Type, Use};
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, PassInfo, Run, Scope, Val};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::arith;

use super::params::is_quantized;
use super::weights::MOST_EXPANDED;
use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-dense-to-sparse",
    summary: "Compresses the filters of which at least 30 % are zeros.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run,
};

const LAYERS: &[&str] =
    &[tfl::CONV_2D, tfl::DEPTHWISE_CONV_2D, tfl::TRANSPOSE_CONV, tfl::FULLY_CONNECTED];
/// The least share of zeros that makes up for the indices.
const LEAST_SPARSITY: f64 = 0.3;

/// The runs of a row on which `fully_connected` has a sparse kernel.
struct Blocks {
    width: usize,
    /// The share of all zeros that must lie in runs of nothing else.
    least_share: f64,
}

const FLOAT_BLOCKS: Blocks = Blocks { width: 4, least_share: 0.9 };
/// Rounding makes scattered zeros of its own, so fewer can be expected in runs.
const QUANTIZED_BLOCKS: Blocks = Blocks { width: 16, least_share: 0.8 };

fn run(run: &mut Run<'_>) -> Fallible {
    let constants = run.ops_named(&[tfl::PSEUDO_CONST, tfl::PSEUDO_QCONST, arith::CONSTANT]);
    constants.into_iter().try_for_each(|constant| run.try_edit(constant, compress).map(drop))
}

/// The uses of weights, looking through a cast.
fn final_uses(weights: Val<'_>) -> Vec<Use> {
    let direct = weights.value().into_iter().flat_map(|value| value.uses()).zip(weights.users());
    let each = direct.map(|(usage, user)| match user.op.result(0) {
        Some(restored) if user.is(tfl::DEQUANTIZE) => restored.uses().collect(),
        _ => vec![usage],
    });
    each.concat()
}

fn compress(m: Match<'_>) -> Matched {
    let (weights, ty) = (m.result()?, m.ty()?);
    let uses = final_uses(weights);
    let is_filter_of =
        |usage: &Use, layers: &[&str]| usage.operand == 1 && m.at(usage.op).is(layers);
    require!(
        uses.iter().any(|usage| is_filter_of(usage, LAYERS)) && matches!(ty.rank(), Some(2 | 4))
    );
    let values = m.attr("value")?.as_dense().because("the weights are not written out")?;
    require!(values.ty().shape() == ty.shape() && !values.is_empty());
    let (name, element, blocks) = match values.ty().element() {
        stored if is_quantized(ty) && stored.width() == Some(8) => {
            (tfl::PSEUDO_SPARSE_QCONST, Type::integer(8, Signedness::Signed), QUANTIZED_BLOCKS)
        }
        stored if matches!(stored.as_float(), Some(FloatKind::F32 | FloatKind::F16)) => {
            (tfl::PSEUDO_SPARSE_CONST, stored, FLOAT_BLOCKS)
        }
        stored => return None.because(&format!("weights of `{stored}` are not stored sparse")),
    };
    let is_zero = |index| values.float(index).map_or(values.bits(index) == 0, |value| value == 0.0);
    require!(!values.is_splat() || is_zero(0), "the weights have no zeros");
    require!(
        !values.is_splat() || values.len() <= MOST_EXPANDED,
        "the weights are too many to list"
    );
    let zeros = (0..values.len()).map(is_zero).collect_vec();
    let zero_count = zeros.iter().filter(|&&it| it).count() as f64;
    let sparsity = zero_count / zeros.len() as f64;
    require!(
        sparsity >= LEAST_SPARSITY,
        "only {:.0} % of the weights are zeros",
        (100.0 * sparsity).floor()
    );

    let shape = weights.static_shape()?;
    let in_blocks = uses
        .iter()
        .all(|usage| is_filter_of(usage, &[tfl::FULLY_CONNECTED]))
        .then(|| Rows::new(shape, &zeros, blocks.width))
        .flatten()
        .filter(|rows| (zeros.len() - rows.kept.len()) as f64 / zero_count > blocks.least_share);
    let has_kernel = in_blocks.is_some();
    let rows = in_blocks.or_else(|| Rows::new(shape, &zeros, 1)).or_unrelated()?;
    let data = Dense::from_bits(
        Type::tensor([rows.kept.len() as i64], element),
        rows.kept.iter().map(|&index| values.bits(index)),
    );
    let sparse = m.build(name, []).copy(m, "value qtype").attr("compressed_data", data);
    let sparse = sparse.attr("s_param", rows.parameters(m)?).value(ty);
    m.replace([if has_kernel { sparse } else { m.build(tfl::DENSIFY, [sparse]).value(ty) }])
}

/// A tensor as rows along its last axis, each cut into blocks of which only some are kept.
struct Rows<'a> {
    outer_sizes: &'a [i64],
    block_width: usize,
    /// How many blocks are kept before each row, and in all.
    segments: Vec<usize>,
    /// Which block of its row each kept one is.
    columns: Vec<usize>,
    /// The indices of the elements in the kept blocks.
    kept: Vec<usize>,
}

impl<'a> Rows<'a> {
    /// `None` unless the rows divide into such blocks.
    fn new(shape: &'a [i64], zeros: &[bool], block_width: usize) -> Option<Rows<'a>> {
        let (&length, outer_sizes) = shape.split_last()?;
        let length = usize::try_from(length).ok().filter(|&it| it > 0 && it % block_width == 0)?;
        let mut rows = Rows {
            outer_sizes,
            block_width,
            segments: vec![0],
            columns: Vec::new(),
            kept: Vec::new(),
        };
        for (row, zeros) in zeros.chunks(length).enumerate() {
            for column in zeros.chunks(block_width).positions(|block| block.contains(&false)) {
                let start = row * length + column * block_width;
                rows.columns.push(column);
                rows.kept.extend(start..start + block_width);
            }
            rows.segments.push(rows.columns.len());
        }
        Some(rows)
    }

    fn parameters(&self, m: Match<'_>) -> Matched<Attr> {
        let dense = |size: &i64| {
            format!("<format = DENSE, dense_size = {size}, segments = [], indices = []>")
        };
        let mut dimensions = self.outer_sizes.iter().map(dense).collect_vec();
        dimensions.push(format!(
            "<format = SPARSE_CSR, dense_size = 0, segments = {:?}, indices = {:?}>",
            self.segments, self.columns
        ));
        let blocked_axes = Vec::from_iter((self.block_width > 1).then_some(self.outer_sizes.len()));
        dimensions.extend(blocked_axes.iter().map(|_| dense(&(self.block_width as i64))));
        m.parse_attr(&format!(
            "#tfl.sparsity_parameter<traversal_order = {:?}, block_map = {blocked_axes:?}, dim_metadata = {}>",
            (0..dimensions.len()).collect_vec(),
            dimensions.join(", ")
        ))
    }
}
