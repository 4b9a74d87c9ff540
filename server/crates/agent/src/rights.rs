//! What one session may do: its settings, what the user has granted, and its sandbox.
//!
//! Settings and saved grants are read when the session opens. A later change to a file never
//! loosens it; only the user's answers do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cowrite_config::{Dirs, GrantsError, GrantsFile, Mode, Settings};
use cowrite_shell::sandbox::Confinement;
use cowrite_workspace::Project;

use crate::grant::Grant;
use crate::policy::{Policy, SETTINGS_NAMES};

pub(crate) struct Rights {
    pub(crate) settings: Arc<Settings>,
    pub(crate) grants: Vec<Grant>,
    /// Why there is no sandbox, once a command in `auto` has found that out.
    pub(crate) no_sandbox: Option<String>,
    file: GrantsFile,
    own_folders: Vec<PathBuf>,
    credentials_file: PathBuf,
    scratch: PathBuf,
}

impl Rights {
    /// Saved grants that cannot be read become a warning in the settings, and grant nothing.
    pub(crate) fn new(
        dirs: &Dirs,
        project: &Project,
        mut settings: Settings,
        scratch: &Path,
    ) -> Self {
        let file = GrantsFile::of(dirs, project.root());
        let saved = file.load().unwrap_or_else(|error| {
            settings.warnings.push(error.to_string());
            Default::default()
        });
        let real = |path: &Path| -> PathBuf {
            project
                .resolve(&path.to_string_lossy())
                .map_or(path.into(), |path| path.resolved().into())
        };
        let config_file = dirs.config_file();
        let own = [
            config_file.parent().unwrap_or(&config_file),
            &config_file,
            &dirs.data(),
            &dirs.credentials_file(),
            &dirs.cache(),
        ]
        .map(real);
        // A project that lies inside one of them is not thereby Cowrite's own.
        let root = real(project.root());
        Self {
            settings: Arc::new(settings),
            grants: saved.into_iter().map(Grant::Saved).collect(),
            no_sandbox: None,
            file,
            own_folders: own
                .into_iter()
                .filter(|own| *own == root || !root.starts_with(own))
                .collect(),
            credentials_file: real(&dirs.credentials_file()),
            scratch: real(scratch),
        }
    }

    pub(crate) fn policy<'a>(
        &'a self,
        mode: Mode,
        project: &'a Project,
        is_draft: bool,
    ) -> Policy<'a> {
        Policy {
            mode,
            is_draft,
            project,
            settings: &self.settings,
            grants: &self.grants,
            own_folders: &self.own_folders,
            credentials_file: &self.credentials_file,
            scratch: &self.scratch,
            no_sandbox: self.no_sandbox.as_deref(),
        }
    }

    /// The grant holds for this session even if it cannot be saved.
    pub(crate) fn grant(&mut self, grant: Grant) -> Result<(), GrantsError> {
        if !self.grants.contains(&grant) {
            self.grants.push(grant.clone());
        }
        let Grant::Saved(saved) = grant else { return Ok(()) };
        self.file.update(|all| _ = all.insert(saved))
    }

    pub(crate) fn revoke(
        &mut self,
        is_meant: impl Fn(&Grant) -> bool,
    ) -> Result<Vec<Grant>, GrantsError> {
        let mut revoked: Vec<_> = self.grants.extract_if(.., |grant| is_meant(grant)).collect();
        self.file.update(|all| {
            // Another session may have saved some since this one opened.
            let saved = all.extract_if(.., |saved| is_meant(&Grant::Saved(saved.clone())));
            let others: Vec<_> =
                saved.map(Grant::Saved).filter(|grant| !revoked.contains(grant)).collect();
            revoked.extend(others);
        })?;
        Ok(revoked)
    }

    /// Only the session's folders and the user's settings decide this, never a tool's arguments.
    pub(crate) fn confinement(&self, project: &Project, link_folder: &Path) -> Confinement {
        let roots: Vec<PathBuf> =
            [project.cwd()].into_iter().chain(project.extra_roots()).map(Into::into).collect();
        let settings = roots.iter().flat_map(|root| SETTINGS_NAMES.map(|name| root.join(name)));
        let sandbox = &self.settings.sandbox;
        Confinement {
            // The sandbox knows which parts of `.git` must stay as they are.
            read_only: settings.filter(|path| !path.ends_with(".git")).collect(),
            writable: [roots, sandbox.writable.clone()].concat(),
            hidden: self.own_folders.iter().cloned().chain([link_folder.into()]).collect(),
            loopback: sandbox.loopback,
            hosts: sandbox.hosts.clone(),
        }
    }
}

/// Why a mode is not on offer, if it is not.
pub(crate) fn withholds(mode: Mode, settings: &Settings, project: &Project) -> Option<String> {
    match mode {
        Mode::Auto if project.is_too_broad() => Some(
            "`auto` is not offered in your home folder or above it, where the sandbox would \
             protect nothing. Open a project's folder."
                .into(),
        ),
        Mode::Unrestricted if !settings.allow_unrestricted => Some(format!(
            "`unrestricted` asks about nothing, so it is off. To offer it, set \
             `allow_unrestricted = true` in {}.",
            settings.user_file.display()
        )),
        _ => None,
    }
}
