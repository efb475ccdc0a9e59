use fastrand::Rng;
use mlir_analyzer_ir::{FloatKind, Type};
use mlir_analyzer_tensor::{ConvDims, Convolution, GatherDims, Window};

use super::binary::Binary;
use super::slice::Padding;
use super::unary::Unary;
use crate::Tensor;
use crate::fault::Result;

type Kernel<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;

fn for_seeds(law: impl Fn(&mut Rng) -> Result<()>) {
    for seed in 0..60 {
        law(&mut Rng::with_seed(seed)).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
}

/// Small whole numbers, whose sums and products are exact.
fn whole(rng: &mut Rng, shape: &[usize]) -> Result<Tensor> {
    Tensor::sample(shape, &mut || rng.i32(-9..10).into())
}

fn any_shape(rng: &mut Rng) -> Vec<usize> {
    (0..rng.usize(1..5)).map(|_| rng.usize(1..5)).collect()
}

#[track_caller]
fn assert_near(ours: &Tensor, theirs: &Tensor) -> Result<()> {
    assert_eq!(ours.shape(), theirs.shape());
    let errors = ours.sub(theirs)?.unary(Unary::Abs)?.to_floats()?;
    assert!(errors.iter().all(|&error| error < 1e-9), "{ours} is not {theirs}");
    Ok(())
}

fn inner(ours: &Tensor, theirs: &Tensor) -> Result<f64> {
    ours.mul(theirs)?.flatten()?.sum(&[0], false)?.to_float()
}

#[test]
fn rearrangements_are_undone_by_their_inverses() {
    for_seeds(|rng| {
        let shape = any_shape(rng);
        let (x, axis, shift) =
            (whole(rng, &shape)?, rng.i64(0..shape.len() as i64), rng.i64(-9..9));
        assert_near(&x.reverse(&[axis])?.reverse(&[axis])?, &x)?;
        assert_near(&x.roll(axis, shift)?.roll(axis, -shift)?, &x)?;
        assert_near(&x.move_axis(axis as usize, 0)?.move_axis(0, axis as usize)?, &x)?;
        assert_near(&Tensor::stack(&x.unstack(axis)?, axis)?, &x)?;
        assert_near(&Tensor::from_dense(&x.to_dense())?, &x)
    });
}

#[test]
fn a_slice_takes_padding_off_again() {
    for_seeds(|rng| {
        let shape = any_shape(rng);
        let x = whole(rng, &shape)?;
        let pads: Vec<_> = shape
            .iter()
            .map(|_| Padding { low: rng.i64(0..3), high: rng.i64(0..3), interior: rng.i64(0..3) })
            .collect();
        let padded = x.pad(&pads, &x.scalar(99.0)?)?;
        let starts: Vec<_> = pads.iter().map(|it| it.low).collect();
        let limits: Vec<_> =
            pads.iter().zip(padded.shape()).map(|(it, &size)| size as i64 - it.high).collect();
        let steps: Vec<_> = pads.iter().map(|it| it.interior + 1).collect();
        assert_near(&padded.slice(&starts, &limits, &steps)?, &x)
    });
}

#[test]
fn a_splat_computes_as_its_elements_do() {
    for_seeds(|rng| {
        let shape = [rng.usize(1..5), rng.usize(1..5)];
        let (splat, other) = (whole(rng, &[])?.broadcast_to(&shape)?, whole(rng, &shape)?);
        let kernels: [Kernel<'_>; 5] = [
            &|x| x.sub(&other),
            &|x| x.reduce(Binary::Mul, &[1], true),
            &|x| x.matmul(&x.transpose_matrices()?),
            &|x| Tensor::concat(&[x.clone(), other.clone(), x.clone()], 1),
            &|x| x.pad(&[Padding::edges(1, 0); 2], &other.at(0)?),
        ];
        kernels
            .iter()
            .try_for_each(|kernel| assert_near(&kernel(&splat)?, &kernel(&splat.expanded()?)?))
    });
}

#[test]
fn every_way_to_multiply_matrices_agrees() {
    for_seeds(|rng| {
        let [batch, rows, depth, columns] = [(); 4].map(|()| rng.usize(1..6));
        let (a, b) = (whole(rng, &[batch, rows, depth])?, whole(rng, &[depth, columns])?);
        let plain = a.expand_dims(-1)?.mul(&b)?.sum(&[2], false)?;
        for element in [Type::f64(), Type::f32(), Type::int(32), Type::complex(Type::f32())] {
            assert_near(&plain, &a.convert(element)?.matmul(&b)?)?;
        }
        assert_near(&plain, &Tensor::einsum("...ij,jk", &[a, b])?)
    });
}

#[test]
fn a_convolution_is_adjoint_to_its_gradients() {
    for_seeds(|rng| {
        let mut window = || {
            let edges = mlir_analyzer_tensor::Padding::Explicit(rng.i64(-1..3), rng.i64(0..3));
            let padding = if rng.bool() { edges } else { mlir_analyzer_tensor::Padding::Same };
            Window {
                stride: rng.i64(1..4),
                dilation: rng.i64(1..3),
                input_dilation: rng.i64(1..3),
                padding,
            }
        };
        let windows = vec![window(), window()];
        let convolution =
            Convolution::new(ConvDims::channels_first(2), ConvDims::spatial_first(2), windows);
        let (groups, features) = (rng.usize(1..3), rng.usize(1..3));
        let (x, kernel) = (
            whole(rng, &[2, groups * features, 6, 5])?,
            whole(rng, &[3, 2, features, groups * 2])?,
        );
        let y = x.convolve(&kernel, &convolution)?;
        let dy = whole(rng, y.shape())?;
        assert_eq!(
            inner(&y, &dy)?,
            inner(&x, &dy.convolve_back(&kernel, x.shape(), &convolution)?)?
        );
        assert_eq!(
            inner(&y, &dy)?,
            inner(&kernel, &dy.kernel_gradient(&x, kernel.shape(), &convolution)?)?
        );
        Ok(())
    });
}

#[test]
fn a_scatter_is_adjoint_to_its_gather() {
    for_seeds(|rng| {
        let numbers = GatherDims {
            window: vec![rng.i64(0..3)],
            collapsed: vec![2],
            operand_batching: vec![0],
            indices_batching: vec![2],
            index_map: vec![2, 1],
            index_vector_dim: 1,
        };
        let x = whole(rng, &[2, 5, 4])?;
        let indices =
            Tensor::from_ints(Type::int(32), &[3, 2, 2], (0..12).map(|_| rng.i64(0..4)).collect())?;
        let y = x.gather(&indices, &[1, 2, 1], &numbers)?;
        let dy = whole(rng, y.shape())?;
        let dx = x.sub(&x)?.accumulate(
            &dy,
            &x.scatter_moves(&indices, &dy, &numbers)?,
            Some(Binary::Add),
        )?;
        assert_eq!(inner(&y, &dy)?, inner(&x, &dx)?);
        Ok(())
    });
}

#[test]
fn transforms_and_solvers_invert() {
    for_seeds(|rng| {
        let (side, length) = (rng.usize(1..5), rng.usize(1..8));
        let x = whole(rng, &[2, side, length])?;
        assert_near(&x.real_fft(2)?.inverse_real_fft(2, length)?, &x)?;
        let gram = x.matmul(&x.transpose_matrices()?)?;
        let positive = gram.add(&gram.band(0, 0)?)?;
        let lower = positive.cholesky()?;
        assert_near(&lower.matmul(&lower.transpose_matrices()?)?, &positive)?;
        assert_near(&lower.matmul(&lower.solve_triangle(&x, true, false)?)?, &x)?;
        let share = Tensor::sample(&[9], &mut || 2.0 * rng.f64() - 1.0)?;
        assert_near(&share.unary(Unary::ErfInv)?.unary(Unary::Erf)?, &share)
    });
}

#[test]
fn flooring_division_leaves_its_remainder() {
    for_seeds(|rng| {
        let element = Type::int(rng.u32(2..=64));
        let a = Tensor::from_ints(element, &[9], (0..9).map(|_| rng.i64(..)).collect())?;
        let b = Tensor::from_ints(
            element,
            &[9],
            (0..9).map(|_| rng.i64(..) >> rng.u32(0..64) | 1).collect(),
        )?;
        let whole =
            a.binary(Binary::FloorDiv, &b)?.mul(&b)?.add(&a.binary(Binary::FloorMod, &b)?)?;
        assert_eq!(whole.to_ints()?, a.to_ints()?);
        Ok(())
    });
}

#[test]
fn a_bit_cast_keeps_every_bit_of_every_float() {
    for kind in FloatKind::all().filter(|kind| kind.width() <= 64) {
        let (int, mut rng) = (Type::int(kind.width()), Rng::with_seed(1));
        let bits =
            Tensor::from_ints(int, &[4096], (0..4096).map(|_| rng.i64(..)).collect()).unwrap();
        let back = bits.bitcast(Type::float(kind)).and_then(|floats| floats.bitcast(int)).unwrap();
        assert_eq!(back.to_ints(), bits.to_ints(), "{kind:?}");
    }
}
