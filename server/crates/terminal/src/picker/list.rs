//! A scrolling list with one item selected, and the fuzzy matching that narrows it.

use std::cmp::Reverse;

use crossterm::event::KeyCode;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::composer::Chord;
use crate::theme::Theme;
use crate::wrap;

const PAGE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) value: String,
    pub(crate) label: String,
    pub(crate) detail: String,
}

#[derive(Default)]
pub(crate) struct List {
    items: Vec<Item>,
    selected: usize,
}

impl List {
    pub(crate) fn new(items: Vec<Item>, selected: Option<&str>) -> Self {
        let selected = items.iter().position(|item| Some(&*item.value) == selected).unwrap_or(0);
        Self { items, selected }
    }

    pub(crate) fn selected(&self) -> Option<&Item> {
        self.items.get(self.selected)
    }

    /// Whether it is a key that moves the selection.
    pub(crate) fn key(&mut self, chord: Chord) -> bool {
        use Chord::{Ctrl, Plain};
        use KeyCode::{BackTab, Char, Down, PageDown, PageUp, Tab, Up};

        let count = self.items.len().max(1);
        self.selected = match chord {
            Plain(Up | BackTab) | Ctrl(Char('p')) => (self.selected + count - 1) % count,
            Plain(Down | Tab) | Ctrl(Char('n')) => (self.selected + 1) % count,
            Plain(PageUp) => self.selected.saturating_sub(PAGE),
            Plain(PageDown) => (self.selected + PAGE).min(count - 1),
            _ => return false,
        };
        true
    }

    pub(crate) fn lines(&self, width: u16, height: u16, theme: &Theme) -> Vec<Line<'static>> {
        let height = usize::from(height);
        let last_page = self.items.len().saturating_sub(height);
        let first = self.selected.saturating_sub(height / 2).min(last_page);
        let shown = self.items.iter().enumerate().skip(first).take(height);
        let widest = shown.clone().map(|(_, item)| item.label.width()).max().unwrap_or(0);
        let column = widest.min(usize::from(width) / 2) + 4;
        let line = |(index, item): (usize, &Item)| {
            let is_selected = index == self.selected;
            let label = wrap::clip(&item.label, width.saturating_sub(2));
            let label = format!("{}{label}", pointer(is_selected));
            let gap = column.saturating_sub(label.width()).max(2);
            let room = usize::from(width).saturating_sub(label.width() + gap);
            let style = if is_selected { theme.selected } else { theme.text };
            let mut line = Line::from(Span::styled(label, style));
            if room > 1 && !item.detail.is_empty() {
                let detail = wrap::clip(&item.detail, u16::try_from(room).unwrap_or(width));
                line.push_span(Span::styled(" ".repeat(gap) + &detail, theme.dim));
            }
            line
        };
        shown.map(line).collect()
    }
}

/// The selection shows without colour too.
pub(crate) fn pointer(is_selected: bool) -> &'static str {
    if is_selected { "› " } else { "  " }
}

/// The indices of the texts that match, best first, and otherwise in their order.
pub(crate) fn best_matches(query: &str, texts: &[String]) -> Vec<usize> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut scratch) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let scored = texts.iter().enumerate().filter_map(|(index, text)| {
        let score = pattern.score(Utf32Str::new(text, &mut scratch), &mut matcher)?;
        Some((Reverse(score), index))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, index)| index).collect()
}
