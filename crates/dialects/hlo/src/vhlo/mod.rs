//! VHLO, the versioned spelling of StableHLO in portable artifacts. It is read as StableHLO.

mod attrs;
mod values;

use mlir_analyzer_ir::Name;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Translation};
use mlir_analyzer_upstream::names::func;
use mlir_analyzer_upstream::syntax::func as func_syntax;

/// The ops that have a second version. No op has a third.
const REVISED: &str = "all_gather all_reduce all_to_all cbrt collective_broadcast composite cosine custom_call \
    dot_general dynamic_conv dynamic_gather exponential exponential_minus_one gather log log_plus_one \
    logistic recv rsqrt scatter send sine sqrt tan tanh";

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.extend(Translation {
        op_name,
        attrs: attrs::translate,
        custom: parse_function,
        ty: values::parse_type,
        attr: values::parse_attr,
    });
}

fn op_name(name: Name, is_in_function: bool) -> Option<Name> {
    let (stem, version) = name.mnemonic().rsplit_once("_v")?;
    let is_known =
        version == "1" || version == "2" && REVISED.split_whitespace().any(|it| it == stem);
    is_known.then(|| match stem {
        "func" => func::FUNC.into(),
        "call" => func::CALL.into(),
        "return" if is_in_function => func::RETURN.into(),
        _ => Name::new(&["stablehlo.", stem].concat()),
    })
}

/// As `func.func`, with the attributes last. No other op has a custom form.
fn parse_function(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if state.def().name != func::FUNC {
        return Err(p.error(p.op_name_range(), "this op has only the generic form"));
    }
    func_syntax::parse_header(p, state).and_then(|arguments| {
        // A declaration has braces with nothing in them.
        let is_declaration = p.at("{") && p.peek_second() == "}" && p.eat("{") && p.eat("}");
        state.regions.push(if is_declaration { p.empty_region() } else { p.region(&arguments)? });
        Ok(())
    })?;
    p.attr_dict(&mut state.attrs)
}
