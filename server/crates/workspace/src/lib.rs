//! Contained paths, live text, changes and search.
