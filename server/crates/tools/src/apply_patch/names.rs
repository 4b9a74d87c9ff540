//! File names in a diff's headers: quoted or not, with a timestamp or not, prefixed or not.

/// The name after `---` or `+++`, or `None` for the side on which the file is absent.
pub(super) fn side(header: &str) -> Option<String> {
    let header = header.trim_start();
    let (name, stamp) = unquote(header).unwrap_or_else(|| {
        let end = header.find('\t').or_else(|| timestamp_start(header)).unwrap_or(header.len());
        (header[..end].trim_end().into(), &header[end..])
    });
    // `diff -N` dates an absent file at the epoch.
    let is_absent = ["/dev/null", "dev/null", "a/dev/null", "b/dev/null"].contains(&&*name)
        || stamp.trim_start().starts_with("1970-01-01 00:00:00");
    (!is_absent).then_some(name)
}

/// A name that fills the rest of its line.
pub(super) fn whole(text: &str) -> String {
    unquote(text.trim()).map_or_else(|| text.trim().into(), |(name, _)| name)
}

/// The two names after `diff --git`. Either may hold spaces.
pub(super) fn pair(text: &str) -> Option<(String, String)> {
    if let Some((old, rest)) = unquote(text) {
        return Some((old, whole(rest)));
    }
    let split = |at: usize| (text[..at].to_owned(), whole(&text[at..]));
    // Two names that differ only in their prefix meet in the middle.
    let middle = Some(text.len() / 2).filter(|&at| text.as_bytes().get(at) == Some(&b' '));
    let halves = middle.map(split).map(|(old, new)| (old.trim_end().to_owned(), new));
    let same = halves.filter(|(old, new)| old.chars().skip(1).eq(new.chars().skip(1)));
    same.or_else(|| [" \"", " b/", " "].iter().find_map(|start| text.find(start)).map(split))
}

/// Drops git's `a/` and `b/`, unless they are more likely the names of real folders.
pub(super) fn unprefixed(old: Option<&str>, new: Option<&str>) -> (Option<String>, Option<String>) {
    fn strip<'a>(name: &'a str, prefixes: &[&str]) -> &'a str {
        prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
    }
    let (Some(old), Some(new)) = (old, new) else {
        return (
            old.map(|old| strip(old, &["a/"]).into()),
            new.map(|new| strip(new, &["b/"]).into()),
        );
    };
    // The others are those of git's `diff.mnemonicPrefix`.
    let (bare_old, bare_new) = (strip(old, &["a/", "c/", "i/"]), strip(new, &["b/", "i/", "w/"]));
    let (old, new) = match () {
        () if old == new || bare_new == old => (old, old),
        () if bare_old == new => (new, new),
        () if bare_old == bare_new => (bare_old, bare_new),
        () if old.starts_with("a/") && new.starts_with("b/") => (bare_old, bare_new),
        () => (old, new),
    };
    (Some(old.into()), Some(new.into()))
}

/// Where a date and time begin, in a header whose tab has become spaces.
fn timestamp_start(header: &str) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:00";
    let fits =
        |(byte, shape): (&u8, &u8)| byte == shape || (*shape == b'0' && byte.is_ascii_digit());
    header.as_bytes().windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))
}

/// Reads a leading name in C quotes, in which git writes other bytes than ASCII in octal.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut name, mut rest) = (Vec::new(), text.strip_prefix('"')?.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return None,
            [b'"', after @ ..] => {
                return Some((String::from_utf8(name).ok()?, &text[text.len() - after.len()..]));
            }
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), after)
            }
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', b'r', after @ ..] => (b'\r', after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        name.push(byte);
        rest = after;
    }
}
