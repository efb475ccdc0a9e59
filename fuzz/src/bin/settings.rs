//! Any settings file is read or refused.
#![no_main]

use std::sync::LazyLock;

use mlir_analyzer_driver::{SETTINGS_FILE, Settings};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join(SETTINGS_FILE);
    std::fs::write(&path, bytes).unwrap();
    if let Err(error) = Settings::load(&path, mlir_analyzer::bundled()) {
        assert!(!error.message.is_empty());
    }
});
