//! Pooling, resizing, and moving blocks between space and the batch or the channels.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Window, require};

use super::binary::Binary;
use super::slice::Padding;
use crate::budget::{room, work};
use crate::fault::Result;
use crate::tensor::{Tensor, count};

/// How the positions of a resized axis map to those of the original.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub align_corners: bool,
    pub half_pixel_centers: bool,
}

impl Sampling {
    /// In `f32`, as TensorFlow has it, since a position at a boundary picks another pixel.
    fn centers(self, from: usize, to: usize) -> Result<impl Iterator<Item = f32>> {
        require!(from > 0 && to > 0, "an image is empty");
        let less = usize::from(self.align_corners && to > 1);
        let scale = (from - less) as f32 / (to - less) as f32;
        let offset = if self.half_pixel_centers { 0.5 } else { 0.0 };
        Ok((0..room(to)?).map(move |at| (at as f32 + offset) * scale))
    }
}

impl Tensor {
    pub fn max_pool(&self, size: &[usize], windows: &[Window]) -> Result<Tensor> {
        self.windows(size, windows, &self.identity(Binary::Max)?)?.reduce(Binary::Max, &[-1], false)
    }

    /// Padding does not count.
    pub fn average_pool(&self, size: &[usize], windows: &[Window]) -> Result<Tensor> {
        let sums = self.widened()?.windows(size, windows, &self.scalar(0.0)?)?.sum(&[-1], false)?;
        sums.div(&Tensor::coverage(self.shape(), size, windows)?)
    }

    /// How many elements that are not padding each window has.
    fn coverage(shape: &[usize], size: &[usize], windows: &[Window]) -> Result<Tensor> {
        let ones = Tensor::splat(Type::f64(), shape, 1.0)?;
        ones.windows(size, windows, &ones.scalar(0.0)?)?.sum(&[-1], false)
    }

    /// From the gradient of [`Tensor::max_pool`]'s output to that of `input`.
    pub fn max_pool_back(
        &self,
        input: &Tensor,
        size: &[usize],
        windows: &[Window],
    ) -> Result<Tensor> {
        let winners =
            input.windows(size, windows, &input.identity(Binary::Max)?)?.extreme_index(-1, true)?;
        let positions = Tensor::window_positions(input.shape(), size, windows)?;
        self.spread(&positions.take(&winners, -1, input.rank() as i64)?, input.shape())
    }

    /// From the gradient of [`Tensor::average_pool`]'s output to that of an input of `shape`.
    pub fn average_pool_back(
        &self,
        shape: &[usize],
        size: &[usize],
        windows: &[Window],
    ) -> Result<Tensor> {
        let shares =
            self.widened()?.div(&Tensor::coverage(shape, size, windows)?)?.expand_dims(-1)?;
        shares.spread(&Tensor::window_positions(shape, size, windows)?, shape)
    }

    pub fn resize_nearest(&self, axis: usize, size: usize, sampling: Sampling) -> Result<Tensor> {
        let from = self.shape()[self.axis(axis as i64)?];
        let nearest =
            |at: f32| (if sampling.align_corners { at.round() } else { at } as usize).min(from - 1);
        let indices: Vec<_> = sampling.centers(from, size)?.map(nearest).collect();
        self.take(&Tensor::from_sizes(&indices)?, axis as i64, 0)
    }

    /// As `f64`.
    pub fn resize_linear(&self, axis: usize, size: usize, sampling: Sampling) -> Result<Tensor> {
        let from = self.shape()[self.axis(axis as i64)?];
        let offset = if sampling.half_pixel_centers { 0.5 } else { 0.0 };
        let places: Vec<_> =
            sampling.centers(from, size)?.map(|at| f64::from(at - offset)).collect();
        let neighbours = |round: fn(f64) -> f64| {
            let indices: Vec<_> =
                places.iter().map(|&at| (round(at) as usize).min(from - 1)).collect();
            self.take(&Tensor::from_sizes(&indices)?, axis as i64, 0)?.convert(Type::f64())
        };
        let shares = Tensor::from_floats(
            Type::f64(),
            &[size],
            places.iter().map(|at| at - at.floor()).collect(),
        )?;
        let inputs =
            [&neighbours(f64::floor)?, &neighbours(f64::ceil)?, &shares.along(axis, self)?];
        Tensor::formula(inputs, &|[low, high, share]| low + (high - low) * share)
    }

    /// The indices of the best-scoring boxes, each of which overlaps no better one by more than
    /// `overlap` of their union. A box is two opposite corners.
    pub fn suppress_overlaps(
        &self,
        scores: &Tensor,
        most: usize,
        overlap: f64,
        least_score: f64,
    ) -> Result<Vec<usize>> {
        require!(
            self.shape() == [scores.len(), 4],
            "there must be four coordinates and a score for each box"
        );
        require!((0.0..=1.0).contains(&overlap), "the overlap {overlap} is not from 0 to 1");
        work(scores.len().saturating_mul(most.min(scores.len())))?;
        let (corners, scores) = (self.to_floats()?, scores.to_floats()?);
        let shared = |a: usize, b: usize| {
            let length = |axis: usize| {
                let [a, b] = [a, b].map(|at| [corners[4 * at + axis], corners[4 * at + axis + 2]]);
                (a[0].max(a[1]).min(b[0].max(b[1])) - a[0].min(a[1]).max(b[0].min(b[1]))).max(0.0)
            };
            length(0) * length(1)
        };
        let mut order: Vec<_> = (0..scores.len()).filter(|&at| scores[at] > least_score).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let mut kept: Vec<usize> = Vec::new();
        for a in order {
            let hides =
                |&b: &usize| shared(a, b) > overlap * (shared(a, a) + shared(b, b) - shared(a, b));
            if kept.len() < most && !kept.iter().any(hides) {
                kept.push(a);
            }
        }
        Ok(kept)
    }

    /// For `NHWC`.
    pub fn space_to_depth(&self, block: usize) -> Result<Tensor> {
        let [batch, height, width, depth] = self.sizes()?;
        require!(block > 0, "the block size is 0");
        let split = self.reshape(&[batch, height / block, block, width / block, block, depth])?;
        split.grouped(&[&[0], &[1], &[3], &[2, 4, 5]])
    }

    /// For `NHWC`.
    pub fn depth_to_space(&self, block: usize) -> Result<Tensor> {
        let [batch, height, width, depth] = self.sizes()?;
        require!(block > 0, "the block size is 0");
        let split = self.reshape(&[batch, height, width, block, block, depth / block / block])?;
        split.grouped(&[&[0], &[1, 3], &[2, 4], &[5]])
    }

    fn pad_space(&self, blocks: &[usize], paddings: &[Padding]) -> Result<Tensor> {
        require!(
            blocks.len() == paddings.len() && blocks.len() < self.rank(),
            "the blocks and paddings do not suit the shape {:?}",
            self.shape()
        );
        let mut all = [&[Padding::default()], paddings].concat();
        all.resize(self.rank(), Padding::default());
        self.pad(&all, &self.scalar(0.0)?)
    }

    pub fn space_to_batch(&self, blocks: &[usize], paddings: &[Padding]) -> Result<Tensor> {
        require!(!blocks.contains(&0), "a block size is 0");
        let (padded, spatial) = (self.pad_space(blocks, paddings)?, blocks.len());
        let (shape, rest) = padded.shape().split_at(spatial + 1);
        let outer: Vec<_> =
            shape[1..].iter().zip(blocks).map(|(size, block)| size / block).collect();
        let pairs: Vec<_> =
            outer.iter().zip(blocks).flat_map(|(&size, &block)| [size, block]).collect();
        let split = padded.reshape(&[&shape[..1], &pairs, &[count(rest)?]].concat())?;
        let order =
            (1..=spatial).map(|at| 2 * at).chain([0]).chain((0..=spatial).map(|at| 2 * at + 1));
        let batch = count(&[&shape[..1], blocks].concat())?;
        split.transpose(&order.collect::<Vec<_>>())?.reshape(&[&[batch], &outer[..], rest].concat())
    }

    pub fn batch_to_space(&self, blocks: &[usize], crops: &[Padding]) -> Result<Tensor> {
        let spatial = blocks.len();
        require!(
            !blocks.contains(&0) && spatial < self.rank(),
            "the blocks do not suit the shape {:?}",
            self.shape()
        );
        let (shape, rest) = self.shape().split_at(spatial + 1);
        let batch = shape[0] / count(blocks)?;
        let split = self.reshape(&[blocks, &[batch], &shape[1..], &[count(rest)?]].concat())?;
        let pairs = (0..spatial).flat_map(|at| [spatial + 1 + at, at]);
        let order: Vec<_> =
            std::iter::once(spatial).chain(pairs).chain([2 * spatial + 1]).collect();
        let space: Vec<_> =
            shape[1..].iter().zip(blocks).map(|(size, block)| size * block).collect();
        let crops: Vec<_> = crops.iter().map(|it| Padding::edges(-it.low, -it.high)).collect();
        split
            .transpose(&order)?
            .reshape(&[&[batch], &space[..], rest].concat())?
            .pad_space(blocks, &crops)
    }
}
