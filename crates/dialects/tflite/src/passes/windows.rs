//! The layout, strides and padding of TensorFlow's convolutions and pools.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;

use super::builders::{Tfl, i32_attr};
use crate::names::tfl;

/// The attributes of `m` that have a number for each axis.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    m: Match<'a>,
    pub(crate) has_channels_last: bool,
}

impl<'a> Window<'a> {
    pub(crate) fn of(m: Match<'a>) -> Matched<Window<'a>> {
        let format = m.text("data_format")?;
        let has_channels_last = format.ends_with('C') && !format.contains('_');
        require!(has_channels_last || format == "NCHW", "TFLite has no layout {format}");
        Ok(Window { m, has_channels_last })
    }

    /// Splits a list with an item for each axis into those of the batch and the channels, and the
    /// rest.
    pub(crate) fn split<T: Copy>(self, items: &[T]) -> Matched<([T; 2], Vec<T>)> {
        match (items, self.has_channels_last) {
            ([batch, spatial @ .., channels], true) | ([batch, channels, spatial @ ..], false) => {
                Ok(([*batch, *channels], spatial.to_vec()))
            }
            _ => None.or_unrelated(),
        }
    }

    /// The numbers that the attribute `name` has for the spatial axes.
    pub(crate) fn spatial(self, name: &str) -> Matched<Vec<i64>> {
        let (others, spatial) = self.split(&self.m.ints(name)?)?;
        require!(others == [1, 1], "`{name}` is not 1 for the batch and the channels");
        Ok(spatial)
    }

    /// Gives `op` the spatial numbers of the attribute `from`, one under each of the names `to`.
    pub(crate) fn spread(self, op: Building<'a>, from: &str, to: &[&str]) -> Matched<Building<'a>> {
        let numbers = self.spatial(from)?;
        require!(numbers.len() == to.len());
        to.iter().zip(numbers).try_fold(op, |op, (name, it)| Ok(op.attr(name, i32_attr(it)?)))
    }

    pub(crate) fn padding(self) -> Matched<Attr> {
        let padding = self.m.text("padding")?;
        require!(matches!(padding, "SAME" | "VALID"), "its padding is neither SAME nor VALID");
        Ok(Attr::string(padding))
    }

    /// An image with its channels last.
    pub(crate) fn arranged(self, image: Val<'a>) -> Val<'a> {
        if self.has_channels_last { image } else { self.m.transpose(image, &[0, 2, 3, 1]) }
    }

    /// Replaces the op by `op`, which gives an image with its channels last.
    pub(crate) fn replace_by(self, op: Building<'a>) -> Matched {
        let (m, ty) = (self.m, self.m.ty()?);
        if self.has_channels_last {
            return op.replacing(m);
        }
        let image = op.value(match ty.shape() {
            Some(&[batch, channels, height, width]) => {
                ty.with_shape([batch, height, width, channels])
            }
            _ => Type::unranked_tensor(ty.element()),
        });
        m.build(tfl::TRANSPOSE, [image, m.i32s([0, 3, 1, 2])]).replacing(m)
    }
}
