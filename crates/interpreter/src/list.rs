//! What a TensorList or a stack holds.

use std::cell::LazyCell;

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Shape, require};

use crate::budget::{Held, TENSOR_WEIGHT, room};
use crate::fault::Result;
use crate::tensor::{Tensor, known, size};

/// An item takes the room of this many elements, even if it is not set.
const ITEM_WEIGHT: usize = 8;

#[derive(Clone, Debug)]
pub struct List {
    /// An item that was never set reads as zeros.
    items: Vec<Option<Tensor>>,
    pub item_shape: Shape,
    capacity: Option<usize>,
    /// The most items that it has had, for which it holds memory.
    longest: usize,
    held: Held,
}

impl List {
    pub fn new(item_shape: Shape, capacity: Option<usize>) -> List {
        List { items: Vec::new(), item_shape, capacity, longest: 0, held: Held::default() }
    }

    pub fn items(&self) -> &[Option<Tensor>] {
        &self.items
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A clone that is paid for.
    pub fn copy(&self) -> Result<List> {
        room(self.len() * ITEM_WEIGHT)?;
        Ok(self.clone())
    }

    pub fn resize(&mut self, length: usize) -> Result<()> {
        self.held.grow(room(length.saturating_sub(self.longest).saturating_mul(ITEM_WEIGHT))?)?;
        self.longest = self.longest.max(length);
        self.items.resize(length, None);
        Ok(())
    }

    pub fn push(&mut self, item: Tensor) -> Result<()> {
        let length = self.len();
        require!(
            self.capacity.is_none_or(|most| length < most),
            "there is no room for another item"
        );
        self.resize(length + 1)?;
        self.set(length as i64, item)
    }

    /// `None` too if the last item was never set.
    pub fn pop(&mut self) -> Option<Tensor> {
        self.items.pop().flatten()
    }

    fn position(&self, index: i64) -> Result<usize> {
        let length = self.len();
        require!(
            (0..length as i64).contains(&index),
            "index {index} is out of range for a list of {length}"
        );
        Ok(index as usize)
    }

    pub fn set(&mut self, index: i64, item: Tensor) -> Result<()> {
        self.item_shape.meet(&item.dims(), "the shapes of the item and of the list's items")?;
        let at = self.position(index)?;
        self.items[at] = Some(item);
        Ok(())
    }

    /// The list grows as far as it must.
    pub fn scatter(&mut self, indices: Vec<i64>, items: Vec<Tensor>) -> Result<()> {
        require!(indices.len() == items.len(), "there must be an index for each item");
        for (index, item) in indices.into_iter().zip(items) {
            self.resize(self.len().max(size(index)? + 1))?;
            self.set(index, item)?;
        }
        Ok(())
    }

    /// What an item that was never set reads as.
    pub fn zeros(&self, element: Type, asked: &Shape) -> Result<Tensor> {
        let shape = self.item_shape.meet(asked, "the shapes of the items")?;
        let shape = match self.items.iter().flatten().next() {
            Some(item) if !shape.is_static() => item.dims(),
            _ => shape,
        };
        Tensor::splat(element, &known(shape)?, 0.0)
    }

    pub fn gather(&self, indices: &[i64], element: Type, asked: &Shape) -> Result<Vec<Tensor>> {
        room(indices.len().saturating_mul(TENSOR_WEIGHT))?;
        let zeros = LazyCell::new(|| self.zeros(element, asked));
        let item =
            |&index| self.items[self.position(index)?].clone().map_or_else(|| zeros.clone(), Ok);
        indices.iter().map(item).collect()
    }

    /// Sets each item that is set to zeros.
    pub fn clear_items(&mut self) -> Result<()> {
        for item in self.items.iter_mut().flatten() {
            *item = Tensor::splat(item.element(), item.shape(), 0.0)?;
        }
        Ok(())
    }

    pub fn add(&mut self, other: &List) -> Result<()> {
        require!(self.len() == other.len(), "the lists differ in length");
        for (ours, theirs) in self.items.iter_mut().zip(&other.items) {
            *ours = match (ours.take(), theirs) {
                (Some(ours), Some(theirs)) => Some(ours.add(theirs)?),
                (ours, theirs) => ours.or_else(|| theirs.clone()),
            };
        }
        Ok(())
    }
}
