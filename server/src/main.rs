//! The `cowrite` binary: it parses the command line and wires the crates together.

mod commands;
mod exit;
mod logging;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use cowrite_acp::LOGIN_FLAG;

use crate::logging::Sinks;

/// musl's own allocator has one lock for all threads, and the graph parses on every core. This
/// one also replaces C's `malloc`, which the parsers use.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A coding agent that lives inside the editor.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = commands::chat::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    chat: commands::session::SessionFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Give the agent one prompt, from a script or a CI job
    Run(commands::run::Arguments),
    /// Build, lint and test the project
    Verify(commands::verify::Arguments),
    /// Have a model review uncommitted work, staged work, or the work since a branch
    Review(commands::review::Arguments),
    /// Serve the agent to an editor, over the Agent Client Protocol on stdin and stdout
    Acp(commands::acp::Arguments),
    /// Serve the code graph to an editor, over the Language Server Protocol on stdin and stdout
    Lsp(commands::lsp::Arguments),
    /// Ask the code graph of the current folder's project, or view it as a map
    Graph(commands::graph::Arguments),
    /// Store, delete or show the credentials of providers
    Auth(commands::auth::Arguments),
    /// Add, find, test and sign in to MCP servers
    Mcp(commands::mcp::Arguments),
    /// Pick a provider and a model, prove that they work, and connect your editor
    Setup(commands::setup::Arguments),
    /// List the models that you can use
    Models(commands::models::Arguments),
    /// List, write, install and disable skills
    Skill(commands::skill::Arguments),
    /// Install, list and remove plugins: folders of skills, commands, hooks and servers
    Plugin(commands::plugin::Arguments),
    /// Check settings, keys, providers, sandbox, editors and link, and give the fix for each fault
    Doctor(commands::doctor::Arguments),
    /// Let the settings that came with a project take effect, and show what they are
    Trust(commands::trust::Arguments),
    /// Watch the whole job on a sample project, with no key and no network
    Demo(commands::demo::Arguments),
    /// List, read, search, export and delete stored sessions
    Sessions(commands::sessions::Arguments),
    /// Show tokens, cache hits and cost by day, model and project
    Stats(commands::stats::Arguments),
    /// Show the settings and where each came from, or change one
    Config(commands::config::Arguments),
    /// Replace this binary with the newest release
    Update(commands::update::Arguments),
    /// Print the script that lets a shell complete these commands
    Completions(commands::completions::Arguments),
}

fn main() -> ExitCode {
    if let Some(code) = cowrite::run_if_helper() {
        return code;
    }
    // A client puts a sign-in method's arguments after its own, or in their place.
    let is_login = std::env::args_os().skip(1).eq([format!("--{LOGIN_FLAG}").as_str()]);
    let command = match (!is_login).then(Cli::parse).map(|cli| cli.command.ok_or(cli.chat)) {
        None | Some(Ok(Command::Acp(commands::acp::Arguments { login: true, .. }))) => {
            Command::Setup(commands::setup::Arguments::for_sign_in())
        }
        Some(Ok(command)) => command,
        Some(Err(flags)) => {
            logging::start(Sinks::of_chat(), true);
            return exit::report(commands::chat::run(&flags));
        }
    };
    let is_server = matches!(command, Command::Acp(_) | Command::Lsp(_));
    let explains_faults = matches!(
        command,
        Command::Setup(_)
            | Command::Models(_)
            | Command::Doctor(_)
            | Command::Run(_)
            | Command::Review(_)
    );
    logging::start(Sinks::of_command(is_server), explains_faults);
    exit::report(match command {
        Command::Run(arguments) => commands::run::run(arguments),
        Command::Verify(arguments) => commands::verify::run(&arguments),
        Command::Review(arguments) => commands::review::run(arguments),
        Command::Acp(arguments) => commands::acp::run(&arguments),
        Command::Lsp(arguments) => commands::lsp::run(&arguments),
        Command::Graph(arguments) => commands::graph::run(&arguments),
        Command::Auth(arguments) => commands::auth::run(&arguments),
        Command::Mcp(arguments) => commands::mcp::run(&arguments),
        Command::Setup(arguments) => commands::setup::run(arguments),
        Command::Models(arguments) => commands::models::run(&arguments),
        Command::Doctor(arguments) => commands::doctor::run(&arguments),
        Command::Skill(arguments) => commands::skill::run(&arguments),
        Command::Plugin(arguments) => commands::plugin::run(&arguments),
        Command::Trust(arguments) => commands::trust::run(&arguments),
        Command::Demo(arguments) => commands::demo::run(&arguments),
        Command::Sessions(arguments) => commands::sessions::run(&arguments),
        Command::Stats(arguments) => commands::stats::run(&arguments),
        Command::Config(arguments) => commands::config::run(&arguments),
        Command::Update(arguments) => commands::update::run(&arguments),
        Command::Completions(arguments) => commands::completions::run(&arguments, Cli::command()),
    })
}
