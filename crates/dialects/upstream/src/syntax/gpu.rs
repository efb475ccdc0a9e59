//! The tokens by which `gpu` ops wait for each other.

use mlir_analyzer_ir::{DialectValue, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::print_between;
use mlir_analyzer_syntax::{Directive, Parser};

const TOKEN: &str = "gpu.async.token";

pub(crate) fn register(hooks: &mut Hooks) {
    // `async [%a, %b]`, where each half may be absent.
    let dependencies = Directive {
        parse: |p, slots| {
            let [token, awaited] = slots else { return Err(p.give_up()) };
            if p.eat("async") {
                token.types.push(Type::dialect(DialectValue::opaque(TOKEN, TOKEN)));
            }
            if p.at("[") {
                awaited.operands = p.delimited("[]", Parser::operand)?;
            }
            Ok(())
        },
        print: |p, _, views| {
            let [token, awaited] = views else { return None };
            let is_async = !token.types.is_empty();
            p.text(if is_async { "async" } else { "" });
            if !awaited.operands.is_empty() {
                print_between(
                    p,
                    if is_async { " [" } else { "[" },
                    awaited.operands.iter().copied(),
                    "]",
                );
            }
            Some(())
        },
    };
    hooks.directive("AsyncDependencies", dependencies);
}
