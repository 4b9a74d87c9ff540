//! Reads the findings out of a review. The model counts them too, so that none is missed unnoticed.

use cowrite_protocol::run::{ReviewFinding, ReviewSeverity};

pub(super) const FORM: &str = "A program reads your answer. Put each finding on one line, exactly \
    as: `path:line` (high): text. The severity is high, medium or low. End with the line \
    `Findings: N`, where N is their number.";

const SEVERITIES: [(&str, ReviewSeverity); 3] = [
    ("(high)", ReviewSeverity::High),
    ("(medium)", ReviewSeverity::Medium),
    ("(low)", ReviewSeverity::Low),
];
const MARKUP: [char; 3] = ['`', '*', ' '];

/// None unless they are as many as the model says.
pub(super) fn read(review: &str) -> Option<Vec<ReviewFinding>> {
    let findings: Vec<_> = review.lines().filter_map(finding).collect();
    (review.lines().rev().find_map(count)? == findings.len()).then_some(findings)
}

fn count(line: &str) -> Option<usize> {
    match line.to_ascii_lowercase().replace(MARKUP, "").trim_end_matches('.') {
        "nofindings" => Some(0),
        line => line.strip_prefix("findings:")?.parse().ok(),
    }
}

fn finding(text: &str) -> Option<ReviewFinding> {
    let lower = text.to_ascii_lowercase();
    let marks =
        SEVERITIES.iter().filter_map(|(mark, it)| Some((lower.find(mark)?, mark.len(), *it)));
    let (start, length, severity) = marks.min()?;
    let (path, lines) = without_bullet(&text[..start]).trim_matches(MARKUP).rsplit_once(':')?;
    let line = lines.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
    let message = text[start + length..].trim_start_matches(['*', ':', ' ']).trim_end();
    Some(ReviewFinding { path: path.into(), line, severity, message: message.into() })
}

fn without_bullet(text: &str) -> &str {
    let is_bullet = |word: &str| word.chars().all(|it| it.is_ascii_digit() || "-*#.)".contains(it));
    let split = text.trim_start().split_once(' ');
    split.filter(|(word, _)| is_bullet(word)).map_or(text, |(_, rest)| rest)
}
