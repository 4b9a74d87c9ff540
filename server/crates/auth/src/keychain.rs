//! The system's keychain, with a time limit on every call.
//!
//! A keychain can wait for ever on a dialog that nobody sees. So each call gets a thread of its
//! own, which neither the runtime nor the exit waits for.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

const SERVICE: &str = "cowrite";

/// Calls block. An error is a clause for a message.
pub(crate) trait Backend: Send + Sync {
    fn get(&self, entry: &str) -> Result<Vec<u8>, String>;
    fn set(&self, entry: &str, secret: &[u8]) -> Result<(), String>;
    fn delete(&self, entry: &str) -> Result<(), String>;
}

#[derive(Clone)]
pub(crate) struct Keychain {
    pub(crate) backend: Arc<dyn Backend>,
    /// Long enough to type the keychain's password, since nothing else has the secret.
    pub(crate) read_limit: Duration,
    /// Short, since the file can stand in.
    pub(crate) write_limit: Duration,
}

impl Keychain {
    pub(crate) fn system() -> Self {
        Self {
            backend: Arc::new(System),
            read_limit: Duration::from_secs(30),
            write_limit: Duration::from_secs(5),
        }
    }

    pub(crate) async fn get(&self, entry: String) -> Result<Vec<u8>, String> {
        self.call(self.read_limit, move |backend, answer| drop(answer.send(backend.get(&entry))))
            .await
    }

    pub(crate) async fn set(&self, entry: String, secret: Vec<u8>) -> Result<(), String> {
        self.call(self.write_limit, move |backend, answer| {
            // A write that succeeds too late would leave a secret that nothing refers to.
            if let Err(Ok(())) = answer.send(backend.set(&entry, &secret)) {
                let _ = backend.delete(&entry);
            }
        })
        .await
    }

    pub(crate) async fn delete(&self, entry: String) -> Result<(), String> {
        self.call(self.write_limit, move |backend, answer| {
            let _ = answer.send(backend.delete(&entry));
        })
        .await
    }

    async fn call<T: Send + 'static>(
        &self,
        limit: Duration,
        job: impl FnOnce(&dyn Backend, oneshot::Sender<Result<T, String>>) + Send + 'static,
    ) -> Result<T, String> {
        let (answer, answered) = oneshot::channel();
        let backend = Arc::clone(&self.backend);
        let thread = std::thread::Builder::new().name("keychain".into());
        thread.spawn(move || job(&*backend, answer)).map_err(|error| error.to_string())?;
        match tokio::time::timeout(limit, answered).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err("it did not answer".into()),
        }
    }
}

struct System;

impl Backend for System {
    fn get(&self, entry: &str) -> Result<Vec<u8>, String> {
        open(entry)?.get_secret().map_err(|error| error.to_string())
    }

    fn set(&self, entry: &str, secret: &[u8]) -> Result<(), String> {
        open(entry)?.set_secret(secret).map_err(|error| error.to_string())
    }

    fn delete(&self, entry: &str) -> Result<(), String> {
        match open(entry)?.delete_credential() {
            Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
            Err(error) => Err(error.to_string()),
        }
    }
}

fn open(entry: &str) -> Result<keyring::Entry, String> {
    keyring::Entry::new(SERVICE, entry).map_err(|error| match error {
        keyring::Error::NoDefaultStore => "this session has none".into(),
        error => error.to_string(),
    })
}
