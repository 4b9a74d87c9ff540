//! Layered settings, folders and credentials.
//!
//! Loading only reads: it creates no file or folder. Each section of the settings file
//! has a module of its own, which also says how a project's file may change it.

mod commands;
mod dirs;
mod editor;
mod error;
mod grants;
mod graph;
mod layer;
mod lsp;
mod mode;
mod providers;
pub mod redact;
mod sandbox;
mod secret;
mod settings;
mod tools;
mod web;

pub use commands::CommandSettings;
pub use dirs::Dirs;
pub use editor::{EditorFiles, EditorSettings};
pub use error::ConfigError;
pub use grants::{GrantsError, GrantsFile, SavedGrant};
pub use graph::GraphSettings;
pub use lsp::LspSettings;
pub use mode::{Mode, UnknownMode};
pub use providers::{DialectName, ProviderSettings, split_model_id};
pub use sandbox::SandboxSettings;
pub use secret::Secret;
pub use settings::Settings;
pub use tools::ToolRule;
pub use web::WebSettings;
