//! Ops that run a region on elements: reductions, scatters and sorting.

use mlir_analyzer_interpreter::budget::{TENSOR_WEIGHT, room};
use mlir_analyzer_interpreter::flow::is_true;
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::reduce::{Combine, Moves, accumulate, reduce};
use mlir_analyzer_interpreter::{
    Call, Fault, Kernel, Machine, Result, Runs, Tensor, Value, many, one, sizes,
};
use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, rules};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, Window, distinct_axes, require, wrap_axis};

use super::collectives::is_promotable;
use super::control::body_of;
use super::elementwise::keeps_bounds;
use super::movement::{axis_of, inferred_sizes};
use super::products::lists_are_flat;
use super::types::{
    compatible_shapes, operand_element, pairwise, require_all, require_compatible, result_count,
    result_element, scalar,
};
use crate::names::hlo::*;
use crate::names::mhlo;
use crate::numbers::{self, gather_dims, windows};

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .row(&[MAP])
        .verify(map)
        .verify(keeps_bounds)
        .control(|machine, call| one(Body { machine, call }.map()?));
    hooks
        .row(&[REDUCE])
        .verify(|cx| verify_reduce(cx, cx.result(0).ok().and_then(Type::shape).unwrap_or_default()))
        .verify(by_rule)
        .shape(infer_reduce)
        .control(|machine, call| {
            let inputs = call.tensors(..call.operands.len() / 2)?;
            many(Body { machine, call }.reduce(&inputs, &call.ints_attr("dimensions")?)?)
        });
    hooks
        .row(&[REDUCE_WINDOW])
        .verify(|cx| verify_reduce(cx, &cx.ints("window_dimensions")?))
        .verify(by_rule)
        .shape(reduce_window)
        .control(|machine, call| {
            let (size, windows) = window(call)?;
            many(Body { machine, call }.reduce_windows(&size, &windows)?)
        });
    hooks
        .row(&[SCAN])
        .verify(verify_scan)
        .shape(infer_scan)
        .control(|machine, call| many(Body { machine, call }.scan()?));
    hooks
        .row(&[SCATTER])
        .verify(verify_scatter)
        .verify(by_rule)
        .shape(infer_scatter)
        .control(|machine, call| many(Body { machine, call }.scatter()?));
    hooks
        .row(&[SELECT_AND_SCATTER])
        .verify(verify_select_and_scatter)
        .verify(by_rule)
        .shape(infer_select_and_scatter)
        .control(|machine, call| many(Body { machine, call }.select_and_scatter()?));
    hooks
        .row(&[SORT])
        .verify(|cx| pairwise(cx, cx.op.operand_ids().len()))
        .verify(sort)
        .verify(keeps_bounds)
        .control(|machine, call| many(Body { machine, call }.sort(call.int_attr("dimension")?)?));
    hooks.row(&[TOPK]).verify(by_rule).verify(verify_top_k).shape(infer_top_k).kernel_values(
        |call| many(call.tensor(0)?.top_k(call.size_attr("k")?, call.flag("largest"))?),
    );
    hooks
        .row(&[mhlo::MAP, mhlo::REDUCE, mhlo::REDUCE_WINDOW, mhlo::SELECT_AND_SCATTER])
        .verify(lists_are_flat);
}

pub(crate) fn verify_scan(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let (operands, carries) = (cx.op.operand_ids().len(), cx.operands_named("inits")?.len());
    ensure!(
        cx,
        arguments.len() == operands,
        Code::InvalidRegion,
        "the body must take an argument for each of the {operands} operands, not {}",
        arguments.len()
    );
    ensure!(
        cx,
        results.len() == cx.op.result_ids().len() && results.len() >= carries,
        Code::InvalidRegion,
        "the body must give a value for each output and each carry"
    );
    by_rule(cx)?;
    arguments.iter().enumerate().try_for_each(|(index, &ty)| operand_element(cx, index, ty))?;
    results.iter().enumerate().try_for_each(|(index, &ty)| result_element(cx, index, ty))?;
    let mut carried = results.iter().rev().zip(arguments.iter().rev()).take(carries);
    carried.try_for_each(|(&next, &ty)| require_compatible(cx.op, "the next carry", next, ty))
}

pub(crate) fn verify_top_k(cx: &Check<'_>) -> Verdict {
    result_element(cx, 0, cx.operand(0)?)?;
    result_element(cx, 1, Type::int(32))
}

/// Checks a region that folds `inputs` into accumulators which start as `inits`, and gives the
/// accumulators' types. Their sizes must be among `room`, in order.
pub(crate) fn reducer(
    cx: &Check<'_>,
    region: usize,
    inputs: &[Type],
    inits: &[Type],
    room: &[i64],
) -> Verdict<Vec<Type>> {
    let (arguments, sums) = body_of(cx, region)?;
    let wanted = inputs.len();
    ensure!(
        cx,
        arguments.len() == 2 * wanted,
        Code::InvalidRegion,
        "the region must take {} arguments, two for each input, not {}",
        2 * wanted,
        arguments.len()
    );
    ensure!(
        cx,
        sums.len() == wanted && sums.iter().all(|ty| ty.is_tensor()),
        Code::InvalidRegion,
        "the region must give {}, one for each input",
        count(wanted, "tensor")
    );
    require_all(cx, "the region's accumulators", &arguments[..wanted], &sums)?;
    require_all(cx, "the region's elements", &arguments[wanted..], &sums)?;
    for ((&sum, &input), &init) in sums.iter().zip(inputs).zip(inits) {
        ensure!(
            cx,
            compatible_shapes(sum, init),
            Code::ShapeMismatch,
            "the region gives `{sum}`, which has not the shape of the initial value, `{init}`"
        );
        for from in [init, input] {
            ensure!(
                cx,
                is_promotable(from, sum),
                Code::TypeMismatch,
                "the region works on `{}`, to which `{}` cannot be promoted",
                sum.element(),
                from.element()
            );
        }
        let mut rest = room.iter();
        let shape = Shape::of(sum);
        let fits = shape
            .dims()
            .unwrap_or_default()
            .iter()
            .all(|dim| rest.any(|&size| dim.may_equal(size)));
        ensure!(
            cx,
            fits,
            Code::ShapeMismatch,
            "the region works on `{sum}`, whose sizes are not among {}",
            Shape::new(room)
        );
    }
    Ok(sums)
}

/// The results hold what the accumulators do.
fn results_hold(cx: &Check<'_>, sums: &[Type]) -> Verdict {
    sums.iter().enumerate().try_for_each(|(index, &sum)| result_element(cx, index, sum))
}

fn verify_reduce(cx: &Check<'_>, room: &[i64]) -> Verdict {
    let types: Vec<Type> = cx.op.operand_types().collect();
    let (inputs, inits) = types.split_at(types.len() / 2);
    result_count(cx, inputs.len())?;
    results_hold(cx, &reducer(cx, 0, inputs, inits, room)?)
}

fn verify_scatter(cx: &Check<'_>) -> Verdict {
    let types: Vec<Type> = cx.op.operand_types().collect();
    let (inputs, rest) = types.split_at(types.len() / 2);
    result_count(cx, inputs.len())?;
    let updates: Vec<Type> = rest.iter().skip(1).map(|update| scalar(update.element())).collect();
    results_hold(cx, &reducer(cx, 0, inputs, &updates, &[])?)
}

/// A region that takes two elements of each of `inputs`, and gives one boolean.
fn predicate(cx: &Check<'_>, inputs: impl Iterator<Item = Type>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let wanted: Vec<Type> = inputs.flat_map(|input| [scalar(input.element()); 2]).collect();
    require_all(cx, "the comparison's arguments", &arguments, &wanted)?;
    require_all(cx, "the comparison's results", &results, &[scalar(Type::int(1))])
}

fn verify_select_and_scatter(cx: &Check<'_>) -> Verdict {
    let (operand, source) = (cx.operand(0)?, cx.operand(1)?);
    // Floats may be compared, and scattered, in another precision.
    let are_floats = |other: Type| operand.element().is_float() && other.element().is_float();
    let compared = cx.op.entry(0).and_then(|block| block.argument_types().next());
    predicate(cx, [compared.filter(|&ty| are_floats(ty)).unwrap_or(operand)].into_iter())?;
    if !are_floats(source) {
        operand_element(cx, 1, operand)?;
    }
    results_hold(cx, &reducer(cx, 1, &[source], &[cx.operand(2)?], &[])?)
}

fn sort(cx: &Check<'_>) -> Verdict {
    let rank = cx.operand(0)?.rank().or_unchecked()?;
    cx.shapes(wrap_axis(cx.int("dimension")?, rank))?;
    predicate(cx, cx.op.operand_types())
}

fn map(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let wanted: Vec<Type> = cx.op.operand_types().map(|input| scalar(input.element())).collect();
    require_all(cx, "the region's arguments", &arguments, &wanted)?;
    ensure!(
        cx,
        results.len() == 1,
        Code::InvalidRegion,
        "the region must give one value, not {}",
        results.len()
    );
    require_compatible(cx.op, "the region's result", results[0], scalar(cx.result(0)?.element()))?;
    let rank = cx.operand(0)?.rank().or_unchecked()?;
    ensure!(
        cx,
        cx.ints("dimensions")?.into_iter().eq(0..rank as i64),
        Code::InvalidAttribute,
        "`dimensions` must list all {rank} axes in order"
    );
    Ok(())
}

pub(crate) fn infer_top_k(cx: &mut Context<'_>) -> Outcome {
    let (shape, k) = (cx.shape(0), cx.attr_int("k")?);
    shape.require_min_rank(1, "the operand")?;
    let size = shape.dim_back(0);
    require!(
        k >= 0 && size.upper().is_none_or(|most| k <= most),
        [size],
        "cannot take {k} of {size} elements"
    );
    cx.set_all(shape.skip_back(1).then(&Shape::new(&[k])))
}

/// The one shape of the operands that the definition calls `name`.
fn common(cx: &Context<'_>, name: &str) -> Outcome<Shape> {
    Ok(rules::common_shape(&cx.shapes(cx.group(name)?))?)
}

fn infer_reduce(cx: &mut Context<'_>) -> Outcome {
    let (input, axes) = (common(cx, "inputs")?, cx.attr_ints("dimensions")?);
    distinct_axes(&axes, input.rank(), "the reduced axes")?;
    cx.set_all(tensor::reduce(&input, &axes, false)?)
}

fn pool(cx: &Context<'_>, input: &Shape) -> Outcome<Shape> {
    let sizes = match cx.attr("window_dimensions") {
        Ok(_) => inferred_sizes(cx, "window_dimensions")?,
        Err(_) => Vec::new(),
    };
    Ok(tensor::pool(input, &sizes, &numbers::windows(cx.op(), sizes.len())?)?)
}

fn reduce_window(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(pool(cx, &common(cx, "inputs")?)?)
}

fn infer_select_and_scatter(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0))?;
    cx.shape(1).meet(&pool(cx, &cx.shape(0))?, "the shapes of the source and of the windows")?;
    Ok(())
}

fn infer_scatter(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::gather_dims(cx.attr("scatter_dimension_numbers")?).known()?;
    let (input, indices) = (common(cx, "inputs")?, common(cx, "scatter_indices")?);
    cx.set_all(tensor::scatter(&input, &indices, &common(cx, "updates")?, &dims)?)
}

/// The body takes a slice of each input and then the carries, and gives a slice of each output and
/// then the carries.
pub(crate) fn infer_scan(cx: &mut Context<'_>) -> Outcome {
    let (inputs, inits) = (cx.group("inputs")?, cx.group("inits")?);
    let body = cx.op().entry(0).known()?;
    let axis = cx.attr_int("dimension")?;
    let mut steps = Dim::from(cx.attr_int("scan_dim_size").ok());
    for (operand, argument) in body.argument_types().enumerate().take(inits.end) {
        let mut shape = cx.shape(operand);
        if inputs.contains(&operand) {
            let size = shape.dim(axis_of(cx, "dimension", &shape)?);
            steps = steps.meet(size, "the numbers of steps")?;
            shape = tensor::reduce(&shape, &[axis], false)?;
        }
        shape.meet(&Shape::of(argument), "the shapes that the body gets and takes")?;
    }
    let outputs = cx.result_count().checked_sub(inits.len()).known()?;
    for (result, ty) in body.last().known()?.operand_types().enumerate() {
        match result < outputs {
            true => cx.set(result, tensor::expand_dims(&Shape::of(ty), axis, steps)?)?,
            false => cx.set(result, Shape::of(ty))?,
        }
    }
    Ok(())
}

fn window(call: &Call<'_>) -> Result<(Vec<usize>, Vec<Window>)> {
    let rank = call.rank(0)?;
    let size = call.ints_attr("window_dimensions").map_or(Ok(vec![1; rank]), |it| sizes(&it))?;
    Ok((size, windows(call.op, rank).map_err(|_| Fault::trap("the window is malformed"))?))
}

/// An op whose regions can be run. For a custom call they are the functions that it lists.
pub(crate) struct Body<'m, 'a> {
    pub(crate) machine: &'m mut Machine<'a>,
    pub(crate) call: &'m Call<'a>,
}

impl<'a> Body<'_, 'a> {
    fn function(&self, region: usize) -> Option<mlir_analyzer_ir::Op<'a>> {
        let symbol = self.call.op.attr("called_computations")?.as_array()?.get(region)?;
        self.machine.world().ok()?.program.resolve(self.call.op, symbol)
    }

    fn entry(&self, region: usize) -> Option<mlir_analyzer_ir::Block<'a>> {
        self.call.op.entry(region).or_else(|| self.function(region)?.entry(0))
    }

    fn run(&mut self, region: usize, arguments: Vec<Value>) -> Result<Vec<Value>> {
        match self.call.op.region(region).is_none().then(|| self.function(region)).flatten() {
            Some(function) => self.machine.call(function, arguments),
            None => self.machine.run_region(self.call.op.region(region), arguments),
        }
    }

    /// XLA adds and multiplies narrow floats as `f32`, and rounds when it is done.
    fn widened(&self, region: usize, totals: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let is_arithmetic = matches!(self.plain_function(region), Some(Binary::Add | Binary::Mul));
        let widen = |it: Tensor| match it.element().as_float() {
            Some(kind) if is_arithmetic && kind.width() < 32 => it.convert(Type::f32()),
            _ => Ok(it),
        };
        totals.into_iter().map(widen).collect()
    }

    /// Combines tensors of one shape, element by element.
    pub(crate) fn fold(&mut self, parts: &[Tensor]) -> Result<Tensor> {
        let (first, rest) = parts.split_first().ok_or_else(|| Fault::trap("the group is empty"))?;
        let mut total = self.widened(0, self.promoted(0, vec![first.clone()])?)?;
        let moves: Moves = (0..room(first.len())?).map(|at| (at, at)).collect();
        for part in rest {
            require!(part.shape() == first.shape(), "the devices' shapes differ");
            total = self.combining(0, |combine| {
                accumulate(&total, std::slice::from_ref(part), &moves, combine)
            })?;
        }
        total.pop().ok_or_else(|| Fault::trap("the region takes nothing"))
    }

    pub(crate) fn reduce_windows(
        &mut self,
        size: &[usize],
        windows: &[Window],
    ) -> Result<Vec<Tensor>> {
        let half = self.call.operands.len() / 2;
        let pairs = self.call.tensors(..half)?.into_iter().zip(self.call.tensors(half..)?);
        let inputs: Vec<_> =
            pairs.map(|(x, fill)| x.windows(size, windows, &fill)).collect::<Result<_>>()?;
        self.reduce(&inputs, &[-1])
    }

    fn on_tensors(&mut self, region: usize, arguments: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let results = self.run(region, arguments.into_iter().map(Value::from).collect())?;
        results.iter().map(|result| result.tensor()?.dequantize()).collect()
    }

    fn test(&mut self, region: usize, arguments: Vec<Tensor>) -> Result<bool> {
        is_true(&self.run(region, arguments.into_iter().map(Value::from).collect())?)
    }

    /// In the element types of the region's arguments, which may be wider.
    fn promoted(&self, region: usize, tensors: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let types = self.entry(region).into_iter().flat_map(|block| block.argument_types());
        tensors
            .iter()
            .zip(types)
            .map(|(tensor, ty)| tensor.convert(ty.element())?.dequantize())
            .collect()
    }

    /// The function, if the region does no more than apply one to its two arguments.
    fn plain_function(&self, region: usize) -> Option<Binary> {
        let block = self.entry(region)?;
        let (op, last) = (block.first()?, block.last()?);
        let is_plain = op.next() == Some(last)
            && op.name().dialect() == self.call.op.name().dialect()
            && op.operand_ids() == block.argument_ids()
            && last.operand_ids() == op.result_ids()
            && op.result_types().all(|ty: Type| Uniform::of(ty).is_none());
        match Kernel::of(self.call.registry, op.name()) {
            Some(Kernel::Binary(function)) if is_plain => Some(function),
            _ => None,
        }
    }

    fn combining<R>(&mut self, region: usize, kernel: impl FnOnce(Combine<'_>) -> R) -> R {
        match self.plain_function(region) {
            Some(function) => kernel(Combine::With(function)),
            None => kernel(Combine::Scalars(&mut |scalars| self.on_tensors(region, scalars))),
        }
    }

    fn reduce(&mut self, inputs: &[Tensor], axes: &[i64]) -> Result<Vec<Tensor>> {
        let initial = self.widened(0, self.promoted(0, self.call.tensors(inputs.len()..)?)?)?;
        self.combining(0, |combine| reduce(inputs, &initial, axes, combine))
    }

    fn scatter(&mut self) -> Result<Vec<Tensor>> {
        let (call, half) = (self.call, self.call.operands.len() / 2);
        let numbers = call.read("scatter_dimension_numbers", gather_dims)?;
        let moves = call.tensor(0)?.scatter_moves(
            &call.tensor(half)?,
            &call.tensor(half + 1)?,
            &numbers,
        )?;
        let (targets, updates) =
            (self.promoted(0, call.tensors(..half)?)?, call.tensors(half + 1..)?);
        self.combining(0, |combine| accumulate(&targets, &updates, &moves, combine))
    }

    fn select_and_scatter(&mut self) -> Result<Vec<Tensor>> {
        let ([x, source, initial], (size, windows)) = (self.call.first()?, window(self.call)?);
        let candidates = Tensor::window_positions(x.shape(), &size, &windows)?;
        require!(
            candidates.shape()[..x.rank()] == *source.shape(),
            "the source must have an element for each window"
        );
        let mut moves = Moves::new();
        for (from, window) in candidates.to_ints()?.chunks(candidates.shape()[x.rank()]).enumerate()
        {
            let mut inside = window.iter().filter_map(|&at| usize::try_from(at).ok());
            let Some(mut best) = inside.next() else { continue };
            for other in inside {
                if !self.test(0, vec![x.at(best)?, x.at(other)?])? {
                    best = other;
                }
            }
            moves.push((best, from));
        }
        let targets = self.promoted(1, vec![initial.broadcast_to(x.shape())?])?;
        self.combining(1, |combine| accumulate(&targets, &[source], &moves, combine))
    }

    fn same_shaped_inputs(&self) -> Result<(Vec<Tensor>, Vec<usize>)> {
        let (inputs, shape) = (self.call.tensors(..)?, self.call.shape(0)?);
        require!(inputs.iter().all(|it| it.shape() == shape), "the operands' shapes differ");
        Ok((inputs, shape))
    }

    fn map(&mut self) -> Result<Tensor> {
        let (inputs, shape) = self.same_shaped_inputs()?;
        let mut elements = vec![Tensor::splat(self.call.element()?, &[0], 0.0)?];
        room(inputs[0].len().saturating_mul(TENSOR_WEIGHT))?;
        for at in 0..inputs[0].len() {
            let scalars = inputs.iter().map(|input| input.at(at)).collect::<Result<_>>()?;
            for result in self.on_tensors(0, scalars)? {
                elements.push(result.flatten()?);
            }
        }
        Tensor::concat(&elements, 0)?.reshape(&shape)
    }

    pub(crate) fn sort(&mut self, axis: i64) -> Result<Vec<Tensor>> {
        let (inputs, shape) = self.same_shaped_inputs()?;
        let (axis, last) = (inputs[0].axis(axis)?, shape.len() - 1);
        let lines = Tensor::positions(&shape)?.move_axis(axis, last)?;
        let mut order = sizes(&lines.to_ints()?)?;
        for line in order.chunks_mut(shape[axis].max(1)) {
            merge_sort(line, &mut |a, b| {
                self.test(
                    0,
                    inputs.iter().flat_map(|it| [it.at(a), it.at(b)]).collect::<Result<_>>()?,
                )
            })?;
        }
        inputs
            .iter()
            .map(|input| input.pick(lines.shape(), &order)?.move_axis(last, axis))
            .collect()
    }

    pub(crate) fn scan(&mut self) -> Result<Vec<Tensor>> {
        let call = self.call;
        let inputs = call.first_group_size()?;
        let (axis, mut carries) = (call.int_attr("dimension")?, call.tensors(inputs..)?);
        let slices: Vec<_> =
            call.tensors(..inputs)?.iter().map(|it| it.unstack(axis)).collect::<Result<_>>()?;
        let length = slices
            .iter()
            .map(Vec::len)
            .min()
            .map_or_else(|| call.size_attr("scan_dim_size"), Ok)?;
        let mut outputs =
            vec![Vec::new(); call.op.result_ids().len().saturating_sub(carries.len())];
        for step in 0..length {
            let at = if call.flag("is_reverse") { length - 1 - step } else { step };
            let arguments = slices.iter().map(|it| it[at].clone()).chain(carries).collect();
            let mut results = self.on_tensors(0, arguments)?.into_iter();
            outputs.iter_mut().for_each(|output| output.extend(results.next()));
            carries = results.collect();
        }
        let reversed = if call.flag("is_reverse") { vec![axis] } else { Vec::new() };
        let outputs = outputs.iter().map(|parts| Tensor::stack(parts, axis)?.reverse(&reversed));
        outputs.chain(carries.into_iter().map(Ok)).collect()
    }
}

/// The standard sort cannot stop at a fault, and panics at an order that is not total.
fn merge_sort(
    items: &mut [usize],
    is_less: &mut dyn FnMut(usize, usize) -> Result<bool>,
) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let mut copy = items.to_vec();
    let (left, right) = copy.split_at_mut(items.len() / 2);
    merge_sort(left, is_less)?;
    merge_sort(right, is_less)?;
    let (mut ours, mut theirs) = (0, 0);
    for item in items {
        if ours == left.len() || theirs < right.len() && is_less(right[theirs], left[ours])? {
            (*item, theirs) = (right[theirs], theirs + 1);
        } else {
            (*item, ours) = (left[ours], ours + 1);
        }
    }
    Ok(())
}
