//! Repairs JSON that escapes half of a surrogate pair, which the grammar allows and no Rust string
//! can hold. Programs that keep text as UTF-16 write one when they cut a character in two.

use std::borrow::Cow;

const ESCAPE_LEN: usize = r"\u0000".len();
/// As wide in UTF-16 as the half that it stands for.
const REPLACEMENT: &str = r"\ufffd";

/// Puts U+FFFD in place of each half that stands alone.
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    rewrite_halves(json, |_, _| REPLACEMENT.into())
}

/// Repairs the events of one stream, where a string may go on in a later event.
#[derive(Default)]
pub struct SplitPairs {
    first_half: Option<u16>,
}

impl SplitPairs {
    /// A first half that ends a string is taken out, and put before the second half that starts a
    /// later one. Any other half becomes U+FFFD.
    pub fn join<'a>(&mut self, json: &'a str) -> Cow<'a, str> {
        // An event can carry the same text in two fields, and both need the half.
        let (earlier, mut is_used, mut held) = (self.first_half, false, None);
        let joined = rewrite_halves(json, |at, half| match (half, earlier) {
            (0xD800..=0xDBFF, _) if json[at + ESCAPE_LEN..].starts_with('"') => {
                held = Some(half);
                String::new()
            }
            (0xDC00..=0xDFFF, Some(first)) if json[..at].ends_with('"') => {
                is_used = true;
                format!(r"\u{first:x}\u{half:x}")
            }
            _ => REPLACEMENT.into(),
        });
        self.first_half = held.or(earlier.filter(|_| !is_used));
        joined
    }
}

/// `rewrite` is given the offset and the value of each escape that lacks its other half.
fn rewrite_halves(json: &str, mut rewrite: impl FnMut(usize, u16) -> String) -> Cow<'_, str> {
    let unit_at = |at: usize| {
        u16::from_str_radix(json.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?, 16).ok()
    };
    let (mut repaired, mut copied, mut read) = (String::new(), 0, 0);
    for (at, _) in json.match_indices('\\') {
        if at < read {
            continue;
        }
        read = match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE_LEN,
            (Some(half @ 0xD800..=0xDFFF), _) => {
                repaired.extend([&json[copied..at], &rewrite(at, half)]);
                copied = at + ESCAPE_LEN;
                copied
            }
            _ => at + r"\\".len(),
        };
    }
    if copied == 0 { json.into() } else { (repaired + &json[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_halves_that_stand_alone_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r#""\é \ud83d\ud83d\uDE00 \ude00 \\ud83d \ud8"#),
            r#""\é \ufffd\ud83d\uDE00 \ufffd \\ud83d \ud8"#
        );
    }

    #[test]
    fn a_half_waits_for_the_other_and_serves_one_event() {
        let mut pairs = SplitPairs::default();
        for (event, joined) in [
            (r#"["a\ud83d","a\ud83d"]"#, r#"["a","a"]"#),
            (r#"{"type":"ping"}"#, r#"{"type":"ping"}"#),
            (r#"["\ude00\ud83e","\ude00\ud83e"]"#, r#"["\ud83d\ude00","\ud83d\ude00"]"#),
            (r#""\udd80 \udd80""#, r#""\ud83e\udd80 \ufffd""#),
            (r#""\udd80""#, r#""\ufffd""#),
        ] {
            assert_eq!(pairs.join(event), joined);
        }
    }
}
