//! Making new lines suit a place whose white space the model quoted wrongly.
//!
//! The quoted lines and the file's lines form a dictionary from the model's indentation to the
//! file's. Other depths are counted in levels from the closest entry.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::zip;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

const TAB_WIDTH: usize = 4;
/// How many lines on each side show the file's way to indent.
const NEIGHBOURS: usize = 100;
const DIFF_TIME: Duration = Duration::from_millis(200);

/// What replaces the lines that `quoted` matched at `start`. Lines that `new` only repeats keep
/// the file's own white space.
pub(crate) fn fit(lines: &[&str], start: usize, quoted: &[&str], new: &[&str]) -> Vec<String> {
    let found = &lines[start..start + quoted.len()];
    let around = &lines[start.saturating_sub(NEIGHBOURS)..lines.len().min(start + NEIGHBOURS)];
    let mut dictionary = Dictionary::new(around, found, quoted, new);
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut fitted = Vec::new();
    for step in capture_diff_slices_deadline(Algorithm::Myers, quoted, new, deadline) {
        let (tag, mut old_range, new_range) = step.as_tag_tuple();
        for line in &new[new_range] {
            // A flattened quote gives one indentation several meanings, and the latest counts.
            let counterpart = old_range.next().inspect(|&at| dictionary.add(quoted[at], found[at]));
            fitted.push(match counterpart {
                Some(at) if tag == DiffTag::Equal => found[at].to_owned(),
                // Trailing space that the model didn't quote is no part of its edit.
                Some(at)
                    if !line.is_empty()
                        && trailing(quoted[at]).is_empty()
                        && trailing(line).is_empty() =>
                {
                    dictionary.translate(line) + trailing(found[at])
                }
                _ => dictionary.translate(line),
            });
        }
    }
    fitted
}

struct Dictionary<'a> {
    entries: BTreeMap<&'a str, &'a str>,
    /// The width of one level as the model writes it, and one level as the file has it.
    levels: Option<(usize, String)>,
}

impl<'a> Dictionary<'a> {
    fn new(lines: &[&str], found: &[&'a str], quoted: &[&'a str], new: &[&str]) -> Self {
        let mut dictionary = Self { entries: BTreeMap::new(), levels: None };
        for (quoted, found) in zip(quoted, found).rev() {
            dictionary.add(quoted, found);
        }
        if zip(quoted, found).any(|(quoted, found)| indentation(quoted) != indentation(found)) {
            let ours = level(quoted).or_else(|| level(new)).map_or(TAB_WIDTH, |it| width(&it));
            let has_tabs = dictionary.entries.values().any(|found| found.starts_with('\t'));
            let tab = has_tabs.then(|| "\t".to_owned());
            let theirs = tab.or_else(|| level(found)).or_else(|| level(lines));
            dictionary.levels = Some((ours, theirs.unwrap_or_else(|| " ".repeat(ours))));
        }
        dictionary
    }

    fn add(&mut self, quoted: &'a str, found: &'a str) {
        if let (Some(quoted), Some(found)) = (indentation(quoted), indentation(found)) {
            self.entries.insert(quoted, found);
        }
    }

    fn translate(&self, line: &str) -> String {
        let Some(own) = indentation(line) else { return line.to_owned() };
        let rest = &line[own.len()..];
        if let Some(found) = self.entries.get(own) {
            return [found, rest].concat();
        }
        let Some((ours, theirs)) = &self.levels else { return line.to_owned() };
        let depth = width(own);
        let entries = self.entries.iter().map(|(quoted, found)| (width(quoted), *found));
        let closest = entries.min_by_key(|(known, _)| (*known > depth, known.abs_diff(depth)));
        let (known, found) = closest.unwrap_or_default();
        let (levels, alignment) = (known.abs_diff(depth) / ours, known.abs_diff(depth) % ours);
        if depth >= known {
            [found, &theirs.repeat(levels), &" ".repeat(alignment), rest].concat()
        } else {
            let kept = found.len().saturating_sub(levels * theirs.len() + alignment);
            [&found[..kept], rest].concat()
        }
    }
}

/// `None` for a blank line, which says nothing about depth.
fn indentation(line: &str) -> Option<&str> {
    line.find(|c| c != ' ' && c != '\t').map(|end| &line[..end])
}

fn trailing(line: &str) -> &str {
    let text = line.trim_start();
    &text[text.trim_end().len()..]
}

fn width(indentation: &str) -> usize {
    indentation.len() + indentation.matches('\t').count() * (TAB_WIDTH - 1)
}

/// The commonest step in depth from one line to the next. One space is alignment, not a level.
fn level(lines: &[&str]) -> Option<String> {
    let depths: Vec<&str> = lines.iter().filter_map(|line| indentation(line)).collect();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (a, b) in zip(&depths, depths.iter().skip(1)) {
        match b.strip_prefix(a).or_else(|| a.strip_prefix(b)) {
            None | Some("" | " ") => {}
            Some(step) if step.starts_with('\t') => *counts.entry("\t").or_default() += 1,
            Some(step) => *counts.entry(step).or_default() += 1,
        }
    }
    let commonest = counts.into_iter().min_by_key(|(step, count)| (Reverse(*count), step.len()));
    commonest.map(|(step, _)| step.to_owned())
}
