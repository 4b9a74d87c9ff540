//! A provider's own list of models.

use serde_json::Value;

use crate::dialect::ListedModel;

/// Reads the list that OpenAI defined, with what other servers have added to it.
pub(crate) fn read_common(list: &Value) -> Option<Vec<ListedModel>> {
    let windows = [
        "/meta/n_ctx",
        "/max_model_len",
        "/context_length",
        "/context_window",
        "/max_input_tokens",
    ];
    let models = list["data"].as_array().or(list.as_array())?.iter().filter_map(|model| {
        let window = windows.iter().find_map(|place| model.pointer(place)?.as_u64());
        let id = model["id"].as_str()?.to_owned();
        let context_window = window.filter(|&tokens| tokens > 0);
        Some(ListedModel { id, context_window, ..ListedModel::default() })
    });
    Some(models.collect())
}
