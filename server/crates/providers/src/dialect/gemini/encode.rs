//! The body of a Gemini request.

use serde_json::{Value, json};

use crate::dialect::Prompt;
use crate::history::{Turn, arguments_object};
use crate::message::calls;
use crate::{Block, Effort, Part, ToolCall, ToolResult};

/// Google's own stand-in, for calls that the model did not sign.
const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Generation {
    /// Before 2.5: no thinking.
    Early,
    /// 2.5: thinking has a budget.
    Budgeted,
    /// From 3 on: thinking has levels, calls have ids and signatures, and results may hold images.
    Current,
}

impl Generation {
    /// A name without a version, such as `gemini-flash-latest`, is taken for a new model's.
    fn of(model: &str) -> Self {
        let version = model.split_once("gemini-").and_then(|(_, rest)| rest.split('-').next());
        match version.and_then(|version| version.parse::<f32>().ok()) {
            Some(..2.5) => Self::Early,
            Some(..3.0) => Self::Budgeted,
            _ => Self::Current,
        }
    }
}

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let generation = Generation::of(prompt.model);
    let mut body = json!({"contents": contents(&prompt.turns, generation)});
    if !prompt.system.trim().is_empty() {
        body["systemInstruction"] = json!({"parts": [{"text": prompt.system}]});
    }
    if !prompt.tools.is_empty() {
        let declarations = prompt.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters})
        });
        body["tools"] = json!([{"functionDeclarations": declarations.collect::<Value>()}]);
    }
    // Otherwise the model's own limit applies.
    if prompt.chosen_limit().is_some() {
        body["generationConfig"]["maxOutputTokens"] = prompt.output_limit().into();
    }
    if let Some(thinking) = thinking(prompt, generation) {
        body["generationConfig"]["thinkingConfig"] = thinking;
    }
    body
}

fn thinking(prompt: &Prompt<'_>, generation: Generation) -> Option<Value> {
    let is_wanted = prompt.model.contains("gemini") || prompt.effort != Effort::Default;
    if !prompt.info.reasoning.unwrap_or(is_wanted && generation != Generation::Early) {
        return None;
    }
    let mut config = json!({"includeThoughts": true});
    // Every model that thinks has these two levels, and accepts these budgets.
    let (common_level, budget) = match prompt.effort {
        Effort::Default => return Some(config),
        Effort::Low => ("low", 2_048),
        Effort::Medium => ("high", 8_192),
        Effort::High => ("high", 16_384),
        Effort::Max => ("high", 24_576),
    };
    if generation == Generation::Current {
        let own = prompt.info.effort(prompt.effort).filter(|_| !prompt.info.efforts.is_empty());
        config["thinkingLevel"] = own.unwrap_or(common_level).to_uppercase().into();
    } else {
        config["thinkingBudget"] = budget.into();
    }
    Some(config)
}

fn contents(turns: &[Turn], generation: Generation) -> Vec<Value> {
    let mut contents = Vec::new();
    let mut push = |role: &str, parts: Vec<Value>| {
        if !parts.is_empty() {
            contents.push(json!({"role": role, "parts": parts}));
        }
    };
    for turn in turns {
        match turn {
            Turn::User(parts) => push("user", parts.iter().map(part).collect()),
            Turn::Assistant { blocks, results } => {
                push("model", model_parts(blocks, generation));
                // The results have a turn to themselves: the server counts its parts.
                let answered = calls(blocks).zip(results);
                push("user", answered.map(|(call, it)| response(call, it, generation)).collect());
                if generation != Generation::Current {
                    push("user", loose_images(results));
                }
            }
        }
    }
    contents
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text { text } => json!({"text": text}),
        Part::Image { media_type, .. } if media_type == "image/gif" => {
            json!({"text": "(A GIF image was left out, because this model cannot read GIFs.)"})
        }
        Part::Image { media_type, base64 } => {
            json!({"inlineData": {"mimeType": media_type, "data": base64}})
        }
    }
}

fn kept<'a>(opaque: Option<&'a Value>, field: &str) -> Option<&'a str> {
    opaque?[field].as_str()
}

fn model_parts(blocks: &[Block], generation: Generation) -> Vec<Value> {
    let is_current = generation == Generation::Current;
    // A model signs only the first call of a batch, and gets the others back as they came.
    let is_unsigned =
        calls(blocks).next().is_some_and(|call| kept(call.opaque.as_ref(), "signature").is_none());
    let parts = blocks.iter().map(|block| {
        let (mut part, opaque) = match block {
            Block::Text { text, opaque } => (json!({"text": text}), opaque),
            Block::Reasoning { text, opaque } => match kept(opaque.as_ref(), "blank") {
                Some(blank) => (json!({"text": blank}), opaque),
                None => (json!({"text": text, "thought": true}), opaque),
            },
            Block::ToolCall(call) => {
                let arguments = arguments_object(&call.arguments).unwrap_or_default();
                let mut part = json!({"functionCall": {"name": call.name, "args": arguments}});
                if is_current {
                    part["functionCall"]["id"] = call.id.as_str().into();
                    if is_unsigned {
                        part["thoughtSignature"] = PLACEHOLDER_SIGNATURE.into();
                    }
                }
                (part, &call.opaque)
            }
        };
        if let Some(signature) = kept(opaque.as_ref(), "signature") {
            part["thoughtSignature"] = signature.into();
        }
        part
    });
    parts.collect()
}

fn response(call: &ToolCall, result: &ToolResult, generation: Generation) -> Value {
    let (images, texts): (Vec<_>, Vec<_>) = result.parts.iter().map(part).partition(is_image);
    let texts: Vec<_> = texts.iter().filter_map(|part| part["text"].as_str()).collect();
    let text = if texts.is_empty() { "(See the image.)".to_owned() } else { texts.join("\n") };
    let field = if result.is_error { "error" } else { "output" };
    let mut response = json!({"name": call.name, "response": {field: text}});
    if generation == Generation::Current {
        response["id"] = call.id.as_str().into();
        if !images.is_empty() {
            response["parts"] = images.into();
        }
    }
    json!({"functionResponse": response})
}

/// The images of results, for models that take them only from the user.
fn loose_images(results: &[ToolResult]) -> Vec<Value> {
    let mut parts: Vec<_> =
        results.iter().flat_map(|result| &result.parts).map(part).filter(is_image).collect();
    if !parts.is_empty() {
        parts.insert(0, json!({"text": "The images from the tool results above:"}));
    }
    parts
}

fn is_image(part: &Value) -> bool {
    part.get("inlineData").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_generation() {
        for (model, generation) in [
            ("gemini-2.0-flash", Generation::Early),
            ("gemini-2.5-pro", Generation::Budgeted),
            ("gemini-3-flash-preview", Generation::Current),
            ("team-gemini-4-argon", Generation::Current),
            ("gemini-flash-latest", Generation::Current),
        ] {
            assert_eq!(Generation::of(model), generation, "{model}");
        }
    }

    #[test]
    fn the_image_of_a_result_goes_where_the_generation_takes_it() {
        let call =
            ToolCall { id: "a".into(), name: "f".into(), arguments: "{}".into(), opaque: None };
        let image = |kind: &str| Part::Image { media_type: kind.into(), base64: "AAAA".into() };
        let parts = vec![image("image/png"), image("image/gif")];
        let turns = [Turn::Assistant {
            blocks: vec![Block::ToolCall(call)],
            results: vec![ToolResult { call_id: "a".into(), parts, is_error: true }],
        }];
        let png = json!({"inlineData": {"mimeType": "image/png", "data": "AAAA"}});

        let current = contents(&turns, Generation::Current);
        let response = &current[1]["parts"][0]["functionResponse"];
        assert_eq!((current.len(), &response["parts"]), (2, &json!([png])));
        assert!(response["response"]["error"].as_str().unwrap().contains("GIF"));

        let older = contents(&turns, Generation::Budgeted);
        assert_eq!(older[1]["parts"][0]["functionResponse"].get("parts"), None);
        assert_eq!(older[2]["parts"][1], png);
    }
}
