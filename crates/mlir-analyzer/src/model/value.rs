//! Values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_db::{FileValue, Read};
use mlir_analyzer_driver::ValueShape;
use mlir_analyzer_ir as ir;
use mlir_analyzer_rewrite::{Match, OrMiss, Val};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::Fact;

use super::{Home, Op, Type};
use crate::{Array, Miss};

/// The result of an op, or the argument of a block. Of one that a pattern has built, only the type
/// is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value<'a>(pub(crate) ValueHome<'a>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueHome<'a> {
    Existing(Home<'a, ir::Value<'a>>),
    Built(Val<'a>),
}

impl<'a> Value<'a> {
    pub(crate) fn of(home: Home<'a, ir::Value<'a>>) -> Value<'a> {
        Value(ValueHome::Existing(home))
    }

    fn home(self) -> Option<Home<'a, ir::Value<'a>>> {
        match self.0 {
            ValueHome::Existing(home) => Some(home),
            ValueHome::Built(_) => None,
        }
    }

    pub(crate) fn in_file(self) -> Option<FileValue<'a>> {
        self.home()?.in_file()
    }

    /// As a pattern has it.
    pub(crate) fn val(self) -> Option<Val<'a>> {
        match self.0 {
            ValueHome::Existing(Home::Copy(value, means)) => Some(means?.val(value.id())),
            ValueHome::Existing(Home::File(_)) => None,
            ValueHome::Built(val) => Some(val),
        }
    }

    /// As a use spells it: `%x`, or `%3#1`.
    pub fn name(self) -> Option<String> {
        Some(self.home()?.ir().name())
            .filter(|name| !name.is_empty())
            .map(|name| format!("%{name}"))
    }

    /// Its name where it is defined. `None` in a copy.
    pub fn range(self) -> Option<Range<usize>> {
        Read::Position.note();
        Some(self.in_file()?.range()?.into())
    }

    /// As it is written.
    pub fn ty(self) -> Type {
        Type::new(match self.0 {
            ValueHome::Existing(home) => home.ir().ty(),
            ValueHome::Built(val) => val.ty(),
        })
    }

    /// The written type, made as exact as inference can.
    pub fn inferred_type(self) -> Type {
        let ty = self.ty();
        let Some(value) = self.in_file().filter(|it| !Fact::is_static_type(it.ty())) else {
            return ty;
        };
        Read::Facts.note();
        Type::new(value.fact().refined_type())
    }

    /// That of its [inferred type](Value::inferred_type).
    pub fn shape(self) -> Option<Vec<Option<i64>>> {
        self.inferred_type().shape()
    }

    /// The axes whose dynamic sizes have an identity, such as `2 * dim(%x, 0)`.
    pub fn symbols(self) -> Vec<(usize, String)> {
        Read::Facts.note();
        self.in_file().and_then(ValueShape::new).map_or(Vec::new(), |it| it.symbols)
    }

    /// In a `tf_executor.graph`, the [predicate](crate::Liveness::live_when) under which it is live.
    pub fn live_when(self) -> Option<String> {
        self.in_file()?.live_when(Length::Full)
    }

    /// `None` for the argument of a block, and for a name that is not defined.
    pub fn producer(self) -> Option<Op<'a>> {
        self.home()?.all(FileValue::producer, ir::Value::producer).find_map(Op::real)
    }

    /// Its producer, if that has the name. In a pattern, `?` gives up otherwise.
    pub fn made_by(self, name: &str) -> Result<Op<'a>, Miss> {
        let is_readable = |op: &Op<'_>| op.in_file().is_some() || op.0.ir().is_exact();
        self.producer()
            .filter(|op| op.name() == name && is_readable(op))
            .or_unrelated()
            .map_err(Miss)
    }

    /// Each op that uses it, and as which operand, in the order of the text if there is one.
    pub fn uses(self) -> Vec<(Op<'a>, usize)> {
        match self.home() {
            Some(Home::File(value)) => {
                let mut all = value.uses();
                if all.len() > 1 {
                    all.sort_by_cached_key(|(op, index)| (op.name_range().start(), *index));
                }
                all.into_iter().map(|(op, index)| (Op::of(op), index)).collect()
            }
            Some(Home::Copy(value, means)) => value
                .uses()
                .map(|it| (Op(Home::Copy(value.body().op(it.op), means)), it.operand as usize))
                .collect(),
            None => Vec::new(),
        }
    }

    pub fn use_count(self) -> usize {
        match self.home() {
            Some(Home::File(value)) => value.uses().len(),
            Some(Home::Copy(value, _)) => value.uses().len(),
            None => 0,
        }
    }

    /// Its elements, if a constant op gives it.
    pub fn constant(self) -> Option<Array> {
        let is_constant = |op: &Op<'_>| match op.0 {
            Home::File(op) => op.has_trait(Trait::ConstantLike),
            Home::Copy(op, means) => {
                means.map(Match::registry).is_some_and(|it| it.has_trait(op, Trait::ConstantLike))
            }
        };
        let op = self.producer().filter(is_constant)?;
        op.attribute("value").or_else(|| op.attribute("values"))?.as_array()
    }

    /// The elements of a constant of integers or floats, in row-major order.
    pub fn numbers(self) -> Result<Vec<f64>, Miss> {
        self.constant().and_then(|it| it.to_floats().ok()).or_unrelated().map_err(Miss)
    }
}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            ValueHome::Existing(Home::File(value)) => value.hash(state),
            ValueHome::Existing(Home::Copy(value, _)) => value.id().hash(state),
            ValueHome::Built(val) => val.id().hash(state),
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name().as_deref().unwrap_or("_"), self.ty())
    }
}
