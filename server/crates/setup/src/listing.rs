//! `cowrite models`: the models that can be used, as a table or as JSON.

use std::fmt;

use cowrite_config::Settings;
use cowrite_providers::{ModelInfo, Models, Providers};
use futures::future::join_all;
use serde::Serialize;

use crate::dialogue::printable;

#[derive(Serialize)]
pub struct Listing {
    models: Vec<Row>,
    /// Why a provider's models may be missing or out of date.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    name: String,
    provider: String,
    default: bool,
    context_window: Option<u64>,
    max_output: Option<u64>,
    tools: bool,
    images: bool,
    reasoning: Option<bool>,
    price: Option<Price>,
}

/// In US dollars for a million tokens.
#[derive(Serialize)]
struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl Listing {
    /// With `all`, also the catalogue's models for which there are no credentials.
    pub async fn gather(settings: &Settings, all: bool, part: &str) -> Self {
        let providers = Providers::new(settings);
        let in_use = providers.in_use();
        let asked = join_all(in_use.iter().map(|name| providers.reach(name))).await;
        let faults = asked.into_iter().filter_map(Result::err);
        let warnings = faults.map(|error| printable(&error.message)).collect();

        let (default, part) = (providers.default_id(), part.to_lowercase());
        let usable = |name: &String| in_use.contains(name) && !providers.lacks_credentials(name);
        let names = providers.statuses().into_iter().map(|status| status.name);
        let rows = |name: String| {
            let models = providers.models_of(&name).into_iter();
            models.map(|info| Row::new(name.clone(), info, default.as_deref())).collect::<Vec<_>>()
        };
        let models = (names.filter(|name| all || usable(name)).flat_map(rows))
            .filter(|row| row.id.to_lowercase().contains(&part))
            .collect();
        Self { models, warnings }
    }

    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }
}

impl Row {
    fn new(provider: String, info: ModelInfo, default: Option<&str>) -> Self {
        let id = format!("{provider}/{}", info.id);
        Self {
            default: default == Some(&id),
            id,
            name: info.name,
            provider,
            context_window: info.is_window_known.then_some(info.context_window),
            max_output: info.max_output,
            tools: info.tools,
            images: info.images,
            reasoning: info.reasoning,
            price: info.price.map(|it| Price {
                input: it.input,
                output: it.output,
                cache_read: it.cache_read,
                cache_write: it.cache_write,
            }),
        }
    }

    fn cells(&self) -> [String; 5] {
        let tokens = |count: Option<u64>| match count {
            None => "?".into(),
            Some(count @ ..1000) => count.to_string(),
            Some(count) => format!("{}k", count / 1000),
        };
        let abilities = [
            ("tools", self.tools),
            ("images", self.images),
            ("reasoning", self.reasoning == Some(true)),
        ];
        let abilities: Vec<_> = abilities.iter().filter(|it| it.1).map(|it| it.0).collect();
        [
            format!("{} {}", if self.default { '*' } else { ' ' }, printable(&self.id)),
            tokens(self.context_window),
            tokens(self.max_output),
            self.price
                .as_ref()
                .map_or("?".into(), |it| format!("{:.2}/{:.2}", it.input, it.output)),
            abilities.join(" "),
        ]
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = ["  MODEL", "WINDOW", "OUTPUT", "$/M IN/OUT", "ABILITIES"].map(String::from);
        let rows: Vec<_> =
            [heading].into_iter().chain(self.models.iter().map(Row::cells)).collect();
        let width = rows.iter().map(|[id, ..]| id.chars().count()).max().unwrap_or_default();
        rows.iter().try_for_each(|[id, window, output, price, abilities]| {
            let line = format!("{id:<width$}  {window:>6}  {output:>6}  {price:>12}  {abilities}");
            writeln!(out, "{}", line.trim_end())
        })
    }
}
