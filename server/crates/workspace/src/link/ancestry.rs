//! The processes that started this one. Where the system won't tell, there are none.

use cowrite_protocol::link::EditorIdentity;

/// Programs that stand between an editor and what it starts.
const WRAPPERS: [&str; 13] = [
    "sh", "bash", "dash", "zsh", "fish", "ksh", "nu", "busybox", "env", "timeout", "cargo", "mise",
    "direnv",
];
/// Ends a walk that a reused process id has turned into a loop.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Process {
    pub(super) pid: u32,
    /// The file name of its executable, which for a script is the interpreter.
    pub(super) program: String,
}

/// The editor of this language server, given what it said of itself in `initialize`. Blocks.
pub fn identify_editor(name: Option<String>, claimed_pid: Option<u32>) -> EditorIdentity {
    let ancestors = ancestors();
    if ancestors.iter().any(|it| Some(it.pid) == claimed_pid) {
        return EditorIdentity { name, pid: claimed_pid, confirmed: true, skipped: Vec::new() };
    }
    let wrappers = ancestors.iter().take_while(|it| WRAPPERS.contains(&it.program.as_str()));
    let skipped: Vec<_> = wrappers.map(|it| it.pid).collect();
    let pid = ancestors.get(skipped.len()).map(|it| it.pid);
    EditorIdentity { name, pid, confirmed: false, skipped }
}

/// The parent comes first. Blocks.
pub(super) fn ancestors() -> Vec<Process> {
    let mut ancestors = Vec::new();
    let mut next = describe(std::process::id()).map(|(parent, _)| parent);
    while let Some(pid) = next.filter(|pid| *pid != 0 && ancestors.len() < MAX_DEPTH) {
        let Some((parent, executable)) = describe(pid) else { break };
        let program = executable.rsplit('/').next().unwrap_or_default().to_owned();
        ancestors.push(Process { pid, program });
        next = Some(parent);
    }
    ancestors
}

/// The parent and the executable of a process.
#[cfg(target_os = "linux")]
fn describe(pid: u32) -> Option<(u32, String)> {
    let status = std::fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
    let executable = std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    Some((parent, executable.to_string_lossy().into_owned()))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn describe(pid: u32) -> Option<(u32, String)> {
    let mut ps = std::process::Command::new("/bin/ps");
    let output = ps.args(["-o", "ppid=", "-o", "comm=", "-p", &pid.to_string()]).output().ok()?;
    let (parent, executable) = str::from_utf8(&output.stdout).ok()?.trim().split_once(' ')?;
    Some((parent.parse().ok()?, executable.trim().to_owned()))
}

#[cfg(not(unix))]
fn describe(_: u32) -> Option<(u32, String)> {
    None
}
