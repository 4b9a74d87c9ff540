//! The `cowrite` binary: it parses the command line and wires the crates together.

mod commands;
mod exit;
mod logging;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use cowrite_shell::sandbox;

/// A coding agent that lives inside the editor.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the agent to an editor, over the Agent Client Protocol on stdin and stdout
    Acp(commands::acp::Arguments),
    /// Serve the code graph to an editor, over the Language Server Protocol on stdin and stdout
    Lsp(commands::lsp::Arguments),
    /// Ask the code graph of the current folder's project, or view it as a map
    Graph(commands::graph::Arguments),
    /// Store, delete or show the credentials of providers
    Auth(commands::auth::Arguments),
    /// Let the settings that came with a project take effect, and show what they are
    Trust(commands::trust::Arguments),
    /// Watch the whole job on a sample project, with no key and no network
    Demo(commands::demo::Arguments),
    #[command(hide = true)]
    Supervise(commands::supervise::Arguments),
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|first| first == sandbox::SUBCOMMAND) {
        return sandbox::helper(&arguments[1..]);
    }
    let cli = Cli::parse();
    logging::start();
    exit::report(match cli.command {
        Command::Acp(arguments) => commands::acp::run(&arguments),
        Command::Lsp(arguments) => commands::lsp::run(&arguments),
        Command::Graph(arguments) => commands::graph::run(&arguments),
        Command::Auth(arguments) => commands::auth::run(&arguments),
        Command::Trust(arguments) => commands::trust::run(&arguments),
        Command::Demo(arguments) => commands::demo::run(&arguments),
        Command::Supervise(arguments) => commands::supervise::run(&arguments),
    })
}
