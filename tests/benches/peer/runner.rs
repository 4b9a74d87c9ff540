//! Either agent in a small git project of its own, and the steps that are timed.

use std::ffi::OsStr;
use std::io;
use std::process::Command;
use std::thread;
use std::time::Duration;

use cowrite_tests::World;
use cowrite_tests::bench::cpu;
use serde_json::{Value, json};

use crate::agent::{Agent, between};
use crate::model::Model;

/// Long enough for the work that a step starts in the background.
pub(crate) const SETTLE: Duration = Duration::from_millis(300);
const NOTE: &str = "the heron waits";

pub(crate) type Call = (&'static str, Value);

pub(crate) struct Runner {
    pub(crate) world: World,
    pub(crate) read: Call,
    pub(crate) shell: Call,
    model: Model,
    command: Box<dyn Fn(&World) -> Command>,
}

impl Runner {
    /// With default settings, but for the model.
    pub(crate) fn cowrite() -> io::Result<Self> {
        let (world, model) = (project()?, Model::start()?);
        world.replace_config(&format!(
            "model = 'mock/small'\n[providers.mock]\ndialect = 'openai-responses'\n\
             base_url = '{}'\nmodels = ['small']\n",
            model.url
        ));
        let command = Box::new(|world: &World| {
            let mut command = world.cowrite();
            command.arg("acp");
            command
        });
        let read = ("read_file", json!({"path": "note.txt"}));
        Ok(Self {
            world,
            read,
            shell: ("exec", json!({"command": "cat note.txt"})),
            model,
            command,
        })
    }

    /// Everything that would reach the network is off. It has no tool that reads but the shell.
    pub(crate) fn codex(program: &OsStr) -> io::Result<Self> {
        let (world, model, program) = (project()?, Model::start()?, program.to_owned());
        world.write("../codex/config.toml", cowrite_tests::codex_settings(&model.url));
        let command = Box::new(move |world: &World| {
            let mut command = world.command(&program);
            command.env("CODEX_HOME", world.path("../codex"));
            command
        });
        let shell = ("exec_command", json!({"cmd": "cat note.txt"}));
        Ok(Self { world, read: shell.clone(), shell, model, command })
    }

    pub(crate) fn start(&self) -> io::Result<(Agent, f64)> {
        Agent::start((self.command)(&self.world), &self.world.project())
    }

    /// Milliseconds from a prompt to the model's request, and that request's size.
    pub(crate) fn prompt(&self, agent: &mut Agent, deltas: usize) -> io::Result<(f64, usize)> {
        let (sent, request) = (agent.prompt()?, self.model.next()?);
        let measured = (between(sent, request.arrived), request.body.len());
        request.answer(deltas)?;
        assert_eq!(agent.reply()?.words, deltas, "the client must get every word");
        Ok(measured)
    }

    /// Milliseconds from a call to the request that carries its result.
    pub(crate) fn call(&self, agent: &mut Agent, (name, arguments): &Call) -> io::Result<f64> {
        let note = format!("{NOTE} {}", fastrand::u64(..));
        self.world.write("note.txt", format!("{note}\n"));
        agent.prompt()?;
        let sent = self.model.next()?.call(name, arguments)?;
        let request = self.model.next()?;
        assert!(request.body.contains(&note), "{name} did not read the file");
        let time = between(sent, request.arrived);
        request.answer(1)?;
        agent.reply().map(|_| time)
    }

    /// Milliseconds of CPU for a whole turn with that many deltas.
    pub(crate) fn relay(&self, agent: &mut Agent, deltas: usize) -> io::Result<f64> {
        cpu(agent.pid(), || self.prompt(agent, deltas).map(drop))
    }

    /// Milliseconds from a cancel in mid-reply to the prompt's reply.
    pub(crate) fn cancel(&self, agent: &mut Agent) -> io::Result<f64> {
        agent.prompt()?;
        let mut request = self.model.next()?;
        request.start_text(10)?;
        thread::sleep(SETTLE);
        let (sent, reply) = (agent.cancel()?, agent.reply()?);
        assert_eq!(reply.result["stopReason"], "cancelled");
        Ok(between(sent, reply.arrived))
    }
}

fn project() -> io::Result<World> {
    let world = World::new().with_files([("main.py", "print('hello')\n"), ("note.txt", NOTE)]);
    assert!(world.command("git").args(["init", "--quiet"]).status()?.success());
    Ok(world)
}
