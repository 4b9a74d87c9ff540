//! The bundled facts about hosted models, in `catalogue.txt`, whose head describes its columns.
//!
//! Nothing is parsed ahead of need: a look-up reads one provider's section.

use cowrite_config::DialectName;

use crate::builtin::Builtin;
use crate::info::EFFORT_SCALE;
use crate::{ModelInfo, Price};

const TEXT: &str = include_str!("catalogue.txt");

/// The provider's default comes first.
pub(crate) fn models(provider: &str) -> impl Iterator<Item = ModelInfo> + use<> {
    let dialect = Builtin::named(provider).map(|builtin| builtin.dialect);
    rows(provider).filter_map(move |row| parse(row, dialect?))
}

fn rows(provider: &str) -> impl Iterator<Item = &'static str> + use<> {
    let section = TEXT.split_once(&format!("\n[{provider}]")).map_or("", |(_, rest)| rest);
    section.lines().skip(1).take_while(|line| !line.is_empty())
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
