//! The printer, which gives the same bytes as MLIR's.

mod aliases;
mod excerpt;
mod format;
mod names;
mod parts;
mod unique;

use mlir_analyzer_ir::Loose;
use mlir_analyzer_ir::Type;
use mlir_analyzer_ir::display::Style;
use mlir_analyzer_ir::display::Writer;
use mlir_analyzer_ir::{
    Attr, Block, Body, Form, Fragment, Location, Name, Op, Region, checkpoint, with_stack,
};
use mlir_analyzer_schema::{OpDef, Presence, Syntax, Trait};
use rustc_hash::FxHashMap;

use self::aliases::AliasNames;
use self::names::Names;
use crate::Grammar;

pub use self::aliases::Locations;
pub use self::excerpt::{Excerpt, print_excerpt};
pub use self::parts::RegionStyle;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PrintOptions {
    pub generic: bool,
    /// Show locations.
    pub debug_info: bool,
    /// Use no aliases.
    pub local_scope: bool,
    /// Leave out constants with more elements than this.
    pub elision_limit: Option<usize>,
    /// Leave out resources whose text is longer than this.
    pub resource_limit: Option<usize>,
    /// Call values and blocks what the source called them.
    pub keep_names: bool,
}

/// A printed program, without its resource section.
#[derive(Debug)]
pub struct Printed {
    pub text: String,
    /// The keys of the resources that it may use, each with its place in their order.
    pub resources: FxHashMap<String, usize>,
}

pub struct Printer<'a> {
    grammar: &'a dyn Grammar,
    options: PrintOptions,
    names: &'a Names,
    aliases: AliasNames<'a>,
    out: String,
    indent: usize,
    default_dialect: &'static str,
    /// Set while an excerpt is printed.
    lines: Option<excerpt::Lines>,
}

/// Whether a text with these ops implies no module around them.
pub fn is_one_module(body: &Body) -> bool {
    let top = body.top();
    top.first() == top.last() && top.first().is_some_and(|op| op.is("builtin.module"))
}

/// Prints the ops of `body` as a module, adding one around them if they are not one already.
pub fn print_module(
    body: &Body,
    grammar: &dyn Grammar,
    options: PrintOptions,
    locations: Locations<'_>,
) -> Printed {
    if is_one_module(body) {
        return print(body, grammar, options, Some(locations), |printer| {
            printer.top_ops(body.top())
        });
    }
    let (open, close) = match (options.generic, body.top().first()) {
        (false, _) => ("module {\n", "}\n"),
        (true, Some(_)) => ("\"builtin.module\"() ({\n", "}) : () -> ()\n"),
        (true, None) => ("\"builtin.module\"() ({\n^bb0:\n", "}) : () -> ()\n"),
    };
    print(body, grammar, options, Some(locations), |printer| {
        printer.text(open);
        printer.indented(|printer| printer.top_ops(body.top()));
        printer.text(close);
    })
}

/// Prints the ops of `body` with nothing around them.
pub fn print_ops(body: &Body, grammar: &dyn Grammar, options: PrintOptions) -> Printed {
    print(body, grammar, options, Some(&|_| None), |printer| printer.top_ops(body.top()))
}

/// The same for a text in which the body's locations and weights keep their names.
pub fn print_as_source(body: &Body, grammar: &dyn Grammar, options: PrintOptions) -> Printed {
    print(body, grammar, options, None, |printer| printer.top_ops(body.top()))
}

fn print(
    body: &Body,
    grammar: &dyn Grammar,
    mut options: PrintOptions,
    locations: Option<Locations<'_>>,
    print: impl Fn(&mut Printer<'_>),
) -> Printed {
    // Loose text may bind names in ways that we cannot follow, so none can be changed.
    let may_bind =
        |op: Op<'_>| op.regions().len() > 0 || op.operands().any(|it| it.block().is_none());
    options.keep_names |= body.walk().any(|op| !op.is_exact() && may_bind(op));
    let names = Names::new(body, grammar, options, &|_| false);
    let aliases = AliasNames::new(options, locations);
    let mut printer = Printer {
        grammar,
        options,
        names: &names,
        aliases,
        out: String::new(),
        indent: 0,
        default_dialect: "builtin",
        lines: None,
    };
    print(&mut printer);
    if printer.aliases.settle() {
        printer.out.clear();
        print(&mut printer);
    }
    let (before, after) = printer.aliases.definitions();
    printer.out.insert_str(0, &before);
    printer.out.push_str(&after);
    Printed { text: printer.out, resources: printer.aliases.resources }
}

impl<'a> Printer<'a> {
    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Writes types, attributes, strings and symbols, with aliases where they have them.
    pub fn writer(&mut self) -> Writer<'_> {
        Writer::new(&mut self.out, &mut self.aliases)
    }

    /// Starts a line at the op's indentation.
    pub fn newline(&mut self) {
        self.out.push('\n');
        self.pad();
    }

    /// Runs `print` with lines two columns further in.
    pub fn indented<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        self.indent += 2;
        let printed = print(self);
        self.indent -= 2;
        printed
    }

    fn pad(&mut self) {
        self.out.extend(std::iter::repeat_n(' ', self.indent));
    }

    /// The definition of `op`, if it has one.
    pub fn def(&self, op: Op<'_>) -> Option<&'a OpDef> {
        self.grammar.op(op.name()).map(|syntax| &syntax.def)
    }

    fn top_ops(&mut self, block: Block<'_>) {
        block.ops().for_each(|op| self.statement(op));
    }

    fn statement(&mut self, op: Op<'_>) {
        if matches!(op.form(), Form::Binder | Form::Hole(_)) {
            return;
        }
        if self.options.debug_info {
            self.note_location(&location_of(op.location()), true);
        }
        let start = self.out.len();
        self.pad();
        self.names.write_results(&mut self.out, op);
        self.op(op);
        self.location(op.location(), true);
        self.out.push('\n');
        if let Some(lines) = &mut self.lines {
            lines.add(op.id(), start..self.out.len());
        }
    }

    /// An op without its results and its location, in custom syntax if it has one.
    pub fn op(&mut self, op: Op<'_>) {
        checkpoint();
        let start = self.out.len();
        if let Some(loose) = op.loose() {
            return self.loose_op(op, loose);
        }
        // The generic form would have to state a type that only the dialect's code can infer.
        let is_typed = || !op.operand_types().chain(op.result_types()).any(Type::is_unknown);
        if self.options.generic && is_typed() || self.custom_op(op).is_none() {
            self.out.truncate(start);
            self.lines.iter_mut().for_each(|lines| lines.truncate(start));
            self.generic_op(op);
        }
    }

    fn custom_op(&mut self, op: Op<'_>) -> Option<()> {
        let syntax = self.grammar.op(op.name())?;
        let is_short =
            op.name().dialect() == self.default_dialect && !op.name().mnemonic().contains('.');
        self.text(if is_short { op.name().mnemonic() } else { op.name().as_str() });
        match syntax.hooks.custom {
            Some((_, print)) => print(self, op),
            None => self.format(op),
        }
    }

    /// Prints what follows the op's name by the format in its definition.
    pub fn format(&mut self, op: Op<'_>) -> Option<()> {
        let syntax = self.grammar.op(op.name())?;
        let Syntax::Format(elements) = &syntax.def.syntax else { return None };
        format::print(self, op, syntax, elements)
    }

    fn loose_op(&mut self, op: Op<'_>, loose: &Loose) {
        match loose.is_generic {
            true => self.writer().string(op.name().as_bytes()),
            false => self.text(&op.name()),
        }
        for fragment in &loose.fragments {
            match fragment {
                Fragment::Constant(_, count)
                    if self.options.elision_limit.is_some_and(|most| *count > most) =>
                {
                    self.text("dense_resource<__elided__>")
                }
                Fragment::Constant(text, _) => self.text(text),
                Fragment::Alias(name, _) if self.lines.is_some() => self.text(name),
                Fragment::Alias(_, attr) => {
                    let aliased =
                        attr.as_dialect().map(|value| value.clone().with_alias("#attr").into());
                    self.attr(aliased.as_ref().unwrap_or(attr));
                }
                Fragment::Text(text) => {
                    let next_line = format!("\n{}", " ".repeat(self.indent + 4));
                    self.writer().verbatim(&text.replace('\n', &next_line));
                }
                Fragment::Operand(index) => {
                    op.operand(*index).into_iter().for_each(|value| self.value(value))
                }
                Fragment::Successor(index) => {
                    op.successors().nth(*index).into_iter().for_each(|it| self.successor(it))
                }
                Fragment::Region(index) => {
                    let style = if loose.is_function && *index == 0 {
                        RegionStyle::BODY
                    } else {
                        RegionStyle::GENERIC
                    };
                    op.region(*index).into_iter().for_each(|it| self.region(it, style))
                }
            }
        }
    }

    /// An op without its results and its location, in the generic form.
    pub fn generic_op(&mut self, op: Op<'_>) {
        self.writer().string(op.name().as_bytes());
        self.generic_syntax(op);
    }

    /// What follows an op's name in the generic form.
    pub fn generic_syntax(&mut self, op: Op<'_>) {
        self.text("(");
        self.values(op.operands());
        self.text(")");
        if op.successors().len() > 0 {
            self.text("[");
            self.list(op.successors(), Printer::successor);
            self.text("]");
        }
        // MLIR numbers aliases as it meets them in regions, then types, then attributes.
        let properties_at = self.out.len();
        if op.regions().len() > 0 {
            self.text(" (");
            self.list(op.regions(), |printer, region| printer.region(region, RegionStyle::GENERIC));
            self.text(")");
        }
        let attrs_at = self.out.len();
        self.text(" : ");
        self.signature(op);
        let def = self.def(op);
        let attrs = all_attrs(op, def);
        attrs.iter().for_each(|(_, attr)| self.aliases.note(attr));
        let is_property = |name: Name| {
            def.is_some_and(|def| def.is_inherent(&name) && !def.traits.has(Trait::NoProperties))
        };
        let (properties, attrs): (Vec<_>, Vec<_>) =
            attrs.into_iter().partition(|&(name, _)| is_property(name));
        self.insert(attrs_at, |printer| printer.dict(" ", attrs, ""));
        self.insert(properties_at, |printer| match op.properties() {
            Some(written) => {
                printer.text(" <");
                printer.attr(written);
                printer.text(">");
            }
            None => printer.dict(" <", properties, ">"),
        });
    }

    fn insert(&mut self, at: usize, print: impl FnOnce(&mut Self)) {
        let end = self.out.len();
        print(self);
        if self.out.len() > end {
            let inserted = self.out.split_off(end);
            self.out.insert_str(at, &inserted);
            self.lines.iter_mut().for_each(|lines| lines.shift(at, inserted.len()));
        }
    }

    /// `{ ... }`.
    pub fn region(&mut self, region: Region<'_>, style: RegionStyle) {
        self.text("{\n");
        let default_dialect = region.parent().and_then(|op| self.def(op)?.default_dialect);
        let outer =
            std::mem::replace(&mut self.default_dialect, default_dialect.map_or("", Name::as_str));
        let mut predecessors = FxHashMap::<_, Vec<_>>::default();
        for block in region.blocks() {
            for next in block.successors() {
                predecessors.entry(next.id()).or_default().push(block);
            }
        }
        for (index, block) in region.blocks().enumerate() {
            let is_needed = style.entry_arguments && block.arguments().len() > 0
                || style.empty_block && block.ops().all(|op| *op.form() == Form::Binder);
            if index > 0 || is_needed || predecessors.contains_key(&block.id()) {
                self.block_header(block, predecessors.get(&block.id()).map_or(&[], Vec::as_slice));
            }
            let is_terminator = |op: &Op<'_>| {
                op.attrs().is_empty()
                    && self.def(*op).is_some_and(|def| def.traits.has(Trait::Terminator))
            };
            let omitted =
                block.last().filter(|op| index == 0 && !style.terminator && is_terminator(op));
            self.indented(|printer| {
                with_stack(|| {
                    block
                        .ops()
                        .filter(|&op| Some(op) != omitted)
                        .for_each(|op| printer.statement(op))
                });
            });
        }
        self.default_dialect = outer;
        self.pad();
        self.text("}");
    }

    fn block_header(&mut self, block: Block<'_>, predecessors: &[Block<'_>]) {
        self.pad();
        self.successor(block);
        if block.arguments().len() > 0 {
            self.text("(");
            self.list(block.arguments(), |printer, argument| printer.argument(argument, None));
            self.text(")");
        }
        self.text(":");
        if self.lines.is_some() {
            return self.text("\n");
        }
        match predecessors.len() {
            0 if block.is_entry() => {}
            0 => self.text("  // no predecessors"),
            1 => self.text("  // pred: "),
            count => self.text(&format!("  // {count} preds: ")),
        }
        self.list(predecessors.iter().copied(), Printer::successor);
        self.text("\n");
    }

    fn note_location(&mut self, location: &Attr, may_follow: bool) {
        if self.options.debug_info {
            self.aliases.note_location(location, may_follow);
        }
    }

    /// An op's location may use an alias that is defined later; an argument's is written out.
    fn location(&mut self, location: Option<&Attr>, is_op: bool) {
        if let Some(written) = location.filter(|_| !self.aliases.renames()) {
            self.text(" ");
            return self.writer().attr_in_full(written);
        }
        if !self.options.debug_info {
            return;
        }
        let location = location_of(location);
        self.note_location(&location, is_op);
        self.aliases.in_op_location = true;
        self.text(" ");
        if is_op {
            self.text("loc(");
            self.writer().nested_location(&location);
            self.text(")");
        } else {
            self.writer().attr_in_full(&location);
        }
        self.aliases.in_op_location = false;
    }
}

fn location_of(location: Option<&Attr>) -> Attr {
    location.cloned().unwrap_or_else(|| Location::Unknown.into())
}

/// An op's attributes by name, with the defaults that upstream fills in.
fn all_attrs<'o>(op: Op<'o>, def: Option<&'o OpDef>) -> Vec<(Name, &'o Attr)> {
    let mut attrs: Vec<_> = op.attrs().iter().collect();
    for attr in
        def.iter().flat_map(|def| &def.attrs).filter(|attr| attr.presence == Presence::Populated)
    {
        if let (Some(default), Err(at)) =
            (&attr.default, attrs.binary_search_by_key(&attr.name, |entry| entry.0))
        {
            attrs.insert(at, (attr.name, default));
        }
    }
    attrs
}
