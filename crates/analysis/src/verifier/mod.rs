//! The verifier. For each op it checks, in order, and reports the first failure:
//!
//! 1. its place: in its block, and in the op around it;
//! 2. that its blocks end in terminators;
//! 3. its definition: the numbers and kinds of operands, results, attributes and regions;
//! 4. its traits, and the relations between its types;
//! 5. its own rules, its parent's rules for it, and those of the dialects of its attributes.
//!
//! An op that is not known, or was not parsed in full, is not checked. Nor is one whose operands
//! are already in error. Scope, dominance and the uniqueness of names are settled by linking.

mod definition;
mod structure;
mod traits;
mod whole;

use mlir_analyzer_ir::{Attr, Body, Code, Diagnostic, Dict, Name, Op, Type, checkpoint};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::{AttrOwner, Check, Fault, Surroundings, Verdict};
use mlir_analyzer_semantics::{OpInfo, Registry};
use rustc_hash::FxHashSet;

pub use self::whole::{verify_op, verify_whole};

/// `is_excused` tells the ops that have an error from an earlier stage.
pub fn verify(
    body: &Body,
    registry: &Registry,
    surroundings: &dyn Surroundings,
    is_excused: impl Fn(Op<'_>) -> bool,
) -> Vec<Diagnostic> {
    let (mut found, mut passed) = (Vec::new(), FxHashSet::default());
    for op in body.walk().filter(|&op| (op.is_exact() || op.loose().is_some()) && !is_excused(op)) {
        let verdict = match registry.info(op.name()) {
            Some(_) if !op.is_exact() => continue,
            Some(info) => {
                let signature = Signature::of(op);
                let has_passed = signature.as_ref().is_some_and(|it| passed.contains(it));
                let cx = Check { op, def: info.def(), registry, surroundings };
                known_op(&cx, info, has_passed)
                    .inspect(|()| passed.extend(signature.filter(|_| !has_passed)))
            }
            None => unknown_op(op, registry),
        };
        if let Err(Fault::Error(error)) = verdict {
            found.push(*error);
        }
    }
    found
}

/// All that the definition and the traits of an op with no regions or successors are checked on.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    name: Name,
    attrs: usize,
    operand_count: usize,
    types: [Option<Type>; 4],
}

impl Signature {
    /// `None` for an op that is unlikely to recur.
    fn of(op: Op<'_>) -> Option<Signature> {
        let operand_count = op.operand_ids().len();
        let mut types = op.operand_types().chain(op.result_types());
        let is_plain = operand_count > 0 && op.regions().len() == 0 && op.successors().len() == 0;
        let first = is_plain.then(|| std::array::from_fn(|_| types.next()))?;
        let signature = Signature {
            name: op.name(),
            attrs: op.attrs().identity(),
            operand_count,
            types: first,
        };
        types.next().is_none().then_some(signature)
    }
}

/// Goes on after a rule that could not be evaluated.
fn only_errors(verdict: Verdict) -> Verdict {
    if let Err(Fault::Unchecked) = verdict { Ok(()) } else { verdict }
}

/// `has_passed` tells that an op with the same [`Signature`] has.
fn known_op(cx: &Check<'_>, info: &OpInfo, has_passed: bool) -> Verdict {
    checkpoint();
    let parent = cx.registry.info(cx.parent_name());
    structure::place(cx, parent)?;
    if !has_passed {
        structure::blocks(cx)?;
        definition::check(cx)?;
    }
    let semantics = &info.semantics;
    if !cx.op.operand_types().chain(cx.op.result_types()).any(|ty| ty.is_opaque()) {
        if !has_passed {
            traits::check(cx, &semantics.trait_verifiers)?;
            definition::relations(cx)?;
        }
        semantics.verifiers.iter().try_for_each(|verify| only_errors(verify(cx)))?;
    }
    let as_child = parent.into_iter().flat_map(|parent| &parent.semantics.child_verifiers);
    semantics
        .opaque_verifiers
        .iter()
        .chain(as_child)
        .try_for_each(|verify| only_errors(verify(cx)))?;
    dialect_attrs(cx, AttrOwner::Op, cx.op.attrs())?;
    if info.has(Trait::Function) {
        for (list, owner) in
            [("arg_attrs", AttrOwner::Argument as fn(_) -> _), ("res_attrs", AttrOwner::Result)]
        {
            for (index, attrs) in
                cx.op.attr(list).and_then(Attr::as_array).unwrap_or_default().iter().enumerate()
            {
                attrs.as_dict().map_or(Ok(()), |attrs| dialect_attrs(cx, owner(index), attrs))?;
            }
        }
    }
    Ok(())
}

fn dialect_attrs(cx: &Check<'_>, owner: AttrOwner, attrs: &Dict) -> Verdict {
    for (name, value) in attrs.iter().filter(|(name, _)| !name.mnemonic().is_empty()) {
        if let Some(verify) = cx.registry.attr_verifier(name.dialect()) {
            only_errors(verify(cx, owner, name, value))?;
        }
    }
    Ok(())
}

fn unknown_op(op: Op<'_>, registry: &Registry) -> Verdict {
    let similar = op.is_exact().then(|| registry.similar(op.name())).flatten();
    let Some(known) = similar.or_else(|| registry.with_similar_dialect(op.name())) else {
        return Ok(());
    };
    let warning =
        Diagnostic::new(Code::MisspeltOp, op, format!("`{}` is not a known op", op.name()));
    let quote = if op.loose().is_none_or(|it| it.is_generic) { "\"" } else { "" };
    Err(warning.suggest(op, format!("{quote}{known}{quote}")).into())
}
