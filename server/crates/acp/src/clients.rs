//! The table of clients: where a client's behaviour differs from what it advertises.

use agent_client_protocol::v1::schema::{Implementation, InitializeRequest};

/// How the connected client is to be treated.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Client {
    pub(crate) can_read: bool,
    pub(crate) can_write: bool,
    pub(crate) can_draw_forms: bool,
    pub(crate) can_open_pages: bool,
    pub(crate) can_draw_terminals: bool,
    pub(crate) quirks: Quirks,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    /// Its file methods read the disk and overwrite unsaved text.
    pub(crate) unsafe_files: bool,
    /// It draws only the first item of an approval.
    pub(crate) first_diff_only: bool,
    /// It fails on config options.
    pub(crate) no_config_options: bool,
    /// Its model picker reads the `models` field, which the protocol has since dropped.
    pub(crate) legacy_models: bool,
    /// Its history opens beside an empty session, and would offer that one first.
    pub(crate) lists_beside_new_session: bool,
}

impl Client {
    pub(crate) fn new(request: &InitializeRequest) -> Self {
        let files = &request.client_capabilities.fs;
        let elicitation = request.client_capabilities.elicitation.as_ref();
        let meta = request.client_capabilities.meta.as_ref();
        let terminals = meta.and_then(|meta| meta.get("terminal_output")?.as_bool());
        Self {
            can_read: files.read_text_file,
            can_write: files.write_text_file,
            can_draw_forms: elicitation.is_some_and(|modes| modes.form.is_some()),
            can_open_pages: elicitation.is_some_and(|modes| modes.url.is_some()),
            can_draw_terminals: terminals == Some(true),
            quirks: request.client_info.as_ref().map(quirks).unwrap_or_default(),
        }
    }
}

fn quirks(Implementation { name, version, .. }: &Implementation) -> Quirks {
    let name = name.to_lowercase();
    let jetbrains = |release: &str| name.starts_with("jetbrains") && version.starts_with(release);
    Quirks {
        unsafe_files: name.starts_with("codecompanion"),
        first_diff_only: name.starts_with("codecompanion"),
        lists_beside_new_session: name == "zed" || name.starts_with("codecompanion"),
        no_config_options: jetbrains("2026.1"),
        legacy_models: jetbrains("2025.") || jetbrains("2026.1"),
    }
}
