//! Layered settings, folders and credentials.
