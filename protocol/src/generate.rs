//! Keeps `protocol/generated` in step with the types. `UPDATE_EXPECT=1 cargo test` rewrites it.

use std::fs;
use std::path::Path;

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::json;
use ts_rs::TS;

use crate::{acp, graph, link, lsp, records, run};

#[derive(Default)]
struct Generated {
    schemas: SchemaGenerator,
    typescript: String,
}

impl Generated {
    fn add<T: JsonSchema + TS>(&mut self) {
        self.schemas.subschema_for::<T>();
        let config = ts_rs::Config::new().with_large_int("number");
        self.typescript +=
            &format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config));
    }
}

#[test]
fn generated_files_are_current() {
    let mut all = Generated::default();
    all.add::<acp::PermissionMeta>();
    all.add::<acp::VersionMeta>();
    all.add::<acp::WriteMeta>();
    all.add::<link::Greeting>();
    all.add::<link::EditorIdentity>();
    all.add::<link::Request>();
    all.add::<link::Reply>();
    all.add::<link::OpenBuffer>();
    all.add::<link::CheckedFile>();
    all.add::<lsp::Extensions>();
    all.add::<lsp::DiagnosticsParams>();
    all.add::<lsp::DiagnosticsResult>();
    all.add::<lsp::FileDiagnostics>();
    all.add::<lsp::CheckState>();
    all.add::<lsp::Diagnostic>();
    all.add::<lsp::FilesParams>();
    all.add::<lsp::SaveResult>();
    all.add::<lsp::Places>();
    all.add::<lsp::Place>();
    all.add::<lsp::Location>();
    all.add::<lsp::Range>();
    all.add::<lsp::Position>();
    all.add::<records::SessionsOutput>();
    all.add::<records::StoredSession>();
    all.add::<records::TranscriptOutput>();
    all.add::<records::TranscriptItem>();
    all.add::<records::StatsOutput>();
    all.add::<records::StatsRow>();
    all.add::<records::StatsTotals>();
    all.add::<records::ConfigOutput>();
    all.add::<records::ConfigValue>();
    all.add::<records::ConfigSource>();
    all.add::<records::ConfigState>();
    all.add::<run::RunOutput>();
    all.add::<run::RunResult>();
    all.add::<run::RunStop>();
    all.add::<run::RunUsage>();
    all.add::<run::RunDenial>();
    all.add::<run::RunLine>();
    all.add::<run::RunEvent>();
    all.add::<run::RunTask>();
    all.add::<run::VerifyOutput>();
    all.add::<run::VerifyCheck>();
    all.add::<run::VerifyVerdict>();
    all.add::<run::ReviewOutput>();
    all.add::<run::ReviewFinding>();
    all.add::<run::ReviewSeverity>();
    all.add::<graph::GraphOutput>();
    all.add::<graph::GraphAnswer>();
    all.add::<graph::GraphSymbol>();
    all.add::<graph::GraphUse>();
    all.add::<graph::GraphCallers>();
    all.add::<graph::GraphCallees>();
    all.add::<graph::GraphDependency>();
    all.add::<graph::GraphImpact>();
    all.add::<graph::GraphAffected>();
    all.add::<graph::GraphFile>();

    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": all.schemas.definitions(),
    });
    check("schema.json", &format!("{schema:#}\n"));
    check("types.ts", &format!("// Generated from protocol/src. Do not edit.\n{}", all.typescript));
}

fn check(name: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("generated").join(name);
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, expected).unwrap();
    }
    let actual = fs::read_to_string(&path).unwrap_or_default();
    assert_eq!(actual, expected, "{name} is stale: run the tests with UPDATE_EXPECT=1");
}
