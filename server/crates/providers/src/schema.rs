//! Tool schemas in the one shape that every dialect accepts.
//!
//! No dialect asks for strict mode, so bounds, optional properties and `$defs` all stay. A rewrite
//! keeps a schema's meaning or loosens it: the tool still checks its own arguments.

use serde_json::{Map, Value, json};

use crate::ToolSpec;

type Schema = Map<String, Value>;

/// Keywords whose value is a schema or a list of them.
const NESTING: [&str; 13] = [
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "propertyNames",
    "contains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
/// Keywords whose value maps names to schemas. Those names are not keywords.
const NAMING: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
/// Bounds the work on references that lead in a circle.
const MOST_MERGES: usize = 256;

pub(crate) fn portable(tool: &ToolSpec) -> ToolSpec {
    let mut parameters = plain_root(&tool.parameters).into();
    rewrite(&mut parameters);
    ToolSpec { name: tool.name.clone(), description: tool.description.clone(), parameters }
}

/// Providers want a plain object at the root, so what it refers to or combines is merged into it.
/// The properties of alternatives become optional ones.
fn plain_root(document: &Value) -> Schema {
    let (mut properties, mut required) = (Schema::new(), Vec::new());
    let mut sources = vec![(document, true)];
    for next in 0..MOST_MERGES {
        let Some(&(source, is_binding)) = sources.get(next) else { break };
        for (name, schema) in source["properties"].as_object().into_iter().flatten() {
            match properties.get_mut(name) {
                None => {
                    properties.insert(name.clone(), schema.clone());
                }
                Some(_) if is_binding || document["properties"].get(name).is_some() => {}
                Some(earlier) => add_alternative(earlier, schema),
            }
        }
        for name in list(&source["required"]).iter().filter(|_| is_binding) {
            if !required.contains(name) {
                required.push(name.clone());
            }
        }
        let target = source["$ref"].as_str().and_then(|to| document.pointer(to.strip_prefix('#')?));
        sources.extend(target.into_iter().chain(list(&source["allOf"])).map(|it| (it, is_binding)));
        sources.extend(
            list(&source["anyOf"]).iter().chain(list(&source["oneOf"])).map(|it| (it, false)),
        );
    }
    let mut root = document.as_object().cloned().unwrap_or_default();
    for keyword in ["$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"] {
        root.shift_remove(keyword);
    }
    if properties.len() > document["properties"].as_object().map_or(0, Map::len) {
        root.shift_remove("additionalProperties");
    }
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    if !required.is_empty() {
        root.insert("required".into(), required.into());
    }
    root
}

fn add_alternative(earlier: &mut Value, schema: &Value) {
    if earlier == schema || list(&earlier["anyOf"]).contains(schema) {
        return;
    }
    match earlier.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(alternatives) => alternatives.push(schema.clone()),
        None => *earlier = json!({"anyOf": [earlier.take(), schema]}),
    }
}

fn rewrite(node: &mut Value) {
    let schema = match node {
        Value::Array(nodes) => return nodes.iter_mut().for_each(rewrite),
        Value::Object(schema) => schema,
        _ => return,
    };
    if !schema.contains_key("type")
        && let Some(kind) = evident_type(schema)
    {
        schema.insert("type".into(), kind.into());
    }
    // Gemini ignores `const`, and its `enum` holds only strings and numbers.
    if schema.get("const").is_some_and(|value| value.is_string() || value.is_number()) {
        let only = schema.shift_remove("const");
        schema.insert("enum".into(), json!([only]));
    }
    // OpenAI and Gemini refuse an array that does not say what it holds.
    if schema
        .get("type")
        .is_some_and(|kind| kind == "array" || list(kind).contains(&"array".into()))
    {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    for (keyword, value) in schema {
        if NESTING.contains(&keyword.as_str()) {
            rewrite(value);
        } else if NAMING.contains(&keyword.as_str()) {
            for named in value.as_object_mut().into_iter().flat_map(Map::values_mut) {
                // Local servers read a property only as an object.
                if *named == true {
                    *named = json!({});
                }
                rewrite(named);
            }
        }
    }
}

/// The type that every allowed value has. Some servers show a model nothing else of a property.
fn evident_type(schema: &Schema) -> Option<&'static str> {
    let values = schema.get("const").map(std::slice::from_ref).or(schema.get("enum").map(list))?;
    let mut kinds = values.iter().map(|value| match value {
        Value::String(_) => Some("string"),
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) => Some(if number.is_f64() { "number" } else { "integer" }),
        _ => None,
    });
    let first = kinds.next()?;
    first.filter(|_| kinds.all(|kind| kind == first))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Provider;
    use crate::remote::RemoteModel;
    use crate::{Effort, Message, Part, Request, dialect};

    #[track_caller]
    fn check(parameters: Value, expected: &Value) {
        let tool = ToolSpec { name: "t".into(), description: String::new(), parameters };
        assert_eq!(&portable(&tool).parameters, expected);
        assert_eq!(portable(&portable(&tool)), portable(&tool));
    }

    #[test]
    fn root_alternatives_become_optional_properties() {
        let case = |kind, field: &str| json!({"properties": {"kind": {"const": kind}, field: {}}, "required": ["kind", field]});
        let kind = |kind| json!({"type": "string", "enum": [kind]});
        check(
            json!({"oneOf": [case("x", "a"), case("y", "b"), case("z", "a")]}),
            &json!({"type": "object", "properties":
                {"kind": {"anyOf": [kind("x"), kind("y"), kind("z")]}, "a": {}, "b": {}}}),
        );
    }

    #[test]
    fn a_root_reference_is_followed_even_in_a_circle() {
        let definitions =
            json!({"n": {"allOf": [{"$ref": "#"}], "properties": {"a": {}}, "required": ["a"]}});
        check(
            json!({"$schema": "draft", "$ref": "#/$defs/n", "$defs": definitions}),
            &json!({"$defs": definitions, "type": "object", "properties": {"a": {}}, "required": ["a"]}),
        );
    }

    #[test]
    fn names_and_data_are_not_taken_for_keywords() {
        check(
            json!({"properties": {"const": {"const": 1}, "any": true, "flag": {"const": true},
                "list": {"type": "array", "default": {"const": "x"}}}}),
            &json!({"type": "object", "properties": {
                "const": {"type": "integer", "enum": [1]}, "any": {}, "flag": {"type": "boolean", "const": true},
                "list": {"type": "array", "default": {"const": "x"}, "items": {}}}}),
        );
    }

    #[test]
    fn every_dialect_gets_an_awkward_schema_with_its_meaning_whole() {
        let tools = [ToolSpec {
            name: "t".into(),
            description: "d".into(),
            parameters: json!({"$defs": {"n": {"const": "deep"}}, "properties": {
                "bounded": {"type": "integer", "minimum": 1}, "untyped": {}, "n": {"$ref": "#/$defs/n"}}}),
        }];
        let expected = json!({"$defs": {"n": {"type": "string", "enum": ["deep"]}},
            "properties": tools[0].parameters["properties"], "type": "object"});
        let messages = [Message::User { parts: vec![Part::text("go")] }];
        let request = Request {
            system: "s",
            tools: &tools,
            messages: &messages,
            effort: Effort::Default,
            cache_key: "k",
        };
        for name in ["groq", "openai", "anthropic", "gemini", "bedrock", "ollama"] {
            let provider = Provider::new(name, &Default::default(), &|_| None).unwrap();
            let info = provider.info("m");
            let model = RemoteModel {
                provider: provider.into(),
                id: "m".into(),
                retry: Default::default(),
            };
            let call = dialect::named(info.dialect).completion_call(&model.prompt(request, &info));
            let body = call.body.unwrap().to_string();
            assert!(body.contains(&expected.to_string()), "{name}: {body}");
            assert!(!body.contains(r#""strict":true"#), "{name}: {body}");
        }
    }

    #[test]
    fn what_is_no_schema_becomes_an_empty_object() {
        check(Value::Null, &json!({"type": "object", "properties": {}}));
    }
}
