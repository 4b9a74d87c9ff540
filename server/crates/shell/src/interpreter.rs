//! The shell that runs a command line: a fresh one each time, which reads no start-up file.

use std::ffi::OsString;
use std::path::Path;

use crate::CommandLine;

/// What to call the shell when telling the model about it.
pub const SHELL_NAME: &str = if cfg!(windows) { "PowerShell" } else { "bash" };

pub fn shell_argv(line: &CommandLine) -> Vec<OsString> {
    if cfg!(windows) { powershell(line.text()) } else { bash(line.text()) }
}

/// Commands are judged as bash, so the user's own shell, which may be fish, won't do.
fn bash(script: &str) -> Vec<OsString> {
    let bash = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "bash" };
    [bash, "--noprofile", "--norc", "-c", "--", script].map(OsString::from).into()
}

fn powershell(script: &str) -> Vec<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let modern = std::env::split_paths(&path)
        .map(|folder| folder.join("pwsh.exe"))
        .find(|program| program.is_absolute() && program.is_file());
    let program = modern.map_or_else(|| "powershell.exe".into(), OsString::from);
    // By itself PowerShell writes a legacy code page, and turns every failure into exit code 1.
    let script = format!(
        "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); {script}\n\
         if (-not $?) {{ if ($LASTEXITCODE) {{ exit $LASTEXITCODE }} else {{ exit 1 }} }}"
    );
    let arguments = ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &script];
    [program].into_iter().chain(arguments.map(OsString::from)).collect()
}
