//! Linking: finding what a segment's imports and symbol references stand for, and checking that
//! each such value exists, has the stated type and reaches its use.

mod clashes;
mod index;
mod names;
mod reach;

use mlir_analyzer_ir::Severity;
use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Op, Use, Value, ValueId};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::verify::Lookup;
use smol_str::SmolStr;

use self::reach::{Reach, Reaches};
use crate::database::Db;
use crate::inputs::Segment;
use crate::interface::interface;
use crate::parse::{body, entry_of};
use crate::point::{Point, Site};
use crate::symbols::outer_table;

pub(crate) use self::clashes::redefinitions;
pub(crate) use self::names::{Definition, Finder, names_around};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Links {
    /// The segment that defines each import which has a definition, in the order of their ids.
    /// The value's own id is left out, since any edit before it would change that.
    pub(crate) sources: Vec<(ValueId, Segment)>,
    /// The value too, for the imports whose source is this segment or has holes.
    values: Vec<(ValueId, ValueId)>,
    /// Each reference of the interface, as the table around the segment has it.
    pub(crate) symbols: Vec<(SmolStr, Lookup)>,
    /// Each is at an operand.
    pub(crate) errors: Vec<Diagnostic<Site>>,
    /// The imports that are in error, whose users are not checked further.
    pub(crate) faulty: Vec<ValueId>,
}

impl Links {
    /// The segment that defines an import.
    pub(crate) fn source(&self, import: ValueId) -> Option<Segment> {
        entry_of(&self.sources, import)
    }
}

#[salsa::tracked]
pub(crate) fn links(db: &dyn Db, segment: Segment) -> Links {
    let _span = tracing::info_span!("links", segment = segment.number(db)).entered();
    let mut links = Links::default();
    let references = &interface(db, segment).references;
    if let Some(table) = (!references.is_empty()).then(|| outer_table(db, segment)).flatten() {
        links.symbols =
            references.iter().map(|name| (name.clone(), table.lookup(db, name))).collect();
    }
    let (mut finder, mut reaches) = (Finder::new(db, segment), Reaches::new(db));
    for import in body(db, segment).imports() {
        let definition = finder.import(import);
        links.sources.extend(definition.map(|it| (import.id(), it.segment)));
        let direct =
            definition.filter(|it| it.segment == segment || !it.segment.holes(db).is_empty());
        links.values.extend(direct.map(|it| (import.id(), it.value.id())));
        let errors = links.errors.len();
        judge(db, segment, import, definition, &mut reaches, &mut links.errors);
        links.faulty.extend((links.errors.len() > errors).then_some(import.id()));
    }
    links
}

/// What `value`, of the body of `segment`, stands for: itself, unless it is an import.
pub(crate) fn resolve<'db>(
    db: &'db dyn Db,
    segment: Segment,
    value: Value<'db>,
) -> Option<Definition<'db>> {
    if value.block().is_some() {
        return Some(Definition { segment, value });
    }
    let links = links(db, segment);
    let source = links.source(value.id())?;
    match entry_of(&links.values, value.id()) {
        Some(own) => Some(Definition { segment: source, value: body(db, source).value(own) }),
        // Asking the source alone keeps the caller from depending on the names of other segments.
        None => names::exported(db, source, value.key()),
    }
}

fn judge<'db>(
    db: &dyn Db,
    segment: Segment,
    import: Value<'db>,
    definition: Option<Definition<'db>>,
    reaches: &mut Reaches<'db>,
    errors: &mut Vec<Diagnostic<Site>>,
) {
    let (body, name, registry) = (import.body(), import.name(), db.registry());
    let at =
        |usage: Use| Site { segment, anchor: Anchor::Operand(usage.op, usage.operand as usize) };
    let uses =
        import.uses().rev().filter(|usage| is_surely_a_use(body.op(usage.op), usage.operand));
    let Some(definition) = definition else {
        // Unknown syntax may derive one name from another, as tfg does `%x.ctl` from `%x`.
        let mut uses = uses.filter(|usage| body.op(usage.op).is_exact() || !name.contains('.'));
        errors.extend(uses.next().map(|it| {
            Diagnostic::new(Code::UndefinedValue, at(it), format!("`%{name}` is not defined"))
        }));
        return;
    };
    let defined_at =
        Site { segment: definition.segment, anchor: Anchor::Value(definition.value.id()) };
    let (stated, actual) = (import.ty(), definition.value.ty());
    if !stated.may_equal(actual) {
        let message = format!("`%{name}` has the type `{actual}`, but is used as `{stated}`");
        let error = |usage| {
            Diagnostic::new(Code::TypeMismatch, at(usage), &message)
                .label(defined_at, "defined here")
        };
        // The arguments of what is defined as a function have the types that they are written with.
        let is_function = |op: Op<'_>| {
            definition.value.producer().is_none()
                && registry
                    .info(op.name())
                    .is_some_and(|it| it.def().attr("function_type").is_some())
        };
        let is_guessed = definition.value.guessed_from().is_some_and(|op| !is_function(op));
        if let Some(usage) = uses.clone().find(|usage| !is_guessed && body.op(usage.op).is_exact())
        {
            return errors.push(error(usage));
        }
        // A guess is held against the text only where a definition bears it out, and the two
        // types are so alike that one must be a slip for the other.
        let is_slip = is_vouched(definition.value, registry) && stated.is_near_miss_of(actual);
        let usage = uses
            .clone()
            .find(|usage| is_slip && body.op(usage.op).loose().is_none_or(|it| it.is_vouched));
        errors.extend(usage.map(|it| Diagnostic { severity: Severity::Warning, ..error(it) }));
    }
    for usage in uses.filter(|usage| body.op(usage.op).is_exact()) {
        let message = match reaches.check(definition, Point { segment, op: body.op(usage.op) }) {
            Reach::Reaches => continue,
            Reach::Later => format!("`%{name}` is used before it is defined"),
            Reach::OtherPath => format!("`%{name}` is not defined on every path to this use"),
            Reach::Isolated(op) => {
                format!("`%{name}` is defined outside `{op}`, which cannot use such values")
            }
        };
        errors.push(
            Diagnostic::new(Code::Dominance, at(usage), message).label(defined_at, "defined here"),
        );
    }
}

/// As [`resolve`], looking through the names that loose ops only seem to bind.
pub(crate) fn definition<'db>(
    db: &'db dyn Db,
    segment: Segment,
    value: Value<'db>,
) -> Option<Definition<'db>> {
    let outer = |&Definition { segment, value }: &Definition<'db>| {
        let loose =
            value.producer().filter(|op| *op.form() == mlir_analyzer_ir::Form::Binder)?.parent()?;
        resolve(db, segment, loose.operands().find(|it| it.key() == value.key())?)
    };
    std::iter::successors(resolve(db, segment, value), outer).last()
}

/// Whether its type is stated, or is a guess that a definition bears out.
pub(crate) fn is_vouched(value: Value<'_>, registry: &Registry) -> bool {
    value.guessed_from().is_none_or(|op| match value.producer() {
        Some(_) => op.loose().is_some_and(|it| it.is_vouched),
        None => registry.info(op.name()).is_some(),
    })
}

/// A loose op may declare a name, in a signature or for its regions, rather than use it.
fn is_surely_a_use(op: Op<'_>, operand: u32) -> bool {
    op.loose().map_or(op.is_exact(), |it| it.unsure.binary_search(&(operand as usize)).is_err())
}
