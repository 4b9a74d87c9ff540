//! The file system as a command is to see it, whatever the backend. All paths are resolved.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::{Confinement, git};

/// Relative to the home folder.
const CREDENTIALS: &str = "
    .ssh .gnupg .netrc .authinfo .authinfo.gpg .git-credentials .config/git/credentials .password-store .pki
    .aws .azure .oci .kube .docker/config.json .config/containers/auth.json .config/gcloud .config/doctl
    .config/rclone .s3cfg .boto .vault-token .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json
    .config/gh .config/hub .config/glab-cli .config/github-copilot .config/op .config/sops .fly
    .cargo/credentials .cargo/credentials.toml .npmrc .yarnrc.yml .pypirc .config/pypoetry/auth.toml
    .gem/credentials .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
    .composer/auth.json .config/composer/auth.json .pgpass .my.cnf .cache/huggingface/token
    .claude .claude.json .codex .gemini .local/share/opencode .local/share/keyrings .local/share/kwalletd
    .bash_history .zsh_history .local/share/fish/fish_history .Xauthority
    .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge
    Library/Keychains Library/Cookies Library/Safari";
const SYSTEM_CREDENTIALS: &str =
    "/run/user /run/secrets /run/credentials /etc/shadow /etc/gshadow /etc/ssl/private";
/// `.env.example` and the like are committed, and hold no secrets.
const PUBLIC_ENV_FILES: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "test"];

#[derive(Debug, Default)]
pub(super) struct Layout {
    pub(super) writable: Vec<PathBuf>,
    /// These need not exist.
    pub(super) read_only: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    /// Hidden too, where the backend can hide a file in a writable folder.
    pub(super) env_files: Vec<PathBuf>,
    /// The command's `TMPDIR`, which is among the writable folders.
    pub(super) temporary: PathBuf,
    /// Holds what is mounted into the sandbox, so commands must not write there.
    pub(super) backstage: PathBuf,
    pub(super) home: Option<PathBuf>,
}

impl Layout {
    pub(super) fn new(confinement: &Confinement, home: Option<&Path>) -> io::Result<Self> {
        let home = home.map(resolve);
        let real = |path: &PathBuf| match (path.strip_prefix("~"), &home) {
            (Ok(rest), Some(home)) => resolve(&home.join(rest)),
            _ => resolve(path),
        };
        let roots: Vec<_> =
            confinement.writable.iter().map(real).filter(|root| root.exists()).collect();
        let temporary = temporary_folder(roots.first())?;
        let mut layout = Self {
            writable: [&roots[..], std::slice::from_ref(&temporary)].concat(),
            read_only: confinement.read_only.iter().map(real).collect(),
            hidden: confinement.hidden.iter().map(real).collect(),
            env_files: roots.iter().flat_map(|root| env_files(root)).collect(),
            backstage: private_folder(temporary.with_extension("own"))?,
            temporary,
            home,
        };
        for root in roots.iter().filter(|root| root.is_dir()) {
            git::protect(root, &mut layout);
        }
        if layout.root_of(&layout.backstage).is_some() {
            layout.hidden.push(layout.backstage.clone());
        }
        // A hidden folder that is missing must not be created either.
        layout.read_only.extend(layout.hidden.iter().filter(|path| !path.exists()).cloned());
        let personal = layout
            .home
            .iter()
            .flat_map(|home| CREDENTIALS.split_whitespace().map(|name| home.join(name)));
        let system = SYSTEM_CREDENTIALS.split(' ').map(PathBuf::from);
        layout.hidden.extend(personal.chain(system).filter_map(|path| path.canonicalize().ok()));
        // A history file that links to /dev/null must not take that device away.
        layout.hidden.retain(|path| path.exists() && !path.starts_with("/dev"));
        for paths in [&mut layout.writable, &mut layout.read_only, &mut layout.hidden] {
            paths.sort();
            paths.dedup();
        }
        Ok(layout)
    }

    /// The innermost writable folder that holds a path.
    pub(super) fn root_of(&self, path: &Path) -> Option<&PathBuf> {
        self.writable.iter().rfind(|root| path.starts_with(root))
    }

    /// A writable folder inside a hidden one shows.
    pub(super) fn hides(&self, path: &Path) -> bool {
        let root = self.root_of(path);
        let covers = |hidden: &PathBuf| {
            path.starts_with(hidden) && root.is_none_or(|root| hidden.starts_with(root))
        };
        self.hidden.iter().chain(&self.env_files).any(covers)
    }
}

/// Follows symbolic links as far as they lead, even to a path that does not exist.
pub(super) fn resolve(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: u8) -> PathBuf {
        if let Ok(real) = path.canonicalize() {
            return real;
        }
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return path.into();
        };
        match fs::read_link(path) {
            Ok(target) if links_left > 0 => follow(&parent.join(target), links_left - 1),
            _ => follow(parent, links_left / 2).join(name),
        }
    }
    follow(path, 16)
}

fn env_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_secret = |name: &str| {
        name == ".env"
            || name.starts_with(".env.")
                && !PUBLIC_ENV_FILES.iter().any(|end| name.rsplit('.').next() == Some(end))
    };
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let named = entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_secret));
    // A folder of that name is a Python environment.
    named.map(|entry| resolve(&entry.path())).filter(|path| path.is_file())
}

/// One for each project, so that a command finds what the last one left. The path is short
/// because sockets are made in it.
fn temporary_folder(root: Option<&PathBuf>) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (rustix::process::geteuid().as_raw(), root).hash(&mut hasher);
    private_folder(resolve("/tmp".as_ref()).join(format!("cowrite-{:012x}", hasher.finish() >> 16)))
}

/// Creates a folder where others can too, and makes sure that it is the user's alone.
pub(super) fn private_folder(path: PathBuf) -> io::Result<PathBuf> {
    match DirBuilder::new().mode(0o700).create(&path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            return Err(io::Error::other(format!("cannot create {}: {error}", path.display())));
        }
        _ => {}
    }
    let found = path.symlink_metadata()?;
    if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other(format!(
            "{} is not a folder of yours; remove it",
            path.display()
        )));
    }
    Ok(path)
}
