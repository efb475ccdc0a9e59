//! Directives that shorten an op's signature where its types follow from one another. The last
//! argument of each is the result's type.

use mlir_analyzer_ir::{Code, Op, Type, count};
use mlir_analyzer_syntax::{Directive, Parse, Parser, Printer, Slot, View};

/// `T`, where all operands and the result have that type.
pub(super) const SAME: Directive = Directive {
    parse: |p, slots| {
        let operands = slots.len() - 1;
        let (inputs, result) = short_or_full(p, |_, ty| Ok((vec![ty; operands], ty)))?;
        deal(p, slots, inputs, result)
    },
    print: |p, op, _| print_short(p, op, |result, input| input == result),
};

/// As [`SAME`], for a list of operands and their types.
pub(super) const VARIADIC_SAME: Directive = Directive {
    parse: |p, slots| {
        let operands = slots[0].operands.len();
        let (inputs, result) = short_or_full(p, |_, ty| Ok((vec![ty; operands], ty)))?;
        (slots[1].types, slots[2].types) = (inputs, vec![result]);
        Ok(())
    },
    print: SAME.print,
};

/// The complex result's type, where the operands are its parts.
pub(super) const COMPLEX: Directive = Directive {
    parse: |p, slots| {
        let at = p.range();
        let (inputs, result) = short_or_full(p, |p, ty| match real_type(ty) {
            Some(real) => Ok((vec![real; 2], ty)),
            None => Err(p.error(p.range_since(at), "expected a tensor of complex numbers")),
        })?;
        deal(p, slots, inputs, result)
    },
    print: |p, op, _| print_short(p, op, |result, input| Some(input) == real_type(result)),
};

/// `P, T`, where the predicate has the first type and all else the second.
pub(super) const SELECT: Directive = Directive {
    parse: |p, slots| {
        let (inputs, result) = short_or_full(p, |p, predicate| {
            p.expect(",")?;
            p.ty().map(|ty| (vec![predicate, ty, ty], ty))
        })?;
        deal(p, slots, inputs, result)
    },
    print: |p, op, _| {
        let result = op.result(0)?.ty();
        match op.operand_types().skip(1).all(|input| input == result) {
            true => p.types([op.operand(0)?.ty(), result]),
            false => p.signature(op),
        }
        Some(())
    },
};

/// The tuple's type, whose members are those of the operands.
pub(super) const TUPLE: Directive = Directive {
    parse: |p, slots| {
        let (at, ty) = (p.range(), p.ty()?);
        let members = ty.as_tuple().ok_or_else(|| p.error(at, "expected a tuple type"))?;
        (slots[0].types, slots[1].types) = (members.to_vec(), vec![ty]);
        Ok(())
    },
    print: |p, _, views| print_types(p, &views[1]),
};

/// The types of the operands, which the results share.
pub(super) const PAIRWISE: Directive = Directive {
    parse: |p, slots| {
        slots[0].types = p.types()?;
        slots[1].types = slots[0].types.clone();
        Ok(())
    },
    print: |p, _, views| print_types(p, &views[0]),
};

fn real_type(complex: Type) -> Option<Type> {
    let part = complex.element().as_complex().filter(|_| complex.is_tensor());
    part.map(|part| complex.with_element(part))
}

/// The types of the operands and of the one result: from a function type, or else by `expand`.
fn short_or_full(
    p: &mut Parser<'_>,
    expand: impl FnOnce(&mut Parser<'_>, Type) -> Parse<(Vec<Type>, Type)>,
) -> Parse<(Vec<Type>, Type)> {
    if !p.at("(") {
        let ty = p.ty()?;
        return match ty.as_function() {
            Some((inputs, &[result])) => Ok((inputs.to_vec(), result)),
            _ => expand(p, ty),
        };
    }
    let at = p.range();
    match p.signature()? {
        (inputs, results) if results.len() == 1 => Ok((inputs, results[0])),
        _ => Err(p.fail(Code::Arity, p.range_since(at), "the op has exactly one result")),
    }
}

/// Gives each slot one type.
fn deal(p: &mut Parser<'_>, slots: &mut [Slot], inputs: Vec<Type>, result: Type) -> Parse<()> {
    if inputs.len() + 1 != slots.len() {
        let (operands, types) = (count(slots.len() - 1, "operand"), count(inputs.len(), "type"));
        let message = format!("the op has {operands}, but {types} for them");
        return Err(p.fail(Code::Arity, p.op_name_range(), message));
    }
    for (slot, ty) in slots.iter_mut().zip(inputs.into_iter().chain([result])) {
        slot.types.push(ty);
    }
    Ok(())
}

/// The result's type if that implies each operand's, or else the full signature.
fn print_short(p: &mut Printer<'_>, op: Op<'_>, implies: fn(Type, Type) -> bool) -> Option<()> {
    let result = op.result(0)?.ty();
    match op.operand_types().all(|input| implies(result, input)) {
        true => p.ty(result),
        false => p.signature(op),
    }
    Some(())
}

fn print_types(p: &mut Printer<'_>, view: &View<'_>) -> Option<()> {
    p.types(view.types.iter().copied());
    Some(())
}
