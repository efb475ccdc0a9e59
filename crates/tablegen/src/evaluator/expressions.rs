//! Evaluating expressions, and the operators that do not evaluate all their arguments first.

use itertools::Itertools;

use super::Evaluator;
use super::scope::Scope;
use crate::Value;
use crate::ast::{Expr, ExprKind, Span, Type, Word};

/// Values are compared, hashed and dropped by recursion.
const DEEPEST_VALUE: usize = 500;

impl<'a> Evaluator<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Value {
        if let ExprKind::Literal(value) = &expr.kind {
            return value.clone();
        }
        match self.nested(expr.at, |this| this.computed(expr, scope)) {
            None => Value::Unknown,
            Some(None) => self.fail(expr.at, complaint(&expr.kind)),
            Some(Some(value)) if value.depth() > DEEPEST_VALUE => {
                self.fail(expr.at, format!("values nest at most {DEEPEST_VALUE} deep"))
            }
            Some(Some(value)) => value,
        }
    }

    /// `None` if it is not known.
    pub(super) fn condition(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Option<bool> {
        let value = self.value(expr, scope);
        if value.as_int().is_none() && value != Value::Unknown {
            self.fail(expr.at, "this is not a condition");
        }
        Some(value.as_int()? != 0)
    }

    fn values(&mut self, all: &'a [Expr], scope: &Scope<'a>) -> Vec<Value> {
        all.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// `None` is an error that has not been reported.
    fn computed(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Option<Value> {
        match &expr.kind {
            ExprKind::Literal(value) => Some(value.clone()),
            ExprKind::Local(name) => Some(self.local(name, scope)),
            ExprKind::Field(name) => self.field(self.current()?, name),
            ExprKind::Global(name) if &**name == "NAME" => {
                Some(Value::String(self.records[self.current()?].name.clone()))
            }
            ExprKind::Global(name) => self.globals.get(name).cloned(),
            ExprKind::List(items) => Some(Value::list(self.values(items, scope))),
            ExprKind::Bits(items) => {
                let bits = |value: Value| match value {
                    Value::Bits(bits) => Some(bits.to_vec()),
                    Value::Unset | Value::Unknown => Some(vec![None]),
                    _ => Some(vec![Some(value.as_int()? != 0)]),
                };
                let parts: Vec<_> =
                    self.values(items, scope).into_iter().rev().map(bits).collect::<Option<_>>()?;
                self.spend(parts.iter().map(Vec::len).sum(), expr.at)
                    .then(|| Value::Bits(parts.concat().into()))
            }
            ExprKind::Dag(parts) => Some(Value::dag(
                parts.iter().map(|(part, name)| (self.value(part, scope), name.clone())),
            )),
            ExprKind::Instance(class) => Some(self.instance(class, scope)),
            ExprKind::Indices(spans) => {
                Some(self.indices(spans, scope).map_or(Value::Unknown, Value::list))
            }
            ExprKind::Member(base, _)
            | ExprKind::Element(base, _)
            | ExprKind::Slice(base, _)
            | ExprKind::BitSlice(base, _) => match self.value(base, scope) {
                Value::Unknown => Some(Value::Unknown),
                base => self.part_of(base, &expr.kind, scope),
            },
            ExprKind::Paste(parts) => self.pasted(parts, scope),
            ExprKind::Operator { name, arguments, .. } if matches!(&**name, "if" | "cond") => {
                self.chosen(arguments, scope)
            }
            ExprKind::Operator { name, ty, arguments } => {
                let arguments = self.values(arguments, scope);
                self.apply(name, ty.as_ref(), &arguments, expr.at)
            }
            ExprKind::Loop { name, variables, arguments } => {
                let (body, inputs) = arguments.split_last()?;
                match &self.values(inputs, scope)[..] {
                    [.., Value::Unknown] => Some(Value::Unknown),
                    inputs => self.looped(name, variables, inputs, body, scope),
                }
            }
        }
    }

    fn part_of(&mut self, base: Value, kind: &'a ExprKind, scope: &Scope<'a>) -> Option<Value> {
        let position = |index: &Value| usize::try_from(index.as_int()?).ok();
        let item = |index: &Value| base.as_list()?.get(position(index)?).cloned();
        match (kind, &base) {
            (ExprKind::Member(_, name), &Value::Def(record)) => self.field(record, name),
            (ExprKind::Element(_, index), _) => match self.value(index, scope) {
                Value::Unknown => Some(Value::Unknown),
                Value::List(indices) => {
                    indices.values.iter().map(item).collect::<Option<Vec<_>>>().map(Value::list)
                }
                index => item(&index),
            },
            (ExprKind::Slice(_, spans), _) => self
                .indices(spans, scope)?
                .iter()
                .map(item)
                .collect::<Option<Vec<_>>>()
                .map(Value::list),
            (ExprKind::BitSlice(_, spans), _) => {
                let Value::Bits(bits) = base.clone().converted(&Type::Bits(64)) else {
                    return None;
                };
                let picked = self
                    .indices(spans, scope)?
                    .into_iter()
                    .rev()
                    .map(|it| bits.get(position(&it)?).copied());
                picked.collect::<Option<_>>().map(Value::Bits)
            }
            _ => None,
        }
    }

    /// The items of each list and range. `None` if one is not known.
    pub(super) fn indices(&mut self, spans: &'a [Span], scope: &Scope<'a>) -> Option<Vec<Value>> {
        let mut all = Vec::new();
        for (start, end) in spans {
            let (first, last) =
                (self.value(start, scope), end.as_ref().map(|end| self.value(end, scope)));
            if let Some(items) = first.as_list() {
                all.extend_from_slice(items);
                continue;
            }
            let (last, first) = (last.as_ref().unwrap_or(&first).as_int()?, first.as_int()?);
            self.spend(first.abs_diff(last) as usize, start.at).then_some(())?;
            all.extend(
                (first..=last).chain((last..=first).rev().filter(|_| last < first)).map(Value::Int),
            );
        }
        Some(all)
    }

    fn pasted(&mut self, parts: &'a [Expr], scope: &Scope<'a>) -> Option<Value> {
        let Some((first, rest)) = parts.split_first() else {
            return Some(Value::String("".into()));
        };
        let mut values = vec![self.value(first, scope)];
        let is_list = matches!(values[0], Value::List(_) | Value::Unknown);
        for part in rest {
            match &part.kind {
                ExprKind::Paste(none) if none.is_empty() => {}
                ExprKind::Global(name) if !is_list && &**name != "NAME" => {
                    values.push(Value::String(name.clone()))
                }
                _ => values.push(self.value(part, scope)),
            }
        }
        self.spend(values.iter().map(Value::size).sum(), first.at).then(|| self.joined(&values))?
    }

    /// The value after the first condition that holds, or else the one that is left over.
    fn chosen(&mut self, arguments: &'a [Expr], scope: &Scope<'a>) -> Option<Value> {
        for case in arguments.chunks(2) {
            let [condition, value] = case else { return Some(self.value(&case[0], scope)) };
            match self.condition(condition, scope) {
                Some(true) => return Some(self.value(value, scope)),
                Some(false) => {}
                None => return Some(Value::Unknown),
            }
        }
        None
    }

    fn looped(
        &mut self,
        name: &str,
        variables: &[Word],
        inputs: &[Value],
        body: &'a Expr,
        scope: &Scope<'a>,
    ) -> Option<Value> {
        self.spend(inputs.last()?.size(), body.at).then_some(())?;
        let mut each = |values: &[&Value]| {
            let bind = |scope: Scope<'a>, (name, &value): (&Word, &&Value)| {
                scope.with_value(name, value.clone())
            };
            self.value(body, &variables.iter().zip(values).fold(scope.clone(), bind))
        };
        Some(match (name, inputs) {
            ("foreach", [dag @ Value::Dag(_)]) => mapped_dag(dag, &mut |part| each(&[part])),
            ("foreach", [list]) => Value::list(list.as_list()?.iter().map(|item| each(&[item]))),
            ("filter", [list]) => Value::list(
                list.as_list()?.iter().filter(|item| each(&[item]).as_int() != Some(0)).cloned(),
            ),
            ("sort", [list]) => {
                let key = |key: Value| (key.as_int(), key.as_str().map(str::to_owned));
                Value::list(
                    list.as_list()?.iter().sorted_by_cached_key(|item| key(each(&[item]))).cloned(),
                )
            }
            (_, [start, list]) => {
                list.as_list()?.iter().fold(start.clone(), |sum, item| each(&[&sum, item]))
            }
            _ => return None,
        })
    }
}

fn mapped_dag(value: &Value, each: &mut dyn FnMut(&Value) -> Value) -> Value {
    match value.dag_parts() {
        Some(parts) => {
            Value::dag(parts.into_iter().map(|(part, name)| (mapped_dag(&part, each), name)))
        }
        None => each(value),
    }
}

fn complaint(kind: &ExprKind) -> String {
    match kind {
        ExprKind::Global(name) | ExprKind::Field(name) => format!("`{name}` is not defined"),
        ExprKind::Member(_, name) => format!("this has no field `{name}`"),
        ExprKind::Element(..) | ExprKind::Slice(..) | ExprKind::BitSlice(..) => {
            "this has no such index".into()
        }
        ExprKind::Operator { name, .. } | ExprKind::Loop { name, .. } => {
            format!("`!{name}` cannot be applied to these values")
        }
        _ => "these values cannot be joined".into(),
    }
}
