//! Attributes by name.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Attr, Name};

type Entries = SmallVec<[(Name, Attr); 1]>;

/// Named attributes, sorted by name as MLIR prints them. A clone shares them until either changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dict(Option<Arc<Entries>>);

impl Dict {
    #[inline]
    fn entries(&self) -> &[(Name, Attr)] {
        self.0.as_ref().map_or(&[], |entries| entries)
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.entries().iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Returns the value that the name had before.
    pub fn set(&mut self, name: impl Into<Name>, value: impl Into<Attr>) -> Option<Attr> {
        let (name, value) = (name.into(), value.into());
        let Some(entries) = &mut self.0 else {
            self.0 = Some(Arc::new(SmallVec::from_buf([(name, value)])));
            return None;
        };
        let entries = Arc::make_mut(entries);
        match entries.binary_search_by(|(key, _)| key.cmp(&name)) {
            Ok(at) => Some(std::mem::replace(&mut entries[at].1, value)),
            Err(at) => {
                entries.insert(at, (name, value));
                None
            }
        }
    }

    #[must_use]
    pub fn with(mut self, name: impl Into<Name>, value: impl Into<Attr>) -> Dict {
        self.set(name, value);
        self
    }

    pub fn remove(&mut self, name: &str) -> Option<Attr> {
        let at = self.entries().iter().position(|(key, _)| *key == name)?;
        let (_, value) = Arc::make_mut(self.0.as_mut()?).remove(at);
        self.0.take_if(|entries| entries.is_empty());
        Some(value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, &Attr)> + Clone {
        self.entries().iter().map(|(name, value)| (*name, value))
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The same for clones, and for no others while both live.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |entries| Arc::as_ptr(entries).addr())
    }
}

impl<N: Into<Name>> Extend<(N, Attr)> for Dict {
    fn extend<I: IntoIterator<Item = (N, Attr)>>(&mut self, entries: I) {
        for (name, value) in entries {
            self.set(name, value);
        }
    }
}

impl<N: Into<Name>> FromIterator<(N, Attr)> for Dict {
    fn from_iter<I: IntoIterator<Item = (N, Attr)>>(entries: I) -> Dict {
        let mut dict = Dict::default();
        dict.extend(entries);
        dict
    }
}

impl IntoIterator for Dict {
    type Item = (Name, Attr);
    type IntoIter = smallvec::IntoIter<[(Name, Attr); 1]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.map(Arc::unwrap_or_clone).unwrap_or_default().into_iter()
    }
}
