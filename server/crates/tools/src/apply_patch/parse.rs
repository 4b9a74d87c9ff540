//! Reading a patch: a unified diff, or a `*** Begin Patch` envelope. No file is looked at here.
//!
//! Models miscount, so a hunk ends where the next header begins, whatever its counts say. Prose
//! around the patch is skipped, but a line that looks like a change is never dropped in silence.

use super::names;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct FilePatch {
    pub action: Action,
    pub hunks: Vec<Hunk>,
    /// Whether the file is to be executable, if the patch gives it a new mode.
    pub executable: Option<bool>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Action {
    Create(String),
    Delete(String),
    Edit(String),
    Rename(String, String),
    Copy(String, String),
    /// Two names and no word on why: a rename, or a comparison with a backup.
    EditOrRename(String, String),
}

impl Action {
    /// The file that is there afterwards.
    pub(super) fn result(&self) -> Option<&str> {
        match self {
            Self::Delete(_) => None,
            Self::Create(name) | Self::Edit(name) => Some(name),
            Self::Rename(_, name) | Self::Copy(_, name) | Self::EditOrRename(_, name) => Some(name),
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Hunk {
    /// How many lines the header says come before it.
    pub start: Option<usize>,
    /// The texts after `@@`, which name lines above it, outermost first.
    pub headings: Vec<String>,
    /// Each without its LF, but with the CR that it has in the file.
    pub lines: Vec<(Kind, String)>,
    pub is_at_end: bool,
    pub old_lacks_newline: bool,
    pub new_lacks_newline: bool,
}

impl Hunk {
    pub(super) fn claims_the_end(&self) -> bool {
        self.is_at_end || self.old_lacks_newline || self.new_lacks_newline
    }

    pub(super) fn only_adds(&self) -> bool {
        self.lines.iter().all(|(kind, _)| *kind == Kind::Added)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Context,
    Removed,
    Added,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Malformed {
    #[error("It names no file. Start each with `--- a/PATH` and `+++ b/PATH`, then `@@` hunks.")]
    NoFile,
    #[error("Its line {0} belongs to no file or hunk. Put `---`, `+++` and `@@` lines before it.")]
    Stray(usize),
    #[error("Its line {0} is in a new file, and so must start with `+`.")]
    NotAdded(usize),
    #[error("It has no change for {0}. Start removed lines with `-` and added lines with `+`.")]
    NoChange(String),
    #[error("Its line {0} is about a binary file, link, submodule or merge. Use a command for it.")]
    NotText(usize),
}

const ENVELOPE: [&str; 3] = ["*** Add File:", "*** Delete File:", "*** Update File:"];
const END_OF_FILE: &str = "*** End of File";

pub(super) fn parse(patch: &str) -> Result<Vec<FilePatch>, Malformed> {
    let mut lines: Vec<&str> = patch.split_terminator('\n').collect();
    // A CR on a header is the patch's own line end. Elsewhere it may be the file's.
    if lines.first().is_some_and(|line| line.ends_with('\r')) {
        lines.iter_mut().for_each(|line| *line = line.strip_suffix('\r').unwrap_or(line));
    }
    let mut parser = Parser { lines, at: 0, is_fenced: false };
    let mut files: Vec<FilePatch> = Vec::new();
    while let Some(line) = parser.line(0) {
        if parser.is_at_file() || parser.is_at_sides() {
            files.push(parser.file()?);
        } else if line.starts_with("Binary files ") {
            return Err(Malformed::NotText(parser.at + 1));
        } else if line.starts_with("@@") {
            let Some(file) = files.last_mut() else { return Err(Malformed::NoFile) };
            file.hunks.push(parser.hunk(&file.action)?);
        } else if !files.is_empty() && looks_like_change(line) {
            return Err(Malformed::Stray(parser.at + 1));
        } else {
            parser.is_fenced ^= line.starts_with("```");
            parser.at += 1;
        }
    }
    for file in &mut files {
        file.hunks.retain(|hunk| hunk.lines.iter().any(|(kind, _)| *kind != Kind::Context));
        if let (Action::Edit(name), [], None) = (&file.action, &*file.hunks, file.executable) {
            return Err(Malformed::NoChange(name.clone()));
        }
    }
    if files.is_empty() { Err(Malformed::NoFile) } else { Ok(files) }
}

/// Not a list item, nor a rule or signature made of dashes.
fn looks_like_change(line: &str) -> bool {
    let is_prose = line.starts_with("- ") || line.trim_end().trim_matches('-').is_empty();
    line.starts_with('+') || (line.starts_with('-') && !is_prose)
}

struct Parser<'a> {
    lines: Vec<&'a str>,
    at: usize,
    is_fenced: bool,
}

impl<'a> Parser<'a> {
    fn line(&self, ahead: usize) -> Option<&'a str> {
        self.lines.get(self.at + ahead).copied()
    }

    fn starts(&self, ahead: usize, prefix: &str) -> bool {
        self.line(ahead).is_some_and(|line| line.starts_with(prefix))
    }

    /// Passes this line if it starts with `prefix`, and returns the rest of it.
    fn take(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.line(0)?.strip_prefix(prefix)?;
        self.at += 1;
        Some(rest.trim_end())
    }

    fn is_at_sides(&self) -> bool {
        self.starts(0, "--- ") && self.starts(1, "+++ ")
    }

    fn sides(&self) -> (Option<String>, Option<String>) {
        let [old, new] = [0, 1].map(|ahead| names::side(self.line(ahead)?.get(4..)?));
        names::unprefixed(old.as_deref(), new.as_deref())
    }

    /// Whether a file begins here even inside a hunk, where `--- x` can also remove `-- x`.
    fn is_at_file(&self) -> bool {
        let names_a_file = || {
            let (old, new) = self.sides();
            let has_prefixes = self.starts(0, "--- a/") && self.starts(1, "+++ b/");
            self.starts(2, "@@") || has_prefixes || old.is_none() || new.is_none()
        };
        ENVELOPE.iter().chain(&["diff --git "]).any(|header| self.starts(0, header))
            || (self.is_at_sides() && names_a_file())
    }

    fn is_past_hunk(&self) -> bool {
        let is_mail_signature = self.line(0) == Some("-- ")
            && self.line(1).is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()));
        self.line(0).is_none()
            || ["@@", "*** End Patch", "Binary files "].iter().any(|end| self.starts(0, end))
            || (self.is_fenced && self.starts(0, "```"))
            || is_mail_signature
            || self.is_at_file()
    }

    /// Reads a file's header, and its first hunk if that has no `@@` line.
    fn file(&mut self) -> Result<FilePatch, Malformed> {
        let mut file = match self.envelope_header() {
            Some(action) => FilePatch { action, hunks: Vec::new(), executable: None },
            None => self.diff_header()?,
        };
        if !self.is_past_hunk() && !self.is_at_sides() {
            file.hunks.push(self.hunk(&file.action)?);
        }
        Ok(file)
    }

    fn envelope_header(&mut self) -> Option<Action> {
        let [add, delete, update] = ENVELOPE;
        if let Some(name) = self.take(add) {
            return Some(Action::Create(names::whole(name)));
        }
        if let Some(name) = self.take(delete) {
            return Some(Action::Delete(names::whole(name)));
        }
        let name = names::whole(self.take(update)?);
        Some(match self.take("*** Move to:") {
            Some(to) => Action::Rename(name, names::whole(to)),
            None => Action::Edit(name),
        })
    }

    fn diff_header(&mut self) -> Result<FilePatch, Malformed> {
        let first = self.at + 1;
        let (old, new) = self.take("diff --git ").and_then(names::pair).unzip();
        let (mut old, mut new) = names::unprefixed(old.as_deref(), new.as_deref());
        let (mut executable, mut is_rename, mut is_copy) = (None, false, false);
        while let Some(line) = self.line(0).map(str::trim_end) {
            let words: Vec<&str> = line.splitn(3, ' ').collect();
            match words[..] {
                ["index" | "new" | "deleted" | "old", _, mode]
                    if mode.ends_with("120000") || mode.ends_with("160000") =>
                {
                    return Err(Malformed::NotText(self.at + 1));
                }
                ["GIT", "binary", _] => return Err(Malformed::NotText(self.at + 1)),
                ["new", "file", mode] => (old, executable) = (None, Some(mode.ends_with("755"))),
                ["new", "mode", mode] => executable = Some(mode.ends_with("755")),
                ["deleted", "file", _] => new = None,
                [verb @ ("rename" | "copy"), end @ ("from" | "to"), name] => {
                    *(if end == "from" { &mut old } else { &mut new }) = Some(names::whole(name));
                    (is_rename, is_copy) = (verb == "rename", verb == "copy");
                }
                ["index" | "similarity" | "dissimilarity", ..] | ["old", "mode", _] => {}
                _ => break,
            }
            self.at += 1;
        }
        if self.is_at_sides() {
            let (from, to) = self.sides();
            let is_named = is_rename || is_copy || old.is_some() != new.is_some();
            // After a header that is whole by itself, other names begin the next file.
            let is_own = [&from, &to].into_iter().flatten().any(|side| {
                [&old, &new]
                    .into_iter()
                    .flatten()
                    .any(|name| side.ends_with(name) || name.ends_with(side))
            });
            if !is_named || is_own {
                self.at += 2;
            }
            if !is_named {
                (old, new) = (from, to);
            }
        }
        let action = match (old, new) {
            (None, None) => return Err(Malformed::Stray(first)),
            (None, Some(new)) => Action::Create(new),
            (Some(old), None) => Action::Delete(old),
            (Some(old), Some(new)) if old == new => Action::Edit(old),
            (Some(old), Some(new)) if is_rename => Action::Rename(old, new),
            (Some(old), Some(new)) if is_copy => Action::Copy(old, new),
            (Some(old), Some(new)) => Action::EditOrRename(old, new),
        };
        Ok(FilePatch { action, hunks: Vec::new(), executable })
    }

    fn hunk(&mut self, action: &Action) -> Result<Hunk, Malformed> {
        let mut hunk = Hunk::default();
        if self.starts(0, "@@@") {
            return Err(Malformed::NotText(self.at + 1));
        }
        while let Some(header) = self.take("@@") {
            let (ranges, heading) = match header.split_once("@@") {
                Some(parts) => parts,
                None if start_of(header).is_some() => (header, ""),
                None => ("", header),
            };
            hunk.start = start_of(ranges);
            hunk.headings.extend(Some(heading.trim().to_owned()).filter(|text| !text.is_empty()));
        }
        // Unmarked lines are context that lost its space, unless nothing marked follows them.
        let mut marked = 0;
        while let Some(line) = self.line(0).filter(|_| !self.is_past_hunk()) {
            self.at += 1;
            let (mut kind, text) = match line.split_at_checked(1) {
                Some(("+", text)) => (Kind::Added, text),
                Some(("-", text)) => (Kind::Removed, text),
                Some((" ", text)) => (Kind::Context, text),
                _ if line.starts_with("\\ ") => {
                    let last = hunk.lines.last().map(|(kind, _)| *kind);
                    hunk.old_lacks_newline |= last != Some(Kind::Added);
                    hunk.new_lacks_newline |= last != Some(Kind::Removed);
                    continue;
                }
                _ if line.trim_end() == END_OF_FILE => {
                    hunk.is_at_end = true;
                    continue;
                }
                _ => (Kind::Context, line),
            };
            let is_marked = text.len() < line.len();
            if matches!(action, Action::Create(_)) && kind != Kind::Added {
                let leads_to_file =
                    ["diff ", "Index: ", "===="].iter().any(|s| line.starts_with(s));
                if !line.trim().is_empty() && !leads_to_file {
                    return Err(Malformed::NotAdded(self.at));
                }
                kind = Kind::Added;
            }
            hunk.lines.push((kind, text.into()));
            if is_marked {
                marked = hunk.lines.len();
            }
        }
        hunk.lines.truncate(marked);
        Ok(hunk)
    }
}

/// How many lines precede a hunk with these ranges. An empty range names the line before it.
fn start_of(ranges: &str) -> Option<usize> {
    let old = ranges.split_whitespace().next()?.strip_prefix('-')?;
    let (line, count) = old.split_once(',').unwrap_or((old, "1"));
    let line = line.parse::<u32>().ok()? as usize;
    Some(if count == "0" { line } else { line.saturating_sub(1) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file's action, and its hunks' lines.
    fn outline(patch: &str) -> String {
        let file = |file: &FilePatch| {
            let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
            let lines =
                lines.map(|(kind, text)| format!("{}{text}|", [" ", "-", "+"][*kind as usize]));
            format!("{:?}{}", file.action, lines.collect::<String>()).replace('"', "")
        };
        parse(patch).unwrap().iter().map(file).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_are_read_however_they_are_written() {
        for (old, new, expected) in [
            ("a/x", "b/x", "Edit(x)"),
            ("x", "x", "Edit(x)"),
            ("a/x", "x", "Edit(x)"),
            ("a/x", "a/x", "Edit(a/x)"),
            ("a/b/x", "b/b/x", "Edit(b/x)"),
            ("i/x", "w/x", "Edit(x)"),
            ("a/my file\t", "b/my file\t", "Edit(my file)"),
            ("x\t2024-01-02 03:04:05 +0100", "x  2024-01-02 03:04:06", "Edit(x)"),
            (r#""a/caf\303\251 1""#, r#""b/caf\303\251 1""#, "Edit(café 1)"),
            ("/dev/null", "b/x", "Create(x)"),
            ("x\t1970-01-01 00:00:00.000 +0000", "x", "Create(x)"),
            ("a/x", "/dev/null", "Delete(x)"),
            ("a/x", "b/y", "EditOrRename(x, y)"),
        ] {
            assert_eq!(
                outline(&format!("--- {old}\n+++ {new}\n@@\n+1\n")),
                format!("{expected}+1|")
            );
        }
    }

    #[test]
    fn git_headers_need_no_hunks() {
        let patch = "diff --git a/a b b/c d\nsimilarity index 100%\nrename from a b\nrename to c d\n\
            diff --git a/e f b/e f\nnew file mode 100755\nindex 0000000..e69de29\n\
            diff --git a/g b/h\ncopy from g\ncopy to h\n\
            diff --git a/i b/i\nold mode 100644\nnew mode 100755\n\
            diff --git a/j b/j\ndeleted file mode 100644\n--- a/k\n+++ b/k\n@@\n-1\n";
        assert_eq!(
            outline(patch),
            "Rename(a b, c d) Create(e f) Copy(g, h) Edit(i) Delete(j) Edit(k)-1|"
        );
    }

    #[test]
    fn a_hunk_ends_at_the_next_header_whatever_it_counts() {
        for (patch, expected) in [
            (
                "--- x\n+++ x\n@@ -1,9 +1 @@\n 1\n\n-2\n\n--- y\n+++ y\n@@\n+3",
                "Edit(x) 1| |-2| Edit(y)+3|",
            ),
            ("So:\n```diff\n--- x\n+++ x\n-1\n ```\n```\n- done\n", "Edit(x)-1| ```|"),
            ("--- x\r\n+++ x\r\n@@\r\n-1\r\n+2\r\n", "Edit(x)-1|+2|"),
            ("--- x\n+++ x\n@@\n--- sql\n+++ i\n z\n", "Edit(x)--- sql|+++ i| z|"),
            ("--- x\n+++ x\n@@\nfn f\n-1\nThat is all.\n", "Edit(x) fn f|-1|"),
            ("--- x\n+++ x\n@@\n-1\n-- \n2.43.0\n", "Edit(x)-1|"),
            ("--- /dev/null\n+++ x\n@@\n+1\n\n+2\n\n", "Create(x)+1|+|+2|"),
            (
                "*** Begin Patch\n*** Add File: x\n+1\n*** Delete File: y\n*** Update File: z\n\
                 *** Move to: w\n@@ fn f\n-2\n*** End of File\n*** End Patch\n",
                "Create(x)+1| Delete(y) Rename(z, w)-2|",
            ),
        ] {
            assert_eq!(outline(patch), expected);
        }
    }

    #[test]
    fn nothing_that_looks_like_a_change_is_dropped() {
        for (patch, expected) in [
            ("", Malformed::NoFile),
            ("@@\n-1\n", Malformed::NoFile),
            ("--- x\n+++ x\n@@\n 1\n", Malformed::NoChange("x".into())),
            ("--- /dev/null\n+++ x\n@@\n+1\n2\n", Malformed::NotAdded(5)),
            ("```\n--- x\n+++ x\n@@\n-1\n```\n+2\n```\n", Malformed::Stray(7)),
            ("diff --git a/x b/x\nBinary files a/x and b/x differ\n", Malformed::NotText(2)),
            ("diff --git a/x b/x\nnew file mode 120000\n", Malformed::NotText(2)),
        ] {
            assert_eq!(parse(patch), Err(expected), "{patch}");
        }
    }
}
