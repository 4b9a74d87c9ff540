//! `[lsp]`: which features the language server offers, so that it can run beside another.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct LspSettings {
    pub reference_lenses: bool,
    pub implementation_lenses: bool,
    pub references: bool,
    pub definition: bool,
    pub implementation: bool,
    pub hover: bool,
    pub document_symbols: bool,
    pub workspace_symbols: bool,
    pub call_hierarchy: bool,
    pub type_hierarchy: bool,
    pub code_actions: bool,
}

impl Default for LspSettings {
    fn default() -> Self {
        Self {
            reference_lenses: true,
            implementation_lenses: true,
            references: true,
            definition: true,
            implementation: true,
            hover: true,
            document_symbols: true,
            workspace_symbols: true,
            call_hierarchy: true,
            type_hierarchy: true,
            code_actions: true,
        }
    }
}
