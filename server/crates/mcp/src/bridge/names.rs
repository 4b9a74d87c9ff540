//! Names of the form `mcp__SERVER__ITEM` that every dialect accepts.
//!
//! The server's part never holds `__` nor ends in `_`, so names of two servers cannot meet, and a
//! rule for `mcp__SERVER` covers that server alone.

use std::collections::BTreeSet;

const MOST_BYTES: usize = 64;
const SERVER_BYTES: usize = 28;
const DIGEST_BYTES: usize = "_00000000".len();

pub(super) fn is_mcp(name: &str) -> bool {
    name.starts_with("mcp__")
}

/// `mcp__SERVER` for each server.
pub(super) fn of_servers(servers: &[&str]) -> Vec<String> {
    let words = |name: &str| {
        let legal = legal(name);
        let words: Vec<_> = legal.split('_').filter(|word| !word.is_empty()).collect();
        if words.is_empty() { "server".into() } else { words.join("_") }
    };
    distinct(servers, SERVER_BYTES, words).iter().map(|name| format!("mcp__{name}")).collect()
}

/// The full name of each of one server's tools or prompts.
pub(super) fn of_items(prefix: &str, items: &[&str]) -> Vec<String> {
    let room = MOST_BYTES - prefix.len() - "__".len();
    distinct(items, room, legal).iter().map(|name| format!("{prefix}__{name}")).collect()
}

fn legal(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}

/// A name that needs no change keeps it. One that is too long, or would meet another, ends in a
/// digest of the original, so the order of the list decides nothing.
fn distinct(names: &[&str], room: usize, adapt: impl Fn(&str) -> String) -> Vec<String> {
    let adapted: Vec<_> = names.iter().map(|name| adapt(name)).collect();
    let mut taken = BTreeSet::new();
    let choose = |(original, plain): (&&str, &String)| {
        let is_own = original == plain || adapted.iter().filter(|it| *it == plain).count() == 1;
        if is_own && plain.len() <= room && taken.insert(plain.clone()) {
            return plain.clone();
        }
        let stem = plain[..plain.len().min(room - DIGEST_BYTES)].trim_end_matches('_');
        let mut digest = fnv(original);
        loop {
            let name = format!("{stem}_{digest:08x}");
            if !adapted.contains(&name) && taken.insert(name.clone()) {
                return name;
            }
            digest = digest.wrapping_add(1);
        }
    };
    names.iter().zip(&adapted).map(choose).collect()
}

/// Rules and grants store these names, so the digest must never change, as std's hashers may.
fn fnv(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_reach_into_the_names_of_another() {
        let names = of_servers(&["a__b", "a_b", "a_", "my docs", "文档"]);
        assert!(names[0].starts_with("mcp__a_b_"), "{names:?}");
        assert_eq!(names[1..], ["mcp__a_b", "mcp__a", "mcp__my_docs", "mcp__server"]);
    }

    #[test]
    fn the_order_of_a_list_decides_no_name() {
        let mut backwards = of_items("mcp__s", &["a_b", "a/b", "a.b"]);
        backwards.reverse();
        assert_eq!(of_items("mcp__s", &["a.b", "a/b", "a_b"]), backwards);
    }
}
