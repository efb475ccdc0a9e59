//! The rules of the ops that stablehlo and mhlo share. Their shapes are checked by running the
//! shape rules on the written types.

mod calls;
mod collective;
mod control;
mod elements;
mod linear;
mod quantized;
mod reducers;
mod shapes;
mod types;

pub(crate) use self::calls::{output_aliases, part};
pub(crate) use self::control::{body_of, scan};
pub(crate) use self::elements::{all_elements, operand_element, result_element, top_k};
pub(crate) use self::linear::precision_config;
pub(crate) use self::shapes::constant_shape;
pub(crate) use self::types::{require_compatible, require_results, same_types};
use crate::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    // A call that gives nothing is there for its effect, whatever it says.
    hooks.pure_if("custom_call", |call| {
        let says_so = call.attr("has_side_effect").is_none_or(|it| it.as_bool() == Some(false));
        says_so && call.results().len() > 0
    });
    quantized::register(hooks);
    types::register(hooks);
    elements::register(hooks);
    // A reducer's operands must pair up before their shapes mean anything.
    reducers::register(hooks);
    shapes::register(hooks);
    linear::register(hooks);
    control::register(hooks);
    collective::register(hooks);
    calls::register(hooks);
}
