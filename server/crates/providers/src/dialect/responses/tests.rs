use serde_json::json;

use super::*;
use crate::dialect::Reader;
use crate::fault::Fault;
use crate::{Block, Completion, Finish, Origin, Usage};

fn read(events: &[Value]) -> Result<Completion, Fault> {
    let mut ignore = |_: crate::Delta<'_>| {};
    let mut reader = Reader::new(&Responses, &mut ignore);
    events.iter().try_for_each(|event| reader.feed(format!("data: {event}\n\n").as_bytes()))?;
    reader.finish(Origin { provider: "p".into(), dialect: "d".into(), model: "m".into() })
}

fn show(events: &[Value]) -> String {
    let blocks = read(events).expect("a reply").reply.blocks.into_iter().map(|block| match block {
        Block::Text { text, .. } => text,
        Block::Reasoning { text, .. } => format!("({text})"),
        Block::ToolCall(call) => format!("{}{}", call.id, call.arguments),
    });
    blocks.collect::<Vec<_>>().join(" ")
}

fn item(stage: &str, item: &Value) -> Value {
    json!({"type": format!("response.output_item.{stage}"), "item": item})
}

fn delta(kind: &str, id: Option<&str>, piece: &str) -> Value {
    json!({"type": format!("response.{kind}.delta"), "item_id": id, "delta": piece})
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "t", "arguments": arguments})
}

fn end(kind: &str, response: Value) -> Value {
    json!({"type": format!("response.{kind}"), "response": response})
}

fn interleaved(a: Option<&str>, b: Option<&str>) -> Vec<Value> {
    let pieces = [(a, "{\"a\""), (b, "{\"b\""), (a, ":1}"), (b, ":2}")];
    let deltas = pieces.map(|(id, piece)| delta("function_call_arguments", id, piece));
    [&[item("added", &call("a", "")), item("added", &call("b", ""))][..], &deltas].concat()
}

#[test]
fn interleaved_calls_stay_apart() {
    let (a, b) = (call("a", "{\"a\":1}"), call("b", "{\"b\":2}"));
    let done = end("completed", json!({}));
    let (named, unnamed) = (interleaved(Some("a"), Some("b")), interleaved(None, None));
    let renamed = end("completed", json!({"output": [call("c", "{}"), call("d", "{}")]}));
    let cases = [
        (&unnamed, vec![item("done", &b), item("done", &a), done.clone()]),
        (&unnamed, vec![end("completed", json!({"output": [b, a]}))]),
        (&unnamed, vec![item("done", &a), item("done", &b), renamed]),
        (&named, vec![item("done", &call("b", "")), item("done", &call("a", "")), done.clone()]),
    ];
    for (start, rest) in cases {
        assert_eq!(show(&[&start[..], &rest].concat()), r#"a{"a":1} b{"b":2}"#);
    }
    assert!(matches!(read(&[unnamed, vec![done]].concat()), Err(Fault::Cut(_))));
}

#[test]
fn text_appears_once_however_much_of_it_was_streamed() {
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "Hello"}]});
    let completed = end("completed", json!({"output": [message]}));
    for streamed in ["Hel", "Hello"] {
        let piece = delta("output_text", None, streamed);
        assert_eq!(show(&[piece.clone(), item("done", &message), completed.clone()]), "Hello");
        assert_eq!(show(&[piece, completed.clone()]), "Hello");
    }
    assert_eq!(show(&[item("done", &json!({"type": "web_search_call"})), completed]), "Hello");
}

#[test]
fn the_parts_of_a_summary_are_paragraphs() {
    let part = json!({"type": "response.reasoning_summary_part.added"});
    let piece = |text| delta("reasoning_summary_text", None, text);
    let events = [part.clone(), piece("a"), part, piece("b"), end("completed", json!({}))];
    assert_eq!(show(&events), "(a\n\nb)");
}

#[test]
fn every_ending_has_its_meaning() {
    let incomplete = |why| end("incomplete", json!({"incomplete_details": {"reason": why}}));
    let finish = |event: Value| read(&[event]).map(|completion| completion.finish);
    assert_eq!(finish(incomplete("max_output_tokens")).unwrap(), Finish::OutputLimit);
    assert_eq!(finish(incomplete("content_filter")).unwrap(), Finish::Refusal);
    assert!(matches!(finish(incomplete("max_time")), Err(Fault::Cut(_))));
    let short = end("completed", json!({"status": "incomplete"}));
    assert_eq!(finish(short).unwrap(), Finish::OutputLimit);
    let failed = end("failed", json!({"error": {"message": "boom"}}));
    assert!(matches!(finish(failed), Err(Fault::Reported(body)) if body.contains("boom")));
    assert!(matches!(finish(json!({"type": "error", "message": "x"})), Err(Fault::Reported(_))));
    let refused = read(&[delta("refusal", None, "No"), end("completed", json!({}))]);
    assert_eq!(refused.unwrap().finish, Finish::Refusal);
    assert_eq!(show(&[item("done", &call("a", "{\"cut")), incomplete("max_output_tokens")]), "");
}

#[test]
fn cached_tokens_are_counted_once() {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let usage = json!({"input_tokens": 100, "output_tokens": 5, "input_tokens_details": details});
    assert_eq!(
        read(&[end("completed", json!({"usage": usage}))]).unwrap().usage,
        Some(Usage { input: 10, cache_read: 60, cache_write: 30, output: 5 })
    );
}

#[test]
fn a_plan_lists_only_its_visible_models() {
    let list = json!({"models": [
        {"slug": "shown", "visibility": "list", "context_window": 9},
        {"slug": "hidden", "visibility": "hide"},
    ]});
    let models = Responses.read_list(&list).unwrap();
    let models: Vec<_> = models.iter().map(|model| (&*model.id, model.context_window)).collect();
    assert_eq!(models, [("shown", Some(9))]);
}
