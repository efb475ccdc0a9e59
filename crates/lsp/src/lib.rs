//! The language server. Knows nothing of how an answer is computed.
