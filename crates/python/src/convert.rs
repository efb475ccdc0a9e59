//! The library's plain values as Python's. The records are the classes of `_records.py`.

use mlir_analyzer as ma;
use pyo3::IntoPyObjectExt;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};

use crate::shared::{Shared, State};

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// Calls a class or a function of `_records.py`.
pub(crate) fn record<'py>(
    py: Python<'py>,
    name: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import("mlir_analyzer._records")?.getattr(name)?.call1(fields)
}

pub(crate) fn diagnostics<'py>(
    py: Python<'py>,
    state: &State,
    all: &[ma::Diagnostic],
) -> PyResult<Object<'py>> {
    let convert = |it: &ma::Diagnostic| {
        let severity = format!("{:?}", it.severity).to_lowercase();
        let ((start, end), (line, column)) =
            (state.span(&it.range), state.file.position(it.range.start).unwrap_or((1, 1)));
        let labels = it.labels.iter().map(|label| {
            let (start, end) = state.span(&label.range);
            record(py, "Label", (start, end, &label.message))
        });
        let labels = PyTuple::new(py, labels.collect::<PyResult<Vec<_>>>()?)?;
        let fix = it.fix.as_ref().map(|fix| {
            let (start, end) = state.span(&fix.range);
            record(py, "Fix", (&fix.title, start, end, &fix.replacement))
        });
        let notes = PyTuple::new(py, &it.notes)?;
        record(
            py,
            "Diagnostic",
            (
                severity,
                it.code,
                &it.message,
                line,
                column,
                start,
                end,
                labels,
                notes,
                fix.transpose()?,
            ),
        )
    };
    record(py, "Diagnostics", (all.iter().map(convert).collect::<PyResult<Vec<_>>>()?,))
}

pub(crate) fn exception(py: Python<'_>, file: Option<&Shared>, error: ma::Error) -> PyErr {
    let made = match (&error, file) {
        (ma::Error::Diagnostics(all), Some(file)) => {
            file.peek(py, |state| record(py, "DiagnosticsError", (diagnostics(py, state, all)?,)))
        }
        (ma::Error::InvalidPattern { column, .. }, _) => {
            record(py, "PatternError", (error.to_string(), column))
        }
        _ => record(py, "Error", (error.to_string(),)),
    };
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub(crate) fn to_numpy<'py>(py: Python<'py>, array: &ma::Array) -> PyResult<Object<'py>> {
    let bytes = py.detach(|| array.to_npy()).map_err(|error| exception(py, None, error))?;
    record(py, "from_npy", (PyBytes::new(py, &bytes),))
}

pub(crate) fn from_numpy(array: &Object<'_>) -> PyResult<ma::Array> {
    let bytes = record(array.py(), "to_npy", (array,))?;
    ma::Array::from_npy(bytes.extract()?).map_err(|error| exception(array.py(), None, error))
}

pub(crate) fn shape<'py>(py: Python<'py>, ty: &ma::Type) -> PyResult<Option<Bound<'py, PyTuple>>> {
    ty.shape().map(|sizes| PyTuple::new(py, sizes)).transpose()
}

pub(crate) fn summary<'py>(py: Python<'py>, name: &str, it: ma::Summary) -> PyResult<Object<'py>> {
    let total = |it: ma::Total| record(py, "Total", (it.known, it.is_partial));
    record(
        py,
        "Summary",
        (name, it.ops, total(it.parameters)?, total(it.flops)?, total(it.peak_bytes)?),
    )
}

/// Each compares and hashes as its spelling does.
macro_rules! spelled {
    ($name:ident { $($own:tt)* }) => {
        #[pyclass(frozen, module = "mlir_analyzer")]
        pub(crate) struct $name(pub(crate) ma::$name);

        #[pymethods]
        impl $name {
            $($own)*

            fn __repr__(&self) -> &str {
                &self.0
            }

            fn __eq__(&self, other: &Object<'_>) -> bool {
                match other.cast::<$name>() {
                    Ok(other) => self.0 == other.get().0,
                    Err(_) => other.extract::<String>().is_ok_and(|text| self.0 == text.as_str()),
                }
            }

            fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
                pyo3::types::PyString::new(py, &self.0).hash()
            }
        }
    };
}

spelled!(Type {
    #[getter]
    fn element(&self) -> Type {
        Type(self.0.element())
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        shape(py, &self.0)
    }

    #[getter]
    fn width(&self) -> Option<u32> {
        self.0.width()
    }

    #[getter]
    fn kind(&self) -> &'static str {
        let ty = &self.0;
        let kinds = [("unknown", !ty.is_known()), ("integer", ty.is_integer()), ("float", ty.is_float()), ("tensor", ty.is_tensor()), ("memref", ty.is_memref()), ("vector", ty.is_vector())];
        kinds.into_iter().find(|it| it.1).map_or("other", |it| it.0)
    }
});

spelled!(Attribute {
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        value(py, &self.0)
    }
});

/// What has no likeness in Python stays an `Attribute`.
pub(crate) fn value<'py>(py: Python<'py>, it: &ma::Attribute) -> PyResult<Object<'py>> {
    if let Some(text) = it.as_text().or(it.as_symbol()) {
        text.into_bound_py_any(py)
    } else if let Some(flag) = it.as_bool() {
        flag.into_bound_py_any(py)
    } else if let Some(number) = it.as_int() {
        number.into_bound_py_any(py)
    } else if let Some(number) = it.as_float() {
        number.into_bound_py_any(py)
    } else if let Some(ty) = it.as_type() {
        Type(ty).into_bound_py_any(py)
    } else if let Some(items) = it.as_list() {
        Ok(PyList::new(py, items.iter().map(|it| value(py, it)).collect::<PyResult<Vec<_>>>()?)?
            .into_any())
    } else if let Some(fields) = it.as_fields() {
        let dict = PyDict::new(py);
        fields.iter().try_for_each(|(name, it)| dict.set_item(name, value(py, it)?))?;
        Ok(dict.into_any())
    } else if let Some(array) = it.as_array() {
        to_numpy(py, &array)
    } else if let Some(numbers) = it.as_ints() {
        numbers.into_bound_py_any(py)
    } else {
        Attribute(it.clone()).into_bound_py_any(py)
    }
}
