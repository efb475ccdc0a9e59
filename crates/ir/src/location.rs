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
