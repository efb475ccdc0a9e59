//! A convolution's layouts, `[b, 0, f]x[0, i, o]->[b, 0, f]`, and its window.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, DialectValue, Dict, Name, Op, Type};
use mlir_analyzer_syntax::{Directive, Parse, Parser, Printer, Slot, View};
use mlir_analyzer_tensor::{ConvDims, MAX_RANK};

use super::fields::{self, Field, Kind};
use crate::numbers::{self, CONV};

/// What stands for the batch and the feature axis in the input, the kernel and the output.
const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["o", "i"], ["b", "f"]];
const WINDOW: [&str; 5] = ["stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"];
pub(super) const STABLEHLO_DIMENSIONS: Directive =
    Directive { parse: |p, slots| parse_clause(p, "stablehlo.conv", slots), print: print_clause };

pub(super) const MHLO_DIMENSIONS: Directive =
    Directive { parse: |p, slots| parse_clause(p, "mhlo.conv", slots), print: print_clause };

pub(super) const STABLEHLO_WINDOW: Directive =
    Directive { parse: |p, slots| parse_window(p, slots, Attr::dense_array), print: print_window };

pub(super) const MHLO_WINDOW: Directive =
    Directive { parse: |p, slots| parse_window(p, slots, dense_list), print: print_window };

/// A list as mhlo writes it.
pub(super) fn dense_list(element: Type, values: Vec<i64>) -> Attr {
    Dense::from_ints(Type::tensor([values.len() as i64], element), values).into()
}

/// `<layouts>`, or `<raw field = ..., ...>`.
pub(super) fn parse_attr(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    if p.eat("raw") {
        let params = fields::parse_rest(p, &raw_fields())?;
        return Ok(value(name, params));
    }
    let value = parse_layouts(p, name)?;
    p.expect(">")?;
    Ok(value)
}

fn raw_fields() -> Vec<Field> {
    let fields = |[batch, feature, spatial]: [&'static str; 3]| {
        let int = |name| Field::optional(name, Kind::Int);
        [int(batch), int(feature), Field::optional(spatial, Kind::List)]
    };
    CONV.into_iter().flat_map(fields).collect()
}

fn parse_clause(p: &mut Parser<'_>, name: &str, slots: &mut [Slot]) -> Parse<()> {
    slots[0].attr = Some(parse_layouts(p, Name::new(name))?.into());
    Ok(())
}

fn print_clause(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    p.text(&layouts_text(views[0].attr.as_ref()?)?);
    Some(())
}

fn parse_layouts(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let mut params = Dict::default();
    for (index, [batch, feature, spatial]) in CONV.into_iter().enumerate() {
        match index {
            0 => {}
            1 => p.expect("x")?,
            _ => p.expect("->")?,
        }
        let dims = parse_layout(p, LETTERS[index])?;
        params.set(batch, Attr::i64(dims.batch));
        params.set(feature, Attr::i64(dims.feature));
        params.set(spatial, Attr::i64_array(dims.spatial));
    }
    Ok(value(name, params))
}

fn parse_layout(p: &mut Parser<'_>, letters: [&str; 2]) -> Parse<ConvDims> {
    let start = p.range();
    let (mut named, mut spatial, mut axis) = ([None; 2], Vec::new(), 0);
    p.delimited("[]", |p| {
        if let Some(role) = (0..2).find(|&role| named[role].is_none() && p.at(letters[role])) {
            p.bump();
            named[role] = Some(axis);
        } else if p.at_number() {
            spatial.push((p.integer()?, axis));
        } else if !p.eat("?") {
            let missing = (0..2).filter(|&role| named[role].is_none()).map(|role| letters[role]);
            let choices = missing.map(|letter| format!("`{letter}`, ")).join("");
            return Err(p.expected(&format!("{choices}`?` or the number of a spatial axis")));
        }
        axis += 1;
        Ok(())
    })?;
    spatial.sort_unstable();
    let is_numbered = spatial.iter().map(|&(number, _)| number).eq(0..spatial.len() as i64);
    let message = match named {
        [Some(batch), Some(feature)] if is_numbered => {
            let spatial = spatial.into_iter().map(|(_, axis)| axis).collect();
            return Ok(ConvDims { batch, feature, spatial });
        }
        [Some(_), Some(_)] => "spatial axes are numbered from 0 up, each once".to_owned(),
        _ => format!("this layout needs both `{}` and `{}`", letters[0], letters[1]),
    };
    Err(p.error(p.range_since(start), message))
}

fn value(name: Name, params: Dict) -> DialectValue {
    let unspelled = DialectValue::new(name, params.clone(), "").into();
    let text = layouts_text(&unspelled)
        .unwrap_or_else(|| format!("raw {}", fields::text(&raw_fields(), &params)));
    DialectValue::new(name, params, format!("{name}<{text}>"))
}

/// `None` if two roles share an axis, or an axis is out of all range.
fn layouts_text(attr: &Attr) -> Option<String> {
    let layout = |(dims, letters): (ConvDims, [&str; 2])| {
        let named = [dims.batch, dims.feature].into_iter().zip(letters.map(str::to_owned));
        let numbered =
            dims.spatial.iter().copied().zip((0..).map(|number: u32| number.to_string()));
        let mut roles = Vec::new();
        for (axis, role) in named.chain(numbered) {
            let axis = usize::try_from(axis).ok().filter(|&axis| axis < MAX_RANK)?;
            roles.resize(roles.len().max(axis + 1), None);
            roles[axis].replace(role).is_none().then_some(())?;
        }
        Some(roles.iter().map(|role| role.as_deref().unwrap_or("?")).join(", "))
    };
    let layouts = numbers::conv_dims(attr)?.into_iter().zip(LETTERS).map(layout);
    let (input, kernel, output) = layouts.collect_tuple()?;
    Some(format!("[{}]x[{}]->[{}]", input?, kernel?, output?))
}

fn parse_window(
    p: &mut Parser<'_>,
    slots: &mut [Slot],
    list: fn(Type, Vec<i64>) -> Attr,
) -> Parse<()> {
    while !p.at("}") {
        let unseen = (0..WINDOW.len()).filter(|&index| slots[index].attr.is_none());
        let Some(index) = unseen.clone().find(|&index| p.at(WINDOW[index])) else {
            return Err(fields::expected_one_of(p, unseen.map(|index| WINDOW[index]).collect()));
        };
        p.bump();
        p.expect("=")?;
        slots[index].attr = Some(match WINDOW[index] {
            "pad" => parse_padding(p)?,
            "reverse" => {
                list(Type::int(1), p.integer_list()?.iter().map(|&n| (n != 0).into()).collect())
            }
            _ => list(Type::int(64), p.integer_list()?),
        });
        if !p.eat(",") {
            break;
        }
    }
    Ok(())
}

fn parse_padding(p: &mut Parser<'_>) -> Parse<Attr> {
    let rows = p.delimited("[]", |p| {
        let (at, row) = (p.range(), p.integer_list()?);
        let message = "an axis is padded by two amounts, as in `[0, 1]`";
        if row.len() == 2 { Ok(row) } else { Err(p.error(p.range_since(at), message)) }
    })?;
    let ty = Type::tensor([rows.len() as i64, 2], Type::int(64));
    Ok(Dense::from_ints(ty, rows.concat()).into())
}

fn print_window(p: &mut Printer<'_>, op: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let mut entries = Vec::new();
    for (keyword, view) in WINDOW.into_iter().zip(views) {
        let Some(attr) = &view.attr else { continue };
        let values = attr.as_ints()?;
        let list = match keyword {
            "pad" => values.chunks(2).map(|row| format!("{row:?}")).join(", "),
            "reverse" if op.name().dialect() == "stablehlo" => {
                values.iter().map(|&value| value != 0).join(", ")
            }
            _ => values.iter().join(", "),
        };
        entries.push(format!("{keyword} = [{list}]"));
    }
    p.text(&entries.join(", "));
    Some(())
}
