//! The operators of `operators.txt`, and their options in both directions.

use std::sync::LazyLock;

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};
use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, Type};

use super::flex;
use super::types::{element_code, element_type};
use crate::Result;
use crate::table::{Table, slot};

pub(super) struct Operator {
    /// Without `tfl.`, but with `stablehlo.`.
    pub(super) name: &'static str,
    pub(super) code: i32,
    /// The number of its table of options; 0 if it has none.
    pub(super) options: u8,
    pub(super) is_in_second_union: bool,
    pub(super) fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) kind: &'static str,
    number: u16,
    default: i8,
}

static OPERATORS: LazyLock<Vec<Operator>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for line in include_str!("operators.txt").lines().filter(|line| !line.starts_with("//")) {
        let (names, table) = line.split_once(": ").unwrap_or((line, "0"));
        let (union, fields) = table.split_once(' ').unwrap_or((table, ""));
        let field = |(number, word): (u16, &'static str)| {
            let (word, default) = word.split_once('=').unwrap_or((word, "0"));
            let (name, kind) = word.split_once(':').unwrap_or((word, "int"));
            Field { name, kind, number, default: default.parse().unwrap_or(0) }
        };
        let fields = (0..)
            .zip(fields.split_whitespace())
            .map(field)
            .filter(|it| it.name != "_")
            .collect_vec();
        for (name, code) in names.split_whitespace().filter_map(|it| it.split_once('=')) {
            let (code, options) = (code.parse().unwrap_or(-1), union.parse().unwrap_or(0));
            all.push(Operator {
                name,
                code,
                options,
                is_in_second_union: union.starts_with('+'),
                fields: fields.clone(),
            });
        }
    }
    all
});

impl Operator {
    pub(super) fn with_code(code: i32) -> Option<&'static Operator> {
        OPERATORS.iter().find(|it| it.code == code)
    }

    pub(super) fn named(name: &str) -> Option<&'static Operator> {
        OPERATORS.iter().find(|it| it.name == name)
    }

    /// The fields of an operator that have its options' number and their table.
    pub(super) fn union_fields(&self) -> [u16; 2] {
        if self.is_in_second_union { [11, 12] } else { [3, 4] }
    }

    /// `values` has one for each field, as [`Field::read`] gives them.
    pub(super) fn write_options(
        &self,
        values: &[Attr],
        builder: &mut FlatBufferBuilder<'_>,
    ) -> WIPOffset<UnionWIPOffset> {
        let lists = self
            .fields
            .iter()
            .zip(values)
            .map(|(field, value)| field.write_list(value, builder))
            .collect_vec();
        let table = builder.start_table();
        for ((field, value), list) in self.fields.iter().zip(values).zip(lists) {
            match list {
                Some(list) => builder.push_slot_always(slot(field.number), list),
                None => field.write_number(value, builder),
            }
        }
        builder.end_table(table).as_union_value()
    }
}

/// The cases of an enumeration, and whether it takes four bytes.
fn enumeration(kind: &str) -> Option<(&'static [&'static str], bool)> {
    Some(match kind {
        "Padding" => (&["SAME", "VALID"], false),
        "Activation" => (&["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"], false),
        "Weights" => (&["DEFAULT", "SHUFFLED4x16INT8"], false),
        "Kernel" => (&["FULL", "BASIC"], false),
        "Mirror" => (&["REFLECT", "SYMMETRIC"], false),
        "Projection" => (&["UNKNOWN", "SPARSE", "DENSE"], false),
        "Combiner" => (&["SUM", "MEAN", "SQRTN"], false),
        "Algorithm" => (&["DEFAULT", "PHILOX", "THREE_FRY"], false),
        "Direction" => (&["EQ", "NE", "GE", "GT", "LE", "LT"], true),
        "Comparison" => (&["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"], true),
        "precisions" => (&["DEFAULT", "HIGH", "HIGHEST"], true),
        _ => return None,
    })
}

impl Field {
    /// A case is a string, and a subgraph its number. With no table, it gives the default.
    pub(super) fn read(self, table: Option<Table<'_>>) -> Result<Attr> {
        let table = table.unwrap_or(Table::empty());
        let (at, default) = (self.number, self.default);
        let unknown = |number: i64| format!("`{}` has the unknown value {number}", self.name);
        let case = |number: i64| {
            let case = enumeration(self.kind)
                .and_then(|(cases, _)| cases.get(usize::try_from(number).ok()?));
            case.map(Attr::string).ok_or_else(|| unknown(number))
        };
        Ok(match self.kind {
            "int" | "graph" => Attr::i32(table.number(at, default.into())?),
            "long" => Attr::i64(table.number(at, 0)?),
            "bool" => Attr::bool(table.number(at, default)? != 0),
            "float" => Attr::float(table.number(at, 0f32)?.into(), Type::f32()),
            "string" => Attr::string(table.bytes(at)?),
            "type" => table
                .number(at, default)
                .and_then(|code| element_type(code).ok_or_else(|| unknown(code.into())))?
                .into(),
            "ints" | "graphs" => {
                Attr::i64_list(table.numbers::<i32>(at)?.into_iter().map(i64::from))
            }
            "floats" => Attr::array(
                table.numbers::<f32>(at)?.into_iter().map(|it| Attr::float(it.into(), Type::f32())),
            ),
            "longs" => Dense::list(64, table.numbers(at)?).into(),
            "bools" => Dense::list(1, table.bytes(at)?.iter().map(|&it| (it != 0).into())).into(),
            "precisions" => Attr::array(
                table
                    .numbers::<u32>(at)?
                    .into_iter()
                    .map(|it| case(it.into()))
                    .collect::<Result<Vec<_>>>()?,
            ),
            "flex" => flex::read(table.bytes(at)?)?.into(),
            kind if enumeration(kind).is_some_and(|it| it.1) => {
                case(table.number(at, 0u32)?.into())?
            }
            _ => case(table.number(at, default)?.into())?,
        })
    }

    fn case_number(self, value: &Attr) -> Option<usize> {
        enumeration(self.kind)?.0.iter().position(|it| Some(*it) == value.as_case())
    }

    pub(super) fn is_default(self, value: &Attr) -> bool {
        self.read(None).is_ok_and(|default| {
            default == *value || default.as_case().is_some() && default.as_case() == value.as_case()
        })
    }

    /// Whether the field has room for `value`.
    pub(super) fn holds(self, value: &Attr) -> bool {
        let is_narrow = |number: i64| i32::try_from(number).is_ok();
        let all = |test: &dyn Fn(&Attr) -> bool| {
            value.as_array().is_some_and(|items| items.iter().all(test))
        };
        match self.kind {
            "int" | "graph" => value.as_int().is_some_and(is_narrow),
            "long" | "bool" => value.as_int().is_some(),
            "float" => value.as_float().is_some(),
            "string" => value.as_bytes().is_some(),
            "type" => value.as_type().and_then(element_code).is_some(),
            "ints" | "graphs" => value.as_ints().is_some_and(|all| all.into_iter().all(is_narrow)),
            "longs" | "bools" => value.as_ints().is_some(),
            "floats" => all(&|it| it.as_float().is_some()),
            "precisions" => all(&|it| self.case_number(it).is_some()),
            "flex" => value.as_dict().and_then(flex::write).is_some(),
            _ => self.case_number(value).is_some(),
        }
    }

    fn write_list(
        self,
        value: &Attr,
        builder: &mut FlatBufferBuilder<'_>,
    ) -> Option<WIPOffset<UnionWIPOffset>> {
        Some(match self.kind {
            "string" => super::encode::string(builder, value.as_bytes()?),
            "ints" | "graphs" => builder
                .create_vector_from_iter(value.as_ints()?.into_iter().map(|it| it as i32))
                .as_union_value(),
            "longs" => builder.create_vector(&value.as_ints()?).as_union_value(),
            "bools" => builder
                .create_vector_from_iter(value.as_ints()?.into_iter().map(|it| it != 0))
                .as_union_value(),
            "floats" => builder
                .create_vector_from_iter(
                    value.as_array()?.iter().map(|it| it.as_float().unwrap_or(0.0) as f32),
                )
                .as_union_value(),
            "precisions" => builder
                .create_vector_from_iter(
                    value.as_array()?.iter().map(|it| self.case_number(it).unwrap_or(0) as u32),
                )
                .as_union_value(),
            "flex" => builder.create_vector(&flex::write(value.as_dict()?)?).as_union_value(),
            _ => return None,
        })
    }

    fn write_number(self, value: &Attr, builder: &mut FlatBufferBuilder<'_>) {
        let at = slot(self.number);
        let number = value
            .as_int()
            .or_else(|| Some(self.case_number(value)? as i64))
            .or_else(|| Some(element_code(value.as_type()?)?.into()));
        let number = number.unwrap_or(0);
        match self.kind {
            "float" => builder.push_slot_always(at, value.as_float().unwrap_or(0.0) as f32),
            "long" => builder.push_slot(at, number, 0),
            kind if matches!(kind, "int" | "graph") || enumeration(kind).is_some_and(|it| it.1) => {
                builder.push_slot(at, number as i32, self.default.into())
            }
            _ => builder.push_slot(at, number as i8, self.default),
        }
    }
}
