//! The program's other role: Cowrite starts its own executable to supervise and confine commands.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use cowrite_shell::{Role, sandbox, supervise};

const SUPERVISE: &str = "supervise";

#[derive(Parser)]
struct Supervision {
    #[arg(long)]
    terminal: bool,
    #[arg(long, conflicts_with = "terminal")]
    attach: bool,
    #[arg(long, conflicts_with_all = ["terminal", "attach"])]
    server: bool,
    #[arg(long)]
    filter: bool,
    #[arg(last = true, required = true)]
    argv: Vec<OsString>,
}

/// Call this first in `main`, before any runtime starts, and return its exit code if it gives one.
///
/// To run a command, a hook or an MCP server, Cowrite starts the current executable again as a
/// small supervisor, which ends the child if the parent is killed. This function is that
/// supervisor. In any other process it returns `None` at once.
pub fn run_if_helper() -> Option<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (role, rest) = arguments.split_first()?;
    if role == sandbox::SUBCOMMAND {
        return Some(sandbox::helper(rest));
    }
    if role != SUPERVISE {
        return None;
    }
    let Supervision { terminal, attach, server, filter, argv } =
        Supervision::try_parse_from(&arguments).ok()?;
    let role = match (terminal, attach, server) {
        (true, ..) => Role::Terminal,
        (_, true, _) => Role::Attach,
        (.., true) => Role::Server,
        _ if filter => Role::Filter,
        _ => Role::Piped,
    };
    let (program, arguments) = argv.split_first()?;
    supervise(role, program, arguments)
}
