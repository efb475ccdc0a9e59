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
    /// The program for each name. No file of a project can give these.
    pub(crate) tools: std::collections::BTreeMap<String, String>,
    /// In seconds.
    tool_time_limit: Option<f64>,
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
    pub(crate) cost: bool,
    pub(crate) run: bool,
}

impl Default for Lenses {
    fn default() -> Lenses {
        Lenses { passes: true, graph: true, cost: true, run: true }
    }
}

impl Config {
    pub(crate) fn time_limit(&self) -> std::time::Duration {
        let chosen =
            self.tool_time_limit.and_then(|it| std::time::Duration::try_from_secs_f64(it).ok());
        chosen.unwrap_or(std::time::Duration::from_secs(30))
    }
    /// From the section itself, or from settings that have it. `None` if there are no settings, or
    /// only another server's, which some clients send to all.
    pub(crate) fn read(settings: &Value) -> Option<Result<Config, String>> {
        const KEYS: [&str; 6] =
            ["inlayHints", "lenses", "tflite", "previews", "tools", "toolTimeLimit"];
        let section = settings.get(SECTION).unwrap_or(settings);
        section.as_object().filter(|keys| {
            settings.get(SECTION).is_some() || KEYS.iter().any(|&it| keys.contains_key(it))
        })?;
        Some(
            Config::deserialize(section)
                .map_err(|error| format!("a setting of {SECTION}: {error}")),
        )
    }
}
