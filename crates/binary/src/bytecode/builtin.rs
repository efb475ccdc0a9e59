//! The encodings that make attributes without going through text: builtin's, and VHLO's twins of them.

use mlir_analyzer_ir::{
    Attr, AttrKind, Blob, Dense, Dict, Location, Name, Type, encode_hex, wrap_integer,
};
use smol_str::{SmolStr, format_smolstr};

use super::cursor::Cursor;
use super::values::Values;
use crate::Result;

pub(super) mod code {
    pub(crate) const ARRAY: u64 = 0;
    pub(crate) const DICT: u64 = 1;
    pub(crate) const STRING: u64 = 2;
    pub(crate) const TYPED_STRING: u64 = 3;
    pub(crate) const SYMBOL: u64 = 4;
    pub(crate) const NESTED_SYMBOL: u64 = 5;
    pub(crate) const TYPE: u64 = 6;
    pub(crate) const UNIT: u64 = 7;
    pub(crate) const INTEGER: u64 = 8;
    pub(crate) const FLOAT: u64 = 9;
    pub(crate) const CALL_SITE: u64 = 10;
    pub(crate) const FILE: u64 = 11;
    pub(crate) const FUSED: u64 = 12;
    pub(crate) const FUSED_WITH_METADATA: u64 = 13;
    pub(crate) const NAME: u64 = 14;
    pub(crate) const UNKNOWN: u64 = 15;
    pub(crate) const RESOURCE: u64 = 16;
    pub(crate) const DENSE_ARRAY: u64 = 17;
    pub(crate) const DENSE: u64 = 18;
    pub(crate) const DENSE_STRINGS: u64 = 19;
    pub(crate) const SPARSE: u64 = 20;
    pub(crate) const DISTINCT: u64 = 21;
    pub(crate) const FILE_RANGE: u64 = 22;
}

impl Values<'_> {
    /// `None` if there is no such code.
    pub(super) fn builtin_attr(&mut self, code: u64, c: &mut Cursor<'_>) -> Result<Option<Attr>> {
        let kind = match code {
            code::ARRAY => AttrKind::Array(c.list(|c| self.attr(c))?),
            code::DICT => AttrKind::Dict(
                c.list(|c| Ok((Name::new(&self.name(c)?), self.attr(c)?)))?
                    .into_iter()
                    .collect::<Dict>(),
            ),
            code::STRING => AttrKind::String { bytes: self.string(c)?.into(), ty: None },
            code::TYPED_STRING => {
                AttrKind::String { bytes: self.string(c)?.into(), ty: Some(self.ty(c)?) }
            }
            code::SYMBOL => AttrKind::Symbol(vec![self.name(c)?]),
            code::NESTED_SYMBOL => {
                let (root, nested) = (self.name(c)?, c.list(|c| self.attr(c))?);
                AttrKind::Symbol(
                    [root]
                        .into_iter()
                        .chain(nested.iter().filter_map(Attr::as_symbol).map(SmolStr::from))
                        .collect(),
                )
            }
            code::TYPE => AttrKind::Type(self.ty(c)?),
            code::UNIT => AttrKind::Unit,
            code::INTEGER => self.integer(c)?,
            code::FLOAT => {
                let ty = self.ty(c)?;
                let width =
                    ty.as_float().ok_or_else(|| c.fault("a float has another type"))?.width();
                AttrKind::Float {
                    bits: low_bits(&words(c, width)?) & u128::MAX >> (128 - width),
                    ty,
                }
            }
            code::RESOURCE => AttrKind::Resource {
                ty: self.ty(c)?,
                key: c.indexed(&self.sections.handles, "resource")?.clone(),
            },
            code::DENSE_ARRAY => self.dense_array(c)?,
            code::DENSE => self.dense(c)?,
            code::DENSE_STRINGS => {
                let (ty, is_splat) = (self.ty(c)?, c.number()? != 0);
                let count =
                    ty.element_count().ok_or_else(|| c.fault("a constant has no static shape"))?;
                let strings =
                    (0..if is_splat { 1 } else { count }).map(|_| self.string(c).map(Box::from));
                AttrKind::Dense(Dense::from_strings(ty, strings.collect::<Result<_>>()?))
            }
            code::SPARSE => {
                let (ty, mut part) = (self.ty(c)?, || {
                    self.attr(c)?
                        .as_dense()
                        .cloned()
                        .map(Box::new)
                        .ok_or_else(|| c.fault("a sparse constant is damaged"))
                });
                let kind = AttrKind::Sparse { indices: part()?, values: part()?, ty };
                self.will_spell()?;
                return self.parse(&Attr::new(kind).to_string(), false, c).map(Some);
            }
            code::DISTINCT => {
                AttrKind::Distinct { id: self.entry_index() as u64, value: self.attr(c)? }
            }
            _ => return Ok(self.builtin_location(code, c)?.map(Attr::from)),
        };
        Ok(Some(Attr::new(kind)))
    }

    fn builtin_location(&mut self, code: u64, c: &mut Cursor<'_>) -> Result<Option<Location>> {
        Ok(Some(match code {
            code::UNKNOWN => Location::Unknown,
            code::CALL_SITE => {
                Location::CallSite { callee: self.location(c)?, caller: self.location(c)? }
            }
            code::NAME => {
                let name = self.located_string(c)?;
                Location::Name {
                    name,
                    child: Some(self.location(c)?)
                        .filter(|it| it.as_location() != Some(&Location::Unknown)),
                }
            }
            code::FUSED | code::FUSED_WITH_METADATA => {
                let locations = c.list(|c| self.location(c))?;
                Location::Fused {
                    locations,
                    metadata: (code != code::FUSED).then(|| self.spelled_attr(c)).transpose()?,
                }
            }
            code::FILE | code::FILE_RANGE => {
                let path = self.located_string(c)?;
                let numbers = if code == code::FILE {
                    vec![c.number()?, c.number()?]
                } else {
                    c.list(Cursor::number)?
                };
                let (start, end) = match numbers.iter().map(|&it| it as u32).collect::<Vec<_>>()[..]
                {
                    [] => ((0, 0), (0, 0)),
                    [line] => ((line, 0), (line, 0)),
                    [line, column] => ((line, column), (line, column)),
                    [line, column, last] => ((line, column), (line, last)),
                    [line, column, last_line, last, ..] => ((line, column), (last_line, last)),
                };
                Location::File { path, start, end }
            }
            _ => return Ok(None),
        }))
    }

    fn entry_index(&self) -> usize {
        self.open.last().copied().unwrap_or_default()
    }

    fn located_string(&mut self, c: &mut Cursor<'_>) -> Result<Box<[u8]>> {
        self.spelled_attr(c)?
            .as_bytes()
            .map(Box::from)
            .ok_or_else(|| c.fault("a name is no string"))
    }

    fn name(&mut self, c: &mut Cursor<'_>) -> Result<SmolStr> {
        self.spelled_attr(c)?
            .as_str()
            .map(SmolStr::from)
            .ok_or_else(|| c.fault("a name is no string of UTF-8"))
    }

    fn integer(&mut self, c: &mut Cursor<'_>) -> Result<AttrKind> {
        let ty = self.ty(c)?;
        let width = ty
            .width()
            .filter(|_| !ty.is_float())
            .ok_or_else(|| c.fault("an integer has another type"))?;
        let words = words(c, width)?;
        if width <= 128 || words.len() == 1 {
            return Ok(AttrKind::Integer { value: wrap_integer(low_bits(&words) as i128, ty), ty });
        }
        self.grow(16 * words.len())?;
        let digits: String = words.iter().rev().map(|word| format!("{word:016X}")).collect();
        Ok(AttrKind::Verbatim { text: format!("0x{digits}").into(), ty: Some(ty) })
    }

    fn dense_array(&mut self, c: &mut Cursor<'_>) -> Result<AttrKind> {
        let (element, count, bytes) = (self.ty(c)?, c.number()?, c.blob()?.rest());
        let size = element.width().filter(|&width| width <= 64).and(Dense::element_bytes(element));
        let size = size.filter(|&size| count.checked_mul(size as u64) == Some(bytes.len() as u64));
        let number = |bytes: &[u8]| {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | i128::from(byte));
            (if element.is_float() { bits } else { wrap_integer(bits, element) }) as i64
        };
        self.grow(2 * bytes.len())?;
        Ok(AttrKind::DenseArray {
            element,
            values: bytes
                .chunks(size.ok_or_else(|| c.fault("an array is damaged"))?)
                .map(number)
                .collect(),
        })
    }

    fn dense(&mut self, c: &mut Cursor<'_>) -> Result<AttrKind> {
        let (ty, data) = (self.ty(c)?, c.blob()?);
        let (bytes, count) = (
            data.rest(),
            ty.element_count().ok_or_else(|| c.fault("a constant has no static shape"))?,
        );
        // Booleans are bits, but for a splat. Some writers give each a byte.
        let is_bool = ty.element().width() == Some(1);
        if is_bool && count > 0 && matches!(bytes, [0 | 0xFF]) {
            return Ok(AttrKind::Dense(Dense::from_bits(ty, [bytes[0].into()])));
        }
        let is_packed = is_bool && bytes.len() as u64 == (count as u64).div_ceil(8);
        let mut key = format_smolstr!("weights_{}", self.entry_index());
        while self.sections.handles.contains(&key) {
            key = format_smolstr!("{key}_");
        }
        match self.weights.add(
            ty,
            key,
            Blob { file: self.sections.file.clone(), range: data.left.clone(), is_packed },
        ) {
            Some(dense) => {
                self.grow(if dense.key().is_some() { 32 } else { 8 * dense.bytes().len() })?;
                Ok(AttrKind::Dense(dense))
            }
            // The parser knows wider elements, and says what is wrong with the rest.
            None => {
                let mut text = String::from("dense<\"0x");
                encode_hex(bytes, &mut text);
                self.grow(text.len())?;
                self.will_spell()?;
                Ok(self.parse(&format!("{text}\"> : {ty}"), false, c)?.kind().clone())
            }
        }
    }
}

/// The bits of a number of that width, the lowest first.
fn words(c: &mut Cursor<'_>, width: u32) -> Result<Vec<u64>> {
    match width {
        ..=8 => Ok(vec![c.byte()?.into()]),
        9..=64 => Ok(vec![c.signed()? as u64]),
        _ => c.list(|c| Ok(c.signed()? as u64)),
    }
}

fn low_bits(words: &[u64]) -> u128 {
    words.iter().take(2).rfold(0, |bits, &word| bits << 64 | u128::from(word))
}

/// Of a `f64`.
pub(super) fn double(c: &mut Cursor<'_>) -> Result<Attr> {
    Ok(Attr::new(AttrKind::Float { bits: (c.signed()? as u64).into(), ty: Type::f64() }))
}
