//! What is kept between runs, in the user's cache folder. Without one, all is found again.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::Stamp;

/// An entry is dropped this long after it was written.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// Another build of the program may import the same files in another way.
static BUILD: LazyLock<Stamp> =
    LazyLock::new(|| std::env::current_exe().map(|it| Stamp::of(&it)).unwrap_or_default());

pub(super) fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}

fn path_of(key: &impl Serialize) -> Option<PathBuf> {
    let name = digest(&serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), *BUILD, key)).ok()?);
    Some(dirs::cache_dir()?.join("mlir-analyzer").join(name + ".json"))
}

pub(super) fn load<T: DeserializeOwned>(key: &impl Serialize) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path_of(key)?).ok()?).ok()
}

pub(super) fn store(key: &impl Serialize, value: &impl Serialize) -> Option<()> {
    let path = path_of(key)?;
    let folder = path.parent()?;
    std::fs::create_dir_all(folder).ok()?;
    for entry in folder.read_dir().ok()?.flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > LIFETIME) {
            _ = std::fs::remove_file(entry.path());
        }
    }
    let new = tempfile::NamedTempFile::new_in(folder).ok()?;
    std::fs::write(&new, serde_json::to_vec(value).ok()?).ok()?;
    new.persist(path).ok().map(drop)
}
