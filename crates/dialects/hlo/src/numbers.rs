//! HLO's dimension numbers and window attributes, in the terms of the shape algebra.

use mlir_analyzer_ir::{Attr, Op};
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_semantics::shape::{Known, Outcome};
use mlir_analyzer_tensor::{ConvDims, Convolution, DotDims, GatherDims, Padding, Window, require};

/// The fields of `#stablehlo.dot`.
pub(crate) const DOT: [&str; 4] = [
    "lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions",
    "rhs_contracting_dimensions",
];

/// The lists of `#stablehlo.gather`.
pub(crate) const GATHER: [&str; 5] = [
    "offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims",
    "start_index_map",
];

/// The lists of `#stablehlo.scatter`.
pub(crate) const SCATTER: [&str; 5] = [
    "update_window_dims", "inserted_window_dims", "input_batching_dims",
    "scatter_indices_batching_dims", "scatter_dims_to_operand_dims",
];

/// The fields of `#stablehlo.conv` for the input, the kernel and the output, each in the order of
/// [`ConvDims`].
pub(crate) const CONV: [[&str; 3]; 3] = [
    ["input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"],
    [
        "kernel_output_feature_dimension", "kernel_input_feature_dimension",
        "kernel_spatial_dimensions",
    ],
    ["output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"],
];

pub(crate) fn list(attr: &Attr, field: &str) -> Option<Vec<i64>> {
    attr.param(field)?.as_ints()
}

pub(crate) fn int(attr: &Attr, field: &str) -> Option<i64> {
    attr.param(field)?.as_int()
}

/// From `#stablehlo.dot`, or from either spelling of a ragged dot's numbers.
pub fn dot_dims(attr: &Attr) -> Option<DotDims> {
    let attr = attr.param("dot_dimension_numbers").unwrap_or(attr);
    let [lhs_batch, rhs_batch, lhs_contracting, rhs_contracting] = DOT.map(|name| list(attr, name));
    Some(DotDims {
        lhs_batch: lhs_batch?,
        rhs_batch: rhs_batch?,
        lhs_contracting: lhs_contracting?,
        rhs_contracting: rhs_contracting?,
    })
}

/// From `#stablehlo.gather` or `#stablehlo.scatter`.
pub fn gather_dims(attr: &Attr) -> Option<GatherDims> {
    let fields = if attr.as_dialect()?.name().mnemonic() == "gather" { GATHER } else { SCATTER };
    let [window, collapsed, operand_batching, indices_batching, index_map] =
        fields.map(|name| list(attr, name));
    Some(GatherDims {
        window: window?,
        collapsed: collapsed?,
        operand_batching: operand_batching?,
        indices_batching: indices_batching?,
        index_map: index_map?,
        index_vector_dim: int(attr, "index_vector_dim")?,
    })
}

/// The layouts of the input, the kernel and the output in `#stablehlo.conv`.
pub fn conv_dims(attr: &Attr) -> Option<[ConvDims; 3]> {
    let [input, kernel, output] = CONV.map(|[batch, feature, spatial]| {
        let (batch, feature) = (int(attr, batch)?, int(attr, feature)?);
        Some(ConvDims { batch, feature, spatial: list(attr, spatial)? })
    });
    Some([input?, kernel?, output?])
}

/// What the attributes of a `convolution` or a `dynamic_conv` say.
pub fn convolution(op: Op<'_>) -> Outcome<Convolution> {
    let plain = windowless_convolution(op)?;
    let count = plain.windows.len();
    per_axis(op, "window_reversal", count, 0)?;
    Ok(Convolution { windows: read_windows(op, count, "lhs_dilation", "rhs_dilation")?, ..plain })
}

/// Its layouts and groups alone.
pub(crate) fn windowless_convolution(op: Op<'_>) -> Outcome<Convolution> {
    let [input, kernel, output] = op.attr("dimension_numbers").and_then(conv_dims).known()?;
    let groups = |name| op.attr(name).and_then(Attr::as_int).known();
    let (features, batch_groups) = (groups("feature_group_count")?, groups("batch_group_count")?);
    require!(
        features == 1 || batch_groups == 1,
        "a convolution cannot have both batch groups and feature groups"
    );
    let windows = vec![Window::default(); input.spatial.len()];
    Ok(Convolution { input, kernel, output, windows, feature_groups: Some(features), batch_groups })
}

/// How the window of a `reduce_window` or a `select_and_scatter` moves along each of `count` axes.
pub fn windows(op: Op<'_>, count: usize) -> Outcome<Vec<Window>> {
    read_windows(op, count, "base_dilations", "window_dilations")
}

fn read_windows(op: Op<'_>, count: usize, input: &str, window: &str) -> Outcome<Vec<Window>> {
    let strides = per_axis(op, "window_strides", count, 1)?;
    let (inputs, dilations) = (per_axis(op, input, count, 1)?, per_axis(op, window, count, 1)?);
    if let Some(shape) = op.attr("padding").and_then(|padding| padding.value_type()?.shape()) {
        require!(
            shape == [count as i64, 2] || shape == [0, 2],
            "`padding` must have the shape [{count}, 2], but has {shape:?}"
        );
    }
    let padding = per_axis(op, "padding", 2 * count, 0)?;
    let window = |axis: usize| Window {
        stride: strides[axis],
        dilation: dilations[axis],
        input_dilation: inputs[axis],
        padding: Padding::Explicit(padding[2 * axis], padding[2 * axis + 1]),
    };
    Ok((0..count).map(window).collect())
}

/// A list of `count` numbers, each of which is `default` if the list is absent or empty.
fn per_axis(op: Op<'_>, name: &str, count: usize, default: i64) -> Outcome<Vec<i64>> {
    let values = op.attr(name).map_or(Some(Vec::new()), listed_ints).known()?;
    if values.is_empty() {
        return Ok(vec![default; count]);
    }
    require!(values.len() == count, "`{name}` has {} entries for {count} axes", values.len());
    Ok(values)
}
