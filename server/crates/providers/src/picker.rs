//! The order and the wording of an editor's list of models.

use crate::{ModelChoice, ModelInfo};

const RECENT_SHOWN: usize = 5;

pub(crate) fn choice(provider: &str, title: &str, info: &ModelInfo) -> ModelChoice {
    ModelChoice {
        id: format!("{provider}/{}", info.id),
        name: info.name.clone(),
        provider: provider.into(),
        group: title.into(),
        summary: summary(info),
    }
}

/// Moves the `recent` ids, the latest first, to a group of their own at the top.
pub(crate) fn lift_recent(choices: &mut Vec<ModelChoice>, recent: &[String]) {
    let mut lifted = 0;
    for id in recent {
        let place = choices[lifted..].iter().position(|choice| choice.id == *id);
        if let Some(place) = place.filter(|_| lifted < RECENT_SHOWN) {
            let choice = choices.remove(lifted + place);
            choices.insert(lifted, ModelChoice { group: "Recent".into(), ..choice });
            lifted += 1;
        }
    }
}

fn summary(info: &ModelInfo) -> String {
    let window = info.is_window_known.then(|| match info.context_window {
        tokens @ 1_000_000.. => format!("{}M window", (tokens / 100_000) as f64 / 10.0),
        tokens => format!("{}K window", tokens / 1_000),
    });
    let price =
        info.price.map(|price| format!("${} in, ${} out per million", price.input, price.output));
    let limits = [(info.tools, "no tools"), (info.images, "no images")];
    let limits = limits.into_iter().filter(|(can, _)| !can).map(|(_, limit)| limit.to_owned());
    window.into_iter().chain(price).chain(limits).collect::<Vec<_>>().join(" · ")
}
