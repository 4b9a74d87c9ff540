//! Opt-in OpenTelemetry export, and rotating logs.
