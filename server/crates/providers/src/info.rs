//! What is known of one model. Each source overrides the one before it: the bundled catalogue,
//! the provider's own list, the user's settings.

use std::num::NonZeroU64;

use cowrite_config::{DialectName, EFFORT_SCALE, ProviderSettings};
use serde::{Deserialize, Serialize};

use crate::Effort;
use crate::dialect::ListedModel;

const ASSUMED_CONTEXT_WINDOW: u64 = 128_000;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelInfo {
    pub id: String,
    pub name: String,
    pub dialect: DialectName,
    pub context_window: u64,
    /// Otherwise the window is a guess.
    pub is_window_known: bool,
    pub max_output: Option<u64>,
    pub tools: bool,
    pub images: bool,
    /// `None` if unknown.
    pub reasoning: Option<bool>,
    /// The vendor's names of its levels, from low to high. Empty if unknown.
    pub efforts: Vec<String>,
    pub price: Option<Price>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl ModelInfo {
    /// A model of which only the name is known is given the benefit of the doubt.
    pub fn assumed(id: &str, dialect: DialectName) -> Self {
        Self {
            id: id.into(),
            name: id.into(),
            dialect,
            context_window: ASSUMED_CONTEXT_WINDOW,
            is_window_known: false,
            max_output: None,
            tools: true,
            images: true,
            reasoning: None,
            efforts: Vec::new(),
            price: None,
        }
    }

    /// The model's nearest level, the higher of two that are as near. `None` if nothing should be
    /// sent: for the default effort, and to a model that does not reason.
    pub(crate) fn effort(&self, effort: Effort) -> Option<&str> {
        if effort == Effort::Default || self.reasoning == Some(false) {
            return None;
        }
        let rank = |level: &str| EFFORT_SCALE.iter().position(|known| *known == level);
        let wanted = rank(effort.id())?;
        // "none" turns reasoning off, which no effort asks for.
        let levels = self.efforts.iter().rev().filter(|level| *level != "none");
        let nearest = levels.min_by_key(|level| rank(level).map_or(9, |at| at.abs_diff(wanted)));
        let common = if effort == Effort::Max { Effort::High } else { effort };
        Some(nearest.map_or(common.id(), String::as_str))
    }

    pub(crate) fn learn(&mut self, listed: &ListedModel) {
        self.set_window(listed.context_window);
        self.max_output = listed.max_output.or(self.max_output);
        self.price = listed.price.or(self.price);
        self.tools = listed.tools.unwrap_or(self.tools);
        self.images = listed.images.unwrap_or(self.images);
        self.reasoning = listed.reasoning.or(self.reasoning);
    }

    pub(crate) fn obey(&mut self, settings: &ProviderSettings) {
        let tokens = |count: Option<NonZeroU64>| count.map(NonZeroU64::get);
        self.dialect = settings.dialect.unwrap_or(self.dialect);
        self.set_window(tokens(settings.context_window));
        self.max_output = tokens(settings.max_output_tokens).or(self.max_output);

        let Some(own) = settings.model.get(&self.id).cloned() else { return };
        self.set_window(tokens(own.context_window));
        self.max_output = tokens(own.max_output_tokens).or(self.max_output);
        self.dialect = own.dialect.unwrap_or(self.dialect);
        self.tools = own.tools.unwrap_or(self.tools);
        self.images = own.images.unwrap_or(self.images);
        self.reasoning = own.reasoning.or(own.efforts.as_ref().map(|_| true)).or(self.reasoning);
        if let Some(name) = own.name {
            self.name = name;
        }
        if let Some(efforts) = own.efforts {
            self.efforts = efforts;
        }
        if let Some(own) = own.price {
            let known = self.price;
            let input = own.input.or(known.map(|price| price.input)).unwrap_or_default();
            self.price = Some(Price {
                input,
                output: own.output.or(known.map(|price| price.output)).unwrap_or_default(),
                cache_read: own.cache_read.or(known.map(|price| price.cache_read)).unwrap_or(input),
                cache_write: (own.cache_write.or(known.map(|price| price.cache_write)))
                    .unwrap_or(input),
            });
        }
    }

    fn set_window(&mut self, tokens: Option<u64>) {
        if let Some(tokens) = tokens {
            (self.context_window, self.is_window_known) = (tokens, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effort_becomes_the_nearest_level() {
        for (levels, expected) in [
            ("", "low medium high high"),
            ("low high max", "low high high max"),
            ("none high", "high high high high"),
            ("minimal low medium high xhigh", "low medium high xhigh"),
        ] {
            let mut info = ModelInfo::assumed("m", DialectName::OpenaiChat);
            info.efforts = levels.split_whitespace().map(String::from).collect();
            let sent: Vec<_> = Effort::ALL.iter().filter_map(|&level| info.effort(level)).collect();
            assert_eq!(sent.join(" "), expected);
            info.reasoning = Some(false);
            assert_eq!(info.effort(Effort::High), None);
        }
    }
}
