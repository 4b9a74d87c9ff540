//! A definition's header on one line, the same however it is laid out or commented.

const MAX_SIGNATURE_BYTES: usize = 240;

pub(crate) fn of(header: &str) -> String {
    let mut signature = String::new();
    for line in header.lines() {
        for word in line.split_whitespace() {
            if starts_comment(word, &signature) {
                break;
            }
            if signature.len() + word.len() > MAX_SIGNATURE_BYTES {
                return signature + "…";
            }
            if word.starts_with(')') && signature.ends_with(',') {
                signature.pop();
            } else if !(signature.is_empty() || signature.ends_with('(') || word.starts_with(')')) {
                signature.push(' ');
            }
            signature.push_str(word);
        }
    }
    signature.truncate(signature.trim_end_matches([':', ';', '=', ' ']).len());
    signature
}

/// `#` also starts attributes, directives and private names, but not after a colon.
fn starts_comment(word: &str, before: &str) -> bool {
    word.starts_with("//") || word == "#" || word.starts_with('#') && before.ends_with(':')
}

#[cfg(test)]
mod tests {
    #[test]
    fn layout_and_comments_do_not_count() {
        for (header, expected) in [
            ("def f(\n    a,  # first\n    b,\n):  #why\n    # more\n    ", "def f(a, b)"),
            ("fn f(\n    // first\n    #[cfg(x)] a: A,\n) -> B ", "fn f(#[cfg(x)] a: A) -> B"),
            ("static #count(url = 'http://x') ", "static #count(url = 'http://x')"),
        ] {
            assert_eq!(super::of(header), expected);
        }
    }
}
