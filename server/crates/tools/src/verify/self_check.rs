//! The self-check: the project's checks before a turn's first edit, and again when it would end.
//!
//! The model hears only of failures that the first run lacked, and at most `rounds` times a turn.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{Advisor, CallReport, Desk, Mode, ToolError, ToolKind, fenced};
use tokio::sync::Mutex;

use super::find::{Check, Kind};
use super::{Outcome, Verdict, checks_for, clipped, failures, run, title};

pub(crate) struct SelfCheck;

#[derive(Default)]
struct Turn {
    number: u64,
    /// Each check's outcome before the edits, unless it was not allowed to run.
    baseline: Vec<(Check, Option<Outcome>)>,
    /// How often the model has been sent back.
    rounds: u32,
}

#[async_trait]
impl Advisor for SelfCheck {
    async fn before_call(&self, call: &CallReport<'_>, desk: &Desk) -> Result<(), ToolError> {
        if call.summary.kind != ToolKind::Edit || !is_on(desk) {
            return Ok(());
        }
        let state: Arc<Mutex<Turn>> = desk.state();
        let mut turn = state.lock().await;
        turn.keep_current(desk);
        let project = desk.workspace().project();
        let roots = project.roots();
        // The session's own checks too, since an edit to one package can break another.
        let edited = call.summary.locations.iter().map(|location| location.path.clone());
        let mut paths: Vec<PathBuf> = [project.cwd().into()].into_iter().chain(edited).collect();
        paths.retain(|path| roots.iter().any(|root| path.starts_with(root)));
        for path in paths {
            for check in checks_for(desk, &path).await.unwrap_or_default() {
                if turn.baseline.iter().any(|(known, _)| *known == check) {
                    continue;
                }
                if turn.baseline.is_empty() {
                    desk.notice("Self-check: running the checks first, to see what fails already.");
                }
                let outcome = run(&check, desk).await.ok();
                turn.baseline.push((check, outcome));
            }
        }
        Ok(())
    }

    async fn on_finish(&self, desk: &Desk) -> Option<String> {
        if !is_on(desk) || desk.edited_this_turn().is_empty() {
            return None;
        }
        let state: Arc<Mutex<Turn>> = desk.state();
        let mut turn = state.lock().await;
        turn.keep_current(desk);
        let Comparison { new, old, skipped } = compare(&turn.baseline, desk).await;
        if new.is_empty() {
            let mut text = match turn.baseline.len() > skipped.len() {
                true => "Self-check: no new failures.".to_owned(),
                false => "Self-check: nothing was checked.".to_owned(),
            };
            for (label, titles) in [("Failing before this turn too", old), ("Not run", skipped)] {
                if !titles.is_empty() {
                    text += &format!(" {label}: {}.", titles.join(", "));
                }
            }
            if !desk.workspace().unsaved_names().await.is_empty() {
                text += " The checks do not see unsaved edits.";
            }
            desk.notice(text);
            return None;
        }
        let (new, rounds) = (new.join("\n\n"), desk.settings().verify.rounds);
        if turn.rounds >= rounds {
            desk.notice(format!("Self-check: this turn leaves new failures.\n\n{new}"));
            return None;
        }
        turn.rounds += 1;
        desk.notice(format!("Self-check: new failures. Round {} of {rounds}.", turn.rounds));
        Some(format!(
            "<self-check>\nThese failures are new since your edits. Fix their cause, without \
             weakening a check, or tell the user why they remain.\n\n{new}\n</self-check>"
        ))
    }
}

fn is_on(desk: &Desk) -> bool {
    desk.settings().verify.self_check && desk.mode() != Mode::Plan
}

impl Turn {
    fn keep_current(&mut self, desk: &Desk) {
        if self.number != desk.turn_number() {
            *self = Self { number: desk.turn_number(), ..Self::default() };
        }
    }
}

#[derive(Default)]
struct Comparison {
    /// Markdown for each check that has new failures.
    new: Vec<String>,
    /// The titles of those that fail as they did before.
    old: Vec<String>,
    skipped: Vec<String>,
}

async fn compare(baseline: &[(Check, Option<Outcome>)], desk: &Desk) -> Comparison {
    let mut comparison = Comparison::default();
    for (known, before) in baseline {
        // The edits may have changed the command, by adding a lockfile for one.
        let current = checks_for(desk, &known.folder).await.unwrap_or_default();
        let check = current.iter().find(|check| check.kind == known.kind).unwrap_or(known);
        let title = title(check, desk);
        let Some(before) = before.as_ref().filter(|before| before.verdict != Verdict::Unfinished)
        else {
            comparison.skipped.push(title);
            continue;
        };
        let Ok(after) = run(check, desk).await else {
            comparison.skipped.push(title);
            continue;
        };
        let failures = match (before.verdict, after.verdict) {
            (_, Verdict::Passed) => continue,
            (Verdict::Failed, Verdict::Failed) => failures::new_in(&after.output, &before.output),
            _ => vec![after.report],
        };
        if failures.is_empty() {
            comparison.old.push(title);
            continue;
        }
        comparison.new.push(format!("{title}:\n{}", fenced("", &clipped(&failures.join("\n")))));
        // The other checks would only repeat the compiler.
        if check.kind == Kind::Build {
            break;
        }
    }
    comparison
}
