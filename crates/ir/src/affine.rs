//! Affine expressions, maps and sets. Expressions are simplified as they are built, to the same
//! normal form as MLIR's, since that form is what is printed and compared.

use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Constant(i64),
    Dim(u32),
    Symbol(u32),
    Binary(AffineOp, Arc<(AffineExpr, AffineExpr)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: u32,
    pub symbols: u32,
    pub results: Vec<AffineExpr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub dims: u32,
    pub symbols: u32,
    /// Each expression is `== 0` if its flag is set, and `>= 0` otherwise.
    pub constraints: Vec<(AffineExpr, bool)>,
}

impl AffineMap {
    pub fn identity(dims: u32) -> AffineMap {
        AffineMap { dims, symbols: 0, results: (0..dims).map(AffineExpr::Dim).collect() }
    }

    pub fn is_identity(&self) -> bool {
        self.results.iter().map(AffineExpr::as_dim).eq((0..self.dims).map(Some))
    }
}

impl AffineOp {
    /// `None` on overflow, or for a divisor that has no meaning.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let floor = |left: i64| {
            let quotient = left.checked_div(right)?;
            Some(quotient - i64::from(left % right != 0 && (left < 0) != (right < 0)))
        };
        match self {
            AffineOp::Add => left.checked_add(right),
            AffineOp::Mul => left.checked_mul(right),
            AffineOp::Mod => (right > 0).then(|| left.rem_euclid(right)),
            AffineOp::FloorDiv => floor(left),
            AffineOp::CeilDiv => floor(left.checked_neg()?)?.checked_neg(),
        }
    }
}

impl AffineExpr {
    pub fn binary(op: AffineOp, left: AffineExpr, right: AffineExpr) -> AffineExpr {
        let simplified = match (left.as_constant(), right.as_constant(), op) {
            (Some(a), Some(b), _) => op.apply(a, b).map(AffineExpr::Constant),
            (_, _, AffineOp::Add) => simplify_sum(&left, &right),
            (_, _, AffineOp::Mul) => simplify_product(&left, &right),
            (_, Some(divisor @ 1..), AffineOp::Mod) => simplify_remainder(&left, divisor),
            (_, None | Some(0), _) | (_, _, AffineOp::Mod) => None,
            (_, Some(divisor), _) => simplify_quotient(op, &left, divisor),
        };
        simplified.unwrap_or_else(|| {
            let swap = matches!(op, AffineOp::Add | AffineOp::Mul) && right.goes_before(&left);
            AffineExpr::Binary(op, Arc::new(if swap { (right, left) } else { (left, right) }))
        })
    }

    /// Dimensions come before symbols, and each kind is ordered by position.
    fn goes_before(&self, other: &AffineExpr) -> bool {
        match (self, other) {
            (AffineExpr::Dim(a), AffineExpr::Dim(b)) => a < b,
            (AffineExpr::Symbol(a), AffineExpr::Symbol(b)) => a < b,
            (AffineExpr::Dim(_), AffineExpr::Symbol(_)) => true,
            _ => false,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        match *self {
            AffineExpr::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_dim(&self) -> Option<u32> {
        match *self {
            AffineExpr::Dim(position) => Some(position),
            _ => None,
        }
    }

    /// The two operands, if the expression is an `op`.
    pub fn operands(&self, op: AffineOp) -> Option<(&AffineExpr, &AffineExpr)> {
        match self {
            AffineExpr::Binary(kind, pair) if *kind == op => Some((&pair.0, &pair.1)),
            _ => None,
        }
    }

    /// The two operands, if the expression is an `op` with a constant on its right.
    pub fn with_constant(&self, op: AffineOp) -> Option<(&AffineExpr, i64)> {
        let (left, right) = self.operands(op)?;
        Some((left, right.as_constant()?))
    }

    /// Whether it mentions no dimension.
    pub fn is_symbolic(&self) -> bool {
        match self {
            AffineExpr::Dim(_) => false,
            AffineExpr::Binary(_, pair) => pair.0.is_symbolic() && pair.1.is_symbolic(),
            _ => true,
        }
    }

    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            AffineExpr::Constant(value) => Some(*value),
            AffineExpr::Dim(position) => dims.get(*position as usize).copied(),
            AffineExpr::Symbol(position) => symbols.get(*position as usize).copied(),
            AffineExpr::Binary(op, pair) => {
                op.apply(pair.0.evaluate(dims, symbols)?, pair.1.evaluate(dims, symbols)?)
            }
        }
    }

    fn known_divisor(&self) -> i64 {
        let AffineExpr::Binary(op, pair) = self else {
            return self.as_constant().map_or(1, i64::saturating_abs);
        };
        let (left, right) = (pair.0.known_divisor(), pair.1.known_divisor());
        match op {
            AffineOp::Mul => left.checked_mul(right).unwrap_or(1),
            AffineOp::Add | AffineOp::Mod => gcd(left, right),
            _ if pair.1.as_constant().is_some() && left.checked_rem(right) == Some(0) => {
                left / right
            }
            _ => 1,
        }
    }

    fn is_multiple_of(&self, divisor: i64) -> bool {
        self.known_divisor().checked_rem(divisor) == Some(0)
    }

    fn by(&self, op: AffineOp, constant: i64) -> AffineExpr {
        AffineExpr::binary(op, self.clone(), AffineExpr::Constant(constant))
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn simplify_sum(left: &AffineExpr, right: &AffineExpr) -> Option<AffineExpr> {
    if left.as_constant().is_some() || left.is_symbolic() && !right.is_symbolic() {
        return Some(right.clone() + left.clone());
    }
    let offset = left.with_constant(AffineOp::Add);
    match (offset, right.as_constant()) {
        (_, Some(0)) => return Some(left.clone()),
        (Some((term, a)), Some(b)) => return Some(term.by(AffineOp::Add, a.checked_add(b)?)),
        _ => {}
    }
    let [(first, a), (second, b)] =
        [left, right].map(|term| term.with_constant(AffineOp::Mul).unwrap_or((term, 1)));
    if first == second {
        return Some(first.by(AffineOp::Mul, a.checked_add(b)?));
    }
    if let Some((term, constant)) = offset {
        return Some((term.clone() + right.clone()).by(AffineOp::Add, constant));
    }
    as_remainder(left, right)
}

/// Reads `x - (x floordiv q) * q` as `x mod q`.
fn as_remainder(left: &AffineExpr, right: &AffineExpr) -> Option<AffineExpr> {
    let (scaled, factor) = right.with_constant(AffineOp::Mul)?;
    let (quotient, modulus) = match scaled.operands(AffineOp::Mul) {
        Some((quotient, modulus)) if factor == -1 => (quotient, modulus.clone()),
        _ => (scaled, AffineExpr::Constant(factor.checked_neg()?)),
    };
    let (dividend, divisor) = quotient.operands(AffineOp::FloorDiv)?;
    (dividend == left && *divisor == modulus)
        .then(|| AffineExpr::binary(AffineOp::Mod, left.clone(), modulus))
}

fn simplify_product(left: &AffineExpr, right: &AffineExpr) -> Option<AffineExpr> {
    if !left.is_symbolic() && !right.is_symbolic() {
        return None;
    }
    if !right.is_symbolic() || left.as_constant().is_some() {
        return Some(right.clone() * left.clone());
    }
    match (left.with_constant(AffineOp::Mul), right.as_constant()) {
        (_, Some(1)) => Some(left.clone()),
        (_, Some(0)) => Some(AffineExpr::Constant(0)),
        (Some((term, a)), Some(b)) => Some(term.by(AffineOp::Mul, a.checked_mul(b)?)),
        (Some((term, a)), None) => Some((term.clone() * right.clone()).by(AffineOp::Mul, a)),
        (None, _) => None,
    }
}

fn simplify_quotient(op: AffineOp, left: &AffineExpr, divisor: i64) -> Option<AffineExpr> {
    if divisor == 1 {
        return Some(left.clone());
    }
    if let Some((term, factor)) = left.with_constant(AffineOp::Mul) {
        return (factor.checked_rem(divisor)? == 0)
            .then(|| term.by(AffineOp::Mul, factor / divisor));
    }
    let (a, b) = left.operands(AffineOp::Add).filter(|_| op == AffineOp::FloorDiv)?;
    (a.is_multiple_of(divisor) || b.is_multiple_of(divisor))
        .then(|| a.by(op, divisor) + b.by(op, divisor))
}

fn simplify_remainder(left: &AffineExpr, modulus: i64) -> Option<AffineExpr> {
    if left.is_multiple_of(modulus) {
        return Some(AffineExpr::Constant(0));
    }
    let rest = match (left.operands(AffineOp::Add), left.with_constant(AffineOp::Mod)) {
        (Some((a, b)), _) if a.is_multiple_of(modulus) => b,
        (Some((a, b)), _) if b.is_multiple_of(modulus) => a,
        (_, Some((term, inner @ 1..))) if inner % modulus == 0 => term,
        _ => return None,
    };
    Some(rest.by(AffineOp::Mod, modulus))
}

impl Add for AffineExpr {
    type Output = AffineExpr;

    fn add(self, other: AffineExpr) -> AffineExpr {
        AffineExpr::binary(AffineOp::Add, self, other)
    }
}

impl Mul for AffineExpr {
    type Output = AffineExpr;

    fn mul(self, other: AffineExpr) -> AffineExpr {
        AffineExpr::binary(AffineOp::Mul, self, other)
    }
}

impl Neg for AffineExpr {
    type Output = AffineExpr;

    fn neg(self) -> AffineExpr {
        self.by(AffineOp::Mul, -1)
    }
}

impl Sub for AffineExpr {
    type Output = AffineExpr;

    fn sub(self, other: AffineExpr) -> AffineExpr {
        AffineExpr::binary(AffineOp::Add, self, -other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A random expression, with the value that it has before any simplification.
    fn random(rng: &mut fastrand::Rng, depth: u32, inputs: &[i64; 4]) -> (AffineExpr, i64) {
        let leaf = rng.u32(..2);
        if depth == 0 {
            let constant = rng.i64(-4..9);
            return match rng.u32(..3) {
                0 => (AffineExpr::Dim(leaf), inputs[leaf as usize]),
                1 => (AffineExpr::Symbol(leaf), inputs[2 + leaf as usize]),
                _ => (AffineExpr::Constant(constant), constant),
            };
        }
        use AffineOp::*;
        let op = rng.choice([Add, Add, Mul, Mod, FloorDiv, CeilDiv]).unwrap();
        let (left, a) = random(rng, depth - 1, inputs);
        let divisor = rng.i64(1..5);
        let (right, b) = match op {
            Add => random(rng, leaf * (depth - 1), inputs),
            _ => (AffineExpr::Constant(divisor), divisor),
        };
        (AffineExpr::binary(op, left, right), op.apply(a, b).unwrap())
    }

    #[test]
    fn simplification_keeps_the_value() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let inputs = [(); 4].map(|()| rng.i64(-20..20));
            let (expr, value) = random(&mut rng, 4, &inputs);
            assert_eq!(expr.evaluate(&inputs[..2], &inputs[2..]), Some(value), "{expr:?}");
        }
    }
}
