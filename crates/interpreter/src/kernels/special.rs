//! Functions that neither `libm` nor `num-complex` has, or has accurately enough.

use std::f64::consts::PI;

use mlir_analyzer_ir::FloatKind;
use num_complex::Complex64;

use crate::tensor::element::{decode, ordinal};

/// B₂, B₄ and so on.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

pub fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub fn gelu(x: f64, approximate: bool) -> f64 {
    match approximate {
        true => 0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh()),
        false => 0.5 * x * libm::erfc(-x / 2f64.sqrt()),
    }
}

/// As CHLO expands it: halving in the exponent avoids an overflow, but costs a few of the last bits.
pub fn expanded_cosh(x: f32) -> f64 {
    [x, -x].into_iter().map(|it| f64::from(it - std::f32::consts::LN_2).exp()).sum()
}

pub(super) fn digamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        return if x == x.floor() {
            f64::NAN
        } else {
            digamma(1.0 - x) - PI / (PI * x.fract()).tan()
        };
    }
    let mut sum = 0.0;
    while x < 12.0 {
        (sum, x) = (sum - 1.0 / x, x + 1.0);
    }
    let terms = BERNOULLI.iter().zip(1..).map(|(b, k)| b / (f64::from(2 * k) * x.powi(2 * k)));
    sum + x.ln() - 0.5 / x - terms.sum::<f64>()
}

/// Below this the zeta function would take too many terms.
const LEAST_Q: f64 = -1e4;

/// How many terms [`zeta`] adds one by one.
pub(super) fn zeta_terms(q: f64) -> u32 {
    20 + (-q).clamp(0.0, -LEAST_Q) as u32
}

/// Hurwitz's zeta function, by the Euler-Maclaurin formula.
pub(super) fn zeta(s: f64, q: f64) -> f64 {
    let at_pole = q <= 0.0 && q == q.floor();
    if s == 1.0 || at_pole && s > 1.0 && s % 2.0 == 0.0 {
        return f64::INFINITY;
    }
    if s < 1.0 || at_pole || q < LEAST_Q || q < 0.0 && s != s.floor() {
        return f64::NAN;
    }
    let direct = zeta_terms(q);
    let mut sum: f64 = (0..direct).map(|k| (q + f64::from(k)).powf(-s)).sum();
    let edge = q + f64::from(direct);
    sum += edge.powf(1.0 - s) / (s - 1.0) + 0.5 * edge.powf(-s);
    let mut factor = s * edge.powf(-s - 1.0) / 2.0;
    for (bernoulli, k) in BERNOULLI.iter().zip(1..) {
        let n = f64::from(2 * k);
        sum += bernoulli * factor;
        factor *= (s + n - 1.0) * (s + n) / ((n + 1.0) * (n + 2.0) * edge * edge);
    }
    sum
}

pub(super) fn polygamma(n: f64, x: f64) -> f64 {
    match n {
        0.0 => digamma(x),
        _ if n < 0.0 || n != n.floor() => f64::NAN,
        _ => (2.0 * (n % 2.0) - 1.0) * libm::tgamma(n + 1.0) * zeta(n + 1.0, x),
    }
}

/// Newton's method on the logarithm of `erfc`, which is concave, so that it converges from anywhere.
pub(super) fn erf_inv(y: f64) -> f64 {
    let size = y.abs();
    if size.is_nan() || size >= 1.0 {
        return if size == 1.0 { y * f64::INFINITY } else { f64::NAN };
    }
    let target = (-size).ln_1p();
    let mut x = if size < 0.5 { size } else { (-target).sqrt() };
    for _ in 0..8 {
        let rest = libm::erfc(x);
        let log = if x < 0.5 { (-libm::erf(x)).ln_1p() } else { rest.ln() };
        x += (log - target) * rest * PI.sqrt() / 2.0 * (x * x).exp();
    }
    x.copysign(y)
}

/// `exp(-|x|)` times the modified Bessel function of order 0 or 1.
pub(super) fn scaled_bessel(order: u8, x: f64) -> f64 {
    let (size, v) = (x.abs(), f64::from(order));
    let series = |first: f64, terms: u32, ratio: &dyn Fn(f64) -> f64| {
        let add = |(sum, term): (f64, f64), k| (sum + term, term * ratio(f64::from(k)));
        (1..=terms).fold((0.0, first), add).0
    };
    let value = match size < 25.0 {
        true => {
            series((size / 2.0).powf(v), 80, &|k| size * size / (4.0 * k * (k + v))) * (-size).exp()
        }
        false => {
            let ratio = |k: f64| ((2.0 * k - 1.0).powi(2) - 4.0 * v) / (8.0 * k * size);
            series(1.0, 30, &ratio) / (2.0 * PI * size).sqrt()
        }
    };
    if order == 1 { value.copysign(x) } else { value }
}

pub(super) fn complex_expm1(z: Complex64) -> Complex64 {
    let real = z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2);
    Complex64::new(real, if z.im == 0.0 { z.im } else { z.re.exp() * z.im.sin() })
}

pub(super) fn complex_log1p(z: Complex64) -> Complex64 {
    let log = (z + 1.0).ln();
    if z.norm() < 0.5 {
        Complex64::new(0.5 * (2.0 * z.re + z.norm_sqr()).ln_1p(), log.im)
    } else {
        log
    }
}

pub(super) fn complex_tanh(z: Complex64) -> Complex64 {
    // Beyond this the hyperbolic functions overflow, though their quotient does not.
    if z.re.abs() > 300.0 { z.re.signum().into() } else { z.tanh() }
}

/// The float of `kind` that follows `from` on the way to `to`.
pub fn next_after(kind: FloatKind, from: f64, to: f64) -> f64 {
    match from.partial_cmp(&to) {
        None => f64::NAN,
        Some(std::cmp::Ordering::Equal) => to,
        Some(order) => {
            let next = ordinal(kind, from) - order as i128;
            decode(kind, next.unsigned_abs() as u64).copysign(if next == 0 {
                from
            } else {
                next as f64
            })
        }
    }
}

/// Rounds `value`, of `kind`, as a format with so many bits and no subnormal numbers would.
pub fn reduce_precision(kind: FloatKind, value: f64, exponent: i64, mantissa: i64) -> f64 {
    if !value.is_finite() {
        return value;
    }
    let mut bits = kind.encode(value.abs());
    if let dropped @ 1..64 = i64::from(kind.precision()).saturating_sub(1).saturating_sub(mantissa)
    {
        bits = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
    }
    let mut size = kind.decode(bits);
    if exponent < i64::from(kind.width() - kind.precision()) {
        let bias = (1 << (exponent.max(1) - 1)) - 1;
        if size >= 2f64.powi(bias + 1) {
            size = f64::INFINITY;
        } else if size < 2f64.powi(1 - bias) {
            size = 0.0;
        }
    }
    size.copysign(value)
}
