//! A tool of your own behind the permission gate, and a host that decides for the user.

use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};

use cowrite::{
    Approval, Event, Host, Message, Provider, Reply, Request, Session, Tool, ToolDefinition, Value,
    json,
};

struct Deploy(Sender<String>);

impl Tool for Deploy {
    fn definition(&self) -> ToolDefinition {
        let schema = json!({"type": "object", "properties": {"to": {"type": "string"}}});
        ToolDefinition::new("deploy", "Deploy the project to an environment.", schema)
    }

    async fn call(&self, arguments: Value) -> Result<String, String> {
        let to = arguments["to"].as_str().ok_or("Name the environment in `to`.")?;
        self.0.send(to.into()).map_err(|error| error.to_string())?;
        Ok(format!("Deployed to {to}."))
    }
}

/// Approves everything but production.
struct Careful;

impl Host for Careful {
    fn show(&self, event: Event) {
        match event {
            Event::Text(text) | Event::Notice(text) => eprintln!("{text}"),
            Event::CallStarted { title, .. } => eprintln!("> {title}"),
            _ => {}
        }
    }

    async fn approve(&self, approval: Approval) -> bool {
        !approval.details.iter().any(|detail| detail.contains("production"))
    }
}

/// Leave `.provider` out to use the model in the user's settings.
struct Obedient;

impl Provider for Obedient {
    async fn complete(&self, request: Request) -> Result<Reply, String> {
        Ok(match request.messages.last() {
            Some(Message::User(to)) => Reply::default().and_call("1", "deploy", json!({"to": to})),
            _ => Reply::text("Done."),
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
    let (sender, deployed) = mpsc::channel();
    let builder = Session::builder(project.path()).home(home.path()).mode("ask");
    let session = builder.provider(Obedient).tool(Deploy(sender)).host(Careful).start().await?;

    session.prompt("staging").await?;
    session.prompt("production").await?;

    assert_eq!(deployed.try_iter().collect::<Vec<_>>(), ["staging"]);
    Ok(())
}
