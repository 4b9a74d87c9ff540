//! Arguments that a model wrote as strings, such as `"20"`, where the schema leaves no doubt.

use serde_json::Value;

use crate::history::arguments_object;
use crate::{ToolCall, ToolSpec};

pub(super) fn unquote(call: &mut ToolCall, tools: &[ToolSpec]) {
    let Some(tool) = tools.iter().find(|tool| tool.name == call.name) else { return };
    let Some(mut arguments) = arguments_object(&call.arguments) else { return };
    let mut has_changed = false;
    for (name, value) in &mut arguments {
        if let Some(meant) = meant(value, &tool.parameters["properties"][name]["type"]) {
            (*value, has_changed) = (meant, true);
        }
    }
    if has_changed {
        call.arguments = Value::Object(arguments).to_string();
    }
}

fn meant(value: &Value, kind: &Value) -> Option<Value> {
    let fits: fn(&Value) -> bool = match kind.as_str()? {
        "integer" => Value::is_i64,
        "number" => Value::is_number,
        "boolean" => Value::is_boolean,
        "array" => Value::is_array,
        "object" => Value::is_object,
        _ => return None,
    };
    serde_json::from_str(value.as_str()?).ok().filter(fits)
}
