//! Sliding windows: pooling and convolution.

use crate::{Dim, Pad, Result, Shape, distinct_axes, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Before and after. Negative amounts crop.
    Explicit(i64, i64),
    /// As much as makes the output the input divided by the stride, rounded up.
    Same,
}

impl Padding {
    pub const VALID: Padding = Padding::Explicit(0, 0);
}

/// How a window moves along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub stride: i64,
    /// Spreads the window's elements.
    pub dilation: i64,
    /// Spreads the input's elements.
    pub input_dilation: i64,
    pub padding: Padding,
}

impl Default for Window {
    fn default() -> Window {
        Window { stride: 1, dilation: 1, input_dilation: 1, padding: Padding::VALID }
    }
}

impl Window {
    /// The number of places that a window of `size` takes; 0 if it is larger than the input.
    pub fn output(self, input: Dim, size: Dim) -> Result<Dim> {
        self.check(size)?;
        let spread =
            |dim, by: i64| Pad { interior: Dim::new(by - 1), ..Pad::edges(0, 0) }.apply(dim);
        let input = spread(input, self.input_dilation);
        let Padding::Explicit(low, high) = self.padding else {
            return Ok(input.div_ceil(self.stride));
        };
        let Some(reach) = spread(size, self.dilation).size() else { return Ok(Dim::UNKNOWN) };
        let starts = input + (Dim::new(low) + high - reach + 1);
        Ok(if starts.is_negative() { Dim::new(0) } else { starts.div_ceil(self.stride) })
    }

    /// The output of the transposed convolution, where the padding crops.
    pub fn transposed_output(self, input: Dim, size: Dim) -> Result<Dim> {
        self.check(size)?;
        let Padding::Explicit(low, high) = self.padding else { return Ok(input * self.stride) };
        let output = (input - 1) * self.stride + (size - 1) * self.dilation + 1 - low - high;
        require!(!output.is_negative(), [input], "the padding leaves the size {output}");
        Ok(output)
    }

    fn check(self, size: Dim) -> Result<()> {
        require!(!size.is_negative() && !size.is(0), [size], "a window has the size {size}");
        require!(self.stride > 0, "the stride {} is not positive", self.stride);
        let dilation = self.dilation.min(self.input_dilation);
        require!(dilation > 0, "the dilation {dilation} is not positive");
        Ok(())
    }
}

/// A window of `sizes` slides along every axis of `input`.
pub fn pool(input: &Shape, sizes: &[Dim], windows: &[Window]) -> Result<Shape> {
    require!(sizes.len() == windows.len(), "a window needs as many strides as sizes");
    let dims = input.with_rank(sizes.len(), "the input")?.into_iter().zip(sizes).zip(windows);
    dims.map(|((dim, &size), window)| window.output(dim, size)).collect()
}

/// Which axis of a convolution's tensor has which role.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConvDims {
    /// The batch of an input or output; the output features of a kernel.
    pub batch: i64,
    /// The input features of a kernel.
    pub feature: i64,
    pub spatial: Vec<i64>,
}

impl ConvDims {
    /// `NHWC` or `OHWI`, with that many spatial axes.
    pub fn channels_last(spatial: usize) -> ConvDims {
        let spatial = spatial as i64;
        ConvDims { batch: 0, feature: spatial + 1, spatial: (1..=spatial).collect() }
    }

    /// `NCHW` or `OIHW`.
    pub fn channels_first(spatial: usize) -> ConvDims {
        ConvDims { batch: 0, feature: 1, spatial: (2..spatial as i64 + 2).collect() }
    }

    /// `HWIO`.
    pub fn spatial_first(spatial: usize) -> ConvDims {
        let spatial = spatial as i64;
        ConvDims { batch: spatial + 1, feature: spatial, spatial: (0..spatial).collect() }
    }

    /// The sizes of the batch, the features and then the spatial axes.
    pub fn read(&self, shape: &Shape, what: &str) -> Result<Vec<Dim>> {
        let axes = self.axes(what)?;
        let dims = shape.with_rank(axes.len(), what)?;
        Ok(axes.into_iter().map(|axis| dims[axis]).collect())
    }

    /// The inverse of [`ConvDims::read`].
    pub fn write(&self, sizes: impl IntoIterator<Item = Dim>) -> Result<Shape> {
        let axes = self.axes("the output")?;
        let mut dims = vec![Dim::UNKNOWN; axes.len()];
        axes.into_iter().zip(sizes).for_each(|(axis, size)| dims[axis] = size);
        Ok(dims.into())
    }

    fn axes(&self, what: &str) -> Result<Vec<usize>> {
        let axes = [&[self.batch, self.feature], &self.spatial[..]].concat();
        distinct_axes(&axes, Some(axes.len()), what)
    }
}

#[derive(Clone, Debug)]
pub struct Convolution {
    pub input: ConvDims,
    pub kernel: ConvDims,
    pub output: ConvDims,
    /// One for each spatial axis.
    pub windows: Vec<Window>,
    /// `None` where it is whatever the two tensors' features imply.
    pub feature_groups: Option<i64>,
    pub batch_groups: i64,
}

impl Convolution {
    /// One whose input and output share a layout, and whose groups are implied.
    pub fn new(data: ConvDims, kernel: ConvDims, windows: Vec<Window>) -> Convolution {
        let (input, output) = (data.clone(), data);
        Convolution { input, kernel, output, windows, feature_groups: None, batch_groups: 1 }
    }

    pub fn apply(&self, input: &Shape, kernel: &Shape) -> Result<Shape> {
        let layouts = [&self.input, &self.kernel, &self.output];
        require!(
            layouts.iter().all(|layout| layout.spatial.len() == self.windows.len()),
            "the input, kernel, output and window must have equally many spatial axes"
        );
        let input = self.input.read(input, "the input")?;
        let kernel = self.kernel.read(kernel, "the kernel")?;
        let fewest = self.feature_groups.unwrap_or(1).min(self.batch_groups);
        require!(fewest > 0, "a convolution cannot have {fewest} groups");
        let features = "the number of input features";
        let groups = match self.feature_groups {
            Some(groups) => {
                let each = input[1].divide(groups, features)?;
                each.meet(kernel[1], "the input's and the kernel's features")?;
                Dim::new(groups)
            }
            None if input[1].is(0) => Dim::ONE,
            None => input[1].divide(kernel[1], features)?,
        };
        kernel[0].divide(groups * self.batch_groups, "the number of output features")?;
        let mut sizes = vec![input[0].divide(self.batch_groups, "the batch size")?, kernel[0]];
        for ((window, &dim), &size) in self.windows.iter().zip(&input[2..]).zip(&kernel[2..]) {
            sizes.push(window.output(dim, size)?);
        }
        self.output.write(sizes)
    }
}

impl Convolution {
    /// Its multiply-adds as XLA counts them: none with padding, or with the holes of a dilated input.
    pub fn products(&self, input: &Shape, kernel: &Shape, output: &Shape) -> Dim {
        let size = |shape: &Shape, axis: i64| {
            usize::try_from(axis).map_or(Dim::UNKNOWN, |axis| shape.dim(axis))
        };
        let axes = itertools::izip!(
            &self.windows, &self.input.spatial, &self.kernel.spatial, &self.output.spatial
        );
        let taps = axes.map(|(window, &i, &k, &o)| {
            let sizes = [size(input, i), size(kernel, k), size(output, o)];
            window.taps(sizes).map_or(sizes[1] * sizes[2], Dim::new)
        });
        // A kernel's batch is its output features, and its feature the input ones.
        taps.product::<Dim>()
            * size(output, self.output.batch)
            * size(output, self.output.feature)
            * size(kernel, self.kernel.feature)
    }
}

impl Window {
    /// How many pairs of a place in the kernel and one in the output meet an element of the input.
    fn taps(self, sizes: [Dim; 3]) -> Option<i64> {
        const MOST_PAIRS: i64 = 1 << 24;
        let ([input, kernel, output], Padding::Explicit(low, _)) =
            (sizes.map(Dim::size), self.padding)
        else {
            return None;
        };
        let (input, kernel, output) = (input?, kernel?, output?);
        kernel
            .checked_mul(output)
            .filter(|&pairs| pairs <= MOST_PAIRS && self.input_dilation > 0)?;
        let meets = |&(k, o): &(i64, i64)| {
            let at = i128::from(o) * i128::from(self.stride)
                + i128::from(k) * i128::from(self.dilation)
                - i128::from(low);
            at >= 0
                && at % i128::from(self.input_dilation) == 0
                && at / i128::from(self.input_dilation) < input.into()
        };
        Some(itertools::iproduct!(0..kernel, 0..output).filter(meets).count() as i64)
    }
}
