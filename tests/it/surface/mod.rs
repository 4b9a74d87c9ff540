//! The public names, which must keep working in every later release. `tests/surface.txt` has a line
//! for each, without descriptions, so that any change shows in a review.

mod settings;

use std::path::Path;
use std::{env, fs};

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::Value;

use crate::help::{Page, walk};

#[test]
fn the_public_surface_is_as_recorded() {
    let world = World::new();
    world.configure(&format!(
        "allow_unrestricted = true\nweb.search_url = '{}'",
        world.model.base_url()
    ));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let offered = session.wait_for_update("available_commands_update");
    world.model.script([Reply::text("Hello.")]);
    session.prompt("Hi");

    let mut tools = Vec::new();
    for (name, parameters) in world.model.last_request().tools {
        fields(&name, &parameters, &mut tools);
    }
    let slash = items(&offered["availableCommands"]).map(|it| format!("/{}", text(&it["name"])));
    let options = items(&session.opened["configOptions"]).map(|it| text(&it["id"]));
    let schema = include_str!("../../../protocol/generated/schema.json");
    let schema: Value = serde_json::from_str(schema).unwrap();
    let mut types = Vec::new();
    for (name, definition) in schema["$defs"].as_object().unwrap() {
        fields(name, definition, &mut types);
    }

    let mut actual = String::new();
    for (section, mut lines) in [
        ("command", commands(&world)),
        ("setting", settings::lines(&[])),
        ("tool", tools),
        ("slash", slash.collect()),
        ("option", options.collect()),
        ("schema", types),
    ] {
        lines.sort();
        lines.dedup();
        actual.extend(lines.iter().map(|line| format!("{section} {line}\n")));
    }

    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("surface.txt");
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&file, &actual).unwrap();
    }
    let recorded = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(
        recorded == actual,
        "{}\nA line that goes breaks a promise to users. To record what is new, run this test with \
         UPDATE_EXPECT=1.",
        similar::TextDiff::from_lines(&recorded, &actual).unified_diff().context_radius(0)
    );
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Each command, and each of its arguments and flags with their defaults and possible values.
fn commands(world: &World) -> Vec<String> {
    let (mut pages, mut lines) = (Vec::new(), Vec::new());
    walk(world, Vec::new(), &mut pages);
    for Page { path, .. } in pages {
        let words: Vec<_> = path.iter().map(String::as_str).collect();
        let command = [&["cowrite"][..], &words].concat().join(" ");
        // The short help has one line for each.
        let help = world.stdout_of(&[&words[..], &["-h"]].concat());
        let listed = help.split("\n\n").filter_map(|part| {
            part.strip_prefix("Arguments:\n").or_else(|| part.strip_prefix("Options:\n"))
        });
        for line in listed.flat_map(str::lines).map(str::trim) {
            let (name, about) = line.split_once("  ").unwrap_or((line, ""));
            let notes = [" [default: ", " [possible values: "];
            let notes = notes.iter().filter_map(|note| about.find(note)).min();
            if name != "-h, --help" {
                lines.push(format!("{command} {name}{}", notes.map_or("", |at| &about[at..])));
            }
        }
        lines.push(command);
    }
    lines
}

/// A JSON Schema as a line for each field. `?` marks one that may be left out.
fn fields(name: &str, schema: &Value, lines: &mut Vec<String>) {
    let kind = ["$ref", "const", "enum", "type"].iter().find_map(|key| schema.get(key));
    lines.extend(kind.map(|kind| format!("{name}: {}", text(kind).trim_start_matches("#/$defs/"))));
    for (field, inner) in schema["properties"].as_object().into_iter().flatten() {
        let mark = if items(&schema["required"]).any(|it| it == field) { "" } else { "?" };
        fields(&format!("{name}.{field}{mark}"), inner, lines);
    }
    if let Some(item) = schema.get("items") {
        fields(&format!("{name}[]"), item, lines);
    }
    for case in items(&schema["oneOf"]).chain(items(&schema["anyOf"])) {
        let tag =
            case["properties"].as_object().into_iter().flatten().find_map(|it| it.1.get("const"));
        fields(
            &tag.map_or_else(|| name.into(), |tag| format!("{name}({})", text(tag))),
            case,
            lines,
        );
    }
}
