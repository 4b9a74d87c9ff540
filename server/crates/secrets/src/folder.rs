//! Folders for what only the user may see.

use std::fs::DirBuilder;
use std::io;
use std::path::Path;

/// Makes the folder and those above it, on Unix for the user alone. One that exists stays as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
