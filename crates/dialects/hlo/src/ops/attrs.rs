//! The attributes named `mhlo.*` that functions and their arguments carry.

use mlir_analyzer_ir::{Attr, Code, Name, Type};
use mlir_analyzer_semantics::verify::{AttrOwner, Check, OrUnchecked, Verdict, signature};
use mlir_analyzer_semantics::{Hooks, ensure};

use super::calls::part;
use super::types::require_compatible;
use crate::numbers;

pub(crate) fn register(rows: &mut Hooks) {
    rows.verify_attr(|cx, owner, name, value| match owner {
        _ if value.as_dialect().is_some_and(|it| it.name() == "mhlo.result_alias") => {
            result_alias(cx, owner, name, value)
        }
        AttrOwner::Argument(index) if name == "mhlo.parameter_replication" => {
            parameter_replication(cx, index, value)
        }
        _ => Ok(()),
    });
}

fn result_alias(cx: &Check<'_>, owner: AttrOwner, name: Name, alias: &Attr) -> Verdict {
    let signature = signature(cx.op);
    ensure!(cx, signature.is_some(), Code::InvalidAttribute, "`{name}` is only for functions");
    let (Some((inputs, results)), AttrOwner::Argument(index)) = (signature, owner) else {
        return Ok(());
    };
    let path = |field| numbers::list(alias, field).or_unchecked();
    let (from, to) = (path("tuple_indices")?, path("result_index")?);
    let argument = part(*inputs.get(index).or_unchecked()?, &from);
    let result = part(Type::tuple(results), &to);
    ensure!(
        cx,
        argument.is_some(),
        Code::InvalidAttribute,
        "`{name}` names {from:?}, which is no part of argument {index}"
    );
    ensure!(
        cx,
        result.is_some(),
        Code::InvalidAttribute,
        "`{name}` names {to:?}, which is no part of the results"
    );
    require_compatible(
        cx.op,
        "the aliased result",
        result.or_unchecked()?,
        argument.or_unchecked()?,
    )
}

fn leaves(ty: Type) -> usize {
    let members = |members: &[Type]| members.iter().map(|&member| leaves(member)).sum();
    ty.as_tuple().map_or(1, |all| mlir_analyzer_ir::with_stack(|| members(all)))
}

fn parameter_replication(cx: &Check<'_>, index: usize, value: &Attr) -> Verdict {
    let buffers =
        leaves(*signature(cx.op).and_then(|(inputs, _)| inputs.get(index)).or_unchecked()?);
    let flags = value.as_array().map(<[Attr]>::len);
    ensure!(
        cx,
        flags.is_some_and(|flags| flags <= 1 || flags == buffers),
        Code::InvalidAttribute,
        "`mhlo.parameter_replication` must list one flag, or one for each of the argument's {buffers} tensors"
    );
    Ok(())
}
