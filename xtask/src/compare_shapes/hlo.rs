//! Random cases of StableHLO's ops.

use itertools::Itertools;

use super::case::{Case, Draw, Family, Operand, Shape};

pub(super) const FAMILIES: &[Family] = &[
    ("stablehlo.convolution", convolution),
    ("stablehlo.reduce_window", reduce_window),
    ("stablehlo.slice", slice),
    ("stablehlo.dynamic_slice", dynamic_slice),
    ("stablehlo.gather", gather),
    ("stablehlo.scatter", scatter),
    ("stablehlo.dot_general", dot_general),
    ("stablehlo.broadcast_in_dim", broadcast_in_dim),
    ("chlo.broadcast_add", broadcast_add),
];

const REDUCER: &str = "({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): \
    \"stablehlo.return\"(%b) : (tensor<f32>) -> () })";

/// StableHLO has no unranked tensors, so the result keeps its rank.
fn case(op: &'static str, operands: Vec<Operand>, rest: String, rank: usize) -> Case {
    Case { op, operands, rest, result: Some(Shape(vec![None; rank])) }
}

fn array(draw: &mut Draw, name: &str, values: &[i64]) -> String {
    let colon = if values.is_empty() { "" } else { ": " };
    format!("{name} = array<i64{colon}{}>", draw.spoil(values).iter().join(", "))
}

/// Puts each of `items` at its axis.
fn arrange<T>(axes: &[usize], items: impl IntoIterator<Item = T>) -> Vec<T> {
    axes.iter().zip(items).sorted_by_key(|(axis, _)| **axis).map(|(_, item)| item).collect()
}

/// The strides, the padding and the two named dilations of a window.
fn window(draw: &mut Draw, rank: usize, dilations: [&str; 2]) -> String {
    let padding = (0..rank).map(|_| draw.ints(2, -2..=3)).collect_vec();
    let mut attributes = vec![format!("padding = dense<{padding:?}> : tensor<{rank}x2xi64>")];
    for name in ["window_strides", dilations[0], dilations[1]] {
        let values = draw.ints(rank, 1..=3);
        attributes.push(array(draw, name, &values));
    }
    attributes.into_iter().filter(|_| !draw.one_in(4)).map(|each| each + ", ").collect()
}

fn convolution(draw: &mut Draw, op: &'static str) -> Case {
    let spatial = draw.count(1..=3);
    let groups = draw.int(1..=3);
    let (features, batches) = if draw.one_in(3) { (1, groups) } else { (groups, 1) };
    let [batch, inputs, outputs] = [(); 3].map(|()| draw.int(1..=4));
    let input = [vec![batch * batches, inputs * features], draw.ints(spatial, 0..=16)].concat();
    let kernel = [vec![inputs, outputs * groups], draw.ints(spatial, 1..=4)].concat();
    let axes = [(); 3].map(|()| draw.axes(spatial + 2));
    let layout = |index: usize, roles: &str| arrange(&axes[index], roles.chars()).iter().join(", ");
    let rest = format!(
        "{{{}dimension_numbers = #stablehlo.conv<[{}]x[{}]->[{}]>, \
         feature_group_count = {features} : i64, batch_group_count = {batches} : i64}}",
        window(draw, spatial, ["lhs_dilation", "rhs_dilation"]),
        layout(0, "bf012"),
        layout(1, "io012"),
        layout(2, "bf012"),
    );
    let operands = [arrange(&axes[0], input), arrange(&axes[1], kernel)];
    case(op, operands.map(|sizes| draw.tensor(&sizes, "f32")).into(), rest, spatial + 2)
}

fn reduce_window(draw: &mut Draw, op: &'static str) -> Case {
    let input = draw.sizes(1..=4);
    let sizes = draw.ints(input.len(), 1..=3);
    let moves = window(draw, input.len(), ["base_dilations", "window_dilations"]);
    let rest = format!("{REDUCER} {{{moves}{}}}", array(draw, "window_dimensions", &sizes));
    case(op, vec![draw.tensor(&input, "f32"), draw.tensor(&[], "f32")], rest, input.len())
}

/// Sizes that fit in `sizes`.
fn within(draw: &mut Draw, sizes: &[i64]) -> Vec<i64> {
    sizes.iter().map(|&size| draw.int(0..=size)).collect()
}

fn slice(draw: &mut Draw, op: &'static str) -> Case {
    let input = draw.sizes(0..=4);
    let limits = within(draw, &input);
    let (starts, strides) = (within(draw, &limits), draw.ints(input.len(), 1..=3));
    let lists = [("start_indices", starts), ("limit_indices", limits), ("strides", strides)];
    let lists = lists.map(|(name, values)| array(draw, name, &values)).join(", ");
    case(op, vec![draw.tensor(&input, "f32")], format!("{{{lists}}}"), input.len())
}

fn dynamic_slice(draw: &mut Draw, op: &'static str) -> Case {
    let input = draw.sizes(1..=4);
    let sizes = within(draw, &input);
    let mut operands = vec![draw.tensor(&input, "f32")];
    operands.extend(input.iter().map(|_| draw.tensor(&[], "i32")));
    case(op, operands, format!("{{{}}}", array(draw, "slice_sizes", &sizes)), input.len())
}

/// What a gather and the scatter that undoes it share.
struct Slices {
    /// The operand and the indices.
    operands: Vec<Operand>,
    slice_sizes: Vec<i64>,
    /// The sizes of all the slices together.
    gathered: Vec<i64>,
    /// The window, collapsed, two batching and indexed axes.
    axes: [Vec<usize>; 5],
    index_vector_dim: usize,
}

impl Slices {
    fn draw(draw: &mut Draw) -> Slices {
        let operand = draw.sizes(1..=4);
        let mut kept = draw.axes(operand.len());
        let mut pick =
            |most: usize| kept.drain(..draw.count(0..=most.min(kept.len()))).sorted().collect_vec();
        let (batching, collapsed) = (pick(operand.len() / 2), pick(2));
        kept.sort();
        let mut indexed = draw.axes(operand.len());
        indexed.retain(|axis| !batching.contains(axis) && !draw.one_in(3));
        let mut slice_sizes = within(draw, &operand);
        batching.iter().chain(&collapsed).for_each(|&axis| slice_sizes[axis] = 1);

        let positions = batching.iter().map(|&axis| operand[axis]).chain(draw.sizes(0..=2));
        let positions = positions.collect_vec();
        let order = draw.axes(positions.len());
        let mut gathered = arrange(&order, positions);
        let (mut indices, vector) = (gathered.clone(), draw.count(0..=order.len()));
        if indexed.len() != 1 || vector < order.len() || draw.one_in(2) {
            indices.insert(vector, indexed.len() as i64);
        }
        let paired = order[..batching.len()].iter().map(|&at| at + usize::from(at >= vector));

        let window = draw.axes(order.len() + kept.len()).into_iter().take(kept.len());
        let window = window.sorted().collect_vec();
        window.iter().zip(kept).for_each(|(&at, axis)| gathered.insert(at, slice_sizes[axis]));
        let operands = vec![draw.tensor(&operand, "f32"), draw.tensor(&indices, "i32")];
        let axes = [window, collapsed, batching, paired.collect(), indexed];
        Slices { operands, slice_sizes, gathered, axes, index_vector_dim: vector }
    }

    /// The dimension numbers, given the names of the lists of axes.
    fn numbers(&self, names: &str) -> String {
        let lists = names.split(' ').zip(&self.axes).map(|(name, at)| format!("{name} = {at:?}"));
        lists.chain([format!("index_vector_dim = {}", self.index_vector_dim)]).join(", ")
    }
}

fn gather(draw: &mut Draw, op: &'static str) -> Case {
    let slices = Slices::draw(draw);
    let names = "offset_dims collapsed_slice_dims operand_batching_dims \
        start_indices_batching_dims start_index_map";
    let (numbers, sizes) = (slices.numbers(names), array(draw, "slice_sizes", &slices.slice_sizes));
    let rest = format!("{{dimension_numbers = #stablehlo.gather<{numbers}>, {sizes}}}");
    case(op, slices.operands, rest, slices.gathered.len())
}

fn scatter(draw: &mut Draw, op: &'static str) -> Case {
    let mut slices = Slices::draw(draw);
    slices.operands.push(draw.tensor(&slices.gathered, "f32"));
    let names = "update_window_dims inserted_window_dims input_batching_dims \
        scatter_indices_batching_dims scatter_dims_to_operand_dims";
    let numbers = slices.numbers(names);
    let rest = format!("{REDUCER} {{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}");
    case(op, slices.operands, rest, slices.slice_sizes.len())
}

fn dot_general(draw: &mut Draw, op: &'static str) -> Case {
    let [batch, contracted, left, right] = [(); 4].map(|()| draw.sizes(0..=2));
    let rank = batch.len() + left.len() + right.len();
    let side = |(name, free): (&str, Vec<i64>)| {
        let sizes = [&batch[..], &contracted, &free].concat();
        let axes = draw.axes(sizes.len());
        let (batch, contracted) = axes[..sizes.len() - free.len()].split_at(batch.len());
        let numbers = format!(
            "{name}_batching_dimensions = {batch:?}, {name}_contracting_dimensions = {contracted:?}"
        );
        (draw.tensor(&arrange(&axes, sizes), "f32"), numbers)
    };
    let (operands, numbers): (_, Vec<_>) =
        [("lhs", left), ("rhs", right)].map(side).into_iter().unzip();
    let rest = format!("{{dot_dimension_numbers = #stablehlo.dot<{}>}}", numbers.join(", "));
    case(op, operands, rest, rank)
}

/// An operand that broadcasts to `result` along `axes`, and the attribute that says so.
fn spread(draw: &mut Draw, result: &[i64], axes: &[usize]) -> (Operand, String) {
    let sizes = draw.squashed(&axes.iter().map(|&axis| result[axis]).collect_vec());
    let axes = axes.iter().map(|&axis| axis as i64).collect_vec();
    (draw.tensor(&sizes, "f32"), format!("{{{}}}", array(draw, "broadcast_dimensions", &axes)))
}

/// Its result must be static, so all that is compared is whether the op is accepted.
fn broadcast_in_dim(draw: &mut Draw, op: &'static str) -> Case {
    let result = draw.sizes(0..=4);
    let (axes, rank) = (draw.axes(result.len()), draw.count(0..=result.len()));
    let (operand, rest) = spread(draw, &result, &axes[..rank]);
    Case { op, operands: vec![operand], rest, result: Some(Shape::fixed(&result)) }
}

fn broadcast_add(draw: &mut Draw, op: &'static str) -> Case {
    let result = draw.sizes(0..=4);
    let (whole, part) = (draw.squashed(&result), draw.stretchable(&result));
    let axes = draw.axes(result.len()).into_iter().take(part.len()).sorted().collect_vec();
    let (part, rest) = match draw.one_in(3) {
        true => spread(draw, &result, &axes),
        false => (draw.tensor(&part, "f32"), String::new()),
    };
    let operands = [draw.tensor(&whole, "f32"), part];
    case(op, arrange(&draw.axes(2), operands), rest, result.len())
}
