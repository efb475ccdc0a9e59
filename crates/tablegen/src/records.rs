//! The records of a file, in a view in which whatever is missing reads as empty.

use std::path::{Path, PathBuf};

use crate::ast::Word;
use crate::{Place, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    pub(crate) name: Word,
    pub(crate) is_anonymous: bool,
    /// Whether one of its classes is not known.
    pub(crate) is_partial: bool,
    /// Each comes after its own.
    pub(crate) classes: Vec<Word>,
    pub(crate) fields: Vec<(Word, Value)>,
    pub(crate) at: Place,
}

#[derive(Debug, Default)]
pub struct Records {
    all: Vec<Stored>,
    /// Their numbers, in the order of their names.
    sorted: Vec<usize>,
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    records: &'a Records,
    stored: &'a Stored,
}

impl Records {
    pub(crate) fn new(all: Vec<Stored>, files: Vec<PathBuf>) -> Records {
        let mut sorted: Vec<_> = (0..all.len()).collect();
        sorted.sort_by_key(|&number| &all[number].name);
        Records { all, sorted, files }
    }

    /// All that were read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.sorted.iter().map(|&number| Record { records: self, stored: &self.all[number] })
    }

    pub fn instances<'a>(&'a self, class: &'a str) -> impl Iterator<Item = Record<'a>> {
        self.iter().filter(move |record| record.is(class))
    }

    /// The record that `value` is, if it is one.
    pub fn get(&self, value: &Value) -> Option<Record<'_>> {
        let Value::Def(number) = value else { return None };
        Some(Record { records: self, stored: self.all.get(*number)? })
    }
}

impl<'a> Record<'a> {
    pub fn records(self) -> &'a Records {
        self.records
    }

    pub fn name(self) -> &'a str {
        &self.stored.name
    }

    pub fn is_anonymous(self) -> bool {
        self.stored.is_anonymous
    }

    /// Whether it may lack fields, since one of its classes is not known.
    pub fn is_partial(self) -> bool {
        self.stored.is_partial
    }

    /// Where its name stands; for one that a multiclass makes, that of the outermost `defm`.
    pub fn place(self) -> Option<(&'a Path, Place)> {
        Some((self.records.files.get(self.stored.at.file as usize)?, self.stored.at))
    }

    /// Base classes come before those derived from them.
    pub fn classes(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.stored.classes.iter().map(|class| &**class)
    }

    pub fn is(self, class: &str) -> bool {
        self.classes().any(|each| each == class)
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.stored.fields.iter().map(|(name, value)| (&**name, value))
    }

    pub fn value(self, field: &str) -> &'a Value {
        self.fields().find(|(name, _)| *name == field).map_or(&Value::Unset, |(_, value)| value)
    }

    pub fn has(self, field: &str) -> bool {
        *self.value(field) != Value::Unset
    }

    pub fn text(self, field: &str) -> &'a str {
        self.value(field).as_str().unwrap_or("")
    }

    pub fn texts(self, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value(field).as_list().unwrap_or_default().iter().filter_map(Value::as_str)
    }

    pub fn number(self, field: &str) -> Option<i64> {
        self.value(field).as_int()
    }

    pub fn flag(self, field: &str) -> bool {
        self.number(field) == Some(1)
    }

    pub fn record(self, field: &str) -> Option<Record<'a>> {
        self.records.get(self.value(field))
    }

    /// The items of a list that are records.
    pub fn list(self, field: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let items = self.value(field).as_list().unwrap_or_default();
        items.iter().filter_map(move |item| self.records.get(item))
    }

    /// The arguments of a dag that are records, with their names.
    pub fn dag(self, field: &str) -> impl Iterator<Item = (Record<'a>, &'a str)> + use<'a> {
        self.value(field)
            .arguments()
            .filter_map(move |(value, name)| Some((self.records.get(value)?, name)))
    }
}
