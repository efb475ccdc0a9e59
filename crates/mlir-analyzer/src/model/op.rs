//! Ops.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use mlir_analyzer_db::{FileOp, Read};
use mlir_analyzer_ide as ide;
use mlir_analyzer_ir::{self as ir, AttrKind, Form, Location};
use mlir_analyzer_rewrite::{Match, OrMiss};

use super::{Attribute, Function, Home, Region, Type, Value};
use crate::Miss;

/// An op of a [`File`](crate::File), or of the copy that a [`Pass`](crate::Pass) is rewriting or
/// a [`Target`](crate::Target) is asked about. A copy has no text, and nothing is inferred of it.
///
/// Of an op whose syntax is not known, the operands are the values that it mentions, and its
/// attributes are not known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Op<'a>(pub(crate) Home<'a, ir::Op<'a>>);

pub use mlir_analyzer_ide::SourceLine;

impl<'a> Op<'a> {
    pub(crate) fn of(op: FileOp<'a>) -> Op<'a> {
        Op(Home::File(op))
    }

    pub(crate) fn matched(m: Match<'a>) -> Op<'a> {
        Op(Home::Copy(m.op, Some(m)))
    }

    /// Leaves out what only stands for the names that an op of unknown syntax may bind.
    pub(super) fn real(home: Home<'a, ir::Op<'a>>) -> Option<Op<'a>> {
        (*home.ir().form() != Form::Binder).then_some(Op(home))
    }

    pub(crate) fn in_file(self) -> Option<FileOp<'a>> {
        self.0.in_file()
    }

    /// With its dialect: `tf.Conv2D`.
    pub fn name(self) -> &'a str {
        self.0.ir().name().as_str()
    }

    pub fn operands(self) -> Vec<Value<'a>> {
        let definition = |it: mlir_analyzer_db::FileValue<'a>| it.definition().unwrap_or(it);
        self.0.all(|op| op.operands().map(definition), ir::Op::operands).map(Value::of).collect()
    }

    /// In a pattern, `?` gives up if there is no such operand.
    pub fn operand(self, index: usize) -> Result<Value<'a>, Miss> {
        let in_file = |op: FileOp<'a>| op.operand(index).map(|it| it.definition().unwrap_or(it));
        self.0
            .all(in_file, |op| op.operand(index))
            .next()
            .map(Value::of)
            .or_unrelated()
            .map_err(Miss)
    }

    pub fn results(self) -> Vec<Value<'a>> {
        self.0.all(FileOp::results, ir::Op::results).map(Value::of).collect()
    }

    pub fn operand_types(self) -> Vec<Type> {
        self.operands().into_iter().map(Value::ty).collect()
    }

    pub fn result_types(self) -> Vec<Type> {
        self.0.ir().result_types().map(Type::new).collect()
    }

    /// An attribute, or its default. A [`Target`](crate::Target) gets only those that are written.
    pub fn attribute(self, name: &str) -> Option<Attribute> {
        let registry = match self.0 {
            Home::File(op) => Some(op.document().registry()),
            Home::Copy(_, means) => means.map(Match::registry),
        };
        let op = self.0.ir();
        let attr = registry.and_then(|it| it.attr(op, name)).or_else(|| op.attr(name))?;
        let case = registry.and_then(|it| it.case_of(op, name, attr));
        let blob = self
            .in_file()
            .filter(|_| matches!(attr.kind(), AttrKind::Resource { .. }))
            .and_then(|op| {
                Read::Outside.note();
                mlir_analyzer_driver::resource_elements(
                    op.document(),
                    op.document().chunk_at(op.range().start()),
                    attr,
                )
            });
        Some(Attribute { case, blob, ..Attribute::new(attr) })
    }

    /// Those that are written, by name.
    pub fn attributes(self) -> Vec<(&'a str, Attribute)> {
        let names = self.0.ir().attrs().iter().map(|(name, _)| name.as_str());
        names.filter_map(|name| Some((name, self.attribute(name)?))).collect()
    }

    pub fn regions(self) -> Vec<Region<'a>> {
        self.0.all(FileOp::regions, ir::Op::regions).map(Region).collect()
    }

    /// This op and all that are in it, in the order of the text.
    pub fn walk(self) -> impl Iterator<Item = Op<'a>> {
        self.0.all(FileOp::walk, ir::Op::walk).filter_map(Op::real)
    }

    /// The op in whose region it is.
    pub fn parent(self) -> Option<Op<'a>> {
        if self.as_function().is_some() {
            Read::Outside.note();
        }
        self.0.all(FileOp::parent, ir::Op::parent).next().map(Op)
    }

    pub fn as_function(self) -> Option<Function<'a>> {
        let is_function = match self.0 {
            Home::File(op) => op.is_function(),
            Home::Copy(op, means) => means.is_some_and(|it| it.registry().is_function(op)),
        };
        (is_function && self.0.ir().regions().len() > 0).then_some(Function(self))
    }

    /// The innermost function that has it, or is it.
    pub fn function(self) -> Option<Function<'a>> {
        std::iter::successors(Some(self), |op| op.parent()).find_map(Op::as_function)
    }

    /// The functions that its attributes name: one for a call, two for a `tf.If`. A pass sees them
    /// only if it has [module scope](crate::Pass::module_scope).
    pub fn callees(self) -> Vec<Function<'a>> {
        let mut paths = Vec::new();
        for (_, attr) in self.0.ir().attrs().iter() {
            attr.walk(&mut |it| paths.extend(it.as_symbol_path().map(<[_]>::to_vec)));
        }
        // An op of unknown syntax has its symbols in its text.
        if self.0.ir().loose().is_some() {
            self.0.ir().mentioned_symbols(|name| paths.push(vec![name.into()]));
        }
        if !paths.is_empty() {
            Read::Outside.note();
        }
        let found = paths.iter().filter_map(|path| {
            let (first, rest) = path.split_first()?;
            let member = |table: ir::Op<'a>, name: &str| {
                table.entry(0)?.ops().find(|it| it.symbol_name() == Some(name))
            };
            let in_file = |op: FileOp<'a>| {
                rest.iter().try_fold(op.symbol(first)?, |table, name| table.member(name))
            };
            let in_copy = |op: ir::Op<'a>| {
                let outermost = || op.body().top().ops().find(|it| it.symbol_name() == Some(first));
                let start = op.ancestors().find_map(|it| member(it, first)).or_else(outermost)?;
                rest.iter().try_fold(start, |table, name| member(table, name))
            };
            Op(self.0.all(in_file, in_copy).next()?).as_function()
        });
        itertools::Itertools::unique(found).collect()
    }

    /// Whether the file has text for it. It has none for an op that another's syntax implies, such
    /// as the addition in `stablehlo.reduce … applies stablehlo.add`.
    pub fn is_written(self) -> bool {
        self.in_file().is_some_and(FileOp::is_written)
    }

    /// From its results to its location, if it [is written](Op::is_written).
    pub fn range(self) -> Option<Range<usize>> {
        Read::Position.note();
        Some(self.in_file().filter(|it| it.is_written())?.range().into())
    }

    /// The line and the column of its name, or of the op that implies it. `None` in a copy.
    pub fn position(self) -> Option<(usize, usize)> {
        Read::Position.note();
        self.in_file().map(|op| op.document().position(op.name_range().start()))
    }

    /// As the file has it, if it [is written](Op::is_written).
    pub fn text(self) -> Option<String> {
        self.in_file().filter(|it| it.is_written()).map(|op| op.document().slice(op.range()))
    }

    fn location_parts(self) -> Vec<Location> {
        Read::Outside.note();
        self.in_file().map_or(Vec::new(), FileOp::location_parts)
    }

    /// The places that its location names, in order. JAX puts the innermost call first, and
    /// TensorFlow the outermost.
    pub fn source_lines(self) -> Vec<SourceLine> {
        let line = |part| match part {
            Location::File { path, start: (line, column), .. } => {
                Some(SourceLine::new(&path, (line, column)))
            }
            _ => None,
        };
        self.location_parts().into_iter().filter_map(line).collect()
    }

    /// The innermost of those that is the user's own, and not a framework's.
    pub fn source_line(self) -> Option<SourceLine> {
        mlir_analyzer_db::Source::new(&self.location_parts()).line().cloned()
    }

    /// The names in its location, such as `model/conv1/Relu`.
    pub fn source_names(self) -> Vec<String> {
        let name = |part| match part {
            Location::Name { name, .. } => Some(String::from_utf8_lossy(&name).into()),
            _ => None,
        };
        self.location_parts().into_iter().filter_map(name).collect()
    }

    /// A module of its own, with this op and all that it depends on.
    pub fn slice(self) -> Result<String, crate::Error> {
        Read::Outside.note();
        let op = self.in_file().ok_or_else(crate::Error::in_copy)?;
        ide::slice(op.document(), op.name_range().start()).map_err(crate::Error::InvalidArgument)
    }
}

impl Hash for Op<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Home::File(op) => op.hash(state),
            Home::Copy(op, _) => op.id().hash(state),
        }
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
