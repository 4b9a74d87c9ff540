//! The model of what the files must hold. It knows nothing of diffs or merges.
//!
//! Every line reads `<KEY> wWORD;TYPED`. The key says which line it is, the agent changes the word,
//! and the user types at the end. Both add and remove lines. Each act is booked under its key.

use std::collections::{HashMap, HashSet};
use std::fmt;

use fastrand::Rng;

pub(super) type Key = u32;

/// One, two and four bytes in UTF-8. The last is two units in UTF-16.
const ALPHABET: [char; 5] = ['a', 'b', '}', 'é', '😀'];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    pub(super) key: Key,
    pub(super) word: u32,
    typed: String,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "<{}> w{};{}", self.key, self.word, self.typed)
    }
}

/// The agent's change of one line.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub(super) file: usize,
    pub(super) old: Option<Line>,
    pub(super) new: Option<Line>,
    pub(super) above: Line,
    pub(super) below: Line,
}

impl Edit {
    pub(super) fn reversed(&self) -> Edit {
        Edit { old: self.new.clone(), new: self.old.clone(), ..self.clone() }
    }

    pub(super) fn key(&self) -> Key {
        self.old.as_ref().or(self.new.as_ref()).expect("an edit has a line").key
    }

    /// The lines on which typing may make this edit fail.
    pub(super) fn footprint(&self) -> Vec<Key> {
        match (&self.old, &self.new) {
            (Some(_), Some(_)) => vec![self.key()],
            _ => vec![self.above.key, self.key(), self.below.key],
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Ledger {
    lines: HashMap<Key, Line>,
    /// Each file's lines in order. A line of the agent's joins once it has been seen in place.
    files: Vec<Vec<Key>>,
    last_number: u32,
    /// The user leaves these in place: if both removed a line, nobody could say whose edit it was.
    doomed: HashSet<Key>,
    /// The lines that the user typed on or beside, oldest first.
    pub(super) disturbed: Vec<Key>,
    /// What happened, for a person to read.
    pub(super) story: Vec<String>,
}

impl Ledger {
    pub(super) fn add_file(&mut self, length: usize) {
        let lines: Vec<Line> = (0..length).map(|_| self.new_line()).collect();
        self.files.push(lines.iter().map(|line| line.key).collect());
        self.lines.extend(lines.into_iter().map(|line| (line.key, line)));
    }

    pub(super) fn text(&self, file: usize) -> String {
        self.files[file].iter().map(|key| self.lines[key].to_string()).collect()
    }

    /// Makes up an edit that stays clear of the lines in `taken`. The outer lines never change.
    pub(super) fn invent(&mut self, rng: &mut Rng, file: usize, taken: &[Key]) -> Option<Edit> {
        let is_free = |keys: &&[Key]| keys.iter().all(|key| !taken.contains(key));
        let keys = rng.choice(self.files[file].windows(3).filter(is_free).collect::<Vec<_>>())?;
        let [above, line, below] = [0, 1, 2].map(|index| self.lines[&keys[index]].clone());
        let fresh = self.new_line();
        let (old, new, below) = match rng.u8(..4) {
            0 => (None, Some(fresh), line),
            1 => {
                self.doomed.insert(line.key);
                (Some(line), None, below)
            }
            _ => (Some(line.clone()), Some(Line { word: fresh.word, ..line }), below),
        };
        Some(Edit { file, old, new, above, below })
    }

    /// Makes one keystroke in `text`, away from the lines in `spared`, and books it.
    pub(super) fn press(&mut self, rng: &mut Rng, file: usize, text: &mut String, spared: &[Key]) {
        let mut rows: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
        let index = rng.usize(..rows.len().max(1));
        let usable = |index: usize| {
            key_of(rows.get(index)?)
                .filter(|key| self.files[file].contains(key) && !spared.contains(key))
        };
        let (Some(key), next) = (usable(index), usable(index + 1)) else { return };
        let place = self.files[file].iter().position(|other| *other == key).expect("a booked line");
        let typed = &mut self.lines.get_mut(&key).expect("a booked line").typed;
        match (rng.u8(..8), next) {
            (0, Some(next)) => {
                let line = self.new_line();
                rows.insert(index + 1, line.to_string());
                self.files[file].insert(place + 1, line.key);
                self.disturbed.extend([line.key, next]);
                self.lines.insert(line.key, line);
            }
            (1, Some(_)) if index > 0 && !self.doomed.contains(&key) => {
                rows.remove(index);
                self.files[file].remove(place);
                self.lines.remove(&key);
            }
            (2 | 3, _) if !typed.is_empty() => {
                typed.pop();
                let row = &mut rows[index];
                row.pop();
                row.pop();
                row.push('\n');
            }
            _ => {
                let character = rng.choice(ALPHABET).expect("an alphabet");
                typed.push(character);
                let end = rows[index].len() - 1;
                rows[index].insert(end, character);
            }
        }
        *text = rows.concat();
        self.disturbed.push(key);
        self.story.push(format!("typed at <{key}>, and file {file} is {text:?}"));
    }

    /// Whether the user has been at these edits' lines since `disturbed` had the length `since`.
    pub(super) fn is_contested(&self, edits: &[Edit], since: usize) -> bool {
        edits.iter().flat_map(Edit::footprint).any(|key| self.disturbed[since..].contains(&key))
    }

    /// Books an edit that the agent reported as done.
    pub(super) fn book(&mut self, edit: &Edit) -> Result<(), String> {
        let key = edit.key();
        match (&edit.old, &edit.new) {
            (Some(_), Some(new)) => {
                self.lines.entry(key).and_modify(|line| line.word = new.word);
            }
            (None, Some(new)) => drop(self.lines.insert(key, new.clone())),
            (old, None) => {
                self.files[edit.file].retain(|other| *other != key);
                if let Some(line) = self.lines.remove(&key).filter(|it| Some(it) != old.as_ref()) {
                    return Err(format!("the agent removed typing that it had not seen: {line}"));
                }
            }
        }
        Ok(())
    }

    /// Compares the files with the books, after the edits `done`. Where both sides added a line at
    /// one place, either may come first.
    pub(super) fn audit(&mut self, texts: &[String], done: &[Edit]) -> Result<(), String> {
        let mut missing: HashSet<String> = self.lines.values().map(Line::to_string).collect();
        if let Some(row) = texts
            .iter()
            .flat_map(|text| text.split_inclusive('\n'))
            .find(|row| !missing.remove(*row))
        {
            return Err(format!("{row:?} is wrong or doubled; expected among {missing:?}"));
        }
        if !missing.is_empty() {
            return Err(format!("lost {missing:?}"));
        }
        for (file, text) in texts.iter().enumerate() {
            let keys: Vec<Key> = text.lines().filter_map(key_of).collect();
            let place = |key: &Key| keys.iter().position(|other| other == key);
            let is_ordered = |expected: &[Key]| expected.iter().filter_map(place).is_sorted();
            let mut added = done.iter().filter(|edit| edit.file == file && edit.old.is_none());
            if !is_ordered(&self.files[file]) || !added.all(|edit| is_ordered(&edit.footprint())) {
                return Err(format!("the lines of file {file} are out of order"));
            }
            self.files[file] = keys;
        }
        Ok(())
    }

    fn new_line(&mut self) -> Line {
        self.last_number += 1;
        Line { key: self.last_number, word: self.last_number, typed: String::new() }
    }
}

fn key_of(row: &str) -> Option<Key> {
    row.strip_prefix('<')?.split_once('>')?.0.parse().ok()
}

#[test]
fn the_audit_finds_lost_doubled_and_misplaced_text() {
    let audit = |text: &str| {
        let mut ledger = Ledger::default();
        ledger.add_file(2);
        ledger.lines.get_mut(&1).unwrap().typed.push('a');
        ledger.audit(&[text.to_owned()], &[])
    };
    assert_eq!(audit("<1> w1;a\n<2> w2;\n"), Ok(()));
    for wrong in [
        "<1> w1;\n<2> w2;\n",
        "<1> w1;aa\n<2> w2;\n",
        "<1> w1;a\n",
        "<1> w1;a\n<2> w2;\n<2> w2;\n",
        "<1> w1;a\n<2> w2;\n\n",
        "<2> w2;\n<1> w1;a\n",
    ] {
        assert!(audit(wrong).is_err(), "{wrong:?}");
    }
}
