//! One property of a form's JSON Schema, and the answer to it so far.

use serde_json::Value;

use crate::composer::Buffer;

pub(super) struct Field {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) is_required: bool,
    pub(super) schema: Value,
    /// Empty if the answer is typed.
    pub(super) choices: Vec<Choice>,
    pub(super) typed: Buffer,
}

pub(super) struct Choice {
    value: Value,
    pub(super) label: String,
    pub(super) is_picked: bool,
}

impl Field {
    pub(super) fn all(schema: &Value) -> Vec<Self> {
        let required = |name: &str| elements(&schema["required"]).iter().any(|one| one == name);
        let properties = schema["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| Self::new(name, schema, required(name))).collect()
    }

    fn new(name: &str, schema: &Value, is_required: bool) -> Self {
        let default = &schema["default"];
        let choices = options(schema).into_iter().map(|(value, label)| Choice {
            is_picked: *default == value || elements(default).contains(&value),
            value,
            label,
        });
        let mut typed = Buffer::default();
        if !default.is_null() {
            typed.set(&words(default));
        }
        Self {
            name: name.into(),
            title: schema["title"].as_str().unwrap_or(name).into(),
            is_required,
            schema: schema.clone(),
            choices: choices.collect(),
            typed,
        }
    }

    pub(super) fn is_typed(&self) -> bool {
        self.choices.is_empty()
    }

    pub(super) fn takes_many(&self) -> bool {
        self.schema["type"] == "array"
    }

    pub(super) fn pick(&mut self, index: usize, is_picked: bool) {
        if !self.takes_many() {
            self.choices.iter_mut().for_each(|choice| choice.is_picked = false);
        }
        self.choices[index].is_picked = is_picked;
    }

    /// `None` if it is left empty. An error says what it needs.
    pub(super) fn answer(&self) -> Result<Option<Value>, String> {
        let picked = self.choices.iter().filter(|choice| choice.is_picked);
        let mut picked: Vec<_> = picked.map(|choice| choice.value.clone()).collect();
        let text = self.typed.text().trim();
        if self.takes_many() && (self.is_required || !picked.is_empty()) {
            self.check_size(picked.len() as f64, ["minItems", "maxItems"], " choices")?;
            Ok(Some(picked.into()))
        } else if self.is_typed() && !text.is_empty() {
            self.parse(text).map(Some)
        } else if self.is_required && picked.is_empty() {
            Err("an answer".into())
        } else {
            Ok(picked.pop())
        }
    }

    fn parse(&self, text: &str) -> Result<Value, String> {
        let whole = text.parse::<i64>().ok().map(Value::from);
        let number = match self.schema["type"].as_str() {
            Some("integer") => whole.ok_or("a whole number")?,
            Some("number") => {
                let finite = text.parse::<f64>().ok().filter(|number| number.is_finite());
                whole.or(finite.map(Value::from)).ok_or("a number")?
            }
            _ => {
                let length = text.chars().count() as f64;
                self.check_size(length, ["minLength", "maxLength"], " characters")?;
                return Ok(text.into());
            }
        };
        self.check_size(number.as_f64().unwrap_or_default(), ["minimum", "maximum"], "")?;
        Ok(number)
    }

    fn check_size(&self, size: f64, bounds: [&str; 2], unit: &str) -> Result<(), String> {
        match bounds.map(|bound| self.schema[bound].as_f64()) {
            [Some(least), _] if size < least => Err(format!("at least {least}{unit}")),
            [_, Some(most)] if size > most => Err(format!("at most {most}{unit}")),
            _ => Ok(()),
        }
    }
}

/// Values and their labels, in each of the spellings that MCP allows.
fn options(schema: &Value) -> Vec<(Value, String)> {
    if schema["type"] == "boolean" {
        return vec![(true.into(), "Yes".into()), (false.into(), "No".into())];
    }
    let schema = schema.get("items").unwrap_or(schema);
    let plain = elements(&schema["enum"]).iter().enumerate();
    let plain = plain.map(|(index, value)| (value, schema["enumNames"].get(index)));
    let titled = elements(&schema["oneOf"]).iter().chain(elements(&schema["anyOf"]));
    let titled = titled.filter_map(|option| Some((option.get("const")?, option.get("title"))));
    let labelled = plain.chain(titled);
    labelled.map(|(value, label)| (value.clone(), words(label.unwrap_or(value)))).collect()
}

fn elements(array: &Value) -> &[Value] {
    array.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn words(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
