//! Runs the files in `testdata/shapes`. A `// shape: %x = TYPE` comment states the type of a value
//! on its line, and `// conflict: TEXT` that the op there has a conflict that reads so.
