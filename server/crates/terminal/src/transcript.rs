//! Turns a session's events into lines: settled ones, each given once, and those still changing.

use std::collections::VecDeque;
use std::mem;
use std::path::PathBuf;

use cowrite_agent::{
    CallContent, CallId, CallStatus, Event, PermissionRequest, PromptBlock, Task, TaskStatus,
};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::calls::{Call, Pen};
use crate::theme::Theme;
use crate::{markdown, wrap};

const MOST_FOLDS: usize = 50;
const THOUGHT_LINES: usize = 3;

pub(crate) struct Transcript {
    pub(crate) theme: Theme,
    pub(crate) width: u16,
    /// The model's latest message, as Markdown.
    pub(crate) last_reply: String,
    cwd: PathBuf,
    settled: Vec<Line<'static>>,
    /// Whether the last block was a single line of a call, which another may follow closely.
    is_in_list: bool,
    speech: Option<Speech>,
    thought: String,
    calls: Vec<Call>,
    tasks: Vec<Task>,
    /// What was left out, each with its title. The latest is last.
    folds: VecDeque<(String, Vec<CallContent>)>,
}

/// A message that is still streaming.
struct Speech {
    message: u64,
    stream: markdown::Stream,
    has_settled_lines: bool,
}

impl Transcript {
    pub(crate) fn new(theme: Theme, width: u16, cwd: PathBuf) -> Self {
        Self {
            theme,
            width,
            last_reply: String::new(),
            cwd,
            settled: Vec::new(),
            is_in_list: false,
            speech: None,
            thought: String::new(),
            calls: Vec::new(),
            tasks: Vec::new(),
            folds: VecDeque::new(),
        }
    }

    pub(crate) fn pen(&self) -> Pen<'_> {
        Pen { theme: &self.theme, width: self.width, cwd: &self.cwd }
    }

    pub(crate) fn apply(&mut self, event: Event) {
        match event {
            Event::Prompt { blocks, .. } => self.prompt(&blocks),
            Event::Text { message, text } => {
                if self.speak(message, &text) {
                    self.last_reply.clear();
                }
                self.last_reply.push_str(&text);
            }
            Event::Notice { message, text } => _ = self.speak(message, &text),
            Event::Thought { text, .. } => {
                self.end_speech();
                self.thought.push_str(&text);
            }
            Event::CallStarted { id, tool, summary, .. } => {
                self.pause();
                let (content, shown) = (Vec::new(), Vec::new());
                self.calls.push(Call {
                    id,
                    tool,
                    summary,
                    status: CallStatus::Running,
                    content,
                    shown,
                });
            }
            Event::CallUpdated { id, status, content } => self.update(id, status, content),
            Event::Tasks(tasks) => self.set_tasks(tasks),
            Event::Title(_) | Event::Usage { .. } | Event::Spent { .. } => {}
        }
    }

    /// A mention stands where it was typed, and what else came along is listed below.
    fn prompt(&mut self, blocks: &[PromptBlock]) {
        let (pen, style) = (self.pen(), self.theme.prompt);
        let (mut words, mut extras) = (String::new(), Vec::new());
        for block in blocks {
            match block {
                PromptBlock::Text(text) => words.push_str(text),
                PromptBlock::Link { uri, name } => {
                    let lines = uri.split_once("#L").map(|(_, lines)| format!(":{lines}"));
                    words.push_str(&format!("@{name}{}", lines.unwrap_or_default()));
                }
                PromptBlock::Image { .. } => extras.push(pen.aside("+ an image")),
                PromptBlock::Attachment { uri, .. } => extras.push(pen.aside(&format!("+ {uri}"))),
            }
        }
        self.print(
            [pen.marked(Span::styled("›", style), words.trim_end(), style), extras].concat(),
        );
    }

    /// Says whether the text begins a message.
    fn speak(&mut self, message: u64, text: &str) -> bool {
        let is_new = self.speech.as_ref().is_none_or(|speech| speech.message != message);
        if is_new {
            self.pause();
        }
        let fresh = || Speech { message, stream: Default::default(), has_settled_lines: false };
        self.speech.get_or_insert_with(fresh).stream.push(text);
        is_new
    }

    fn end_speech(&mut self) {
        if let Some(Speech { stream, has_settled_lines, .. }) = self.speech.take() {
            self.add(stream.finish(self.width, &self.theme), has_settled_lines);
        }
    }

    /// Settles what was streaming, because something else is to be printed.
    fn pause(&mut self) {
        self.end_speech();
        let thought = mem::take(&mut self.thought);
        if let Some(opening) = thought.lines().find(|line| !line.trim().is_empty()) {
            let dim = self.theme.dim;
            self.list(vec![self.pen().row(Span::styled("·", dim), opening, dim)]);
            self.fold("Thought".into(), vec![CallContent::Note(thought)]);
        }
    }

    fn update(&mut self, id: CallId, status: CallStatus, content: Option<Vec<CallContent>>) {
        let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
        let call = &mut self.calls[index];
        call.status = status;
        if let Some(content) = content {
            call.content = content;
        }
        if matches!(status, CallStatus::Completed | CallStatus::Failed) {
            let call = self.calls.remove(index);
            self.end_call(call);
        }
    }

    fn end_call(&mut self, call: Call) {
        // The plan itself says what this call did.
        if call.tool == "tasks" && call.status == CallStatus::Completed {
            return;
        }
        self.pause();
        let (lines, is_folded) = call.ended(self.pen());
        self.list(lines);
        if is_folded {
            self.fold(call.summary.title, call.content);
        }
    }

    /// The live area shows the plan while there is work left in it, and the scrollback keeps it then.
    fn set_tasks(&mut self, tasks: Vec<Task>) {
        self.tasks = tasks;
        if self.tasks.iter().all(|task| task.status == TaskStatus::Completed) {
            self.print(self.plan(usize::MAX));
            self.tasks.clear();
        }
    }

    /// At most `most` tasks, from just before the first that is open.
    pub(crate) fn plan(&self, most: usize) -> Vec<Line<'static>> {
        if self.tasks.is_empty() {
            return Vec::new();
        }
        let (pen, theme, count) = (self.pen(), &self.theme, self.tasks.len());
        let is_done = |task: &&Task| task.status == TaskStatus::Completed;
        let done = self.tasks.iter().filter(is_done).count();
        let first = self.tasks.iter().take_while(is_done).count().saturating_sub(1);
        let tasks = self.tasks.iter().skip(first.min(count.saturating_sub(most))).take(most);
        let rows = tasks.map(|task| {
            let (mark, style) = match task.status {
                TaskStatus::Completed => ("✓", theme.dim),
                TaskStatus::InProgress => ("▸", theme.accent),
                TaskStatus::Pending => ("○", theme.text),
            };
            pen.row(Span::raw(" "), &format!("{mark} {}", task.content), style)
        });
        let heading = format!("Plan, {done} of {count} done");
        [pen.row(Span::styled("≡", theme.accent), &heading, theme.text)]
            .into_iter()
            .chain(rows)
            .collect()
    }

    /// Prints all that a request would do, and gives the number of lines that this took.
    pub(crate) fn propose(&mut self, request: &PermissionRequest) -> usize {
        let pen = self.pen();
        let mark = Span::styled("?", self.theme.warning);
        let title = &request.summary.title;
        let is_command = request.content.contains(&CallContent::Command(title.clone()));
        let title = if is_command { "Run this command" } else { title };
        let mut lines = pen.marked(mark, title, self.theme.heading);
        lines.extend(request.content.iter().flat_map(|content| pen.content(content)));
        if let Some(call) = self.calls.iter_mut().find(|call| call.id == request.call) {
            call.shown.clone_from(&request.content);
        }
        let count = lines.len();
        self.print(lines);
        count
    }

    fn fold(&mut self, title: String, content: Vec<CallContent>) {
        if self.folds.len() == MOST_FOLDS {
            self.folds.pop_front();
        }
        self.folds.push_back((title, content));
    }

    /// Prints the latest folded output whole, and the one before it next time. False if none is left.
    pub(crate) fn unfold(&mut self) -> bool {
        let Some((title, content)) = self.folds.pop_back() else { return false };
        let pen = self.pen();
        let mut lines = pen.marked(Span::styled("▾", self.theme.accent), &title, self.theme.text);
        lines.extend(content.iter().flat_map(|content| pen.content(content)));
        self.print(lines);
        true
    }

    /// Settles everything. A call that is still open was cut off, as by a crash.
    pub(crate) fn end_turn(&mut self) {
        self.pause();
        mem::take(&mut self.calls).into_iter().for_each(|call| self.end_call(call));
    }

    /// Makes way for another session.
    pub(crate) fn forget(&mut self) {
        self.end_turn();
        self.tasks.clear();
        self.folds.clear();
        self.last_reply.clear();
    }

    pub(crate) fn say(&mut self, text: &str, style: Style) {
        self.print(wrap::plain(text, style, self.width));
    }

    pub(crate) fn note(&mut self, text: &str) {
        self.say(text, self.theme.dim);
    }

    pub(crate) fn fail(&mut self, error: &dyn std::fmt::Display) {
        let (text, style) = (error.to_string(), self.theme.error);
        let text = cowrite_config::redact::text(&text);
        self.print(self.pen().marked(Span::styled("✗", style), &text, style));
    }

    /// Adds a block, after a blank line.
    pub(crate) fn print(&mut self, lines: Vec<Line<'static>>) {
        self.pause();
        self.add(lines, false);
    }

    fn list(&mut self, lines: Vec<Line<'static>>) {
        let is_single = lines.len() == 1;
        self.add(lines, self.is_in_list);
        self.is_in_list = is_single;
    }

    fn add(&mut self, lines: Vec<Line<'static>>, follows_closely: bool) {
        if !lines.is_empty() {
            self.settled.extend((!follows_closely).then(Line::default));
            self.settled.extend(lines);
            self.is_in_list = false;
        }
    }

    pub(crate) fn take_settled(&mut self) -> Vec<Line<'static>> {
        if let Some(speech) = &mut self.speech {
            let lines = speech.stream.take_settled(self.width, &self.theme);
            let follows_closely = speech.has_settled_lines;
            speech.has_settled_lines |= !lines.is_empty();
            self.add(lines, follows_closely);
        }
        mem::take(&mut self.settled)
    }

    /// What is still changing, spaced as it will be once it has settled.
    pub(crate) fn live(&self) -> Vec<Line<'static>> {
        let pen = self.pen();
        let (mut lines, follows_closely) = match &self.speech {
            Some(it) => (it.stream.pending(self.width, &self.theme), it.has_settled_lines),
            None => (pen.tail(&self.thought, THOUGHT_LINES), self.is_in_list),
        };
        let running = self.calls.iter().filter(|call| call.status != CallStatus::Pending);
        lines.extend(running.flat_map(|call| call.running(pen)));
        if !lines.is_empty() && !follows_closely {
            lines.insert(0, Line::default());
        }
        lines
    }
}
