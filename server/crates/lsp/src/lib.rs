//! The Language Server Protocol front end.
