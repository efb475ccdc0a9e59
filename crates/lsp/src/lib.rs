//! The language server. Knows nothing of how an answer is computed.
//!
//! Each open file has a thread, its `lane`. Long requests work on snapshots, which an edit cancels.
//! `docs/protocol.md` describes the commands and requests that go beyond the protocol.

mod binary;
mod capabilities;
mod commands;
mod config;
mod consent;
mod convert;
mod handlers;
mod index;
mod lane;
mod markdown;
mod notices;
mod routing;
mod runs;
mod server;
mod state;
mod transport;
mod workspace;

pub use self::transport::serve;
