//! The published ACP schema, looked up by method.
//!
//! The schema's root accepts nearly anything, as an extension might send it. So each frame is held
//! to the one definition that its method names.

use std::collections::HashMap;
use std::fs;
use std::sync::{LazyLock, OnceLock};

use jsonschema::Validator;
use serde_json::{Value, json};

const PATH: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json"
);

/// Methods that left the schema, but that editors still call.
const RETIRED: [&str; 1] = ["session/set_model"];

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::load);

struct Schema {
    definitions: Value,
    validators: HashMap<String, OnceLock<Validator>>,
}

/// Checks a request (`is_request`) or a notification from the agent.
pub(super) fn check_call(method: &str, is_request: bool, params: &Value) -> Result<(), String> {
    if method.starts_with('_') {
        return Ok(());
    }
    let role = if is_request { "Request" } else { "Notification" };
    SCHEMA.check(SCHEMA.definition(method, role, "agent")?, params)
}

/// Checks the agent's successful reply to `method`.
pub(super) fn check_result(method: &str, result: &Value) -> Result<(), String> {
    if method.starts_with('_') || RETIRED.contains(&method) {
        return Ok(());
    }
    SCHEMA.check(SCHEMA.definition(method, "Response", "client")?, result)
}

pub(super) fn check_error(error: &Value) -> Result<(), String> {
    SCHEMA.check("Error", error)
}

/// Reads the schema now, so that a missing one fails on the test's own thread.
pub(super) fn require() {
    LazyLock::force(&SCHEMA);
}

impl Schema {
    fn load() -> Schema {
        let text = fs::read_to_string(PATH)
            .unwrap_or_else(|error| panic!("{PATH}: {error}. Run `npm ci` in tests/."));
        let mut schema: Value = serde_json::from_str(&text).expect("the schema is JSON");
        let definitions = schema["$defs"].take();
        let names = definitions.as_object().expect("the schema has definitions").keys();
        let validators = names.map(|name| (name.clone(), OnceLock::new())).collect();
        Schema { definitions, validators }
    }

    /// The name of the definition for `method` in this role, unless `wrong_side` serves the method.
    fn definition(&self, method: &str, role: &str, wrong_side: &str) -> Result<&str, String> {
        let matches = |name: &&str| {
            let definition = &self.definitions[*name];
            name.ends_with(role)
                && definition["x-method"] == method
                && definition["x-side"] != wrong_side
        };
        let found = self.validators.keys().map(String::as_str).find(matches);
        found.ok_or_else(|| format!("the schema has no {role} from an agent for {method}"))
    }

    fn check(&self, name: &str, value: &Value) -> Result<(), String> {
        let validator = self.validators[name].get_or_init(|| {
            let schema = json!({"$ref": format!("#/$defs/{name}"), "$defs": self.definitions});
            jsonschema::draft202012::new(&schema).expect("the schema is valid")
        });
        validator.validate(value).map_err(|error| format!("not a valid {name}: {error}"))
    }
}
