//! Random cases of TensorFlow's ops.

use itertools::Itertools;

use super::case::{Case, Draw, Family, Operand, Shape};

pub(super) const FAMILIES: &[Family] = &[
    ("tf.Conv2D", convolution::<2>),
    ("tf.Conv3D", convolution::<3>),
    ("tf.DepthwiseConv2dNative", convolution::<2>),
    ("tf.Conv2DBackpropInput", input_gradient),
    ("tf.MaxPool", pool::<2>),
    ("tf.AvgPool", pool::<2>),
    ("tf.MaxPool3D", pool::<3>),
    ("tf.Slice", slice),
    ("tf.StridedSlice", strided_slice),
    ("tf.GatherV2", gather),
    ("tf.GatherNd", indexed),
    ("tf.ScatterNd", indexed),
    ("tf.TensorScatterUpdate", indexed),
    ("tf.MatMul", |draw, op| matmul(draw, op, &[], ["transpose_a", "transpose_b"])),
    ("tf.BatchMatMulV2", |draw, op| {
        let batch = draw.sizes(0..=3);
        matmul(draw, op, &batch, ["adj_x", "adj_y"])
    }),
    ("tf.AddV2", add),
    ("tf.BroadcastTo", broadcast_to),
];

fn case(op: &'static str, operands: Vec<Operand>, attributes: &str) -> Case {
    Case { op, operands, rest: format!("{{{attributes}}}"), result: None }
}

/// An argument, which is sometimes unranked.
fn tensor(draw: &mut Draw, sizes: &[i64], element: &str) -> Operand {
    match draw.one_in(12) {
        true => Operand::Argument(format!("tensor<*x{element}>")),
        false => draw.tensor(sizes, element),
    }
}

/// A list of integers, which is usually constant.
fn list(draw: &mut Draw, values: &[i64]) -> Operand {
    let ty = Shape::fixed(&[values.len() as i64]).of("i32");
    match draw.one_in(8) {
        true => Operand::Argument(ty),
        false => Operand::Constant(format!("{:?}", draw.spoil(values)), ty),
    }
}

/// A data format, and how a window moves over an image in it.
struct Windows {
    is_channels_first: bool,
    image: Vec<i64>,
    sizes: Vec<i64>,
    output: Vec<i64>,
    attributes: String,
}

impl Windows {
    fn draw(draw: &mut Draw, op: &str, spatial: usize) -> Windows {
        let is_dilated = op.contains("Conv");
        let may_be_explicit = spatial == 2 && op != "tf.AvgPool";
        let padding = ["SAME", "VALID", "EXPLICIT"][draw.count(0..=1 + may_be_explicit as usize)];
        let (image, sizes) = (draw.ints(spatial, 3..=20), draw.ints(spatial, 1..=4));
        let strides = draw.ints(spatial, 1..=3);
        let dilations = draw.ints(spatial, 1..=if is_dilated { 3 } else { 1 });
        let [low, high] = [(); 2].map(|()| draw.ints(spatial, 0..=2));
        let output = (0..spatial).map(|axis| {
            let edges = if padding == "EXPLICIT" { low[axis] + high[axis] } else { 0 };
            let lost = if padding == "SAME" { 0 } else { (sizes[axis] - 1) * dilations[axis] };
            (image[axis] + edges - lost + strides[axis] - 1) / strides[axis]
        });
        let (output, is_channels_first) = (output.collect(), draw.one_in(3));
        let mut this = Windows { is_channels_first, image, sizes, output, attributes: "".into() };

        let axes = &"DHW"[3 - spatial..];
        let format = if is_channels_first { format!("NC{axes}") } else { format!("N{axes}C") };
        let strides = this.arrange(1, &draw.spoil(&strides), 1);
        let mut text =
            format!("data_format = {format:?}, padding = {padding:?}, strides = {strides:?}");
        text += &match is_dilated {
            true => format!(", dilations = {:?}", this.arrange(1, &dilations, 1)),
            false => format!(", ksize = {:?}", this.arrange(1, &this.sizes, 1)),
        };
        if padding == "EXPLICIT" {
            let amounts =
                this.arrange(0, &low, 0).into_iter().interleave(this.arrange(0, &high, 0));
            text += &format!(", explicit_paddings = {:?}", amounts.collect_vec());
        }
        this.attributes = text;
        this
    }

    fn arrange(&self, batch: i64, spatial: &[i64], channels: i64) -> Vec<i64> {
        match self.is_channels_first {
            true => [&[batch, channels], spatial].concat(),
            false => [&[batch], spatial, &[channels]].concat(),
        }
    }
}

fn convolution<const SPATIAL: usize>(draw: &mut Draw, op: &'static str) -> Case {
    let windows = Windows::draw(draw, op, SPATIAL);
    let groups = if op.contains("Depthwise") { 1 } else { draw.int(1..=2) };
    let [batch, inputs, outputs] = [(); 3].map(|()| draw.int(1..=4));
    let input = tensor(draw, &windows.arrange(batch, &windows.image, inputs * groups), "f32");
    let filter = tensor(draw, &[&windows.sizes[..], &[inputs, outputs * groups]].concat(), "f32");
    case(op, vec![input, filter], &windows.attributes)
}

fn input_gradient(draw: &mut Draw, op: &'static str) -> Case {
    let windows = Windows::draw(draw, op, 2);
    let [batch, inputs, outputs] = [(); 3].map(|()| draw.int(1..=4));
    let whole = windows.arrange(batch, &windows.image, inputs);
    let sizes = if draw.one_in(4) { &windows.image } else { &whole };
    let operands = vec![
        list(draw, sizes),
        tensor(draw, &[&windows.sizes[..], &[inputs, outputs]].concat(), "f32"),
        tensor(draw, &windows.arrange(batch, &windows.output, outputs), "f32"),
    ];
    case(op, operands, &windows.attributes)
}

fn pool<const SPATIAL: usize>(draw: &mut Draw, op: &'static str) -> Case {
    let windows = Windows::draw(draw, op, SPATIAL);
    let input = windows.arrange(draw.int(1..=4), &windows.image, draw.int(1..=4));
    case(op, vec![tensor(draw, &input, "f32")], &windows.attributes)
}

fn slice(draw: &mut Draw, op: &'static str) -> Case {
    let input = draw.sizes(1..=4);
    let cut = |&size: &i64| {
        let start = draw.int(0..=size);
        (start, draw.int(-1..=size - start))
    };
    let (starts, sizes): (Vec<_>, Vec<_>) = input.iter().map(cut).unzip();
    case(op, vec![tensor(draw, &input, "f32"), list(draw, &starts), list(draw, &sizes)], "")
}

fn strided_slice(draw: &mut Draw, op: &'static str) -> Case {
    let input = draw.sizes(1..=4);
    let count = draw.count(1..=input.len());
    let [begin, end] = [-4..=4, -8..=8].map(|range| draw.ints(count, range));
    let strides = (0..count).map(|_| [1, 1, 1, 2, 3, -1, -2][draw.count(0..=6)]).collect_vec();
    let masks = [("begin", 3), ("end", 3), ("ellipsis", 8), ("new_axis", 6), ("shrink_axis", 6)];
    let masks = masks.map(|(name, rarity)| {
        let mask: i64 = (0..count).map(|bit| i64::from(draw.one_in(rarity)) << bit).sum();
        format!("{name}_mask = {mask} : i64")
    });
    let mut operands = vec![tensor(draw, &input, "f32")];
    operands.extend([begin, end, strides].map(|values| list(draw, &values)));
    case(op, operands, &masks.join(", "))
}

fn gather(draw: &mut Draw, op: &'static str) -> Case {
    let params = draw.sizes(1..=4);
    let axis = draw.count(0..=params.len() - 1);
    let batch = draw.count(0..=axis);
    let indices = [&params[..batch], &draw.sizes(0..=2)].concat();
    let mut either_end = |at, rank| at as i64 - if draw.one_in(4) { rank as i64 } else { 0 };
    let (axis, batch) = (either_end(axis, params.len()), either_end(batch, indices.len()));
    // With an unknown axis, TensorFlow takes a negative `batch_dims` as it is, and its rank is wrong.
    let axis = match batch >= 0 && draw.one_in(8) {
        true => Operand::Argument("tensor<i32>".into()),
        false => Operand::Constant(draw.spoil(&[axis])[0].to_string(), "tensor<i32>".into()),
    };
    let operands = vec![tensor(draw, &params, "f32"), tensor(draw, &indices, "i32"), axis];
    case(op, operands, &format!("batch_dims = {batch} : i64"))
}

/// The ops in which the last axis of the indices holds positions in another tensor.
fn indexed(draw: &mut Draw, op: &'static str) -> Case {
    let (whole, positions) = (draw.sizes(1..=4), draw.sizes(0..=2));
    let depth = draw.count(0..=whole.len());
    let indices = tensor(draw, &[&positions[..], &[depth as i64]].concat(), "i32");
    let updates = tensor(draw, &[&positions, &whole[depth..]].concat(), "f32");
    let operands = match op {
        "tf.GatherNd" => vec![tensor(draw, &whole, "f32"), indices],
        "tf.ScatterNd" => vec![indices, updates, list(draw, &whole)],
        _ => vec![tensor(draw, &whole, "f32"), indices, updates],
    };
    case(op, operands, "")
}

fn matmul(draw: &mut Draw, op: &'static str, batch: &[i64], flags: [&str; 2]) -> Case {
    let sizes = draw.sizes(3..=3);
    let side = |(flag, matrix): (&str, &[i64])| {
        let is_transposed = draw.one_in(2);
        let matrix = if is_transposed { &[matrix[1], matrix[0]] } else { matrix };
        let sizes = [&draw.stretchable(batch), matrix].concat();
        (tensor(draw, &sizes, "f32"), format!("{flag} = {is_transposed}"))
    };
    let (operands, flags): (_, Vec<_>) = flags.into_iter().zip(sizes.windows(2)).map(side).unzip();
    case(op, operands, &flags.join(", "))
}

fn add(draw: &mut Draw, op: &'static str) -> Case {
    let result = draw.sizes(0..=4);
    let sides = [(); 2].map(|()| draw.stretchable(&result));
    case(op, sides.map(|sizes| tensor(draw, &sizes, "f32")).into(), "")
}

fn broadcast_to(draw: &mut Draw, op: &'static str) -> Case {
    let result = draw.sizes(1..=4);
    let input = draw.stretchable(&result);
    case(op, vec![tensor(draw, &input, "f32"), list(draw, &result)], "")
}
