//! The credentials file: who is signed in, and each secret that no keychain took.
//!
//! It is replaced whole, so reading needs no lock. Writing needs a [`Locked`]. A file that cannot
//! be understood is never overwritten.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cowrite_config::Secret;
use serde::{Deserialize, Serialize};

use crate::oauth::Tokens;
use crate::{AuthError, Kind, Place, Status};

const FORMAT: u32 = 1;
/// Longer than a holder's own time limits together.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const LOCK_POLL: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    format: u32,
    /// Names this installation to OpenAI.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) host_id: Option<String>,
    /// The client id that each issuer gave out. It outlives a sign-out.
    #[serde(default)]
    pub(crate) clients: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) providers: BTreeMap<String, Record>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// New with every write. It names the keychain's entry, so a slow write replaces no newer one.
    pub(crate) revision: String,
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) account: Option<String>,
    /// `None` if the keychain has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) credential: Option<Credential>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Credential {
    Key(#[serde(with = "exposed")] Secret),
    Oauth(Box<Tokens>),
}

impl Record {
    pub(crate) fn status(&self, provider: &str) -> Status {
        Status {
            provider: provider.to_owned(),
            kind: self.kind,
            account: self.account.clone(),
            place: if self.credential.is_some() { Place::File } else { Place::Keychain },
        }
    }

    pub(crate) fn keychain_entry(&self, provider: &str) -> String {
        format!("{provider}/{}", self.revision)
    }
}

#[derive(Clone)]
pub(crate) struct CredentialsFile(pub(crate) PathBuf);

/// The contents as they are now, which no other task or process changes until this is dropped.
pub(crate) struct Locked {
    pub(crate) contents: Contents,
    file: CredentialsFile,
    _lock: File,
}

impl CredentialsFile {
    /// Redaction learns every secret that the file holds.
    pub(crate) fn read(&self) -> Result<Contents, AuthError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let bytes = match fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Contents::default()),
            bytes => bytes.map_err(|error| self.fault(error))?,
        };
        // The parser's own message could quote a secret.
        let damaged = |error: serde_json::Error| {
            self.fault(format_args!(
                "the file is damaged at line {}. Mend it, or delete it and sign in again",
                error.line()
            ))
        };
        if serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.format > FORMAT {
            return Err(self.fault("a newer Cowrite wrote the file. Update Cowrite"));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    pub(crate) async fn lock(&self) -> Result<Locked, AuthError> {
        let lock = self.open_lock().map_err(|error| self.fault(error))?;
        let deadline = Instant::now() + LONGEST_WAIT;
        let mut has_waited = false;
        // Polled, since a thread that blocked on the lock could not be cancelled.
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(self.fault(error)),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                    return Err(AuthError::Busy);
                }
                Err(TryLockError::WouldBlock) => {}
            }
            if !std::mem::replace(&mut has_waited, true) {
                tracing::debug!("Waiting for the lock on the credentials");
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
        Ok(Locked { contents: self.read()?, file: self.clone(), _lock: lock })
    }

    fn open_lock(&self) -> io::Result<File> {
        cowrite_config::create_private_folder(self.folder())?;
        private().create(true).open(self.0.with_extension("lock"))
    }

    fn replace(&self, contents: &Contents) -> io::Result<()> {
        // With a tilde, the name still counts as that of a secret file.
        let temporary = self.0.with_extension("json~");
        match fs::remove_file(&temporary) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut file = private().create_new(true).open(&temporary)?;
        file.write_all(&serde_json::to_vec_pretty(contents)?)?;
        file.sync_all()?;
        fs::rename(temporary, &self.0)?;
        // Otherwise a power cut could bring back a spent token. Windows cannot open a folder.
        if cfg!(unix) { File::open(self.folder())?.sync_all() } else { Ok(()) }
    }

    fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    fn fault(&self, problem: impl ToString) -> AuthError {
        AuthError::File { path: self.0.clone(), problem: problem.to_string() }
    }
}

impl Locked {
    /// Blocks for two syncs. It is rare, and must not be cancelled half-way or outlive the lock.
    pub(crate) fn save(&mut self) -> Result<(), AuthError> {
        self.contents.format = FORMAT;
        self.file.replace(&self.contents).map_err(|error| self.file.fault(error))
    }
}

/// On Windows a new file takes the access list of the user's profile.
fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// The one place where a [`Secret`] is serialised.
pub(crate) mod exposed {
    use cowrite_config::Secret;
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(secret: &Secret, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(secret.expose())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Secret, D::Error> {
        Secret::new(&String::deserialize(input)?).ok_or_else(|| D::Error::custom("a blank secret"))
    }
}
