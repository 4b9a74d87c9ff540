//! The answers to a request for permission.
//!
//! No single key answers. None is selected at first, a letter only selects, and a letter that turns
//! out to begin a word goes to the draft. So a message typed without looking allows nothing.

use std::time::Duration;

use cowrite_agent::{Answer, PermissionRequest};
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::{Line, Span};

use crate::calls::Pen;

/// A question takes keys only once the keyboard has been still for this long with it in view.
pub(crate) const STILLNESS: Duration = Duration::from_millis(500);

pub(crate) struct Approval {
    always: Option<String>,
    warning: Option<String>,
    /// Of what was printed above.
    line_count: usize,
    selected: Option<usize>,
    /// The key that selected, while it may still be the start of a message.
    letter: Option<char>,
}

pub(crate) struct Reply {
    pub(crate) letter: char,
    pub(crate) label: String,
    pub(crate) answer: Answer,
}

pub(crate) enum Pressed {
    Taken,
    Answered(Answer),
    /// The key is for the draft, after this letter if there is one.
    Passed(Option<char>),
}

impl Approval {
    pub(crate) fn new(request: PermissionRequest, line_count: usize) -> Self {
        let PermissionRequest { always, warning, .. } = request;
        Self { always, warning, line_count, selected: None, letter: None }
    }

    pub(crate) fn replies(&self, draft: &str) -> Vec<Reply> {
        let reply = |letter, label: &str, answer| Reply { letter, label: label.into(), answer };
        let mut replies = vec![reply('y', "Allow", Answer::Once)];
        replies.extend(self.always.iter().map(|label| reply('a', label, Answer::Always)));
        replies.push(reply('n', "Reject", Answer::Reject { reason: None }));
        if !draft.trim().is_empty() {
            let answer = Answer::Reject { reason: Some(draft.into()) };
            replies.push(reply(' ', "Reject, with my message as the reason", answer));
        }
        replies
    }

    pub(crate) fn key(&mut self, key: KeyEvent, draft: &str) -> Pressed {
        let mut replies = self.replies(draft);
        let (count, held, selected) = (replies.len(), self.letter.take(), self.selected.take());
        if !key.modifiers.is_empty() {
            return Pressed::Passed(held);
        }
        self.selected = match (key.code, selected) {
            (KeyCode::Enter, Some(index)) if index < count => {
                return Pressed::Answered(replies.swap_remove(index).answer);
            }
            (KeyCode::Down, None) => Some(0),
            (KeyCode::Down, Some(index)) => Some((index + 1) % count),
            (KeyCode::Up, Some(index)) => Some((index + count - 1) % count),
            (KeyCode::Char(letter), _) if draft.is_empty() && held.is_none() => {
                let found = replies.iter().position(|reply| reply.letter == letter);
                self.letter = found.map(|_| letter);
                found
            }
            _ => None,
        };
        if self.selected.is_some() { Pressed::Taken } else { Pressed::Passed(held) }
    }

    pub(crate) fn lines(
        &self,
        draft: &str,
        is_listening: bool,
        height: u16,
        pen: Pen<'_>,
    ) -> Vec<Line<'static>> {
        /// The hint, the draft, the status and the gaps between them.
        const LINES_AROUND: usize = 7;
        let (theme, replies) = (pen.theme, self.replies(draft));
        let warn = |text: &str| pen.marked(Span::styled("!", theme.warning), text, theme.warning);
        let mut lines: Vec<_> = self.warning.iter().flat_map(|text| warn(text)).collect();
        if self.line_count + replies.len() + LINES_AROUND > usize::from(height) {
            lines.extend(warn(&format!(
                "This is {} lines long. Scroll up for its start.",
                self.line_count
            )));
        }
        for (index, Reply { letter, label, .. }) in replies.iter().enumerate() {
            let (mark, style) = match (self.selected == Some(index), is_listening) {
                (true, _) => ("›", theme.selected),
                (_, true) => (" ", theme.text),
                _ => (" ", theme.dim),
            };
            let text = format!("{letter}  {label}");
            lines.extend(pen.marked(Span::styled(mark, theme.accent), &text, style));
        }
        lines.push(pen.aside(match (is_listening, draft.is_empty()) {
            (false, _) => "",
            (_, true) => "A letter or ↓ selects, Enter confirms, Esc cancels the turn",
            (_, false) => "↓ selects, Enter confirms, Esc cancels the turn",
        }));
        lines
    }
}
