//! `openai-chat`: Chat Completions, in the conservative form that compatible servers share.

mod decode;
mod encode;
mod options;

use super::shared::session_header;
use super::{Decoder, Dialect, Prompt};
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Chat;

impl Dialect for Chat {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let body = Some(encode::body(prompt));
        Call { path: "chat/completions".into(), headers: session_header(prompt), body }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::ChatDecoder>::default()
    }

    fn list_call(&self, _: &Provider) -> Call {
        Call { path: "models".into(), headers: Vec::new(), body: None }
    }
}
