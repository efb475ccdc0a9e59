//! Decodes an attribute or a type as `encodings.txt` says: its fields are spelled, and the text is parsed.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Attr, AttrKind, DYNAMIC, Dense, Name};
use rustc_hash::FxHashMap;

use super::builtin::double;
use super::cursor::Cursor;
use super::values::Values;
use crate::Result;

/// The fields and the text, by the dialect, whether it is a type, and the code.
type Encodings = FxHashMap<(&'static str, bool, u64), (Vec<&'static str>, &'static str)>;

static ENCODINGS: LazyLock<Encodings> = LazyLock::new(|| {
    let mut all = Encodings::default();
    for line in include_str!("encodings.txt").lines().filter(|line| !line.starts_with("//")) {
        let (head, text) = line.split_once(" = ").unwrap_or((line, ""));
        let words = head.split_whitespace().collect_vec();
        let keys =
            words.chunks_exact(3).take_while(|key| matches!(key[1], "#" | "!")).collect_vec();
        for key in &keys {
            for dialect in key[0].split(',') {
                all.extend(key[2].parse().map(|code| {
                    ((dialect, key[1] == "!", code), (words[3 * keys.len()..].to_vec(), text))
                }));
            }
        }
    }
    all
});

fn size(size: i64) -> String {
    if size == DYNAMIC { "?".into() } else { size.to_string() }
}

/// `i` to `z`, and then `z_1`.
fn factor(index: i64) -> String {
    match index {
        0..18 => char::from(b'i' + index as u8).into(),
        _ => format!("z_{}", index.saturating_sub(17)),
    }
}

/// Weights within it are written out.
fn in_full(attr: &Attr) -> String {
    match attr.as_dense().and_then(|it| Dense::from_bytes(it.ty(), it.bytes())) {
        Some(copy) => Attr::from(copy).to_string(),
        None => attr.to_string(),
    }
}

fn part(attr: &Attr) -> String {
    attr.as_dialect().map_or_else(|| in_full(attr), |it| it.stripped().into())
}

fn bare_double(c: &mut Cursor<'_>) -> Result<String> {
    double(c).map(|number| spell(|writer| writer.attr_without_type(&number)))
}

/// The scales and zero points of a tensor's blocks, in nested braces.
fn block_scales(
    scales: &Dense,
    zero_points: &Dense,
    shape: &[i64],
    next: &mut usize,
) -> Option<String> {
    let Some((&count, inner)) = shape.split_first() else {
        let (scale, zero_point) =
            (Attr::float(scales.float(*next)?, scales.ty().element()), zero_points.int(*next)?);
        *next += 1;
        let scale = spell(|writer| writer.attr_without_type(&scale));
        return Some(if zero_point == 0 { scale } else { format!("{scale}:{zero_point}") });
    };
    let items: Option<Vec<_>> =
        (0..count).map(|_| block_scales(scales, zero_points, inner, next)).collect();
    Some(format!("{{{}}}", items?.join(", ")))
}

impl Values<'_> {
    pub(super) fn encoded(
        &mut self,
        dialect: Name,
        is_type: bool,
        c: &mut Cursor<'_>,
    ) -> Result<Attr> {
        let code = c.number()?;
        let noun = if is_type { "a type" } else { "an attribute" };
        let unknown = |c: &Cursor<'_>| {
            c.fault(format_args!(
                "the `{dialect}` dialect has {noun} in an encoding that is not known, number {code}"
            ))
        };
        let (fields, text) = match ENCODINGS.get(&(dialect.as_str(), is_type, code)) {
            None if dialect == "builtin" && !is_type => {
                return self.builtin_attr(code, c)?.ok_or_else(|| unknown(c));
            }
            None => return Err(unknown(c)),
            Some((fields, _)) if let ["as", twin] = fields[..] => {
                return self
                    .builtin_attr(twin.parse().unwrap_or(u64::MAX), c)?
                    .ok_or_else(|| unknown(c));
            }
            Some(found) => found,
        };
        self.grow(text.len() + 4 * c.rest().len())?;
        let fields: Vec<_> = fields.iter().map(|field| self.field(field, c)).try_collect()?;
        let text = text.replace('@', if dialect == "vhlo" { "stablehlo" } else { &dialect });
        let mut pieces = text.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        pieces.for_each(|piece| {
            filled.extend([&fields[usize::from(piece.as_bytes()[0] - b'0')], &piece[1..]])
        });
        if !is_type && !text.starts_with('#') && (dialect == "sdy" || text.starts_with(',')) {
            return Ok(Attr::new(AttrKind::Verbatim { text: filled.into(), ty: None }));
        }
        self.parse(&filled, is_type, c)
    }

    fn spelled_attrs(
        &mut self,
        c: &mut Cursor<'_>,
        spell: fn(&Attr) -> String,
    ) -> Result<Vec<String>> {
        c.list(|c| self.spelled_attr(c).map(|it| spell(&it)))
    }

    fn spelled_type(&mut self, c: &mut Cursor<'_>) -> Result<String> {
        let text = self.ty(c)?.to_string();
        self.spend(text.len()).map(|()| text)
    }

    fn field(&mut self, field: &str, c: &mut Cursor<'_>) -> Result<String> {
        let (kind, detail) = field.split_once(':').unwrap_or((field, ""));
        let choice = |index: u64, c: &Cursor<'_>| {
            c.entry(&detail.split('|').collect_vec(), index, "case").map(|it| it.replace(',', ", "))
        };
        let optional =
            |attr: Option<Attr>| attr.map_or(String::new(), |it| [detail, &in_full(&it)].concat());
        Ok(match kind {
            "int" => c.signed()?.to_string(),
            "count" => c.number()?.to_string(),
            "double" => bare_double(c)?,
            "ints" => c.list(Cursor::signed)?.into_iter().map(size).join(", "),
            "shape" => c.list(Cursor::signed)?.into_iter().map(|it| size(it) + "x").collect(),
            "string" => Attr::string(self.string(c)?).to_string(),
            "type" => self.spelled_type(c)?,
            "types" => c.list(|c| self.spelled_type(c))?.join(", "),
            "attr" => in_full(&self.spelled_attr(c)?),
            "attrs" => self.spelled_attrs(c, in_full)?.join(", "),
            "parts" => self.spelled_attrs(c, part)?.join(", "),
            "bool" => choice(c.byte()?.into(), c)?,
            "case" => choice(c.number()?, c)?,
            "maybe" => optional(self.optional_attr(c)?),
            // The same, after a byte or a number that says whether it is there.
            "if_set" => optional((c.byte()? != 0).then(|| self.attr(c)).transpose()?),
            "if_counted" => optional((c.number()? != 0).then(|| self.attr(c)).transpose()?),
            "symbol" => self
                .spelled_attr(c)
                .map(|it| it.as_str().map_or_else(|| it.clone(), Attr::symbol))?
                .to_string(),
            // The width, and the signedness in the lowest two bits.
            "integer" => {
                let bits = c.number()?;
                format!("{}{}", c.entry(&["i", "si", "ui"], bits & 3, "signedness")?, bits >> 2)
            }
            "scalable_shape" => {
                let (flags, sizes) = (c.list(Cursor::byte)?, c.list(Cursor::signed)?);
                let dimension = |(index, size)| {
                    if flags.get(index) == Some(&1) {
                        format!("[{size}]x")
                    } else {
                        format!("{size}x")
                    }
                };
                sizes.into_iter().enumerate().map(dimension).collect()
            }
            // Whether a quantized type is signed, and what it is stored in.
            "storage" => match (c.number()? & 1, self.ty(c)?) {
                (signed, ty) if let Some((width, _)) = ty.as_integer() => {
                    format!("{}{width}", if signed == 1 { 'i' } else { 'u' })
                }
                (_, ty) => ty.to_string(),
            },
            // A list of scales, and one of zero points.
            "channels" => c
                .list(bare_double)?
                .iter()
                .zip(c.list(Cursor::signed)?)
                .map(|(scale, zero)| format!("{scale}:{zero}"))
                .join(","),
            // A list of axes, and one of block sizes.
            "blocks" => c
                .list(Cursor::signed)?
                .iter()
                .zip(c.list(Cursor::signed)?)
                .map(|(axis, size)| format!("{axis}:{size}"))
                .join(", "),
            "block_scales" => {
                let (scales, zero_points) = (self.attr(c)?, self.attr(c)?);
                let both = scales
                    .as_dense()
                    .zip(zero_points.as_dense())
                    .filter(|it| it.0.ty().rank() < Some(64) && !it.0.is_empty());
                self.spend(both.map_or(0, |it| it.0.len().saturating_mul(16)))?;
                let text = both.and_then(|(scales, zeros)| {
                    block_scales(scales, zeros, scales.ty().shape()?, &mut 0)
                });
                text.ok_or_else(|| c.fault("the scales of a quantized type are damaged"))?
            }
            _ => self.sharding_field(kind, detail, c)?,
        })
    }

    fn sharding_field(&mut self, kind: &str, detail: &str, c: &mut Cursor<'_>) -> Result<String> {
        let unless_empty = |before: &str, items: String| {
            if items.is_empty() { items } else { format!(" {before}{{{items}}}") }
        };
        Ok(match kind {
            "mesh" => self.spelled_attr(c)?.to_string().trim_start_matches("#sdy.").into(),
            // Its axes, and whether it is closed.
            "dimension" => self
                .spelled_attrs(c, part)?
                .into_iter()
                .chain((c.byte()? == 0).then(|| "?".into()))
                .join(", "),
            "priority" => {
                c.flagged().map(
                    |(priority, is_set)| {
                        if is_set { format!("p{priority}") } else { String::new() }
                    },
                )?
            }
            "factors" => c.list(Cursor::signed)?.into_iter().map(factor).collect(),
            "factor_sizes" => unless_empty(
                "",
                (0..)
                    .zip(c.list(Cursor::signed)?)
                    .map(|(index, it)| format!("{}={it}", factor(index)))
                    .join(", "),
            ),
            _ => unless_empty(
                &format!("{detail}="),
                c.list(Cursor::signed)?.into_iter().map(factor).join(", "),
            ),
        })
    }
}
