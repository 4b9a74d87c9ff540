//! Tool schemas in the shape that every provider accepts.

use serde_json::{Map, Value};

use crate::ToolSpec;

/// Providers want a plain object at the root. The properties of any alternatives there become
/// optional ones; the tool still checks its own arguments.
pub(crate) fn portable(tool: &ToolSpec) -> ToolSpec {
    let mut root = tool.parameters.as_object().cloned().unwrap_or_default();
    let properties_of = |schema: &Value| schema["properties"].as_object().cloned();
    let mut properties: Map<String, Value> = properties_of(&tool.parameters).unwrap_or_default();
    for combinator in ["anyOf", "oneOf", "allOf"] {
        let Some(Value::Array(alternatives)) = root.shift_remove(combinator) else { continue };
        for (name, schema) in alternatives.iter().filter_map(properties_of).flatten() {
            properties.entry(name).or_insert(schema);
        }
    }
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    ToolSpec {
        name: tool.name.clone(),
        description: tool.description.clone(),
        parameters: root.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn root_alternatives_are_merged() {
        let parameters = json!({"$defs": {"n": {}}, "oneOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]});
        let tool = ToolSpec { name: "t".into(), description: String::new(), parameters };
        assert_eq!(
            portable(&tool).parameters,
            json!({"$defs": {"n": {}}, "type": "object", "properties": {"a": {}, "b": {}}})
        );
    }
}
