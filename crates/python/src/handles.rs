//! Functions, regions, blocks, ops and values. Each holds its file and an id, which an edit outdates.

use std::collections::BTreeMap;

use mlir_analyzer as ma;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{self, Attribute, Object, Type, record};
use crate::shared::{Shared, State};

fn stale(py: Python<'_>) -> PyErr {
    let made = record(py, "StaleError", ("the file has been edited since this was taken from it",));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

macro_rules! handles {
    ($($name:ident $id:ident |$own:ident| $get_id:expr, |$file:ident, $key:ident| $find:expr;)*) => {$(
        #[pyclass(frozen, eq, hash, module = "mlir_analyzer")]
        #[derive(PartialEq, Hash)]
        pub(crate) struct $name {
            pub(crate) file: Shared,
            id: ma::$id,
        }

        impl $name {
            pub(crate) fn all<'a>(file: &Shared, all: impl IntoIterator<Item = ma::$name<'a>>) -> Vec<$name> {
                all.into_iter().filter_map(|$own| Some($name { file: file.clone(), id: $get_id? })).collect()
            }

            pub(crate) fn find<'a>(&self, state: &'a State) -> Option<ma::$name<'a>> {
                let ($file, $key) = (&state.file, self.id);
                $find
            }

            pub(crate) fn peek<T>(&self, py: Python<'_>, read: impl FnOnce(ma::$name<'_>) -> T) -> PyResult<T> {
                self.file.peek(py, |state| self.find(state).map(read).ok_or_else(|| stale(py)))
            }
        }
    )*};
}

handles! {
    Function OpId |it| it.op().id(), |file, id| file.op(id)?.as_function();
    Op OpId |it| it.id(), |file, id| file.op(id);
    Value ValueId |it| it.id(), |file, id| file.value(id);
    Block BlockId |it| it.id(), |file, id| file.block(id);
    Region RegionId |it| it.id(), |file, id| file.region(id);
}

impl Function {
    /// Other threads run meanwhile.
    fn compute<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(ma::Function<'_>) -> T + Send,
    ) -> PyResult<T> {
        self.file.compute(py, |state| Ok(self.find(state).map(work)))?.ok_or_else(|| stale(py))
    }
}

#[pymethods]
impl Function {
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<String> {
        self.peek(py, |it| it.name().into())
    }

    #[getter]
    fn op(&self) -> Op {
        Op { file: self.file.clone(), id: self.id }
    }

    #[getter]
    fn arguments(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.peek(py, |it| Value::all(&self.file, it.arguments()))
    }

    #[getter]
    fn blocks(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.peek(py, |it| Block::all(&self.file, it.blocks()))
    }

    fn ops(&self, py: Python<'_>) -> PyResult<Vec<Op>> {
        self.compute(py, |it| Op::all(&self.file, it.ops()))
    }

    fn callers(&self, py: Python<'_>) -> PyResult<Vec<Op>> {
        self.compute(py, |it| Op::all(&self.file, it.callers()))
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let (summary, name) = (self.compute(py, |it| it.summary())?, self.name(py)?);
        summary.map(|it| convert::summary(py, &name, it)).transpose()
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        self.name(py).map_or("<stale Function>".into(), |name| format!("<Function @{name}>"))
    }
}

#[pymethods]
impl Op {
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<String> {
        self.peek(py, |it| it.name().into())
    }

    #[getter]
    fn line(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, |it| it.position().unwrap_or_default().0)
    }

    #[getter]
    fn column(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, |it| it.position().unwrap_or_default().1)
    }

    #[getter]
    fn is_written(&self, py: Python<'_>) -> PyResult<bool> {
        self.peek(py, |it| it.is_written())
    }

    #[getter]
    fn span(&self, py: Python<'_>) -> PyResult<Option<(usize, usize)>> {
        let range = self.peek(py, |it| it.range())?;
        self.file.peek(py, |state| Ok(range.map(|it| state.span(&it))))
    }

    #[getter]
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.peek(py, |it| it.text().unwrap_or_default())
    }

    #[getter]
    fn operands(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.peek(py, |it| Value::all(&self.file, it.operands()))
    }

    #[getter]
    fn results(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.peek(py, |it| Value::all(&self.file, it.results()))
    }

    #[getter]
    fn regions(&self, py: Python<'_>) -> PyResult<Vec<Region>> {
        self.peek(py, |it| Region::all(&self.file, it.regions()))
    }

    #[getter]
    fn attributes(&self, py: Python<'_>) -> PyResult<BTreeMap<String, Attribute>> {
        self.peek(py, |it| {
            it.attributes().into_iter().map(|(name, attr)| (name.into(), Attribute(attr))).collect()
        })
    }

    fn attribute<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Object<'py>>> {
        self.peek(py, |it| it.attribute(name))?.map(|it| convert::value(py, &it)).transpose()
    }

    #[getter]
    fn parent(&self, py: Python<'_>) -> PyResult<Option<Op>> {
        self.peek(py, |it| Op::all(&self.file, it.parent()).pop())
    }

    #[getter]
    fn function(&self, py: Python<'_>) -> PyResult<Option<Function>> {
        self.peek(py, |it| Function::all(&self.file, it.function()).pop())
    }

    #[getter]
    fn source_lines<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let all = self.peek(py, |it| it.source_lines())?.into_iter();
        all.map(|it| record(py, "SourceLine", (it.path, it.line, it.column))).collect()
    }

    #[getter]
    fn source_names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.peek(py, |it| it.source_names())
    }

    fn walk(&self, py: Python<'_>) -> PyResult<Vec<Op>> {
        self.peek(py, |it| Op::all(&self.file, it.walk()))
    }

    fn callees(&self, py: Python<'_>) -> PyResult<Vec<Function>> {
        self.peek(py, |it| Function::all(&self.file, it.callees()))
    }

    fn slice(&self, py: Python<'_>) -> PyResult<String> {
        self.file
            .compute(py, |state| self.find(state).map(ma::Op::slice).transpose())?
            .ok_or_else(|| stale(py))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let shown = |it: ma::Op<'_>| {
            format!("<Op {} at line {}>", it.name(), it.position().unwrap_or_default().0)
        };
        self.peek(py, shown).unwrap_or("<stale Op>".into())
    }
}

#[pymethods]
impl Value {
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.peek(py, |it| it.name())
    }

    #[getter]
    fn r#type(&self, py: Python<'_>) -> PyResult<Type> {
        self.peek(py, |it| Type(it.ty()))
    }

    #[getter]
    fn inferred_type(&self, py: Python<'_>) -> PyResult<Type> {
        self.peek(py, |it| Type(it.inferred_type()))
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        convert::shape(py, &self.inferred_type(py)?.0)
    }

    #[getter]
    fn symbols(&self, py: Python<'_>) -> PyResult<BTreeMap<usize, String>> {
        self.peek(py, |it| it.symbols().into_iter().collect())
    }

    #[getter]
    fn live_when(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.peek(py, |it| it.live_when())
    }

    #[getter]
    fn producer(&self, py: Python<'_>) -> PyResult<Option<Op>> {
        self.peek(py, |it| Op::all(&self.file, it.producer()).pop())
    }

    #[getter]
    fn uses(&self, py: Python<'_>) -> PyResult<Vec<(Op, usize)>> {
        self.peek(py, |it| {
            let (ops, indices): (Vec<_>, Vec<_>) = it.uses().into_iter().unzip();
            Op::all(&self.file, ops).into_iter().zip(indices).collect()
        })
    }

    #[getter]
    fn constant<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.peek(py, |it| it.constant())?.map(|it| convert::to_numpy(py, &it)).transpose()
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        self.peek(py, |it| format!("<Value {it:?}>")).unwrap_or("<stale Value>".into())
    }
}

#[pymethods]
impl Region {
    #[getter]
    fn blocks(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.peek(py, |it| Block::all(&self.file, it.blocks()))
    }
}

#[pymethods]
impl Block {
    #[getter]
    fn label(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.peek(py, |it| it.label())
    }

    #[getter]
    fn arguments(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.peek(py, |it| Value::all(&self.file, it.arguments()))
    }

    #[getter]
    fn successors(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.peek(py, |it| Block::all(&self.file, it.successors()))
    }

    fn ops(&self, py: Python<'_>) -> PyResult<Vec<Op>> {
        self.peek(py, |it| Op::all(&self.file, it.ops()))
    }
}
