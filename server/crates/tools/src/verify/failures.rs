//! Which failures in a command's output an earlier run did not have.
//!
//! No tool's format is parsed. A failure is a line that reads like one, and two are the same if
//! they differ only in what moves between runs: line numbers, times, addresses, temporary names.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// How many lines after a failure are shown with it.
const MAX_DETAIL: usize = 8;

struct Patterns {
    failure: Regex,
    /// Passing tests, quoted source and progress, whatever words they hold.
    harmless: Regex,
    /// "3 failed", "failures=3".
    tally: Regex,
    varying: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    let pattern = |text| RegexBuilder::new(text).case_insensitive(true).build();
    Ok(Patterns {
        failure: pattern(
            r"(error|exception)\b|\b(fail(s|ed|ure)?|panic(ked)?|fatal|warning|not ok|undefined)\b|[✕✗✖×●]|^\s*\d+\) |^E\s|^\S+\.\w+(:\d+(:\d+)?:|\(\d+,\d+\))",
        )?,
        harmless: pattern(
            r"\.\.\. (ok|ignored|skipped)|^\s*(ok\s|pass|--- pass|=== run|[✓✔√]|compiling\s|checking\s|-->|# subtest)|\spassed\s+\[|^\s*>?\s*\d*\s*\|",
        )?,
        tally: pattern(
            r"(?:^|\s|\()(\d+) (?:previous )?(?:tests? |targets? )?(?:failed|failing|failures?|errors?|problems?)\b|\b(?:fail|failed|failures|errors)[:= ]\s*(\d+)(?:$|[,;)])",
        )?,
        varying: pattern(
            r"\b0x[0-9a-f]+|\b[0-9a-f]{12,}\b|tmp\w{6,}|\b\d[\d.]*\s?(ms|µs|s|m)?|[\s=_-]{2,}|\s",
        )?,
    })
});

struct Failure {
    /// Its line, with the file that a line next to it names.
    identity: String,
    text: String,
}

/// The failures of `after` that `before` lacks, each with its details.
pub(super) fn new_in(after: &str, before: &str) -> Vec<String> {
    let Ok(patterns) = &*PATTERNS else { return vec![after.into()] };
    let (mut new, mut old) = (patterns.failures(after), patterns.failures(before));
    // Exact matches go first, so that of two alike it is the one at a new place that remains.
    cancel_out(&mut new, &mut old, str::to_owned);
    cancel_out(&mut new, &mut old, |identity| patterns.varying.replace_all(identity, "").into());
    let mut found: Vec<_> = new.into_iter().map(|failure| failure.text).collect();
    let ((count, line), (earlier, _)) =
        (patterns.highest_tally(after), patterns.highest_tally(before));
    if found.is_empty() && count > earlier {
        found.push(format!("{line}\n[Before, {earlier} failed.]"));
    }
    found
}

fn cancel_out(new: &mut Vec<Failure>, old: &mut Vec<Failure>, key: impl Fn(&str) -> String) {
    let mut unmatched = HashMap::<_, Vec<_>>::new();
    for failure in old.drain(..) {
        unmatched.entry(key(&failure.identity)).or_default().push(failure);
    }
    new.retain(|failure| unmatched.get_mut(&key(&failure.identity)).and_then(Vec::pop).is_none());
    old.extend(unmatched.into_values().flatten());
}

impl Patterns {
    fn is_failure(&self, line: &str) -> bool {
        self.failure.is_match(line) && !self.harmless.is_match(line) && !self.tally.is_match(line)
    }

    fn failures(&self, output: &str) -> Vec<Failure> {
        let lines: Vec<_> = output.lines().collect();
        let (mut failures, mut heading) = (Vec::new(), "");
        for (index, &line) in lines.iter().enumerate() {
            let is_indented = line.starts_with([' ', '\t']);
            if !is_indented {
                // ESLint and its like name a file once, above its indented findings.
                heading = if line.contains('.') && !line.contains(' ') { line } else { "" };
            }
            if !self.is_failure(line) {
                continue;
            }
            let heading = if is_indented { heading } else { "" };
            let rest = &lines[index + 1..];
            let place = rest.first().filter(|next| next.trim_start().starts_with("-->"));
            let details = (rest.iter().copied().take(MAX_DETAIL))
                .take_while(|next| !next.trim().is_empty() && !self.is_failure(next));
            let text: Vec<_> = [heading, line].into_iter().chain(details).collect();
            failures.push(Failure {
                identity: [heading, line, place.copied().unwrap_or_default()].concat(),
                text: text.join("\n").trim_start_matches('\n').into(),
            });
        }
        failures
    }

    fn highest_tally<'a>(&self, output: &'a str) -> (u64, &'a str) {
        let tallies = output.lines().map(|line| {
            let counts = self.tally.captures_iter(line).filter_map(|found| {
                found.get(1).or_else(|| found.get(2))?.as_str().parse::<u32>().ok()
            });
            (counts.map(u64::from).sum::<u64>(), line)
        });
        tallies.max().unwrap_or_default()
    }
}
