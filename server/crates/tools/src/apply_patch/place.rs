//! Placing a file's hunks in its text.
//!
//! A hunk goes where its lines match. Its header only chooses between equal matches. Context lines
//! keep the file's bytes, and an added line ends like the line whose place it takes.

use cowrite_workspace::LineEnds;

use super::parse::{Hunk, Kind};
use crate::indent;
use crate::locate::{self, Found, Index, MAX_SEARCHES, Tolerance};

/// How far off a line number may be and still choose between equal matches.
const MAX_DRIFT: usize = 25;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Misfit {
    #[error("hunk {0} was not found. Read the file, and copy its lines exactly.{1}")]
    Missing(usize, String),
    #[error("hunk {0} matches several places. Give it more context lines.{1}")]
    Ambiguous(usize, String),
    #[error("hunk {0} does not say where its lines go. Give it context lines.")]
    Unanchored(usize),
    #[error("hunk {0} changes the same lines as an earlier one. Make one hunk of them.")]
    Overlap(usize),
    #[error(
        "the patch needs over {MAX_SEARCHES} searches through the file. Name the file once, give \
         hunks exact line numbers or a line that is rare, or send several patches."
    )]
    TooManySearches,
}

/// What becomes of one line of the file, or of the place after its last.
#[derive(Clone, Default)]
struct Fate {
    /// Goes before the line.
    inserted: Vec<String>,
    is_removed: bool,
}

/// `searches` counts those through this file, over all parts of the patch.
pub(super) fn apply(text: &str, hunks: &[Hunk], searches: &mut usize) -> Result<String, Misfit> {
    let view = LineEnds::Lf.convert(text);
    let lines: Vec<&str> = view.lines().collect();
    let index = Index::new(&lines);
    let count_searches = || {
        let count = *searches + index.searches();
        if count > MAX_SEARCHES { Err(Misfit::TooManySearches) } else { Ok(count) }
    };
    let mut fates = vec![Fate::default(); lines.len() + 1];
    let mut has_final_newline = view.is_empty() || view.ends_with('\n');
    let mut previous = Previous::default();
    for (number, hunk) in (1..).zip(hunks) {
        let (body, start, tolerance) = place(&index, hunk, number, &previous)?;
        count_searches()?;
        let (old, new) = (side(body, Kind::Added), side(body, Kind::Removed));
        let new: Vec<String> = match tolerance {
            // An empty file has no line ends to follow, so the patch's own count.
            _ if lines.is_empty() => body.iter().map(|(_, text)| text.clone()).collect(),
            Tolerance::Exact => new.into_iter().map(String::from).collect(),
            _ => indent::fit(&lines, start, &old, &new),
        };
        mark(&mut fates[start..], body, new).ok_or(Misfit::Overlap(number))?;
        let end = start + old.len();
        if end == lines.len() && hunk.old_lacks_newline != hunk.new_lacks_newline {
            has_final_newline = hunk.old_lacks_newline;
        }
        let drift = hunk.start.map_or(previous.drift, |said| start as isize - said as isize);
        previous = Previous { end, drift };
    }
    *searches = count_searches()?;
    Ok(assemble(text, &lines, &fates, has_final_newline))
}

type Body = [(Kind, String)];

/// Where the last hunk ended, and how far it was from where its header said.
#[derive(Default)]
struct Previous {
    end: usize,
    drift: isize,
}

fn side(body: &Body, without: Kind) -> Vec<&str> {
    let lines = body.iter().filter(|(kind, _)| *kind != without);
    // Git shows a byte order mark as part of the first line.
    let mut lines: Vec<&str> = lines.map(|(_, text)| text.trim_end_matches('\r')).collect();
    if let Some(first) = lines.first_mut() {
        *first = first.trim_start_matches('\u{feff}');
    }
    lines
}

/// The part of the hunk that was found, and where.
fn place<'a>(
    index: &Index<'_>,
    hunk: &'a Hunk,
    number: usize,
    previous: &Previous,
) -> Result<(&'a Body, usize, Tolerance), Misfit> {
    let (lines, old) = (index.lines, side(&hunk.lines, Kind::Added));
    let said = hunk.start.map(|said| said.saturating_add_signed(previous.drift));
    if old.is_empty() {
        let start = if lines.is_empty() || hunk.is_at_end { Some(lines.len()) } else { said };
        let start = start.filter(|&at| at <= lines.len()).ok_or(Misfit::Unanchored(number))?;
        return Ok((&hunk.lines, start, Tolerance::Exact));
    }
    // A search would choose this place too, but among common lines it reads the whole file.
    if let Some(said) = said
        && !hunk.claims_the_end()
        && lines.get(said..).is_some_and(|rest| rest.starts_with(&old))
    {
        return Ok((&hunk.lines, said, Tolerance::Exact));
    }
    // Models take the end of a file for one more, blank line.
    let is_padding =
        |(kind, text): &&(Kind, String)| *kind == Kind::Context && text.trim().is_empty();
    let padding = hunk.lines.iter().rev().take_while(is_padding).count();
    let unpadded = || {
        let mut found = index.find(&old[..old.len() - padding])?;
        found.starts.retain(|start| start + old.len() > lines.len());
        (!found.starts.is_empty()).then_some((found, padding))
    };
    let Some((Found { tolerance, starts }, padding)) =
        index.find(&old).map(|found| (found, 0)).or_else(unpadded)
    else {
        return Err(Misfit::Missing(number, locate::nearest(lines, &old)));
    };
    match choose(index, hunk, &starts, old.len() - padding, previous) {
        Some(start) => Ok((&hunk.lines[..hunk.lines.len() - padding], start, tolerance)),
        None => Err(Misfit::Ambiguous(number, locate::places(lines, starts))),
    }
}

fn choose(
    index: &Index<'_>,
    hunk: &Hunk,
    starts: &[usize],
    length: usize,
    previous: &Previous,
) -> Option<usize> {
    let only = |starts: &[usize]| starts.first().copied().filter(|_| starts.len() == 1);
    let from = |line: usize| &starts[starts.partition_point(|&start| start < line)..];
    let at_end = || {
        let ends_file = |start: &usize| start + length == index.lines.len();
        starts.last().copied().filter(|start| hunk.claims_the_end() && ends_file(start))
    };
    let by_number = || {
        let said = hunk.start?.saturating_add_signed(previous.drift);
        // The nearest two are among the two on either side.
        let around =
            starts[starts.partition_point(|&start| start < said).saturating_sub(2)..].iter();
        let mut near: Vec<_> = around.take(4).map(|&start| (start.abs_diff(said), start)).collect();
        near.sort_unstable();
        let [(best, start), (second, _), ..] = near[..] else { return None };
        (best <= MAX_DRIFT && best * 2 < second).then_some(start)
    };
    let by_heading = || from(heading_line(index, &hunk.headings)?).first().copied();
    only(starts)
        .or_else(at_end)
        .or_else(by_number)
        .or_else(by_heading)
        .or_else(|| only(from(previous.end)))
}

/// The line of the innermost heading. The outermost must be the only one of its kind.
fn heading_line(index: &Index<'_>, headings: &[String]) -> Option<usize> {
    let below = |from: usize, heading: &str| {
        let is_whole = |line: &str| {
            let rest = line.split_once(heading).map(|(_, rest)| rest);
            rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        // Each search reads the heading first, however short the line is.
        let holds = |line: &&str| line.len() >= heading.len() && is_whole(line);
        index.lines[from..].iter().position(holds).map(|offset| from + offset)
    };
    let (outermost, inner) = headings.split_first()?;
    index.count_search();
    let line = below(0, outermost).filter(|line| below(line + 1, outermost).is_none())?;
    inner.iter().try_fold(line, |line, heading| below(line + 1, heading))
}

/// `None` if an earlier hunk has changed the same place.
fn mark(fates: &mut [Fate], body: &Body, new: Vec<String>) -> Option<()> {
    let (mut at, mut new) = (0, new.into_iter());
    for run in body.chunk_by(|a, b| (a.0 == Kind::Context) == (b.0 == Kind::Context)) {
        let count = |kind| run.iter().filter(|line| line.0 == kind).count();
        let (kept, removed) = (count(Kind::Context), count(Kind::Removed));
        let texts: Vec<String> = new.by_ref().take(run.len() - removed).collect();
        if kept == 0 {
            let is_taken = |fate: &Fate| fate.is_removed || !fate.inserted.is_empty();
            if fates[at..at + removed.max(1)].iter().any(is_taken) {
                return None;
            }
            fates[at..at + removed].iter_mut().for_each(|fate| fate.is_removed = true);
            // Each added line takes the place of a removed one, while those last.
            for (index, text) in texts.into_iter().enumerate() {
                fates[at + index.min(removed.saturating_sub(1))].inserted.push(text);
            }
        }
        at += kept + removed;
    }
    Some(())
}

fn assemble(text: &str, lines: &[&str], fates: &[Fate], has_final_newline: bool) -> String {
    let (mut result, mut rest, mut end) = (String::with_capacity(text.len()), text, "\n");
    let mut last_end = "";
    for (index, fate) in fates.iter().enumerate() {
        let line = lines.get(index).copied();
        rest = &rest[line.map_or(0, str::len)..];
        // For a last line without an end, the one before it counts.
        if let Some(own) = ["\r\n", "\n", "\r"].into_iter().find(|end| rest.starts_with(end)) {
            (end, rest) = (own, &rest[own.len()..]);
        }
        let kept = line.filter(|_| !fate.is_removed);
        for line in fate.inserted.iter().map(String::as_str).chain(kept) {
            result.extend([line, end]);
            last_end = end;
        }
    }
    if !has_final_newline {
        result.truncate(result.len() - last_end.len());
    }
    result
}

#[cfg(test)]
mod tests {
    use similar::TextDiff;

    use super::super::parse::parse;
    use super::*;

    fn patched(text: &str, hunks: &str) -> Result<String, Misfit> {
        apply(text, &parse(&format!("--- x\n+++ x\n{hunks}")).unwrap()[0].hunks, &mut 0)
    }

    #[test]
    fn hunks_go_where_their_lines_are() {
        for (text, hunks, expected) in [
            ("a\nb\nc\n", "@@ -70,1 +3,9 @@\n a\n-b\n+B", "a\nB\nc\n"),
            ("a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A\n b\n c", "A\nb\nC\n"),
            ("a\nb\n", "@@ -1,0 +2 @@\n+x", "a\nx\nb\n"),
            ("a\nb\n", "@@\n b\n+c\n \n", "a\nb\nc\n"),
            ("a\nb\n", "@@\n+c\n*** End of File", "a\nb\nc\n"),
            ("a\n", "@@\n-\u{feff}a\n+\u{feff}b", "b\n"),
            ("if a: \n\tb\n", "@@\n if a:\n     b\n+    c", "if a: \n\tb\n\tc\n"),
            (" a\na\n", "@@ -1 +1 @@\n-a\n+b", " a\nb\n"),
        ] {
            assert_eq!(patched(text, hunks).as_deref(), Ok(expected), "{hunks}");
        }
    }

    #[test]
    fn line_ends_and_the_end_of_the_file_stay() {
        for (text, hunks, expected) in [
            ("a\r\nb\r\n", "@@\n a\n+x\n b", "a\r\nx\r\nb\r\n"),
            ("a\nb\n", "@@\n a\r\n+x\r\n", "a\nx\nb\n"),
            ("a\r\nb\nc\rd", "@@\n-a\n-b\n+A\n+B\n c", "A\r\nB\nc\rd"),
            ("a\r\nb", "@@\n b\n+c", "a\r\nb\r\nc"),
            ("a", "@@\n-a\n\\ No newline at end of file\n+a", "a\n"),
            ("a\n", "@@\n-a\n+a\n\\ No newline at end of file", "a"),
            ("", "@@\n+a\r\n", "a\r\n"),
        ] {
            assert_eq!(patched(text, hunks).as_deref(), Ok(expected), "{hunks}");
        }
    }

    #[test]
    fn the_header_chooses_between_equal_matches_or_nothing_does() {
        let text = "fn f\nx\n1\n2\nfn ff\nx\n";
        let second = Ok("fn f\nx\n1\n2\nfn ff\n".to_owned());
        for header in ["@@ -6 +5,0 @@", "@@ -7 @@", "@@ fn ff", "@@\n-2\n+2\n@@"] {
            assert_eq!(patched(text, &format!("{header}\n-x")), second, "{header}");
        }
        for header in ["@@", "@@ -4 +4 @@", "@@ -90 +90 @@", "@@ fn"] {
            let result = patched(text, &format!("{header}\n-x"));
            assert!(matches!(result, Err(Misfit::Ambiguous(1, _))), "{header}: {result:?}");
        }
    }

    #[test]
    fn a_misfit_says_which_hunk_and_where_to_look() {
        let text = "one\nlet total = 1;\n";
        let miss = patched(text, "@@\n-one\n@@\n-let total = 2;").unwrap_err().to_string();
        assert!(miss.starts_with("hunk 2") && miss.ends_with("2\tlet total = 1;"), "{miss}");
        assert_eq!(patched(text, "@@\n+x"), Err(Misfit::Unanchored(1)));
        assert_eq!(patched(text, "@@ -9,0 +9 @@\n+x"), Err(Misfit::Unanchored(1)));
        assert_eq!(patched(text, "@@\n one\n+x\n@@\n one\n+x"), Err(Misfit::Overlap(2)));
    }

    #[test]
    fn the_diff_of_two_random_texts_applies_back() {
        const LINES: [&str; 10] = ["a", "a", " a", "a ", "", "é", "-- b", "@@", "```", "\\ c"];
        let mut state = 0x9E37_79B9_7F4A_7C15_u64;
        let mut below = |bound: usize| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state >> 32) as usize % bound
        };
        for _ in 0..3000 {
            let [old, new] = [(); 2].map(|()| {
                let lines: String = (0..below(14)).flat_map(|_| [LINES[below(10)], "\n"]).collect();
                lines + ["", "", "a"][below(3)]
            });
            let diff = TextDiff::from_lines(&old, &new);
            let hunks = diff.unified_diff().context_radius(1 + below(3)).to_string();
            if old != new {
                assert_eq!(patched(&old, &hunks), Ok(new.clone()), "{old:?}\n{hunks}");
            }
        }
    }

    #[test]
    fn every_short_patch_is_refused_or_adds_its_lines() {
        const LINES: [&str; 9] = ["@@", "@@ -2,0 @@", " a", " ", "-a", "-", "+é", "é", "\\ No"];
        for text in ["", "a", "\n", "a\r\n\ra\n"] {
            for number in 0..LINES.len().pow(4) {
                let line = |place| LINES[number / LINES.len().pow(place) % LINES.len()];
                let patch = format!("--- x\n+++ x\n{}", [0, 1, 2, 3].map(line).join("\n"));
                if let Ok(Ok(result)) =
                    parse(&patch).map(|files| apply(text, &files[0].hunks, &mut 0))
                {
                    assert_eq!(result.contains('é'), patch.contains("+é"));
                }
            }
        }
    }
}
