//! The code that a dialect adds to its definitions, registered under the names of its ops.

use mlir_analyzer_ir::{Name, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{
    Directive, InferResults, NameArgument, NameResults, ParseOp, ParseValue, PrintOp, SyntaxHooks,
};

use crate::shape;
use crate::verify::{Verify, VerifyAttr};

/// Op mnemonics with spaces between them, or `*` for every op of the dialect.
type Ops = &'static str;

#[derive(Clone, Copy)]
enum Hook {
    Syntax(ParseOp, PrintOp),
    Upgrade(ParseOp),
    InferResults(InferResults),
    NameResults(NameResults),
    NameArgument(NameArgument),
    Verify(Verify),
    VerifyOpaque(Verify),
    VerifyChild(Verify),
    Lenient,
    Shape(shape::Rule),
    Products(shape::Products),
    PureIf(fn(Op<'_>) -> bool),
}

#[derive(Default)]
pub(crate) struct Hooks {
    ops: Vec<(Ops, Hook)>,
    pub(crate) traits: Vec<(Trait, Verify)>,
    pub(crate) attr_verifier: Option<VerifyAttr>,
    pub(crate) directives: Vec<(Name, Directive)>,
    pub(crate) types: Vec<(&'static str, ParseValue)>,
    pub(crate) attrs: Vec<(&'static str, ParseValue)>,
}

/// The code for one op, beyond its syntax.
#[derive(Debug, Default)]
pub struct Semantics {
    /// They run in order, once the op meets its definition and if none of its types is opaque.
    pub verifiers: Vec<Verify>,
    /// The same, whatever its types.
    pub opaque_verifiers: Vec<Verify>,
    /// They run on each op directly inside it.
    pub child_verifiers: Vec<Verify>,
    /// The traits that its dialect checks in its own way.
    pub trait_verifiers: Vec<(Trait, Verify)>,
    /// Whether the shape rule finds faults in written types that the verifiers let pass.
    pub has_lenient_verifier: bool,
    pub shape: Option<shape::Rule>,
    pub products: Option<shape::Products>,
    /// For an op that says itself whether it has effects.
    pub pure_if: Option<fn(Op<'_>) -> bool>,
}

impl Hooks {
    /// Custom syntax, in place of the definition's format.
    pub(crate) fn syntax(&mut self, ops: Ops, parse: ParseOp, print: PrintOp) {
        self.ops.push((ops, Hook::Syntax(parse, print)));
    }

    /// Runs after either form is parsed, to bring older spellings up to date.
    pub(crate) fn upgrade(&mut self, ops: Ops, upgrade: ParseOp) {
        self.ops.push((ops, Hook::Upgrade(upgrade)));
    }

    /// The result types, for a format that writes none.
    pub(crate) fn infer_results(&mut self, ops: Ops, infer: InferResults) {
        self.ops.push((ops, Hook::InferResults(infer)));
    }

    pub(crate) fn name_results(&mut self, ops: Ops, name: NameResults) {
        self.ops.push((ops, Hook::NameResults(name)));
    }

    pub(crate) fn name_argument(&mut self, ops: Ops, name: NameArgument) {
        self.ops.push((ops, Hook::NameArgument(name)));
    }

    /// A rule of these ops. An op may have several, and the first that fails is reported.
    pub(crate) fn verify(&mut self, ops: Ops, verify: Verify) {
        self.ops.push((ops, Hook::Verify(verify)));
    }

    /// A rule that is sound for opaque types too, since it compares them with `may_equal`.
    pub(crate) fn verify_opaque(&mut self, ops: Ops, verify: Verify) {
        self.ops.push((ops, Hook::VerifyOpaque(verify)));
    }

    /// A rule for each known op directly inside these ops, which may be in another segment.
    pub(crate) fn verify_child(&mut self, ops: Ops, verify: Verify) {
        self.ops.push((ops, Hook::VerifyChild(verify)));
    }

    /// How this dialect checks a trait, in place of the general rule if there is one.
    pub(crate) fn verify_trait(&mut self, which: Trait, verify: Verify) {
        self.traits.push((which, verify));
    }

    /// A rule for the attributes named `dialect.*` on known ops, and on their arguments and results.
    pub(crate) fn verify_attr(&mut self, verify: VerifyAttr) {
        self.attr_verifier = Some(verify);
    }

    /// These ops load with shapes at which they fail when run, so their shape rules always look.
    pub(crate) fn lenient(&mut self, ops: Ops) {
        self.ops.push((ops, Hook::Lenient));
    }

    pub(crate) fn shape(&mut self, ops: Ops, rule: shape::Rule) {
        self.ops.push((ops, Hook::Shape(rule)));
    }

    /// A table of [`Hooks::shape`].
    pub(crate) fn shapes(&mut self, rules: &[(Ops, shape::Rule)]) {
        rules.iter().for_each(|&(ops, rule)| self.shape(ops, rule));
    }

    /// How many multiply-adds these ops take.
    pub(crate) fn products(&mut self, ops: Ops, count: shape::Products) {
        self.ops.push((ops, Hook::Products(count)));
    }

    pub(crate) fn pure_if(&mut self, ops: Ops, condition: fn(Op<'_>) -> bool) {
        self.ops.push((ops, Hook::PureIf(condition)));
    }

    /// The code for `custom<name>`. Those of the builtin dialect serve every dialect.
    pub(crate) fn directive(&mut self, name: &str, directive: Directive) {
        self.directives.push((name.into(), directive));
    }

    /// The syntax of the types with these mnemonics; with `*`, of all that have no other.
    pub(crate) fn ty(&mut self, mnemonics: &'static str, parse: ParseValue) {
        self.types.extend(mnemonics.split_whitespace().map(|mnemonic| (mnemonic, parse)));
    }

    /// The syntax of the attributes with these mnemonics, or with `*` as for types. Enumerations need none.
    pub(crate) fn attr(&mut self, mnemonics: &'static str, parse: ParseValue) {
        self.attrs.extend(mnemonics.split_whitespace().map(|mnemonic| (mnemonic, parse)));
    }

    /// Of two hooks that fill one place, the later holds.
    pub(crate) fn of(&self, mnemonic: &str) -> (SyntaxHooks, Semantics) {
        let (mut syntax, mut semantics) = (SyntaxHooks::default(), Semantics::default());
        let applies = |ops: &str| {
            ops == "*" || ops.contains(mnemonic) && ops.split_whitespace().any(|op| op == mnemonic)
        };
        for &(_, hook) in self.ops.iter().filter(|(ops, _)| applies(ops)) {
            match hook {
                Hook::Syntax(parse, print) => syntax.custom = Some((parse, print)),
                Hook::Upgrade(upgrade) => syntax.upgrades.push(upgrade),
                Hook::InferResults(infer) => syntax.infer_results = Some(infer),
                Hook::NameResults(name) => syntax.name_results = Some(name),
                Hook::NameArgument(name) => syntax.name_argument = Some(name),
                Hook::Verify(verify) => semantics.verifiers.push(verify),
                Hook::VerifyOpaque(verify) => semantics.opaque_verifiers.push(verify),
                Hook::VerifyChild(verify) => semantics.child_verifiers.push(verify),
                Hook::Lenient => semantics.has_lenient_verifier = true,
                Hook::Shape(rule) => semantics.shape = Some(rule),
                Hook::PureIf(condition) => semantics.pure_if = Some(condition),
                Hook::Products(count) => semantics.products = Some(count),
            }
        }
        (syntax, semantics)
    }

    #[cfg(test)]
    pub(crate) fn op_names(&self) -> impl Iterator<Item = &str> {
        self.ops.iter().flat_map(|(ops, _)| ops.split_whitespace()).filter(|&name| name != "*")
    }
}
