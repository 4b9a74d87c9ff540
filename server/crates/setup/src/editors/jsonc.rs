//! Edits JSON with comments in place. What is not named keeps its bytes.

use cowrite_config::parse_jsonc;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

/// Follows a value that the user might also have set, so that only Cowrite's is taken out again.
const MARK: &str = "/* added by cowrite setup */";

pub(super) fn get(text: &str, keys: &[&str]) -> Option<Value> {
    find(&parse(text).ok()?, keys)?.value()?.to_serde_value()
}

/// An object is merged into the one that is there, so the user's other keys in it survive.
pub(super) fn set(text: &str, keys: &[&str], value: &Value) -> Result<String, String> {
    let root = parse(text)?;
    let Some((last, parents)) = keys.split_last() else { return Ok(text.into()) };
    let mut object = root.object_value_or_set();
    for key in parents {
        object = match property(&object, key) {
            Some(found) if found.value().is_some_and(|it| it.as_null_keyword().is_none()) => {
                found.object_value().ok_or_else(|| format!("`{key}` is not an object"))?
            }
            Some(null) => null.object_value_or_set(),
            None => object.object_value_or_set(key),
        };
    }
    merge(&object, last, value);
    Ok(root.to_string())
}

/// Also removes each enclosing object that is left with nothing, not even a comment.
pub(super) fn remove(text: &str, keys: &[&str]) -> Result<String, String> {
    let root = parse(text)?;
    let Some(found) = find(&root, keys) else { return Ok(text.into()) };
    found.remove();
    for depth in (1..keys.len()).rev() {
        let is_bare = |it: CstObject| it.to_string().split_whitespace().collect::<String>() == "{}";
        match find(&root, &keys[..depth]) {
            Some(parent) if parent.object_value().is_some_and(is_bare) => parent.remove(),
            _ => break,
        }
    }
    Ok(root.to_string())
}

/// Sets a top-level string unless the user has, and marks it as Cowrite's.
pub(super) fn suggest(text: &str, key: &str, value: &str) -> Result<String, String> {
    let root = parse(text)?;
    let object = root.object_value_or_set();
    if property(&object, key).is_none()
        && let Some(added) = object.append(key, value.into()).value()
        && let Some(literal) = added.as_string_lit()
    {
        literal.set_raw_value(marked(value));
    }
    Ok(root.to_string())
}

/// Takes out what [`suggest`] added, unless the user has changed it since.
pub(super) fn withdraw(text: &str, key: &str, value: &str) -> Result<String, String> {
    let unmarked =
        text.replacen(&format!("\"{key}\": {}", marked(value)), &format!("\"{key}\": 0"), 1);
    if get(&unmarked, &[key]) == get(text, &[key]) {
        return Ok(text.into());
    }
    remove(&unmarked, &[key])
}

fn marked(value: &str) -> String {
    format!("{} {MARK}", Value::from(value))
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    let root = parse_jsonc(text).map_err(|error| error.to_string())?;
    if root.value().is_some() && root.object_value().is_none() {
        return Err("it does not hold a JSON object".into());
    }
    Ok(root)
}

fn find(root: &CstRootNode, keys: &[&str]) -> Option<CstObjectProp> {
    let (last, parents) = keys.split_last()?;
    let inner = |object, key: &&str| property(&object, key)?.object_value();
    property(&parents.iter().try_fold(root.object_value()?, inner)?, last)
}

/// Of two keys with one name, the last is the one that counts.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(key))
}

fn merge(object: &CstObject, key: &str, value: &Value) {
    let Some(found) = property(object, key) else {
        object.append(key, input(value));
        return;
    };
    if let (Some(inner), Value::Object(entries)) = (found.object_value(), value) {
        entries.iter().for_each(|(key, value)| merge(&inner, key, value));
    } else if found.value().and_then(|it| it.to_serde_value()).as_ref() != Some(value) {
        found.set_value(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => CstInputValue::Object(
            entries.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
