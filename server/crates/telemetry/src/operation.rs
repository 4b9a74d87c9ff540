//! A turn, a request or a call as a span and its metrics, in OpenTelemetry's GenAI conventions.
//!
//! Content enters only through closures, which run only if the user has asked for it.

use std::sync::Arc;
use std::time::Instant;

use cowrite_config::{TelemetrySettings, redact};
use opentelemetry::trace::{
    Span as _, SpanBuilder, SpanContext, SpanKind, Status, TraceContextExt,
};
use opentelemetry::{Array, Context, KeyValue, Value};
use opentelemetry_sdk::trace::Span;
use serde_json::json;

use crate::exporter::Exporter;

const AGENT: &str = "cowrite";
const CONTENT_BYTES: usize = 16 << 10;

/// Where new operations belong: in a session, and perhaps inside another operation.
#[derive(Clone)]
pub struct Scope {
    exporter: Arc<Exporter>,
    conversation: String,
    parent: Option<SpanContext>,
}

/// Of one request. `input` includes what the cache read and wrote.
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// One that is dropped before it ends was cancelled.
pub struct Operation {
    scope: Scope,
    span: Span,
    started: Instant,
    /// The attributes with few values, which metrics carry too.
    dimensions: Vec<KeyValue>,
    error: Option<&'static str>,
}

impl Scope {
    /// `None` if the settings name no collector.
    pub fn of(settings: &TelemetrySettings, conversation: &str) -> Option<Self> {
        let exporter = Exporter::of(settings)?;
        Some(Self { exporter, conversation: conversation.into(), parent: None })
    }

    /// `model` is `provider/model`.
    pub fn turn(&self, model: Option<&str>) -> Box<Operation> {
        let dimensions = model.map(model_dimensions).unwrap_or_default();
        let mut turn = self.start("invoke_agent", AGENT, SpanKind::Internal, dimensions);
        turn.set("gen_ai.agent.name", AGENT);
        turn
    }

    pub fn request(&self, model: &str) -> Box<Operation> {
        self.start("chat", split(model).1, SpanKind::Client, model_dimensions(model))
    }

    pub fn call(&self, tool: &str, id: String) -> Box<Operation> {
        let name = KeyValue::new("gen_ai.tool.name", tool.to_owned());
        let mut call = self.start("execute_tool", tool, SpanKind::Internal, vec![name]);
        call.set("gen_ai.tool.call.id", id);
        call
    }

    /// Boxed, so that a future that holds none stays small.
    fn start(
        &self,
        operation: &'static str,
        subject: &str,
        kind: SpanKind,
        mut dimensions: Vec<KeyValue>,
    ) -> Box<Operation> {
        dimensions.push(KeyValue::new("gen_ai.operation.name", operation));
        let conversation = KeyValue::new("gen_ai.conversation.id", self.conversation.clone());
        let within = |parent| Context::new().with_remote_span_context(parent);
        let span = SpanBuilder::from_name(format!("{operation} {subject}"))
            .with_kind(kind)
            .with_attributes(dimensions.iter().cloned().chain([conversation]))
            .start_with_context(
                &self.exporter.tracer,
                &self.parent.clone().map(within).unwrap_or_default(),
            );
        let (scope, started, error) = (self.clone(), Instant::now(), Some("cancelled"));
        Box::new(Operation { scope, span, started, dimensions, error })
    }
}

impl Operation {
    pub fn inside(&self) -> Scope {
        Scope { parent: Some(self.span.span_context().clone()), ..self.scope.clone() }
    }

    pub fn used(&mut self, Tokens { input, cache_read, cache_write, output }: Tokens) {
        for (key, count) in [
            ("gen_ai.usage.input_tokens", input),
            ("gen_ai.usage.cache_read.input_tokens", cache_read),
            ("gen_ai.usage.cache_creation.input_tokens", cache_write),
            ("gen_ai.usage.output_tokens", output),
        ] {
            self.set(key, i64::try_from(count).unwrap_or(i64::MAX));
        }
        for (kind, count) in [("input", input), ("output", output)] {
            let kind = [KeyValue::new("gen_ai.token.type", kind)];
            self.scope.exporter.tokens.record(count, &[&self.dimensions[..], &kind].concat());
        }
    }

    pub fn finished_for(&mut self, reason: &'static str) {
        let reasons = Array::String(vec![reason.into()]);
        self.set("gen_ai.response.finish_reasons", Value::Array(reasons));
    }

    pub fn prompt(&mut self, text: impl FnOnce() -> String) {
        if let Some(text) = self.content(text) {
            let message = json!({"role": "user", "parts": [{"type": "text", "content": text}]});
            self.set("gen_ai.input.messages", json!([message]).to_string());
        }
    }

    pub fn reply(&mut self, reason: &'static str, text: impl FnOnce() -> String) {
        if let Some(text) = self.content(text) {
            let parts = json!([{"type": "text", "content": text}]);
            let message = json!({"role": "assistant", "parts": parts, "finish_reason": reason});
            self.set("gen_ai.output.messages", json!([message]).to_string());
        }
    }

    pub fn arguments(&mut self, json: impl FnOnce() -> String) {
        if let Some(json) = self.content(json) {
            self.set("gen_ai.tool.call.arguments", json);
        }
    }

    pub fn result(&mut self, text: impl FnOnce() -> String) {
        if let Some(text) = self.content(text) {
            self.set("gen_ai.tool.call.result", text);
        }
    }

    /// `error` is a kind and never a message, which could quote anything.
    pub fn end(mut self, error: Option<&'static str>) {
        self.error = error;
    }

    fn content(&self, text: impl FnOnce() -> String) -> Option<String> {
        let text = self.scope.exporter.sends_content.then(text)?;
        // First, since half a key would not be recognised.
        let text = redact::text(&text);
        Some(text[..text.floor_char_boundary(CONTENT_BYTES)].to_owned())
    }

    fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.span.set_attribute(KeyValue::new(key, value));
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        if let Some(error) = self.error {
            self.set("error.type", error);
            self.dimensions.push(KeyValue::new("error.type", error));
            self.span.set_status(Status::error(error));
        }
        let exporter = &self.scope.exporter;
        exporter.durations.record(self.started.elapsed().as_secs_f64(), &self.dimensions);
        self.span.end();
        if self.scope.parent.is_none() {
            exporter.flusher.ask();
        }
    }
}

fn split(model: &str) -> (&str, &str) {
    model.split_once('/').unwrap_or(("", model))
}

fn model_dimensions(model: &str) -> Vec<KeyValue> {
    let (provider, model) = split(model);
    // The conventions have names of their own for these.
    let provider = match provider {
        "azure" => "azure.ai.openai",
        "bedrock" => "aws.bedrock",
        "chatgpt" => "openai",
        "gemini" => "gcp.gemini",
        "mistral" => "mistral_ai",
        "vertex" => "gcp.vertex_ai",
        "xai" => "x_ai",
        other => other,
    };
    vec![
        KeyValue::new("gen_ai.provider.name", provider.to_owned()),
        KeyValue::new("gen_ai.request.model", model.to_owned()),
    ]
}
