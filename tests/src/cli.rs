//! Commands that run to their end, as a script sees them.

use serde_json::{Value, json};

use crate::World;

impl World {
    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn stdout_of(&self, arguments: &[&str]) -> String {
        let output = self.cowrite().args(arguments).output().expect("the binary starts");
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).expect("stdout is UTF-8")
    }

    /// The stderr of a command that must exit with `code`, and print nothing else.
    #[track_caller]
    pub fn failure_of(&self, arguments: &[&str], code: i32) -> String {
        let output = self.cowrite().args(arguments).output().expect("the binary starts");
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {output:?}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), "");
        String::from_utf8(output.stderr).expect("stderr is UTF-8")
    }

    /// What a command prints with `--json`, checked against a type of the published schema.
    #[track_caller]
    pub fn json_of(&self, arguments: &[&str], type_name: &str) -> Value {
        valid_json(&self.stdout_of(&[arguments, &["--json"]].concat()), type_name)
    }
}

/// Parses a document, and checks it against a type of the published schema.
#[track_caller]
pub fn valid_json(text: &str, type_name: &str) -> Value {
    let schema = include_str!("../../protocol/generated/schema.json");
    let mut schema: Value = serde_json::from_str(schema).expect("the schema is JSON");
    schema["$ref"] = json!(format!("#/$defs/{type_name}"));
    let document: Value = serde_json::from_str(text).expect("the text is JSON");
    jsonschema::validate(&schema, &document).expect("the document fits the schema");
    document
}
