//! The code that a dialect adds to its definitions: a row for each op, or for ops that are alike.

use std::any::Any;
use std::sync::Arc;

use mlir_analyzer_ir::{Name, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{
    Directive, InferResults, NameArgument, NameResults, ParseOp, ParseValue, PrintOp, SyntaxHooks,
};

use crate::shape;
use crate::verify::{Verify, VerifyAttr};

/// What a crate above this one attaches, such as a kernel or a fold. It finds that again by its type.
type Extension = Arc<dyn Any + Send + Sync>;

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
    WrapsResults,
    Shape(shape::Rule),
    Products(shape::Products),
    PureIf(fn(Op<'_>) -> bool),
    Extension(Extension),
}

#[derive(Default)]
pub struct Hooks {
    rows: Vec<Row>,
    pub(crate) extensions: Vec<Extension>,
    pub(crate) traits: Vec<(Trait, Verify)>,
    pub(crate) attr_verifier: Option<VerifyAttr>,
    pub(crate) directives: Vec<(Name, Directive)>,
    pub(crate) types: Vec<(&'static str, ParseValue)>,
    pub(crate) attrs: Vec<(&'static str, ParseValue)>,
}

/// The code for some ops. The interpreter and the rewriter add methods of their own.
pub struct Row {
    /// Names or bare mnemonics; none for every op.
    ops: &'static [&'static str],
    hooks: Vec<Hook>,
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
    pub wraps_results: bool,
    pub shape: Option<shape::Rule>,
    pub products: Option<shape::Products>,
    /// For an op that says itself whether it has effects.
    pub pure_if: Option<fn(Op<'_>) -> bool>,
    extensions: Vec<Extension>,
}

impl Semantics {
    /// The extensions of one type. Those of the op's own row come before those for every op.
    pub fn all<T: Any>(&self) -> impl Iterator<Item = &T> {
        self.extensions.iter().filter_map(|it| it.downcast_ref())
    }
}

impl Row {
    fn with(&mut self, hook: Hook) -> &mut Row {
        self.hooks.push(hook);
        self
    }

    /// Custom syntax, in place of the definition's format.
    pub fn syntax(&mut self, parse: ParseOp, print: PrintOp) -> &mut Row {
        self.with(Hook::Syntax(parse, print))
    }

    /// Runs after either form is parsed, to bring older spellings up to date.
    pub fn upgrade(&mut self, upgrade: ParseOp) -> &mut Row {
        self.with(Hook::Upgrade(upgrade))
    }

    /// The result types, for a format that writes none.
    pub fn infer_results(&mut self, infer: InferResults) -> &mut Row {
        self.with(Hook::InferResults(infer))
    }

    pub fn name_results(&mut self, name: NameResults) -> &mut Row {
        self.with(Hook::NameResults(name))
    }

    pub fn name_argument(&mut self, name: NameArgument) -> &mut Row {
        self.with(Hook::NameArgument(name))
    }

    /// An op may have several rules, and the first that fails is reported.
    pub fn verify(&mut self, verify: Verify) -> &mut Row {
        self.with(Hook::Verify(verify))
    }

    /// A rule that is sound for opaque types too, since it compares them with `may_equal`.
    pub fn verify_opaque(&mut self, verify: Verify) -> &mut Row {
        self.with(Hook::VerifyOpaque(verify))
    }

    /// A rule for each known op directly inside the op, which may be in another segment.
    pub fn verify_child(&mut self, verify: Verify) -> &mut Row {
        self.with(Hook::VerifyChild(verify))
    }

    /// The op loads with shapes at which it fails when run, so its shape rule always looks.
    pub fn lenient(&mut self) -> &mut Row {
        self.with(Hook::Lenient)
    }

    /// Its first results are the operands of whichever of its regions' ends is reached.
    pub fn wraps_results(&mut self) -> &mut Row {
        self.with(Hook::WrapsResults)
    }

    pub fn shape(&mut self, rule: shape::Rule) -> &mut Row {
        self.with(Hook::Shape(rule))
    }

    /// Its cost: how many multiply-adds it takes.
    pub fn products(&mut self, count: shape::Products) -> &mut Row {
        self.with(Hook::Products(count))
    }

    pub fn pure_if(&mut self, condition: fn(Op<'_>) -> bool) -> &mut Row {
        self.with(Hook::PureIf(condition))
    }

    pub fn extend(&mut self, extension: impl Any + Send + Sync) -> &mut Row {
        self.with(Hook::Extension(Arc::new(extension)))
    }
}

impl Hooks {
    pub fn row(&mut self, ops: &'static [&'static str]) -> &mut Row {
        self.rows.push_mut(Row { ops, hooks: Vec::new() })
    }

    /// The row for all of the dialect. Where an op has room for one hook, that of its own row holds.
    pub fn every_op(&mut self) -> &mut Row {
        self.row(&[])
    }

    /// Something that holds for the dialect as a whole, whether an op is known or not.
    pub fn extend(&mut self, extension: impl Any + Send + Sync) {
        self.extensions.push(Arc::new(extension));
    }

    /// How this dialect checks a trait, in place of the general rule if there is one.
    pub fn verify_trait(&mut self, which: Trait, verify: Verify) {
        self.traits.push((which, verify));
    }

    /// A rule for the attributes named `dialect.*` on known ops, and on their arguments and results.
    pub fn verify_attr(&mut self, verify: VerifyAttr) {
        self.attr_verifier = Some(verify);
    }

    /// The code for `custom<name>`. Those of the builtin dialect serve every dialect.
    pub fn directive(&mut self, name: &str, directive: Directive) {
        self.directives.push((name.into(), directive));
    }

    /// The syntax of the types with these mnemonics; with `*`, of all that have no other.
    pub fn ty(&mut self, mnemonics: &'static str, parse: ParseValue) {
        self.types.extend(mnemonics.split_whitespace().map(|mnemonic| (mnemonic, parse)));
    }

    /// The syntax of the attributes with these mnemonics, or with `*` as for types. Enumerations need none.
    pub fn attr(&mut self, mnemonics: &'static str, parse: ParseValue) {
        self.attrs.extend(mnemonics.split_whitespace().map(|mnemonic| (mnemonic, parse)));
    }

    /// What still holds when a user's definitions replace the bundled ones: how ops run and fold.
    pub(crate) fn without_rules(mut self) -> Hooks {
        for row in &mut self.rows {
            row.hooks.retain(|hook| matches!(hook, Hook::Extension(_)));
        }
        Hooks { rows: self.rows, extensions: self.extensions, ..Hooks::default() }
    }

    /// What still holds for a project's own version of a bundled dialect, whatever it makes of the ops.
    pub(crate) fn without_rows(self) -> Hooks {
        Hooks { rows: Vec::new(), ..self }
    }

    pub(crate) fn of(&self, name: Name) -> (SyntaxHooks, Semantics) {
        let (mut syntax, mut semantics) = (SyntaxHooks::default(), Semantics::default());
        let names_it = |op: &&str| name == *op || *op == name.mnemonic();
        let mut general = Vec::new();
        for row in self.rows.iter().filter(|row| row.ops.is_empty() || row.ops.iter().any(names_it))
        {
            for hook in &row.hooks {
                match *hook {
                    Hook::Syntax(parse, print) => syntax.custom = Some((parse, print)),
                    Hook::Upgrade(upgrade) => syntax.upgrades.push(upgrade),
                    Hook::InferResults(infer) => syntax.infer_results = Some(infer),
                    Hook::NameResults(name) => syntax.name_results = Some(name),
                    Hook::NameArgument(name) => syntax.name_argument = Some(name),
                    Hook::Verify(verify) => semantics.verifiers.push(verify),
                    Hook::VerifyOpaque(verify) => semantics.opaque_verifiers.push(verify),
                    Hook::VerifyChild(verify) => semantics.child_verifiers.push(verify),
                    Hook::WrapsResults => semantics.wraps_results = true,
                    Hook::Lenient => semantics.has_lenient_verifier = true,
                    Hook::Shape(rule) if row.ops.is_empty() => {
                        _ = semantics.shape.get_or_insert(rule)
                    }
                    Hook::Shape(rule) => semantics.shape = Some(rule),
                    Hook::PureIf(condition) => semantics.pure_if = Some(condition),
                    Hook::Products(count) => semantics.products = Some(count),
                    Hook::Extension(ref it) if row.ops.is_empty() => general.push(it.clone()),
                    Hook::Extension(ref it) => semantics.extensions.push(it.clone()),
                }
            }
        }
        semantics.extensions.extend(general);
        (syntax, semantics)
    }
}
