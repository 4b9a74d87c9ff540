//! `cowrite review`: `/review` in `plan` mode, with an exit status.
//!
//! A review whose findings cannot be read never passes.

mod findings;

use cowrite_agent::{Choice, Mode, PromptBlock};
use cowrite_protocol::run::{
    ReviewFinding, ReviewOutput, ReviewSeverity, RunResult, RunStop, VERSION,
};
use cowrite_tools::survey_changes;
use cowrite_workspace::project_root;

use self::findings::FORM;
use crate::failure::{Failure, Status};
use crate::interrupts::Interrupts;
use crate::run::{Format, Outcome, Runner, Setup};
use crate::streams::{conclude, print_json, print_text, progress};

pub struct Request {
    /// As `/review` takes it: `uncommitted`, `staged` or `--base=REF`.
    pub scope: String,
    pub focus: Option<String>,
    /// The mildest finding that fails the review.
    pub fail_on: Option<ReviewSeverity>,
    pub json: bool,
}

pub async fn review(setup: Setup, request: Request) -> Result<(), Failure> {
    let reviewed = work(setup, &request).await;
    let (mut outcome, findings) = reviewed.unwrap_or_else(|failure| (failure.into(), Vec::new()));
    let fails = |it: &&ReviewFinding| request.fail_on.is_some_and(|least| it.severity >= least);
    let failing = findings.iter().filter(fails).count();
    if failing > 0 {
        let message = format!("Findings that fail the review: {failing} of {}.", findings.len());
        outcome.failure = Some(Failure::new(Status::Other, message));
    }
    let (result, failure) = outcome.into_parts();
    let printed = if request.json {
        print_json(&ReviewOutput { version: VERSION, passed: failure.is_none(), findings, result })
    } else {
        print_text(&result.answer)
    };
    conclude(printed, failure)
}

async fn work(
    mut setup: Setup,
    Request { scope, focus, .. }: &Request,
) -> Result<(Outcome, Vec<ReviewFinding>), Failure> {
    let interrupts = Interrupts::watch(setup.limits.time_s)?;
    let survey = survey_changes(scope, &project_root(&setup.cwd)).await;
    let (changes, files) = survey.map_err(|error| Failure::usage(error.message()))?;
    if files == 0 {
        let answer = format!("Nothing to review: there are no {changes}.");
        let result = RunResult { answer, ..RunResult::default() };
        return Ok((Outcome { result, failure: None }, Vec::new()));
    }
    progress(&format!("Reviewing the {changes}, in {files} file(s)."));

    setup.choices.push(Choice::Mode(Mode::Plan));
    let mut runner = Runner::open(setup, Format::Text, interrupts).await?;
    let command = format!("/review {scope} {}", focus.as_deref().unwrap_or_default());
    let mut reviewed =
        judge(runner.ask([command, FORM.into()].map(PromptBlock::Text).into()).await);
    if reviewed.1.is_none() && reviewed.0.failure.is_none() {
        progress("The findings cannot be read. Asking for them again.");
        let again = PromptBlock::Text(format!("Give the whole review again. {FORM}"));
        reviewed = judge(runner.ask(vec![again]).await);
    }
    runner.close().await;

    let (mut outcome, findings) = reviewed;
    if findings.is_none() && outcome.failure.is_none() {
        let message = "The model gave no findings that can be read. Try another with `--model`.";
        outcome.failure = Some(Failure::new(Status::Provider, message));
        outcome.result.stop_reason = RunStop::Error;
    }
    Ok((outcome, findings.unwrap_or_default()))
}

fn judge(mut outcome: Outcome) -> (Outcome, Option<Vec<ReviewFinding>>) {
    let result = &mut outcome.result;
    // A review can do without what it was denied, such as a web page or a file of secrets.
    let was_refused_a_call = result.stop_reason == RunStop::Denied && !result.denied.is_empty();
    if was_refused_a_call && !result.answer.is_empty() {
        (result.stop_reason, outcome.failure) = (RunStop::Done, None);
    }
    let findings = if outcome.failure.is_none() { findings::read(&result.answer) } else { None };
    (outcome, findings)
}
