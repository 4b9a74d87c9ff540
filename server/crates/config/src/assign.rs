//! A setting's key and value as a person types them, and the change that they make.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;
use toml_edit::Key;
use toml_edit::de::ValueDeserializer;

use crate::layer::Layer;
use crate::listing::{HIDDEN, NO_SUCH_SETTING, PRIVATE, dotted};
use crate::{ConfigError, Dirs, Edit};

/// A dotted key as TOML writes it, such as `providers.x.model."gpt-4.1".tools`.
#[derive(Clone, Debug)]
pub struct SettingKey(Vec<String>);

impl FromStr for SettingKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let keys = Key::parse(text).map_err(|_| {
            "expected a key such as `limits.steps`, with quotes around a name that holds a symbol"
        })?;
        Ok(Self(keys.iter().map(|key| key.get().to_owned()).collect()))
    }
}

impl fmt::Display for SettingKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&dotted(&self.0))
    }
}

impl SettingKey {
    /// Fails if no setting or section has this key.
    pub fn check(&self) -> Result<(), ConfigError> {
        match self.edit(true.into()).check() {
            Err(problem) if problem == NO_SUCH_SETTING => {
                Err(ConfigError::UnknownKey(self.to_string()))
            }
            _ => Ok(()),
        }
    }

    /// Saves `text` as TOML if the key takes that, and else as a string. Says whether the user's
    /// file changed.
    pub fn set(&self, text: &str, dirs: &Dirs) -> Result<bool, ConfigError> {
        self.check()?;
        let layer = Layer::read(&dirs.config_file())?;
        let checked = |value: Value| {
            let edit = self.edit(value);
            if edit.check().is_err_and(|problem| problem == NO_SUCH_SETTING) {
                return Err("the value holds a key that is not a setting".to_owned());
            }
            // With the rest of the file, since a table may need keys that are already there.
            let whole = edit.applied_to(layer.as_ref().map(Layer::editable).unwrap_or_default());
            match Layer::parse(&dirs.config_file(), whole)
                .and_then(|new| new.check_against(layer.as_ref()))
            {
                Ok(()) => Ok(edit),
                Err(ConfigError::Invalid { problem, .. } | ConfigError::Refused(problem)) => {
                    Err(problem)
                }
                Err(error) => Err(error.to_string()),
            }
        };
        let edit = match from_toml(text) {
            Some(value @ (Value::Number(_) | Value::Bool(_))) => {
                checked(value).or_else(|problem| checked(text.into()).or(Err(problem)))
            }
            Some(value) => checked(value),
            None => checked(text.into()),
        };
        edit.map_err(|problem| self.refusal(problem))?.save(dirs)
    }

    /// Also removes a key that is not a setting. Says whether the user's file changed.
    pub fn unset(&self, dirs: &Dirs) -> Result<bool, ConfigError> {
        match self.edit(Value::Null).save(dirs) {
            Ok(false) => self.check().map(|()| false),
            outcome => outcome,
        }
    }

    fn edit(&self, value: Value) -> Edit {
        Edit::default().set(&self.0.iter().map(String::as_str).collect::<Vec<_>>(), value)
    }

    fn refusal(&self, mut problem: String) -> ConfigError {
        // The parser's message quotes a string of the wrong type.
        if self.0.iter().any(|name| PRIVATE.contains(&name.as_str()))
            && let Some((start, end)) = problem.find('"').zip(problem.rfind('"'))
        {
            problem.replace_range(start..=end, HIDDEN);
        }
        if problem.ends_with("expected a sequence") {
            problem += r#". Write a list as '["one", "two"]'"#;
        }
        ConfigError::Refused(problem)
    }
}

/// `None` also for what no setting takes, such as a date or `nan`.
pub(crate) fn from_toml(text: &str) -> Option<Value> {
    if text.parse::<toml_edit::Value>().ok()?.is_datetime() {
        return None;
    }
    let value = Value::deserialize(text.parse::<ValueDeserializer>().ok()?).ok()?;
    (!value.is_null()).then_some(value)
}
