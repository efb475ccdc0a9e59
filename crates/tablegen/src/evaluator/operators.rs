//! The `!` operators whose arguments are all evaluated first.

use std::cmp::Ordering;

use itertools::Itertools;
use regex::Regex;

use super::Evaluator;
use crate::ast::{Type, Word};
use crate::{Place, Value};

fn string(text: impl Into<Word>) -> Value {
    Value::String(text.into())
}

fn truth(holds: bool) -> Value {
    Value::Int(holds.into())
}

fn index(value: &Value) -> Option<usize> {
    value.as_int()?.try_into().ok()
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.len()),
        Value::List(parts) => Some(parts.values.len()),
        Value::Dag(parts) => Some(parts.values.len() - 1),
        _ => None,
    }
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Def(a), Value::Def(b)) => Some(a.cmp(b)),
        _ => Some(a.as_int()?.cmp(&b.as_int()?)),
    }
}

fn arithmetic(name: &str, arguments: &[Value]) -> Option<Value> {
    let step: fn(i64, i64) -> Option<i64> = match name {
        "add" => |a, b| Some(a.wrapping_add(b)),
        "sub" => |a, b| Some(a.wrapping_sub(b)),
        "mul" => |a, b| Some(a.wrapping_mul(b)),
        "div" => i64::checked_div,
        "and" => |a, b| Some(a & b),
        "or" => |a, b| Some(a | b),
        "xor" => |a, b| Some(a ^ b),
        "shl" => |a, b| a.checked_shl(b.try_into().ok()?),
        "sra" => |a, b| a.checked_shr(b.try_into().ok()?),
        "srl" => |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64),
        _ => return None,
    };
    let (first, rest) = arguments.split_first()?;
    rest.iter().try_fold(first.as_int()?, |sum, next| step(sum, next.as_int()?)).map(Value::Int)
}

fn on_dag(name: &str, arguments: &[Value]) -> Option<Value> {
    let mut parts = arguments.first()?.dag_parts()?;
    let position = |key: &Value| match key {
        Value::String(key) => (1..parts.len()).find(|&at| parts[at].1.as_ref() == Some(key)),
        _ => index(key)?.checked_add(1).filter(|&at| at < parts.len()),
    };
    let name_of = |at: usize| parts[at].1.clone().map_or(Value::Unset, Value::String);
    match (name, &arguments[1..]) {
        ("getdagop", []) => return Some(parts[0].0.clone()),
        ("getdagopname", []) => return Some(name_of(0)),
        ("getdagarg", [key]) => return Some(parts[position(key)?].0.clone()),
        ("getdagname", [key]) => return Some(name_of(position(key)?)),
        ("setdagop", [operator]) => parts[0].0 = operator.clone(),
        ("setdagopname", [new]) => parts[0].1 = new.as_str().map(Into::into),
        ("setdagarg", [key, new]) => position(key).map(|at| parts[at].0 = new.clone())?,
        ("setdagname", [key, new]) => {
            position(key).map(|at| parts[at].1 = new.as_str().map(Into::into))?
        }
        _ => return None,
    }
    Some(Value::dag(parts))
}

impl Evaluator<'_> {
    /// As `#` and `!cast<string>` spell it.
    fn text(&self, value: &Value) -> Option<Word> {
        match value {
            Value::String(text) => Some(text.clone()),
            Value::Def(record) => Some(self.records[*record].name.clone()),
            _ => Some(value.as_int()?.to_string().into()),
        }
    }

    fn representation(&self, value: &Value) -> String {
        let named = |(part, name): &(Value, Option<Word>)| {
            self.representation(part)
                + &name.as_ref().map_or(String::new(), |name| format!(":${name}"))
        };
        match (value, value.dag_parts().as_deref()) {
            (Value::String(text), _) => format!("\"{text}\""),
            (Value::List(parts), _) => {
                format!("[{}]", parts.values.iter().map(|it| self.representation(it)).join(", "))
            }
            (Value::Bits(bits), _) => {
                let bit = |bit: &Option<bool>| bit.map_or("?", |it| if it { "1" } else { "0" });
                format!("{{ {} }}", bits.iter().rev().map(bit).join(", "))
            }
            (_, Some([operator])) => format!("({})", named(operator)),
            (_, Some([operator, rest @ ..])) => {
                format!("({} {})", named(operator), rest.iter().map(named).join(", "))
            }
            _ => self.text(value).map_or("?".into(), |text| text.to_string()),
        }
    }

    fn is(&self, value: &Value, ty: &Type) -> bool {
        match (value, ty) {
            (Value::Def(record), Type::Class(class)) => {
                self.records[*record].classes.contains(class)
            }
            (Value::List(parts), Type::List(item)) => {
                parts.values.iter().all(|it| self.is(it, item))
            }
            (Value::Int(_) | Value::Bits(_), Type::Number | Type::Bits(_))
            | (Value::String(_), Type::String)
            | (Value::Dag(_), Type::Dag) => true,
            _ => false,
        }
    }

    /// Lists, dags or strings, one after the other. A list or a dag keeps what is known of it.
    pub(super) fn joined(&self, values: &[Value]) -> Option<Value> {
        match values.iter().find(|value| **value != Value::Unknown) {
            Some(Value::List(_)) => {
                let items = |value| match value {
                    &Value::Unknown => Some(std::slice::from_ref(value)),
                    _ => value.as_list(),
                };
                Some(Value::list(values.iter().map(items).collect::<Option<Vec<_>>>()?.concat()))
            }
            Some(Value::Dag(_)) => {
                let mut all = vec![(Value::Unset, None)];
                for value in values {
                    let unknown = || {
                        (*value == Value::Unknown)
                            .then(|| vec![(Value::Unset, None), (Value::Unknown, None)])
                    };
                    let mut parts = value.dag_parts().or_else(unknown)?.into_iter();
                    let operator = parts.next()?;
                    if all[0].0 == Value::Unset {
                        all[0] = operator;
                    }
                    all.extend(parts);
                }
                Some(Value::dag(all))
            }
            _ if values.contains(&Value::Unknown) => Some(Value::Unknown),
            _ => Some(string(
                values.iter().map(|value| self.text(value)).collect::<Option<Vec<_>>>()?.concat(),
            )),
        }
    }

    /// `None` if there is no such operator for these values.
    pub(super) fn apply(
        &mut self,
        name: &str,
        ty: Option<&Type>,
        arguments: &[Value],
        at: Place,
    ) -> Option<Value> {
        let is_cheap = matches!(name, "size" | "empty" | "head");
        if !is_cheap && !self.spend(arguments.iter().map(Value::size).sum(), at) {
            return Some(Value::Unknown);
        }
        Some(match (name, arguments) {
            ("listconcat" | "strconcat" | "con", _) => self.joined(arguments)?,
            _ if arguments.contains(&Value::Unknown) => Value::Unknown,
            ("eq", [a, b]) => truth(compare(a, b)?.is_eq()),
            ("ne", [a, b]) => truth(compare(a, b)?.is_ne()),
            ("lt", [a, b]) => truth(compare(a, b)?.is_lt()),
            ("le", [a, b]) => truth(compare(a, b)?.is_le()),
            ("gt", [a, b]) => truth(compare(a, b)?.is_gt()),
            ("ge", [a, b]) => truth(compare(a, b)?.is_ge()),
            ("not", [a]) => truth(a.as_int()? == 0),
            ("logtwo", [a]) => Value::Int(a.as_int()?.checked_ilog2()?.into()),
            ("size", [a]) => Value::Int(length(a)? as i64),
            ("empty", [a]) => truth(length(a)? == 0),
            ("initialized", [a]) => truth(*a != Value::Unset),
            ("repr", [a]) => string(self.representation(a)),
            ("isa", [a]) => truth(self.is(a, ty?)),
            ("exists", [name]) => truth(
                self.globals.get(name.as_str()?).zip(ty).is_some_and(|(it, ty)| self.is(it, ty)),
            ),
            ("cast", [a]) => match (a, ty?) {
                (Value::Unset, _) => Value::Unset,
                (Value::String(name), Type::Class(_)) => match self.globals.get(name) {
                    Some(record) => record.clone(),
                    None => self.fail(at, format!("`{name}` is not defined")),
                },
                (_, Type::String) => string(self.text(a)?),
                (_, ty) => a.clone().converted(ty),
            },
            ("instances", [] | [_]) => {
                let pattern =
                    Regex::new(arguments.first().map_or(Some(""), Value::as_str)?).ok()?;
                self.spend(self.records.len(), at).then_some(())?;
                let all = (0..self.records.len()).sorted_by_key(|&it| &self.records[it].name);
                let named =
                    all.filter(|&it| pattern.is_match(&self.records[it].name)).map(Value::Def);
                Value::list(named.filter(|it| ty.is_some_and(|ty| self.is(it, ty))))
            }
            ("subst", [Value::String(old), Value::String(new), Value::String(text)]) => {
                let growth = text.matches(&**old).count().saturating_mul(new.len()) / 16;
                self.spend(growth, at).then(|| string(text.replace(&**old, new)))?
            }
            ("subst", [old, new, value]) => if value == old { new } else { value }.clone(),
            ("interleave", [list, separator]) => {
                let items: Vec<_> =
                    list.as_list()?.iter().map(|it| self.text(it)).collect::<Option<_>>()?;
                self.spend(items.len().saturating_mul(separator.size()), at).then_some(())?;
                string(items.join(separator.as_str()?))
            }
            ("listsplat", [item, count]) => {
                self.spend(index(count)?, at).then_some(())?;
                Value::list(vec![item.clone(); index(count)?])
            }
            ("range", _) => self.range(arguments, at)?,
            ("dag", [operator, values, names]) => {
                let count = length(values).or(length(names))?;
                let item =
                    |list: &Value, at: usize| list.as_list().and_then(|all| all.get(at).cloned());
                let part = |at| {
                    (
                        item(values, at).unwrap_or(Value::Unset),
                        item(names, at).and_then(|it| it.as_str().map(Into::into)),
                    )
                };
                Value::dag([(operator.clone(), None)].into_iter().chain((0..count).map(part)))
            }
            ("getdagarg" | "getdagop", _) => Some(on_dag(name, arguments)?)
                .filter(|it| ty.is_none_or(|ty| self.is(it, ty)))
                .unwrap_or(Value::Unset),
            (_, [Value::String(text), rest @ ..]) => on_string(name, text, rest)?,
            (_, [Value::List(list), rest @ ..]) => on_list(name, &list.values, rest)?,
            (_, [Value::Dag(_), ..]) => on_dag(name, arguments)?,
            _ => arithmetic(name, arguments)?,
        })
    }

    fn range(&mut self, arguments: &[Value], at: Place) -> Option<Value> {
        let number = |it: &Value| it.as_int().or_else(|| Some(it.as_list()?.len() as i64));
        let (start, end, step) = match arguments.iter().map(number).collect::<Option<Vec<_>>>()?[..]
        {
            [end] => (0, end, 1),
            [start, end] => (start, end, 1),
            [start, end, step] => (start, end, step),
            _ => return None,
        };
        self.spend(start.abs_diff(end).checked_div(step.unsigned_abs())? as usize, at)
            .then_some(())?;
        let all = std::iter::successors(Some(start), |it| it.checked_add(step));
        Some(Value::list(
            all.take_while(|&it| if step > 0 { it < end } else { it > end }).map(Value::Int),
        ))
    }
}

fn on_string(name: &str, text: &str, rest: &[Value]) -> Option<Value> {
    Some(match (name, rest) {
        ("tolower", []) => string(text.to_ascii_lowercase()),
        ("toupper", []) => string(text.to_ascii_uppercase()),
        ("match", [pattern]) => truth(Regex::new(pattern.as_str()?).ok()?.is_match(text)),
        ("substr", [start, length @ ..]) => {
            let tail = text.as_bytes().get(index(start)?..)?;
            let length = length.first().map_or(Some(usize::MAX), index)?;
            string(String::from_utf8_lossy(&tail[..length.min(tail.len())]))
        }
        ("find", [needle, start @ ..]) => {
            let start = start.first().map_or(Some(0), index)?;
            Value::Int(
                text.get(start..)?.find(needle.as_str()?).map_or(-1, |at| (start + at) as i64),
            )
        }
        _ => return None,
    })
}

fn on_list(name: &str, items: &[Value], rest: &[Value]) -> Option<Value> {
    Some(match (name, rest) {
        ("head", []) => items.first()?.clone(),
        ("tail", []) => Value::list(items.get(1..)?.to_vec()),
        ("listflatten", []) => Value::list(
            items.iter().flat_map(|it| it.as_list().unwrap_or(std::slice::from_ref(it))).cloned(),
        ),
        ("listremove", [removed]) => {
            let removed: rustc_hash::FxHashSet<_> = removed.as_list()?.iter().collect();
            Value::list(items.iter().filter(|it| !removed.contains(it)).cloned())
        }
        _ => return None,
    })
}
