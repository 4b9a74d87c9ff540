//! The SDK's pipelines to one collector. They begin with the first operation that is sent there,
//! and are never dropped, because dropping one waits for the collector.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cowrite_config::TelemetrySettings;
use opentelemetry::KeyValue;
use opentelemetry::metrics::{Histogram, MeterProvider};
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{
    MetricExporter, RetryPolicy, SpanExporter, WithExportConfig, WithHttpConfig,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use reqwest::Url;

use crate::flusher::Flusher;
use crate::transport::Transport;

const NAME: &str = "cowrite";
/// What the last turn's data gets to leave in, once the process is ready to exit.
const GRACE: Duration = Duration::from_millis(500);

/// More than one only if the settings changed between sessions. `None` could not be started.
type Started = Vec<(TelemetrySettings, Option<Arc<Exporter>>)>;

fn started() -> MutexGuard<'static, Started> {
    static STARTED: Mutex<Started> = Mutex::new(Vec::new());
    STARTED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Exporter {
    pub(crate) tracer: SdkTracer,
    pub(crate) durations: Histogram<f64>,
    pub(crate) tokens: Histogram<u64>,
    pub(crate) flusher: Arc<Flusher>,
    pub(crate) sends_content: bool,
}

impl Exporter {
    pub(crate) fn of(settings: &TelemetrySettings) -> Option<Arc<Self>> {
        let endpoint = settings.endpoint.as_ref()?;
        let mut started = started();
        if let Some((_, exporter)) = started.iter().find(|(earlier, _)| earlier == settings) {
            return exporter.clone();
        }
        let exporter = Self::start(endpoint, settings)
            .inspect_err(|error| tracing::warn!("Telemetry is off: {error}"))
            .ok()
            .map(Arc::new);
        started.push((settings.clone(), exporter.clone()));
        exporter
    }

    fn start(endpoint: &Url, settings: &TelemetrySettings) -> Result<Self, Box<dyn Error>> {
        let transport = Arc::new(Transport::new(endpoint.clone()));
        let route = |signal| Signal { name: signal, endpoint, settings, transport: &transport };
        let spans = route("traces").configure(SpanExporter::builder().with_http()).build()?;
        let metrics = route("metrics").configure(MetricExporter::builder().with_http()).build()?;

        let resource = resource();
        let traces = SdkTracerProvider::builder().with_resource(resource.clone());
        let traces = traces.with_batch_exporter(spans).build();
        let meters = SdkMeterProvider::builder().with_resource(resource);
        let meters = meters.with_periodic_exporter(metrics).build();
        let (tracer, meter) = (traces.tracer(NAME), meters.meter(NAME));
        // The buckets are those that the conventions advise.
        let durations = meter
            .f64_histogram("gen_ai.client.operation.duration")
            .with_unit("s")
            .with_boundaries((0..14).map(|power| 0.01 * 2_f64.powi(power)).collect())
            .build();
        let tokens = meter
            .u64_histogram("gen_ai.client.token.usage")
            .with_unit("{token}")
            .with_boundaries((0..14).map(|power| 4_f64.powi(power)).collect())
            .build();
        // The transport reports failures.
        let flusher = Flusher::start(move || _ = (traces.force_flush(), meters.force_flush()))?;
        Ok(Self { tracer, durations, tokens, flusher, sends_content: settings.content })
    }
}

/// Gives what is still on its way a moment to arrive. For the end of the process.
pub fn finish() {
    let exporters: Vec<_> = started().iter().filter_map(|(_, it)| it.clone()).collect();
    let since = Instant::now();
    for exporter in exporters {
        exporter.flusher.wait(GRACE.saturating_sub(since.elapsed()));
    }
}

struct Signal<'a> {
    name: &'static str,
    endpoint: &'a Url,
    settings: &'a TelemetrySettings,
    transport: &'a Arc<Transport>,
}

impl Signal<'_> {
    fn configure<B: WithExportConfig + WithHttpConfig>(&self, builder: B) -> B {
        let mut url = self.endpoint.clone();
        let given = self.endpoint.path().trim_end_matches('/');
        // Services often publish the whole address of one signal.
        let base =
            ["/v1/traces", "/v1/metrics"].into_iter().find_map(|end| given.strip_suffix(end));
        url.set_path(&format!("{}/v1/{}", base.unwrap_or(given), self.name));
        builder
            .with_endpoint(url)
            .with_headers(HashMap::from_iter(self.settings.headers.clone()))
            .with_shared_http_client(self.transport.clone())
            // Waiting to try a dead collector again would use up the grace at every exit.
            .with_retry_policy(RetryPolicy::disabled())
    }
}

fn resource() -> Resource {
    let mut resource = Resource::builder().with_attributes([
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
        // Each process counts from zero, so their metrics must be told apart.
        KeyValue::new("service.instance.id", uuid::Uuid::new_v4().to_string()),
    ]);
    if std::env::var_os("OTEL_SERVICE_NAME").is_none() {
        resource = resource.with_service_name(NAME);
    }
    resource.build()
}
