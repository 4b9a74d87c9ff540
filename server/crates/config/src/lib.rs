//! Layered settings, folders and credentials.
//!
//! Loading only reads: nothing here creates a file or a folder. Each section of the settings file
//! has a module of its own, which also says how a project's file may change it.

mod commands;
mod dirs;
mod editor;
mod error;
mod graph;
mod layer;
mod lsp;
mod mode;
mod providers;
mod secret;
mod settings;

pub use commands::CommandSettings;
pub use dirs::Dirs;
pub use editor::{EditorFiles, EditorSettings};
pub use error::ConfigError;
pub use graph::GraphSettings;
pub use lsp::LspSettings;
pub use mode::{Mode, UnknownMode};
pub use providers::{DialectName, ProviderSettings, split_model_id};
pub use secret::Secret;
pub use settings::Settings;
