//! A session with a model of your own, which runs one command and reports on it.

use std::process::ExitCode;

use cowrite::{Message, Provider, Reply, Request, Session, json};

/// A real one would send the request to a model.
struct Parrot;

impl Provider for Parrot {
    async fn complete(&self, request: Request) -> Result<Reply, String> {
        Ok(match request.messages.last() {
            Some(Message::Result { text, .. }) => Reply::text(format!("The shell said: {text}")),
            _ if request.messages.len() > 1 => Reply::text("I have asked it already."),
            _ => Reply::default().and_call("1", "exec", json!({"command": "echo hello"})),
        })
    }
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(code) = cowrite::run_if_helper() {
        return Ok(code);
    }
    tokio::runtime::Runtime::new()?.block_on(converse())?;
    Ok(ExitCode::SUCCESS)
}

async fn converse() -> anyhow::Result<()> {
    let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let builder = || Session::builder(project.path()).home(home.path()).provider(Parrot);

    let session = builder().start().await?;
    let answer = session.prompt("What does the shell say?").await?;
    eprintln!("{}", answer.text);
    assert!(answer.text.contains("hello"));

    let id = session.id();
    session.close().await;
    let session = builder().resume(id).start().await?;
    assert_eq!(session.prompt("And now?").await?.text, "I have asked it already.");
    Ok(())
}
