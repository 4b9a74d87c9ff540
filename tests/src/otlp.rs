//! An OTLP/HTTP receiver on loopback, which decodes with OpenTelemetry's own protobuf definitions.
//! It also serves as a proxy that forwards nothing, and records what it is asked for.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use prost::Message;
use serde_json::{Value, json};

use crate::model::http::{Connection, Incoming};
use crate::model::reply::Plain;

pub struct Collector {
    address: SocketAddr,
    received: Arc<Mutex<Vec<Incoming>>>,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub name: String,
    pub trace: Vec<u8>,
    pub id: Vec<u8>,
    pub parent: Vec<u8>,
    pub attributes: Value,
    pub resource: Value,
}

/// One series of a histogram.
#[derive(Debug)]
pub struct Series {
    pub attributes: Value,
    pub count: u64,
    pub sum: f64,
}

impl Collector {
    pub fn start() -> Self {
        Self::answering(Some(200))
    }

    /// With no status, it keeps each connection open and says nothing.
    pub fn answering(status: Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("an address");
        let received = Arc::new(Mutex::new(Vec::new()));
        let record = received.clone();
        thread::spawn(move || {
            let mut held = Vec::new();
            for connection in listener.incoming().flatten().map(Connection) {
                let Ok(request) = connection.read() else { continue };
                record.lock().expect("no panic").push(request);
                let plain = |status| Plain { status, headers: Vec::new(), body: Vec::new() };
                match status {
                    Some(status) => _ = connection.send_plain(&plain(status)),
                    None => held.push(connection),
                }
            }
        });
        Self { address, received }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Each request's method and target.
    pub fn requests(&self) -> Vec<String> {
        self.each(|request| Some(format!("{} {}", request.method, request.path)))
    }

    pub fn headers(&self) -> Vec<BTreeMap<String, String>> {
        self.each(|request| Some(request.headers.clone()))
    }

    /// All that was sent, in which protobuf leaves text readable.
    pub fn text(&self) -> String {
        self.each(|request| Some(String::from_utf8_lossy(&request.body).into_owned())).concat()
    }

    /// In the order in which they ended.
    pub fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        let exports = self.decoded::<ExportTraceServiceRequest>("/v1/traces");
        for group in exports.into_iter().flat_map(|export| export.resource_spans) {
            let resource = object(group.resource.expect("a resource").attributes);
            spans.extend(group.scope_spans.into_iter().flat_map(|it| it.spans).map(|span| Span {
                name: span.name,
                trace: span.trace_id,
                id: span.span_id,
                parent: span.parent_span_id,
                attributes: object(span.attributes),
                resource: resource.clone(),
            }));
        }
        spans
    }

    /// As of the latest export.
    pub fn histogram(&self, name: &str) -> Vec<Series> {
        let latest = self.decoded::<ExportMetricsServiceRequest>("/v1/metrics").pop();
        let scopes = latest.into_iter().flat_map(|it| it.resource_metrics);
        let mut metrics = scopes.flat_map(|it| it.scope_metrics).flat_map(|it| it.metrics);
        let Some(Data::Histogram(histogram)) =
            metrics.find(|metric| metric.name == name).and_then(|metric| metric.data)
        else {
            return Vec::new();
        };
        let points = histogram.data_points.into_iter();
        points
            .map(|point| Series {
                count: point.count,
                sum: point.sum.unwrap_or_default(),
                attributes: object(point.attributes),
            })
            .collect()
    }

    fn decoded<M: Message + Default>(&self, path: &str) -> Vec<M> {
        self.each(|request| {
            request.path.ends_with(path).then(|| M::decode(&*request.body).expect("valid OTLP"))
        })
    }

    fn each<T>(&self, read: impl Fn(&Incoming) -> Option<T>) -> Vec<T> {
        self.received.lock().expect("no panic").iter().filter_map(read).collect()
    }
}

fn object(attributes: Vec<KeyValue>) -> Value {
    attributes.into_iter().map(|it| (it.key, it.value.map_or(Value::Null, value))).collect()
}

fn value(any: AnyValue) -> Value {
    match any.value {
        Some(Any::StringValue(text)) => json!(text),
        Some(Any::IntValue(number)) => json!(number),
        Some(Any::ArrayValue(array)) => array.values.into_iter().map(value).collect(),
        other => json!(format!("{other:?}")),
    }
}
