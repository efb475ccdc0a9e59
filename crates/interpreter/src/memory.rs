//! What a memref holds: a view of memory that other memrefs may share.

use std::rc::Rc;

use mlir_analyzer_ir::{Type, TypeKind};
use mlir_analyzer_tensor::require;

use crate::fault::{Fault, Result};
use crate::kernels::View;
use crate::tensor::{Tensor, count};
use crate::value::{Value, Variable};

#[derive(Clone, Debug)]
pub struct MemRef {
    /// Has no value once it is freed.
    memory: Rc<Variable>,
    /// Stays within the memory.
    pub view: View,
}

impl MemRef {
    /// All of a variable that holds a tensor.
    pub fn of(memory: Rc<Variable>) -> Result<MemRef> {
        let view = with_tensor(&memory, |tensor| Ok(tensor.view()))?;
        Ok(MemRef { memory, view })
    }

    /// New memory for a memref of type `ty`.
    pub fn holding(ty: Type, contents: Tensor) -> Result<MemRef> {
        let memory = Variable { ty: Some(ty), ..Variable::default() };
        memory.write(contents.into());
        MemRef::of(Rc::new(memory))
    }

    pub fn allocate(ty: Type, shape: &[usize]) -> Result<MemRef> {
        MemRef::holding(ty, Tensor::unset(ty.element(), shape)?)
    }

    pub fn free(&self) -> Result<()> {
        require!(self.memory.value.take().is_some(), "the buffer is freed twice");
        Ok(())
    }

    pub fn with_view(&self, view: View) -> MemRef {
        MemRef { memory: self.memory.clone(), view }
    }

    /// A view by offset and strides of the memory as it is laid out.
    pub fn reinterpreted(&self, view: View) -> Result<MemRef> {
        let layout = self.memory.ty.map(Type::kind);
        if matches!(layout, Some(TypeKind::MemRef { layout: Some(_), .. })) {
            return Err(Fault::unsupported("the strides of memory that has a layout of its own"));
        }
        let length = with_tensor(&self.memory, |tensor| Ok(tensor.len()))?;
        let is_inside = view.positions()?.into_iter().all(|at| at < length);
        require!(is_inside, "the view overruns its memory");
        Ok(self.with_view(view))
    }

    /// The same elements in another shape, if strides can say where they are.
    pub fn reshaped(&self, shape: &[usize]) -> Result<MemRef> {
        let (positions, mut view) = (self.view.positions()?, View::of(shape));
        require!(count(shape)? == positions.len(), "the sizes {shape:?} do not fit the buffer");
        view.start = self.view.start;
        for (_, stride) in &mut view.axes {
            *stride = positions.get(*stride).map_or(0, |next| next.wrapping_sub(view.start));
        }
        require!(view.positions()? == positions, "the axes that are merged are not contiguous");
        Ok(self.with_view(view))
    }

    /// The one element at `index`.
    pub fn at(&self, index: &[i64]) -> Result<MemRef> {
        let shape = self.view.shape();
        let is_inside = |(&at, &size): (&i64, &usize)| (0..size as i64).contains(&at);
        require!(
            index.len() == shape.len() && index.iter().zip(&shape).all(is_inside),
            "the index {index:?} is outside the shape {shape:?}"
        );
        let mut view = self.view.clone();
        index.iter().enumerate().for_each(|(axis, &at)| view.narrow(axis, at as usize, 1, 1));
        Ok(self.with_view(view.select([])))
    }

    pub fn load(&self) -> Result<Tensor> {
        with_tensor(&self.memory, |tensor| tensor.read(&self.view))
    }

    pub fn store(&self, update: &Tensor) -> Result<()> {
        let (ours, theirs) = (self.view.shape(), update.shape());
        require!(ours == theirs, "the shapes {theirs:?} and {ours:?} differ");
        self.memory.is_written.set(true);
        with_tensor(&self.memory, |tensor| tensor.overwrite(&self.view.positions()?, update))
    }
}

fn with_tensor<R>(memory: &Variable, act: impl FnOnce(&mut Tensor) -> Result<R>) -> Result<R> {
    match &mut *memory.value.borrow_mut() {
        Some(Value::Tensor(tensor)) => act(tensor),
        _ => Err(Fault::trap("the buffer has been freed")),
    }
}

impl From<MemRef> for Value {
    fn from(memref: MemRef) -> Value {
        Value::MemRef(memref)
    }
}
