//! The editor's settings, under `mlir-analyzer`. Keys that are not known are passed over, since a
//! client keeps its own there too.

use mlir_analyzer_driver::TfliteTarget;
use serde::Deserialize;
use serde_json::Value;

pub(crate) const SECTION: &str = "mlir-analyzer";

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Config {
    pub(crate) inlay_hints: InlayHints,
    pub(crate) lenses: Lenses,
    pub(crate) tflite: Tflite,
    pub(crate) previews: Previews,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Previews {
    pub(crate) fast_math: bool,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Tflite {
    enable: bool,
    select_tf_ops: bool,
    select_user_tf_ops: Vec<String>,
    allow_custom_ops: bool,
}

impl Tflite {
    pub(crate) fn target(&self) -> Option<TfliteTarget> {
        let Tflite { enable, select_tf_ops, select_user_tf_ops, allow_custom_ops } = self.clone();
        enable.then_some(TfliteTarget { select_tf_ops, select_user_tf_ops, allow_custom_ops })
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct InlayHints {
    pub(crate) shapes: bool,
    pub(crate) operand_names: bool,
}

impl Default for InlayHints {
    fn default() -> InlayHints {
        InlayHints { shapes: true, operand_names: true }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default)]
pub(crate) struct Lenses {
    pub(crate) passes: bool,
    pub(crate) graph: bool,
    pub(crate) run: bool,
}

impl Default for Lenses {
    fn default() -> Lenses {
        Lenses { passes: true, graph: true, run: true }
    }
}

impl Config {
    /// From the section itself, or from settings that have it. `None` if there are no settings.
    pub(crate) fn read(settings: &Value) -> Option<Result<Config, String>> {
        let section = settings.get(SECTION).unwrap_or(settings);
        section.as_object().filter(|keys| !keys.is_empty())?;
        Some(
            Config::deserialize(section)
                .map_err(|error| format!("a setting of {SECTION}: {error}")),
        )
    }
}
