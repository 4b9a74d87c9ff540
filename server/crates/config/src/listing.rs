//! A settings file as dotted keys, for showing. A value that may hold a secret is left out.

use std::path::Path;

use toml_edit::{Item, Key, TableLike};

use crate::layer::Layer;
use crate::{ConfigError, Edit};

/// Stands in for a value that is not shown.
pub const HIDDEN: &str = "(hidden)";
pub(crate) const NO_SUCH_SETTING: &str = "there is no such setting";
/// Keys under which people keep tokens and passwords.
pub(crate) const PRIVATE: [&str; 4] = ["headers", "env", "args", "proxy"];

/// One value of a file.
pub(crate) struct Leaf {
    pub(crate) names: Vec<String>,
    pub(crate) is_setting: bool,
    pub(crate) is_list: bool,
    /// As TOML, if it may be shown.
    pub(crate) text: Option<String>,
}

/// Each key that the file sets, with its value as TOML. A missing file sets none.
pub fn listing(path: &Path) -> Result<Vec<(String, String)>, ConfigError> {
    let Some(layer) = Layer::read(path)? else { return Ok(Vec::new()) };
    let line = |Leaf { names, is_setting, text, .. }: Leaf| {
        let stand_in = if is_setting { HIDDEN } else { "(not a setting)" };
        (dotted(&names), text.unwrap_or_else(|| stand_in.into()))
    };
    Ok(leaves(&layer)?.into_iter().map(line).collect())
}

/// Whether a dotted key is `section`, or lies in it.
pub fn is_under(key: &str, section: &str) -> bool {
    key.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Names are quoted where TOML needs it.
pub(crate) fn dotted(names: &[String]) -> String {
    names.iter().map(|name| Key::new(name.as_str()).to_string()).collect::<Vec<_>>().join(".")
}

pub(crate) fn leaves(layer: &Layer) -> Result<Vec<Leaf>, ConfigError> {
    let mut leaves = Vec::new();
    flatten(layer.editable().as_table(), &[], &layer.settings()?.warnings, &mut leaves);
    Ok(leaves)
}

fn flatten(table: &dyn TableLike, above: &[String], warnings: &[String], leaves: &mut Vec<Leaf>) {
    for (name, item) in table.iter() {
        let names = [above, &[name.to_owned()]].concat();
        let quoted = format!("`{}`", names.join(".").escape_debug());
        let is_setting = !warnings.iter().any(|warning| warning.contains(&quoted));
        match item.as_table_like() {
            Some(table) if is_setting && !PRIVATE.contains(&name) => {
                flatten(table, &names, warnings, leaves);
            }
            _ => leaves.push(Leaf {
                names,
                is_setting,
                is_list: item.is_array() || item.is_array_of_tables(),
                text: public_value(name, item).filter(|_| is_setting),
            }),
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
            Ok(_) => Err(NO_SUCH_SETTING.into()),
            Err(ConfigError::Invalid { problem, .. }) => Err(problem),
            Err(error) => Err(error.to_string()),
        }
    }
}
