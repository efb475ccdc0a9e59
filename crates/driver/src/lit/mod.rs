//! Reading lit tests: their `RUN:` lines and FileCheck's directives. Nothing here runs a program.

mod directives;
mod ignored;
mod script;
mod shell;

pub use self::directives::{Directive, directives, lines_of};
pub use self::ignored::ignored_checks;
pub use self::script::{RunLine, Script};
pub use self::shell::{Command, Redirect};
