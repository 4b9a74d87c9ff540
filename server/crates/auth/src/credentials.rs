//! The store: keys and tokens by provider or MCP server, shared by every Cowrite process of the user.
//!
//! The file is read at each use, so a sign-in or sign-out elsewhere takes effect at once. A refresh
//! token works only once, so it is read, spent and replaced under the file's lock.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_config::{Dirs, Secret, Settings};
use url::Url;
use uuid::Uuid;

use crate::file::{Credential, CredentialsFile, Locked, Record};
use crate::keychain::Keychain;
use crate::oauth::Http;
use crate::{AuthError, Kind, Status, server};

#[derive(Clone)]
pub struct Credentials {
    pub(crate) file: CredentialsFile,
    keychain: Option<Keychain>,
    networks: Arc<HashMap<String, cowrite_net::Route>>,
    /// What each provider last used, by revision. It spares the keychain, which may ask each time.
    in_use: Arc<Mutex<HashMap<String, (String, Credential)>>>,
}

impl Credentials {
    /// Does no I/O.
    pub fn new(dirs: &Dirs) -> Self {
        Self {
            file: CredentialsFile(dirs.credentials_file()),
            keychain: (!dirs.is_self_contained()).then(Keychain::system),
            networks: Arc::default(),
            in_use: Arc::default(),
        }
    }

    /// Makes a refresh use the proxy and certificate authority of its provider.
    pub fn with_settings(self, settings: &Settings) -> Self {
        let networks = settings.providers.iter().map(|(name, provider)| {
            let (proxy, ca_file) = (provider.proxy.clone(), provider.ca_file.clone());
            (name.clone(), cowrite_net::Route { proxy, ca_file })
        });
        Self { networks: Arc::new(networks.collect()), ..self }
    }

    /// Reads only the file. One that cannot be read lists nobody; [`Self::status`] says why.
    pub fn providers(&self) -> Vec<String> {
        self.status().unwrap_or_default().into_iter().map(|status| status.provider).collect()
    }

    /// Of the providers. Reads only the file.
    pub fn status(&self) -> Result<Vec<Status>, AuthError> {
        let records = self.file.read()?.providers.into_iter();
        let records = records.filter(|(name, _)| !name.starts_with(server::PREFIX));
        Ok(records.map(|(name, record)| record.status(&name)).collect())
    }

    /// A key, or an access token that is good for the next request.
    pub async fn secret(&self, provider: &str) -> Result<Option<Secret>, AuthError> {
        let Some(record) = self.file.read()?.providers.remove(provider) else { return Ok(None) };
        match self.open(provider, &record).await {
            Ok(Credential::Key(key)) => Ok(Some(key)),
            Ok(Credential::Oauth(tokens)) if !tokens.is_due() => Ok(Some(tokens.access)),
            Ok(Credential::Oauth(tokens)) => match self.renew(provider, None).await {
                Err(error) if error.is_transient() && !tokens.has_expired() => {
                    Ok(Some(tokens.access))
                }
                outcome => outcome,
            },
            // Another process may have replaced the keychain's entry since the file was read.
            Err(error) => match self.file.read()?.providers.get(provider) {
                Some(now) if now.revision == record.revision => Err(error),
                _ => self.renew(provider, None).await,
            },
        }
    }

    /// To be called once after a 401. Returns whether [`Self::secret`] now has another token.
    pub async fn refused(&self, provider: &str) -> bool {
        let used = self.in_use().get(provider).cloned();
        let Some((revision, Credential::Oauth(_))) = used else { return false };
        let renewed = self.renew(provider, Some(revision)).await;
        renewed.inspect_err(|error| tracing::warn!("{error}")).is_ok_and(|token| token.is_some())
    }

    /// Whether tokens are stored for the MCP server at this address. Reads only the file.
    pub fn knows_server(&self, url: &Url) -> Result<bool, AuthError> {
        Ok(self.file.read()?.providers.contains_key(&server::key(url)))
    }

    /// As [`Self::secret`], for the MCP server at exactly this address.
    pub async fn server_token(&self, url: &Url) -> Result<Option<Secret>, AuthError> {
        self.secret(&server::key(url)).await
    }

    /// The token to try after a 401. Many calls may fail with one token, which is renewed once.
    pub async fn replace_server_token(
        &self,
        url: &Url,
        refused: &Secret,
    ) -> Result<Option<Secret>, AuthError> {
        let key = server::key(url);
        let Some(record) = self.file.read()?.providers.remove(&key) else { return Ok(None) };
        let is_current = matches!(
            self.open(&key, &record).await,
            Ok(Credential::Oauth(tokens)) if tokens.access.expose() == refused.expose()
        );
        self.renew(&key, is_current.then_some(record.revision)).await
    }

    /// As [`Self::remove`].
    pub async fn remove_server(&self, url: &Url) -> Result<bool, AuthError> {
        self.remove(&server::key(url)).await
    }

    pub async fn store_key(&self, provider: &str, key: &Secret) -> Result<Status, AuthError> {
        if !key.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(AuthError::BadInput(
                "That is not a key: it holds a space, a line break or a character outside ASCII. \
                 Copy it again. Nothing was stored."
                    .into(),
            ));
        }
        self.put(&mut self.file.lock().await?, provider, Credential::Key(key.clone()), None).await
    }

    /// Returns whether anything was stored. Tokens are also revoked, if their server can be reached.
    pub async fn remove(&self, provider: &str) -> Result<bool, AuthError> {
        if !self.file.read()?.providers.contains_key(provider) {
            return Ok(false);
        }
        let mut locked = self.file.lock().await?;
        let Some(record) = locked.contents.providers.remove(provider) else { return Ok(false) };
        locked.save()?;
        drop(locked);
        let credential = match record.kind {
            Kind::Oauth => self.open(provider, &record).await.ok(),
            Kind::Key => None,
        };
        self.in_use().remove(provider);
        let discarded = self.discard(provider, &record).await;
        if let Some(Credential::Oauth(tokens)) = credential
            && let Err(error) = tokens.revoke(&self.http(provider)).await
        {
            tracing::warn!("The tokens of `{provider}` were deleted but not revoked. {error}");
        }
        discarded.map(|()| true)
    }

    /// Makes the next sign-in register anew, as another account needs.
    pub async fn forget_registrations(&self) -> Result<(), AuthError> {
        let mut locked = self.file.lock().await?;
        locked.contents.clients.clear();
        locked.save()
    }

    pub(crate) fn http(&self, provider: &str) -> Http {
        Http::new(self.networks.get(provider).cloned().unwrap_or_default())
    }

    /// The old credential goes only once the new one is safe.
    pub(crate) async fn put(
        &self,
        locked: &mut Locked,
        provider: &str,
        credential: Credential,
        account: Option<String>,
    ) -> Result<Status, AuthError> {
        let kind = if matches!(credential, Credential::Key(_)) { Kind::Key } else { Kind::Oauth };
        let revision = Uuid::new_v4().simple().to_string();
        let mut record = Record { revision, kind, account, credential: Some(credential.clone()) };
        if let (Some(keychain), Ok(bytes)) = (&self.keychain, serde_json::to_vec(&credential)) {
            match keychain.set(record.keychain_entry(provider), bytes).await {
                Ok(()) => record.credential = None,
                Err(problem) => tracing::info!("The file stands in for the keychain: {problem}"),
            }
        }
        let replaced = locked.contents.providers.insert(provider.to_owned(), record.clone());
        locked.save()?;
        if let Some(replaced) = replaced
            && let Err(error) = self.discard(provider, &replaced).await
        {
            tracing::warn!("A replaced credential remains. {error}");
        }
        self.in_use().insert(provider.to_owned(), (record.revision.clone(), credential));
        Ok(record.status(provider))
    }

    /// Runs as a task, because a caller that is cancelled must not lose the rotated token.
    async fn renew(
        &self,
        provider: &str,
        refused: Option<String>,
    ) -> Result<Option<Secret>, AuthError> {
        let (store, provider) = (self.clone(), provider.to_owned());
        let task = tokio::spawn(async move { store.renew_locked(&provider, refused).await });
        task.await.unwrap_or(Err(AuthError::Cancelled))
    }

    /// Refreshes tokens that are due, or still of the `refused` revision, once it holds the lock.
    async fn renew_locked(
        &self,
        provider: &str,
        refused: Option<String>,
    ) -> Result<Option<Secret>, AuthError> {
        let mut locked = self.file.lock().await?;
        let Some(record) = locked.contents.providers.get(provider).cloned() else {
            return Ok(None);
        };
        let tokens = match self.open(provider, &record).await? {
            Credential::Key(key) => return Ok(Some(key)),
            Credential::Oauth(tokens) => tokens,
        };
        if !tokens.is_due() && refused != Some(record.revision) {
            return Ok(Some(tokens.access));
        }
        let tokens = tokens.refresh(&self.http(provider)).await.map_err(|error| match error {
            AuthError::Refused(reason) => AuthError::Ended { provider: provider.into(), reason },
            error => error,
        })?;
        let access = tokens.access.clone();
        self.put(&mut locked, provider, Credential::Oauth(tokens.into()), record.account).await?;
        Ok(Some(access))
    }

    async fn open(&self, provider: &str, record: &Record) -> Result<Credential, AuthError> {
        let known = self.in_use().get(provider).filter(|used| used.0 == record.revision).cloned();
        let credential = match record.credential.clone().or(known.map(|used| used.1)) {
            Some(credential) => credential,
            None => self
                .read_keychain(record.keychain_entry(provider))
                .await
                .map_err(|problem| AuthError::Keychain { provider: provider.into(), problem })?,
        };
        self.in_use().insert(provider.to_owned(), (record.revision.clone(), credential.clone()));
        Ok(credential)
    }

    async fn read_keychain(&self, entry: String) -> Result<Credential, String> {
        let keychain = self.keychain.as_ref().ok_or("COWRITE_HOME rules the keychain out")?;
        serde_json::from_slice(&keychain.get(entry).await?)
            .map_err(|_| "its entry is damaged".into())
    }

    async fn discard(&self, provider: &str, record: &Record) -> Result<(), AuthError> {
        let (Some(keychain), None) = (&self.keychain, &record.credential) else { return Ok(()) };
        let entry = record.keychain_entry(provider);
        let deleted = keychain.delete(entry.clone()).await;
        deleted.map_err(|problem| AuthError::LeftInKeychain { entry, problem })
    }

    fn in_use(&self) -> MutexGuard<'_, HashMap<String, (String, Credential)>> {
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, Sender, channel};
    use std::time::Duration;

    use super::*;
    use crate::Place;
    use crate::keychain::Backend;

    #[derive(Default)]
    struct Memory(Mutex<HashMap<String, Vec<u8>>>);

    impl Memory {
        fn entries(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
            self.0.lock().expect("no test panics with the lock")
        }
    }

    impl Backend for Memory {
        fn get(&self, entry: &str) -> Result<Vec<u8>, String> {
            self.entries().get(entry).cloned().ok_or("no such entry".into())
        }
        fn set(&self, entry: &str, secret: &[u8]) -> Result<(), String> {
            self.entries().insert(entry.into(), secret.into());
            Ok(())
        }
        fn delete(&self, entry: &str) -> Result<(), String> {
            self.entries().remove(entry);
            Ok(())
        }
    }

    /// Shows a dialog at each write, and reports what is deleted.
    struct Asking(Mutex<Receiver<()>>, Sender<String>);

    impl Backend for Asking {
        fn get(&self, _: &str) -> Result<Vec<u8>, String> {
            Err("locked".into())
        }
        fn set(&self, _: &str, _: &[u8]) -> Result<(), String> {
            self.0.lock().expect("one caller").recv().map_err(|error| error.to_string())
        }
        fn delete(&self, entry: &str) -> Result<(), String> {
            self.1.send(entry.into()).map_err(|error| error.to_string())
        }
    }

    fn store(home: &tempfile::TempDir, backend: Arc<dyn Backend>, limit_ms: u64) -> Credentials {
        let limit = Duration::from_millis(limit_ms);
        let keychain = Keychain { backend, read_limit: limit, write_limit: limit };
        Credentials { keychain: Some(keychain), ..Credentials::new(&Dirs::under(home.path())) }
    }

    fn key(text: &str) -> Secret {
        Secret::new(text).expect("not blank")
    }

    #[tokio::test]
    async fn the_keychain_holds_only_the_newest_secret_and_the_file_none() {
        let (home, memory) = (tempfile::tempdir().unwrap(), Arc::new(Memory::default()));
        let [writer, reader] = [(); 2].map(|()| store(&home, memory.clone(), 60_000));
        for text in ["sk-first-1", "sk-second-2"] {
            assert_eq!(writer.store_key("groq", &key(text)).await.unwrap().place, Place::Keychain);
            assert_eq!(reader.secret("groq").await.unwrap().unwrap().expose(), text);
            assert_eq!(memory.entries().len(), 1);
            assert!(!std::fs::read_to_string(&writer.file.0).unwrap().contains("sk-"));
        }
        assert!(writer.remove("groq").await.unwrap());
        assert!(memory.entries().is_empty() && reader.secret("groq").await.unwrap().is_none());
    }

    #[tokio::test]
    async fn the_file_stands_in_for_a_silent_keychain_whose_late_write_is_undone() {
        let home = tempfile::tempdir().unwrap();
        let ((answer, dialog), (deleting, deleted)) = (channel(), channel());
        let store = store(&home, Arc::new(Asking(dialog.into(), deleting)), 1);
        assert_eq!(store.store_key("groq", &key("sk-kept-1")).await.unwrap().place, Place::File);
        assert_eq!(store.secret("groq").await.unwrap().unwrap().expose(), "sk-kept-1");
        answer.send(()).unwrap();
        assert!(deleted.recv().unwrap().starts_with("groq/"));
    }

    #[tokio::test]
    async fn a_lost_entry_is_explained_and_a_self_contained_home_has_no_keychain() {
        let home = tempfile::tempdir().unwrap();
        let [writer, reader] = [(); 2].map(|()| store(&home, Arc::new(Memory::default()), 60_000));
        writer.store_key("groq", &key("sk-lost-1")).await.unwrap();
        assert_eq!(reader.providers(), ["groq"]);
        let error = reader.secret("groq").await.unwrap_err().to_string();
        assert!(error.contains("no such entry") && error.contains("auth login groq"), "{error}");
        assert!(Credentials::new(&Dirs::under(home.path())).keychain.is_none());
    }
}
