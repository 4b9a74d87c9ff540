//! A settings file as dotted keys, for showing. A value that may hold a secret is left out.

use std::path::Path;

use toml_edit::{Item, TableLike};

use crate::layer::Layer;
use crate::{ConfigError, Edit};

/// Keys under which people keep tokens and passwords.
const PRIVATE: [&str; 4] = ["headers", "env", "args", "proxy"];

/// Each key that the file sets, with its value as TOML. A missing file sets none.
pub fn listing(path: &Path) -> Result<Vec<(String, String)>, ConfigError> {
    let mut settings = Vec::new();
    if let Some(layer) = Layer::read(path)? {
        let unknown = layer.settings()?.warnings;
        flatten(layer.editable().as_table(), "", &unknown, &mut settings);
    }
    Ok(settings)
}

fn flatten(
    table: &dyn TableLike,
    prefix: &str,
    warnings: &[String],
    settings: &mut Vec<(String, String)>,
) {
    for (name, item) in table.iter() {
        let key = format!("{prefix}{}", name.escape_debug());
        let quoted = format!("`{key}`");
        if warnings.iter().any(|warning| warning.contains(&quoted)) {
            settings.push((key, "(not a setting)".into()));
        } else if let (Some(table), false) = (item.as_table_like(), PRIVATE.contains(&name)) {
            flatten(table, &format!("{key}."), warnings, settings);
        } else {
            let value = public_value(name, item).unwrap_or_else(|| "(hidden)".into());
            settings.push((key, value));
        }
    }
}

fn public_value(name: &str, item: &Item) -> Option<String> {
    let mut value = item.as_value().filter(|_| !PRIVATE.contains(&name))?.clone();
    value.decor_mut().clear();
    let text = value.to_string();
    let may_sign_in = text.contains("://") && text.contains(['@', '?']);
    (!may_sign_in).then_some(text)
}

impl Edit {
    /// Says what is wrong if a key is not a setting, or a value does not suit its key.
    pub fn check(&self) -> Result<(), String> {
        match Layer::parse(Path::new(""), self.snippet()).and_then(|layer| layer.settings()) {
            Ok(settings) if settings.warnings.is_empty() => Ok(()),
            Ok(_) => Err("there is no such setting".into()),
            Err(ConfigError::Invalid { problem, .. }) => Err(problem),
            Err(error) => Err(error.to_string()),
        }
    }
}
