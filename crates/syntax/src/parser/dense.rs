//! Dense and sparse constants.

use std::ops::Range;

use mlir_analyzer_ir::{Attr, AttrKind, Code, Dense, Type, decode_hex};
use rowan::TextRange;

use super::number::{Number, verbatim};
use super::{Parse, Parser, Stop};
use crate::SyntaxKind;

/// The elements as they are written, before their type is known.
#[derive(Default)]
struct Literal {
    range: TextRange,
    /// `None` for a lone element, or none.
    shape: Option<Vec<i64>>,
    /// Numbers and strings.
    scalars: Vec<Number>,
    complex_count: usize,
}

impl Parser<'_> {
    pub(super) fn dense(&mut self, ty: Option<Type>) -> Parse<Attr> {
        let start = self.range();
        let literal = self.bracketed(Parser::literal)?;
        let text = self.text_of(self.range_since(start));
        let ty = self.constant_type(ty)?;
        let is_too_wide = ty.element().width().is_some_and(|width| width > 128);
        if is_too_wide || ty.element().is_unknown() {
            return Ok(verbatim(text, ty));
        }
        Ok(self.elements(&literal, ty)?.into())
    }

    pub(super) fn sparse(&mut self, ty: Option<Type>) -> Parse<Attr> {
        let (indices, values) = self.bracketed(|p| {
            let indices = p.literal()?;
            Ok((indices, if p.eat(",") { p.literal()? } else { Literal::default() }))
        })?;
        let ty = self.constant_type(ty)?;
        let shape = ty.shape().unwrap_or_default();
        let index_shape =
            indices.shape.clone().unwrap_or(vec![indices.scalars.len() as i64, shape.len() as i64]);
        let value_shape = values.shape.clone().unwrap_or(vec![index_shape[0]]);
        let fits = match index_shape[..] {
            [count] => shape.len() == 1 && value_shape == [count],
            [count, rank] => rank == shape.len() as i64 && value_shape == [count],
            _ => false,
        };
        let at = indices.range;
        let indices = self.elements(&indices, Type::tensor(index_shape, Type::int(64)))?;
        let coordinates = indices.to_ints().unwrap_or_default();
        if !fits
            || coordinates
                .iter()
                .zip(shape.iter().cycle())
                .any(|(index, size)| !(0..*size).contains(index))
        {
            return Err(self.fail(
                Code::InvalidLiteral,
                at,
                format!("each value needs one index into `{ty}`"),
            ));
        }
        let values = self.elements(&values, Type::tensor(value_shape, ty.element()))?;
        Ok(Attr::new(AttrKind::Sparse { indices: indices.into(), values: values.into(), ty }))
    }

    fn constant_type(&mut self, given: Option<Type>) -> Parse<Type> {
        let start = self.range();
        let ty = given.map_or_else(|| self.colon_type(), Ok)?;
        if ty.static_shape().is_some() || ty.is_unknown() {
            return Ok(ty);
        }
        let message = format!("a constant's type has a static shape, which `{ty}` lacks");
        Err(self.fail(Code::InvalidLiteral, self.range_since(start), message))
    }

    fn literal(&mut self) -> Parse<Literal> {
        let (start, mut literal) = (self.range(), Literal::default());
        if self.at("[") {
            literal.shape = Some(self.nested_lists(&mut literal)?);
        } else if !self.at(">") {
            self.literal_element(&mut literal)?;
        }
        literal.range = self.range_since(start);
        Ok(literal)
    }

    /// Returns the shape of the list.
    fn nested_lists(&mut self, literal: &mut Literal) -> Parse<Vec<i64>> {
        let mut inner: Option<Vec<i64>> = None;
        let items = self.delimited("[]", |p| {
            let start = p.range();
            let shape = match p.at("[") {
                true => p.nested(|p| p.nested_lists(literal))?,
                false => p.literal_element(literal).map(|()| Vec::new())?,
            };
            match &inner {
                Some(first) if *first != shape => Err(p.fail(
                    Code::InvalidLiteral,
                    p.range_since(start),
                    "this item's shape is not that of the first",
                )),
                _ => {
                    inner = Some(shape);
                    Ok(())
                }
            }
        })?;
        Ok(std::iter::once(items.len() as i64).chain(inner.unwrap_or_default()).collect())
    }

    fn literal_element(&mut self, literal: &mut Literal) -> Parse<()> {
        if self.kind() == SyntaxKind::String {
            literal.scalars.push(Number {
                range: self.range(),
                kind: SyntaxKind::String,
                is_negative: false,
            });
            self.bump();
        } else if self.eat("(") {
            literal.scalars.push(self.number()?);
            self.expect(",")?;
            literal.scalars.push(self.number()?);
            self.expect(")")?;
            literal.complex_count += 1;
        } else {
            literal.scalars.push(self.number()?);
        }
        Ok(())
    }

    fn invalid_literal(&mut self, literal: &Literal, message: String) -> Stop {
        self.fail(Code::InvalidLiteral, literal.range, message)
    }

    fn elements(&mut self, literal: &Literal, ty: Type) -> Parse<Dense> {
        let element = ty.element();
        if let Some(shape) = literal.shape.as_deref().filter(|&shape| Some(shape) != ty.shape()) {
            return Err(self.invalid_literal(
                literal,
                format!("these elements have the shape {shape:?}, but their type is `{ty}`"),
            ));
        }
        if literal.scalars.is_empty() && ty.element_count() != Some(0) {
            return Err(self.invalid_literal(literal, format!("`{ty}` needs elements")));
        }
        let Some(size) = Dense::element_bytes(element) else {
            let strings = literal.scalars.iter().map(|scalar| match scalar.kind {
                SyntaxKind::String => {
                    Ok(self.unescaped(self.text_of(scalar.range), scalar.range)?.into())
                }
                _ => Err(self.fail(
                    Code::InvalidLiteral,
                    scalar.range,
                    format!("elements of type `{element}` are strings"),
                )),
            });
            return Ok(Dense::from_strings(ty, strings.collect::<Parse<_>>()?));
        };
        if let ([Number { range, kind: SyntaxKind::String, .. }], None) =
            (&literal.scalars[..], &literal.shape)
        {
            return self.hex_elements(
                literal,
                usize::from(range.start()) + 1..usize::from(range.end()) - 1,
                ty,
                size,
            );
        }
        let part = element.as_complex();
        if 2 * literal.complex_count != if part.is_some() { literal.scalars.len() } else { 0 } {
            return Err(self
                .invalid_literal(literal, format!("these elements are not of type `{element}`")));
        }
        let bits =
            literal.scalars.iter().map(|&scalar| self.number_bits(scalar, part.unwrap_or(element)));
        Ok(Dense::from_bits(ty, bits.collect::<Parse<Vec<_>>>()?))
    }

    fn hex_elements(
        &mut self,
        literal: &Literal,
        string: Range<usize>,
        ty: Type,
        size: usize,
    ) -> Parse<Dense> {
        let digits =
            self.text[string.clone()].strip_prefix("0x").filter(|digits| is_hex(digits.as_bytes()));
        let Some(digits) = digits else {
            return Err(
                self.invalid_literal(literal, "expected `0x` and pairs of hex digits".into())
            );
        };
        let count =
            ty.element_count().and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
        let bytes = digits.len() / 2;
        if ty.element().width() == Some(1) && bytes == count.div_ceil(8) {
            let packed = decode_hex(digits);
            return Ok(Dense::from_bits(
                ty,
                (0..count).map(|index| (packed[index / 8] >> (index % 8)).into()),
            ));
        }
        if bytes != size && Some(bytes) != count.checked_mul(size) {
            return Err(self.invalid_literal(
                literal,
                format!("{bytes} bytes are not the elements of `{ty}`"),
            ));
        }
        Ok(Dense::from_hex(ty, self.source.text.clone(), string.start + 2..string.end))
    }
}

/// With no early exit, so that it compiles to vector instructions.
fn is_hex(digits: &[u8]) -> bool {
    let is_digit =
        |byte: u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 6);
    digits.len().is_multiple_of(2) && digits.iter().fold(true, |all, &byte| all & is_digit(byte))
}
