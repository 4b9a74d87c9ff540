//! What the server announces. A feature that is turned off is not announced, so the editor leaves
//! it to the language's own server.

use cowrite_config::{Dirs, LspSettings, Settings};
use cowrite_protocol::lsp::{CAPABILITY_KEY, Extensions};
use lsp_types::{
    ClientCapabilities, CodeLensOptions, ExecuteCommandOptions, OneOf, ServerCapabilities,
    TextDocumentSyncKind, TextDocumentSyncOptions, TextDocumentSyncSaveOptions,
    WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};
use serde_json::{Value, json};

use crate::encoding::Encoding;
use crate::features::Reach;

/// The user's settings, under those of the first folder's project if it is trusted.
pub(crate) fn configured(dirs: Option<&Dirs>, params: &lsp_types::InitializeParams) -> LspSettings {
    let folder = params.workspace_folders.iter().flatten().next().map(|folder| &folder.uri);
    let folder = folder.or(params.root_uri.as_ref()).and_then(crate::folders::real_path);
    let root = folder.map(|folder| cowrite_workspace::project_root(&folder));
    let settings = dirs.and_then(|dirs| {
        Settings::load(dirs, root.as_deref())
            .inspect_err(|error| tracing::warn!("using defaults: {error}"))
            .ok()
    });
    settings.unwrap_or_default().lsp
}

/// What the editor's plugin has opted into.
pub(crate) fn extensions(client: &ClientCapabilities) -> Extensions {
    let offer = client.experimental.as_ref().and_then(|it| it.get(CAPABILITY_KEY));
    let read = offer.map(|offer| serde_json::from_value(offer.clone())).transpose();
    let read = read.inspect_err(|error| tracing::warn!("ignored `experimental.cowrite`: {error}"));
    read.ok().flatten().unwrap_or_default()
}

const TYPE_HIERARCHY: &str = "typeHierarchyProvider";

/// The editor's `initializationOptions` have the keys of `[lsp]`, and win over it.
pub(crate) fn chosen(settings: LspSettings, options: Option<&Value>) -> LspSettings {
    let mut chosen = json!(settings);
    for (key, value) in options.and_then(Value::as_object).into_iter().flatten() {
        match chosen.get_mut(key) {
            Some(setting) if value.is_boolean() => *setting = value.clone(),
            _ => tracing::warn!("ignored the option `{key}`: each feature takes true or false"),
        }
    }
    serde_json::from_value(chosen).unwrap_or(settings)
}

pub(crate) fn announce(features: LspSettings, encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let has_lenses = features.reference_lenses || features.implementation_lenses;
    ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        code_lens_provider: has_lenses.then_some(CodeLensOptions { resolve_provider: Some(false) }),
        references_provider: features.references.then_some(OneOf::Left(true)),
        definition_provider: features.definition.then_some(OneOf::Left(true)),
        implementation_provider: features.implementation.then(|| true.into()),
        hover_provider: features.hover.then(|| true.into()),
        document_symbol_provider: features.document_symbols.then_some(OneOf::Left(true)),
        workspace_symbol_provider: features.workspace_symbols.then_some(OneOf::Left(true)),
        call_hierarchy_provider: features.call_hierarchy.then(|| true.into()),
        code_action_provider: features.code_actions.then(|| true.into()),
        execute_command_provider: features.code_actions.then(|| ExecuteCommandOptions {
            commands: Reach::ALL.map(|reach| reach.command().to_owned()).into(),
            ..Default::default()
        }),
        experimental: features.type_hierarchy.then(|| json!({ TYPE_HIERARCHY: true })),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        ..Default::default()
    }
}

/// This version of lsp-types has no field for the type hierarchy, so it travels as `experimental`
/// until the reply to `initialize` is JSON.
pub(crate) fn promote_experimental(mut result: Value) -> Value {
    if let Some(capabilities) = result["capabilities"].as_object_mut()
        && let Some(Value::Object(experimental)) = capabilities.remove("experimental")
    {
        capabilities.extend(experimental);
    }
    result
}
