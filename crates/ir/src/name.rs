//! Interned names of ops, attributes and dialects.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

type Table = FxHashMap<&'static str, Name>;

static NAMES: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

thread_local! {
    /// Spares the lock for the few names that make up most of a file.
    static SEEN: RefCell<Table> = RefCell::default();
}

/// A name that compares and hashes by address. Names are never freed, so they are for the
/// vocabulary of a program (op and attribute names), not for its values or symbols.
#[derive(Clone, Copy)]
pub struct Name(&'static Entry);

struct Entry {
    text: &'static str,
    /// The text before and after its first dot.
    parts: (&'static str, &'static str),
    index: usize,
}

impl Name {
    pub fn new(text: &str) -> Name {
        SEEN.with_borrow_mut(|seen| match seen.get(text) {
            Some(&name) => name,
            None => {
                let name = Name::intern(text);
                seen.insert(name.as_str(), name);
                name
            }
        })
    }

    fn intern(text: &str) -> Name {
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&name) = names.get(text) {
            return name;
        }
        let text: &'static str = Box::leak(text.into());
        let parts = text.split_once('.').unwrap_or((text, ""));
        let entry = Entry { text, parts, index: names.len() };
        *names.entry(text).or_insert(Name(Box::leak(Box::new(entry))))
    }

    pub fn as_str(self) -> &'static str {
        self.0.text
    }

    /// Names are numbered from 0 as they are first met, for tables that are plain vectors.
    pub fn index(self) -> usize {
        self.0.index
    }

    /// `tf` for `tf.AddV2`.
    pub fn dialect(self) -> &'static str {
        self.parts().0
    }

    /// `AddV2` for `tf.AddV2`.
    pub fn mnemonic(self) -> &'static str {
        self.parts().1
    }

    /// The dialect and the mnemonic.
    pub fn parts(self) -> (&'static str, &'static str) {
        self.0.parts
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Name) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Name) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.text
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        Name::new(text)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
