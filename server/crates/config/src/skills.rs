//! `[skills]`

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct SkillSettings {
    pub disabled: Vec<String>,
}
