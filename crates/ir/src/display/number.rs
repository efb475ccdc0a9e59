//! The spelling of floats.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};

use crate::FloatKind;

/// As MLIR writes a float: six digits if they read back the same, else all that the format needs,
/// and hex bits for what would not look like a float.
pub fn float_literal(bits: u128, kind: FloatKind) -> String {
    let value = kind.decode(bits);
    let decimal = match kind {
        FloatKind::F80 => {
            decimal(X87DoubleExtended::from_bits(bits), kind, reads_back::<X87DoubleExtended>(bits))
        }
        FloatKind::F128 => decimal(Quad::from_bits(bits), kind, reads_back::<Quad>(bits)),
        _ => decimal(Double::from_bits(value.to_bits().into()), kind, |text| {
            text.parse().is_ok_and(|parsed| kind.encode(parsed) == bits)
        }),
    };
    decimal.unwrap_or_else(|| format!("0x{bits:X}"))
}

fn reads_back<F: Float>(bits: u128) -> impl Fn(&str) -> bool {
    move |text| text.parse::<F>().is_ok_and(|parsed| parsed.to_bits() == bits)
}

fn decimal(value: impl Float, kind: FloatKind, is_exact: impl Fn(&str) -> bool) -> Option<String> {
    if !value.is_finite() {
        return None;
    }
    // To this crate the width is the most zeros to pad with, and `#` keeps trailing zeros.
    let short = format!("{value:#width$.6}", width = 0);
    if is_exact(&short) {
        return Some(short);
    }
    let digits = 2 + kind.precision() as usize * 59 / 196;
    Some(format!("{value:.digits$}")).filter(|long| long.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_upstream_spells_them() {
        let spell = |value, kind: FloatKind| float_literal(kind.encode(value), kind);
        assert_eq!(spell(1.0, FloatKind::F32), "1.000000e+00");
        assert_eq!(spell(-0.0, FloatKind::F32), "-0.000000e+00");
        assert_eq!(spell(0.1, FloatKind::F32), "1.000000e-01");
        assert_eq!(spell(1e-5, FloatKind::F32), "9.99999974E-6");
        assert_eq!(spell(0.204124153, FloatKind::F32), "0.204124153");
        assert_eq!(spell(0.1, FloatKind::F16), "9.997550e-02");
        assert_eq!(spell(16777217.0, FloatKind::F32), "0x4B800000");
        assert_eq!(spell(f64::NEG_INFINITY, FloatKind::BF16), "0xFF80");
        assert_eq!(spell(1.0 / 3.0, FloatKind::F64), "0.33333333333333331");
    }
}
