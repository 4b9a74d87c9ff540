//! `${VAR}` and `${VAR:-default}` in a server's settings. What is filled in is not read again.

use std::collections::BTreeMap;
use std::path::Path;

use cowrite_config::ServerSettings;

/// The project's root, as hooks, Claude Code, and VS Code and Cursor call it.
const ROOT_VARIABLES: [&str; 3] = ["COWRITE_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "workspaceFolder"];

/// The settings with every variable filled in, from `root` or this process's environment.
pub(crate) fn settings(
    raw: &ServerSettings,
    root: Option<&Path>,
) -> Result<ServerSettings, String> {
    let lookup = |name: &str| match root.filter(|_| ROOT_VARIABLES.contains(&name)) {
        Some(root) => Some(root.to_string_lossy().into_owned()),
        None => std::env::var(name).ok(),
    };
    let fill = |text: &String| expand(text, &lookup);
    let fill_values = |map: &BTreeMap<String, String>| {
        map.iter()
            .map(|(name, value)| Ok((name.clone(), fill(value)?)))
            .collect::<Result<_, String>>()
    };
    let cwd = raw.cwd.as_ref().map(|cwd| fill(&cwd.to_string_lossy().into_owned()));
    Ok(ServerSettings {
        command: raw.command.as_ref().map(fill).transpose()?,
        args: raw.args.iter().map(fill).collect::<Result<_, _>>()?,
        env: fill_values(&raw.env)?,
        cwd: cwd.transpose()?.map(Into::into),
        url: raw.url.as_ref().map(fill).transpose()?,
        headers: fill_values(&raw.headers)?,
        ..raw.clone()
    })
}

/// Other uses of `$` stay as they are, since an argument may be a script for a shell.
fn expand(mut text: &str, lookup: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut filled = String::new();
    while let Some((before, opened)) = text.split_once("${") {
        filled += before;
        let Some((name, default, after)) = reference(opened) else {
            filled += "${";
            text = opened;
            continue;
        };
        filled += &match (lookup(name), default) {
            (Some(value), _) if !value.is_empty() => value,
            (_, Some(default)) => expand(default, lookup)?,
            (Some(empty), None) => empty,
            (None, None) => {
                return Err(format!(
                    "the variable {name} is not set. Set it where the editor starts, or write \
                     `${{{name}:-default}}`"
                ));
            }
        };
        text = after;
    }
    Ok(filled + text)
}

/// Splits what follows a `${` into a name, its default, and the text after the matching `}`.
fn reference(opened: &str) -> Option<(&str, Option<&str>, &str)> {
    let mut depth = 1;
    let end = opened.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    let inside = &opened[..end];
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
    // As VS Code and Cursor write it.
    let name = name.strip_prefix("env:").unwrap_or(name);
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, default, &opened[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_filled_in_once() {
        let lookup = |name: &str| match name {
            "A" => Some("a".to_owned()),
            "EMPTY" => Some(String::new()),
            "AGAIN" => Some("${A}".to_owned()),
            _ => None,
        };
        for (text, filled) in [
            ("é${A}/${env:A}", "éa/a"),
            ("${A:-b} ${B:-b} ${EMPTY:-b} ${B:-}${EMPTY}", "a b b "),
            ("${B:-${A}/x}", "a/x"),
            ("${AGAIN}", "${A}"),
            ("$A ${1} ${} ${A%x} ${A", "$A ${1} ${} ${A%x} ${A"),
        ] {
            assert_eq!(expand(text, &lookup).unwrap(), filled);
        }
        assert!(expand("${B}", &lookup).unwrap_err().contains("B is not set"));
    }
}
