//! Op definitions as data: their model, file format and TableGen import. Knows no one dialect.
