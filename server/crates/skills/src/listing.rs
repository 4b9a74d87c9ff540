//! How the model learns which skills there are: a list within a budget, and a search.

use std::cmp::Reverse;

use serde_json::Value;

use crate::Skill;

/// As sent, in JSON. With its heading and the tool's own spec, skills take under 4,000 bytes.
const BUDGET: usize = 3_300;
/// Less than this of a description says nothing.
const SHORTEST: usize = 48;
const MAX_MATCHES: usize = 10;

/// Descriptions shrink until all fit. Then they go, and last the names that find no room.
pub fn overview(skills: &[Skill]) -> String {
    let fits = |text: &String| Value::from(text.as_str()).to_string().len() <= BUDGET;
    let limits = [1_024, 512, 384, 256, 192, 128, 96, 64, SHORTEST];
    if let Some(text) = limits.into_iter().map(|limit| lines(skills, limit)).find(fits) {
        return text;
    }
    let mut used = 0;
    let names = skills.iter().map(|skill| skill.name.as_str()).take_while(|name| {
        used += name.len() + 2;
        used <= BUDGET
    });
    let names: Vec<_> = names.collect();
    let rest = match skills.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{}{rest}. Search with `query` to learn what they do.", names.join(", "))
}

/// The best matches, a line each. A word counts for more in a name, and the rarer it is.
pub fn search(skills: &[Skill], query: &str) -> Option<String> {
    let query = query.trim().to_lowercase();
    let texts: Vec<_> = skills
        .iter()
        .map(|one| (one.name.to_lowercase(), one.description.to_lowercase()))
        .collect();
    let mut scores: Vec<_> =
        texts.iter().map(|(name, _)| usize::from(*name == query) << 20).collect();
    for word in query.split(|one: char| !one.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        let weight = |(name, about): &(String, String)| {
            2 * usize::from(name.contains(stem)) + usize::from(about.contains(stem))
        };
        let holders = texts.iter().filter(|text| weight(text) > 0).count().max(1);
        for (score, text) in scores.iter_mut().zip(&texts) {
            *score += weight(text) * (1 + 1_000 / holders);
        }
    }
    let mut found: Vec<_> = skills.iter().zip(scores).filter(|(_, score)| *score > 0).collect();
    found.sort_by_key(|(_, score)| Reverse(*score));
    let mut text = lines(found.iter().take(MAX_MATCHES).map(|(skill, _)| *skill), usize::MAX);
    if found.len() > MAX_MATCHES {
        text += &format!("\n[The best {MAX_MATCHES} of {}. Other words find others.]", found.len());
    }
    (!found.is_empty()).then_some(text)
}

/// At most `limit` bytes and an ellipsis, cut at a word.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(limit)];
    format!(
        "{}…",
        start.rfind(' ').filter(|end| *end > limit / 2).map_or(start, |end| &start[..end])
    )
}

fn lines<'a>(skills: impl IntoIterator<Item = &'a Skill>, limit: usize) -> String {
    let line =
        |skill: &Skill| format!("- {}: {}", skill.name, shortened(&skill.description, limit));
    skills.into_iter().map(line).collect::<Vec<_>>().join("\n")
}
