//! `cowrite doctor`: what works here, and the fix for each thing that does not.
//!
//! It changes no setting and sends no prompt. A fault stops the agent from working; with a warning
//! it works, but does less.

use std::fmt;
use std::path::Path;

use cowrite_auth::Credentials;
use cowrite_config::{Dirs, Settings, split_model_id};
use cowrite_providers::{LocalServer, Models, ProviderErrorKind, Providers};
use cowrite_shell::sandbox;
use cowrite_workspace::link::{Link, Listener};
use futures::future::join_all;
use serde::Serialize;

use crate::dialogue::printable;
use crate::editors::{Editor, Machine, Standing};

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    /// No check found a fault.
    pub ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    area: &'static str,
    status: Status,
    message: String,
    /// There is one unless the status is `Ok`.
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warning,
    Fault,
}

impl Check {
    fn ok(area: &'static str, message: &str) -> Self {
        Self { area, status: Status::Ok, message: printable(message), fix: None }
    }

    fn new(area: &'static str, status: Status, message: &str, fix: &str) -> Self {
        Self { status, fix: Some(printable(fix)), ..Self::ok(area, message) }
    }

    /// Cowrite's errors end with a sentence that gives the next step.
    fn of_error(area: &'static str, status: Status, error: &dyn fmt::Display) -> Self {
        let error = error.to_string();
        match error.rsplit_once(". ") {
            Some((cause, fix)) => Self::new(area, status, &format!("{cause}."), fix),
            None => {
                Self::new(area, status, &error, "Correct that, and run `cowrite doctor` again.")
            }
        }
    }
}

impl Report {
    pub async fn gather(dirs: &Dirs, project_root: &Path, link_folder: &Path) -> Self {
        let mut checks = match Settings::load(dirs, Some(project_root)) {
            Ok(settings) => {
                let providers = Providers::new(&settings);
                let mut checks = check_settings(&settings);
                let stored = Credentials::new(dirs).status().err();
                checks.extend(stored.map(|error| Check::of_error("keys", Status::Fault, &error)));
                checks.extend(check_providers(&settings, &providers).await);
                checks.extend(check_local_servers(&providers).await);
                checks
            }
            // The defaults could name servers that the user has replaced, so none is asked.
            Err(error) => vec![Check::of_error("settings", Status::Fault, &error)],
        };
        checks.push(check_storage(&dirs.sessions()));
        checks.push(check_sandbox());
        checks.extend(check_editors());
        checks.push(check_link(link_folder, project_root).await);
        let ok = checks.iter().all(|check| check.status != Status::Fault);
        Self { version: env!("CARGO_PKG_VERSION"), ok, checks }
    }
}

fn check_settings(settings: &Settings) -> Vec<Check> {
    let standing =
        if settings.user_file.exists() { "loads" } else { "does not exist, so the defaults apply" };
    let mut checks =
        vec![Check::ok("settings", &format!("{} {standing}.", settings.user_file.display()))];
    let warn = |message: &str, fix| Check::new("settings", Status::Warning, message, fix);
    checks.extend(settings.warnings.iter().map(|it| warn(it, "Correct or remove what it names.")));
    if settings.proposal.is_some() {
        checks.push(warn(
            "This project has settings that wait for your trust.",
            "Read them with `cowrite trust --show`, and accept them with `cowrite trust`.",
        ));
    }
    checks
}

async fn check_providers(settings: &Settings, providers: &Providers) -> Vec<Check> {
    let (names, statuses) = (providers.in_use(), providers.statuses());
    let answers = join_all(names.iter().map(|name| providers.reach(name))).await;
    let default = providers.default_id();
    let needed = default.as_deref().and_then(|id| Some(split_model_id(id).ok()?.0));

    let mut checks = Vec::new();
    for (name, answer) in names.iter().zip(&answers) {
        let Some(status) = statuses.iter().find(|status| status.name == *name) else { continue };
        let weight =
            if needed.is_none_or(|it| it == name) { Status::Fault } else { Status::Warning };
        let key = status
            .variable_in_use()
            .map(|it| format!(", with the key in {it}"))
            .unwrap_or_default();
        let place = format!("{}{key}", status.address);
        checks.push(match answer {
            Ok(Some(_)) => Check::ok("providers", &format!("`{name}` answers at {place}.")),
            Ok(None) => Check::new(
                "providers",
                Status::Warning,
                &format!("`{name}` at {place} is unchecked, since it has no list of models."),
                &format!("Prove it with `cowrite setup --provider {name}`."),
            ),
            Err(error) if error.kind == ProviderErrorKind::Credentials => {
                Check::of_error("keys", weight, error)
            }
            Err(error) => Check::of_error("providers", weight, error),
        });
    }

    let own =
        providers.without_address().into_iter().filter(|it| settings.providers.contains_key(it));
    checks.extend(own.map(|name| {
        let message = format!("[providers.{name}] has no base_url.");
        Check::new("providers", Status::Warning, &message, "Add one, or remove the table.")
    }));

    let check_model = |id: &str, role: &str, weight| {
        let (name, model) = split_model_id(id).unwrap_or_default();
        let answer = names.iter().position(|it| it == name).map(|index| &answers[index]);
        // Ollama leaves this tag out of the names that users type.
        let is_it =
            |listed: &String| listed == model || listed.strip_suffix(":latest") == Some(model);
        match (providers.open(Some(id)), answer) {
            (Err(error), _) if error.kind == ProviderErrorKind::Setup => {
                Check::of_error("model", weight, &error)
            }
            (_, Some(Ok(Some(listed)))) if !listed.iter().any(is_it) => Check::new(
                "model",
                Status::Warning,
                &format!("{role} is {id}, which `{name}` does not list."),
                "Choose one that `cowrite models` shows, or prove it with `cowrite setup`.",
            ),
            _ => Check::ok("model", &format!("{role} is {id}.")),
        }
    };
    checks.push(match &default {
        Some(id) => check_model(id, "The model", Status::Fault),
        None => Check::new("model", Status::Fault, "No model is set up.", "Run `cowrite setup`."),
    });
    checks
        .extend(settings.fallback.iter().map(|id| check_model(id, "A fallback", Status::Warning)));
    checks
}

async fn check_local_servers(providers: &Providers) -> Vec<Check> {
    let in_use = providers.in_use();
    let found = providers.local_servers(None).await.into_iter();
    let unused = found.filter(|server| !in_use.iter().any(|name| name == server.name));
    let check = |server: LocalServer| {
        let (name, url) = (server.name, server.url);
        let message =
            format!("`{name}` is running at {url}. `cowrite setup --provider {name}` uses it.");
        Check::ok("providers", &message)
    };
    unused.map(check).collect()
}

fn check_storage(folder: &Path) -> Check {
    let trial = folder.join(format!(".doctor-{}", std::process::id()));
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&trial, "trial"))
        .and_then(|()| std::fs::remove_file(&trial));
    match written {
        Ok(()) => Check::ok("storage", &format!("Sessions are kept in {}.", folder.display())),
        Err(error) => Check::new(
            "storage",
            Status::Fault,
            &format!("Cannot store sessions in {}: {error}.", folder.display()),
            "Free some space, or make it a folder that you can write to.",
        ),
    }
}

fn check_sandbox() -> Check {
    match sandbox::detect() {
        Ok(backend) if backend.is_weaker() => Check::of_error("sandbox", Status::Warning, &backend),
        Ok(backend) => Check::ok("sandbox", &backend.to_string()),
        Err(unavailable) => Check::of_error("sandbox", Status::Warning, &unavailable),
    }
}

fn check_editors() -> Vec<Check> {
    let machine = match Machine::discover() {
        Ok(machine) => machine,
        Err(error) => return vec![Check::of_error("editors", Status::Warning, &error)],
    };
    let check = |editor: Editor| {
        let run = format!("`cowrite setup {}`", editor.id());
        let (message, fix) = match editor.standing(&machine) {
            Standing::Connected => return Check::ok("editors", &format!("{editor} is set up.")),
            Standing::Unfinished(step) => {
                (format!("{editor} is set up, but one step remains."), step)
            }
            Standing::Absent => {
                (format!("{editor} is installed, but not connected."), format!("Run {run}."))
            }
            Standing::Outdated => (
                format!("{editor} is set up in part, or for another copy or version of Cowrite."),
                format!("Run {run}, which shows what differs."),
            ),
            Standing::Blocked { problem, next_step } => {
                (problem, next_step.unwrap_or_else(|| format!("Correct that, and run {run}.")))
            }
        };
        Check::new("editors", Status::Warning, &message, &fix)
    };
    Editor::installed(&machine).map(check).collect()
}

async fn check_link(folder: &Path, project_root: &Path) -> Check {
    if let Err(error) = Listener::bind(folder).await {
        let message = format!("Unsaved buffers are out of reach: {error}.");
        let fix = format!("Remove {}, and restart the editor.", folder.display());
        return Check::new("link", Status::Warning, &message, &fix);
    }
    if Link::new(folder.into(), None).unsaved(&[project_root.into()]).await.linked {
        return Check::ok("link", "An editor has this project open, and `cowrite lsp` answers.");
    }
    Check::new(
        "link",
        Status::Warning,
        "No editor is running `cowrite lsp` on this project.",
        "Open one of its files in an editor that `cowrite setup` has connected.",
    )
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "cowrite {}", self.version)?;
        for Check { area, status, message, fix } in &self.checks {
            let status = match status {
                Status::Ok => "ok",
                Status::Warning => "warning",
                Status::Fault => "FAULT",
            };
            writeln!(out, "{status:<8} {area:<10} {message}")?;
            if let Some(fix) = fix {
                writeln!(out, "{:<19} Fix: {fix}", "")?;
            }
        }
        Ok(())
    }
}
