//! A model behind HTTP: one reply, from canonical history to canonical reply.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::RetrySettings;

use crate::dialect::{self, Prompt, Reader};
use crate::fault::Fault;
use crate::health::Health;
use crate::history::{self, Turn};
use crate::provider::Provider;
use crate::refused_images::is_about_images;
use crate::{
    Block, Completion, Delta, Finish, Model, ModelInfo, Origin, ProviderError, Quota, Request,
    retry, schema,
};

pub(crate) struct RemoteModel {
    pub(crate) provider: Arc<Provider>,
    pub(crate) id: String,
    pub(crate) retry: RetrySettings,
}

#[async_trait]
impl Model for RemoteModel {
    fn origin(&self) -> Origin {
        Origin {
            provider: self.provider.name.clone(),
            dialect: self.info().dialect.id().to_owned(),
            model: self.id.clone(),
        }
    }

    fn context_window(&self) -> u64 {
        self.info().context_window
    }

    fn info(&self) -> ModelInfo {
        self.provider.info(&self.id)
    }

    fn quota(&self) -> Quota {
        Health::of(&self.provider).quota(&self.id)
    }

    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Completion, ProviderError> {
        retry::complete(self, request, on_delta).await
    }
}

impl RemoteModel {
    pub(crate) fn prompt<'a>(&'a self, request: Request<'a>, info: &'a ModelInfo) -> Prompt<'a> {
        let mut turns = history::prepare(request.messages, &self.origin(), info.images);
        self.provider.refused_images.leave_out(&self.id, &mut turns);
        Prompt {
            provider: &self.provider,
            model: &self.id,
            info,
            cache_key: request.cache_key,
            system: request.system,
            tools: request.tools.iter().map(schema::portable).collect(),
            turns,
            effort: request.effort,
        }
    }

    /// Whether the request failed for its images, which the next attempt then leaves out.
    pub(crate) fn gives_up_images(&self, request: Request<'_>, fault: &Fault) -> bool {
        is_about_images(fault, &self.id)
            && self.provider.refused_images.note(&self.id, self.prompt(request, &self.info()).turns)
    }

    /// One attempt.
    pub(crate) async fn exchange(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Completion, Fault> {
        self.provider.inspect(&self.id).await;
        let info = self.info();
        let dialect = dialect::named(info.dialect);
        let prompt = crate::toolless::adapt(self.prompt(request, &info));
        let mut body = self.provider.send(dialect.completion_call(&prompt), info.dialect).await?;
        Health::of(&self.provider).note_answer(&self.id, body.limits());
        let mut reader = Reader::new(dialect, on_delta).salvaging(&prompt);
        while !reader.has_ended()
            && let Some(bytes) = body.next().await?
        {
            reader.feed(bytes.as_ref())?;
        }
        let completion = reader.finish(self.origin())?;

        // A model that spoke as it called a tool may have nothing to add to the result.
        let has_spoken = matches!(prompt.turns.last(), Some(Turn::Assistant { blocks, .. })
            if blocks.iter().any(|block| matches!(block, Block::Text { .. })));
        let is_empty = !completion.reply.blocks.iter().any(history::says_something);
        if is_empty && completion.finish == Finish::Done && !has_spoken {
            return Err(Fault::Empty);
        }
        self.provider.recent.note(&self.provider.name, &self.id);
        Ok(completion)
    }
}
