//! Binary files, which an editor shows as read-only text under a scheme of their own.

use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use mlir_analyzer_driver::{Contents, read_bytes};
use tower_lsp::lsp_types::Url;

use crate::state::State;

/// `mlir-binary:/a/model.tflite.mlir` is the text of `file:///a/model.tflite`.
pub(crate) fn source_of(uri: &Url) -> Option<Url> {
    let rest = uri.as_str().strip_prefix("mlir-binary:")?.strip_suffix(".mlir")?;
    Url::parse(&format!("file:{rest}")).ok()
}

/// The file whose text was asked for last, since it is about to be opened.
#[derive(Default)]
pub(crate) struct Awaited(Mutex<Option<(Url, Contents)>>);

fn read(state: &State, uri: &Url) -> Result<Contents, String> {
    let path = source_of(uri)
        .and_then(|it| it.to_file_path().ok())
        .filter(|it| it.is_file())
        .ok_or("there is no such file")?;
    let bytes = File::open(path)
        .and_then(|file| read_bytes(&file, file.metadata()?.len()))
        .map_err(|it| it.to_string())?;
    state.settings_for(uri).read(bytes).map_err(|it| it.0)
}

pub(crate) fn text(state: &State, uri: Url) -> Result<String, String> {
    let contents = read(state, &uri)?;
    let text = contents.text.clone();
    *state.awaited.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((uri, contents));
    Ok(text)
}

/// Those that `text` names. There are none if the file has changed since it had that text.
pub(crate) fn weights(state: &State, uri: &Url, text: &str) -> Arc<mlir_analyzer_driver::Weights> {
    let awaited =
        state.awaited.0.lock().unwrap_or_else(PoisonError::into_inner).take_if(|it| it.0 == *uri);
    let contents = awaited.map(|it| it.1).or_else(|| read(state, uri).ok());
    contents.filter(|it| it.text == text).unwrap_or_default().weights
}
