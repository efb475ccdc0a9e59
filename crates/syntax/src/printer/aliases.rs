//! The aliases that the printer makes up: `#map`, `#set`, `#loc`, `#distinct` and `!tuple`.

use mlir_analyzer_ir::display::{Style, Writer};
use mlir_analyzer_ir::{Attr, AttrKind, Location, Mention, Type, mentions_in};
use rustc_hash::FxHashMap;

use super::PrintOptions;

/// Tuples with more members than this get an alias.
const LONGEST_TUPLE: usize = 16;

struct Entry {
    /// A type is held as a type attribute.
    value: Attr,
    stem: &'static str,
    name: String,
    /// The length of the longest chain of aliases that it uses.
    depth: usize,
    /// Whether its definition may follow the module.
    may_follow: bool,
}

/// Gives the location that an alias of the source stands for, with no alias left in its parts.
pub type Locations<'a> = &'a dyn Fn(&str) -> Option<Attr>;

#[derive(Default)]
pub(super) struct AliasNames<'a> {
    options: PrintOptions,
    /// `None` for text that goes back into its source, where every name means what it did.
    source: Option<Locations<'a>>,
    entries: Vec<Entry>,
    indices: FxHashMap<Attr, usize>,
    counts: FxHashMap<&'static str, usize>,
    distinct: FxHashMap<u64, u64>,
    /// Each with its place in the order in which they were met.
    pub(super) resources: FxHashMap<String, usize>,
    pub(super) in_op_location: bool,
}

fn stem(attr: &Attr) -> Option<&'static str> {
    match attr.kind() {
        AttrKind::AffineMap(_) => Some("#map"),
        AttrKind::IntegerSet(_) => Some("#set"),
        AttrKind::Location(_) => Some("#loc"),
        AttrKind::Distinct { value, .. } if !value.is_unit() => Some("#distinct"),
        AttrKind::Dialect { value, .. } => value.alias().map(|stem| stem.as_str()),
        _ => None,
    }
}

fn is_long_tuple(ty: Type) -> bool {
    ty.as_tuple().is_some_and(|members| members.len() > LONGEST_TUPLE)
}

/// Gathers the values that would get aliases.
#[derive(Default)]
struct Aliased(Vec<Attr>);

impl Style for Aliased {
    fn alias(&mut self, attr: &Attr) -> Option<&str> {
        self.0.extend(stem(attr).map(|_| attr.clone()));
        None
    }

    fn type_alias(&mut self, ty: Type) -> Option<&str> {
        self.0.extend(is_long_tuple(ty).then(|| ty.into()));
        None
    }
}

fn next_name(counts: &mut FxHashMap<&'static str, usize>, stem: &'static str) -> String {
    let count = counts.entry(stem).or_default();
    *count += 1;
    if *count == 1 { stem.into() } else { format!("{stem}{}", *count - 1) }
}

impl<'a> AliasNames<'a> {
    pub(super) fn new(options: PrintOptions, source: Option<Locations<'a>>) -> AliasNames<'a> {
        AliasNames { options, source, ..AliasNames::default() }
    }

    /// Meets the aliases in `attr` before it is printed.
    pub(super) fn note(&mut self, attr: &Attr) {
        attr.walk(&mut |part| _ = self.alias(part));
    }

    pub(super) fn note_location(&mut self, location: &Attr, may_follow: bool) {
        if !self.options.local_scope {
            self.add(location, "#loc", may_follow);
        }
    }

    fn add(&mut self, value: &Attr, stem: &'static str, may_follow: bool) -> usize {
        if let Some(Location::Alias(name)) = value.as_location()
            && let Some(meant) = self.location(name)
        {
            return self.add(&meant, stem, may_follow);
        }
        let index = match self.indices.get(value) {
            Some(&index) if may_follow || !self.entries[index].may_follow => return index,
            Some(&index) => index,
            None => {
                let name = next_name(&mut self.counts, stem);
                self.indices.insert(value.clone(), self.entries.len());
                self.entries.push(Entry { value: value.clone(), stem, name, depth: 1, may_follow });
                self.entries.len() - 1
            }
        };
        self.entries[index].may_follow = may_follow;
        let children = value.as_location().into_iter().flat_map(Location::children);
        let children = children.map(|child| (child.clone(), may_follow));
        // An alias in an attribute must be defined before it is used.
        let mentioned = self.mentioned(value).into_iter().map(|it| (it, false));
        for (child, may_follow) in children.chain(mentioned) {
            let stem = if child.as_type().is_some() {
                "!tuple"
            } else {
                self::stem(&child).unwrap_or("#loc")
            };
            let child = mlir_analyzer_ir::with_stack(|| self.add(&child, stem, may_follow));
            self.entries[index].depth =
                self.entries[index].depth.max(self.entries[child].depth + 1);
        }
        index
    }

    /// Those that the definition of `value` names outside the parts of a location.
    fn mentioned(&mut self, value: &Attr) -> Vec<Attr> {
        let inner = match value.kind() {
            AttrKind::Location(Location::Fused { metadata: Some(inner), .. }) => inner,
            AttrKind::Distinct { .. } | AttrKind::Dialect { .. } | AttrKind::Type(_) => value,
            _ => return Vec::new(),
        };
        let location = |(_, mention)| match mention {
            Mention::Alias(name) => self.location(name),
            _ => None,
        };
        let (mut text, mut nested) = (String::new(), Aliased::default());
        Writer::new(&mut text, &mut nested).attr(inner);
        nested.0.retain(|it| it != value && (inner != value || it.as_location().is_none()));
        mentions_in(&text).filter_map(location).chain(nested.0).collect()
    }

    /// Puts the aliases in their final order, and tells whether that changed a name.
    pub(super) fn settle(&mut self) -> bool {
        self.entries.sort_by_key(|entry| (entry.depth, entry.stem));
        self.counts.clear();
        let mut changed = false;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            self.indices.insert(entry.value.clone(), index);
            let name = next_name(&mut self.counts, entry.stem);
            changed |= std::mem::replace(&mut entry.name, name) != entry.name;
        }
        changed
    }

    /// The definitions that go before the module, and those that go after it.
    pub(super) fn definitions(&mut self) -> (String, String) {
        let (mut before, mut after) = (String::new(), String::new());
        self.in_op_location = true;
        let mut index = 0;
        while let Some(entry) = self.entries.get(index) {
            let (value, out) =
                (entry.value.clone(), if entry.may_follow { &mut after } else { &mut before });
            out.push_str(&format!("{} = ", entry.name));
            match value.as_type() {
                Some(ty) => Writer::new(out, self).type_in_full(ty),
                None => Writer::new(out, self).attr_in_full(&value),
            }
            out.push('\n');
            index += 1;
        }
        (before, after)
    }
}

impl Style for AliasNames<'_> {
    fn alias(&mut self, attr: &Attr) -> Option<&str> {
        let stem = stem(attr).filter(|_| !self.options.local_scope)?;
        let index = self.add(attr, stem, self.in_op_location && stem == "#loc");
        Some(&self.entries[index].name)
    }

    fn type_alias(&mut self, ty: Type) -> Option<&str> {
        (is_long_tuple(ty) && !self.options.local_scope).then_some(())?;
        let index = self.add(&ty.into(), "!tuple", false);
        Some(&self.entries[index].name)
    }

    fn elision_limit(&self) -> Option<usize> {
        self.options.elision_limit
    }

    fn distinct(&mut self, id: u64) -> u64 {
        let next = self.distinct.len() as u64;
        if self.renames() { *self.distinct.entry(id).or_insert(next) } else { id }
    }

    fn resource(&mut self, key: &str) {
        if !self.resources.contains_key(key) {
            self.resources.insert(key.into(), self.resources.len());
        }
    }

    fn renames(&self) -> bool {
        self.source.is_some()
    }

    fn location(&mut self, alias: &str) -> Option<Attr> {
        self.source?(alias)
    }

    fn renamed_alias(&mut self, alias: &str) -> Option<&str> {
        let location = self.location(alias)?;
        let index = self.add(&location, "#loc", false);
        Some(&self.entries[index].name)
    }
}
