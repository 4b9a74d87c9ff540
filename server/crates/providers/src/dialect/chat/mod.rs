//! `openai-chat`: Chat Completions, in the conservative form that compatible servers share.

mod decode;
mod encode;

use super::{Decoder, Dialect, Prompt};
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Chat;

impl Dialect for Chat {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let body = Some(encode::body(prompt));
        Call { path: "chat/completions".into(), headers: headers(prompt.provider), body }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::ChatDecoder>::default()
    }

    fn list_call(&self, provider: &Provider) -> Call {
        Call { path: "models".into(), headers: headers(provider), body: None }
    }
}

fn headers(provider: &Provider) -> Vec<(&'static str, String)> {
    provider.key.iter().map(|key| ("authorization", format!("Bearer {}", key.expose()))).collect()
}
