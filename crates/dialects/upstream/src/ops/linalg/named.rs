//! What each named op stands for: how its loops index its operands, and what one step computes.

use mlir_analyzer_ir::{AffineExpr, AffineMap, Attr, Dict, Op};
use mlir_analyzer_semantics::Registry;

/// What a step does with one element of each operand, the last of which is the output.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Converts the input to the output's type.
    Convert,
    /// Applies the function of this name.
    Apply(&'static str),
    /// Adds the product of two inputs to the output.
    MultiplyAdd,
    /// The same, after subtracting a zero point from each.
    QuantizedMultiplyAdd,
    /// Combines the output with the input by the function of this name. The window is not read.
    Pool(&'static str),
    Random,
}

impl Step {
    pub(crate) fn of(mnemonic: &'static str) -> Step {
        let ends = |suffix| mnemonic.ends_with(suffix);
        match mnemonic {
            "copy" | "fill" => Step::Convert,
            "fill_rng_2d" => Step::Random,
            "max" => Step::Apply("max_signed"),
            "min" => Step::Apply("min_signed"),
            _ if mnemonic.starts_with("pooling") => {
                Step::Pool(match mnemonic.splitn(3, '_').last() {
                    Some("max") => "max_signed",
                    Some("min") => "min_signed",
                    Some(unsigned @ ("max_unsigned" | "min_unsigned")) => unsigned,
                    _ => "add",
                })
            }
            _ if ends("_q") || mnemonic.starts_with("quantized") => Step::QuantizedMultiplyAdd,
            _ if ends("matmul") || mnemonic == "contract" || accesses(mnemonic).is_some() => {
                Step::MultiplyAdd
            }
            _ => Step::Apply(mnemonic),
        }
    }

    /// With the output.
    pub(crate) fn operand_count(self) -> usize {
        match self {
            Step::Apply("select") | Step::Random => 4,
            Step::Apply("add" | "sub" | "mul" | "div" | "div_unsigned" | "powf") => 3,
            Step::Apply(name) if name.starts_with("max") || name.starts_with("min") => 3,
            Step::Convert | Step::Apply(_) => 2,
            Step::MultiplyAdd | Step::Pool(_) => 3,
            Step::QuantizedMultiplyAdd => 5,
        }
    }
}

/// For each operand, the loop that indexes each of its axes. `[14]` is a sliding window: loop 1
/// times the stride plus loop 4 times the dilation. `-` is a scalar.
fn accesses(mnemonic: &str) -> Option<&'static str> {
    let pooled = mnemonic.strip_prefix("pooling_").and_then(|rest| rest.split('_').next());
    Some(match pooled.unwrap_or(mnemonic) {
        "dot" => "0 0 -",
        "matvec" => "01 1 0",
        "vecmat" => "1 10 0",
        "batch_matvec" => "012 02 01",
        "batch_vecmat" => "02 021 01",
        "mmt4d" => "0235 1245 0134",
        "batch_mmt4d" => "01346 02356 01245",
        "quantized_matmul" => "02 21 - - 01",
        "quantized_batch_matmul" => "013 032 - - 012",
        "matmul_transpose_a" => "20 21 01",
        "matmul_transpose_b" => "02 12 01",
        "batch_matmul_transpose_a" => "031 032 012",
        "batch_matmul_transpose_b" => "013 023 012",
        "fill_rng_2d" => "- - - 01",
        "conv_1d" => "[01] 1 0",
        "conv_2d" => "[02][13] 23 01",
        "conv_3d" => "[03][14][25] 345 012",
        "conv_1d_nwc_wcf" => "0[13]4 342 012",
        "conv_1d_ncw_fcw" => "03[24] 134 012",
        "conv_2d_nhwc_hwcf" => "0[14][25]6 4563 0123",
        "conv_2d_nhwc_fhwc" => "0[14][25]6 3456 0123",
        "conv_2d_nhwc_hwcf_q" => "0[14][25]6 4563 - - 0123",
        "conv_2d_nhwc_fhwc_q" => "0[14][25]6 3456 - - 0123",
        "conv_2d_nchw_fchw_q" => "04[25][36] 1456 - - 0123",
        "conv_2d_nchw_fchw" => "04[25][36] 1456 0123",
        "conv_2d_ngchw_fgchw" => "015[36][47] 21567 01234",
        "conv_2d_ngchw_gfchw" => "015[36][47] 12567 01234",
        "conv_2d_nhwgc_gfhwc" => "0[15][26]37 34567 01234",
        "conv_2d_nhwgc_gfhwc_q" => "0[15][26]37 34567 - - 01234",
        "conv_2d_ngchw_gfchw_q" => "015[36][47] 12567 - - 01234",
        "conv_3d_ndhwc_dhwcf" => "0[15][26][37]8 56784 01234",
        "conv_3d_ndhwc_dhwcf_q" => "0[15][26][37]8 56784 - - 01234",
        "conv_3d_ncdhw_fcdhw" => "05[26][37][48] 15678 01234",
        "depthwise_conv_1d_nwc_wc" => "0[13]2 32 012",
        "depthwise_conv_1d_ncw_cw" => "02[13] 23 021",
        "depthwise_conv_1d_nwc_wcm" => "0[14]2 423 0123",
        "depthwise_conv_2d_nhwc_hwc" => "0[14][25]3 453 0123",
        "depthwise_conv_2d_nchw_chw" => "03[14][25] 345 0312",
        "depthwise_conv_2d_nhwc_hwc_q" => "0[14][25]3 453 - - 0123",
        "depthwise_conv_2d_nhwc_hwcm" => "0[15][26]3 5634 01234",
        "depthwise_conv_2d_nhwc_hwcm_q" => "0[15][26]3 5634 - - 01234",
        "depthwise_conv_3d_ndhwc_dhwc" => "0[14][25][36]7 4567 01237",
        "depthwise_conv_3d_ncdhw_cdhw" => "07[14][25][36] 7456 07123",
        "depthwise_conv_3d_ndhwc_dhwcm" => "0[15][26][37]8 56784 012384",
        "nwc" => "0[13]2 3 012",
        "ncw" => "01[23] 3 012",
        "nhwc" => "0[14][25]3 45 0123",
        "nchw" => "01[24][35] 45 0123",
        "ndhwc" => "0[15][26][37]4 567 01234",
        _ => return None,
    })
}

/// The indexing maps of an op whose name fixes them, given its strides and dilations.
pub(crate) fn fixed_maps(mnemonic: &str, attrs: &Dict) -> Option<Attr> {
    let accesses = accesses(mnemonic)?;
    let dims = accesses.chars().filter_map(|char| char.to_digit(10)).max()? + 1;
    let factor = |name: &str, window: usize| {
        let written = attrs.get(name).and_then(Attr::as_dense).and_then(|dense| dense.int(window));
        AffineExpr::Constant(written.map_or(1, |factor| factor as i64))
    };
    let map = |access: &str| {
        let (mut results, mut windows) = (Vec::new(), 0..);
        let mut chars = access.chars();
        let dim = |char: char| char.to_digit(10).map(AffineExpr::Dim);
        while let Some(char) = chars.next() {
            if char == '[' {
                let (outer, inner, window) =
                    (dim(chars.next()?)?, dim(chars.next()?)?, windows.next()?);
                results
                    .push(outer * factor("strides", window) + inner * factor("dilations", window));
            }
            results.extend(dim(char));
        }
        Some(Attr::from(AffineMap { dims, symbols: 0, results }))
    };
    accesses.split(' ').map(map).collect::<Option<Vec<_>>>().map(Attr::array)
}

/// How the loops of a structured op index each of its operands.
pub(crate) fn indexing_maps(op: Op<'_>, registry: &Registry) -> Option<Vec<AffineMap>> {
    op.entry(0)?;
    let given = registry.attr(op, "indexing_maps").cloned();
    if let Some(maps) = given.or_else(|| fixed_maps(op.name().mnemonic(), op.attrs())) {
        return maps.as_array()?.iter().map(|map| map.as_affine_map().cloned()).collect();
    }
    let ranks =
        op.operand_types().map(|ty| if ty.is_vector() { 0 } else { ty.rank().unwrap_or(0) });
    let ranks: Vec<_> = ranks.collect();
    let dims = *ranks.iter().max()? as u32;
    let listed = |name| op.attr(name).and_then(Attr::as_ints).unwrap_or_default();
    let (dropped, permutation) = (listed("dimensions"), listed("permutation"));
    let map = |(index, &rank): (usize, &usize)| {
        let mut loops: Vec<_> = (0..dims).collect();
        if rank < dims as usize {
            loops.retain(|&it| rank > 0 && !dropped.contains(&it.into()));
        } else if index == 1 && !permutation.is_empty() {
            loops = permutation.iter().map(|&it| it as u32).collect();
        }
        AffineMap { dims, symbols: 0, results: loops.into_iter().map(AffineExpr::Dim).collect() }
    };
    Some(ranks.iter().enumerate().map(map).collect())
}

/// The maps of an op that goes through `count` operands of one shape.
pub(crate) fn identity_maps(rank: usize, count: usize) -> Attr {
    Attr::array(std::iter::repeat_n(AffineMap::identity(rank as u32).into(), count))
}

#[cfg(test)]
mod tests {
    use mlir_analyzer_schema::DialectFile;

    use super::*;

    #[test]
    fn each_windowed_op_has_a_map_for_each_operand_and_a_bound_for_each_loop() {
        let file =
            DialectFile::new(include_str!("../../../definitions/linalg.dialect").into()).unwrap();
        let windowed =
            file.op_names().filter(|name| name.contains("conv_") || name.starts_with("pooling_"));
        for name in windowed.map(|name| mlir_analyzer_ir::Name::new(name).as_str()) {
            let maps = fixed_maps(name, &Dict::default())
                .unwrap_or_else(|| panic!("`{name}` has no maps"));
            let maps: Vec<&AffineMap> =
                maps.as_array().unwrap().iter().filter_map(Attr::as_affine_map).collect();
            assert_eq!(maps.len(), Step::of(name).operand_count(), "{name}");
            let is_bounded =
                |dim| maps.iter().any(|map| map.results.contains(&AffineExpr::Dim(dim)));
            assert!((0..maps[0].dims).all(is_bounded), "{name}");
        }
    }
}
