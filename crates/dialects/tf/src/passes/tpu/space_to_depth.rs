//! A TPU pads the few channels of a picture to many. So the host folds each block of pixels into
//! the channels, and the first convolution, which strode over those blocks, takes them one by one.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, Op, OpId, Place, Type, Value};
use mlir_analyzer_rewrite::{
    Fallible, Match, Matched, OrMiss, PassInfo, Run, Scope, Val, update_signature,
};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::func;

use crate::names::{tf, tf_device};
use crate::passes::builders::TfBuilders;
use crate::passes::ops::place_after;
use crate::passes::resources::Callees;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-tpu-space-to-depth-pass",
    summary: "Has the host fold blocks of pixels into channels for a cluster's first convolution.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf_device"],
    options: &[],
    run: fold_blocks,
};

/// With a larger batch or more channels, little is padded.
const MOST_SMALL: i64 = 8;
/// Keeps the sums and products of sizes far from overflow.
const MOST_SIZE: i64 = 1 << 20;
/// Swaps the place in a block along the rows with the number of the block along the columns.
const REGROUP: [i64; 6] = [0, 2, 1, 3, 4, 5];

fn fold_blocks(run: &mut Run<'_>) -> Fallible {
    let Some(&call) = run.ops_named(&[tf_device::CLUSTER_FUNC]).first() else { return Ok(()) };
    let callees = Callees::of(run.body, run.registry);
    let Some(function) = callees.invocation(run.body.op(call)).map(|it| it.callees[0]) else {
        return Ok(());
    };
    let callers = run.body.walk().filter(|&op| callees.named_by(op).contains(&function)).count();
    let is_fed = |op: &Op<'_>| op.is(tf::CONV2D) && op.operand(0).and_then(Feed::of).is_some();
    let Some(convolution) = run.body.op(function).walk().find(is_fed).map(Op::id) else {
        return Ok(());
    };
    run.try_edit(convolution, |m| {
        require!(callers == 1, "the function is also called elsewhere");
        rewrite(m, call)
    })?;
    update_signature(run.body, function);
    Ok(())
}

/// The way from an argument of the function to a convolution: casts, and at most one `Pad`.
struct Feed<'a> {
    argument: Value<'a>,
    /// From the argument on.
    steps: Vec<Op<'a>>,
}

impl<'a> Feed<'a> {
    fn of(mut value: Value<'a>) -> Option<Feed<'a>> {
        let mut steps = Vec::new();
        while let Some(op) = value.producer() {
            value = op.operand(0).filter(|_| op.is(tf::CAST) || op.is(tf::PAD))?;
            steps.push(op);
        }
        steps.reverse();
        let block = value.block().filter(|block| block.is_entry())?;
        block.parent_op()?.is(func::FUNC).then_some(Feed { argument: value, steps })
    }

    /// The zeros that are put before the rows, and before the columns.
    fn margins(&self, m: Match<'a>) -> Matched<[i64; 2]> {
        let pads = self.steps.iter().filter(|op| op.is(tf::PAD));
        let pad = pads.at_most_one().ok().because("the input is padded twice")?;
        let Some(pad) = pad else { return Ok([0; 2]) };
        match m.at(pad.id()).operand(1)?.ints().because("the paddings are not constants")?[..] {
            [0, 0, top @ 0..MOST_SIZE, _, left @ 0..MOST_SIZE, _, 0, 0] => Ok([top, left]),
            _ => None.because("the batch or the channels are padded"),
        }
    }
}

/// What becomes of the rows, or of the columns.
#[derive(Clone, Copy)]
struct Axis {
    /// The old size of the window.
    window: i64,
    /// The zeros before the old window, which make it start with a block.
    shift: i64,
    /// The new size of the window, in blocks.
    blocks: i64,
    /// The blocks of zeros before and after the input.
    margins: [i64; 2],
}

impl Axis {
    /// `margin` is the number of zeros before the input.
    fn new(block: i64, [input, margin, window, output]: [i64; 4]) -> Matched<Axis> {
        require!(input % block == 0, "the size {input} is no multiple of the stride");
        let shift = (-margin).rem_euclid(block);
        let (blocks, before) = ((shift + window + block - 1) / block, (margin + shift) / block);
        let after = output + blocks - 1 - input / block - before;
        require!(after >= 0, "the convolution leaves out the end of its input");
        Ok(Axis { window, shift, blocks, margins: [before, after] })
    }
}

struct Geometry {
    block: i64,
    axes: [Axis; 2],
    channels: i64,
    filters: i64,
}

fn sizes(ty: Type) -> Matched<[i64; 4]> {
    let sizes =
        ty.static_shape().filter(|all| all.iter().all(|size| (1..MOST_SIZE).contains(size)));
    sizes.and_then(|sizes| sizes.try_into().ok()).because("a shape is not static")
}

impl Geometry {
    fn of(m: Match<'_>, feed: &Feed<'_>) -> Matched<Geometry> {
        let [image, filter] = m.operands()?;
        let (input, padded) = (sizes(feed.argument.ty())?, sizes(image.ty())?);
        let (filter, output) = (sizes(filter.ty())?, sizes(m.ty()?)?);
        require!(m.text("data_format")? == "NHWC", "the format is not NHWC");
        require!(
            input[0].max(input[3]) <= MOST_SMALL,
            "the batch or the channels are over {MOST_SMALL}"
        );
        require!(filter[2] == input[3], "the convolution has groups");
        require!(m.ints("dilations")?.iter().all(|&it| it == 1), "the convolution is dilated");
        require!(m.text("padding")? != "EXPLICIT", "the padding is explicit");
        let block = match m.ints("strides")?[..] {
            [1, down @ 2..MOST_SIZE, across, 1] if down == across => down,
            _ => return None.because("the strides are not equal and at least 2"),
        };
        let margins = feed.margins(m)?;
        let axis = |at: usize| {
            // This is none with `VALID` padding.
            let implied = ((output[at + 1] - 1) * block + filter[at] - padded[at + 1]).max(0) / 2;
            Axis::new(block, [input[at + 1], margins[at] + implied, filter[at], output[at + 1]])
        };
        Ok(Geometry { block, axes: [axis(0)?, axis(1)?], channels: input[3], filters: filter[3] })
    }

    /// The type of an image once its blocks are folded.
    fn folded(&self, ty: Type, is_padded: bool) -> Matched<Type> {
        let mut sizes = sizes(ty)?;
        for (size, axis) in sizes[1..].iter_mut().zip(self.axes) {
            *size = *size / self.block + if is_padded { axis.margins.iter().sum() } else { 0 };
        }
        sizes[3] *= self.block * self.block;
        Ok(ty.with_shape(sizes))
    }

    fn filter_sizes(&self) -> [i64; 4] {
        let [rows, columns] = self.axes;
        [rows.blocks, columns.blocks, self.block * self.block * self.channels, self.filters]
    }

    fn fold_filter<'a>(&self, m: Match<'a>, filter: Val<'a>) -> Val<'a> {
        let Geometry { block, axes: [rows, columns], channels, filters } = *self;
        let margins = self.axes.map(|it| [it.shift, it.blocks * block - it.shift - it.window]);
        let whole = [rows.blocks * block, columns.blocks * block, channels, filters];
        let margins = paddings(m, [margins[0], margins[1], [0; 2], [0; 2]]);
        let padded = m.build(tf::PAD, [filter, margins]).value(filter.ty().with_shape(whole));
        let cut =
            m.reshape(padded, 64, &[rows.blocks, block, columns.blocks, block, channels, filters]);
        m.reshape(m.transpose(cut, 32, &REGROUP), 64, &self.filter_sizes())
    }

    /// The inverse of [`Geometry::fold_filter`].
    fn unfold_filter<'a>(&self, m: Match<'a>, filter: Val<'a>, ty: Type) -> Val<'a> {
        let Geometry { block, axes: [rows, columns], channels, filters } = *self;
        let cut =
            m.reshape(filter, 64, &[rows.blocks, columns.blocks, block, block, channels, filters]);
        let whole = [rows.blocks * block, columns.blocks * block, channels, filters];
        let padded = m.reshape(m.transpose(cut, 32, &REGROUP), 64, &whole);
        let sizes = m.int_list(32, [rows.window, columns.window, channels, filters]);
        let start = m.int_list(64, [rows.shift, columns.shift, 0, 0]);
        m.build(tf::SLICE, [padded, start, sizes]).value(ty)
    }
}

fn paddings(m: Match<'_>, margins: [[i64; 2]; 4]) -> Val<'_> {
    m.tf_const(Dense::from_ints(Type::tensor([4, 2], Type::int(32)), margins.concat()))
}

fn rewrite(m: Match<'_>, call: OpId) -> Matched {
    let [image, filter] = m.operands()?;
    let feed = Feed::of(m.op.operand(0).or_unrelated()?).or_unrelated()?;
    let geometry = Geometry::of(m, &feed)?;
    let is_private = |step: &Op<'_>| step.operand(0).and_then(Value::sole_user).is_some();
    require!(feed.steps.iter().all(is_private), "the input has another use");
    let gradients = image.users().filter(|user| user.id() != m.id()).collect_vec();
    require!(gradients.iter().all(|&it| is_gradient_of(it, m)), "the input has another use");

    let argument = m.val(feed.argument.id());
    fold_on_host(m.at(call), feed.argument.position().or_unrelated()?, &geometry)?;
    m.set_type(argument, geometry.folded(argument.ty(), false)?)?;
    let input = fold_feed(m, &feed, &geometry)?;

    m.insert_at(Place::Before(m.id()));
    let stepwise = |old: Match<'_>| {
        let changes = [("strides", Attr::i64_list([1; 4])), ("padding", Attr::string("VALID"))];
        changes.into_iter().fold(old.op.attrs().clone(), |all, (name, it)| all.with(name, it))
    };
    m.build(m.name(), [input, geometry.fold_filter(m, filter)]).attrs(&stepwise(m)).replacing(m)?;
    for old in gradients {
        old.insert_at(Place::Before(old.id()));
        let sizes = geometry.filter_sizes();
        let new = old.build(old.name(), [input, old.int_list(32, sizes), old.operand(2)?]);
        let new = new.attrs(&stepwise(old)).value(old.ty()?.with_shape(sizes));
        old.replace([geometry.unfold_filter(old, new, old.ty()?)])?;
    }
    feed.steps.iter().rev().try_for_each(|step| m.at(step.id()).erase())
}

fn is_gradient_of(op: Match<'_>, convolution: Match<'_>) -> bool {
    let is_alike = |name| op.attr(name).ok() == convolution.attr(name).ok();
    op.is(tf::CONV2D_BACKPROP_FILTER)
        && ["strides", "dilations", "padding", "data_format"].into_iter().all(is_alike)
        && op.op.operand(2) != convolution.op.operand(0)
        && op.ty().ok() == convolution.operand(1).ok().map(Val::ty)
}

/// Builds the casts anew on the folded argument, and then the new padding.
fn fold_feed<'a>(m: Match<'a>, feed: &Feed<'a>, geometry: &Geometry) -> Matched<Val<'a>> {
    let (mut value, ty) = (m.val(feed.argument.id()), feed.argument.ty());
    m.insert_at(place_after(m.op.operand(0).or_unrelated()?).or_unrelated()?);
    for cast in feed.steps.iter().filter(|op| op.is(tf::CAST)).map(|op| m.at(op.id())) {
        let ty = geometry.folded(ty, false)?.with_element(cast.ty()?.element());
        value = cast.rebuild([value]).value(ty);
    }
    let [rows, columns] = geometry.axes;
    let margins = paddings(m, [[0; 2], rows.margins, columns.margins, [0; 2]]);
    let ty = geometry.folded(ty, true)?.with_element(value.element());
    Ok(m.build(tf::PAD, [value, margins]).value(ty))
}

/// Folds an operand of the call where it is made: for each replica, if it differs among them.
fn fold_on_host(call: Match<'_>, index: usize, geometry: &Geometry) -> Matched {
    let given = call.op.operand(index).or_unrelated()?;
    let owner = given.block().filter(|_| given.producer().is_none()).and_then(|it| it.parent_op());
    let (taker, operands) = match owner.filter(|op| op.is(tf_device::REPLICATE)) {
        Some(replicate) => {
            require!(given.sole_user().is_some(), "the replicas' input has another use");
            let (replicate, position) = (call.at(replicate.id()), given.position().or_unrelated()?);
            let count = replicate.int("n")? as usize;
            let replicated = replicate.operands_named("replicated_inputs")?.len();
            call.set_type(call.val(given.id()), geometry.folded(given.ty(), false)?)?;
            match position.checked_sub(replicated.checked_div(count).or_unrelated()?) {
                Some(packed) => (replicate, replicated + packed..replicated + packed + 1),
                None => (replicate, position * count..(position + 1) * count),
            }
        }
        None => (call, index..index + 1),
    };
    for index in operands {
        let image = taker.operand(index)?;
        taker.insert_at(image.value().and_then(place_after).or_unrelated()?);
        let folded = taker
            .build(tf::SPACE_TO_DEPTH, [image])
            .attr("block_size", Attr::i64(geometry.block))
            .attr("data_format", Attr::string("NHWC"));
        taker.set_operand(index, folded.value(geometry.folded(image.ty(), false)?))?;
    }
    Ok(())
}
