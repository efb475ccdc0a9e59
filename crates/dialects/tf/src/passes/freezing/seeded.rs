//! Values, and where need be shapes, for the variables of a model that has no checkpoint.

use mlir_analyzer_ir::{Body, DYNAMIC, Dense, Op, OpId, Type, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::names::tf;
use crate::passes::ops::text;

const MOST_ELEMENTS: i64 = 1 << 28;

/// Weights keep the size of what passes through them. A vector may be a variance, which not every
/// name tells, so vectors are near 1. The value depends on the seed and the name alone.
pub(super) fn seeded(seed: u64, name: &str, ty: Type) -> Result<Dense, String> {
    let count = ty.element_count().filter(|&count| count <= MOST_ELEMENTS);
    let count = count.ok_or_else(|| format!("a {ty} is too large to be made up"))?;
    let mix = |seed, byte| fastrand::Rng::with_seed(seed ^ u64::from(byte)).u64(..);
    let mut rng = fastrand::Rng::with_seed(name.bytes().fold(seed, mix));
    let element = ty.element();
    if element.is_integer() {
        return Ok(Dense::from_ints(ty, (0..count).map(|_| rng.i64(0..2))));
    }
    if !element.is_float() {
        return Err(format!("values of {element} cannot be made up"));
    }
    let (centre, reach) = match ty.shape().unwrap_or_default() {
        [_, .., outputs] if !name.contains("variance") => {
            (0.0, (3.0 * *outputs as f32 / count.max(1) as f32).sqrt())
        }
        _ => (1.0, 0.5),
    };
    let numbers = (0..count).map(|_| centre + reach * (2.0 * rng.f32() - 1.0));
    Ok(match element == Type::f32() {
        true => Dense::from_bits(ty, numbers.map(|number| number.to_bits().into())),
        false => Dense::from_floats(ty, numbers.map(f64::from)),
    })
}

/// Picks the shapes that a program leaves open: a layer has a window of 1, and keeps the number of
/// its channels, so that any two layers fit together.
pub(super) struct StandIns<'a> {
    body: &'a Body,
    channels: FxHashMap<ValueId, i64>,
    pub(super) invented: usize,
}

impl<'a> StandIns<'a> {
    pub(super) fn new(body: &'a Body) -> StandIns<'a> {
        let mut stand_ins = StandIns { body, channels: FxHashMap::default(), invented: 0 };
        for op in body.walk() {
            let flowing = op.operands().filter(|operand| operand.ty().element().is_float());
            let widest = flowing.filter_map(|operand| stand_ins.channels(op, operand)).max();
            stand_ins.channels.extend(op.result_ids().iter().filter_map(|&it| Some((it, widest?))));
        }
        stand_ins
    }

    /// The number of channels of `value`, as `user` sees it.
    fn channels(&self, user: Op<'_>, value: Value<'_>) -> Option<i64> {
        let last = value.ty().rank().and_then(|rank| rank.checked_sub(1));
        let axis = if text(user, "data_format") == Some("NCHW") { Some(1) } else { last };
        axis.and_then(|axis| value.ty().dim(axis)).or(self.channels.get(&value.id()).copied())
    }

    /// `ty`, made static for the ops that use these reads.
    pub(super) fn complete(&mut self, ty: Type, reads: &[OpId]) -> Type {
        if ty.static_shape().is_some() {
            return ty;
        }
        self.invented += 1;
        let values = reads.iter().flat_map(|&read| self.body.op(read).results());
        let fitting = values.flat_map(Value::users).find_map(|user| self.weights_of(user));
        let fitting = fitting.unwrap_or_else(|| vec![1]);
        let Some(known) = ty.shape() else { return ty.with_shape(fitting) };
        let fill = |axis: usize| if fitting.len() == known.len() { fitting[axis] } else { 1 };
        let size = |(axis, &size)| if size == DYNAMIC { fill(axis) } else { size };
        ty.with_shape(known.iter().enumerate().map(size).collect::<Vec<_>>())
    }

    fn weights_of(&self, layer: Op<'_>) -> Option<Vec<i64>> {
        let channels = self.channels(layer, layer.operand(0)?).unwrap_or(1);
        Some(match layer.name().as_str() {
            tf::CONV2D => vec![1, 1, channels, channels],
            tf::DEPTHWISE_CONV2D_NATIVE => vec![1, 1, channels, 1],
            tf::MAT_MUL | tf::BATCH_MAT_MUL_V2 => vec![channels, channels],
            tf::BIAS_ADD | tf::FUSED_BATCH_NORM_V3 => vec![channels],
            _ => return None,
        })
    }
}
