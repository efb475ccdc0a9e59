//! What an edit recomputes, and that the answers do not depend on it.
