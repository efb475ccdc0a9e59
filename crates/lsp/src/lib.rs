//! The language server. Knows nothing of how an answer is computed.
//!
//! One thread owns every database and takes jobs in the order in which their messages came.
//! `docs/editors.md` describes the requests that go beyond the protocol.

mod convert;
mod markdown;
mod requests;
mod server;
mod transport;
mod worker;

pub use self::transport::serve;
