//! Queries and lints that are written in Python.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use mlir_analyzer as ma;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Object, record};
use crate::handles::{Function, Op};
use crate::shared::{Lock, Shared, or_unwind};

thread_local! {
    /// The file of the function that a query was last asked about. One query serves many files.
    static ASKED: RefCell<Weak<Lock>> = const { RefCell::new(Weak::new()) };
}

fn call<'py>(
    code: &Bound<'py, PyAny>,
    file: &Weak<Lock>,
    function: ma::Function<'_>,
) -> PyResult<Object<'py>> {
    code.call1((file.upgrade().and_then(|file| Function::all(&Shared(file), [function]).pop()),))
}

#[pyclass(frozen, module = "mlir_analyzer", generic)]
pub(crate) struct Query(ma::Query<Py<PyAny>>);

#[pymethods]
impl Query {
    #[new]
    fn new(compute: Py<PyAny>) -> Query {
        Query(ma::Query::new(move |function| {
            let file = ASKED.with_borrow(Weak::clone);
            or_unwind(Python::attach(|py| {
                call(compute.bind(py), &file, function).map(Bound::unbind)
            }))
        }))
    }

    fn __call__(&self, py: Python<'_>, function: &Function) -> PyResult<Py<PyAny>> {
        function.peek(py, |it| {
            ASKED.set(Arc::downgrade(&function.file.0));
            self.0.get(it).clone_ref(py)
        })
    }

    #[getter]
    fn executions(&self) -> usize {
        self.0.executions()
    }
}

fn finding(file: &Weak<Lock>, given: &Object<'_>) -> PyResult<ma::Finding> {
    let py = given.py();
    let (op, message, replacement, title): (Bound<'_, Op>, String, Option<String>, String) =
        record(py, "as_finding", (given,))?.extract()?;
    if Arc::as_ptr(&op.get().file.0) != file.as_ptr() {
        return Err(PyValueError::new_err("a lint has reported an op of another file"));
    }
    op.get().peek(py, |op| match replacement {
        Some(text) => ma::Finding::new(op, message).fix(title, op, text),
        None => ma::Finding::new(op, message),
    })
}

pub(crate) fn lint(
    file: &Shared,
    check: Py<PyAny>,
    name: &str,
    severity: &str,
) -> PyResult<ma::Lint> {
    let severity = match severity {
        "error" => ma::Severity::Error,
        "warning" => ma::Severity::Warning,
        "hint" => ma::Severity::Hint,
        _ => {
            return Err(PyValueError::new_err("the severity must be 'error', 'warning' or 'hint'"));
        }
    };
    let file = Arc::downgrade(&file.0);
    let findings = move |function: ma::Function<'_>| {
        or_unwind(Python::attach(|py| match call(check.bind(py), &file, function)? {
            given if given.is_none() => Ok(Vec::new()),
            given
                if given.get_item(0).is_ok_and(|it| it.is_instance_of::<Op>())
                    && given.is_instance_of::<pyo3::types::PyTuple>() =>
            {
                Ok(vec![finding(&file, &given)?])
            }
            given => given.try_iter()?.map(|it| finding(&file, &it?)).collect(),
        }))
    };
    Ok(ma::Lint::new(name, findings).severity(severity))
}
