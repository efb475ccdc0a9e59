//! Numbers, whose meaning depends on a type that comes after them.

use mlir_analyzer_ir::{Attr, AttrKind, Code, FloatKind, Signedness, Type};
use rowan::TextRange;

use super::{Parse, Parser};
use crate::SyntaxKind;

/// A number, `true` or `false`, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Number {
    /// Without its sign.
    pub(super) range: TextRange,
    pub(super) kind: SyntaxKind,
    pub(super) is_negative: bool,
}

fn magnitude(digits: &str) -> Option<u128> {
    match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}

impl Parser<'_> {
    pub fn at_number(&self) -> bool {
        matches!(self.kind(), SyntaxKind::Integer | SyntaxKind::Float) || self.at("-")
    }

    pub(super) fn number(&mut self) -> Parse<Number> {
        let is_negative = self.eat("-");
        let (range, kind) = (self.range(), self.kind());
        let is_boolean = !is_negative && (self.at("true") || self.at("false"));
        if !is_boolean && !matches!(kind, SyntaxKind::Integer | SyntaxKind::Float) {
            return Err(self.expected("a number"));
        }
        self.bump();
        Ok(Number { range, kind, is_negative })
    }

    /// A whole number; `true` and `false` count as 1 and 0.
    pub fn integer(&mut self) -> Parse<i64> {
        let number = self.number()?;
        if number.kind == SyntaxKind::Ident {
            return Ok((self.text_of(number.range) == "true").into());
        }
        Ok(self.integer_value(number, Type::int(64))? as i64)
    }

    /// A number with a point, or the bits of an `f64` in hex.
    pub fn float(&mut self) -> Parse<f64> {
        let number = self.number()?;
        Ok(FloatKind::F64.decode(self.float_bits(number, FloatKind::F64)?))
    }

    /// `[1, 2]`.
    pub fn integer_list(&mut self) -> Parse<Vec<i64>> {
        self.delimited("[]", Parser::integer)
    }

    fn invalid_number(&mut self, number: Number, message: impl Into<String>) -> super::Stop {
        self.fail(Code::InvalidLiteral, number.range, message)
    }

    /// The bits of `number` as a value of `ty`, an integer or float type.
    pub(super) fn number_bits(&mut self, number: Number, ty: Type) -> Parse<u128> {
        match ty.as_float() {
            Some(kind) => self.float_bits(number, kind),
            None => Ok(self.integer_value(number, ty)? as u128),
        }
    }

    fn integer_value(&mut self, number: Number, ty: Type) -> Parse<i128> {
        let text = self.text_of(number.range);
        let (width, signedness) = ty.as_integer().unwrap_or((64, Signedness::Signed));
        let magnitude = match number.kind {
            SyntaxKind::Ident if width == 1 => return Ok((text == "true").into()),
            SyntaxKind::Integer => magnitude(text),
            _ => {
                return Err(
                    self.invalid_number(number, format!("`{text}` is not a value of type `{ty}`"))
                );
            }
        };
        let bits_needed = |value: u128| 128 - value.leading_zeros();
        let fits = |&magnitude: &u128| match (signedness, number.is_negative && magnitude > 0) {
            (Signedness::Unsigned, true) => false,
            (_, true) => bits_needed(magnitude - 1) < width,
            (Signedness::Signed, false) => bits_needed(magnitude) < width,
            (_, false) => bits_needed(magnitude) <= width,
        };
        match magnitude.filter(fits) {
            Some(magnitude) if number.is_negative => Ok((magnitude as i128).wrapping_neg()),
            Some(magnitude) => Ok(magnitude as i128),
            None => Err(self.invalid_number(number, format!("this number does not fit in `{ty}`"))),
        }
    }

    fn float_bits(&mut self, number: Number, kind: FloatKind) -> Parse<u128> {
        let text = self.text_of(number.range);
        if number.kind == SyntaxKind::Float {
            let value: f64 = text.parse().unwrap_or(f64::NAN);
            return Ok(kind.encode(if number.is_negative { -value } else { value }));
        }
        if !text.starts_with("0x") || number.is_negative {
            let message = format!(
                "a value of type `{}` has a decimal point, or is its bits in hex",
                kind.name()
            );
            return Err(self.invalid_number(number, message));
        }
        let bits = magnitude(text).filter(|bits| bits.checked_shr(kind.width()).unwrap_or(0) == 0);
        bits.ok_or_else(|| {
            self.invalid_number(number, format!("these bits do not fit in `{}`", kind.name()))
        })
    }

    /// A number of type `ty`, or else of the type that follows it.
    pub(super) fn number_attr(&mut self, ty: Option<Type>) -> Parse<Attr> {
        let start = self.range();
        let number = self.number()?;
        let text = self.text_of(self.range_since(start));
        let ty = match (ty, number.kind) {
            (Some(ty), _) => ty,
            (None, SyntaxKind::Ident) => Type::int(1),
            (None, _) if self.eat(":") => self.ty()?,
            (None, SyntaxKind::Float) => Type::f64(),
            (None, _) => Type::int(64),
        };
        let is_huge =
            || magnitude(self.text_of(number.range)).is_none_or(|value| value > i128::MAX as u128);
        match ty.width() {
            Some(_) if ty.is_float() => {
                Ok(Attr::new(AttrKind::Float { bits: self.number_bits(number, ty)?, ty }))
            }
            Some(129..) if number.kind == SyntaxKind::Integer && is_huge() => {
                Ok(verbatim(text, ty))
            }
            Some(_) => Ok(Attr::int(self.integer_value(number, ty)?, ty)),
            None if ty.is_opaque() => Ok(verbatim(text, ty)),
            None => {
                Err(self.invalid_number(number, format!("a number cannot have the type `{ty}`")))
            }
        }
    }
}

pub(super) fn verbatim(text: &str, ty: Type) -> Attr {
    Attr::new(AttrKind::Verbatim { text: text.into(), ty: Some(ty) })
}
