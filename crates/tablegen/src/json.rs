//! Records from what `llvm-tblgen --dump-json` prints.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::records::Stored;
use crate::{Records, Value};

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn value(json: &Json, numbers: &FxHashMap<&str, usize>) -> Value {
    match json {
        Json::Null => Value::Unset,
        Json::Number(number) => number.as_i64().map_or(Value::Unknown, Value::Int),
        Json::String(text) => Value::String(text.as_str().into()),
        Json::Array(all) => Value::list(all.iter().map(|item| value(item, numbers))),
        _ if json["args"].is_array() => {
            let part =
                |part: &Json, name: &Json| (value(part, numbers), name.as_str().map(Into::into));
            let arguments = items(&json["args"]).map(|pair| part(&pair[0], &pair[1]));
            Value::dag([part(&json["operator"], &json["name"])].into_iter().chain(arguments))
        }
        _ => json["def"]
            .as_str()
            .and_then(|name| numbers.get(name))
            .map_or(Value::Unknown, |&it| Value::Def(it)),
    }
}

impl Records {
    /// `None` for any other JSON. It does not tell bits from a list of numbers, and has no places.
    pub fn from_json(json: &Json) -> Option<Records> {
        json["!instanceof"].as_object()?;
        let all =
            || json.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with('!'));
        let numbers = all().map(|(name, _)| name.as_str()).zip(0..).collect();
        let record = |(name, fields): (&String, &Json)| {
            let own =
                fields.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with('!'));
            Stored {
                name: name.as_str().into(),
                is_anonymous: fields["!anonymous"] == true,
                classes: items(&fields["!superclasses"])
                    .filter_map(Json::as_str)
                    .map(Into::into)
                    .collect(),
                fields: own.map(|(name, it)| (name.as_str().into(), value(it, &numbers))).collect(),
                ..Stored::default()
            }
        };
        Some(Records::new(all().map(record).collect(), Vec::new()))
    }
}
