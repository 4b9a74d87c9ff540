//! Where Cowrite keeps its files.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::ConfigError;

/// Paths only: whoever writes to a folder creates it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dirs {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
    logs: PathBuf,
    is_self_contained: bool,
}

impl Dirs {
    /// `COWRITE_HOME` if it is set, otherwise the XDG folders (`AppData` on Windows).
    pub fn discover() -> Result<Self, ConfigError> {
        if let Some(home) = std::env::var_os("COWRITE_HOME").filter(|home| !home.is_empty()) {
            let home = std::path::absolute(home).map_err(|error| ConfigError::Environment {
                variable: "COWRITE_HOME",
                problem: error.to_string(),
            })?;
            return Ok(Self::under(home));
        }
        let base = etcetera::choose_base_strategy().map_err(|_| ConfigError::NoHome)?;
        Ok(Self {
            config: base.config_dir().join("cowrite"),
            data: base.data_dir().join("cowrite"),
            cache: base.cache_dir().join("cowrite"),
            logs: base.state_dir().unwrap_or_else(|| base.data_dir()).join("cowrite").join("logs"),
            is_self_contained: false,
        })
    }

    /// Everything in one folder, as `COWRITE_HOME` lays it out.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self {
            cache: home.join("cache"),
            logs: home.join("logs"),
            data: home.clone(),
            config: home,
            is_self_contained: true,
        }
    }

    /// The user's own folder, which also holds their instructions and commands.
    pub fn config(&self) -> PathBuf {
        self.config.clone()
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Whether nothing may be kept elsewhere, not even in the system's keychain.
    pub fn is_self_contained(&self) -> bool {
        self.is_self_contained
    }

    pub fn credentials_file(&self) -> PathBuf {
        self.data.join("credentials.json")
    }

    pub fn data(&self) -> PathBuf {
        self.data.clone()
    }

    pub fn plugins(&self) -> PathBuf {
        self.data.join("plugins")
    }

    pub fn sessions(&self) -> PathBuf {
        self.data.join("sessions")
    }

    /// The records of changes that are being written.
    pub fn intents(&self) -> PathBuf {
        self.data.join("intents")
    }

    /// The records of sub-agents' worktrees that are in use.
    pub fn worktrees(&self) -> PathBuf {
        self.data.join("worktrees")
    }

    pub fn cache(&self) -> PathBuf {
        self.cache.clone()
    }

    pub fn logs(&self) -> PathBuf {
        self.logs.clone()
    }
}
