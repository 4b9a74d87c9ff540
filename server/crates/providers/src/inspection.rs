//! What a server says of one model when asked, for the dialects whose lists hold only names.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;

use crate::dialect::{self, ListedModel};
use crate::provider::Provider;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Inspections(Mutex<HashMap<String, ListedModel>>);

impl Inspections {
    pub(crate) fn get(&self, model: &str) -> Option<ListedModel> {
        self.lock().get(model).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, ListedModel>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Provider {
    /// Asks until it has had one answer. A failure is left for the request that follows to explain.
    pub(crate) async fn inspect(&self, model: &str) {
        let name = self.info(model).dialect;
        let dialect = dialect::named(name);
        let is_new = self.inspections.get(model).is_none();
        let Some(call) = dialect.inspect_call(model).filter(|_| is_new) else { return };
        let asking = async { self.send(call, name).await?.read_all().await };
        if let Ok(Ok(body)) = tokio::time::timeout(TIMEOUT, asking).await
            && let Ok(answer @ Value::Object(_)) = serde_json::from_str(&body)
        {
            self.inspections.lock().insert(model.into(), dialect.read_inspection(&answer, self));
        }
    }
}
