//! Where things are on this machine: the binary, and the folders in which editors keep files.

use std::env;
use std::path::{Path, PathBuf};

use cowrite_config::ConfigError;
use etcetera::BaseStrategy;

use crate::SetupError;

pub(crate) struct Machine {
    /// The absolute path by which editors start Cowrite.
    pub(super) binary: String,
    pub(super) home: PathBuf,
    /// `XDG_CONFIG_HOME` or `~/.config`, on macOS too. `%APPDATA%` on Windows.
    pub(super) config: PathBuf,
    /// `XDG_DATA_HOME` or `~/.local/share`, on macOS too. `%LOCALAPPDATA%` on Windows.
    pub(super) data: PathBuf,
    /// The package for VS Code, if the user named one.
    pub(super) vsix: Option<PathBuf>,
}

impl Machine {
    pub(crate) fn discover() -> Result<Self, SetupError> {
        let base = etcetera::choose_base_strategy().map_err(|_| ConfigError::NoHome)?;
        let binary = lasting_name(env::current_exe()?).into_os_string().into_string();
        let binary = binary.map_err(|path| {
            let path = path.display();
            SetupError::Usage(format!("{path} is not a UTF-8 path. Move Cowrite to one that is."))
        })?;
        let data = if cfg!(windows) { base.cache_dir() } else { base.data_dir() };
        Ok(Self {
            binary,
            home: base.home_dir().into(),
            config: base.config_dir(),
            data,
            vsix: None,
        })
    }

    pub(super) fn has_program(&self, name: &str) -> bool {
        self.find(&program_file(name)).is_some()
    }

    /// The first file of this name on `PATH`.
    pub(super) fn find(&self, file: &str) -> Option<PathBuf> {
        on_path(file).next()
    }

    /// Where most macOS programs keep their files.
    pub(super) fn application_support(&self) -> PathBuf {
        self.home.join("Library/Application Support")
    }
}

fn program_file(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

fn on_path(file: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let candidates = folders.into_iter().map(move |folder| folder.join(file));
    candidates.filter(|path| path.is_absolute() && path.is_file())
}

/// A package manager's link on `PATH` outlives an upgrade, and the file behind it does not.
fn lasting_name(binary: PathBuf) -> PathBuf {
    let real = |path: &Path| path.canonicalize().ok();
    let target = real(&binary);
    on_path(&program_file("cowrite"))
        .find(|path| target.is_some() && real(path) == target)
        .unwrap_or(binary)
}
