//! Answers what a server asks of Cowrite: its roots, and questions for the user.
#![expect(deprecated, reason = "roots are leaving the protocol, but servers still rely on them")]

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationCapability,
    Implementation, ListRootsResult, ProtocolVersion, Root,
};
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use tokio::sync::watch;
use url::Url;

use super::Peer;

#[derive(Clone)]
pub(super) struct Client {
    pub(super) server: String,
    pub(super) peer: Arc<dyn Peer>,
    /// Has a receiver for each question that the user has yet to answer.
    pub(super) questions: watch::Sender<()>,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.roots = Some(Default::default());
        let elicitation = ElicitationCapability::new().with_form(Default::default());
        capabilities.elicitation = Some(elicitation.with_url(Default::default()));
        ClientConfig::new(capabilities, Implementation::new("cowrite", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn list_roots(
        &self,
        _: RequestContext<RoleClient>,
    ) -> Result<ListRootsResult, ErrorData> {
        let uris = self.peer.roots().into_iter().filter_map(|root| Url::from_file_path(root).ok());
        Ok(ListRootsResult::new(uris.map(Root::new).collect()))
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let _open = self.questions.subscribe();
        let answer = context.ct.run_until_cancelled(self.peer.elicit(&self.server, request)).await;
        answer.ok_or_else(|| ErrorData::internal_error("The question was withdrawn.", None))
    }
}
