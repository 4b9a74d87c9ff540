//! The bundled facts about hosted models, in `catalogue.txt`, whose head describes its columns.
//!
//! Nothing is parsed ahead of need: a look-up reads one provider's section.

use std::sync::LazyLock;

use cowrite_config::{DialectName, EFFORT_SCALE};

use crate::builtin::Builtin;
use crate::{ModelInfo, Price};

/// Each provider with its rows.
static SECTIONS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    include_str!("catalogue.txt").split('[').filter_map(|text| text.split_once(']')).collect()
});

/// The provider's default comes first.
pub(crate) fn models(provider: &str) -> impl Iterator<Item = ModelInfo> + use<> {
    let dialect = Builtin::named(provider).map(|builtin| builtin.dialect);
    rows(provider).filter_map(move |row| parse(row, dialect?))
}

/// Facts for any id: its own row, or that of the same model under another name or from its maker.
pub(crate) fn describe(provider: &str, id: &str, usual: DialectName) -> ModelInfo {
    if let Some(info) = find(provider, id, usual) {
        return info;
    }
    let dialect = guess_dialect(provider, id).unwrap_or(usual);
    let name = without_date(id);
    let relative = match provider {
        // `us.anthropic.…` is the model of `global.anthropic.…`, at a price of its own.
        "bedrock" => [Some(id), id.split_once('.').map(|(_region, rest)| rest)]
            .into_iter()
            .find_map(|rest| find(provider, &format!("global.{}", rest?), usual))
            .map(|info| ModelInfo { price: None, ..info }),
        _ => find(provider, name, usual),
    };
    let of_maker = || {
        let makers = [("claude-", "anthropic"), ("gpt-", "openai"), ("gemini-", "gemini")];
        let (_, maker) = makers.iter().find(|(family, _)| name.starts_with(family))?;
        Some(ModelInfo { price: None, ..find(maker, name, usual)? })
    };
    match relative.or_else(of_maker) {
        Some(info) => ModelInfo { id: id.into(), name: id.into(), dialect, ..info },
        None => ModelInfo::assumed(id, dialect),
    }
}

/// For the providers that serve each maker's models in that maker's dialect.
fn guess_dialect(provider: &str, id: &str) -> Option<DialectName> {
    match (provider, id.split('-').next()?) {
        ("vertex" | "opencode-zen", "claude") => Some(DialectName::Anthropic),
        ("opencode-zen", "gpt" | "grok") => Some(DialectName::OpenaiResponses),
        ("opencode-zen", "gemini") => Some(DialectName::Gemini),
        _ => None,
    }
}

/// Drops the `-20251001`, `-2025-10-01` or `@20251001` that names a snapshot.
fn without_date(id: &str) -> &str {
    let is_date = |rest: &str| {
        rest.len() >= 6 && rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    let dated = id.split_once("-20").filter(|(_, rest)| is_date(rest));
    dated.or(id.split_once('@')).map_or(id, |(name, _)| name)
}

fn find(provider: &str, id: &str, usual: DialectName) -> Option<ModelInfo> {
    let is_its = |row: &&str| row.strip_prefix(id).is_some_and(|rest| rest.starts_with('|'));
    parse(rows(provider).find(is_its)?, usual)
}

fn rows(provider: &str) -> impl Iterator<Item = &'static str> + use<> {
    let section = SECTIONS.iter().find(|(name, _)| *name == provider);
    section.map_or("", |(_, rows)| rows).lines().filter(|line| !line.is_empty())
}

fn parse(row: &str, usual: DialectName) -> Option<ModelInfo> {
    let mut cells = row.split('|');
    let mut cell = || cells.next();
    let (id, name, window, output) = (cell()?, cell()?, cell()?, cell()?);
    let (abilities, efforts, price) = (cell()?, cell()?, cell()?);
    let dialect = match cell() {
        None => usual,
        Some("chat") => DialectName::OpenaiChat,
        Some("responses") => DialectName::OpenaiResponses,
        Some("anthropic") => DialectName::Anthropic,
        Some("gemini") => DialectName::Gemini,
        Some(_) => return None,
    };
    let level = |digit: char| Some((*EFFORT_SCALE.get(digit.to_digit(10)? as usize)?).to_owned());
    let dollars: Vec<f64> = price.split(' ').map_while(|amount| amount.parse().ok()).collect();
    Some(ModelInfo {
        id: id.into(),
        name: if name.is_empty() { id } else { name }.into(),
        dialect,
        context_window: window.parse().ok()?,
        is_window_known: true,
        max_output: output.parse().ok(),
        tools: true,
        images: abilities.contains('i'),
        reasoning: Some(abilities.contains('r')),
        efforts: efforts.chars().map(level).collect::<Option<_>>()?,
        price: match dollars[..] {
            [input, output, cache_read, cache_write] => {
                Some(Price { input, output, cache_read, cache_write })
            }
            _ => None,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_sound() {
        for (provider, _) in SECTIONS.iter() {
            let parsed: Vec<_> = models(provider).collect();
            assert_eq!(parsed.len(), rows(provider).count(), "{provider}");
            for model in parsed {
                assert!(model.max_output < Some(model.context_window), "{}", model.id);
                assert_eq!(describe(provider, &model.id, model.dialect), model);
            }
        }
    }

    #[test]
    fn a_model_is_known_under_its_other_names() {
        for (provider, id, window, has_price) in [
            ("anthropic", "claude-haiku-4-5-20251001", Some(200_000), true),
            ("vertex", "claude-haiku-4-5@20251001", Some(200_000), true),
            ("openai", "gpt-4o-2024-08-06", Some(128_000), true),
            ("bedrock", "eu.anthropic.claude-opus-5-5", Some(1_000_000), false),
            ("bedrock", "anthropic.claude-opus-5-5", Some(1_000_000), false),
            ("azure", "gpt-6.2-sol", Some(272_000), false),
            ("groq", "openai/gpt-oss", None, false),
            ("mine", "gpt-oss-20b", None, false),
        ] {
            let info = describe(provider, id, DialectName::OpenaiChat);
            assert_eq!(info.is_window_known.then_some(info.context_window), window, "{id}");
            assert_eq!((info.id.as_str(), info.price.is_some()), (id, has_price));
        }
    }
}
