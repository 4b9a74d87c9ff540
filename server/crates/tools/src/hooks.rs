//! The user's commands at points of a session.
//!
//! A hook can stop something or add context, and never allow. Where it guards a prompt or a call,
//! its failure stops that too. The settings hold a project's hooks only once it is trusted.

mod answer;
mod run;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{Advisor, Attempt, Desk, Moment, Part, Screening};
use cowrite_config::{Hook, HookPoint};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::answer::Answer;
use crate::saved::one_line;

const INPUT_VERSION: u32 = 1;
/// How often hooks may send the model back to work on one prompt.
const MOST_ROUNDS: u32 = 3;
/// What a call may go by, besides the agent's own tools and those of MCP servers.
const OTHER_TOOLS: [&str; 3] = ["skill", "mcp", "agent"];
const MCP_PREFIX: &str = "mcp__";

pub(crate) struct Hooks;

#[derive(Default)]
struct Kept {
    /// What the `session_start` hooks said, once they have passed.
    opening: Option<Vec<String>>,
    /// Notes that go along with the next prompt.
    waiting: Vec<String>,
    rounds: u32,
}

#[async_trait]
impl Advisor for Hooks {
    async fn screen(&self, moment: Moment<'_>, desk: &Desk) -> Screening {
        match moment {
            _ if desk.settings().hooks.is_empty() => Ok(Vec::new()),
            Moment::BeforeCall(call) => on_call(HookPoint::BeforeTool, call, json!({}), desk).await,
            Moment::AfterCall(call, result) => {
                on_call(HookPoint::AfterTool, call, json!({"result": Part::joined(result)}), desk)
                    .await
            }
            Moment::Summary { is_requested } => {
                let input = json!({"trigger": if is_requested { "manual" } else { "auto" }});
                run_all(HookPoint::BeforeCompaction, None, input, desk).await
            }
            // A sub-agent's task and report are steps of the user's turn.
            _ if desk.depth() > 0 => Ok(Vec::new()),
            Moment::Prompt { parts, is_first } => on_prompt(parts, is_first, desk).await,
            Moment::Finish => on_finish(desk).await,
        }
    }

    async fn on_summary(&self, desk: &Desk) -> Option<String> {
        let kept: Arc<Mutex<Kept>> = desk.state();
        let opening = kept.lock().await.opening.clone()?;
        (!opening.is_empty()).then(|| opening.join("\n"))
    }
}

async fn on_prompt(parts: &[Part], is_first: bool, desk: &Desk) -> Screening {
    let kept: Arc<Mutex<Kept>> = desk.state();
    let mut kept = kept.lock().await;
    if kept.opening.is_none() {
        warn_of_unknown_tools(desk);
        let input = json!({"resumed": !is_first});
        kept.waiting = run_all(HookPoint::SessionStart, None, input, desk).await?;
        kept.opening = Some(kept.waiting.clone());
    } else if is_first {
        // The conversation has been cleared.
        kept.waiting = kept.opening.clone().unwrap_or_default();
    }
    let notes =
        run_all(HookPoint::Prompt, None, json!({"prompt": Part::joined(parts)}), desk).await?;
    kept.rounds = 0;
    Ok([std::mem::take(&mut kept.waiting), notes].concat())
}

/// A guard for a misspelled tool would let everything pass, and nobody would know.
fn warn_of_unknown_tools(desk: &Desk) {
    let is_known = |pattern: &str| {
        let may_be_mcp = match pattern.split_once('*') {
            Some((start, _)) => MCP_PREFIX.starts_with(start) || start.starts_with(MCP_PREFIX),
            None => pattern.strip_prefix(MCP_PREFIX).is_some_and(|rest| rest.contains("__")),
        };
        may_be_mcp || desk.tool_names().iter().chain(&OTHER_TOOLS).any(|name| fits(pattern, name))
    };
    for point in [HookPoint::BeforeTool, HookPoint::AfterTool] {
        for hook in chosen(point, None, desk) {
            for pattern in hook.tools.iter().filter(|pattern| !is_known(pattern)) {
                desk.notice(format!(
                    "{} is for `{}`, which names no tool. List names such as `write_file`, `exec` \
                     or `mcp__SERVER__*` in its `tools`.",
                    title(point, hook),
                    one_line(pattern, 80)
                ));
            }
        }
    }
}

fn title(point: HookPoint, hook: &Hook) -> String {
    format!("The {} hook `{}`", point.id(), one_line(&hook.command, 80))
}

async fn on_call(point: HookPoint, call: &Attempt, mut input: Value, desk: &Desk) -> Screening {
    if chosen(point, Some(&call.tool), desk).next().is_none() {
        return Ok(Vec::new());
    }
    let paths = real(&call.paths, desk);
    let unsaved = desk.workspace().unsaved_texts().await;
    input["tool_name"] = json!(call.tool);
    input["tool_kind"] = json!(call.kind);
    input["tool_input"] = call.arguments.clone();
    input["unsaved"] = names(paths.iter().filter(|path| unsaved.contains_key(*path)));
    input["paths"] = names(&paths);
    run_all(point, Some(&call.tool), input, desk).await
}

async fn on_finish(desk: &Desk) -> Screening {
    let kept: Arc<Mutex<Kept>> = desk.state();
    let mut kept = kept.lock().await;
    let input = json!({"paths": names(&desk.edited_this_turn()), "round": kept.rounds});
    match run_all(HookPoint::TurnEnd, None, input, desk).await {
        Ok(notes) => kept.waiting.extend(notes),
        Err(reason) if kept.rounds < MOST_ROUNDS => {
            kept.rounds += 1;
            desk.notice(format!("Going on. {reason}"));
            return Err(reason);
        }
        Err(reason) => desk.notice(format!("Stopped after {MOST_ROUNDS} more tries. {reason}")),
    }
    Ok(Vec::new())
}

/// Runs a point's hooks in order, until one objects.
async fn run_all(point: HookPoint, tool: Option<&str>, mut input: Value, desk: &Desk) -> Screening {
    let project = desk.workspace().project();
    input["version"] = json!(INPUT_VERSION);
    input["point"] = json!(point.id());
    input["session_id"] = json!(desk.root_id());
    input["sub_agent"] = json!(desk.depth() > 0);
    input["mode"] = json!(desk.mode().id());
    input["project"] = json!(project.root().to_string_lossy());
    input["cwd"] = json!(project.cwd().to_string_lossy());
    let mut notes = Vec::new();
    for hook in chosen(point, tool, desk) {
        let name = title(point, hook);
        match run::run(hook, &input, desk).await.and_then(|output| Answer::read(point, &output)) {
            Ok(Answer::Pass(None)) => {}
            Ok(Answer::Pass(Some(context))) => notes.push(format!("<hook>\n{context}\n</hook>")),
            Ok(Answer::Block(reason)) => return Err(format!("{name} objects: {reason}")),
            Err(problem) if matches!(point, HookPoint::Prompt | HookPoint::BeforeTool) => {
                return Err(format!("{name} must be mended or removed first. It {problem}"));
            }
            Err(problem) => desk.notice(format!("{name} needs mending. It {problem}")),
        }
    }
    Ok(notes)
}

fn chosen<'a>(
    point: HookPoint,
    tool: Option<&'a str>,
    desk: &'a Desk,
) -> impl Iterator<Item = &'a Hook> + Send {
    let all = desk.settings().hooks.get(&point).map(Vec::as_slice).unwrap_or_default();
    let is_for = |hook: &Hook, tool| hook.tools.iter().any(|pattern| fits(pattern, tool));
    let found: Vec<_> = (all.iter())
        .filter(|hook| hook.tools.is_empty() || tool.is_none_or(|tool| is_for(hook, tool)))
        .collect();
    found.into_iter()
}

/// `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|name| {
        (0..=name.len()).filter_map(|at| name.get(at..)).any(|end| fits(rest, end))
    })
}

/// With links followed, so that no other name for a file gets it past a guard.
fn real(paths: &[PathBuf], desk: &Desk) -> BTreeSet<PathBuf> {
    let follow = |path: &PathBuf| {
        let found = desk.workspace().project().resolve(&path.to_string_lossy());
        found.map_or_else(|_| path.clone(), |found| found.resolved().into())
    };
    paths.iter().map(follow).collect()
}

fn names<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Value {
    paths.into_iter().map(|path| path.to_string_lossy()).collect()
}
