//! The sizes of a tensor, and axes into them.

use std::fmt;

use mlir_analyzer_ir::Type;

use crate::{Dim, Result, ShapeError, require};

/// A rank that no type states is believed only up to this.
pub const MAX_RANK: usize = 255;

/// The default is unranked. As for [`Dim`], `==` is for memo keys.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(Option<Vec<Dim>>);

impl Shape {
    pub const UNRANKED: Shape = Shape(None);
    pub const SCALAR: Shape = Shape(Some(Vec::new()));

    /// From sizes as a type has them.
    pub fn new(sizes: &[i64]) -> Shape {
        sizes.iter().copied().map(Dim::new).collect()
    }

    /// The sizes of a type, with the bounds in its encoding. Unranked if it is not shaped.
    pub fn of(ty: Type) -> Shape {
        let Some(sizes) = ty.shape() else { return Shape::UNRANKED };
        match ty.encoding().and_then(|encoding| encoding.param("bounds")?.as_ints()) {
            Some(bounds) if bounds.len() == sizes.len() => {
                let dims = sizes.iter().zip(bounds);
                dims.map(|(&size, bound)| Dim::new(size).with_bound(Some(bound))).collect()
            }
            _ => Shape::new(sizes),
        }
    }

    /// That many unknown sizes; unranked above [`MAX_RANK`].
    pub fn of_rank(rank: usize) -> Shape {
        Shape((rank <= MAX_RANK).then(|| vec![Dim::UNKNOWN; rank]))
    }

    pub fn dims(&self) -> Option<&[Dim]> {
        self.0.as_deref()
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[Dim]>::len)
    }

    /// Unknown if there is no such axis.
    pub fn dim(&self, axis: usize) -> Dim {
        self.dims().and_then(|dims| dims.get(axis)).copied().unwrap_or(Dim::UNKNOWN)
    }

    /// Counts from the last axis, which is 0.
    pub fn dim_back(&self, axis: usize) -> Dim {
        self.dims().and_then(|dims| dims.iter().nth_back(axis)).copied().unwrap_or(Dim::UNKNOWN)
    }

    pub fn is_static(&self) -> bool {
        self.dims().is_some_and(|dims| dims.iter().all(|dim| dim.is_static()))
    }

    pub fn element_count(&self) -> Dim {
        self.dims().map_or(Dim::UNKNOWN, |dims| dims.iter().copied().product())
    }

    /// The sizes of a shape that must have that rank. `what` names the tensor: "the filter".
    pub fn with_rank(&self, rank: usize, what: &str) -> Result<Vec<Dim>> {
        let Some(dims) = self.dims() else { return Ok(vec![Dim::UNKNOWN; rank]) };
        require!(dims.len() == rank, "{what} must have rank {rank}, but its shape is {self}");
        Ok(dims.to_vec())
    }

    /// As [`Shape::with_rank`], for taking apart with a pattern.
    pub fn unpack<const RANK: usize>(&self, what: &str) -> Result<[Dim; RANK]> {
        let dims = self.with_rank(RANK, what)?;
        Ok(std::array::from_fn(|axis| dims[axis]))
    }

    pub fn require_min_rank(&self, rank: usize, what: &str) -> Result<()> {
        require!(
            self.rank().is_none_or(|ours| ours >= rank),
            "{what} must have rank {rank} or more, but its shape is {self}"
        );
        Ok(())
    }

    /// The same with another size along `axis`, if there is such an axis.
    #[must_use]
    pub fn with_dim(mut self, axis: usize, dim: impl Into<Dim>) -> Shape {
        if let Some(slot) = self.0.as_mut().and_then(|dims| dims.get_mut(axis)) {
            *slot = dim.into();
        }
        self
    }

    /// Changes the sizes of a ranked shape.
    pub fn edit(&self, change: impl FnOnce(&mut Vec<Dim>) -> Result<()>) -> Result<Shape> {
        let mut shape = self.clone();
        shape.0.as_mut().map(change).transpose()?;
        Ok(shape)
    }

    /// Maps each axis and its size to a new size.
    #[must_use]
    pub fn map(&self, mut apply: impl FnMut(usize, Dim) -> Dim) -> Shape {
        let Some(dims) = self.dims() else { return Shape::UNRANKED };
        dims.iter().enumerate().map(|(axis, &dim)| apply(axis, dim)).collect()
    }

    /// These sizes and then those of `inner`.
    #[must_use]
    pub fn then(&self, inner: &Shape) -> Shape {
        Shape(self.dims().zip(inner.dims()).map(|(outer, inner)| [outer, inner].concat()))
    }

    /// Without the first `count` sizes.
    #[must_use]
    pub fn skip(&self, count: usize) -> Shape {
        Shape(self.dims().and_then(|dims| dims.get(count..)).map(<[Dim]>::to_vec))
    }

    /// Without the last `count` sizes.
    #[must_use]
    pub fn skip_back(&self, count: usize) -> Shape {
        Shape(self.dims().and_then(|dims| Some(dims[..dims.len().checked_sub(count)?].to_vec())))
    }

    /// Whether one tensor could have both shapes.
    pub fn may_equal(&self, other: &Shape) -> bool {
        self.dims().zip(other.dims()).is_none_or(|(ours, theirs)| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(&a, &b)| a.may_equal(b))
        })
    }

    /// All that is known of a shape which is both. `what` is plural: "the operands' shapes".
    pub fn meet(&self, other: &Shape, what: &str) -> Result<Shape> {
        let (Some(ours), Some(theirs)) = (self.dims(), other.dims()) else {
            return Ok(if self.0.is_some() { self } else { other }.clone());
        };
        let clash = || ShapeError::new(format!("{what} differ: {self} and {other}"));
        if ours.len() != theirs.len() {
            return Err(clash());
        }
        let meet = |(&a, &b): (&Dim, &Dim)| a.meet(b, what).map_err(|_| clash().blame([a, b]));
        ours.iter().zip(theirs).map(meet).collect()
    }

    /// What is known of a shape which is either.
    #[must_use]
    pub fn join(&self, other: &Shape) -> Shape {
        match self.rank() == other.rank() {
            true => self.map(|axis, dim| dim.join(other.dim(axis))),
            false => Shape::UNRANKED,
        }
    }
}

/// An axis of a tensor of that rank, where a negative one counts from the end.
pub fn wrap_axis(axis: i64, rank: usize) -> Result<usize> {
    let count = rank as i64;
    require!((-count..count).contains(&axis), "axis {axis} is out of range for rank {rank}");
    Ok(axis.rem_euclid(count) as usize)
}

/// Axes that must be distinct, not negative, and below `rank` if that is known. `what` names the
/// list: "the permutation".
pub fn distinct_axes(axes: &[i64], rank: Option<usize>, what: &str) -> Result<Vec<usize>> {
    let mut seen = rustc_hash::FxHashSet::default();
    for &axis in axes {
        require!(axis >= 0, "axis {axis} in {what} is negative");
        if let Some(rank) = rank {
            require!(axis < rank as i64, "axis {axis} in {what} is out of range for rank {rank}");
        }
        require!(seen.insert(axis), "axis {axis} is repeated in {what}");
    }
    Ok(axes.iter().map(|&axis| axis as usize).collect())
}

/// The items, one for each axis, of the axes that are not in `removed`.
pub fn without<T: Copy>(items: &[T], removed: &[usize]) -> Vec<T> {
    let mut kept: Vec<_> = items.iter().copied().map(Some).collect();
    for &axis in removed {
        if let Some(slot) = kept.get_mut(axis) {
            *slot = None;
        }
    }
    kept.into_iter().flatten().collect()
}

impl From<Vec<Dim>> for Shape {
    fn from(dims: Vec<Dim>) -> Shape {
        Shape(Some(dims))
    }
}

impl From<&[Dim]> for Shape {
    fn from(dims: &[Dim]) -> Shape {
        dims.to_vec().into()
    }
}

impl<const RANK: usize> From<[Dim; RANK]> for Shape {
    fn from(dims: [Dim; RANK]) -> Shape {
        dims.to_vec().into()
    }
}

impl FromIterator<Dim> for Shape {
    fn from_iter<I: IntoIterator<Item = Dim>>(dims: I) -> Shape {
        Shape(Some(dims.into_iter().collect()))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("[*]") };
        write!(f, "[{}]", dims.iter().map(Dim::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dims() {
            Some(dims) => dims.fmt(f),
            None => f.write_str("[*]"),
        }
    }
}
