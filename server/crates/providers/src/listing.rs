//! A provider's own list of models: how to read it, and the last one that it gave.
//!
//! The last list is kept on disk, so that a session starts with it and waits for no server.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use cowrite_config::Dirs;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::dialect::ListedModel;
use crate::fault::Fault;
use crate::{Price, stored};

const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
pub(crate) struct Listing {
    file: Option<PathBuf>,
    /// `None` until the file has been read.
    state: Mutex<Option<State>>,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) models: Arc<[ListedModel]>,
    /// The list came from the server just now, not from the disk.
    pub(crate) is_live: bool,
    /// Why the last request for a list failed.
    pub(crate) fault: Option<Fault>,
    fetched: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    fetched: SystemTime,
    models: Vec<ListedModel>,
}

impl State {
    pub(crate) fn is_stale(&self) -> bool {
        self.fetched.and_then(|time| time.elapsed().ok()).is_none_or(|age| age > STALE_AFTER)
    }
}

impl Listing {
    /// A provider that moves to another address starts afresh.
    pub(crate) fn new(dirs: &Dirs, provider: &str, address: &str) -> Self {
        let hash = digest(&SHA256, format!("{provider} {address}").as_bytes());
        let name: String = hash.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let file = dirs.cache().join("models").join(format!("{name}.json"));
        Self { file: Some(file), state: Mutex::default() }
    }

    pub(crate) fn get(&self) -> State {
        self.lock().get_or_insert_with(|| self.load()).clone()
    }

    pub(crate) fn replace(&self, models: Vec<ListedModel>) {
        let saved = Saved { fetched: SystemTime::now(), models };
        if let Some(file) = &self.file {
            stored::write(file, &saved);
        }
        *self.lock() = Some(State { is_live: true, ..saved.into() });
    }

    /// The last list stays.
    pub(crate) fn fail(&self, fault: Fault) {
        self.lock().get_or_insert_with(|| self.load()).fault = Some(fault);
    }

    fn load(&self) -> State {
        self.file.as_deref().and_then(stored::read::<Saved>).map(State::from).unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<Saved> for State {
    fn from(Saved { fetched, models }: Saved) -> Self {
        Self { models: models.into(), fetched: Some(fetched), ..Self::default() }
    }
}

/// Reads the list that OpenAI defined, with what other servers have added to it.
pub(crate) fn read_common(list: &Value) -> Option<Vec<ListedModel>> {
    Some(list["data"].as_array().or(list.as_array())?.iter().filter_map(read_model).collect())
}

fn read_model(model: &Value) -> Option<ListedModel> {
    let tokens = |places: &[&str]| {
        places.iter().find_map(|place| model.pointer(place)?.as_u64().filter(|&count| count > 0))
    };
    // Mistral has flags, and OpenRouter has lists of words.
    let ability = |flag: &str, list: &str, word: &str| {
        let listed = || Some(model.pointer(list)?.as_array()?.iter().any(|item| item == word));
        model["capabilities"][flag].as_bool().or_else(listed)
    };
    Some(ListedModel {
        id: model["id"].as_str()?.to_owned(),
        context_window: tokens(&[
            "/meta/n_ctx",
            "/max_model_len",
            "/context_length",
            "/context_window",
            "/max_context_length",
            "/max_input_tokens",
        ]),
        max_output: tokens(&["/top_provider/max_completion_tokens", "/max_completion_tokens"]),
        tools: ability("function_calling", "/supported_parameters", "tools"),
        images: ability("vision", "/architecture/input_modalities", "image"),
        reasoning: ability("reasoning", "/supported_parameters", "reasoning"),
        price: read_price(&model["pricing"]),
    })
}

/// OpenRouter's form: dollars for one token, as text. Its routers, whose price varies, give -1.
fn read_price(pricing: &Value) -> Option<Price> {
    let dollars = |name: &str| {
        let each: f64 = pricing[name].as_str()?.parse().ok()?;
        (each.is_finite() && each >= 0.0).then(|| (each * 1e12).round() / 1e6)
    };
    let input = dollars("prompt")?;
    Some(Price {
        input,
        output: dollars("completion")?,
        cache_read: dollars("input_cache_read").unwrap_or(input),
        cache_write: dollars("input_cache_write").unwrap_or(input),
    })
}

/// Most lists give only names, and mix in models that hold no conversation.
pub(crate) fn converses(id: &str) -> bool {
    const OTHER_WORK: &[&str] = &[
        "audio",
        "babbage",
        "bge",
        "dall",
        "davinci",
        "embed",
        "embedding",
        "embeddings",
        "flux",
        "guard",
        "image",
        "imagen",
        "moderation",
        "ocr",
        "realtime",
        "rerank",
        "reranker",
        "sora",
        "transcribe",
        "tts",
        "veo",
        "video",
        "whisper",
    ];
    let mut words = id.split(|letter: char| !letter.is_ascii_alphanumeric());
    !words.any(|word| OTHER_WORK.iter().any(|work| word.eq_ignore_ascii_case(work)))
}
