//! Quantized types.

use itertools::Itertools;
use mlir_analyzer_ir::display::float_literal;
use mlir_analyzer_ir::{
    Attr, AttrKind, Code, DialectValue, Dict, FloatKind, Name, Signedness, Type,
};
use mlir_analyzer_syntax::{Parse, Parser, TextRange};

use crate::Hooks;

pub fn register(hooks: &mut Hooks) {
    hooks.ty("uniform", parse_uniform);
    hooks.ty("any", parse_any);
    hooks.ty("calibrated", parse_calibrated);
}

/// The width of an element, or of what a quantized one is stored in.
pub fn stored_width(ty: Type) -> Option<u32> {
    match ty.element().as_complex() {
        Some(part) => part.width()?.checked_mul(2),
        None => Uniform::of(ty).map_or(ty.element(), |it| it.storage).width(),
    }
}

/// The parameters of a `!quant.uniform`: a stored `q` stands for `(q - zero_point) * scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    /// Signless if the values are signed, and else unsigned.
    pub storage: Type,
    pub min: i64,
    pub max: i64,
    pub expressed: Type,
    /// With an axis, there is a scale and a zero point for each index along it; without, one.
    pub axis: Option<i64>,
    pub scales: Vec<f64>,
    pub zero_points: Vec<i64>,
}

impl Uniform {
    /// The parameters of a quantized type, or of a container's elements.
    pub fn of(ty: Type) -> Option<Uniform> {
        let value = ty.element().as_dialect().filter(|value| value.name() == "quant.uniform")?;
        let AttrKind::DenseArray { values: scales, .. } = value.param("scales")?.kind() else {
            return None;
        };
        Some(Uniform {
            storage: value.param("storage")?.as_type()?,
            min: value.param("min")?.as_int()?,
            max: value.param("max")?.as_int()?,
            expressed: value.param("expressed")?.as_type()?,
            axis: value.param("axis").and_then(Attr::as_int),
            scales: scales.iter().map(|&bits| f64::from_bits(bits as u64)).collect(),
            zero_points: value.param("zero_points")?.as_ints()?,
        })
    }

    /// The element type with these parameters.
    pub fn to_type(&self) -> Type {
        Type::dialect(self.to_value())
    }

    fn to_value(&self) -> DialectValue {
        let storage = Storage { ty: self.storage, min: self.min, max: self.max };
        let mut params = storage
            .params()
            .with("expressed", self.expressed)
            .with(
                "scales",
                Attr::dense_array(
                    Type::f64(),
                    self.scales.iter().map(|scale| scale.to_bits() as i64),
                ),
            )
            .with("zero_points", Attr::i64_array(self.zero_points.iter().copied()));
        params.extend(self.axis.map(|axis| ("axis", Attr::i64(axis))));
        let pair = |(&scale, &zero_point): (&f64, &i64)| match zero_point {
            0 => spell_float(scale),
            _ => format!("{}:{zero_point}", spell_float(scale)),
        };
        // Spelling a float is slow, and the channels of a splat all have one scale.
        let runs = self.scales.iter().zip(&self.zero_points).dedup_with_count();
        let pairs = runs.flat_map(|(count, it)| std::iter::repeat_n(pair(it), count)).join(",");
        let pairs =
            self.axis.map_or_else(|| format!(", {pairs}"), |axis| format!(":{axis}, {{{pairs}}}"));
        DialectValue::new(
            "quant.uniform",
            params,
            format!("quant.uniform<{}:{}{pairs}>", storage.spell(), self.expressed),
        )
    }
}

fn spell_float(value: f64) -> String {
    float_literal(value.to_bits().into(), FloatKind::F64)
}

struct Storage {
    ty: Type,
    min: i64,
    max: i64,
}

impl Storage {
    fn full(width: u32, is_signed: bool) -> Storage {
        match is_signed {
            true => Storage {
                ty: Type::int(width),
                min: -1 << (width - 1),
                max: (1 << (width - 1)) - 1,
            },
            false => Storage {
                ty: Type::integer(width, Signedness::Unsigned),
                min: 0,
                max: (1 << width) - 1,
            },
        }
    }

    /// `i8`, `u8` or `i8<-127:127>`.
    fn parse(p: &mut Parser<'_>) -> Parse<Storage> {
        let (start, word) = (p.range(), p.peek());
        let width =
            word.strip_prefix(['u', 's']).unwrap_or(word).trim_start_matches('i').parse::<u32>();
        let Ok(width) = width else {
            return Err(p.expected("a storage type such as `i8` or `u8`"));
        };
        p.bump();
        if !(1..=32).contains(&width) {
            return Err(invalid(p, start, "quantized values are stored in 1 to 32 bits"));
        }
        let full = Storage::full(width, !word.starts_with('u'));
        if !p.at("<") {
            return Ok(full);
        }
        let (min, max) = bounds(p, Parser::integer)?;
        if min < full.min || max > full.max || min >= max {
            return Err(invalid(
                p,
                start,
                &format!("the range must go upwards, within {} to {}", full.min, full.max),
            ));
        }
        Ok(Storage { min, max, ..full })
    }

    fn params(&self) -> Dict {
        Dict::default()
            .with("storage", self.ty)
            .with("min", Attr::i64(self.min))
            .with("max", Attr::i64(self.max))
    }

    fn spell(&self) -> String {
        let width = self.ty.width().unwrap_or(8).clamp(1, 32);
        let full = Storage::full(width, !self.ty.is_unsigned());
        let name = format!("{}{width}", if self.ty.is_unsigned() { 'u' } else { 'i' });
        if (self.min, self.max) == (full.min, full.max) {
            name
        } else {
            format!("{name}<{}:{}>", self.min, self.max)
        }
    }
}

fn invalid(p: &mut Parser<'_>, start: TextRange, message: &str) -> mlir_analyzer_syntax::Stop {
    p.fail(Code::InvalidType, p.range_since(start), message)
}

/// `<low:high>`.
fn bounds<'a, T>(p: &mut Parser<'a>, bound: fn(&mut Parser<'a>) -> Parse<T>) -> Parse<(T, T)> {
    p.expect("<")?;
    let low = bound(p)?;
    p.expect(":")?;
    let high = bound(p)?;
    p.expect(">").map(|()| (low, high))
}

fn expressed_type(p: &mut Parser<'_>) -> Parse<Type> {
    let start = p.range();
    let ty = p.ty()?;
    if ty.is_float() { Ok(ty) } else { Err(invalid(p, start, "quantized values stand for floats")) }
}

fn parse_uniform(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    // Floats as storage, and scales for blocks, are kept as they are spelled.
    let mut head = p.rest().bytes().take_while(|byte| !b",\n".contains(byte));
    if p.peek_second().starts_with('f') || head.any(|byte| byte == b'{') {
        return Ok(DialectValue::opaque(name, format!("{name}{}", p.balanced_text()?)));
    }
    p.expect("<")?;
    let Storage { ty: storage, min, max } = Storage::parse(p)?;
    p.expect(":")?;
    let (expressed, start) = (expressed_type(p)?, p.range());
    let axis = if p.eat(":") { Some(p.integer()?) } else { None };
    if axis.is_some_and(|axis| axis < 0) {
        return Err(invalid(p, start, "the quantized axis cannot be negative"));
    }
    p.expect(",")?;
    let pair = |p: &mut Parser<'_>| {
        let (start, scale) = (p.range(), p.float()?);
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(invalid(p, start, "a scale is positive and finite"));
        }
        Ok((scale, if p.eat(":") { p.integer()? } else { 0 }))
    };
    let pairs = if axis.is_some() { p.delimited("{}", pair)? } else { vec![pair(p)?] };
    p.expect(">")?;
    let (scales, zero_points) = pairs.into_iter().unzip();
    Ok(Uniform { storage, min, max, expressed, axis, scales, zero_points }.to_value())
}

fn parse_any(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    let storage = Storage::parse(p)?;
    let expressed = if p.eat(":") { Some(expressed_type(p)?) } else { None };
    p.expect(">")?;
    let mut params = storage.params();
    params.extend(expressed.map(|ty| ("expressed", ty.into())));
    let expressed = expressed.map_or(String::new(), |ty| format!(":{ty}"));
    Ok(DialectValue::new(name, params, format!("{name}<{}{expressed}>", storage.spell())))
}

fn parse_calibrated(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    let (expressed, start) = (expressed_type(p)?, p.range());
    let (min, max) = bounds(p, Parser::float)?;
    if min >= max {
        return Err(invalid(p, start, "the range must go upwards"));
    }
    p.expect(">")?;
    let [low, high] = [min, max].map(|bound| Attr::float(bound, Type::f64()));
    let params = Dict::default().with("expressed", expressed).with("min", low).with("max", high);
    Ok(DialectValue::new(
        name,
        params,
        format!("{name}<{expressed}<{}:{}>>", spell_float(min), spell_float(max)),
    ))
}
