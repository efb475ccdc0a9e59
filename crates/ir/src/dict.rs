//! Attributes by name.

use crate::{Attr, Name};

/// Named attributes, sorted by name as MLIR prints them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dict(Vec<(Name, Attr)>);

impl Dict {
    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Returns the value that the name had before.
    pub fn set(&mut self, name: impl Into<Name>, value: impl Into<Attr>) -> Option<Attr> {
        let (name, value) = (name.into(), value.into());
        match self.0.binary_search_by(|(key, _)| key.cmp(&name)) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at].1, value)),
            Err(at) => {
                // Most ops have one attribute, and a `Vec` would make room for four.
                if self.0.capacity() == 0 {
                    self.0.reserve_exact(1);
                }
                self.0.insert(at, (name, value));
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
        let at = self.0.iter().position(|(key, _)| *key == name)?;
        Some(self.0.remove(at).1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, &Attr)> + Clone {
        self.0.iter().map(|(name, value)| (*name, value))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
    type IntoIter = std::vec::IntoIter<(Name, Attr)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
