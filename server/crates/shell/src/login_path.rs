//! The `PATH` of the user's login shell, which an editor started from a desktop icon lacks.
//!
//! The shell is asked once, when the first command runs. It runs as any job does, so whatever its
//! start-up files print, ask or leave running does no harm.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use regex::Regex;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::environment::Environment;
use crate::job::{Job, Launch, Until};

/// Version managers set themselves up in the files of interactive shells. Those are also the files
/// that hang or start tmux, so a plain login shell comes second. csh takes `-l` only on its own.
const ATTEMPTS: [(&[&str], Duration); 3] = [
    (&["-l", "-i", "-c"], Duration::from_secs(4)),
    (&["-l", "-c"], Duration::from_secs(1)),
    (&["-c"], Duration::from_millis(500)),
];
/// Reads the same in bash, zsh, fish, csh and nushell.
const QUESTION: &str = r#"/bin/sh -c 'printf "\ncowrite-%s=%s\n" path "$PATH"'"#;
const ANSWER: &str = r"(?m)^cowrite-path=(.*)\n";
/// The shell starts from this, so that its answer holds only what the user's files add.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

/// `None` on Windows, where every program gets the same `PATH`.
pub(crate) async fn get(key_variables: &[String]) -> Option<&'static OsString> {
    static PATH: OnceCell<Option<OsString>> = OnceCell::const_new();
    if cfg!(windows) {
        return None;
    }
    let find = || async {
        let inherited = env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.into());
        let login = ask(key_variables).await.unwrap_or_default();
        env::join_paths(merge(&inherited, login.as_ref())).ok().filter(|path| !path.is_empty())
    };
    PATH.get_or_init(find).await.as_ref()
}

async fn ask(key_variables: &[String]) -> Option<String> {
    let shell = login_shell()?;
    let answer = Regex::new(ANSWER).ok()?;
    let mut environment = Environment::choose(env::vars_os(), &["ZDOTDIR".into()], key_variables);
    environment.extend([("PATH", SYSTEM_PATH)]);
    // Never the project, whose files a shell's hooks might run.
    let cwd = env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());
    for (flags, limit) in ATTEMPTS {
        let arguments = flags.iter().chain([&QUESTION]).map(OsString::from);
        let launch = Launch {
            argv: [shell.clone()].into_iter().chain(arguments).collect(),
            cwd: cwd.clone(),
            environment: environment.clone(),
            has_terminal: false,
            confinement: None,
            log_folder: None,
        };
        let job = Job::start(launch, &CancellationToken::new()).await.ok()?;
        job.wait(&Until::Match(answer.clone()), limit, |_| {}).await;
        if let Some(found) = answer.captures(&job.take_output().text) {
            return Some(found[1].to_owned());
        }
    }
    tracing::warn!("{} gave no PATH, so commands get the editor's", shell.display());
    None
}

fn login_shell() -> Option<OsString> {
    env::var_os("SHELL").filter(|shell| !shell.is_empty()).or_else(|| {
        let user = env::var("USER").or_else(|_| env::var("LOGNAME")).ok()?;
        let accounts = fs::read_to_string("/etc/passwd").ok()?;
        let account = accounts.lines().find(|line| line.split(':').next() == Some(&user))?;
        account.rsplit(':').next().map(OsString::from)
    })
}

/// What the editor's own `PATH` puts before the system's folders stays first, such as an activated
/// virtualenv. Relative entries go: through one, a project could supply its own `ls`.
fn merge(inherited: &OsStr, login: &OsStr) -> Vec<PathBuf> {
    let split = |path: &OsStr| env::split_paths(path).collect::<Vec<_>>();
    let (inherited, system) = (split(inherited), split(SYSTEM_PATH.as_ref()));
    let leading = inherited.iter().take_while(|folder| !system.contains(folder));
    let mut merged = Vec::new();
    for folder in leading.chain(&split(login)).chain(&inherited) {
        if folder.is_absolute() && !merged.contains(folder) {
            merged.push(folder.clone());
        }
    }
    merged
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_login_path_joins_the_inherited_one() {
        for (inherited, login, merged) in [
            ("/usr/bin:/snap/bin", "/nvm:/usr/bin:/bin", "/nvm:/usr/bin:/bin:/snap/bin"),
            ("/venv:/pyenv:/usr/bin", "/pyenv:/usr/bin", "/venv:/pyenv:/usr/bin"),
            (".:bin::/usr/bin", "", "/usr/bin"),
        ] {
            let folders = merge(inherited.as_ref(), login.as_ref());
            assert_eq!(env::join_paths(folders).expect("no colons"), merged);
        }
    }
}
