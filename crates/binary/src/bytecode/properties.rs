//! An op's properties. Bytecode has neither their names nor their number, so the definition gives both.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dict, Name};
use mlir_analyzer_schema::{AttrDef, OPERAND_SEGMENTS, OpDef, Presence, RESULT_SEGMENTS};

use super::cursor::Cursor;
use super::since;
use super::values::Values;
use crate::Result;

/// How many ways to read one op's properties are tried.
const MOST_TRIES: usize = 4096;

/// An attribute that older writers lack, and that only its place tells from its neighbour.
const LATE_ADDITION: &str = "result_tilings";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Required,
    Optional,
    /// A byte, for a unit attribute.
    Flag,
    /// An unsigned number, for an integer attribute of that width.
    Number(u32),
    /// A byte that says whether such a number follows.
    OptionalNumber(u32),
    /// So many sizes.
    Segments(usize),
}

const ALIGNMENT: (&str, Kind) = ("alignment", Kind::OptionalNumber(64));
const VOLATILE: (&str, Kind) = ("volatile_", Kind::Flag);
const NONTEMPORAL: (&str, Kind) = ("nontemporal", Kind::Flag);
const INVARIANT_GROUP: (&str, Kind) = ("invariantGroup", Kind::Flag);
const ORDERING: (&str, Kind) = ("ordering", Kind::Number(64));

/// The properties that MLIR does not hold as attributes, in their order.
pub(super) fn native(op: Name) -> &'static [(&'static str, Kind)] {
    match op.as_str() {
        "affine.linearize_index" => &[("disjoint", Kind::Flag)],
        "llvm.add" | "llvm.sub" | "llvm.mul" | "llvm.shl" | "llvm.trunc" => {
            &[("overflowFlags", Kind::Number(32))]
        }
        "llvm.getelementptr" => &[("noWrapFlags", Kind::Number(32))],
        "ptr.gather" | "ptr.scatter" | "ptr.masked_load" | "ptr.masked_store" => &[ALIGNMENT],
        "ptr.ptr_add" | "ptr.ptr_diff" => &[("flags", Kind::Number(32))],
        "ptr.load" => &[
            ALIGNMENT,
            VOLATILE,
            NONTEMPORAL,
            ("invariant", Kind::Flag),
            INVARIANT_GROUP,
            ORDERING,
        ],
        "ptr.store" => &[ALIGNMENT, VOLATILE, NONTEMPORAL, INVARIANT_GROUP, ORDERING],
        _ => &[],
    }
}

/// The attributes by name, then the native properties, then the sizes of segments.
pub(super) fn layout(def: &OpDef, version: u64) -> Vec<(Name, Kind)> {
    let native = native(def.name);
    let kind = |it: &AttrDef| {
        if it.presence == Presence::Required && it.default.is_none() {
            Kind::Required
        } else {
            Kind::Optional
        }
    };
    let mut fields = def
        .attrs
        .iter()
        .filter(|it| native.iter().all(|own| it.name != own.0))
        .map(|it| (it.name, kind(it)))
        .collect_vec();
    let mut segments =
        vec![(OPERAND_SEGMENTS, def.operands.len()), (RESULT_SEGMENTS, def.results.len())];
    segments.retain(|it| def.is_inherent(it.0));
    if version < since::NATIVE_SEGMENTS {
        fields.extend(segments.drain(..).map(|(name, _)| (name.into(), Kind::Required)));
    }
    fields.sort_by_key(|it| it.0);
    fields.extend(native.iter().map(|&(name, kind)| (name.into(), kind)));
    fields.extend(segments.into_iter().map(|(name, count)| (name.into(), Kind::Segments(count))));
    fields
}

/// VHLO's ops have no definitions here, and need every attribute.
fn versioned_layout(op: Name) -> Option<Vec<(Name, Kind)>> {
    let lines = include_str!("vhlo_attributes.txt").lines().filter_map(|line| line.split_once(':'));
    let own = lines
        .filter(|(ops, _)| op.dialect() == "vhlo" && ops.split(' ').any(|it| it == op.mnemonic()));
    let names = own.flat_map(|(_, names)| names.split_whitespace()).sorted();
    Some(names.map(|name| (name.into(), Kind::Required)).collect_vec()).filter(|it| !it.is_empty())
}

/// A search for what one op's properties say.
struct Reading<'r, 'a> {
    values: &'r mut Values<'a>,
    def: Option<&'a OpDef>,
    /// Whether the writer's version of the op may have had other optional attributes.
    is_lenient: bool,
    tries: usize,
    found: Vec<Dict>,
    /// An entry that cannot be decoded explains a failure best.
    fault: Option<String>,
}

impl Values<'_> {
    /// If the op's definition has changed since, they are read only if there is just one way to.
    pub(super) fn properties(&mut self, op: Name, cursor: &Cursor<'_>) -> Result<Dict> {
        let def = self.registry.info(op).map(|it| it.def());
        let fields =
            def.map(|it| layout(it, self.sections.version)).or_else(|| versioned_layout(op));
        let fields = fields.ok_or_else(|| {
            format!("the properties of `{op}` need its definition; give those of the `{}` dialect in mlir-analyzer.toml, or read the file in that dialect's checkout", op.dialect())
        })?;
        let mut reading = Reading {
            values: self,
            def,
            is_lenient: false,
            tries: 0,
            found: Vec::new(),
            fault: None,
        };
        reading.search(&fields, cursor.clone(), Dict::default());
        let fault = reading.fault.take();
        if reading.found.is_empty() {
            reading.search(
                &fields.iter().copied().filter(|it| it.0 != LATE_ADDITION).collect_vec(),
                cursor.clone(),
                Dict::default(),
            );
        }
        if reading.found.is_empty() && def.is_some() {
            reading.is_lenient = true;
            reading.search(&fields, cursor.clone(), Dict::default());
        }
        match &reading.found[..] {
            [only] if reading.tries < MOST_TRIES => Ok(only.clone()),
            _ => Err(fault.unwrap_or_else(|| {
                cursor.fault(format_args!("the properties of `{op}` do not fit its definition: the file is damaged, or has another version of the `{}` dialect", op.dialect()))
            })),
        }
    }
}

impl Reading<'_, '_> {
    fn search(&mut self, fields: &[(Name, Kind)], cursor: Cursor<'_>, so_far: Dict) {
        self.tries += 1;
        if self.tries >= MOST_TRIES {
            return;
        }
        if fields.is_empty() && cursor.is_empty() && !self.found.contains(&so_far) {
            self.found.push(so_far.clone());
        }
        if let Some((&(name, kind), rest)) = fields.split_first() {
            let mut after = cursor.clone();
            match self.field(kind, &mut after) {
                Some(None) => self.search(rest, after, so_far.clone()),
                Some(Some(value)) if self.admits(name, &value) => {
                    self.search(rest, after, so_far.clone().with(name, value))
                }
                _ => {}
            }
            if self.is_lenient && kind == Kind::Optional {
                self.search(rest, cursor.clone(), so_far.clone());
            }
        }
        // An attribute that is not known here does no harm if it is absent.
        let mut after = cursor;
        if self.is_lenient
            && fields.first().is_none_or(|it| it.1 != Kind::Optional)
            && after.number() == Ok(0)
        {
            self.search(fields, after, so_far);
        }
    }

    fn admits(&self, name: Name, value: &Attr) -> bool {
        let def = self.def.and_then(|it| it.attr(&name)).filter(|_| self.is_lenient);
        def.is_none_or(|it| it.constraint.check(value) != Some(false))
    }

    /// `None` if the bytes cannot be such a field.
    fn field(&mut self, kind: Kind, c: &mut Cursor<'_>) -> Option<Option<Attr>> {
        let number = |c: &mut Cursor<'_>, width| {
            Some(Attr::int(c.number().ok()?, mlir_analyzer_ir::Type::int(width)))
        };
        let index = match kind {
            Kind::Required => c.number().ok()?,
            Kind::Optional => match c.flagged().ok()? {
                (index, true) => index,
                (index, false) => return (index == 0).then_some(None),
            },
            Kind::Flag => return Some((c.byte().ok()? != 0).then(Attr::unit)),
            Kind::OptionalNumber(_) if c.byte().ok()? == 0 => return Some(None),
            Kind::Number(width) | Kind::OptionalNumber(width) => return number(c, width).map(Some),
            Kind::Segments(count) => {
                return segments(c, count).map(|sizes| Some(Attr::i32_array(sizes)));
            }
        };
        (index < self.values.sections.attr_count as u64).then_some(())?;
        self.values.attr_at(c, index).map_err(|fault| self.fault = Some(fault)).ok().map(Some)
    }
}

/// Either the first few, or those that are not 0, each with its index in its lowest bits.
fn segments(c: &mut Cursor<'_>, count: usize) -> Option<Vec<i64>> {
    let (mut sizes, (listed, is_sparse)) = (vec![0; count], c.flagged().ok()?);
    let bits =
        if is_sparse && listed > 0 { c.number().ok().filter(|&bits| bits <= 8)? } else { 0 };
    for position in 0..listed {
        let entry = c.number().ok()?;
        let index = if is_sparse { entry & ((1 << bits) - 1) } else { position };
        *sizes.get_mut(index as usize)? = i32::try_from(entry >> bits).ok()?.into();
    }
    Some(sizes)
}
