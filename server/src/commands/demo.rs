//! `cowrite demo`

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite demo")]
pub(crate) struct Arguments {
    /// Use a real model in place of the script, such as anthropic/claude-sonnet-5-5
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    cowrite_demo::run(&std::env::current_exe()?, arguments.model.as_deref())
}
