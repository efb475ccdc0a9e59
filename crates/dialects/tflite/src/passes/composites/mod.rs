//! The composites that exporters write for ops that TFLite has.

mod average_pool;

use mlir_analyzer_hlo::names::{hlo, mhlo, stablehlo};
use mlir_analyzer_hlo::passes::matching::pick;
use mlir_analyzer_ir::{Attr, Dict};
use mlir_analyzer_rewrite::{
    Building, Fallible, Match, Matched, OrMiss, PassInfo, Run, Scope, Val,
};
use mlir_analyzer_tensor::require;

use super::builders::{Tfl, i32_attr};
use crate::names::tfl;

pub(super) const PASS: PassInfo = PassInfo {
    name: "composite-lowering",
    summary: "Turns the composites that name a TFLite op, such as a GELU or a resize, into that op.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["mhlo", "stablehlo"],
    options: &[],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    let composites = run.ops_named(&[mhlo::COMPOSITE, stablehlo::COMPOSITE]);
    composites.into_iter().try_for_each(|op| run.try_edit(op, lower).map(drop))
}

#[derive(Clone, Copy)]
struct Composite<'a> {
    m: Match<'a>,
    attrs: &'a Dict,
}

impl<'a> Composite<'a> {
    fn attr<T>(self, name: &str, read: impl Fn(&'a Attr) -> Option<T>) -> Matched<T> {
        self.attrs.get(name).and_then(read).because(&format!("`{name}` is missing or malformed"))
    }

    fn flag(self, name: &str) -> Matched<Attr> {
        self.attr(name, Attr::as_bool).map(Attr::bool)
    }

    fn i32(self, name: &str) -> Matched<Attr> {
        i32_attr(self.attr(name, Attr::as_int)?)
    }

    /// The last operands. Those before them are the sizes of a program with dynamic shapes.
    fn last_inputs(self, count: usize) -> Matched<Vec<Val<'a>>> {
        let mut sizes = self.m.all_operands();
        require!(sizes.len() >= count, "it has too few operands");
        let inputs = sizes.split_off(sizes.len() - count);
        let is_size = |it: &Val<'_>| it.ty().rank() == Some(0) && it.element().is_integer();
        require!(sizes.iter().all(is_size), "it has too many operands");
        Ok(inputs)
    }

    fn inputs<const COUNT: usize>(self) -> Matched<[Val<'a>; COUNT]> {
        self.last_inputs(COUNT)?.try_into().ok().or_unrelated()
    }

    /// Starts an op on that many inputs.
    fn build(self, name: &str, count: usize) -> Matched<Building<'a>> {
        Ok(self.m.build(name, self.last_inputs(count)?))
    }

    /// Replaces an op on an image with its features second by `op` on one with them last.
    fn channels_last(self, op: impl FnOnce(Val<'a>) -> Matched<Building<'a>>) -> Matched {
        const TO_LAST: &[i64] = &[0, 2, 3, 1];
        let (m, image) = (self.m, self.image()?);
        let ty = m.ty()?.with_shape(pick(m.result()?.shape()?, TO_LAST)?);
        let result = op(m.transpose(image, TO_LAST))?.value(ty);
        m.build(tfl::TRANSPOSE, [result, m.i32s([0, 3, 1, 2])]).replacing(m)
    }

    fn image(self) -> Matched<Val<'a>> {
        let [image] = self.inputs()?;
        require!(image.rank()? == 4 && self.m.result()?.rank()? == 4, "the image is not of rank 4");
        Ok(image)
    }
}

fn lower(m: Match<'_>) -> Matched {
    let it = Composite { m, attrs: m.attr("composite_attributes")?.as_dict().or_unrelated()? };
    let name = m.text("name")?;
    let op = match name {
        "aten.avg_pool2d.default" => return average_pool::lower(it),
        "odml.upsample_bilinear2d" => {
            return resize(it, tfl::RESIZE_BILINEAR, it.attr("align_corners", Attr::as_bool)?);
        }
        tfl::RESIZE_NEAREST_NEIGHBOR => return resize(it, name, false),
        "aten.hardswish.default" => it.build(tfl::HARD_SWISH, 1)?,
        "aten.gelu.default" => {
            let mode = it.attr("approximate", Attr::as_str)?;
            require!(matches!(mode, "none" | hlo::TANH), "TFLite has no approximation `{mode}`");
            it.build(tfl::GELU, 1)?.attr("approximate", Attr::bool(mode == hlo::TANH))
        }
        tfl::GELU => it.build(name, 1)?.attr("approximate", it.flag("approximate")?),
        "odml.embedding_lookup" => embedding_lookup(it)?,
        "odml.random_uniform" => random(it, tfl::RANDOM_UNIFORM)?,
        "odml.random_standard_normal" => random(it, tfl::RANDOM_STANDARD_NORMAL)?,
        tfl::UNPACK => it.build(name, 1)?.attr("num", it.i32("num")?).attr("axis", it.i32("axis")?),
        tfl::PACK => {
            let count = it.attr("values_count", |it| usize::try_from(it.as_int()?).ok())?;
            let pack = it.build(name, count)?.attr("axis", it.i32("axis")?);
            pack.attr("values_count", it.i32("values_count")?)
        }
        tfl::SLICE => it.build(name, 3)?,
        tfl::MEAN => {
            let operands = [it.inputs::<1>()?[0], m.i32s(it.attr("axis", Attr::as_ints)?)];
            m.build(name, operands).attr("keep_dims", it.flag("keep_dims")?)
        }
        "tfl.bmm_4d_adj_y" => it
            .build(tfl::BATCH_MATMUL, 2)?
            .attr("adj_x", Attr::bool(false))
            .attr("adj_y", Attr::bool(true))
            .attr("asymmetric_quantize_inputs", Attr::bool(false)),
        _ => return None.or_unrelated(),
    };
    op.replacing(m)
}

fn resize<'a>(it: Composite<'a>, name: &str, aligns_corners: bool) -> Matched {
    let size = it.attr("size", |size| size.as_ints().filter(|size| size.len() == 2))?;
    let resize = |image: Val<'a>| {
        it.m.build(name, [image, it.m.i32s(size)])
            .attr("align_corners", Attr::bool(aligns_corners))
            .attr("half_pixel_centers", Attr::bool(!aligns_corners))
    };
    match it.attrs.get("is_nchw_op").and_then(Attr::as_bool) {
        Some(true) => it.channels_last(|image| Ok(resize(image))),
        _ => resize(it.image()?).replacing(it.m),
    }
}

fn embedding_lookup(it: Composite<'_>) -> Matched<Building<'_>> {
    let [indices, table] = it.inputs()?;
    require!(
        indices.rank()? == 1 && indices.element().is_int(32) && table.rank()? >= 2,
        "TFLite looks up a list of i32 in a table of rank 2 or more"
    );
    it.build(tfl::EMBEDDING_LOOKUP, 2)
}

fn random<'a>(it: Composite<'a>, name: &str) -> Matched<Building<'a>> {
    let seed = |name| it.attr(name, Attr::as_int).map(Attr::i64);
    Ok(it.build(name, 1)?.attr("seed", seed("seed")?).attr("seed2", seed("seed2")?))
}
