//! Where an op came from, as `loc(...)` says.

use smol_str::SmolStr;

use crate::Attr;

/// The attributes nested in a location are locations too, but for a fusion's metadata.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Unknown,
    /// Positions are a line and a column.
    File {
        path: Box<[u8]>,
        start: (u32, u32),
        end: (u32, u32),
    },
    Name {
        name: Box<[u8]>,
        child: Option<Attr>,
    },
    CallSite {
        callee: Attr,
        caller: Attr,
    },
    Fused {
        metadata: Option<Attr>,
        locations: Vec<Attr>,
    },
    /// `#loc7`, left unresolved so that editing the table of locations disturbs no op.
    Alias(SmolStr),
}

impl Location {
    /// As MLIR fuses: fusions with the same metadata are flattened, and what is unknown or
    /// repeated is dropped.
    pub fn fuse(metadata: Option<Attr>, parts: impl IntoIterator<Item = Attr>) -> Attr {
        let mut locations = Vec::new();
        for part in parts {
            match part.as_location() {
                Some(Location::Fused { metadata: own, locations: inner }) if *own == metadata => {
                    locations.extend(inner.iter().cloned());
                }
                Some(Location::Unknown) => {}
                _ => locations.push(part),
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        locations.retain(|location| seen.insert(location.clone()));
        if locations.is_empty() {
            locations.push(Location::Unknown.into());
        }
        match (&metadata, &locations[..]) {
            (None, [only]) => only.clone(),
            _ => Location::Fused { metadata, locations }.into(),
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Attr> {
        let (pair, rest): ([Option<&Attr>; 2], &[Attr]) = match self {
            Location::Name { child, .. } => ([child.as_ref(), None], &[]),
            Location::CallSite { callee, caller } => ([Some(callee), Some(caller)], &[]),
            Location::Fused { locations, .. } => ([None, None], locations),
            Location::Unknown | Location::File { .. } | Location::Alias(_) => ([None, None], &[]),
        };
        pair.into_iter().flatten().chain(rest)
    }
}
