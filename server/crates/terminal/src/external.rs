//! Writes a message in the user's own editor.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Waits for `$VISUAL` or `$EDITOR`. The caller has handed the terminal back.
pub(crate) fn edit(text: &str) -> io::Result<String> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok());
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = named.find(|editor| !editor.trim().is_empty());
    let editor = editor.unwrap_or_else(|| fallback.into());
    // Only its owner can read it. It is closed first, since editors often replace a file.
    let file = tempfile::Builder::new().prefix("cowrite-").suffix(".md").tempfile()?;
    let path = file.into_temp_path();
    fs::write(&path, text)?;
    let status = command(&editor, &path).status()?;
    if !status.success() {
        return Err(io::Error::other(format!(
            "`{editor}` failed ({status}), so the message is unchanged. Check VISUAL and EDITOR."
        )));
    }
    Ok(String::from_utf8_lossy(&fs::read(&path)?).trim_start_matches('\u{feff}').trim_end().into())
}

/// As with git, the variable is a command line, such as `code --wait`.
#[cfg(not(windows))]
fn command(editor: &str, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]).arg(path);
    command
}

#[cfg(windows)]
fn command(editor: &str, path: &Path) -> Command {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new("cmd");
    command.raw_arg(format!("/S /C \"{editor} \"{}\"\"", path.display()));
    command
}
