//! Sliding windows. A convolution is a product of matrices, one of which holds the windows.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{self as algebra, ConvDims, Convolution, Window, require};

use super::binary::Binary;
use super::layout::inverse_permutation;
use super::slice::Padding;
use super::view::View;
use crate::fault::Result;
use crate::tensor::{Tensor, count, dims, known, signed, sizes};

fn padding(window: &Window, input: usize, output: usize, size: usize) -> Padding {
    let (low, high) = match window.padding {
        algebra::Padding::Explicit(low, high) => (low, high),
        algebra::Padding::Same => {
            let span = |count: usize, step: i64| (count as i64 - 1).saturating_mul(step);
            let reach = span(output, window.stride).saturating_add(span(size, window.dilation));
            let total = reach.saturating_sub(span(input, window.input_dilation)).max(0);
            (total / 2, total - total / 2)
        }
    };
    Padding { low, high, interior: window.input_dilation - 1 }
}

/// The axes for the batch, the features and then space.
fn order(layout: &ConvDims) -> Result<Vec<usize>> {
    sizes(&[&[layout.batch, layout.feature], &layout.spatial[..]].concat())
}

/// The inverse of transposing by [`order`].
fn into_layout(tensor: &Tensor, layout: &ConvDims) -> Result<Tensor> {
    tensor.transpose(&inverse_permutation(&order(layout)?))
}

impl Tensor {
    /// The padded tensor, and a view of it with an axis for each place of a window and then for
    /// each place in one.
    fn window_view(
        &self,
        size: &[usize],
        windows: &[Window],
        fill: &Tensor,
    ) -> Result<(Tensor, View)> {
        let places = known(algebra::pool(&self.dims(), &dims(&signed(size)), windows)?)?;
        let paddings: Vec<_> = (0..self.rank())
            .map(|at| padding(&windows[at], self.shape()[at], places[at], size[at]))
            .collect();
        let padded = if places.contains(&0) { self.clone() } else { self.pad(&paddings, fill)? };
        let (mut outer, mut inner) = (padded.view(), padded.view());
        for (axis, window) in windows.iter().enumerate() {
            outer.narrow(axis, 0, places[axis], window.stride);
            inner.narrow(axis, 0, size[axis], window.dilation);
        }
        outer.axes.extend(inner.axes);
        Ok((padded, outer))
    }

    /// An axis for each place of a window, and a last one for its elements.
    pub fn windows(&self, size: &[usize], windows: &[Window], fill: &Tensor) -> Result<Tensor> {
        let (padded, view) = self.window_view(size, windows, fill)?;
        padded.read(&view)?.reshape(&[&view.shape()[..self.rank()], &[count(size)?]].concat())
    }

    /// [`Tensor::windows`] of the elements' positions, with -1 for padding.
    pub fn window_positions(shape: &[usize], size: &[usize], windows: &[Window]) -> Result<Tensor> {
        let positions = Tensor::positions(shape)?;
        positions.windows(size, windows, &positions.scalar(-1.0)?)
    }

    /// Adds each element to zeros of that shape at its entry in `positions`, unless that is -1.
    pub fn spread(&self, positions: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let places = positions.to_ints()?.into_iter().zip(0..);
        let moves = places.filter_map(|(to, from)| Some((to.try_into().ok()?, from))).collect();
        let wide = self.widened()?.broadcast_to(positions.shape())?;
        Tensor::splat(wide.element(), shape, 0.0)?
            .accumulate(&wide, &moves, Some(Binary::Add))?
            .convert(self.element())
    }

    pub fn convolve(&self, kernel: &Tensor, convolution: &Convolution) -> Result<Tensor> {
        let plan = Plan::new(convolution, self, kernel)?;
        if self.is_empty() || kernel.is_empty() {
            return into_layout(
                &Tensor::splat(self.element(), &plan.output, 0.0)?,
                &convolution.output,
            );
        }
        let product =
            plan.patches(self, &self.scalar(0.0)?)?.multiply_batches(&plan.weights(kernel)?)?;
        let [groups, _, features] = product.sizes()?;
        let split =
            product.reshape(&[groups, plan.output[0], count(&plan.output[2..])?, features])?;
        // With the features last, as the product has them, the usual layout takes no copy.
        let features_last = |sizes: &[usize]| [&sizes[..1], &sizes[2..], &sizes[1..2]].concat();
        let output = split.transpose(&[1, 2, 0, 3])?.reshape(&features_last(&plan.output))?;
        output.transpose(&inverse_permutation(&features_last(&order(&convolution.output)?)))
    }

    /// The transposed convolution: from the gradient of an output to that of an input of `shape`.
    pub fn convolve_back(
        &self,
        kernel: &Tensor,
        shape: &[usize],
        convolution: &Convolution,
    ) -> Result<Tensor> {
        let positions = Tensor::positions(shape)?;
        let plan = Plan::new(convolution, &positions, kernel)?;
        let shares = plan
            .outputs(&self.widened()?)?
            .multiply_batches(&plan.weights(kernel)?.transpose_matrices()?)?;
        shares
            .spread(&plan.patches(&positions, &positions.scalar(-1.0)?)?, shape)?
            .convert(self.element())
    }

    /// From the gradient of an output to that of a kernel of `shape`.
    pub fn kernel_gradient(
        &self,
        input: &Tensor,
        shape: &[usize],
        convolution: &Convolution,
    ) -> Result<Tensor> {
        let plan = Plan::new(convolution, input, &Tensor::splat(Type::f64(), shape, 0.0)?)?;
        let patches = plan.patches(input, &input.scalar(0.0)?)?;
        let gradient = plan.outputs(self)?.transpose_matrices()?.multiply_batches(&patches)?;
        let features_last = [&plan.kernel[..1], &plan.kernel[2..], &plan.kernel[1..2]].concat();
        into_layout(
            &gradient.reshape(&features_last)?.move_axis(shape.len() - 1, 1)?,
            &convolution.kernel,
        )
    }
}

/// A convolution as a product for each group. Its shapes are in the order of [`order`].
struct Plan<'a> {
    convolution: &'a Convolution,
    kernel: Vec<usize>,
    output: Vec<usize>,
    feature_groups: usize,
    groups: usize,
}

impl Plan<'_> {
    fn new<'a>(convolution: &'a Convolution, input: &Tensor, kernel: &Tensor) -> Result<Plan<'a>> {
        let output = known(convolution.apply(&input.dims(), &kernel.dims())?)?;
        let ordered = |shape: &[usize], layout| -> Result<Vec<usize>> {
            Ok(order(layout)?.into_iter().map(|axis| shape[axis]).collect())
        };
        let kernel = ordered(kernel.shape(), &convolution.kernel)?;
        let features = input.shape()[convolution.input.feature as usize];
        let feature_groups = features.checked_div(kernel[1]).unwrap_or(1).max(1);
        let groups = count(&[feature_groups, convolution.batch_groups as usize])?;
        Ok(Plan {
            convolution,
            output: ordered(&output, &convolution.output)?,
            kernel,
            feature_groups,
            groups,
        })
    }

    /// `[group, batch and place, place in the window and feature]`.
    fn patches(&self, input: &Tensor, fill: &Tensor) -> Result<Tensor> {
        let (order, rank) = (order(&self.convolution.input)?, input.rank());
        let (mut size, mut windows) = (vec![1; rank], vec![Window::default(); rank]);
        for (&axis, &length, &window) in
            itertools::izip!(&order[2..], &self.kernel[2..], &self.convolution.windows)
        {
            (size[axis], windows[axis]) = (length, window);
        }
        let (padded, view) = input.window_view(&size, &windows, fill)?;
        let View { start, axes } =
            view.select(order.iter().copied().chain(order.iter().map(|axis| axis + rank)));
        let split = |(size, stride): (usize, usize), groups: usize| {
            [(groups, size / groups * stride), (size / groups, stride)]
        };
        let [batch_group, batch] = split(axes[0], self.groups / self.feature_groups);
        let [feature_group, feature] = split(axes[1], self.feature_groups);
        let (places, window) = (&axes[2..input.rank()], &axes[input.rank() + 2..]);
        let axes = [&[batch_group, feature_group, batch], places, window, &[feature]].concat();
        let rows = self.output[0] * count(&self.output[2..])?;
        padded.read(&View { start, axes })?.reshape(&[self.groups, rows, count(&self.kernel[1..])?])
    }

    /// `[group, place in the window and feature, output feature]`.
    fn weights(&self, kernel: &Tensor) -> Result<Tensor> {
        let View { start, axes } = kernel.view().select(order(&self.convolution.kernel)?);
        let (features, stride) = (self.kernel[0] / self.groups, axes[0].1);
        let axes =
            [&[(self.groups, features * stride)], &axes[2..], &[axes[1], (features, stride)]]
                .concat();
        kernel.read(&View { start, axes })?.reshape(&[
            self.groups,
            count(&self.kernel[1..])?,
            features,
        ])
    }

    /// `[group, batch and place, output feature]`.
    fn outputs(&self, output: &Tensor) -> Result<Tensor> {
        let output = output.transpose(&order(&self.convolution.output)?)?;
        require!(
            output.shape() == self.output,
            "the convolution does not give the shape of its gradient"
        );
        let shape =
            [self.output[0], self.groups, self.output[1] / self.groups, count(&self.output[2..])?];
        output.reshape(&shape)?.grouped(&[&[1], &[0, 3], &[2]])
    }
}
