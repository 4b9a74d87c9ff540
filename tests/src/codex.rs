//! Codex's ACP agent, as a peer to measure and as an outside agent to drive.

/// Its `config.toml` for a model at `url`, with everything else that would use the network off.
pub fn codex_settings(url: &str) -> String {
    format!(
        "model = 'small'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\n\
         web_search = 'disabled'\ncli_auth_credentials_store = 'file'\n\
         analytics.enabled = false\nfeedback.enabled = false\notel.metrics_exporter = 'none'\n\
         [features]\nplugins = false\napps = false\nmulti_agent = false\n\
         [model_providers.mock]\nname = 'mock'\nbase_url = '{url}'\nwire_api = 'responses'\n\
         request_max_retries = 0\nstream_max_retries = 0\n"
    )
}
