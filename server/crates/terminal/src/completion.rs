//! The list that opens under a `/command` or an `@file` as it is typed.

use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use cowrite_agent::CommandInfo;
use crossterm::event::KeyCode;
use ignore::WalkBuilder;
use ratatui::text::Line;
use tokio::sync::oneshot;

use crate::composer::{Buffer, Chord};
use crate::picker::list::{Item, List, best_matches};
use crate::theme::Theme;

const MOST_ROWS: u16 = 8;
const MOST_OFFERED: usize = 100;
/// Bounds the walk of a folder such as the home, and the matching at each key.
const MOST_FILES: usize = 100_000;

pub(crate) struct Completion {
    cwd: PathBuf,
    commands: Vec<CommandInfo<String>>,
    /// Relative, with `/` after a folder. The last walk serves until the next is done.
    files: Vec<String>,
    walk: Option<oneshot::Receiver<Vec<String>>>,
    popup: Option<Popup>,
}

struct Popup {
    /// What is being completed, with its `/` or `@`, and where it is in the buffer.
    word: String,
    range: Range<usize>,
    list: List,
}

impl Completion {
    pub(crate) fn new(cwd: PathBuf) -> Self {
        Self { cwd, commands: Vec::new(), files: Vec::new(), walk: None, popup: None }
    }

    pub(crate) fn set_commands(&mut self, commands: Vec<CommandInfo<String>>) {
        self.commands = commands;
        self.refill();
    }

    pub(crate) fn close(&mut self) {
        self.popup = None;
    }

    /// Opens, narrows or closes the list for the word at the cursor.
    pub(crate) fn follow(&mut self, buffer: &Buffer) {
        let before = &buffer.text()[..buffer.cursor()];
        let word = before.rsplit(|one: char| one.is_whitespace() || one == '(').next();
        let word = word.unwrap_or_default();
        let range = before.len() - word.len()..before.len();
        let is_command = range.start == 0 && word.starts_with('/');
        if !is_command && !word.starts_with('@') {
            return self.close();
        }
        if !is_command && self.popup.is_none() && self.walk.is_none() {
            let (sender, receiver) = oneshot::channel();
            let cwd = self.cwd.clone();
            // The runtime would wait for one of its own threads, and so delay the exit.
            std::thread::spawn(move || drop(sender.send(walk(&cwd))));
            self.walk = Some(receiver);
        }
        self.popup = Some(Popup { word: word.into(), range, list: List::default() });
        self.refill();
    }

    /// Cancel-safe. It never resolves while no walk runs.
    pub(crate) async fn files_listed(&mut self) {
        let Some(walk) = &mut self.walk else { return std::future::pending().await };
        self.files = walk.await.unwrap_or_default();
        self.walk = None;
        self.refill();
    }

    fn refill(&mut self) {
        let Some(popup) = &mut self.popup else { return };
        let mut items = match popup.word.split_at(1) {
            ("/", query) => commands(&self.commands, query),
            (_, query) => files(&self.files, query.trim_matches('"')),
        };
        items.sort_by_key(|item| item.value != popup.word);
        let chosen = popup.list.selected().map(|item| item.value.clone());
        popup.list = List::new(items, chosen.as_deref());
    }

    /// Whether the list has used the key.
    pub(crate) fn key(&mut self, chord: Chord, buffer: &mut Buffer) -> bool {
        let Some(popup) = &mut self.popup else { return false };
        let Some(value) = popup.list.selected().map(|item| item.value.clone()) else {
            // Too early a Tab must not mean something else to the chat.
            return self.walk.is_some() && chord == Chord::Plain(KeyCode::Tab);
        };
        match chord {
            Chord::Plain(KeyCode::Esc) => self.close(),
            // There is nothing to complete, so it sends the message.
            Chord::Plain(KeyCode::Enter) if value == popup.word => return false,
            Chord::Plain(KeyCode::Tab | KeyCode::Enter) => {
                let goes_on = value.ends_with('/') && value != popup.word;
                buffer.replace(popup.range.clone(), &if goes_on { value } else { value + " " });
                self.follow(buffer);
            }
            _ => return popup.list.key(chord),
        }
        true
    }

    pub(crate) fn lines(&self, width: u16, height: u16, theme: &Theme) -> Vec<Line<'static>> {
        let lines = |popup: &Popup| popup.list.lines(width, height.min(MOST_ROWS), theme);
        self.popup.as_ref().map(lines).unwrap_or_default()
    }
}

fn commands(commands: &[CommandInfo<String>], query: &str) -> Vec<Item> {
    let mut found: Vec<_> = commands.iter().filter(|one| one.name.contains(query)).collect();
    found.sort_by_key(|command| !command.name.starts_with(query));
    let item = |CommandInfo { name, description, hint }: &CommandInfo<String>| Item {
        value: format!("/{name}"),
        label: format!("/{name}"),
        detail: hint
            .as_ref()
            .map_or_else(|| description.clone(), |hint| format!("{description} ({hint})")),
    };
    found.into_iter().map(item).collect()
}

fn files(files: &[String], query: &str) -> Vec<Item> {
    let item = |index: usize| {
        let path = &files[index];
        let quote = if path.contains(char::is_whitespace) { "\"" } else { "" };
        Item { value: format!("@{quote}{path}{quote}"), label: path.clone(), detail: String::new() }
    };
    best_matches(query, files).into_iter().take(MOST_OFFERED).map(item).collect()
}

/// What no ignore file hides, shallowest first.
fn walk(cwd: &Path) -> Vec<String> {
    let mut builder = WalkBuilder::new(cwd);
    builder.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let paths = builder.build().flatten().filter(|entry| entry.depth() > 0).filter_map(|entry| {
        let path = entry.path().strip_prefix(cwd).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/");
        let path = if entry.file_type()?.is_dir() { path + "/" } else { path };
        Some((entry.depth(), path.starts_with('.'), path))
    });
    let mut paths: Vec<_> = paths.take(MOST_FILES).collect();
    paths.sort_unstable();
    paths.into_iter().map(|(_, _, path)| path).collect()
}
