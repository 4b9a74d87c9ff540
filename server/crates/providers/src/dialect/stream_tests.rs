//! What reading a reply must give in every dialect.

use cowrite_config::DialectName::{self, Anthropic, Bedrock, OpenaiChat};
use serde_json::json;

use super::samples::{DIALECTS, framed, script};
use super::{Reader, named};
use crate::fault::Fault;
use crate::{Block, Completion, Delta, Finish, Origin, Usage};

fn read(dialect: DialectName, bytes: &[u8], step: usize) -> Result<Completion, Fault> {
    let mut ignore = |_: Delta<'_>| {};
    let mut reader = Reader::new(named(dialect), &mut ignore);
    bytes.chunks(step).try_for_each(|chunk| reader.feed(chunk))?;
    reader.finish(Origin { provider: "p".into(), dialect: "d".into(), model: "m".into() })
}

fn read_script(dialect: DialectName, lines: &str) -> Result<Completion, Fault> {
    read(dialect, &framed(dialect, lines), 64)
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
    for &dialect in DIALECTS {
        let stream = framed(dialect, script(dialect));
        let whole = read(dialect, &stream, stream.len()).unwrap();
        assert_eq!(show(&whole), r#"(hé) 🦀 x{"k":1} y{}"#, "{dialect:?}");
        assert_eq!(whole.usage, Some(Usage { input: 3, cache_read: 7, cache_write: 0, output: 5 }));

        let mut forms = vec![stream.clone()];
        if dialect != Bedrock {
            let text = String::from_utf8(stream).unwrap();
            forms.extend(["\r\n", "\r"].map(|end| text.replace('\n', end).into_bytes()));
        }
        for form in forms {
            for step in 1..form.len() {
                assert_eq!(read(dialect, &form, step).as_ref(), Ok(&whole), "{dialect:?}, {step}");
            }
        }
    }
}

#[test]
fn a_stream_cut_at_any_byte_before_its_end_fails_and_after_it_loses_no_block() {
    for &dialect in DIALECTS {
        let (before, rest) = script(dialect).split_once('!').unwrap();
        let last = framed(dialect, rest.lines().next().unwrap());
        let delimiter =
            if dialect == Bedrock { 0 } else { last.len() - last.trim_ascii_end().len() };
        let complete_at = framed(dialect, before).len() + last.len() - delimiter;
        let stream = framed(dialect, script(dialect));
        let whole = read(dialect, &stream, 64).unwrap();
        for end in 0..stream.len() {
            if let Ok(completion) = read(dialect, &stream[..end], 64) {
                assert!(end >= complete_at, "{dialect:?} at {end}");
                assert_eq!(completion.reply, whole.reply, "{dialect:?} at {end}");
            }
        }
    }
}

#[test]
fn a_page_of_html_is_no_stream() {
    let page = "<html>\n<title>Sign in</title>\n</html>";
    for &dialect in DIALECTS {
        for step in [1, 64] {
            let fault = read(dialect, page.as_bytes(), step).unwrap_err();
            assert_eq!(fault, Fault::Unexpected(page.into()), "{dialect:?}");
        }
    }
}

#[test]
fn the_output_limit_drops_only_unfinished_calls() {
    let lines = script(OpenaiChat).replace(r#"reason":"tool_calls""#, r#"reason":"length""#);
    let completion = read_script(OpenaiChat, &lines).unwrap();
    assert_eq!(
        (completion.finish, show(&completion)),
        (Finish::OutputLimit, r#"(hé) 🦀 x{"k":1}"#.into())
    );
}

#[test]
fn calls_that_share_an_index_stay_apart() {
    let call = |name| json!({"index": 0, "function": {"name": name, "arguments": "{}"}});
    let choice = json!({"delta": {"tool_calls": [call("x"), call("y")]}, "finish_reason": "stop"});
    let line = json!({"choices": [choice]}).to_string();
    assert_eq!(show(&read_script(OpenaiChat, &line).unwrap()), "x{} y{}");
}

#[test]
fn an_endless_event_is_refused() {
    assert_eq!(read(Anthropic, &vec![b'x'; 17 << 20], 1 << 20), Err(Fault::TooLarge));
}

#[test]
fn converse_has_a_meaning_for_every_stop_reason() {
    for (reasons, finish) in [
        ("end_turn tool_use stop_sequence yet_to_be_invented", Some(Finish::Done)),
        ("max_tokens model_context_window_exceeded", Some(Finish::OutputLimit)),
        ("guardrail_intervened content_filtered refusal", Some(Finish::Refusal)),
        ("malformed_model_output malformed_tool_use", None),
    ] {
        for reason in reasons.split(' ') {
            let completion = read_script(Bedrock, &script(Bedrock).replace("tool_use", reason));
            assert_eq!(completion.ok().map(|completion| completion.finish), finish, "{reason}");
        }
    }
}

#[test]
fn converse_joins_redacted_reasoning_as_bytes() {
    let piece = r#"contentBlockDelta {"delta":{"reasoningContent":{"redactedContent":"YQ=="}}}"#;
    let completion = read_script(Bedrock, &[piece, piece, "messageStop {}"].join("\n")).unwrap();
    let opaque = Some(json!({"redacted": "YWE="}));
    assert_eq!(completion.reply.blocks, [Block::Reasoning { text: String::new(), opaque }]);
}

#[test]
fn converse_reports_an_exception_and_any_damaged_byte() {
    let fault = read_script(Bedrock, r#"throttlingException {"message":"Too many tokens"}"#);
    assert!(matches!(fault, Err(Fault::Reported(said)) if said.contains("Too many tokens")));

    let mut stream = framed(Bedrock, script(Bedrock));
    for place in 0..stream.len() {
        stream[place] ^= 1;
        assert!(read(Bedrock, &stream, 64).is_err(), "at {place}");
        stream[place] ^= 1;
    }
}
