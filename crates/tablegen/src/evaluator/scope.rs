//! Variables, and values that are evaluated when they are first needed.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Arguments, Class, Evaluator};
use crate::ast::{Expr, Let, Type, Word};
use crate::{Place, Value};

#[derive(Clone)]
pub(super) enum State<'a> {
    Pending(&'a Expr, Scope<'a>),
    /// A `let` that changes a part of an earlier value.
    Amended(Lazy<'a>, &'a Let, Scope<'a>),
    Running(Place),
    Known(Value),
}

#[derive(Clone)]
pub(super) struct Lazy<'a>(Rc<RefCell<State<'a>>>);

impl<'a> From<State<'a>> for Lazy<'a> {
    fn from(state: State<'a>) -> Lazy<'a> {
        Lazy(Rc::new(RefCell::new(state)))
    }
}

struct Binding<'a> {
    name: Word,
    value: Lazy<'a>,
    ty: Option<&'a Type>,
    outer: Scope<'a>,
}

#[derive(Clone, Default)]
pub(super) struct Scope<'a>(Option<Rc<Binding<'a>>>);

/// Unlinks a long chain in a loop, where the default would recurse.
impl Drop for Scope<'_> {
    fn drop(&mut self) {
        while let Some(mut binding) = self.0.take().and_then(Rc::into_inner) {
            drop(binding.value);
            self.0 = binding.outer.0.take();
        }
    }
}

impl<'a> Scope<'a> {
    pub(super) fn with(&self, name: &Word, value: Lazy<'a>, ty: Option<&'a Type>) -> Scope<'a> {
        Scope(Some(Rc::new(Binding { name: name.clone(), value, ty, outer: self.clone() })))
    }

    pub(super) fn with_value(&self, name: &Word, value: Value) -> Scope<'a> {
        self.with(name, State::Known(value).into(), None)
    }

    fn bindings(&self) -> impl Iterator<Item = &Binding<'a>> {
        std::iter::successors(self.0.as_deref(), |binding| binding.outer.0.as_deref())
    }

    /// Innermost first.
    pub(super) fn lazies(&self) -> impl Iterator<Item = &Lazy<'a>> {
        self.bindings().map(|binding| &binding.value)
    }
}

/// The arguments of a class, which may be named.
pub(super) type Given<'a> = Vec<(Option<Word>, Lazy<'a>)>;

pub(super) fn known<'a>(arguments: Arguments) -> Given<'a> {
    arguments.into_iter().map(|(name, value)| (name, State::Known(value).into())).collect()
}

impl<'a> Evaluator<'a> {
    pub(super) fn local(&mut self, name: &Word, scope: &Scope<'a>) -> Value {
        let Some(binding) = scope.bindings().find(|it| it.name == *name) else {
            return Value::Unknown;
        };
        binding.ty.into_iter().fold(self.force(&binding.value), Value::converted)
    }

    pub(super) fn force(&mut self, lazy: &Lazy<'a>) -> Value {
        let state = lazy.0.borrow().clone();
        let value = match state {
            State::Known(value) => return value,
            State::Running(at) => return self.fail(at, "this value depends on itself"),
            State::Pending(expr, scope) => {
                lazy.0.replace(State::Running(expr.at));
                self.value(expr, &scope)
            }
            State::Amended(earlier, change, scope) => {
                lazy.0.replace(State::Running(change.value.at));
                self.nested(change.value.at, |this| this.amended(&earlier, change, &scope))
                    .unwrap_or(Value::Unknown)
            }
        };
        lazy.0.replace(State::Known(value.clone()));
        value
    }

    /// The scope of a class's body, for the record that is called `name`.
    pub(super) fn bind<T>(
        &mut self,
        class: &Class<'a, T>,
        name: &Value,
        given: Given<'a>,
        at: Place,
    ) -> Scope<'a> {
        let parameters = &class.template.parameters;
        let is_unwanted = |name: &Word| parameters.iter().all(|it| it.name != *name);
        if given.len() > parameters.len()
            || given.iter().any(|(name, _)| name.as_ref().is_some_and(is_unwanted))
        {
            self.fail(at, "this gives an argument that the class lacks");
        }
        let mut scope = class.scope.with_value(&"NAME".into(), name.clone());
        for (index, parameter) in parameters.iter().enumerate() {
            let named = || given.iter().find(|(name, _)| name.as_ref() == Some(&parameter.name));
            let value = match (
                given.get(index).filter(|(name, _)| name.is_none()).or_else(named),
                &parameter.value,
            ) {
                (Some((_, value)), _) => value.clone(),
                (None, Some(default)) => State::Pending(default, scope.clone()).into(),
                (None, None) => {
                    State::Known(self.fail(at, format!("`{}` is given no value", parameter.name)))
                        .into()
                }
            };
            scope = scope.with(&parameter.name, value, Some(&parameter.ty));
        }
        scope
    }
}
