//! Directives that spell an op's attributes.

use itertools::izip;
use mlir_analyzer_ir::{Attr, Name, Op};
use mlir_analyzer_syntax::{Directive, Parse, Parser, Printer, Slot, View};

use super::values;
use crate::numbers;

/// Operands, each with a comma after it.
pub(super) const LEADING_OPERANDS: Directive = Directive {
    parse: |p, slots| {
        while p.at_operand() {
            slots[0].operands.push(p.operand()?);
            p.expect(",")?;
        }
        Ok(())
    },
    print: |p, _, views| {
        p.values(views[0].operands.iter().copied());
        p.text(if views[0].operands.is_empty() { "" } else { "," });
        Some(())
    },
};

/// `e8m23`.
pub(super) const EXPONENT_MANTISSA: Directive = Directive {
    parse: |p, slots| {
        let (at, word) = (p.range(), p.keyword()?);
        let bits = |(exponent, mantissa): (&str, &str)| {
            Some([exponent.parse().ok()?, mantissa.parse().ok()?].map(Attr::i32).map(Some))
        };
        let bits = word.strip_prefix('e').and_then(|rest| rest.split_once('m')).and_then(bits);
        [slots[0].attr, slots[1].attr] =
            bits.ok_or_else(|| p.error(at, "expected numbers of bits, as in `e8m23`"))?;
        Ok(())
    },
    print: |p, _, views| {
        let bits = |index: usize| views[index].attr.as_ref()?.as_int();
        p.show(format_args!("e{}m{}", bits(0)?, bits(1)?));
        Some(())
    },
};

/// A string as `@name`.
pub(super) const CALL_TARGET: Directive = Directive {
    parse: |p, slots| {
        slots[0].attr = Some(Attr::string(p.symbol_name()?.as_str()));
        Ok(())
    },
    print: |p, _, views| {
        p.writer().symbol(views[0].attr.as_ref()?.as_str()?);
        Some(())
    },
};

/// `[start:limit, start:limit:stride]`.
pub(super) const SLICE_RANGES: Directive = Directive {
    parse: |p, slots| {
        let ranges = p.delimited("[]", |p| {
            let start = p.integer()?;
            p.expect(":")?;
            Ok([start, p.integer()?, if p.eat(":") { p.integer()? } else { 1 }])
        })?;
        for (index, slot) in slots.iter_mut().enumerate() {
            slot.attr = Some(Attr::i64_array(ranges.iter().map(|range| range[index])));
        }
        Ok(())
    },
    print: |p, _, views| {
        let list = |index: usize| views[index].attr.as_ref()?.as_ints();
        let (starts, limits, strides) = (list(0)?, list(1)?, list(2)?);
        (starts.len() == limits.len() && starts.len() == strides.len()).then_some(())?;
        p.text("[");
        p.list(izip!(starts, limits, strides), |p, (start, limit, stride)| match stride {
            1 => p.show(format_args!("{start}:{limit}")),
            _ => p.show(format_args!("{start}:{limit}:{stride}")),
        });
        p.text("]");
        Some(())
    },
};

/// `batching_dims = [0] x [0], contracting_dims = [2] x [1]`, where the first may be left out.
pub(super) const DOT_DIMENSIONS: Directive = Directive {
    parse: |p, slots| {
        let mut batch = Default::default();
        if p.at("batching_dims") {
            batch = paired_axes(p, "batching_dims")?;
            p.expect(",")?;
        }
        let lists = batch.into_iter().chain(paired_axes(p, "contracting_dims")?);
        slots[0].attr = Some(values::dot_numbers(lists));
        Ok(())
    },
    print: |p, _, views| {
        let dims = numbers::dot_dims(views[0].attr.as_ref()?)?;
        if !dims.lhs_batch.is_empty() || !dims.rhs_batch.is_empty() {
            p.show(format_args!("batching_dims = {:?} x {:?}, ", dims.lhs_batch, dims.rhs_batch));
        }
        let (lhs, rhs) = (dims.lhs_contracting, dims.rhs_contracting);
        p.show(format_args!("contracting_dims = {lhs:?} x {rhs:?}"));
        Some(())
    },
};

fn paired_axes(p: &mut Parser<'_>, keyword: &str) -> Parse<[Vec<i64>; 2]> {
    p.expect(keyword)?;
    p.expect("=")?;
    let lhs = p.integer_list()?;
    p.expect("x")?;
    Ok([lhs, p.integer_list()?])
}

/// `, precision = [HIGH, HIGH]`, and with a second argument `, algorithm = <...>`. Either may be
/// left out.
pub(super) const PRECISION: Directive =
    Directive { parse: parse_precision, print: print_precision };

fn parse_precision(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    if !p.eat(",") {
        return Ok(());
    }
    let has_algorithm = slots.len() > 1;
    if !(has_algorithm && p.at("algorithm")) {
        p.expect("precision")?;
        p.expect("=")?;
        let precision = Name::new("stablehlo.precision");
        slots[0].attr = Some(Attr::array(p.delimited("[]", |p| p.stripped_attr(precision))?));
        if !(has_algorithm && p.eat(",")) {
            return Ok(());
        }
    }
    p.expect("algorithm")?;
    p.expect("=")?;
    slots[1].attr = Some(p.stripped_attr(Name::new("stablehlo.dot_algorithm"))?);
    Ok(())
}

fn print_precision(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    if let Some(config) = &views[0].attr {
        let cases: Option<Vec<&str>> = config.as_array()?.iter().map(Attr::as_case).collect();
        p.show(format_args!(", precision = [{}]", cases?.join(", ")));
    }
    if let Some(algorithm) = views.get(1).and_then(|view| view.attr.as_ref()) {
        p.text(", algorithm = ");
        p.stripped_attr(algorithm);
    }
    Some(())
}
