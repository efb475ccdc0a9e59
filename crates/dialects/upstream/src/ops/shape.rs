//! The `shape` dialect. When it is run, a shape is a vector of sizes, and an invalid one traps.

use mlir_analyzer_interpreter::flow::{broadcast, broadcast_shapes, shapes};
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::{Call, Result, Results, Runs, Tensor, Value, count, many, sizes};
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_semantics::shape::values::{self, combine};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, require};

use super::func::{function, return_matches_function};
use super::regions::{carries, regions_give_results};
use super::rules::{fits_shape, shape_of};
use super::tensor::dim;
use crate::names::shape::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ADD])
        .verify(passes_errors_on)
        .shape(|cx| combine(cx, |a, b| a + b))
        .binary(Binary::Add);
    rows.row(&[ANY])
        .shape(|cx| fold(cx, |all, next| all.meet(next, "").ok()))
        .kernel(|call| call.tensor(0));
    rows.row(&[ASSUMING])
        .verify_opaque(regions_give_results)
        .shape(|cx| {
            let results = cx.region(0, &[])?;
            cx.set_facts(&results)
        })
        .control(|machine, call| machine.run_region(call.op.region(0), Vec::new()));
    rows.row(&[ASSUMING_ALL]).verify(|cx| at_least(cx, 1)).kernel_values(|_| witness(true));
    rows.row(&[BROADCAST])
        .verify(passes_errors_on)
        .shape(|cx| fold(cx, |all, next| tensor::broadcast(all, next).ok()))
        .kernel(broadcast_shapes);
    rows.row(&[CONCAT])
        .shape(|cx| fold(cx, |all, next| Some(all.then(next))))
        .kernel(|call| Tensor::concat(&call.tensors(..)?, 0));
    rows.row(&[CONST_SHAPE])
        .verify(|cx| fits_shape(cx, "the result", cx.result(0)?, &[cx.ints("shape")?.len() as i64]))
        .shape(|cx| rules::set_listed(cx, 0, &Shape::new(&cx.attr_ints("shape")?)))
        .kernel(|call| call.tensor_attr("shape"));
    rows.row(&[CONST_SIZE]).kernel(|call| call.tensor_attr("value"));
    rows.row(&[CONST_WITNESS]).kernel_values(|call| witness(call.flag("passing")));
    rows.row(&[CSTR_BROADCASTABLE])
        .verify(|cx| at_least(cx, 2))
        .kernel_values(|call| witness(broadcast(&shapes(call)?).is_ok()));
    rows.row(&[CSTR_EQ]).kernel_values(|call| witness(are_equal(call)?));
    rows.row(&[CSTR_REQUIRE]).kernel_values(|call| witness(call.int(0)? != 0));
    rows.row(&[DIM])
        .shape(dim)
        .kernel(|call| Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0));
    rows.row(&[DIV])
        .verify(passes_errors_on)
        .shape(|cx| combine(cx, values::quotient))
        .binary(Binary::FloorDiv);
    rows.row(&[FROM_EXTENT_TENSOR, TO_EXTENT_TENSOR, VALUE_AS_SHAPE])
        .shape(|cx| rules::set_listed(cx, 0, &cx.shape_from(0)))
        .kernel(|call| call.tensor(0));
    rows.row(&[FROM_EXTENTS])
        .shape(|cx| cx.set_values(0, (0..cx.operand_count()).map(|at| cx.value(at)).collect()))
        .kernel(|call| Tensor::from_sizes(&sizes(&call.each_int(..)?)?));
    rows.row(&[FUNC]).verify_opaque(function);
    rows.row(&[GET_EXTENT])
        .verify(passes_errors_on)
        .shape(|cx| values::pick(cx, 0, 0, [cx.int(1)?]))
        .kernel(|call| call.tensor(0)?.take(&call.tensor(1)?, 0, 0));
    rows.row(&[INDEX_TO_SIZE, SIZE_TO_INDEX])
        .shape(|cx| cx.set_values(0, vec![cx.value(0)]))
        .kernel(|call| call.tensor(0));
    rows.row(&[IS_BROADCASTABLE])
        .kernel(|call| Tensor::from_bools(&[], vec![broadcast(&shapes(call)?).is_ok()]));
    rows.row(&[MAX]).shape(|cx| combine(cx, values::greater)).binary(Binary::Max);
    rows.row(&[MIN]).shape(|cx| combine(cx, values::lesser)).binary(Binary::Min);
    rows.row(&[MUL])
        .verify(passes_errors_on)
        .shape(|cx| combine(cx, values::times))
        .binary(Binary::Mul);
    rows.row(&[NUM_ELEMENTS])
        .verify(passes_errors_on)
        .shape(|cx| cx.set_values(0, vec![cx.shape_from(0).element_count()]))
        .kernel(|call| Tensor::from_size(count(&call.sizes(0)?)?));
    rows.row(&[RANK])
        .verify(passes_errors_on)
        .shape(|cx| cx.set_values(0, vec![Dim::new(cx.values(0)?.len() as i64)]))
        .kernel(|call| Tensor::from_size(call.tensor(0)?.len()));
    rows.row(&[REDUCE]).verify_opaque(regions_give_results).verify(|cx| {
        let size = if cx.operand(0)?.is_tensor() {
            Type::index()
        } else {
            Type::dialect(mlir_analyzer_ir::DialectValue::plain("shape.size"))
        };
        carries(cx, [Type::index(), size].into_iter(), cx.op.operands().skip(1))
    });
    rows.row(&[RETURN]).verify_opaque(return_matches_function);
    rows.row(&[SHAPE_EQ]).kernel(|call| Tensor::from_bools(&[], vec![are_equal(call)?]));
    rows.row(&[SHAPE_OF])
        .verify(passes_errors_on)
        .verify(|cx| {
            fits_shape(cx, "the result", cx.result(0)?, &[shape_of(cx.operand(0)?)?.len() as i64])
        })
        .shape(rules::shape_of)
        .kernel(|call| Tensor::from_sizes(&call.shape(0)?));
    rows.row(&[SPLIT_AT]).shape(split_at).kernel_values(|call| {
        let at = call.int(1)?;
        many(call.tensor(0)?.split(0, &if at < 0 { [-1, at.saturating_neg()] } else { [at, -1] })?)
    });
}

/// The dialect's own types can hold an error, which an `index` or a tensor cannot.
fn passes_errors_on(cx: &Check<'_>) -> Verdict {
    let may_be_error = |ty: Type| ty.as_dialect().is_some();
    let result = cx.result(0)?;
    ensure!(
        cx,
        may_be_error(result) || !cx.op.operand_types().any(may_be_error),
        Code::ResultType,
        "an operand may hold an error, which `{result}` cannot pass on"
    );
    Ok(())
}

fn at_least(cx: &Check<'_>, least: usize) -> Verdict {
    ensure!(
        cx,
        cx.op.operands().len() >= least,
        Code::Arity,
        "the op needs at least {}",
        mlir_analyzer_ir::count(least, "operand")
    );
    Ok(())
}

/// Shapes that do not combine give an error value, which is no mistake here.
fn fold(cx: &mut Context<'_>, apply: fn(&Shape, &Shape) -> Option<Shape>) -> Outcome {
    let next = |all: Shape, operand| apply(&all, &cx.shape_from(operand));
    rules::set_listed(cx, 0, &(1..cx.operand_count()).try_fold(cx.shape_from(0), next).known()?)
}

fn split_at(cx: &mut Context<'_>) -> Outcome {
    let (sizes, at) = (cx.values(0)?, cx.int(1)?);
    let at = if at < 0 { at + sizes.len() as i64 } else { at };
    let (head, tail) = sizes.split_at_checked(at as usize).known()?;
    rules::set_listed(cx, 0, &head.into())?;
    rules::set_listed(cx, 1, &tail.into())
}

fn are_equal(call: &Call<'_>) -> Result<bool> {
    Ok(shapes(call)?.windows(2).all(|pair| pair[0] == pair[1]))
}

fn witness(holds: bool) -> Results {
    require!(holds, "the constraint does not hold");
    Ok(vec![Value::Nothing])
}
