//! `File`.

use std::path::PathBuf;

use mlir_analyzer as ma;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{self, Object, exception, record};
use crate::handles::{Function, Op, Value};
use crate::shared::Shared;

#[pyclass(frozen, module = "mlir_analyzer")]
pub(crate) struct File(Shared, Option<Py<PyAny>>);

#[pymethods]
impl File {
    #[new]
    #[pyo3(signature = (text, *, settings = None, inputs = None))]
    fn new(
        py: Python<'_>,
        text: String,
        settings: Option<PathBuf>,
        inputs: Option<Py<PyAny>>,
    ) -> PyResult<File> {
        // Python keeps the byte order mark of a file that it reads as UTF-8.
        let text = text.trim_start_matches('\u{feff}');
        let made = py.detach(|| {
            ma::File::with_settings(
                text,
                &settings.map_or(Ok(ma::Settings::default()), ma::Settings::load)?,
            )
        });
        Ok(File(
            Shared::new(made.map_err(|error| exception(py, None, error))?, text.is_ascii()),
            inputs,
        ))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<File> {
        let made = py.detach(|| ma::File::open(path).map(|file| (file.text().is_ascii(), file)));
        let (is_ascii, file) = made.map_err(|error| exception(py, None, error))?;
        Ok(File(Shared::new(file, is_ascii), None))
    }

    #[getter]
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.0.compute(py, |state| Ok(state.file.text()))
    }

    #[setter]
    fn set_text(&self, py: Python<'_>, text: String) -> PyResult<()> {
        self.0.change(py, |state| state.file.set_text(&text).map(|()| state.note_inserted(&text)))
    }

    fn edit(&self, py: Python<'_>, start: usize, end: usize, text: String) -> PyResult<()> {
        self.0.change(py, |state| {
            let edited = state.file.edit(state.bytes(start)..state.bytes(end), &text);
            edited.map(|()| state.note_inserted(&text)).map_err(|error| match error {
                ma::Error::InvalidRange(_) => ma::Error::InvalidRange(start..end),
                other => other,
            })
        })
    }

    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        // The lock is kept, so that no other thread edits between the two steps.
        self.0.peek(py, |state| {
            convert::diagnostics(py, state, &self.0.compute(py, |it| Ok(it.file.diagnostics()))?)
        })
    }

    #[getter]
    fn functions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (names, all): (Vec<String>, _) = self.0.compute(py, |state| {
            let all = state.file.functions();
            Ok((all.iter().map(|it| it.name().into()).collect(), Function::all(&self.0, all)))
        })?;
        let (dict, mut counts) = (PyDict::new(py), std::collections::HashMap::new());
        for (name, function) in names.iter().zip(all) {
            match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1usize) {
                1 => dict.set_item(name, function)?,
                count => dict.set_item(format!("{name}#{count}"), function)?,
            }
        }
        Ok(dict)
    }

    fn ops(&self, py: Python<'_>) -> PyResult<Vec<Op>> {
        self.0.compute(py, |state| Ok(Op::all(&self.0, state.file.ops())))
    }

    fn op_at(&self, py: Python<'_>, offset: usize) -> PyResult<Option<Op>> {
        self.0
            .compute(py, |state| Ok(Op::all(&self.0, state.file.op_at(state.bytes(offset))).pop()))
    }

    fn query(&self, py: Python<'_>, pattern: String) -> PyResult<Vec<Op>> {
        self.0.compute(py, |state| Ok(Op::all(&self.0, state.file.query(&pattern)?)))
    }

    fn matches<'py>(&self, py: Python<'py>, pattern: String) -> PyResult<Vec<Object<'py>>> {
        let all: Vec<_> = self.0.compute(py, |state| {
            let convert = |it: ma::Match<'_>| {
                let (names, values): (Vec<String>, Vec<_>) =
                    it.captures.into_iter().map(|(name, value)| (name.into(), value)).unzip();
                let captures: std::collections::BTreeMap<_, _> =
                    names.into_iter().zip(Value::all(&self.0, values)).collect();
                (Op::all(&self.0, [it.op]).pop(), captures)
            };
            Ok(state.file.matches(&pattern.parse()?).into_iter().map(convert).collect())
        })?;
        all.into_iter().map(|fields| record(py, "Match", fields)).collect()
    }

    #[pyo3(signature = (*inputs, function = None))]
    fn run<'py>(
        &self,
        inputs: &Bound<'py, PyTuple>,
        function: Option<String>,
    ) -> PyResult<Vec<Object<'py>>> {
        let given = match self.1.as_ref().filter(|_| function.is_none()) {
            Some(adapt) => adapt.bind(inputs.py()).call1(inputs)?,
            None => inputs.clone().into_any(),
        };
        let arrays =
            given.try_iter()?.map(|it| convert::from_numpy(&it?)).collect::<PyResult<Vec<_>>>()?;
        let results = self.0.compute_long(inputs.py(), |state| {
            let all = state.file.functions();
            let only = all.first().filter(|_| all.len() == 1).map(|it| it.name());
            state.file.run(function.as_deref().or(only).unwrap_or("main"), &arrays)
        })?;
        results.iter().map(|it| convert::to_numpy(inputs.py(), it)).collect()
    }

    #[pyo3(signature = (function = None))]
    fn graph<'py>(&self, py: Python<'py>, function: Option<String>) -> PyResult<Object<'py>> {
        record(
            py,
            "Graph",
            (self.0.compute_long(py, |state| state.file.graph_page(function.as_deref()))?,),
        )
    }

    fn run_passes(&self, py: Python<'_>, pipeline: String) -> PyResult<String> {
        self.0.compute_long(py, |state| state.file.run_passes(&pipeline))
    }

    fn validate_passes<'py>(
        &self,
        py: Python<'py>,
        pipeline: String,
    ) -> PyResult<Vec<Object<'py>>> {
        let convert = |it: ma::Validation| {
            let (verdict, reason) = match it.verdict {
                ma::Verdict::Same => ("same", String::new()),
                ma::Verdict::Different(how) => ("different", how),
                ma::Verdict::NotChecked(why) => ("not checked", why),
                other => ("not checked", format!("{other:?}")),
            };
            record(py, "Validation", (it.function, verdict, reason))
        };
        self.0
            .compute_long(py, |state| state.file.validate_passes(&pipeline))?
            .into_iter()
            .map(convert)
            .collect()
    }

    #[pyo3(signature = (*shapes))]
    fn assume_shapes(&self, py: Python<'_>, shapes: Vec<String>) -> PyResult<()> {
        self.0.change(py, |state| {
            state.file.assume_shapes(&shapes.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }

    fn diff(&self, py: Python<'_>, later: &File) -> PyResult<String> {
        // Holding both locks could deadlock with a thread that compares them the other way.
        let text = later.0.compute(py, |state| Ok(state.file.text_with_digests()))?;
        self.0.compute(py, |state| {
            Ok(state.file.diff(&state.file.alike(&text)?, ["before", "after"]))
        })
    }

    #[pyo3(signature = (check, *, name = None, severity = "warning"))]
    fn add_lint<'py>(
        &self,
        check: Object<'py>,
        name: Option<String>,
        severity: &str,
    ) -> PyResult<Object<'py>> {
        let name =
            name.map_or_else(|| record(check.py(), "lint_name", (&check,))?.extract(), Ok)?;
        let lint = crate::own::lint(&self.0, check.clone().unbind(), &name, severity)?;
        self.0.change(check.py(), |state| {
            state.file.add_lint(lint);
            Ok(())
        })?;
        Ok(check)
    }
}
