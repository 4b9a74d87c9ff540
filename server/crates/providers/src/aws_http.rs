//! Lends our HTTP client to the AWS credential chain, for STS, SSO and the metadata services.

use std::time::Duration;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use cowrite_net::body_within;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_BODY: usize = 1 << 20;

pub(crate) fn client(client: Client) -> SharedHttpClient {
    http_client_fn(move |settings, _| {
        // The chain gives the metadata services short limits, since most machines have none.
        let reading = settings.read_timeout().unwrap_or(DEFAULT_TIMEOUT);
        let timeout = settings.connect_timeout().unwrap_or_default() + reading;
        SharedHttpConnector::new(Connector { client: client.clone(), timeout })
    })
}

#[derive(Clone, Debug)]
struct Connector {
    client: Client,
    timeout: Duration,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let exchange = self.clone().exchange(request);
        HttpConnectorFuture::new(async { exchange.await.map_err(ConnectorError::io) })
    }
}

impl Connector {
    async fn exchange(self, request: HttpRequest) -> Result<HttpResponse, BoxError> {
        let url = Url::parse(request.uri())?;
        // Plain HTTP is for this machine's own services, whose secrets no proxy may see.
        let client = match url.scheme() {
            "http" => {
                Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build()?
            }
            _ => self.client,
        };
        let mut outgoing = client.request(request.method().parse()?, url).timeout(self.timeout);
        for (name, value) in request.headers() {
            outgoing = outgoing.header(name, value);
        }
        let body = request.body().bytes().unwrap_or_default().to_vec();
        let incoming = outgoing.body(body).send().await?;
        let (status, headers) = (incoming.status(), incoming.headers().clone());
        let body = body_within(incoming, LONGEST_BODY).await?.ok_or("its answer is too long")?;
        let mut response = HttpResponse::new(status.into(), SdkBody::from(body));
        *response.headers_mut() = headers.try_into()?;
        Ok(response)
    }
}
