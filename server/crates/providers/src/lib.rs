//! The canonical message format and the model dialects.
