//! Running statements. A record's fields and the arguments of its classes are put off until it is
//! whole, since a later `let` bears on all that mentions the field.

mod expressions;
mod operators;
mod record;
mod scope;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::record::Draft;
use self::scope::Scope;
use crate::ast::{Expr, Item, Let, Parent, Statement, Template, Word};
use crate::records::Stored;
use crate::{Errors, Place, Value, with_stack};

/// The largest dialects take some millions.
const MOST_STEPS: usize = 50_000_000;
const DEEPEST: usize = 10_000;

/// The `let`s around a statement, outermost first.
type Lets<'a> = Vec<(&'a Let, Scope<'a>)>;

struct Class<'a, T> {
    template: &'a Template<T>,
    scope: Scope<'a>,
    lets: Lets<'a>,
}

/// A `defm` that is being run, and what it adds to each of its records.
struct Expansion<'a> {
    classes: &'a [Parent],
    scope: Scope<'a>,
    lets: Lets<'a>,
    at: Place,
}

type Arguments = Vec<(Option<Word>, Value)>;

struct Evaluator<'a> {
    errors: &'a mut Errors,
    classes: FxHashMap<Word, Rc<Class<'a, Item>>>,
    multiclasses: FxHashMap<Word, Rc<Class<'a, Statement>>>,
    globals: FxHashMap<Word, Value>,
    records: Vec<Stored>,
    /// The records whose fields are being evaluated, innermost last.
    drafts: Vec<Rc<Draft<'a>>>,
    /// `Class<1>` is one record wherever it is written.
    instances: FxHashMap<(Word, Arguments), usize>,
    lets: Lets<'a>,
    expansions: Vec<Rc<Expansion<'a>>>,
    /// The records of each open `defset`.
    sets: Vec<Vec<Value>>,
    anonymous: usize,
    steps: usize,
    depth: usize,
}

pub(crate) fn run<'a>(statements: &'a [Statement], errors: &'a mut Errors) -> Vec<Stored> {
    let (classes, multiclasses, globals, records, drafts, instances, lets, expansions, sets) =
        Default::default();
    let mut evaluator = Evaluator {
        errors,
        classes,
        multiclasses,
        globals,
        records,
        drafts,
        instances,
        lets,
        expansions,
        sets,
        anonymous: 0,
        steps: 0,
        depth: 0,
    };
    statements.iter().for_each(|statement| evaluator.statement(statement, None));
    evaluator.records
}

impl<'a> Evaluator<'a> {
    fn fail(&mut self, at: Place, message: impl Into<String>) -> Value {
        self.errors.add(at, message);
        Value::Unknown
    }

    /// Counts work, and tells whether it may be done.
    fn spend(&mut self, steps: usize, at: Place) -> bool {
        let was_within = self.steps <= MOST_STEPS;
        self.steps = self.steps.saturating_add(steps);
        if was_within && self.steps > MOST_STEPS {
            self.errors.add(at, format!("evaluating this takes more than {MOST_STEPS} steps"));
        }
        self.steps <= MOST_STEPS
    }

    /// Runs one level of a recursion, unless a limit is reached.
    fn nested<T>(&mut self, at: Place, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEEPEST && self.steps <= MOST_STEPS {
            self.errors.add(at, format!("this recurses more than {DEEPEST} deep"));
            self.steps = usize::MAX;
        }
        self.spend(1, at).then(|| {
            self.depth += 1;
            let result = with_stack(|| work(self));
            self.depth -= 1;
            result
        })
    }

    fn block(&mut self, statements: &'a [Statement], mut scope: Scope<'a>) {
        statements.iter().for_each(|statement| self.statement(statement, Some(&mut scope)));
    }

    /// An outermost statement has no scope.
    fn statement(&mut self, statement: &'a Statement, own: Option<&mut Scope<'a>>) {
        let scope = own.as_deref().cloned().unwrap_or_default();
        match statement {
            Statement::Class(name, template) => {
                self.classes.insert(
                    name.clone(),
                    Rc::new(Class { template, scope, lets: self.lets.clone() }),
                );
            }
            Statement::Multiclass(name, template) => {
                self.multiclasses.insert(
                    name.clone(),
                    Rc::new(Class { template, scope, lets: self.lets.clone() }),
                );
            }
            Statement::Def(name, template) => {
                let name = name.as_ref().map(|name| self.value(name, &scope));
                self.define(name, template, &scope);
            }
            Statement::Defm(name, template) => self.expand(name.as_ref(), template, &scope),
            Statement::Set(name, body) => {
                self.sets.push(Vec::new());
                self.block(body, scope);
                self.globals.insert(name.clone(), Value::list(self.sets.pop().unwrap_or_default()));
            }
            Statement::Variable(name, value) => match (self.value(value, &scope), own) {
                (value, Some(own)) => *own = scope.with_value(name, value),
                (value, None) => _ = self.globals.insert(name.clone(), value),
            },
            Statement::Foreach(name, values, body) => {
                for value in self.value(values, &scope).as_list().unwrap_or_default() {
                    self.nested(values.at, |this| {
                        this.block(body, scope.with_value(name, value.clone()))
                    });
                }
            }
            Statement::If(condition, then, otherwise) => {
                if let Some(holds) = self.condition(condition, &scope) {
                    self.block(if holds { then } else { otherwise }, scope);
                }
            }
            Statement::Let(lets, body) => {
                let outer = self.lets.len();
                self.lets.extend(lets.iter().map(|it| (it, scope.clone())));
                self.block(body, scope);
                self.lets.truncate(outer);
            }
            Statement::Assert(holds, why) => self.assert(holds, why, &scope),
        }
    }

    fn assert(&mut self, holds: &'a Expr, why: &'a Expr, scope: &Scope<'a>) {
        if self.condition(holds, scope) == Some(false) {
            let why = self.value(why, scope);
            self.fail(holds.at, format!("this does not hold: {}", why.as_str().unwrap_or("")));
        }
    }

    fn anonymous_name(&mut self) -> Word {
        self.anonymous += 1;
        format!("anonymous_{}", self.anonymous - 1).into()
    }

    fn expand(&mut self, name: Option<&'a Expr>, defm: &'a Template<Item>, scope: &Scope<'a>) {
        let name = match name {
            Some(name) => self.value(name, scope),
            None => Value::String(self.anonymous_name()),
        };
        // The first is a multiclass even if a class has its name too.
        let is_multiclass = |it: &&Parent| !self.classes.contains_key(&it.name);
        let count = defm.parents.iter().skip(1).take_while(is_multiclass).count() + 1;
        let (multiclasses, classes) = defm.parents.split_at(count.min(defm.parents.len()));
        let lets = std::mem::take(&mut self.lets);
        self.expansions.push(Rc::new(Expansion {
            classes,
            scope: scope.clone(),
            lets: lets.clone(),
            at: defm.at,
        }));
        multiclasses.iter().for_each(|parent| self.run_multiclass(parent, &name, scope));
        self.expansions.pop();
        self.lets = lets;
    }

    fn run_multiclass(&mut self, parent: &'a Parent, name: &Value, from: &Scope<'a>) {
        let Some(class) = self.multiclasses.get(&parent.name).cloned() else {
            return self.errors.add(parent.at, format!("there is no multiclass `{}`", parent.name));
        };
        self.nested(parent.at, |this| {
            let given = scope::known(this.arguments(parent, from));
            let scope = this.bind(&class, name, given, parent.at);
            // Outside a record, a default must not wait for one.
            scope.lazies().take(class.template.parameters.len()).for_each(|it| _ = this.force(it));
            class
                .template
                .parents
                .iter()
                .for_each(|parent| this.run_multiclass(parent, name, &scope));
            this.lets = class.lets.clone();
            this.block(&class.template.body, scope);
        });
    }
}
