//! Another agent's requests, served from the live text and through our own gate.
//!
//! A write is judged by what it really does, whatever was said of it before. It skips the question
//! only if it is exactly an edit that the user has just allowed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cowrite_config::Mode;
use cowrite_shell::CommandLine;
use cowrite_workspace::{Change, FileChange, LineEnds, Project, WorkspacePath};
use serde_json::json;
use tokio::sync::watch;

use super::handover::cut;
use super::peer::PeerCall;
use super::relay::Relay;
use crate::desk::Desk;
use crate::effect::Effect;
use crate::event::{CallContent, CallSummary, ToolKind};
use crate::gate::Gate;
use crate::markdown::fenced;
use crate::policy::Question;
use crate::run::Run;
use crate::screen::{Attempt, Moment};
use crate::secrets;
use crate::tool::{ToolError, unless_cancelled};

const ARGUMENT_BYTES: usize = 4000;

#[derive(Default)]
pub(super) struct Served {
    /// Each file as the agent last saw it. Typing since then is merged with its next write.
    texts: HashMap<PathBuf, String>,
    /// Edits allowed in this turn and not yet written. Their texts may be parts of a file.
    pub(super) allowed: Vec<FileChange>,
}

impl Served {
    pub(super) async fn read(
        &mut self,
        path: &str,
        relay: &mut Relay,
        desk: &Desk,
    ) -> Result<Option<String>, ToolError> {
        let path = desk.workspace().project().resolve(path)?;
        let summary = file_summary(ToolKind::Read, "Read", &path);
        let attempt = Attempt::on("read_file", ToolKind::Read, &path, json!({}));
        if let Err(refusal) = desk.screen_call(&attempt).await {
            relay.close(relay.own_call(summary), Some(refusal.message()));
            return Err(refusal);
        }
        let is_free = desk.may_read(&path) && !desk.settings().tools.contains_key("read_file");
        if !is_free {
            let call = relay.own_call(summary);
            let effects = [Effect::Read(path.clone()), Effect::Use];
            let passed = pass_all(&relay.gate(&call, "read_file"), &effects).await;
            relay.close(call, passed.as_ref().err().map(ToolError::message));
            passed?;
        }
        let Some(live) = desk.workspace().read_if_exists(&path).await? else { return Ok(None) };
        self.texts.insert(path.resolved().into(), live.text.clone());
        Ok(Some(secrets::redacted(&live.text).unwrap_or(live.text)))
    }

    pub(super) async fn write(
        &mut self,
        path: &str,
        text: String,
        relay: &mut Relay,
        desk: &Desk,
    ) -> Result<(), ToolError> {
        let project = desk.workspace().project();
        let path = project.resolve(path)?;
        let is_here =
            |at: &Path| resolve(project, at).is_ok_and(|at| at.resolved() == path.resolved());
        let announced = relay
            .edits_under_way()
            .find(|call| call.locations.iter().any(|at| is_here(&at.path)))
            .cloned();
        if let Some(call) = announced {
            return self.apply(path, text, relay.gate(&call, "write_file"), desk).await;
        }
        let call = relay.own_call(file_summary(ToolKind::Edit, "Write", &path));
        let written = self.apply(path, text, relay.gate(&call, "write_file"), desk).await;
        relay.close(call, written.as_ref().err().map(ToolError::message));
        written
    }

    async fn apply(
        &mut self,
        path: WorkspacePath,
        text: String,
        gate: Gate,
        desk: &Desk,
    ) -> Result<(), ToolError> {
        gate.check_tool_possible()?;
        gate.check_edits_possible()?;
        let file = unless_cancelled(desk.cancelled(), self.draft(path, text, &gate, desk)).await?;
        if file.base == file.proposed {
            return Ok(());
        }
        let content = json!({"content": file.proposed});
        let attempt = Attempt::on("write_file", ToolKind::Edit, &file.path, content);
        desk.screen_call(&attempt).await?;
        let allowed = self.allowed.iter().position(|edit| amounts_to(edit, &file));
        let (resolved, text) = (file.path.resolved().to_owned(), file.proposed.clone());
        let change = Arc::new(Change::from(file));
        secrets::check_change(&change)?;
        let effect = Arc::new(Effect::change(change.clone()));
        let approval = match allowed.map(|index| self.allowed.remove(index)) {
            Some(_) => gate.pass_allowed(&effect)?,
            None => unless_cancelled(desk.cancelled(), gate.pass(&effect)).await?,
        };
        let recorder = &desk.session.recorder;
        recorder.sync().await?;
        let (cancelled, output) = (desk.cancelled().clone(), watch::Sender::default());
        Run { gate, effect, approval, cancelled, output }.apply(&change).await?;
        // Our own model did not write this text.
        recorder.forget_seen(&resolved);
        self.texts.extend(text.map(|text| (resolved, text)));
        // The protocol's answer has no room for a note.
        if let Err(remark) = desk.screen(Moment::AfterCall(&attempt, &[])).await {
            desk.notice(remark);
        }
        Ok(())
    }

    async fn draft(
        &self,
        path: WorkspacePath,
        text: String,
        gate: &Gate,
        desk: &Desk,
    ) -> Result<FileChange, ToolError> {
        let seen = self.texts.get(path.resolved()).cloned();
        if seen.is_none() && path.exists() {
            gate.pass(&Effect::Read(path.clone())).await?;
        }
        let Some(live) = desk.workspace().read_if_exists(&path).await? else {
            return Ok(FileChange::creation(path, text, None)?);
        };
        let base = match seen {
            // It never asked us for the file, so at best it has read the disk.
            None if live.is_unsaved => desk.workspace().saved_text(&path).await?,
            seen => seen,
        };
        let text = LineEnds::carry_over(&live.text, text.trim_start_matches('\u{feff}'));
        let file = live.change_to(path, text)?;
        Ok(FileChange { base: base.or(file.base), ..file })
    }

    /// Judges a call that the agent would carry out itself, by what it says of it.
    pub(super) async fn permit(
        &mut self,
        call: &PeerCall,
        relay: &mut Relay,
        desk: &Desk,
    ) -> Result<(), ToolError> {
        let gate = relay.gate(call, counterpart(call.kind));
        let effects = effects(call, desk.workspace().project())?;
        desk.screen_call(&attempt(call)).await?;
        if effects.is_empty() {
            return ask_about_unknown(call, &gate, desk).await;
        }
        pass_all(&gate, &effects).await?;
        for effect in &effects {
            if let Effect::Change { change, .. } = effect {
                self.allowed.extend(change.files.iter().cloned());
            }
        }
        Ok(())
    }
}

async fn pass_all(gate: &Gate, effects: &[Effect]) -> Result<(), ToolError> {
    gate.check_tool_possible()?;
    for effect in effects {
        gate.pass(effect).await?;
    }
    Ok(())
}

async fn ask_about_unknown(call: &PeerCall, gate: &Gate, desk: &Desk) -> Result<(), ToolError> {
    gate.check_tool_possible()?;
    gate.check_edits_possible()?;
    if desk.mode() == Mode::Unrestricted {
        return Ok(());
    }
    let mut why = "The other agent would do this itself, with all of your rights.".to_owned();
    if !call.arguments.is_null() {
        why = format!(
            "{why}\n{}",
            fenced("json", &cut(&format!("{:#}", call.arguments), ARGUMENT_BYTES))
        );
    }
    for item in &call.content {
        if let CallContent::Note(text) = item {
            why = format!("{why}\n\n{text}");
        }
    }
    gate.ask(&Effect::Use, Question { why: Some(why), ..Question::default() }).await
}

/// The tool of ours whose `[tools]` rule holds for this kind of call.
fn counterpart(kind: ToolKind) -> &'static str {
    match kind {
        ToolKind::Read => "read_file",
        ToolKind::Search => "grep",
        ToolKind::Edit => "write_file",
        ToolKind::Execute => "exec",
        ToolKind::Fetch => "http_fetch",
        _ => "agent",
    }
}

/// The call under the name of its counterpart, with every path that it speaks of.
fn attempt(call: &PeerCall) -> Attempt {
    let (kind, arguments) = match &call.command {
        Some((line, cwd)) => (
            ToolKind::Execute,
            json!({"command": line, "cwd": cwd.as_deref().map(Path::to_string_lossy)}),
        ),
        None => (call.kind, call.arguments.clone()),
    };
    let diffs = call.content.iter().filter_map(|item| match item {
        CallContent::Diff { path, .. } => Some(path),
        _ => None,
    });
    let paths = call.locations.iter().map(|at| &at.path).chain(diffs).cloned().collect();
    Attempt { tool: counterpart(kind).into(), kind, arguments, paths }
}

/// None if the call says too little to be judged.
fn effects(call: &PeerCall, project: &Project) -> Result<Vec<Effect>, ToolError> {
    // Some agents call a command a read or a search when it looks like one.
    if let Some((line, cwd)) = &call.command {
        let cwd = resolve(project, cwd.as_deref().unwrap_or(project.cwd()))?;
        let line = Arc::new(CommandLine::parse(line));
        return Ok(vec![Effect::Command { line, cwd, wants_sandbox: false }]);
    }
    match call.kind {
        ToolKind::Read | ToolKind::Search => {
            call.locations.iter().map(|at| resolve(project, &at.path).map(Effect::Read)).collect()
        }
        ToolKind::Edit => edit(call, project),
        ToolKind::Fetch => Ok(fetch(call).into_iter().collect()),
        _ => Ok(Vec::new()),
    }
}

fn edit(call: &PeerCall, project: &Project) -> Result<Vec<Effect>, ToolError> {
    let mut files = Vec::new();
    for item in &call.content {
        if let CallContent::Diff { path, old, new } = item {
            let (path, base, proposed) = (resolve(project, path)?, old.clone(), new.clone());
            files.push(FileChange { path, base, proposed, style: None });
        }
    }
    let has_diff = |path: &Path| {
        resolve(project, path)
            .is_ok_and(|path| files.iter().any(|file| file.path.resolved() == path.resolved()))
    };
    if files.is_empty() || !call.locations.iter().all(|at| has_diff(&at.path)) {
        return Ok(Vec::new());
    }
    Ok(vec![Effect::change(Arc::new(Change { files }))])
}

fn fetch(call: &PeerCall) -> Option<Effect> {
    let url = url::Url::parse(call.arguments["url"].as_str()?).ok()?;
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    Some(Effect::Fetch { host: format!("{}{port}", url.host_str()?), url: url.into() })
}

fn amounts_to(edit: &FileChange, write: &FileChange) -> bool {
    let (Some(new), Some(written)) = (&edit.proposed, &write.proposed) else { return false };
    let before = write.base.as_deref().unwrap_or_default();
    let is_same = match edit.base.as_deref() {
        None | Some("") => before.is_empty() && new == written,
        Some(old) => before.contains(old) && before.replacen(old, new, 1) == *written,
    };
    is_same && edit.path.resolved() == write.path.resolved()
}

fn resolve(project: &Project, path: &Path) -> Result<WorkspacePath, ToolError> {
    Ok(project.resolve(&path.to_string_lossy())?)
}

fn file_summary(kind: ToolKind, verb: &str, path: &WorkspacePath) -> CallSummary {
    CallSummary::new(kind, format!("{verb} {path}")).at(path.absolute(), None)
}
