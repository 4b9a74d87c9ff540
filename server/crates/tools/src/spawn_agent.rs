//! `spawn_agent`: hands a task to a sub-agent, which has a context of its own.

mod background;
mod merge;
mod profiles;
mod record;
mod worktree;

use async_trait::async_trait;
use cowrite_agent::{
    Advisor, Assignment, CallSummary, Desk, Mode, Prepared, Run, Tool, ToolContext, ToolError,
    ToolKind, ToolOutput, ToolSpec, parse_arguments,
};
use cowrite_workspace::{Project, WorkspacePath};
use serde::Deserialize;
use serde_json::{Value, json};

use self::background::Background;
use self::profiles::Profile;
use self::worktree::Worktree;
use crate::describing::spec;

const NAME: &str = "spawn_agent";
const DEFAULT_PROFILE: &str = "explore";
/// A sub-agent may delegate, but its own sub-agents may not.
const MAX_DEPTH: usize = 2;
/// What speaks to the user or outlasts the task is left to the user's own session.
const NOT_FOR_CHILDREN: [&str; 4] = ["ask_user", "memory", "present_plan", "tasks"];
const TITLE_CHARS: usize = 60;

pub(crate) struct SpawnAgent;

#[derive(Deserialize)]
struct Arguments {
    task: String,
    profile: Option<String>,
    model: Option<String>,
    background: Option<bool>,
    worktree: Option<bool>,
}

#[async_trait]
impl Tool for SpawnAgent {
    fn spec(&self) -> ToolSpec {
        spec(
            NAME,
            "Give a task to a sub-agent and get its report. It sees nothing of this conversation. \
             Adjacent calls run in parallel. profile: explore (default) or review, both read-only, \
             or implement. background: go on meanwhile; the report comes by itself. worktree: it \
             works in a copy, merged as one change.",
            json!({
                "task": {"type": "string"},
                "profile": {"type": "string"},
                "model": {"type": "string"},
                "background": {"type": "boolean"},
                "worktree": {"type": "boolean"},
            }),
            &["task"],
        )
    }

    fn is_independent(&self, _arguments: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, _project: &Project) -> CallSummary {
        let text = |key: &str| arguments[key].as_str().map(str::trim).filter(|it| !it.is_empty());
        let task = text("task").and_then(|task| task.lines().next()).unwrap_or_default();
        let shown: String = task.chars().take(TITLE_CHARS).collect();
        let more = if shown.len() < task.len() { "…" } else { "" };
        let profile = text("profile").unwrap_or(DEFAULT_PROFILE);
        CallSummary::new(ToolKind::Other, format!("Sub-agent {profile}: {shown}{more}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let arguments: Arguments = parse_arguments(arguments)?;
        if arguments.task.trim().is_empty() {
            return Err(ToolError::new("The task is empty. Say all that the sub-agent must know."));
        }
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let name = given(arguments.profile).unwrap_or_else(|| DEFAULT_PROFILE.into());
        let mut profile = profiles::find(name.trim(), context).await?;
        profile.model = given(arguments.model).or_else(|| profile.model_id(context));
        profile.in_background = arguments.background.unwrap_or(profile.in_background);
        // One that can change nothing needs no copy.
        profile.in_worktree = arguments.worktree.unwrap_or(profile.in_worktree)
            && !profile.role.is_read_only
            && context.mode() != Mode::Plan;
        let is_last = context.depth() + 1 >= MAX_DEPTH;
        let withheld = NOT_FOR_CHILDREN.into_iter().chain(is_last.then_some(NAME));
        profile.role.withheld.extend(withheld.map(String::from));
        let desk = Desk::clone(context);
        Ok(Prepared::work(move |run| delegate(profile, arguments.task, desk, run)))
    }
}

async fn delegate(
    profile: Profile,
    task: String,
    desk: Desk,
    run: Run,
) -> Result<ToolOutput, ToolError> {
    let background = desk.state::<Background>();
    let label = background.label(&profile.name);
    let worktree = if profile.in_worktree { Some(Worktree::create(&desk).await?) } else { None };
    let assignment = Assignment {
        label: label.clone(),
        task,
        model: profile.model,
        role: profile.role,
        draft: worktree.as_ref().map(Worktree::cwd),
    };
    let child = match (run.start_child(assignment).await, &worktree) {
        (Err(error), Some(worktree)) => {
            worktree.remove().await;
            return Err(error);
        }
        (started, _) => started?,
    };
    if profile.in_background {
        let started = format!(
            "Started {label}. Its report will come by itself. If you have nothing else to do, end \
             your reply to wait for it."
        );
        background.adopt(label, child, worktree);
        return Ok(ToolOutput::text(started));
    }
    let report = child.report().await;
    merge::conclude(&label, report, worktree, &desk).await.map(ToolOutput::text)
}

#[async_trait]
impl Advisor for SpawnAgent {
    async fn briefing(&self, desk: &Desk) -> Option<String> {
        if desk.has_tool(NAME) { profiles::introduce(desk).await } else { None }
    }

    async fn on_prompt(&self, _: &str, _: &[WorkspacePath], desk: &Desk) -> Option<String> {
        if desk.depth() == 0 {
            // What cannot be cleared now keeps its record, for the next prompt.
            _ = Worktree::clear_abandoned(desk).await;
        }
        None
    }

    async fn on_step(&self, desk: &Desk) -> Option<String> {
        desk.state::<Background>().reports(desk).await
    }

    async fn on_summary(&self, desk: &Desk) -> Option<String> {
        desk.state::<Background>().awaited()
    }

    async fn on_idle(&self, desk: &Desk) {
        desk.state::<Background>().wait_for_one().await;
    }

    async fn on_finish(&self, desk: &Desk) -> Option<String> {
        desk.state::<Background>().reports(desk).await
    }
}
