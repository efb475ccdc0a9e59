//! The salsa database: what is memoized, and at what grain. Knows no LSP.
