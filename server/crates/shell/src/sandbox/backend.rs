//! Which sandbox this machine has. A backend counts only once it has run a command.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::Confinement;

/// Restricts the choice to one backend, or to `none`.
const CHOICE: &str = "COWRITE_SANDBOX";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap,
    Landlock,
    Seatbelt,
}

/// Why there is no sandbox, and how to get one.
#[derive(Clone, Debug)]
pub struct Unavailable(String);

/// Blocks on the first call, and remembers the answer.
pub fn detect() -> Result<Backend, Unavailable> {
    static FOUND: OnceLock<Result<Backend, Unavailable>> = OnceLock::new();
    let choice = || std::env::var(CHOICE).ok().filter(|choice| !choice.is_empty());
    FOUND.get_or_init(|| choose(choice().as_deref(), probe)).clone()
}

fn choose(
    choice: Option<&str>,
    probe: impl Fn(Backend) -> Result<(), String>,
) -> Result<Backend, Unavailable> {
    let (candidates, fix): (&[Backend], _) = match std::env::consts::OS {
        "linux" => (
            &[Backend::Bubblewrap, Backend::Landlock],
            "Install your distribution's `bubblewrap` package, allow it user namespaces, and restart Cowrite.",
        ),
        "macos" => (&[Backend::Seatbelt], "Start Cowrite outside any other sandbox."),
        _ => {
            return Err(Unavailable(
                "Cowrite has no sandbox for this system. On Windows, run it in WSL 2 to get one."
                    .into(),
            ));
        }
    };
    let mut reasons = Vec::new();
    for &backend in candidates {
        if choice.is_some_and(|choice| !choice.eq_ignore_ascii_case(backend.name())) {
            continue;
        }
        match probe(backend) {
            Ok(()) => return Ok(backend),
            Err(reason) => reasons.push(format!("{}: {reason}", backend.name())),
        }
    }
    Err(Unavailable(match choice {
        Some(choice) if reasons.is_empty() => {
            format!(
                "There is no sandbox, because {CHOICE} is `{choice}`. Unset it and restart Cowrite."
            )
        }
        _ => format!("No sandbox works here ({}). {fix}", reasons.join("; ")),
    }))
}

fn probe(backend: Backend) -> Result<(), String> {
    let run = || {
        let argv = ["/bin/sh", "-c", ":"].map(Into::into);
        let confined = Confinement::default().wrap_in(backend, &argv, "/".as_ref())?;
        Command::new(&confined.argv[0])
            .args(&confined.argv[1..])
            .env_clear()
            .stdin(Stdio::null())
            .output()
    };
    let output = run().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(said.lines().next().map_or_else(|| output.status.to_string(), Into::into))
}

impl Backend {
    /// Whether it protects less than the docs' main table says, which the user must be told.
    pub fn is_weaker(&self) -> bool {
        *self == Self::Landlock
    }

    fn name(self) -> &'static str {
        match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::Seatbelt => "Seatbelt",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_weaker() {
            return write!(f, "Commands run in a {} sandbox.", self.name());
        }
        f.write_str(
            "Commands run in a weaker sandbox, Landlock: inside the project they can read `.env` and change \
             git's hooks and the project's settings, and tests cannot start servers. Install `bubblewrap`, \
             and allow it user namespaces, for the full one.",
        )
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_backend_that_works_is_chosen() {
        let only_landlock =
            |backend: Backend| backend.is_weaker().then_some(()).ok_or("not installed".to_owned());
        assert_eq!(choose(None, |_| Ok(())).ok(), Some(Backend::Bubblewrap));
        assert_eq!(choose(None, only_landlock).ok(), Some(Backend::Landlock));
        assert!(choose(Some("bubblewrap"), only_landlock).is_err());
    }

    #[test]
    fn without_one_each_reason_and_the_fix_are_given() {
        let said = choose(None, |_| Err("refused".into())).expect_err("none works").to_string();
        assert!(said.contains("(bubblewrap: refused; Landlock: refused). Install"), "{said}");
    }
}
