//! The language server. Knows nothing of how an answer is computed.
//!
//! One thread owns every database and takes jobs in the order in which their messages came.
//! `docs/protocol.md` describes the commands and requests that go beyond the protocol.

mod capabilities;
mod commands;
mod config;
mod convert;
mod handlers;
mod markdown;
mod notices;
mod server;
mod state;
mod transport;
mod worker;

pub use self::transport::serve;
