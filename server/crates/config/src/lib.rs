//! Layered settings, folders, and what the user has trusted or allowed in a project.
//!
//! Loading only reads: it creates no file or folder. Each section of the settings file
//! has a module of its own, and `project` says what a project's file may do with each.

mod assign;
mod commands;
mod dirs;
mod document;
mod edit;
mod editor;
mod error;
mod grants;
mod graph;
mod hooks;
mod jsonc;
mod layer;
mod listing;
mod lsp;
mod mcp;
mod mode;
mod network;
mod origins;
mod plugins;
mod project;
mod providers;
mod retention;
mod sandbox;
mod secret;
mod settings;
mod skills;
mod stored;
mod tasks;
mod telemetry;
mod terminal;
mod tools;
mod trust;
mod web;

pub use assign::SettingKey;
pub use commands::CommandSettings;
pub use cowrite_secrets::{create_private_folder, redact};
pub use dirs::Dirs;
pub use document::{Document, documents};
pub use edit::{Edit, create_file, replace_file};
pub use editor::{EditorFiles, EditorSettings};
pub use error::{ConfigError, remedy};
pub use grants::{GrantsError, GrantsFile, SavedGrant};
pub use graph::GraphSettings;
pub use hooks::{Hook, HookPoint, Hooks};
pub use jsonc::parse_jsonc;
pub use listing::{HIDDEN, is_under, listing};
pub use lsp::LspSettings;
pub use mcp::{OauthSettings, ServerSettings, ServerSource, Transport};
pub use mode::{Mode, UnknownMode};
pub use network::{LocalSettings, RetrySettings, SignInSettings};
pub use origins::{Force, Origin, Setting, origins};
pub use plugins::Plugin;
pub use providers::{
    DialectName, EFFORT_SCALE, ModelSettings, PriceSettings, ProviderSettings, parse_http_url,
    split_model_id,
};
pub use retention::RetentionSettings;
pub use sandbox::SandboxSettings;
pub use secret::Secret;
pub use settings::Settings;
pub use skills::SkillSettings;
pub use tasks::{AgentSettings, LimitSettings, PromptSettings, VerifySettings};
pub use telemetry::TelemetrySettings;
pub use terminal::TerminalSettings;
pub use tools::ToolRule;
pub use trust::{Proposal, Standing, TrustError, TrustFile};
pub use web::WebSettings;
