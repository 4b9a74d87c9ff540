//! `cowrite review`

use clap::builder::NonEmptyStringValueParser;
use cowrite_agent::{Choice, Opening};
use cowrite_headless::review::{Request, review};
use cowrite_protocol::run::ReviewSeverity;

use super::run::{LimitFlags, setup};

const EXAMPLES: &str = "\
Examples:
  cowrite review
  cowrite review --staged --focus \"error handling\"
  cowrite review --base origin/main --fail-on high --json

It exits with 1 if a finding reaches --fail-on.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Review staged, unstaged and untracked work (the default)
    #[arg(long = "uncommitted", group = "scope")]
    _uncommitted: bool,
    /// Review only what is staged
    #[arg(long, group = "scope")]
    staged: bool,
    /// Review all work since HEAD forked from this branch, tag or commit
    // An unset variable in a CI job must not turn into a review of nothing.
    #[arg(long, value_name = "REF", group = "scope", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// What to look for
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
    /// The mildest finding that fails the review
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "medium")]
    fail_on: Threshold,
    /// Print the review and its findings as one JSON object
    #[arg(long)]
    json: bool,
    /// The model to use
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Low,
    Medium,
    High,
    Never,
}

pub(crate) fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { staged, base, focus, fail_on, json, model, limits, .. } = arguments;
    let scope = match base {
        Some(base) => format!("--base={base}"),
        None => if staged { "staged" } else { "uncommitted" }.into(),
    };
    let fail_on = match fail_on {
        Threshold::Low => Some(ReviewSeverity::Low),
        Threshold::Medium => Some(ReviewSeverity::Medium),
        Threshold::High => Some(ReviewSeverity::High),
        Threshold::Never => None,
    };
    let setup = setup(Opening::New, model.into_iter().map(Choice::Model).collect(), &limits)?;
    Ok(super::serve(review(setup, Request { scope, focus, fail_on, json }))??)
}
