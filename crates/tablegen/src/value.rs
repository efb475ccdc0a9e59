//! What an expression evaluates to.

use std::rc::Rc;

use crate::ast::{Type, Word};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `?`
    Unset,
    /// An error has kept it from being known.
    Unknown,
    /// Also a `bit`.
    Int(i64),
    /// The least significant first.
    Bits(Rc<[Option<bool>]>),
    String(Rc<str>),
    List(Rc<Parts>),
    /// Its first part is the operator.
    Dag(Rc<Parts>),
    /// A record, by its number.
    Def(usize),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Parts {
    pub(crate) values: Vec<Value>,
    /// For a dag, that of each value.
    pub(crate) names: Vec<Option<Word>>,
    depth: usize,
    size: usize,
}

fn parts(values: Vec<Value>, names: Vec<Option<Word>>) -> Rc<Parts> {
    let depth = 1 + values.iter().map(Value::depth).max().unwrap_or(0);
    let size = values.iter().fold(1usize, |size, value| size.saturating_add(value.size()));
    Rc::new(Parts { values, names, depth, size })
}

impl Value {
    pub(crate) fn list(values: impl IntoIterator<Item = Value>) -> Value {
        Value::List(parts(values.into_iter().collect(), Vec::new()))
    }

    pub(crate) fn dag(all: impl IntoIterator<Item = (Value, Option<Word>)>) -> Value {
        let (values, names) = all.into_iter().unzip();
        Value::Dag(parts(values, names))
    }

    pub(crate) fn bits(value: i64, width: usize) -> Value {
        Value::Bits((0..width).map(|index| Some(index < 64 && value >> index & 1 == 1)).collect())
    }

    pub(crate) fn depth(&self) -> usize {
        if let Value::List(parts) | Value::Dag(parts) = self { parts.depth } else { 0 }
    }

    /// About how long it takes to go through.
    pub(crate) fn size(&self) -> usize {
        match self {
            Value::List(parts) | Value::Dag(parts) => parts.size,
            Value::String(text) => 1 + text.len() / 16,
            Value::Bits(bits) => 1 + bits.len() / 16,
            _ => 1,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Value::Int(value) => Some(*value),
            Value::Bits(bits) => {
                bits.iter().rev().try_fold(0, |sum, &bit| Some(sum << 1 | i64::from(bit?)))
            }
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(parts) = self { Some(&parts.values) } else { None }
    }

    /// The operator and the arguments of a dag, each with its name.
    pub(crate) fn dag_parts(&self) -> Option<Vec<(Value, Option<Word>)>> {
        let Value::Dag(parts) = self else { return None };
        Some(parts.values.iter().cloned().zip(parts.names.iter().cloned()).collect())
    }

    /// The arguments of a dag, each with its name or an empty one.
    pub fn arguments(&self) -> impl Iterator<Item = (&Value, &str)> {
        let parts = if let Value::Dag(parts) = self { Some(parts) } else { None };
        let all = parts.into_iter().flat_map(|parts| parts.values.iter().zip(&parts.names)).skip(1);
        all.map(|(value, name)| (value, name.as_deref().unwrap_or("")))
    }

    /// As it is once it is stored under `ty`.
    pub(crate) fn converted(self, ty: &Type) -> Value {
        match (&self, ty) {
            (Value::Int(value), Type::Bits(width)) => Value::bits(*value, *width),
            (Value::Unset, Type::Bits(width)) => Value::Bits(vec![None; *width].into()),
            (Value::Bits(_), Type::Number) => self.as_int().map_or(Value::Unset, Value::Int),
            (Value::List(parts), Type::List(item))
                if !matches!(**item, Type::Class(_) | Type::String) =>
            {
                Value::list(parts.values.iter().map(|value| value.clone().converted(item)))
            }
            _ => self,
        }
    }
}
