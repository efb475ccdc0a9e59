//! Slices, in their three conventions: limits, sizes, and Python's.

use crate::{Dim, Result, Shape, require};

/// From `starts` up to `limits`, all within bounds, by positive `strides`.
pub fn slice(input: &Shape, starts: &[i64], limits: &[i64], strides: &[i64]) -> Result<Shape> {
    require!(
        starts.len() == limits.len() && starts.len() == strides.len(),
        "a slice needs as many limits and strides as starts"
    );
    let dims = input.with_rank(starts.len(), "the sliced operand")?;
    let cut = |(axis, dim): (usize, Dim)| {
        let (start, limit, stride) = (starts[axis], limits[axis], strides[axis]);
        require!(
            0 <= start && start <= limit,
            "the slice {start}:{limit} is not a range from 0 up"
        );
        require!(stride > 0, "the stride {stride} is not positive");
        require!(
            dim.upper().is_none_or(|size| limit <= size),
            [dim],
            "the slice {start}:{limit} overruns axis {axis} of {input}"
        );
        Ok(range_length(start, limit, stride).into())
    };
    dims.into_iter().enumerate().map(cut).collect()
}

/// `sizes` elements from `starts`, where a size of -1 means "to the end".
pub fn slice_sized(input: &Shape, starts: &[Dim], sizes: &[Dim]) -> Result<Shape> {
    require!(starts.len() == sizes.len(), "a slice needs as many sizes as starts");
    let dims = input.with_rank(sizes.len(), "the sliced operand")?;
    let cut = |(axis, dim): (usize, Dim)| {
        let (start, size) = (starts[axis], sizes[axis]);
        require!(!start.is_negative(), [start], "a slice starts at {start}");
        require!(!size.is_negative() || size.is(-1), [size], "a slice has the size {size}");
        let least_end = start.size().unwrap_or(0).saturating_add(size.size().unwrap_or(0).max(0));
        require!(
            dim.upper().is_none_or(|most| least_end <= most),
            [dim, size],
            "a slice of size {size} from {start} overruns axis {axis} of {input}"
        );
        Ok(if size.is(-1) { dim - start } else { size })
    };
    dims.into_iter().enumerate().map(cut).collect()
}

/// How many steps lead from `start` to just before `limit`. `None` for a step of 0.
pub fn range_length(start: i64, limit: i64, step: i64) -> Option<i64> {
    let (span, step) = (i128::from(limit) - i128::from(start), i128::from(step));
    (span + step - step.signum()).checked_div(step)?.max(0).try_into().ok()
}

/// One entry of a subscript in Python's notation.
#[derive(Clone, Copy, Debug)]
pub enum Stride {
    /// `begin:end:step`, where either end may be left out.
    Range {
        begin: Option<Dim>,
        end: Option<Dim>,
        step: Dim,
    },
    /// One element, whose axis goes.
    Index(Dim),
    NewAxis,
    Ellipsis,
}

impl Stride {
    /// The first position, the step and the number of those picked from an axis of that size.
    pub fn positions(self, size: i64) -> Option<(i64, i64, i64)> {
        let wrap = |at: i64| if at < 0 { at.saturating_add(size) } else { at };
        match self {
            Stride::Range { begin, end, step } => {
                let step = step.size()?;
                let (first, last) = if step > 0 { (0, size) } else { (size - 1, -1) };
                let place = |at: Option<Dim>, absent| match at {
                    Some(at) => Some(wrap(at.size()?).clamp(first.min(last), first.max(last))),
                    None => Some(absent),
                };
                let start = place(begin, first)?;
                Some((start, step, range_length(start, place(end, last)?, step)?))
            }
            Stride::Index(at) => {
                Some((wrap(at.size()?), 1, 1)).filter(|(at, ..)| (0..size).contains(at))
            }
            Stride::Ellipsis => Some((0, 1, size)),
            Stride::NewAxis => None,
        }
    }

    fn length(self, dim: Dim) -> Dim {
        if let Stride::Range { begin, end, step } = self {
            let from_start = begin.is_none_or(|begin| begin.is(0));
            let to_end = end.is_none_or(|end| end.must_equal(dim));
            if from_start && to_end && step.is(1) || begin.or(end).is_none() && step.is(-1) {
                return dim;
            }
        }
        dim.size().and_then(|size| Some(self.positions(size)?.2)).into()
    }
}

/// A subscript in Python's notation.
#[derive(Clone, Debug)]
pub struct StridedSlice(pub Vec<Stride>);

impl StridedSlice {
    /// From TensorFlow's encoding. The masks are those of begin, end, ellipsis, new axis and shrink.
    pub fn from_masks(begin: &[Dim], end: &[Dim], steps: &[Dim], masks: [i64; 5]) -> Result<Self> {
        require!(
            begin.len() == end.len() && begin.len() == steps.len(),
            "begin, end and strides must have one length"
        );
        let entry = |index: usize| {
            let [no_begin, no_end, ellipsis, new_axis, shrink] =
                masks.map(|mask| index < 64 && mask >> index & 1 == 1);
            match (ellipsis, new_axis, shrink) {
                (true, ..) => Stride::Ellipsis,
                (_, true, _) => Stride::NewAxis,
                (.., true) => Stride::Index(begin[index]),
                _ => Stride::Range {
                    begin: (!no_begin).then_some(begin[index]),
                    end: (!no_end).then_some(end[index]),
                    step: steps[index],
                },
            }
        };
        Ok(StridedSlice((0..begin.len()).map(entry).collect()))
    }

    pub fn apply(&self, input: &Shape) -> Result<Shape> {
        let count = |test: fn(&Stride) -> bool| self.0.iter().filter(|each| test(each)).count();
        let ellipses = count(|entry| matches!(entry, Stride::Ellipsis));
        require!(ellipses <= 1, "a slice may have only one ellipsis");
        let zero_steps = count(|entry| matches!(entry, Stride::Range { step, .. } if step.is(0)));
        require!(zero_steps == 0, "a stride is 0");
        let named = count(|entry| matches!(entry, Stride::Range { .. } | Stride::Index(_)));
        input.require_min_rank(named, "the sliced operand")?;
        let Some(dims) = input.dims() else { return Ok(Shape::UNRANKED) };
        let mut rest = dims.iter().copied();
        let mut result = Vec::new();
        for &entry in &self.0 {
            match entry {
                Stride::NewAxis => result.push(Dim::ONE),
                Stride::Ellipsis => result.extend(rest.by_ref().take(dims.len() - named)),
                Stride::Range { .. } => result.extend(rest.next().map(|dim| entry.length(dim))),
                Stride::Index(at) => {
                    let dim = rest.next().unwrap_or(Dim::UNKNOWN);
                    require!(
                        !at.is_static() || dim.size().is_none_or(|n| entry.positions(n).is_some()),
                        [dim],
                        "index {at} is out of range for the size {dim}"
                    );
                }
            }
        }
        Ok(result.into_iter().chain(rest).collect())
    }
}
