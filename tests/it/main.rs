//! Tests that drive the real binary: one test executable, and a module for each feature.

mod approval;
mod bad_input;
mod cancel;
mod commands;
mod containment;
mod demo;
mod editors;
mod files;
mod graph_query;
mod handshake;
mod journal;
mod live_text;
mod lsp;
mod mentions;
mod modes;
mod options;
mod projects;
mod providers;
mod real_model;
mod session_log;
mod sessions;
mod settings;
mod slash_commands;
mod stdio;
mod streaming;
mod typing;
