//! MLIR's text: lexer, parser with recovery, lossless tree and printer. Knows no salsa.

mod aliases;
mod grammar;
mod kind;
mod landmarks;
mod lexer;
mod outline;
mod parser;
mod printer;
mod source_map;
mod tree;

use mlir_analyzer_ir::{Body, Diagnostic};

pub use rowan::{TextRange, TextSize};

pub use self::aliases::{Alias, AliasSource, AliasTable, AliasValue, Aliases, alias_sources};
pub use self::grammar::{
    Directive, Grammar, InferResults, NameArgument, NameResults, OpSyntax, ParseOp, ParseValue,
    PrintOp, Slot, SyntaxHooks, Translation, ValueSyntax, View,
};
pub use self::kind::{Mlir, SyntaxKind, SyntaxNode, SyntaxToken, previous_token};
pub use self::lexer::comment_start;
pub use self::outline::{Grain, Outline, Repair, Repaired, SegmentOutline, Spacing};
pub use self::parser::{
    AliasDefinition, Argument, Context, OpState, Operand, Parse, Parsed, Parser, Resource, Source,
    Stop, parse_fragment,
};
pub use self::printer::{
    Excerpt, Locations, PrintOptions, Printed, Printer, RegionStyle, is_one_module,
    print_as_source, print_excerpt, print_module, print_ops,
};
pub use self::source_map::SourceMap;

/// Parses a whole text in one piece, and binds the values that it uses by their names.
pub fn parse_module(text: &str, grammar: &dyn Grammar) -> (Body, Vec<Diagnostic<TextRange>>) {
    let outline = Outline::new(text, Grain::Uncut, false);
    let aliases = AliasTable::new(&alias_sources(text), grammar);
    let (text, repairs, context) = (text.into(), &outline.segments[0].repairs, Context::default());
    let parsed =
        Source { text: &text, holes: &[], repairs, context, grammar, aliases: &aliases }.parse();
    let mut body = std::sync::Arc::unwrap_or_clone(parsed.body);
    body.bind_imports();
    (body, parsed.diagnostics)
}
