//! LAPACK's routines, as jaxlib calls them. Leading axes are batches.

use itertools::Itertools;
use itertools::iproduct;
use mlir_analyzer_interpreter::Results;
use mlir_analyzer_interpreter::budget::{room, work};
use mlir_analyzer_interpreter::many;
use mlir_analyzer_interpreter::{Call, Fault, Result, Tensor, count};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Type;
use mlir_analyzer_lapack::{self as lapack, Matrix, Number};
use mlir_analyzer_tensor::require;

/// From the operands of one batch to its results, whatever their element types.
type Routine = fn(&Call<'_>, &[Tensor]) -> Result<Vec<Tensor>>;

pub(super) fn routine(target: &str) -> Option<Routine> {
    let name =
        target.strip_prefix("lapack_")?.strip_suffix("_ffi")?.strip_prefix(['s', 'd', 'c', 'z'])?;
    Some(match name {
        "geev" => eigen,
        "gehrd" => hessenberg,
        "geqp3" => qr_with_pivots,
        "geqrf" => qr,
        "gesdd" | "gesvd" => svd,
        "getrf" => lu,
        "gtsv" => solve_tridiagonal,
        "orgqr" | "ungqr" => explicit_q,
        "ormqr" | "unmqr" => times_q,
        "potrf" => cholesky,
        "syevd" | "heevd" => hermitian_eigen,
        "sytrd" | "hetrd" => tridiagonal,
        "trsm" => solve_triangle,
        _ => return None,
    })
}

pub(super) fn run(call: &Call<'_>, routine: Routine) -> Results {
    let operands = call.tensors(..)?;
    let widest = operands.iter().rev().max_by_key(|it| it.rank()).filter(|it| it.rank() >= 2);
    let widest = widest.ok_or_else(|| Fault::trap("no operand is a matrix"))?;
    let (batch, sides) = widest.shape().split_at(widest.rank() - 2);
    require!(
        operands.iter().all(|it| it.shape().starts_with(batch)),
        "the operands' batches differ"
    );
    let batches = room(count(batch)?)?;
    let mut results = vec![Vec::new(); call.op.result_ids().len()];
    // An empty batch still needs the shapes of its results.
    for at in 0..batches.max(1) {
        work(sides[0].saturating_mul(sides[1]).saturating_mul(sides[0].min(sides[1])))?;
        let member = |all: &Tensor| match &all.shape()[batch.len()..] {
            shape if batches == 0 => Tensor::splat(all.element(), shape, 0.0),
            shape => all.reshape(&[&[batches], shape].concat())?.narrow(0, at, 1)?.reshape(shape),
        };
        let given = routine(call, &operands.iter().map(member).collect::<Result<Vec<_>>>()?)?;
        require!(given.len() == results.len(), "the routine has {} results", given.len());
        for ((all, result), ty) in results.iter_mut().zip(given).zip(call.op.result_types()) {
            all.push(result.convert(ty.element())?);
        }
    }
    let batched = |all: &Vec<Tensor>| {
        Tensor::stack(all, 0)?.narrow(0, 0, batches)?.reshape(&[batch, all[0].shape()].concat())
    };
    many(results.iter().map(batched).collect::<Result<Vec<_>>>()?)
}

fn taken<const N: usize>(operands: &[Tensor]) -> Result<&[Tensor; N]> {
    operands.try_into().map_err(|_| Fault::trap(format!("the routine takes {N} operands")))
}

/// An option, which LAPACK spells as a letter.
fn letter(call: &Call<'_>, name: &str) -> Result<char> {
    let code = super::setting(call, name).and_then(|it| u8::try_from(it.as_int()?).ok());
    code.map(char::from).ok_or_else(|| Fault::trap(format!("the setting `{name}` is missing")))
}

fn matrix(tensor: &Tensor) -> Result<Matrix> {
    let ([rows, columns], values) = (tensor.sizes()?, tensor.to_complex()?);
    Ok(Matrix::from_fn(rows, columns, |row, column| values[row * columns + column]))
}

fn square(tensor: &Tensor) -> Result<Matrix> {
    let [rows, columns] = tensor.sizes()?;
    require!(rows == columns, "a matrix of {rows} by {columns} is not square");
    matrix(tensor)
}

fn tensor(matrix: &Matrix) -> Result<Tensor> {
    let (rows, columns) = matrix.shape();
    list(iproduct!(0..rows, 0..columns).map(|at| matrix[at]))?.reshape(&[rows, columns])
}

fn list(values: impl IntoIterator<Item = Number>) -> Result<Tensor> {
    let values = values.into_iter().collect_vec();
    Tensor::from_complex(Type::complex(Type::f64()), &[values.len()], values)
}

/// Fortran counts from 1.
fn positions(from_zero: &[usize]) -> Result<Tensor> {
    Tensor::from_sizes(&from_zero.iter().map(|at| at + 1).collect_vec())
}

/// The status: 0, or the position of the step that failed.
fn info(failed: Option<usize>) -> Result<Tensor> {
    Tensor::from_size(failed.map_or(0, |at| at + 1))
}

fn undefined(shape: &[usize]) -> Result<Tensor> {
    Tensor::splat(Type::f64(), shape, f64::NAN)
}

fn conjugate(tensor: &Tensor) -> Result<Tensor> {
    list(tensor.to_complex()?.iter().map(Number::conj))?.reshape(tensor.shape())
}

fn cholesky(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let ([a], is_lower) = (taken(operands)?, letter(call, "uplo")? == 'L');
    let turned = |it: &Tensor| if is_lower { Ok(it.clone()) } else { it.transpose_matrices() };
    let (factor, mut stored) = (matrix(&turned(a)?.widened()?.cholesky()?)?, square(&turned(a)?)?);
    let side = stored.nrows();
    iproduct!(0..side, 0..side)
        .filter(|(row, column)| row >= column)
        .for_each(|at| stored[at] = factor[at]);
    let failed = (0..side).find(|&at| factor[(at, at)].re <= 0.0 || factor[(at, at)].is_nan());
    Ok(vec![turned(&tensor(&stored)?)?, info(failed)?])
}

fn solve_triangle(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let (how, is_left) = (letter(call, "trans_x")?, letter(call, "side")? == 'L');
    // Older releases pass a factor for `b`.
    let (a, b) = match operands {
        [a, b, factor] => (a, b.mul(factor)?),
        _ => taken(operands).map(|[a, b]| (a, b.clone()))?,
    };
    let a = if how == 'C' { conjugate(a)? } else { a.clone() };
    let turned = |it: Tensor, turn: bool| if turn { it.transpose_matrices() } else { Ok(it) };
    let turns_a = (how != 'N') == is_left;
    let (is_lower, is_unit) =
        ((letter(call, "uplo")? == 'L') != turns_a, letter(call, "diag")? == 'U');
    let x = turned(a, turns_a)?.solve_triangle(&turned(b, !is_left)?, is_lower, is_unit)?;
    Ok(vec![turned(x, !is_left)?])
}

fn lu(_: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut a = matrix(&taken::<1>(operands)?[0])?;
    let pivots = lapack::lu(&mut a);
    let singular = (0..pivots.len()).find(|&at| a[(at, at)] == Number::ZERO);
    Ok(vec![tensor(&a)?, positions(&pivots)?, info(singular)?])
}

fn solve_tridiagonal(_: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [below, diagonal, above, b] = taken(operands)?;
    let mut x = matrix(b)?;
    require!(
        operands[..3].iter().all(|it| it.shape() == [x.nrows()]),
        "a diagonal has not one element for each row"
    );
    let diagonals = [&below.to_complex()?[..], &diagonal.to_complex()?, &above.to_complex()?];
    let singular = lapack::solve_tridiagonal(diagonals, &mut x).err();
    Ok(vec![below.clone(), diagonal.clone(), above.clone(), tensor(&x)?, info(singular)?])
}

fn qr(_: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut a = matrix(&taken::<1>(operands)?[0])?;
    let taus = lapack::qr(&mut a);
    Ok(vec![tensor(&a)?, list(taus)?])
}

fn qr_with_pivots(_: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [a, fixed] = taken(operands)?;
    if fixed.to_ints()?.iter().any(|&it| it != 0) {
        return Err(Fault::unsupported("columns that are fixed in advance"));
    }
    let mut a = matrix(a)?;
    let (taus, order) = lapack::qr_with_pivots(&mut a);
    Ok(vec![tensor(&a)?, positions(&order)?, list(taus)?])
}

fn reflected(a: &Tensor, taus: &Tensor, mut c: Matrix, is_adjoint: bool) -> Result<Tensor> {
    let (a, taus) = (matrix(a)?, taus.to_complex()?);
    require!(
        taus.len() <= a.nrows().min(a.ncols()) && a.nrows() == c.nrows(),
        "the reflections do not fit the matrix"
    );
    lapack::times_q(&a, &taus, &mut c, is_adjoint);
    tensor(&c)
}

fn explicit_q(_: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [a, taus] = taken(operands)?;
    let [rows, columns] = a.sizes()?;
    room(a.len())?;
    Ok(vec![reflected(a, taus, Matrix::identity(rows, columns), false)?])
}

fn times_q(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [a, taus, c] = taken(operands)?;
    let flag = |name| super::setting(call, name).and_then(Attr::as_bool) == Some(true);
    let adjoint = |it: &Tensor| conjugate(&it.transpose_matrices()?);
    Ok(vec![match flag("left") {
        true => reflected(a, taus, matrix(c)?, flag("transpose"))?,
        false => adjoint(&reflected(a, taus, matrix(&adjoint(c)?)?, !flag("transpose"))?)?,
    }])
}

fn hessenberg(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let mut a = square(&taken::<1>(operands)?[0])?;
    let range = ["low", "high"].map(|name| super::setting(call, name).and_then(Attr::as_int));
    if range != [Some(1), Some(a.nrows() as i64)] {
        return Err(Fault::unsupported("reducing a part of a matrix"));
    }
    let taus = lapack::hessenberg(&mut a);
    Ok(vec![tensor(&a)?, list(taus)?, info(None)?])
}

fn tridiagonal(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let ([a], is_lower) = (taken(operands)?, letter(call, "uplo")? == 'L');
    // The upper triangle is reduced from its far end.
    let turned = |it: Tensor| {
        if is_lower { Ok(it) } else { it.reverse(&(0..it.rank() as i64).collect_vec()) }
    };
    let a = square(&turned(a.clone())?)?;
    let side = a.nrows();
    let mut whole =
        Matrix::from_fn(side, side, |i, j| if i >= j { a[(i, j)] } else { a[(j, i)].conj() });
    let taus = lapack::hessenberg(&mut whole);
    let stored = Matrix::from_fn(side, side, |i, j| if i >= j { whole[(i, j)] } else { a[(i, j)] });
    let diagonal = |below: usize| list((below..side).map(|row| whole[(row, row - below)]));
    let parts = [tensor(&stored)?, diagonal(0)?, diagonal(1)?, list(taus)?];
    parts.into_iter().map(turned).chain([info(None)]).collect()
}

fn svd(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [a] = taken(operands)?;
    let [rows, columns] = a.sizes()?;
    let (mode, least) = (letter(call, "mode")?, rows.min(columns));
    // Vectors that are not asked for have a shape all the same.
    let written = |result: usize, back: usize| {
        let ty = call.op.result(result)?.ty();
        usize::try_from(ty.dim(ty.rank()?.checked_sub(back)?)?).ok()
    };
    let (wide, tall) = match mode {
        'A' => (rows, columns),
        'S' => (least, least),
        'N' => (written(2, 1).unwrap_or(least), written(3, 2).unwrap_or(least)),
        _ => return Err(Fault::unsupported(format!("the mode `{mode}`"))),
    };
    let (no_u, no_v) = (undefined(&[rows, wide])?, undefined(&[tall, columns])?);
    if mode == 'A' {
        room(no_u.len().saturating_add(no_v.len()))?;
    }
    Ok(
        match (least > 0)
            .then(|| matrix(a))
            .transpose()?
            .and_then(|it| lapack::svd(&it, mode == 'A'))
        {
            Some((_, values, _)) if mode == 'N' => {
                vec![a.clone(), list(values)?, no_u, no_v, info(None)?]
            }
            Some((u, values, v)) => {
                vec![a.clone(), list(values)?, tensor(&u)?, tensor(&v)?, info(None)?]
            }
            None => {
                vec![a.clone(), undefined(&[least])?, no_u, no_v, info((least > 0).then_some(0))?]
            }
        },
    )
}

fn hermitian_eigen(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let ([a], is_lower) = (taken(operands)?, letter(call, "uplo")? == 'L');
    Ok(
        match Some(square(a)?)
            .filter(|_| !a.is_empty())
            .and_then(|it| lapack::hermitian_eigen(&it, is_lower))
        {
            Some((values, vectors)) => vec![tensor(&vectors)?, list(values)?, info(None)?],
            None => {
                vec![a.clone(), undefined(&a.shape()[..1])?, info((!a.is_empty()).then_some(0))?]
            }
        },
    )
}

fn eigen(call: &Call<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [a] = taken(operands)?;
    let (matrix, wants_left) = (square(a)?, letter(call, "compute_left")? == 'V');
    let solved =
        (!a.is_empty()).then(|| lapack::eigen(&matrix)).flatten().and_then(|(values, right)| {
            let left = if wants_left {
                lapack::left_eigenvectors(&matrix, &values)?
            } else {
                right.clone()
            };
            Some((values, left, right))
        });
    let (values, rest) = match solved {
        Some((values, left, right)) => {
            (list(values)?, [tensor(&left)?, tensor(&right)?, info(None)?])
        }
        None => (
            undefined(&a.shape()[..1])?,
            [a.clone(), a.clone(), info((!a.is_empty()).then_some(0))?],
        ),
    };
    let values =
        if a.element().is_float() { vec![values.real()?, values.imag()?] } else { vec![values] };
    Ok(values.into_iter().chain(rest).collect())
}
