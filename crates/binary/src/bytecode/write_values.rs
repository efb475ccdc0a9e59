//! The strings, dialects, attributes and types of the bytecode that is being written.
//!
//! Types and the dialects' attributes are written as text, which every reader takes.

use indexmap::{IndexMap, IndexSet};
use mlir_analyzer_ir::display::{Style, Writer};
use mlir_analyzer_ir::{Attr, AttrKind, Dense, Location, Name, Type, with_stack};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

use super::builtin::code;
use super::cursor::Bytes;
use super::section;

struct Entry {
    dialect: usize,
    is_encoded: bool,
    bytes: Bytes,
}

#[derive(Default)]
pub(super) struct Tables {
    strings: IndexSet<Box<[u8]>, FxBuildHasher>,
    dialects: IndexSet<Name>,
    attrs: IndexMap<Attr, Entry, FxBuildHasher>,
    /// Spares hashing a location, whose parts are shared. Each keeps its attribute alive.
    by_address: FxHashMap<usize, (Attr, usize)>,
    types: IndexMap<Type, Entry, FxBuildHasher>,
    /// The keys of the builtin resources that are named.
    pub(super) handles: IndexSet<SmolStr>,
}

/// Weights are written out.
struct Whole;

impl Style for Whole {
    fn renames(&self) -> bool {
        true
    }
}

impl Tables {
    pub(super) fn string(&mut self, bytes: &[u8]) -> usize {
        self.strings.get_index_of(bytes).unwrap_or_else(|| self.strings.insert_full(bytes.into()).0)
    }

    pub(super) fn dialect(&mut self, name: &str) -> usize {
        self.dialects.insert_full(name.into()).0
    }

    fn text(&mut self, attr: &Attr) -> Entry {
        let mut text = String::new();
        Writer::new(&mut text, &mut Whole).attr(attr);
        text.push('\0');
        // The reader loads the dialect by the name in the text.
        Entry { dialect: self.dialect("builtin"), is_encoded: false, bytes: Bytes(text.into()) }
    }

    pub(super) fn ty(&mut self, ty: Type) -> usize {
        self.types.get_index_of(&ty).unwrap_or_else(|| {
            let entry = self.text(&ty.into());
            self.types.insert_full(ty, entry).0
        })
    }

    pub(super) fn attr(&mut self, attr: &Attr) -> usize {
        let address = std::ptr::from_ref(attr.kind()).addr();
        if let Some(index) =
            self.by_address.get(&address).map(|it| it.1).or_else(|| self.attrs.get_index_of(attr))
        {
            return index;
        }
        let mut bytes = Bytes::default();
        let entry = match with_stack(|| self.encode(attr, &mut bytes)) {
            Some(()) => Entry { dialect: self.dialect("builtin"), is_encoded: true, bytes },
            None => self.text(attr),
        };
        let index = self.attrs.insert_full(attr.clone(), entry).0;
        self.by_address.insert(address, (attr.clone(), index));
        index
    }

    fn name(&mut self, name: impl AsRef<[u8]>) -> usize {
        self.attr(&Attr::string(name))
    }

    /// `None` if it is to be text.
    fn encode(&mut self, attr: &Attr, out: &mut Bytes) -> Option<()> {
        let mut put = |code: u64, numbers: &[usize]| {
            out.number(code);
            numbers.iter().for_each(|&it| out.number(it));
        };
        match attr.kind() {
            AttrKind::Array(items) => {
                put(code::ARRAY, &[]);
                out.list(items.iter().map(|it| self.attr(it)));
            }
            AttrKind::Dict(dict) => {
                put(code::DICT, &[dict.len()]);
                dict.iter()
                    .flat_map(|(name, value)| [self.name(name.as_str()), self.attr(value)])
                    .for_each(|it| out.number(it));
            }
            AttrKind::String { bytes, ty: None } => put(code::STRING, &[self.string(bytes)]),
            AttrKind::Type(ty) => put(code::TYPE, &[self.ty(*ty)]),
            AttrKind::Resource { key, ty } => {
                put(code::RESOURCE, &[self.ty(*ty), self.handles.insert_full(key.clone()).0])
            }
            AttrKind::Distinct { value, .. } => put(code::DISTINCT, &[self.attr(value)]),
            AttrKind::Dense(dense) if is_plain(dense) => {
                put(code::DENSE, &[self.ty(dense.ty())]);
                out.blob(dense.bytes());
            }
            AttrKind::Location(Location::CallSite { callee, caller }) => {
                put(code::CALL_SITE, &[self.attr(callee), self.attr(caller)])
            }
            AttrKind::Location(Location::File { path, start, end }) if start == end => {
                put(code::FILE, &[self.name(path), start.0 as usize, start.1 as usize])
            }
            AttrKind::Location(Location::Name { name, child }) => {
                put(
                    code::NAME,
                    &[
                        self.name(name),
                        self.attr(child.as_ref().unwrap_or(&Location::Unknown.into())),
                    ],
                );
            }
            AttrKind::Location(Location::Fused { metadata, locations }) => {
                put(if metadata.is_some() { code::FUSED_WITH_METADATA } else { code::FUSED }, &[]);
                out.list(locations.iter().map(|it| self.attr(it)));
                metadata.iter().for_each(|it| out.number(self.attr(it)));
            }
            // Within an attribute, an alias of the text has no meaning here.
            AttrKind::Location(Location::Unknown | Location::Alias(_)) => put(code::UNKNOWN, &[]),
            _ => return None,
        }
        Some(())
    }

    /// The sections of strings, dialects, attributes and types. `op_names` ends that of the dialects.
    pub(super) fn write(mut self, out: &mut Bytes, op_names: &Bytes) {
        let mut dialects = Bytes::default();
        dialects.number(self.dialects.len());
        for name in self.dialects.clone() {
            dialects.flagged(self.string(name.as_bytes()), false);
        }
        dialects.0.extend(&op_names.0);
        out.section(section::DIALECTS, &dialects);

        let mut strings = Bytes::default();
        strings.list(self.strings.iter().rev().map(|it| it.len() + 1));
        self.strings.iter().for_each(|it| strings.0.extend(it.iter().chain(&[0])));
        out.section(section::STRINGS, &strings);

        let mut sizes = Bytes::default();
        sizes.number(self.attrs.len());
        sizes.number(self.types.len());
        let entries = || self.attrs.values().chain(self.types.values());
        for entry in entries() {
            sizes.number(entry.dialect);
            sizes.number(1);
            sizes.flagged(entry.bytes.0.len(), entry.is_encoded);
        }
        out.section(section::VALUE_SIZES, &sizes);
        out.0.push(section::VALUES);
        out.number(entries().map(|it| it.bytes.0.len()).sum::<usize>());
        entries().for_each(|it| out.0.extend(&it.bytes.0));
    }
}

/// Whether every version of MLIR stores its elements as they are here.
fn is_plain(dense: &Dense) -> bool {
    let element = dense.ty().element();
    dense.strings().is_none()
        && !dense.is_empty()
        && matches!(element.as_complex().unwrap_or(element).width(), Some(8 | 16 | 32 | 64))
}
