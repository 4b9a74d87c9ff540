//! The user's own theme: a file of styles, laid over a built-in theme.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use cowrite_config::{ConfigError, Dirs};
use cowrite_secrets::harmless;
use ratatui::style::{Color, Modifier, Style};
use toml_edit::Document;

use super::Theme;

const BUILT_IN: &str = "dark, light or high-contrast";

pub(super) fn load(name: &str, dirs: &Dirs) -> Result<Theme, ConfigError> {
    let path = dirs.config().join("themes").join(format!("{name}.toml"));
    match fs::read_to_string(&path) {
        Ok(text) => parse(&path, &text),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Err(unknown(name, &path, dirs)),
        Err(cause) => Err(ConfigError::Unreadable { path, cause }),
    }
}

/// The fault is in the settings, so the error names their line.
fn unknown(name: &str, missing: &Path, dirs: &Dirs) -> ConfigError {
    let path = dirs.config_file();
    let text = fs::read_to_string(&path).unwrap_or_default();
    let document = Document::parse(text.as_str()).ok();
    let span = document.and_then(|document| document.get("terminal")?.get("theme")?.span());
    let problem = format!(
        "`terminal.theme`: `{name}` is not {BUILT_IN}, and there is no {}",
        missing.display()
    );
    invalid(&path, &text, span, &problem)
}

fn parse(path: &Path, text: &str) -> Result<Theme, ConfigError> {
    let document = Document::parse(text)
        .map_err(|error| invalid(path, text, error.span(), error.message().trim()))?;
    let mut theme = match document.get("base") {
        Some(base) => base.as_str().and_then(Theme::built_in).ok_or_else(|| {
            invalid(path, text, base.span(), &format!("`base`: expected {BUILT_IN}"))
        })?,
        None => Theme::for_background(),
    };
    for (key, value) in document.iter().filter(|(key, _)| *key != "base") {
        let words = value.as_str().ok_or("expected a string, such as \"bold cyan\"");
        let change = words.map_err(String::from).and_then(|words| set(&mut theme, key, words));
        let span = document.key(key).and_then(|key| key.span());
        change.map_err(|problem| invalid(path, text, span, &format!("`{key}`: {problem}")))?;
    }
    Ok(theme)
}

fn set(theme: &mut Theme, key: &str, words: &str) -> Result<(), String> {
    let mut parts = [
        ("text", &mut theme.text),
        ("dim", &mut theme.dim),
        ("accent", &mut theme.accent),
        ("prompt", &mut theme.prompt),
        ("code", &mut theme.code),
        ("heading", &mut theme.heading),
        ("link", &mut theme.link),
        ("added", &mut theme.added),
        ("removed", &mut theme.removed),
        ("error", &mut theme.error),
        ("warning", &mut theme.warning),
        ("success", &mut theme.success),
        ("selected", &mut theme.selected),
        ("keyword", &mut theme.keyword),
        ("string", &mut theme.string),
        ("number", &mut theme.number),
        ("comment", &mut theme.comment),
        ("function", &mut theme.function),
        ("type", &mut theme.type_name),
    ];
    let Some((_, part)) = parts.iter_mut().find(|(name, _)| *name == key) else {
        return Err(format!("expected one of base, {}", parts.map(|(name, _)| name).join(", ")));
    };
    **part = style(words)?;
    Ok(())
}

/// Reads the likes of `bold #ff8800 on black`.
fn style(words: &str) -> Result<Style, String> {
    let mut style = Style::new();
    let mut words = words.split_whitespace();
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().ok_or("`on` needs a colour after it")?)?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

fn colour(word: &str) -> Result<Color, String> {
    word.parse().map_err(|_| {
        format!("`{word}` is not a colour's name, a number up to 255, or of the form #rrggbb")
    })
}

fn invalid(path: &Path, text: &str, span: Option<Range<usize>>, problem: &str) -> ConfigError {
    let before = text.bytes().take(span.map_or(0, |span| span.start));
    let line = 1 + before.filter(|&byte| byte == b'\n').count();
    ConfigError::Invalid { path: path.to_owned(), line, problem: harmless(problem).into_owned() }
}
