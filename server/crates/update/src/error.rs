//! Why there was no update. After each of these the binary is as it was.

use std::io;
use std::path::PathBuf;

use crate::owner::Owner;

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error(
        "This build knows no address for releases. Give one with --from or COWRITE_UPDATE_URL, or \
         build Cowrite again from newer source."
    )]
    NoAddress,
    #[error(
        "The address for releases must begin with https://, or with http:// for this machine. \
         Correct --from or COWRITE_UPDATE_URL."
    )]
    BadAddress,
    #[error("{} {}, so it was left alone. {}", path.display(), owner.claim, owner.advice)]
    Owned { path: PathBuf, owner: Owner },
    #[error("Cannot fetch {address}: {problem}. Check the address and the network, and try again.")]
    Fetch { address: String, problem: String },
    #[error("{address} is not {expected}. Check that the address is a release's folder.")]
    Unexpected { address: String, expected: &'static str },
    #[error("Release {version} has no package for {target}. Build it from source instead.")]
    NoPackage { version: String, target: String },
    #[error(
        "{name} does not match its checksum, so nothing was changed. Try again, and if this \
         stays, tell whoever publishes it."
    )]
    Checksum { name: String },
    #[error("The release is unusable: {0}. Nothing was changed. Tell whoever publishes it.")]
    Unusable(String),
    #[error(
        "The new binary does not run here: {0}. Nothing was changed. Build it from source instead."
    )]
    DoesNotRun(String),
    #[error(
        "Cannot replace {}: {cause}. That needs free space, and the right to write in its folder.",
        path.display()
    )]
    Write { path: PathBuf, cause: io::Error },
    #[error("Cannot find the running binary: {0}. Install Cowrite again.")]
    Lost(io::Error),
}
