//! `cowrite supervise`, which the agent starts for each command. It is no part of the public interface.

use std::ffi::OsString;

use cowrite_shell::{Role, supervise};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[arg(long)]
    terminal: bool,
    #[arg(long, conflicts_with = "terminal")]
    attach: bool,
    #[arg(long, conflicts_with_all = ["terminal", "attach"])]
    server: bool,
    #[arg(last = true, required = true)]
    argv: Vec<OsString>,
}

pub(crate) fn run(Arguments { terminal, attach, server, argv }: &Arguments) -> anyhow::Result<()> {
    let role = match (terminal, attach) {
        (true, _) => Role::Terminal,
        (_, true) => Role::Attach,
        _ if *server => Role::Server,
        _ => Role::Piped,
    };
    let Some((program, arguments)) = argv.split_first() else { anyhow::bail!("Name a program.") };
    supervise(role, program, arguments)
}
