//! Random lines, read by this parser and then by bash, which must run the same commands with the
//! same words. The only command there is prints its arguments.

use std::process::{Command, Stdio};

use super::{CommandLine, Node};

/// No piece redirects, and none spells the name of a builtin.
const PIECES: [&str; 40] = [
    " ", " ", " ", "\t", "a", "b", "é", "'", "'", "\"", "\"", "\\", "\\", "\\\n", "$", "$'", "{",
    "{", "}", "}", ",", ",", "..", "#", "=", ":", "!", "]", "-", "''", "\"\"", "{a,b}", "\\n",
    "; p ", " && p ", "\np ", "; { p ", "; }", "; ( p ", ")",
];

/// What the line prints. `None` if only bash can know.
fn expected(node: &Node) -> Option<String> {
    match node {
        Node::Command { assignments, words, redirects } => {
            let (program, arguments) = words.split_first()?;
            let is_plain = assignments.is_empty() && redirects.is_empty() && program.text == "p";
            // The parser leaves an exit status as it was written.
            let is_known = words.iter().all(|word| word.is_literal() && !word.text.contains("$?"));
            let printed: String =
                arguments.iter().flat_map(|word| [&*word.text, "\u{1}"]).collect();
            (is_plain && is_known).then(|| printed + "\u{2}")
        }
        Node::Sequence(nodes) => nodes.iter().map(expected).collect(),
        Node::Chain(first, rest) => {
            [&**first].into_iter().chain(rest.iter().map(|(_, node)| node)).map(expected).collect()
        }
        Node::Subshell(node) => expected(node),
        _ => None,
    }
}

#[test]
fn bash_reads_the_same_commands_and_words() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, runs): (u64, u64) =
        (number("COWRITE_TEST_SEED", 0), number("COWRITE_TEST_RUNS", 3000));
    let cases = (first..first + runs).filter_map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut line = String::from("p ");
        line.extend((0..random.usize(1..12)).map(|_| PIECES[random.usize(..PIECES.len())]));
        Some((seed, expected(&CommandLine::bash(&line).tree.ok()?)?, line))
    });
    let cases: Vec<_> = cases.collect();
    assert!(cases.len() as u64 >= runs / 10, "only {} lines could be compared", cases.len());

    let folder = tempfile::tempdir().unwrap();
    let script = r#"PATH=; p() { for word; do printf '%s\1' "$word"; done; printf '\2'; }
        for line; do eval "$line"; printf '\3'; done"#;
    for cases in cases.chunks(1000) {
        let mut bash = Command::new("bash");
        bash.args(["--norc", "-c", script, "bash"]).args(cases.iter().map(|case| &case.2));
        let output = bash.current_dir(folder.path()).stdin(Stdio::null()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let mut printed = printed.split('\u{3}');
        for (seed, expected, line) in cases {
            assert_eq!(printed.next(), Some(expected.as_str()), "seed {seed}: {line:?}");
        }
    }
}
