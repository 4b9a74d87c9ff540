//! One reply as each dialect streams it: the thought `hé`, the text `🦀`, the calls `x{"k":1}` and
//! `y{}`, and the same usage.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use cowrite_config::DialectName::{self, *};

pub(super) const DIALECTS: &[DialectName] =
    &[OpenaiChat, OpenaiResponses, Anthropic, Gemini, Bedrock, Ollama];

/// An event on each line. `!` marks the one that ends the reply.
pub(super) fn script(dialect: DialectName) -> &'static str {
    match dialect {
        OpenaiChat => CHAT,
        OpenaiResponses => RESPONSES,
        Anthropic => MESSAGES,
        Gemini => GEMINI,
        Bedrock => CONVERSE,
        Ollama => OLLAMA,
    }
}

/// Lines of a script as the wire carries them.
pub(super) fn framed(dialect: DialectName, lines: &str) -> Vec<u8> {
    let events = lines.lines().map(|line| line.trim_start_matches('!'));
    let frames = events.map(|event| match dialect {
        Bedrock => binary(event),
        Ollama => format!("{event}\n").into_bytes(),
        _ => format!(": comment\nevent: any\ndata: {event}\n\n").into_bytes(),
    });
    frames.flatten().collect()
}

fn binary(event: &str) -> Vec<u8> {
    let (name, payload) = event.split_once(' ').expect("a name and a payload");
    let header = if name.ends_with("Exception") { ":exception-type" } else { ":event-type" };
    let header = Header::new(header, HeaderValue::String(name.to_owned().into()));
    let mut bytes = Vec::new();
    write_message_to(&Message::new(payload.to_owned()).add_header(header), &mut bytes)
        .expect("a small frame");
    bytes
}

const CHAT: &str = r#"{"choices":[{"delta":{"reasoning":"hé"}}]}
{"choices":[{"delta":{"content":"🦀"}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":"{\"k\""}},{"index":1,"id":"b","function":{"name":"y"}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}
!{"choices":[{"finish_reason":"tool_calls"}]}
{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":7}}}
[DONE]"#;

const RESPONSES: &str = r#"{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs"}}
{"type":"response.reasoning_summary_text.delta","output_index":0,"item_id":"rs","delta":"hé"}
{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs","summary":[{"type":"summary_text","text":"hé"}],"encrypted_content":"e"}}
{"type":"response.yet_to_be_invented"}
{"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg"}}
{"type":"response.output_text.delta","output_index":1,"item_id":"msg","delta":"🦀"}
{"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg","content":[{"type":"output_text","text":"🦀"}]}}
{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc_a","call_id":"a","name":"x"}}
{"type":"response.function_call_arguments.delta","output_index":2,"item_id":"fc_a","delta":"{\"k\":1}"}
{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_a","call_id":"a","name":"x","arguments":"{\"k\":1}"}}
{"type":"response.output_item.done","output_index":3,"item":{"type":"function_call","id":"fc_b","call_id":"b","name":"y","arguments":"{}"}}
!{"type":"response.completed","response":{"status":"completed","usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":7},"output_tokens":5}}}"#;

const MESSAGES: &str = r#"{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":7,"output_tokens":1}}}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}
{"type":"content_block_delta","index":0,"delta":{"thinking":"hé"}}
{"type":"yet_to_be_invented"}
{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"🦀"}}
{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"x","input":{}}}
{"type":"content_block_delta","index":2,"delta":{"partial_json":"{\"k\":1}"}}
{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"y"}}
{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":5}}
!{"type":"message_stop"}"#;

const GEMINI: &str = r#"{"candidates":[{"content":{"parts":[{"text":"hé","thought":true}]}}]}
{"candidates":[{"content":{"parts":[{"text":"🦀"}]}}]}
{"candidates":[{"content":{"parts":[{"functionCall":{"id":"a","name":"x","args":{"k":1}},"thoughtSignature":"s"},{"functionCall":{"id":"b","name":"y"}}]}}]}
!{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":10,"cachedContentTokenCount":7,"candidatesTokenCount":2,"thoughtsTokenCount":3}}"#;

const CONVERSE: &str = r#"messageStart {"role":"assistant"}
contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"hé"}}}
contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"s"}}}
yetToBeInvented {}
contentBlockDelta {"contentBlockIndex":1,"delta":{"text":"🦀"}}
contentBlockStart {"contentBlockIndex":2,"start":{"toolUse":{"toolUseId":"a","name":"x"}}}
contentBlockDelta {"contentBlockIndex":2,"delta":{"toolUse":{"input":"{\"k\""}}}
contentBlockStart {"contentBlockIndex":3,"start":{"toolUse":{"toolUseId":"b","name":"y"}}}
contentBlockDelta {"contentBlockIndex":2,"delta":{"toolUse":{"input":":1}"}}}
!messageStop {"stopReason":"tool_use"}
metadata {"usage":{"inputTokens":3,"cacheReadInputTokens":7,"outputTokens":5}}"#;

const OLLAMA: &str = r#"{"message":{"thinking":"hé"},"done":false}
{"message":{"content":"🦀"},"done":false}
{"message":{"tool_calls":[{"id":"a","function":{"name":"x","arguments":{"k":1}}},{"id":"b","function":{"name":"y","arguments":{}}}]},"done":false}
!{"done":true,"done_reason":"stop","prompt_eval_count":10,"prompt_eval_cached_count":7,"eval_count":5}"#;
