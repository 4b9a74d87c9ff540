//! `!command`: the user's own command. It needs no approval, and the model hears of it afterwards.

use std::path::PathBuf;
use std::time::Duration;

use cowrite_agent::PromptBlock;
use cowrite_config::redact;
use cowrite_shell::{CommandLine, Ending, Environment, Job, Launch, Until, shell_argv};
use tokio_util::sync::CancellationToken;

use crate::host::{Message, Outbox};

const ONE_WAIT: Duration = Duration::from_secs(3600);

pub(crate) struct Ran {
    pub(crate) command: String,
    pub(crate) output: String,
    pub(crate) ending: Ending,
}

impl Ran {
    pub(crate) fn attachment(&self) -> PromptBlock {
        let Self { command, output, ending } = self;
        let text = format!("The user ran this.\n$ {command}\n{output}\n{ending}");
        PromptBlock::Attachment { uri: "terminal:output".into(), text }
    }
}

/// Each line as its last carriage return left it, so that a progress bar shows its latest state.
/// The whole line is replaced, since the codes that erase its rest have been stripped.
/// This hides text, so it is only for what the user's own command prints.
pub(crate) fn overwritten(output: &str) -> String {
    let lines = output.split('\n').map(|line| line.rsplit('\r').find(|state| !state.is_empty()));
    lines.map(Option::unwrap_or_default).collect::<Vec<_>>().join("\n")
}

/// The command gets the user's whole environment, but for the providers' keys.
pub(crate) async fn run(
    command: String,
    cwd: PathBuf,
    key_variables: Vec<String>,
    cancel: CancellationToken,
    outbox: Outbox,
) {
    let launch = Launch {
        argv: shell_argv(&CommandLine::parse(&command)),
        cwd,
        environment: Environment::for_child(&["*".into()], &key_variables).await,
        has_terminal: false,
        confinement: None,
        log_folder: None,
    };
    let (output, ending) = match Job::start(launch, &cancel).await {
        Ok(job) => {
            let progress = |text: &str| outbox.send(Message::ShellOutput(text.into()));
            while !job.wait(&Until::End, ONE_WAIT, progress).await {}
            (job.take_output().text, job.ending().unwrap_or(Ending::Stopped))
        }
        Err(error) => (String::new(), Ending::Abnormal(format!("Could not start it: {error}."))),
    };
    let output = redact::text(&output).to_string();
    outbox.send(Message::ShellEnded(Ran { command, output, ending }));
}
