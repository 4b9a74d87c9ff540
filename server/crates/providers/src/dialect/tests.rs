use serde_json::json;

use super::*;
use crate::remote::RemoteModel;
use crate::{Block, Message, Part, Reply, Request, ToolCall};

fn foreign() -> Origin {
    Origin { provider: "p".into(), dialect: "d".into(), model: "m".into() }
}

/// The request to a built-in provider after another model's call was interrupted.
fn body(provider: &str, model: &str, effort: Effort) -> Value {
    let provider = Provider::new(provider, &Default::default(), &|_| None).unwrap().into();
    let call =
        ToolCall { id: "f:0".into(), name: "f".into(), arguments: "{}".into(), opaque: None };
    let user = Message::User { parts: vec![Part::text("go")] };
    let reply =
        Message::Assistant(Reply { origin: foreign(), blocks: vec![Block::ToolCall(call)] });
    let model = RemoteModel { provider, id: model.into(), retry: Default::default() };
    let request = Request {
        system: "s",
        tools: &[],
        messages: &[user.clone(), reply, user],
        effort,
        cache_key: "k",
    };
    let info = model.provider.info(&model.id);
    super::named(info.dialect).completion_call(&model.prompt(request, &info)).body.unwrap()
}

#[test]
fn each_claude_gets_the_thinking_that_it_accepts() {
    let thinking = |model| body("anthropic", model, Effort::Max)["thinking"].take();
    assert_eq!(
        thinking("claude-opus-5-5")["block_binding"]["prefix_mismatch_behavior"],
        "drop_block"
    );
    assert_eq!(thinking("claude-opus-4-6"), json!({"type": "adaptive", "display": "summarized"}));
    // Its open run of calls began without thinking.
    assert_eq!(thinking("claude-haiku-4-5-20251001"), Value::Null);
}

#[test]
fn chat_providers_get_what_they_demand() {
    let deepseek = body("deepseek", "deepseek-flash", Effort::Max);
    assert_eq!(deepseek["messages"][2]["reasoning_content"], "");
    assert_eq!(deepseek["reasoning_effort"], "max");

    let mistral = body("mistral", "mistral-small-latest", Effort::Max);
    assert_eq!(mistral["messages"][3]["tool_call_id"], "c00000000");
    assert_eq!(mistral["messages"][4]["role"], "assistant");

    let openrouter = body("openrouter", "anthropic/claude-opus-5.5", Effort::Low);
    assert_eq!(openrouter["reasoning"]["effort"], "low");
    assert_eq!(openrouter["messages"][4]["content"][0]["cache_control"]["type"], "ephemeral");
}

#[test]
fn converse_gets_calls_as_text_when_no_tools_are_offered() {
    let body = body("bedrock", "us.anthropic.claude-opus-5-5", Effort::Default);
    assert_eq!(body.get("toolConfig"), None);
    assert_eq!(body["messages"][1]["content"], json!([{"text": "(Call c00000000: f {})"}]));
    assert_eq!(body["messages"][2]["content"][0], json!({"text": "(Result of call c00000000:)"}));
}
