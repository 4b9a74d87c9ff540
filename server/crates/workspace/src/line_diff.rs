//! Differences between texts, line by line and whatever their line ends.
//!
//! Line ends separate lines here, so a text with a final newline has an empty last line. Adding a
//! line after one that had no end then leaves that one unchanged.

use std::iter::zip;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// A diff's cost can be quadratic. After this the hunks get coarser, and stay correct.
pub const DIFF_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Lines<'a> {
    pub texts: Vec<&'a str>,
    /// One for each line. An empty one is chosen to suit the place where the line lands.
    ends: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    pub(crate) fn of(mut text: &'a str) -> Self {
        let (mut texts, mut ends) = (Vec::new(), Vec::new());
        while let Some(at) = text.bytes().position(|byte| matches!(byte, b'\r' | b'\n')) {
            let next = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
            texts.push(&text[..at]);
            ends.push(&text[at..next]);
            text = &text[next..];
        }
        texts.push(text);
        ends.push("");
        Self { texts, ends }
    }

    pub(crate) fn without_ends(mut self) -> Self {
        self.ends.fill("");
        self
    }

    /// This text, with each of the ascending hunks' old lines replaced by its lines of `source`.
    pub(crate) fn spliced(&self, source: &Self, hunks: &[Hunk]) -> String {
        let end_near = |index: usize| match self.ends.len().checked_sub(2) {
            Some(last_with_end) => self.ends[index.min(last_with_end)],
            None => "\n",
        };
        let own = |index: usize| [self.texts[index], end_near(index)];
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for Hunk { old, new } in hunks {
            pieces.extend((copied..old.start).flat_map(own));
            for (place, index) in zip(old.start.., new.clone()) {
                let place = place.min(old.start + old.len().saturating_sub(1));
                let end = source.ends[index];
                pieces.extend([
                    source.texts[index],
                    if end.is_empty() { end_near(place) } else { end },
                ]);
            }
            copied = old.end;
        }
        pieces.extend((copied..self.texts.len()).flat_map(own));
        pieces.pop();
        pieces.concat()
    }
}

#[derive(Clone)]
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// A hunk for each line, if this one rewrites lines one for one.
    pub(crate) fn line_by_line(self, old: &Lines, new: &Lines) -> Vec<Self> {
        let (before, after) = (&old.texts[self.old.clone()], &new.texts[self.new.clone()]);
        if before.len() != after.len() || have_shifted(before, after) {
            vec![self]
        } else {
            self.pairs()
        }
    }

    fn pairs(self) -> Vec<Self> {
        zip(self.old, self.new).map(|(a, b)| Self { old: a..a + 1, new: b..b + 1 }).collect()
    }

    /// The old lines that a pure insertion or removal can slide over, within `bounds`, and still
    /// give the same text.
    pub(crate) fn reach(&self, old: &Lines, new: &Lines, bounds: Range<usize>) -> Range<usize> {
        let (texts, Range { start, end }) = match (self.old.is_empty(), self.new.is_empty()) {
            (true, _) => (&new.texts, self.new.clone()),
            (_, true) => (&old.texts, self.old.clone()),
            _ => return self.old.clone(),
        };
        let up =
            (1..=self.old.start - bounds.start).take_while(|n| texts[start - n] == texts[end - n]);
        let down =
            (0..bounds.end - self.old.end).take_while(|n| texts[start + n] == texts[end + n]);
        self.old.start - up.count()..self.old.end + down.count()
    }
}

/// Whether a line has moved among equally many, because one was added and another removed.
fn have_shifted(old: &[&str], new: &[&str]) -> bool {
    const MAX_SHIFT: usize = 8;
    let in_place: Vec<_> = zip(old, new).map(|(old, new)| resemblance(old, new)).collect();
    (0..old.len()).any(|from| {
        (from.saturating_sub(MAX_SHIFT)..new.len().min(from + MAX_SHIFT + 1)).any(|to| {
            let moved = resemblance(old[from], new[to]);
            let shorter = old[from].trim().len().min(new[to].trim().len());
            moved > in_place[from].max(in_place[to]) && 2 * moved >= shorter
        })
    })
}

/// How many bytes two lines share at their starts and ends, indentation aside.
fn resemblance(old: &str, new: &str) -> usize {
    let (old, new) = (old.trim().as_bytes(), new.trim().as_bytes());
    let head = zip(old, new).take_while(|(a, b)| a == b).count();
    head + zip(old[head..].iter().rev(), new[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

/// The ascending hunks that turn `old` into `new`.
pub(crate) fn hunks(old: &Lines, new: &Lines) -> Vec<Hunk> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old.texts, &new.texts, deadline);
    let (mut hunks, mut from, mut to) = (Vec::<Hunk>::new(), 0, 0);
    for step in steps {
        let (tag, removed, added) = step.as_tag_tuple();
        let mut hunk = Hunk { old: from..from + removed.len(), new: to..to + added.len() };
        (from, to) = (hunk.old.end, hunk.new.end);
        if tag == DiffTag::Equal {
            continue;
        }
        // Among repeated lines, one changed line can come out as an insertion and a distant removal.
        while let Some(joined) = hunks.last().and_then(|last| join(last, &hunk, old, new)) {
            hunks.pop();
            hunk = joined;
        }
        match hunks.last().and_then(|last| in_place(last, &hunk, old, new)) {
            Some(changed) => {
                hunks.pop();
                hunks.extend(changed);
            }
            None => hunks.push(hunk),
        }
    }
    hunks
}

/// Both hunks as lines that were changed where they stand, if that is no larger a change.
fn in_place(first: &Hunk, second: &Hunk, old: &Lines, new: &Lines) -> Option<Vec<Hunk>> {
    let both = Hunk { old: first.old.start..second.old.end, new: first.new.start..second.new.end };
    if both.old.len() != both.new.len() || first.old.len() == first.new.len() {
        return None;
    }
    let mut changed = both.pairs();
    changed.retain(|line| old.texts[line.old.start] != new.texts[line.new.start]);
    let size = |hunk: &Hunk| hunk.old.len().max(hunk.new.len());
    // A line that each text has only once is the same line, and has not been rewritten.
    let is_unique = |line: &&str| {
        [old, new].iter().all(|side| side.texts.iter().filter(|it| *it == line).count() == 1)
    };
    let between = &old.texts[first.old.end..second.old.start];
    (changed.len() <= size(first) + size(second) && !between.iter().any(is_unique))
        .then_some(changed)
}

/// One hunk for both, if either can slide up to the other.
fn join(first: &Hunk, second: &Hunk, old: &Lines, new: &Lines) -> Option<Hunk> {
    let gap = second.old.start - first.old.end;
    let (down, up) = if second.reach(old, new, first.old.end..second.old.end).start == first.old.end
    {
        (0, gap)
    } else if first.reach(old, new, first.old.start..second.old.start).end == second.old.start {
        (gap, 0)
    } else {
        return None;
    };
    Some(Hunk {
        old: first.old.start + down..second.old.end - up,
        new: first.new.start + down..second.new.end - up,
    })
}
