//! Lays out the live area: what is changing, the plan, the work under way, the keys' target, the status.

use ratatui::layout::Position;
use ratatui::text::{Line, Span};

use super::question::Question;
use super::{Chat, SPINNER_STEP};
use crate::composer::View;
use crate::shell::overwritten;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const PLAN_LINES: usize = 6;
const SHELL_LINES: usize = 8;

impl Chat {
    pub(super) fn view(&self) -> View {
        let View { lines: focus, cursor } = self.focus();
        let mut lines = Vec::new();
        // An approval keeps all the room there is for what it is about.
        if self.questions.is_empty() {
            lines = self.talk.transcript.live();
            for block in [self.talk.transcript.plan(PLAN_LINES), self.activity()] {
                lines.extend((!block.is_empty()).then(Line::default));
                lines.extend(block);
            }
        }
        lines.push(Line::default());
        let top = u16::try_from(lines.len()).unwrap_or(u16::MAX);
        lines.extend(focus);
        lines.push(self.status());
        View { lines, cursor: cursor.map(|at| Position::new(at.x, at.y.saturating_add(top))) }
    }

    /// What the next key goes to.
    fn focus(&self) -> View {
        let pen = self.talk.transcript.pen();
        let (width, theme) = (pen.width, pen.theme);
        let height = self.screen.height().saturating_sub(2).max(1);
        let draft = || self.composer.view(width, (height * 2 / 3).max(1), theme);
        let is_listening = self.questions.is_listening();
        let mut lines = match (&self.picker, &self.questions.open) {
            (Some((picker, _)), _) => return picker.view(width, height.min(14), theme),
            (_, None) => return draft(),
            (_, Some(Question::Form(form, _))) if is_listening => {
                return form.view(width, height, theme);
            }
            (_, Some(Question::Form(..))) => vec![pen.aside("A question is waiting…")],
            (_, Some(Question::Approval(approval, _))) => {
                approval.lines(self.composer.text(), is_listening, self.screen.height(), pen)
            }
        };
        if self.composer.is_empty() {
            return View { lines, cursor: None };
        }
        lines.push(Line::default());
        let (top, draft) = (u16::try_from(lines.len()).unwrap_or(u16::MAX), draft());
        lines.extend(draft.lines);
        View { lines, cursor: draft.cursor.map(|at| Position::new(at.x, at.y.saturating_add(top))) }
    }

    fn activity(&self) -> Vec<Line<'static>> {
        let Some(elapsed) = self.talk.busy_since.map(|since| since.elapsed()) else {
            return Vec::new();
        };
        let (pen, mut lines) = (self.talk.transcript.pen(), Vec::new());
        let theme = pen.theme;
        if let Some(shell) = &self.talk.shell {
            lines.push(pen.row(Span::styled("!", theme.prompt), &shell.command, theme.prompt));
            lines.extend(pen.tail(&overwritten(&shell.latest_output), SHELL_LINES));
        }
        let step = (elapsed.as_millis() / SPINNER_STEP.as_millis()) as usize;
        let time = match elapsed.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds => format!("{}m {}s", seconds / 60, seconds % 60),
        };
        let keys =
            if self.composer.is_empty() { "Esc cancels" } else { "Enter steers, Tab queues" };
        let mark = Span::styled(SPINNER[step % SPINNER.len()], theme.accent);
        lines.push(pen.row(mark, &format!("Working · {time} · {keys}"), theme.dim));
        for (label, texts) in [("Steering", &self.talk.steering), ("Queued", &self.talk.queued)] {
            lines.extend(texts.iter().map(|text| pen.aside(&format!("↳ {label}: {text}"))));
        }
        lines
    }

    fn status(&self) -> Line<'static> {
        let pen = self.talk.transcript.pen();
        match (self.hint, &self.talk.menu) {
            (Some(hint), _) => pen.row(Span::raw(" "), hint, pen.theme.accent),
            (_, Some(menu)) => self.talk.meter.line(&menu.current, pen),
            _ => Line::default(),
        }
    }
}
