//! Recognises credentials in a note, by their shape or by the words before them.

use std::sync::LazyLock;

use regex::Regex;

static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        -----BEGIN[\ A-Z]*PRIVATE\ KEY
        | \b(?: sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xai-|gsk_|AIza )[\w-]{16,}
        | \b(?: hf_|npm_ )[A-Za-z0-9]{30,}
        | \b(?: AKIA|ASIA )[A-Z0-9]{16}\b
        | \beyJ[\w-]{8,}\.[\w-]{8,}\.
        | ://[^\s/:@]*:[^\s/@$<{][^\s/@]*@
        | hooks\.slack\.com/services/\w+/";
    Regex::new(pattern).expect("the pattern is valid")
});

static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?ix)
        (?: (?<label> pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[\ _-]?key )
            ["'`]? (?: \s*(?<sign>[:=])\s* | (?:\ (?:for|of|to)(?:\ \S+){1,4}?)?\ is:?\s+ | \s+ )
          | \bbearer\s+ )
        (?<quote>["'`])? (?<value> [^\s"'`]{6,} )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) fn holds_secret(note: &str) -> bool {
    cowrite_secrets::redact::finds_key(note)
        || SHAPE.is_match(note)
        || LABELLED.captures_iter(note).any(|found| {
            let value = found["value"].trim_end_matches(['.', ',', ';', ')']);
            let is_password = found
                .name("label")
                .is_some_and(|it| it.as_str().to_lowercase().starts_with("pass"));
            let sign = found.name("sign").map(|sign| sign.as_str());
            let is_given = sign == Some("=")
                || is_password && (sign.is_some() || found.name("quote").is_some());
            !is_reference(value) && (is_given || value.contains(|c: char| c.is_ascii_digit()))
        })
}

/// Whether it only says where the secret is: in a variable or a file.
fn is_reference(value: &str) -> bool {
    let is_variable = value.contains('_')
        && value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    is_variable || value.starts_with(['$', '<', '{', '~', '.', '/'])
}
