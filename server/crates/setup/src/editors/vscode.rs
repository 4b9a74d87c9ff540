//! VS Code and its relatives: each one's own command line installs the extension's package.
//!
//! The package carries a binary, so no settings change. It is never looked for in the current
//! folder, where a project could have planted one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io, path};

use super::plan::Obstacle;
use super::{Action, Machine, Plan};

const LAUNCHERS: [&str; 5] = ["code", "code-insiders", "codium", "cursor", "code-server"];
const ID: &str = "cowrite.cowrite";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn is_installed(machine: &Machine) -> bool {
    !launchers(machine).is_empty()
}

pub(super) fn plan(machine: &Machine, action: Action) -> Plan {
    let mut plan = Plan::default();
    let launchers = launchers(machine);
    let mut obstacles = Vec::new();
    if launchers.is_empty() {
        obstacles.push(Obstacle::from(format!(
            "None of {} is on PATH. On macOS, VS Code's \"Shell Command: Install 'code' command \
             in PATH\" puts it there.",
            LAUNCHERS.join(", ")
        )));
    }
    for launcher in launchers {
        obstacles.extend(plan_for(&mut plan, machine, launcher, action).err());
    }
    obstacles.dedup();
    plan.obstacles = obstacles;
    if !plan.changes.is_empty() {
        plan.tell(match action {
            Action::Add => "Reload its open windows, and choose Cowrite in the activity bar.",
            Action::Remove => "Reload its open windows.",
        });
    }
    plan
}

fn plan_for(
    plan: &mut Plan,
    machine: &Machine,
    launcher: PathBuf,
    action: Action,
) -> Result<(), Obstacle> {
    let name = launcher.display().to_string();
    let installed = installed_version(&launcher)
        .map_err(|error| format!("Cannot list the extensions of {name}: {error}."))?;
    match (action, installed) {
        (Action::Remove, None) => {}
        (Action::Remove, Some(_)) => {
            plan.task(launcher.clone(), format!("{name} --uninstall-extension {ID}"), move || {
                run(&launcher, ["--uninstall-extension", ID]).map(drop)
            });
        }
        (Action::Add, Some(version)) if version == VERSION && machine.vsix.is_none() => {}
        (Action::Add, _) => {
            let package = package(machine)?;
            let summary = format!("{name} --install-extension {} --force", package.display());
            plan.task(launcher.clone(), summary, move || install(&launcher, &package));
        }
    }
    Ok(())
}

/// One for each editor: some install their launcher under the name `code` as well.
fn launchers(machine: &Machine) -> Vec<PathBuf> {
    let suffix = if cfg!(windows) { ".cmd" } else { "" };
    let mut found: Vec<PathBuf> = Vec::new();
    for launcher in LAUNCHERS.iter().filter_map(|name| machine.find(&format!("{name}{suffix}"))) {
        if !found.iter().any(|other| is_alias(other, &launcher)) {
            found.push(launcher);
        }
    }
    found
}

/// Every snap's launcher is a link to the one `snap` program, which goes by the link's name.
fn is_alias(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|real| {
        !real.ends_with("snap") && other.canonicalize().is_ok_and(|other| other == real)
    })
}

/// Always an existing `.vsix`, since a launcher takes anything else for a name in its store.
fn package(machine: &Machine) -> Result<PathBuf, Obstacle> {
    if let Some(given) = &machine.vsix {
        let is_package = |it: &PathBuf| it.is_file() && it.extension() == Some("vsix".as_ref());
        let package = path::absolute(given).ok().filter(is_package);
        let absent = || format!("There is no .vsix file at {}.", given.display()).into();
        return package.ok_or_else(absent);
    }
    let name = package_name();
    let binary = Path::new(&machine.binary);
    let binary = binary.canonicalize().unwrap_or_else(|_| binary.into());
    let target = binary.ancestors().nth(2).filter(|folder| folder.ends_with("target"));
    let in_checkout = target.map(|target| target.with_file_name("vscode-extension").join(&name));
    let mut places = [binary.with_file_name(&name)].into_iter().chain(in_checkout);
    let binary = binary.display();
    places.find(|place| place.is_file()).ok_or_else(|| Obstacle {
        problem: format!("VS Code lacks Cowrite {VERSION}, and {name} is not beside {binary}."),
        next_step: Some(
            "Build it with `npm ci && npm run package` in the vscode-extension folder of \
             Cowrite's source, then run `cowrite setup vscode --vsix FILE`."
                .into(),
        ),
        by_hand: None,
    })
}

/// As `vscode-extension/package.mjs` names it.
fn package_name() -> String {
    let [system, processor] = [env::consts::OS, env::consts::ARCH].map(|name| match name {
        "macos" => "darwin",
        "windows" => "win32",
        "x86_64" => "x64",
        "aarch64" => "arm64",
        same => same,
    });
    format!("cowrite-{system}-{processor}-{VERSION}.vsix")
}

fn install(launcher: &Path, package: &Path) -> io::Result<()> {
    run(launcher, ["--install-extension".as_ref(), package.as_os_str(), "--force".as_ref()])?;
    let absent = || io::Error::other(format!("{} did not give it {ID}", package.display()));
    installed_version(launcher)?.map(drop).ok_or_else(absent)
}

fn installed_version(launcher: &Path) -> io::Result<Option<String>> {
    let listing = run(launcher, ["--list-extensions", "--show-versions"])?;
    let mut extensions = listing.lines().filter_map(|line| line.trim().split_once('@'));
    Ok(extensions.find(|(id, _)| *id == ID).map(|(_, version)| version.to_owned()))
}

/// Gives what the launcher printed.
fn run(launcher: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<String> {
    let output = Command::new(launcher).args(arguments).stdin(Stdio::null()).output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let said = format!("{stdout}{stderr}");
    let lines = said.lines().filter(|line| !line.trim_start().starts_with("at "));
    let reason = lines.map(str::trim).collect::<Vec<_>>().join(" ");
    Err(io::Error::other(format!(
        "it ended with {}: {}",
        output.status,
        reason.trim_end_matches('.')
    )))
}
