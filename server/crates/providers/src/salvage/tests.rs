use serde_json::json;

use super::*;

/// Stands for `@` in the cases.
const CALL: &str = r#"{"name": "read", "arguments": {"path": "é"}}"#;
const READ: &str = r#"read{"path":"é"}"#;

/// What is shown as it streams, then the calls. It must not depend on how the text is split.
fn watch(text: &str, given: &str) -> (String, Option<String>) {
    let properties = json!({"path": {"type": "string"}, "line": {"type": "integer"}});
    let parameters = json!({"properties": properties});
    let tools = [ToolSpec { name: "read".into(), description: String::new(), parameters }];
    let turns = [Turn::User(vec![Part::text(given)])];
    let characters: Vec<char> = text.replace('@', CALL).chars().collect();
    let run = |step: usize| {
        let mut watch = Watch::new(&tools, &turns);
        let pieces = characters.chunks(step).map(String::from_iter);
        let shown: String = pieces.map(|piece| watch.push(&piece).to_owned()).collect();
        assert_eq!(shown.clone() + watch.held(), String::from_iter(&characters));
        let show = |call: WrittenCall| format!("{}{}", call.name, Value::Object(call.arguments));
        (shown, watch.calls().map(|calls| calls.into_iter().map(show).collect::<String>()))
    };
    let whole = run(characters.len());
    (1..20).for_each(|step| assert_eq!(run(step), whole, "{text} in pieces of {step}"));
    whole
}

#[test]
fn each_format_is_recovered_and_never_shown() {
    for text in [
        "@",
        "\n [@]\n",
        "```json\n@\n```",
        "<tool_call>\n@\n</tool_call>",
        "<tool_call>[@]",
        "[TOOL_CALLS] [@]",
        r#"[TOOL_CALLS]read[ARGS]{"path": "é"}"#,
        r#"<|python_tag|>{"type": "function", "name": "read", "parameters": {"path": "é"}}"#,
        r#"{"type": "function", "function": {"name": "read", "arguments": "{\"path\":\"é\"}"}}"#,
        r#"<function=read>{"path": "é"}</function>"#,
        "<function=read>\n<parameter=path>\né\n</parameter>\n</function>\n</tool_call>",
        "{'name': 'read', 'arguments': {'path': 'é',}}",
    ] {
        assert_eq!(watch(text, ""), (String::new(), Some(READ.into())), "{text}");
    }
}

#[test]
fn tagged_calls_may_follow_prose() {
    for lead in ["I need more information:\n\n", "<think>\nI could.\n</think>\n", "```\nx\n```\n"] {
        let text = format!("{lead}<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}</tool_call>");
        assert_eq!(watch(&text, ""), (lead.into(), Some(READ.repeat(2))));
    }
}

#[test]
fn the_schema_gives_an_element_its_type() {
    let text =
        "<function=read><parameter=path>7</parameter><parameter=line>7</parameter></function>";
    assert_eq!(watch(text, "").1.unwrap(), r#"read{"path":"7","line":7}"#);
}

#[test]
fn anything_doubtful_stays_text() {
    for text in [
        "Send this:\n@",
        "Send this:\n```json\n@\n```",
        "@ is a call.",
        "Write <tool_call>@</tool_call>",
        "So:\n> <tool_call>@</tool_call>",
        "So:\n    <tool_call>@</tool_call>",
        "So:\n```\n<tool_call>@</tool_call>",
        "So:\n````\n```\n<tool_call>@</tool_call>",
        "<think>\n<tool_call>@</tool_call>",
        "For example:\n\n<tool_call>@</tool_call>",
        "I won’t run this:\n<tool_call>@</tool_call>",
        "<tool_call>@</tool_call>\nis how it is done.",
        "<tool_call>@</tool_call><tool_call>{\"name\": \"read\", \"argu",
        "```json\n@",
        "<tool_call>[]</tool_call>",
        r#"{"name": "read", "arguments": {"path": "a"}"#,
        r#"{"name": "other", "arguments": {}}"#,
        r#"{"name": "read"}"#,
        r#"{"name": "read", "description": "Reads", "parameters": {}}"#,
        r#"{"name": "read", "parameters": {"type": "object", "properties": {}}}"#,
        "<function=read><parameter=path>a</parameter>",
        "<function=read><parameter=path>a<parameter=line>1</parameter></function>",
    ] {
        assert_eq!(watch(text, "").1, None, "{text}");
    }
}

#[test]
fn a_call_that_the_model_was_shown_is_a_quotation() {
    let text = "<tool_call>\n@\n</tool_call>";
    assert_eq!(watch(text, &format!("1\t<tool_call>\n2\t{CALL}\n3\t</tool_call>")).1, None);
    assert_eq!(watch(text, "1\t<tool_call>").1.unwrap(), READ);
}

#[test]
fn ordinary_text_is_not_held_back() {
    for text in ["Hi", "```rust\nfn", "```json\n{\"a\": 1", "[a link]", "a\n<b>", "a\n{\"name\":"] {
        assert_eq!(watch(text, "").0, text);
    }
}

#[test]
fn slips_with_one_reading_are_repaired() {
    for (written, meant) in [
        (r#"{"a": [1, -2.5,],}"#, json!({"a": [1, -2.5]})),
        (
            r#"{a: 'it\'s "x",}', b: True, c: None}"#,
            json!({"a": "it's \"x\",}", "b": true, "c": null}),
        ),
        ("{\"a\": \"1\n\t\\\"2\"}", json!({"a": "1\n\t\"2"})),
        ("```json\n{\"a\": \"\\ud83e\\udd80\"}\n```", json!({"a": "🦀"})),
        (r#""{\"a\": 1}""#, json!({"a": 1})),
    ] {
        assert_eq!(repair(written).map(Value::Object), Some(meant), "{written}");
    }
}

#[test]
fn nothing_is_guessed() {
    let whole = r#"{'a': ['b', {"c": 12}],}"#;
    assert!(repair(whole).is_some());
    (0..whole.len()).for_each(|end| assert_eq!(repair(&whole[..end]), None));
    for written in [
        r#"{"a": "say "hi" now"}"#,
        r#"{"a": "C:\new\dir"}"#,
        "{\"a\": \"print('\\n')\n\"}",
        r#"{"a": 1, "a": 2,}"#,
        r#"{"a": 1 "b": 2}"#,
        r#"{"a": b}"#,
        r#"{"a": [1,,2]}"#,
        r#"{"a": 1}{"a": 2}"#,
        &"[".repeat(100_000),
    ] {
        assert_eq!(repair(written), None, "{written}");
    }
}
