//! The flags that choose a session and its model, which `cowrite` and `cowrite run` share.

use cowrite_agent::{AgentError, Choice, Opening};

#[derive(clap::Args)]
pub(crate) struct SessionFlags {
    /// The model to use
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// What may run unasked: ask, accept-edits, auto, plan or chat
    #[arg(long)]
    mode: Option<String>,
    /// Go on with this project's latest session
    #[arg(short = 'c', long = "continue", group = "stored")]
    latest: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID", group = "stored")]
    resume: Option<String>,
    /// Go on with a copy of this session
    #[arg(long, value_name = "ID", group = "stored")]
    fork: Option<String>,
}

impl SessionFlags {
    pub(crate) fn opening(&self) -> Opening {
        match (&self.resume, &self.fork) {
            (Some(id), _) => Opening::Resume(id.clone()),
            (_, Some(id)) => Opening::Fork(id.clone()),
            _ if self.latest => Opening::Latest,
            _ => Opening::New,
        }
    }

    pub(crate) fn choices(&self) -> Result<Vec<Choice>, AgentError> {
        let given = [("model", &self.model), ("mode", &self.mode)];
        given
            .iter()
            .filter_map(|(name, value)| Some(Choice::parse(name, value.as_ref()?)))
            .collect()
    }
}
