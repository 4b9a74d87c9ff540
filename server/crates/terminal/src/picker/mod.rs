//! Chooses a model, a mode or a session from a list that typing narrows.

pub(crate) mod list;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::{Line, Span};

pub(crate) use self::list::Item;
use self::list::{List, best_matches};
use crate::composer::{Buffer, Chord, View};
use crate::theme::Theme;
use crate::wrap;

const MOST_ROWS: u16 = 10;
const KEYS: &str = "Type to filter · Enter chooses · Esc closes";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Outcome<T> {
    Open,
    Done(T),
    Dismissed,
}

pub(crate) struct Picker {
    title: String,
    items: Vec<Item>,
    /// What the query is matched against, for each item.
    texts: Vec<String>,
    query: Buffer,
    list: List,
}

impl Picker {
    pub(crate) fn new(title: &str, mut items: Vec<Item>, current: Option<&str>) -> Self {
        let text = |item: &Item| format!("{} {} {}", item.label, item.value, item.detail);
        let texts = items.iter().map(text).collect();
        if let Some(item) = items.iter_mut().find(|item| Some(&*item.value) == current) {
            item.label.push_str(" (current)");
        }
        let list = List::new(items.clone(), current);
        Self { title: title.into(), items, texts, query: Buffer::default(), list }
    }

    pub(crate) fn key(&mut self, key: KeyEvent) -> Outcome<String> {
        match Chord::from(key) {
            Chord::Plain(KeyCode::Esc) | Chord::Ctrl(KeyCode::Char('c')) => Outcome::Dismissed,
            Chord::Plain(KeyCode::Enter) => {
                self.list.selected().map_or(Outcome::Open, |item| Outcome::Done(item.value.clone()))
            }
            chord => {
                let before = self.query.text().to_owned();
                if !self.list.key(chord) && self.query.key(chord) && self.query.text() != before {
                    self.narrow();
                }
                Outcome::Open
            }
        }
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.query.insert(text.trim());
        self.narrow();
    }

    fn narrow(&mut self) {
        let found = best_matches(self.query.text(), &self.texts).into_iter();
        self.list = List::new(found.map(|at| self.items[at].clone()).collect(), None);
    }

    pub(crate) fn view(&self, width: u16, height: u16, theme: &Theme) -> View {
        let dim = |text| Line::from(Span::styled(wrap::clip(text, width), theme.dim));
        let title = format!("{}: ", wrap::clip(&self.title, width / 2));
        let mut view = self.query.view(Span::styled(title, theme.prompt), theme.text, width, 1);
        view.lines.extend(self.list.lines(
            width,
            height.saturating_sub(2).clamp(1, MOST_ROWS),
            theme,
        ));
        if self.list.selected().is_none() {
            view.lines.push(dim("  No match"));
        }
        view.lines.push(dim(KEYS));
        view.lines.truncate(height.into());
        view
    }
}
