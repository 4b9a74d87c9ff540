//! How the chat draws Markdown, code and diffs, and its themes, in a real terminal.

use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::terminal::{Color, Launch, Terminal};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const CODE: &str = "```rust\nfn greet() { \"hello\" } // why\n```\n\nDone.";

fn ask(world: &World, reply: Reply, adjust: impl FnOnce(&mut Launch)) -> Terminal {
    world.model.script([reply]);
    let mut terminal = world.terminal_with(&[], adjust);
    terminal.wait_for("small");
    terminal.press("Go\r");
    terminal
}

/// The colours of a keyword and of a string.
fn code_colours(world: &World) -> [Color; 2] {
    let mut terminal = ask(world, Reply::text(CODE), |_| {});
    terminal.wait_for("Done.");
    ["fn greet", "\"hello\""].map(|text| terminal.cell_at(text).fgcolor())
}

#[test]
fn markdown_is_laid_out() {
    let answer = "## Plan\nIt is **vital** to read [this](https://a.test).\n\n\
                  1. one\n   - inner\n2. two\n\n> quoted\n\n\
                  | Name | Size |\n|---|--:|\n| 日本語 | 7 |\n\nDone.";
    let world = World::new();
    let mut terminal = ask(&world, Reply::text(answer), |launch| _ = launch.size(80, 40));
    let expected = "\
## Plan

It is vital to read this (https://a.test).

1. one
   • inner
2. two

│ quoted

Name    Size
──────  ────
日本語     7

Done.";
    assert_contains!(terminal.wait_for("Done."), expected);
    assert!(terminal.cell_at("vital").bold() && !terminal.cell_at("to read").bold());
}

#[test]
fn a_long_answer_streams_into_the_scrollback_once_across_a_resize() {
    let (world, gate) = (World::new(), Gate::new());
    let lines: String = (0..60).map(|number| format!("line_{number}\n")).collect();
    let reply =
        Reply::text(format!("```\n{lines}unfini")).hold(&gate).then_text("shed\n```\nDone.");
    let mut terminal = ask(&world, reply, |_| {});
    terminal.wait_for("unfini");
    terminal.resize(50, 24);
    gate.release();
    terminal.wait_for("Done.");

    let shown = terminal.scrollback_and_screen();
    let code = shown.lines().map(str::trim).filter(|line| line.starts_with("line_"));
    assert_eq!(code.collect::<Vec<_>>(), lines.lines().collect::<Vec<_>>());
    assert_eq!(shown.matches("unfini").count(), 1, "{shown}");
}

#[test]
fn a_narrow_terminal_loses_no_character() {
    let world = World::new();
    let answer = "- 日本語の長い文章はここで折り返されます and then words follow\n\nDone.";
    let mut terminal = ask(&world, Reply::text(answer), |launch| _ = launch.size(21, 24));
    let expected = "• 日本語の長い文章は\n  ここで折り返されま\n  す and then words\n  follow\n";
    assert_contains!(terminal.wait_for("Done."), expected);
}

#[test]
fn escapes_are_shown_even_when_markdown_spells_them() {
    let world = World::new();
    let answer = "a\x1b]0;one\x07 &#27;]0;two&#7;\n```sh\necho '\x1b]0;three\x07'\n```\nDone.";
    let mut terminal = ask(&world, Reply::text(answer), |_| {});
    let screen = terminal.wait_for("Done.");
    for title in ["one", "two", "three"] {
        assert_contains!(screen, format!("␛]0;{title}␇"));
        assert!(!terminal.raw_output().contains(&format!("\x1b]0;{title}")));
    }
}

#[test]
fn an_edit_is_a_numbered_diff() {
    let world = World::new().with_files([("a.py", "import os\nx = 1\ny = 2\n")]);
    let write = json!({"path": "a.py", "content": "import os\nx = 10\ny = 2\n"});
    let mut terminal = ask(&world, Reply::call("write_file", write), |_| {});
    let screen = terminal.wait_for("3   y = 2");
    let rows: Vec<_> = screen.lines().map(str::trim_start).collect();
    assert_contains!(rows.join("\n"), "1   import os\n2 - x = 1\n2 + x = 10\n3   y = 2");
    let colours = ["- x", "+ x", "import"].map(|text| terminal.cell_at(text).fgcolor());
    assert_eq!(colours, [1, 2, 5].map(Color::Idx));
}

#[test]
fn each_theme_colours_code_its_own_way() {
    for (theme, expected) in [("dark", [5, 2]), ("light", [90, 22]), ("high-contrast", [219, 46])] {
        let world = World::new().with_env("COLORFGBG", "0;15");
        world.configure(&format!("terminal.theme = '{theme}'"));
        assert_eq!(code_colours(&world), expected.map(Color::Idx), "{theme}");
    }
}

#[test]
fn without_a_setting_the_theme_follows_the_background() {
    assert_eq!(code_colours(&World::new())[0], Color::Idx(5));
    assert_eq!(code_colours(&World::new().with_env("COLORFGBG", "0;15"))[0], Color::Idx(90));
}

#[test]
fn the_users_theme_is_laid_over_its_base() {
    let world = World::new();
    world.configure("terminal.theme = 'mine'");
    world.write("../cowrite/themes/mine.toml", "keyword = 'bold #ff8800 on black'\nbase = 'light'");
    assert_eq!(code_colours(&world), [Color::Rgb(255, 136, 0), Color::Idx(22)]);
}

#[test]
fn no_color_overrules_the_theme_unless_it_is_empty() {
    for (value, expected) in [("1", Color::Default), ("", Color::Idx(90))] {
        let world = World::new().with_env("NO_COLOR", value);
        world.configure("terminal.theme = 'light'");
        assert_eq!(code_colours(&world)[0], expected);
    }
}

#[test]
fn a_bad_theme_is_named_with_its_line() {
    for (file, expected) in [
        (None, "config.toml:2: `terminal.theme`: `mine` is not dark, light or high-contrast"),
        (Some("\n\nlink = 'bleu'"), "mine.toml:3: `link`: `bleu` is not a colour"),
        (Some("lnk = 'blue'"), "mine.toml:1: `lnk`: expected one of base, text,"),
        (Some("\nbase = 'mine'"), "mine.toml:2: `base`: expected dark,"),
    ] {
        let world = World::new();
        let providers = world.model.config_toml();
        world.replace_config(&format!("\nterminal.theme = 'mine'\n{providers}"));
        if let Some(text) = file {
            world.write("../cowrite/themes/mine.toml", text);
        }
        let mut terminal = world.terminal_with(&[], |launch| _ = launch.size(400, 24));
        assert_eq!(terminal.exit_code(), 2);
        assert_contains!(terminal.screen(), expected);
        assert!(terminal.is_restored());
    }
}
