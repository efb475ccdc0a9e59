//! Shape algebra for tensor operations. Knows no op.
