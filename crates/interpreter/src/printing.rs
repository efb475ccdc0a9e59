//! What a running program prints. It goes to the thread's listener, and without one nowhere.

use std::cell::Cell;
use std::fmt::Arguments;

type Listener = fn(Arguments<'_>);

thread_local! {
    static LISTENER: Cell<Option<Listener>> = const { Cell::new(None) };
}

/// From now on `listener` gets each line that a program prints on this thread.
pub fn listen(listener: Listener) {
    LISTENER.set(Some(listener));
}

pub fn print(line: Arguments<'_>) {
    LISTENER.get().into_iter().for_each(|listener| listener(line));
}
