//! Moves of spatial blocks into the batch or the channels, and back.

use crate::{Dim, Pad, Result, Shape, require};

/// The spatial axes follow the batch. Each has a block size and padding.
pub fn space_to_batch(input: &Shape, blocks: &[Dim], pads: &[Pad]) -> Result<Shape> {
    check_blocks(input, blocks)?;
    input.edit(|dims| {
        dims[0] = dims[0] * blocks.iter().copied().product::<Dim>();
        for ((dim, &block), pad) in dims[1..].iter_mut().zip(blocks).zip(pads) {
            *dim = pad.apply(*dim).divide(block, "a padded spatial size")?;
        }
        Ok(())
    })
}

/// The inverse of [`space_to_batch`].
pub fn batch_to_space(input: &Shape, blocks: &[Dim], crops: &[Pad]) -> Result<Shape> {
    check_blocks(input, blocks)?;
    input.edit(|dims| {
        dims[0] = dims[0].divide(blocks.iter().copied().product::<Dim>(), "the batch size")?;
        for ((dim, &block), crop) in dims[1..].iter_mut().zip(blocks).zip(crops) {
            let cropped = *dim * block - (crop.low + crop.high);
            require!(!cropped.is_negative(), [*dim], "cropping leaves the size {cropped}");
            *dim = cropped;
        }
        Ok(())
    })
}

fn check_blocks(input: &Shape, blocks: &[Dim]) -> Result<()> {
    for &block in blocks {
        require!(!block.is_negative() && !block.is(0), [block], "a block has the size {block}");
    }
    input.require_min_rank(blocks.len() + 1, "the input")
}

/// For a batch of images whose channels are along the axis `channels`.
pub fn space_to_depth(input: &Shape, block: i64, channels: usize) -> Result<Shape> {
    map_image(input, block, |axis, dim| match axis == channels {
        true => Ok(dim * block * block),
        false => dim.divide(block, "a spatial size"),
    })
}

/// The inverse of [`space_to_depth`].
pub fn depth_to_space(input: &Shape, block: i64, channels: usize) -> Result<Shape> {
    map_image(input, block, |axis, dim| match axis == channels {
        true => dim.divide(Dim::new(block) * block, "the number of channels"),
        false => Ok(dim * block),
    })
}

fn map_image(input: &Shape, block: i64, map: impl Fn(usize, Dim) -> Result<Dim>) -> Result<Shape> {
    require!(block > 0, "a block has the size {block}");
    let dims = input.unpack::<4>("the input")?.into_iter().enumerate();
    dims.map(|(axis, dim)| if axis == 0 { Ok(dim) } else { map(axis, dim) }).collect()
}
