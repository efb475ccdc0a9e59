//! Meshes and shardings, as their attributes' parameters have them.

use std::fmt;

use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Attr, Dict};

/// An axis of a mesh, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub name: String,
    /// The product of the sizes of the parts before it, and its own size.
    pub part: Option<(i64, i64)>,
}

impl Axis {
    pub(super) fn to_attr(&self) -> Attr {
        let part = self.part.map(|(before, size)| ("part", Attr::i64_array([before, size])));
        part.into_iter().collect::<Dict>().with("name", Attr::string(&self.name)).into()
    }

    /// Whether it is one of these whole axes, or a part of one.
    pub fn is_among(&self, axes: &[Axis]) -> bool {
        axes.iter().any(|it| it.name == self.name)
    }

    pub fn list(attr: &Attr) -> Option<Vec<Axis>> {
        let axis = |it: &Attr| {
            let part = it.as_dict()?.get("part").and_then(Attr::as_ints);
            Some(Axis {
                name: it.as_dict()?.get("name")?.as_str()?.into(),
                part: part.map(|it| (it[0], it[1])),
            })
        };
        attr.as_array()?.iter().map(axis).collect()
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(|writer| writer.string(self.name.as_bytes())))?;
        self.part.map_or(Ok(()), |(before, size)| write!(f, ":({before}){size}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mesh {
    /// The names and sizes, the slowest first.
    pub axes: Vec<(String, i64)>,
    /// Empty if the devices are in their own order.
    pub device_ids: Vec<i64>,
}

impl Mesh {
    pub fn of(attr: &Attr) -> Option<Mesh> {
        let names = Axis::list(attr.param("names")?)?.into_iter().map(|it| it.name);
        Some(Mesh {
            axes: names.zip(attr.param("sizes")?.as_ints()?).collect(),
            device_ids: attr.param("device_ids")?.as_ints()?,
        })
    }

    pub fn device_count(&self) -> Option<i64> {
        self.axes.iter().try_fold(1i64, |count, axis| count.checked_mul(axis.1))
    }

    /// How far apart two devices are that are neighbours along `axis`, and its size.
    pub fn stride(&self, axis: &Axis) -> Option<(usize, usize)> {
        let ((before, size), position) = (self.part(axis)?, self.position(&axis.name)?);
        let rest: i64 = self.axes[position..].iter().map(|it| it.1).product();
        let stride = rest.checked_div(before.checked_mul(size)?).filter(|&it| it > 0)?;
        Some((stride as usize, size.try_into().ok()?))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|it| it.0 == name)
    }

    /// The product of the sizes before `axis` within its whole axis, and its size.
    pub fn part(&self, axis: &Axis) -> Option<(i64, i64)> {
        let whole = self.axes[self.position(&axis.name)?].1;
        Some(axis.part.unwrap_or((1, whole)))
    }

    /// Into how many shards these axes cut a dimension.
    pub fn shards<'a>(&self, axes: impl IntoIterator<Item = &'a Axis>) -> Option<i64> {
        axes.into_iter().try_fold(1i64, |count, axis| count.checked_mul(self.part(axis)?.1))
    }
}

#[derive(Clone, Debug)]
pub struct Sharding {
    /// A symbol, or a mesh.
    pub mesh: Attr,
    /// For each dimension, the axes that cut it, the slowest first.
    pub dims: Vec<Vec<Axis>>,
    pub replicated: Vec<Axis>,
    pub unreduced: Vec<Axis>,
}

impl Sharding {
    pub fn of(attr: &Attr) -> Option<Sharding> {
        Some(Sharding {
            mesh: attr.param("mesh")?.clone(),
            dims: attr.param("dims")?.as_array()?.iter().map(Axis::list).collect::<Option<_>>()?,
            replicated: Axis::list(attr.param("replicated")?)?,
            unreduced: Axis::list(attr.param("unreduced")?)?,
        })
    }

    /// Those of a `#sdy.sharding_per_value`.
    pub fn each(attr: &Attr) -> Option<Vec<Sharding>> {
        attr.param("shardings")?.as_array()?.iter().map(Sharding::of).collect()
    }
}

/// The axes along which the region of `op` sees one device's shards.
pub(super) fn manual_axes(op: Op<'_>) -> Vec<Axis> {
    op.attr("manual_axes").and_then(|it| Axis::list(it.param("axes")?)).unwrap_or_default()
}
