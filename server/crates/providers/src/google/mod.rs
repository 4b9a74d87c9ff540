//! Google's application default credentials, for Vertex AI.
//!
//! Nothing is read or asked before the first request. The metadata server is asked only at an
//! address that the environment gives, so a machine's identity is never borrowed by accident.

mod account;

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cowrite_config::{ProviderSettings, Secret, redact};
use cowrite_net::body_within;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Request, RequestBuilder};
use serde_json::Value;
use tokio::sync::Mutex;

use self::account::Account;
use crate::address::first_set;
use crate::builtin::{Builtin, Flavor};
use crate::fault::Fault;
use crate::http::{Body, Http};

const SIGN_IN: &str = "Run `gcloud auth application-default login`, or set \
    GOOGLE_APPLICATION_CREDENTIALS to a service account's key file.";
const PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_BODY: usize = 1 << 20;
/// A token is renewed this long before it expires.
const MARGIN: Duration = Duration::from_secs(120);

pub(crate) struct Credentials {
    location: String,
    project: Option<String>,
    /// The user named it, so its absence is an error.
    named_file: Option<PathBuf>,
    gcloud_file: Option<PathBuf>,
    metadata_host: Option<String>,
    /// Held during a renewal, so that all sessions share one.
    grant: Mutex<Option<Grant>>,
}

struct Grant {
    token: Secret,
    /// By the wall clock, which runs on while a laptop sleeps.
    renew_at: SystemTime,
    project: Option<String>,
    quota_project: Option<String>,
}

impl Credentials {
    /// `None` for any provider but Vertex.
    pub(crate) fn of(
        builtin: Option<&Builtin>,
        settings: &ProviderSettings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        builtin.filter(|builtin| builtin.flavor == Flavor::Vertex)?;
        let path = |name: &str| first_set(&[name], variable).map(PathBuf::from);
        let (home, below) =
            if cfg!(windows) { ("APPDATA", "gcloud") } else { ("HOME", ".config/gcloud") };
        let gcloud = path("CLOUDSDK_CONFIG").or_else(|| Some(path(home)?.join(below)));
        Some(Self {
            location: settings.location.clone().unwrap_or_else(|| "global".to_owned()),
            project: settings.project.clone(),
            named_file: path("GOOGLE_APPLICATION_CREDENTIALS"),
            gcloud_file: gcloud.map(|folder| folder.join("application_default_credentials.json")),
            metadata_host: first_set(&["GCE_METADATA_HOST"], variable),
            grant: Mutex::default(),
        })
    }

    /// Whether there is anything to try. Costs one `stat` at most.
    pub(crate) fn exist(&self) -> bool {
        self.metadata_host.is_some() || self.file().is_some()
    }

    fn file(&self) -> Option<&PathBuf> {
        self.named_file.as_ref().or_else(|| self.gcloud_file.as_ref().filter(|file| file.exists()))
    }

    /// A token can be revoked before it expires, so a refused one is replaced, once.
    pub(crate) async fn send(&self, http: &Http, request: Request) -> Result<Body, Fault> {
        let attempt = |mut request: Request| async move {
            self.sign(&mut request, http.client().await?).await?;
            http.execute(request).await
        };
        let spare = request.try_clone();
        let outcome = match (attempt(request).await, spare) {
            (Err(Fault::Status { status: 401, .. }), Some(spare)) => {
                *self.grant.lock().await = None;
                attempt(spare).await
            }
            (outcome, _) => outcome,
        };
        let Err(Fault::Status { status: status @ (401 | 403), body, .. }) = &outcome else {
            return outcome;
        };
        // The user may now sign in as someone else.
        *self.grant.lock().await = None;
        Err(Fault::Credentials(format!(
            "Vertex AI refused the Google credentials (HTTP {status}): {}. The project must have \
             the Vertex AI API enabled, and the account the role Vertex AI User. {SIGN_IN}",
            gist(body)
        )))
    }

    /// Adds the token, and the project to a path that has none.
    async fn sign(&self, request: &mut Request, client: &Client) -> Result<(), Fault> {
        let mut held = self.grant.lock().await;
        let grant = match held.take().filter(|grant| SystemTime::now() < grant.renew_at) {
            Some(grant) => grant,
            None => self.obtain(client).await?,
        };
        let grant = held.insert(grant);

        let path = request.url().path().to_owned();
        if let Some((root, model)) = path.split_once("/publishers/")
            && !root.contains("/projects/")
        {
            let project = self.project.as_ref().or(grant.project.as_ref()).ok_or_else(|| {
                Fault::Credentials(
                    "Vertex AI needs a Google Cloud project. Set GOOGLE_CLOUD_PROJECT, or \
                     `project` in [providers.vertex]."
                        .to_owned(),
                )
            })?;
            let place = format!("projects/{project}/locations/{}", self.location);
            request.url_mut().set_path(&format!("{root}/{place}/publishers/{model}"));
        }
        let header = |text: &str| HeaderValue::try_from(text).map_err(|_| Fault::MalformedKey);
        let mut bearer = header(&format!("Bearer {}", grant.token.expose()))?;
        bearer.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, bearer);
        if let Some(project) = &grant.quota_project {
            request.headers_mut().insert("x-goog-user-project", header(project)?);
        }
        Ok(())
    }

    /// Reads the file anew each time, so that signing in again needs no restart.
    async fn obtain(&self, client: &Client) -> Result<Grant, Fault> {
        match (self.file(), &self.metadata_host) {
            (Some(file), _) => {
                let account = Account::read(file).await?;
                let request = (client.post(account.token_url))
                    .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(account.form);
                grant(&ask(request).await?, account.project, account.quota_project)
            }
            (None, Some(host)) => self.ask_metadata_server(host).await,
            (None, None) => Err(missing()),
        }
    }

    async fn ask_metadata_server(&self, host: &str) -> Result<Grant, Fault> {
        // Only this machine can reach it, so never through a proxy.
        let client = Client::builder().no_proxy().tls_certs_only([]).build();
        let client = client.map_err(|error| Fault::Unreachable(error.to_string()))?;
        let get = |path: &str| {
            let url = format!("http://{host}/computeMetadata/v1/{path}");
            ask(client.get(url).header("metadata-flavor", "Google"))
        };
        let answer = get("instance/service-accounts/default/token").await?;
        let project = match self.project {
            Some(_) => None,
            None => Some(get("project/project-id").await?.trim().to_owned()),
        };
        grant(&answer, project, None)
    }
}

pub(crate) fn missing() -> Fault {
    Fault::Credentials(format!(
        "Vertex AI found no Google credentials. {SIGN_IN} On a Google Cloud machine, set \
         GCE_METADATA_HOST=metadata.google.internal. For Gemini, GOOGLE_CLOUD_API_KEY also serves."
    ))
}

/// The body of a successful answer. An outage is worth a retry, and a refusal is not.
async fn ask(request: RequestBuilder) -> Result<String, Fault> {
    let silent = |error: reqwest::Error| {
        let host = error.url().and_then(|url| url.host_str()).unwrap_or("no valid address");
        Fault::Unreachable(format!("its token server ({host}) did not answer"))
    };
    let response = request.timeout(PATIENCE).send().await.map_err(silent)?;
    let status = response.status();
    let body = body_within(response, LONGEST_BODY).await.map_err(silent)?;
    let body = body.ok_or_else(|| {
        Fault::Credentials(format!("Google's token server sent more than 1 MiB. {SIGN_IN}"))
    })?;
    let body = String::from_utf8_lossy(&body).into_owned();
    if status.is_success() {
        return Ok(body);
    }
    if status.is_server_error() || status == 429 {
        return Err(Fault::Unreachable(format!("its token server answered {status}")));
    }
    let said = gist(&body);
    Err(Fault::Credentials(format!("Google refused the credentials ({status}): {said}. {SIGN_IN}")))
}

/// What an error's body says, without any secret that it echoes.
fn gist(body: &str) -> String {
    const LONGEST: usize = 400;
    let error: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error_description", "/error/message", "/0/error/message", "/error"];
    let said = places.iter().find_map(|place| error.pointer(place)?.as_str());
    let said = redact::text(said.unwrap_or("no details"));
    said.trim_end_matches('.').chars().filter(|c| !c.is_control()).take(LONGEST).collect()
}

fn grant(
    answer: &str,
    project: Option<String>,
    quota_project: Option<String>,
) -> Result<Grant, Fault> {
    const LONGEST_LIFE_S: u64 = 3600;
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    let token = answer["access_token"].as_str().and_then(Secret::new).ok_or_else(|| {
        Fault::Credentials(format!("Google's token server sent no access token. {SIGN_IN}"))
    })?;
    let life = answer["expires_in"].as_u64().unwrap_or(LONGEST_LIFE_S).min(LONGEST_LIFE_S);
    let renew_at = SystemTime::now() + Duration::from_secs(life).saturating_sub(MARGIN);
    Ok(Grant { token, renew_at, project, quota_project })
}
