//! Making one record from its classes, the `let`s around it and its body.

use std::rc::Rc;

use super::scope::{self, Given, Lazy, Scope, State};
use super::{Arguments, Evaluator};
use crate::ast::{Expr, Item, Let, LetMode, Parent, Template, Type, Word};
use crate::records::Stored;
use crate::{Place, Value};

/// What a record costs to keep, in steps.
const RECORD_STEPS: usize = 100;

pub(super) struct Draft<'a> {
    number: usize,
    fields: Vec<(Word, &'a Type, Lazy<'a>)>,
    asserts: Vec<(&'a Expr, &'a Expr, Scope<'a>)>,
}

impl<'a> Evaluator<'a> {
    fn start(&mut self, name: Option<Word>, at: Place) -> Draft<'a> {
        self.spend(RECORD_STEPS, at);
        let (is_anonymous, number) = (name.is_none(), self.records.len());
        let name = name.unwrap_or_else(|| self.anonymous_name());
        self.globals.insert(name.clone(), Value::Def(number));
        self.records.push(Stored { name, is_anonymous, at, ..Stored::default() });
        Draft { number, fields: Vec::new(), asserts: Vec::new() }
    }

    pub(super) fn define(
        &mut self,
        name: Option<Value>,
        def: &'a Template<Item>,
        scope: &Scope<'a>,
    ) {
        let name = match name {
            Some(Value::String(name)) => Some(name),
            Some(_) => return,
            None => None,
        };
        // Files that are never read together may well use one name. The later record hides the earlier.
        if let Some(name) = name.as_ref().filter(|&name| self.globals.contains_key(name)) {
            self.fail(def.at, format!("`{name}` is defined twice"));
        }
        let mut draft = self.start(name, self.expansions.first().map_or(def.at, |defm| defm.at));
        self.fill(&mut draft, def, &self.lets.clone(), scope.clone());
        for defm in self.expansions.clone().iter().rev() {
            defm.classes
                .iter()
                .for_each(|parent| self.inherit_lazily(&mut draft, parent, &defm.scope));
            defm.lets.iter().for_each(|(change, scope)| self.set(&mut draft, change, scope));
        }
        self.sets.iter_mut().for_each(|set| set.push(Value::Def(draft.number)));
        self.finish(draft);
    }

    pub(super) fn arguments(&mut self, parent: &'a Parent, scope: &Scope<'a>) -> Arguments {
        parent
            .arguments
            .iter()
            .map(|(name, value)| (name.clone(), self.value(value, scope)))
            .collect()
    }

    /// `Class<...>` as a value.
    pub(super) fn instance(&mut self, class: &'a Parent, scope: &Scope<'a>) -> Value {
        if !self.classes.contains_key(&class.name) {
            return self.fail(class.at, format!("there is no class `{}`", class.name));
        }
        let key = (class.name.clone(), self.arguments(class, scope));
        if !self.spend(key.1.iter().map(|(_, value)| value.size()).sum(), class.at) {
            return Value::Unknown;
        }
        if let Some(&number) = self.instances.get(&key) {
            return Value::Def(number);
        }
        let mut draft = self.start(None, class.at);
        let number = draft.number;
        self.inherit(&mut draft, class, scope::known(key.1.clone()));
        self.instances.insert(key, number);
        self.finish(draft);
        Value::Def(number)
    }

    fn inherit_lazily(&mut self, draft: &mut Draft<'a>, parent: &'a Parent, scope: &Scope<'a>) {
        let lazy = |(name, value): &'a (Option<Word>, Expr)| {
            (name.clone(), State::Pending(value, scope.clone()).into())
        };
        self.inherit(draft, parent, parent.arguments.iter().map(lazy).collect());
    }

    fn inherit(&mut self, draft: &mut Draft<'a>, parent: &'a Parent, given: Given<'a>) {
        let Some(class) = self.classes.get(&parent.name).cloned() else {
            self.records[draft.number].is_partial = true;
            return self.errors.add(parent.at, format!("there is no class `{}`", parent.name));
        };
        let name = Value::String(self.records[draft.number].name.clone());
        let scope = self.bind(&class, &name, given, parent.at);
        self.nested(parent.at, |this| this.fill(draft, class.template, &class.lets, scope));
        self.records[draft.number].classes.push(parent.name.clone());
    }

    fn fill(
        &mut self,
        draft: &mut Draft<'a>,
        template: &'a Template<Item>,
        lets: &[(&'a Let, Scope<'a>)],
        mut scope: Scope<'a>,
    ) {
        self.spend(template.body.len() * (1 + draft.fields.len() / 64), template.at);
        template.parents.iter().for_each(|parent| self.inherit_lazily(draft, parent, &scope));
        lets.iter().for_each(|(change, scope)| self.set(draft, change, scope));
        for item in &template.body {
            match item {
                Item::Field(field) => {
                    let state = field
                        .value
                        .as_ref()
                        .map_or(State::Known(Value::Unset), |it| State::Pending(it, scope.clone()));
                    match draft.fields.iter_mut().find(|(name, ..)| *name == field.name) {
                        Some((.., value)) => *value = state.into(),
                        None => draft.fields.push((field.name.clone(), &field.ty, state.into())),
                    }
                }
                Item::Let(change) => self.set(draft, change, &scope),
                Item::Variable(name, value) => {
                    scope = scope.with(name, State::Pending(value, scope.clone()).into(), None)
                }
                Item::Assert(holds, why) => draft.asserts.push((holds, why, scope.clone())),
            }
        }
    }

    fn set(&mut self, draft: &mut Draft<'a>, change: &'a Let, scope: &Scope<'a>) {
        let Some((.., value)) = draft.fields.iter_mut().find(|(name, ..)| *name == change.name)
        else {
            if !self.records[draft.number].is_partial {
                self.fail(change.value.at, format!("there is no field `{}`", change.name));
            }
            return;
        };
        *value = Lazy::from(match change.mode {
            LetMode::Replace => State::Pending(&change.value, scope.clone()),
            _ => State::Amended(value.clone(), change, scope.clone()),
        });
    }

    pub(super) fn amended(
        &mut self,
        earlier: &Lazy<'a>,
        change: &'a Let,
        scope: &Scope<'a>,
    ) -> Value {
        let (old, new) = (self.force(earlier), self.value(&change.value, scope));
        let joined = match (&change.mode, &old) {
            (LetMode::Bits(spans), _) => self.with_bits(old, change, spans, new, scope),
            (_, Value::Unset) => Some(new),
            (LetMode::Prepend, _) => self.joined(&[new, old]),
            _ => self.joined(&[old, new]),
        };
        joined.unwrap_or_else(|| {
            self.fail(change.value.at, format!("this does not fit `{}`", change.name))
        })
    }

    fn with_bits(
        &mut self,
        old: Value,
        change: &Let,
        spans: &'a [crate::ast::Span],
        new: Value,
        scope: &Scope<'a>,
    ) -> Option<Value> {
        let indices = self.indices(spans, scope)?;
        let (_, ty, _) =
            self.drafts.last()?.fields.iter().find(|(name, ..)| *name == change.name)?;
        let (Value::Bits(old), Value::Bits(new)) =
            (old.converted(ty), new.converted(&Type::Bits(indices.len())))
        else {
            return None;
        };
        let mut bits = old.to_vec();
        for (index, &bit) in indices.iter().rev().zip(new.iter()) {
            *bits.get_mut(usize::try_from(index.as_int()?).ok()?)? = bit;
        }
        Some(Value::Bits(bits.into()))
    }

    fn finish(&mut self, draft: Draft<'a>) {
        let draft = Rc::new(draft);
        self.drafts.push(draft.clone());
        let fields = draft
            .fields
            .iter()
            .map(|(name, ty, value)| (name.clone(), self.force(value).converted(ty)))
            .collect();
        self.records[draft.number].fields = fields;
        draft.asserts.iter().for_each(|(holds, why, scope)| self.assert(holds, why, scope));
        self.drafts.pop();
    }

    /// The record whose fields are being evaluated.
    pub(super) fn current(&self) -> Option<usize> {
        self.drafts.last().map(|draft| draft.number)
    }

    pub(super) fn field(&mut self, record: usize, name: &Word) -> Option<Value> {
        let stored = &self.records[record];
        let draft = self
            .drafts
            .iter()
            .rev()
            .take(if stored.fields.is_empty() { usize::MAX } else { 0 })
            .find(|it| it.number == record);
        let Some(draft) = draft.cloned() else {
            let found = stored
                .fields
                .iter()
                .find(|(other, _)| other == name)
                .map(|(_, value)| value.clone());
            return found.or(stored.is_partial.then_some(Value::Unknown));
        };
        let (_, ty, value) = draft.fields.iter().find(|(other, ..)| other == name)?;
        self.drafts.push(draft.clone());
        let value = self.force(value).converted(ty);
        self.drafts.pop();
        Some(value)
    }
}
