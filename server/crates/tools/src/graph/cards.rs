//! Short cards for the symbols and files that a prompt mentions, which save the model a search.
//!
//! Only words that look like code are looked up, so plain talk never waits for the graph.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use cowrite_agent::Site;
use cowrite_graph::Graph;
use cowrite_workspace::{WorkspacePath, Zone};

use super::Graphs;

const MAX_LOOKUPS: usize = 24;
const MAX_CARDS: usize = 5;
/// A build that takes longer goes on in the background, and this prompt goes without.
const READY_WITHIN: Duration = Duration::from_secs(2);
/// A plain word beside one of these is probably a name: "the total method", "who calls total".
const CUES: [&str; 14] = [
    "call",
    "callers",
    "calls",
    "class",
    "enum",
    "explain",
    "function",
    "interface",
    "method",
    "rename",
    "struct",
    "trait",
    "type",
    "uses",
];

pub(super) async fn for_prompt(
    graphs: &Graphs,
    words: &str,
    mentioned: &[WorkspacePath],
    site: Site<'_>,
) -> Option<String> {
    let (paths, symbols): (Vec<_>, Vec<_>) =
        candidates(words).into_iter().partition(|word| Graph::supports(Path::new(word)));
    let named = paths.iter().filter_map(|path| site.workspace.project().resolve(path).ok());
    let mut seen = HashSet::new();
    let files: Vec<_> = (mentioned.iter().cloned().chain(named))
        .filter(|file| file.zone() != Zone::Outside && Graph::supports(file.resolved()))
        .map(|file| file.resolved().to_owned())
        .filter(|file| seen.insert(file.clone()))
        .collect();
    if files.is_empty() && symbols.is_empty() {
        return None;
    }
    let cards = graphs.consult(site, move |indexed| {
        let report = indexed.report(None);
        let of_symbols = symbols.iter().filter_map(|symbol| report.symbol_card(symbol));
        let of_files = files.iter().filter_map(|file| report.file_card(file));
        let cards: Vec<_> = of_symbols.chain(of_files).take(MAX_CARDS).collect();
        (!cards.is_empty()).then(|| [cards, report.graph.limits()].concat().join("\n"))
    });
    let cards = tokio::time::timeout(READY_WITHIN, cards).await.ok()?.ok()??;
    Some(format!("<graph>\n{cards}\n</graph>"))
}

fn candidates(text: &str) -> Vec<String> {
    let words: Vec<_> = text.split_whitespace().collect();
    let bare = |index: usize| words[index].trim_matches(|c: char| !c.is_alphanumeric() && c != '_');
    let is_cue = |index: Option<usize>| {
        let word = index.filter(|&index| index < words.len()).map(bare);
        word.is_some_and(|word| CUES.iter().any(|cue| cue.eq_ignore_ascii_case(word)))
    };
    let mut seen = HashSet::new();
    let names = (0..words.len()).filter_map(|index| {
        let (word, previous) = (words[index], index.checked_sub(1));
        let name = bare(index).split(['(', '`', '\'', '<']).next()?;
        let starts_sentence =
            previous.is_none_or(|previous| words[previous].ends_with(['.', '?', '!', ':']));
        let is_code = word.contains('`')
            || word.contains(&format!("{name}("))
            || name.contains(['_', '.', ':', '#'])
            || name.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase);
        let is_cued = !is_cue(Some(index)) && (is_cue(previous) || is_cue(Some(index + 1)));
        (name.len() > 1 && (is_code || is_cued) && seen.insert(name)).then(|| name.to_owned())
    });
    names.take(MAX_LOOKUPS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_look_like_code_are_looked_up() {
        for (text, expected) in [
            ("Hi. Please add a total, as I said", ""),
            ("Fix `add`, with_tax and pay(x) in src/cart.py.", "add with_tax pay src/cart.py"),
            ("Why is Cart's Cart.total slow? See parseArgs", "Cart Cart.total parseArgs"),
            ("who calls total?", "who total"),
        ] {
            assert_eq!(candidates(text).join(" "), expected, "{text}");
        }
    }
}
