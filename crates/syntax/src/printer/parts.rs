//! The pieces from which custom syntax is printed.

use std::fmt::Display;

use mlir_analyzer_ir::display::write_affine_expr;
use mlir_analyzer_ir::{AffineExpr, Attr, AttrKind, Block, Dict, Name, Op, Type, Value};
use mlir_analyzer_schema::{AttrDef, EnumStorage, OPERAND_SEGMENTS, RESULT_SEGMENTS, Spelling};

use super::{Printer, all_attrs};

/// What is shown of a region's entry block.
#[derive(Clone, Copy, Debug)]
pub struct RegionStyle {
    pub entry_arguments: bool,
    pub terminator: bool,
    /// The label of an entry block that has no ops.
    pub empty_block: bool,
}

impl RegionStyle {
    pub const FULL: RegionStyle =
        RegionStyle { entry_arguments: true, terminator: true, empty_block: false };
    /// For an op that shows the arguments itself.
    pub const BODY: RegionStyle = RegionStyle { entry_arguments: false, ..RegionStyle::FULL };
    pub(super) const GENERIC: RegionStyle = RegionStyle { empty_block: true, ..RegionStyle::FULL };

    #[must_use]
    pub fn with_terminator(self, terminator: bool) -> RegionStyle {
        RegionStyle { terminator, ..self }
    }
}

impl Printer<'_> {
    pub fn show(&mut self, value: impl Display) {
        use std::fmt::Write;
        // Writing to a `String` cannot fail.
        let _ = write!(self.out, "{value}");
    }

    /// Items with commas between.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index > 0 { ", " } else { "" });
            each(self, item);
        }
    }

    pub fn value(&mut self, value: Value<'_>) {
        self.names.write_value(&mut self.out, value);
    }

    pub fn values<'v>(&mut self, values: impl IntoIterator<Item = Value<'v>>) {
        self.list(values, Printer::value);
    }

    /// `%a, %b : type, type`, or nothing.
    pub fn typed_values<'v>(&mut self, values: impl IntoIterator<Item = Value<'v>> + Clone) {
        if values.clone().into_iter().next().is_some() {
            self.values(values.clone());
            self.text(" : ");
            self.types(values.into_iter().map(Value::ty));
        }
    }

    /// `%x: type {attrs}`, and its location.
    pub fn argument(&mut self, argument: Value<'_>, attrs: Option<&Dict>) {
        self.value(argument);
        self.text(": ");
        self.ty(argument.ty());
        self.dict(" ", attrs.into_iter().flat_map(Dict::iter), "");
        self.location(argument.location(), false);
    }

    pub fn successor(&mut self, block: Block<'_>) {
        self.names.write_block(&mut self.out, block);
    }

    pub fn ty(&mut self, ty: Type) {
        self.writer().ty(ty);
    }

    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.writer().types(types);
    }

    /// `(operand types) -> result types`.
    pub fn signature(&mut self, op: Op<'_>) {
        let inputs: smallvec::SmallVec<[Type; 4]> = op.operand_types().collect();
        let results: smallvec::SmallVec<[Type; 4]> = op.result_types().collect();
        self.writer().signature(&inputs, &results);
    }

    /// ` -> types`, or nothing.
    pub fn optional_arrow_types(&mut self, types: impl IntoIterator<Item = Type>) {
        let types: Vec<Type> = types.into_iter().collect();
        if !types.is_empty() {
            self.text(" -> ");
            self.writer().result_types(&types);
        }
    }

    pub fn attr(&mut self, attr: &Attr) {
        self.writer().attr(attr);
    }

    /// `[1, 2]`.
    pub fn integer_list(&mut self, values: impl IntoIterator<Item = i64>) {
        self.text("[");
        self.list(values, Printer::show);
        self.text("]");
    }

    /// A dictionary between `before` and `after`, or nothing if it is empty.
    pub fn dict<'d>(
        &mut self,
        before: &str,
        entries: impl IntoIterator<Item = (Name, &'d Attr)>,
        after: &str,
    ) {
        let mut entries = entries.into_iter().peekable();
        if entries.peek().is_some() {
            self.text(before);
            self.writer().dict(entries);
            self.text(after);
        }
    }

    /// ` {attrs}`, but for the segment sizes and those in `elided`; nothing if none is left.
    pub fn attr_dict(&mut self, op: Op<'_>, elided: &[&str]) {
        self.attrs_except(" ", op, |name, _| elided.contains(&name.as_str()));
    }

    /// The same after ` attributes`.
    pub fn keyword_attr_dict(&mut self, op: Op<'_>, elided: &[&str]) {
        self.attrs_except(" attributes ", op, |name, _| elided.contains(&name.as_str()));
    }

    pub(super) fn attrs_except(
        &mut self,
        before: &str,
        op: Op<'_>,
        is_elided: impl Fn(Name, &Attr) -> bool,
    ) {
        let def = self.def(op);
        let attrs = all_attrs(op, def).into_iter();
        let is_shown = |&(name, attr): &(Name, &Attr)| {
            let is_sizes = name == OPERAND_SEGMENTS || name == RESULT_SEGMENTS;
            (!is_sizes || def.is_some_and(|def| def.shows_sizes(&name))) && !is_elided(name, attr)
        };
        self.dict(before, attrs.filter(is_shown), "");
    }

    /// A dialect attribute as what follows its mnemonic.
    pub fn stripped_attr(&mut self, attr: &Attr) {
        match attr.as_dialect().map(|value| value.stripped()) {
            Some(stripped)
                if attr.as_dialect().is_some_and(|it| it.params().is_none())
                    && !stripped.starts_with('<') =>
            {
                self.attr(attr)
            }
            Some(stripped) if !stripped.is_empty() => self.writer().verbatim(stripped),
            _ => self.attr(attr),
        }
    }

    /// An attribute as a format spells it; `None` if it is not of the definition's kind.
    pub fn spelled_attr(&mut self, def: &AttrDef, attr: &Attr) -> Option<()> {
        match (&def.spelling, attr.kind()) {
            (Spelling::Full, _) => self.attr(attr),
            (Spelling::Untyped(_) | Spelling::String, _) => self.writer().attr_without_type(attr),
            (Spelling::List(_), AttrKind::DenseArray { element, values }) => {
                self.text("[");
                self.writer().dense_array_items(*element, values);
                self.text("]");
            }
            (Spelling::List(_), _) => return None,
            (Spelling::SymbolName, _) => self.writer().symbol(attr.as_str()?),
            (Spelling::Unit, _) => {}
            (Spelling::Enum(def), _) => match (def.storage.clone(), def.case_of(attr)?) {
                (EnumStorage::Bracketed(_), case) => self.show(format_args!("<{case}>")),
                (EnumStorage::Bare(_), case) => self.text(&case),
                (_, case) => self.writer().keyword_or_string(&case),
            },
            (Spelling::Stripped(_), _) => self.stripped_attr(attr),
        }
        Some(())
    }

    /// `%i + symbol(%n)`.
    pub fn affine_expr_of_values(
        &mut self,
        expr: &AffineExpr,
        dims: &[Value<'_>],
        symbols: &[Value<'_>],
    ) {
        let names = self.names;
        write_affine_expr(&mut self.out, expr, &|out, leaf| {
            let (value, open, close) = match *leaf {
                AffineExpr::Dim(position) => (dims.get(position as usize), "", ""),
                AffineExpr::Symbol(position) => (symbols.get(position as usize), "symbol(", ")"),
                _ => return,
            };
            out.push_str(open);
            value.into_iter().for_each(|&value| names.write_value(out, value));
            out.push_str(close);
        });
    }
}
