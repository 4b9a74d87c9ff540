use serde_json::json;

use super::*;
use crate::remote::RemoteModel;
use crate::{Block, Finish, Message, Part, Reply, Request, ToolCall, Usage};

const CHAT: &str = r#": comment

data: {"choices":[{"delta":{"reasoning":"hé"}}]}

data: {"choices":[{"delta":{"content":"🦀"}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":"{\"k\""}},{"index":1,"id":"b","function":{"name":"y"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}

data: {"choices":[{"finish_reason":"tool_calls"}]}

data: {"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":7}}}

data: [DONE]

"#;

const MESSAGES: &str = r#"event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":7,"output_tokens":1}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}

data: {"type":"content_block_delta","index":0,"delta":{"thinking":"hé"}}

data: {"type":"yet_to_be_invented"}

data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":"🦀"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"x","input":{}}}

data: {"type":"content_block_delta","index":2,"delta":{"partial_json":"{\"k\":1}"}}

data: {"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"y"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":5}}

data: {"type":"message_stop"}

"#;

const STREAMS: [(DialectName, &str); 2] =
    [(DialectName::OpenaiChat, CHAT), (DialectName::Anthropic, MESSAGES)];

fn foreign() -> Origin {
    Origin { provider: "p".into(), dialect: "d".into(), model: "m".into() }
}

fn read(dialect: DialectName, bytes: &[u8], step: usize) -> Result<Completion, Fault> {
    let mut ignore = |_: crate::Delta<'_>| {};
    let mut reader = Reader::new(named(dialect), &mut ignore);
    bytes.chunks(step).try_for_each(|chunk| reader.feed(chunk))?;
    reader.finish(foreign())
}

fn show(completion: &Completion) -> String {
    let blocks = completion.reply.blocks.iter().map(|block| match block {
        Block::Text { text, .. } => text.clone(),
        Block::Reasoning { text, .. } => format!("({text})"),
        Block::ToolCall(call) => format!("{}{}", call.name, call.arguments),
    });
    blocks.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_stream_reads_the_same_however_it_is_split() {
    for (dialect, stream) in STREAMS {
        let whole = read(dialect, stream.as_bytes(), stream.len()).unwrap();
        assert_eq!(show(&whole), r#"(hé) 🦀 x{"k":1} y{}"#);
        assert_eq!(whole.usage, Some(Usage { input: 3, cache_read: 7, cache_write: 0, output: 5 }));
        for line_end in ["\n", "\r\n", "\r"] {
            let stream = stream.replace('\n', line_end);
            for step in 1..100 {
                assert_eq!(read(dialect, stream.as_bytes(), step).as_ref(), Ok(&whole));
            }
        }
    }
}

#[test]
fn a_stream_cut_before_its_terminal_event_fails() {
    for (dialect, stream) in STREAMS {
        let terminal = stream.find("finish_reason").or(stream.find("message_stop")).unwrap();
        for end in 0..terminal {
            assert!(read(dialect, &stream.as_bytes()[..end], 64).is_err(), "{dialect:?} at {end}");
        }
    }
}

#[test]
fn the_output_limit_drops_only_unfinished_calls() {
    let stream = CHAT.replace(r#""finish_reason":"tool_calls""#, r#""finish_reason":"length""#);
    let completion = read(DialectName::OpenaiChat, stream.as_bytes(), 64).unwrap();
    assert_eq!(
        (completion.finish, show(&completion)),
        (Finish::OutputLimit, r#"(hé) 🦀 x{"k":1}"#.into())
    );
}

#[test]
fn calls_that_share_an_index_stay_apart() {
    let call = |name| json!({"index": 0, "function": {"name": name, "arguments": "{}"}});
    let choice = json!({"delta": {"tool_calls": [call("x"), call("y")]}, "finish_reason": "stop"});
    let stream = format!("data: {}\n\n", json!({"choices": [choice]}));
    assert_eq!(show(&read(DialectName::OpenaiChat, stream.as_bytes(), 64).unwrap()), "x{} y{}");
}

#[test]
fn an_endless_event_is_refused() {
    assert_eq!(read(DialectName::Anthropic, &vec![b'x'; 17 << 20], 1 << 20), Err(Fault::TooLarge));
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
