//! `cowrite doctor`.

use cowrite_tests::acp::Profile;
use cowrite_tests::{World, assert_contains};
use serde_json::Value;

use crate::setup::{KEY, dead_url, local, run, world_that_needs_a_key};

/// The exit status, and a line for each check: `status area: message | fix`.
fn doctor(world: &World) -> (i32, String) {
    let ran = run(world, &["doctor", "--json"], "");
    let report: Value = serde_json::from_str(&ran.stdout).expect("JSON");
    assert_eq!(report["ok"], ran.status == 0);
    let line = |check: &Value| {
        assert_eq!(check["fix"].is_null(), check["status"] == "ok", "{check}");
        let field = |name| check[name].as_str().unwrap_or_default();
        format!("{} {}: {} | {}\n", field("status"), field("area"), field("message"), field("fix"))
    };
    (ran.status, report["checks"].as_array().expect("a list").iter().map(line).collect())
}

#[test]
fn a_sound_set_up_passes_without_a_prompt_and_shows_no_key() {
    let world = world_that_needs_a_key().with_env("LAB_KEY", KEY);
    let editor = world.linked_editor(Profile::Zed);
    editor.sync();

    let (status, report) = doctor(&world);

    assert_eq!(status, 0, "{report}");
    for part in ["ok settings", "with the key in LAB_KEY", "ok model", "ok storage", "ok link"] {
        assert_contains!(report, part);
    }
    assert!(!report.contains(KEY));
}

#[test]
fn a_missing_key_is_a_fault_only_for_the_model_in_use() {
    let world = world_that_needs_a_key();

    let (status, report) = doctor(&world);

    assert_eq!(status, 1);
    let keys: Vec<_> = report.lines().filter(|line| line.contains(" keys: ")).collect();
    assert!(keys[0].starts_with("fault") && keys[0].contains("`chat`"), "{report}");
    assert!(keys[1].starts_with("warning") && keys[1].contains("LAB_KEY"), "{report}");
    assert_contains!(run(&world, &["doctor"], "").stdout, "Fix: ");
}

#[test]
fn each_fault_of_the_settings_is_named() {
    let world = World::new();
    let lab = |url: String| format!("[providers.lab]\nbase_url = '{url}'\n");
    let (up, down) = (lab(world.model.base_url()), lab(dead_url()));
    for (settings, status, expected) in [
        (String::new(), 1, "fault model: No model is set up. | Run `cowrite setup`."),
        ("model = ".into(), 1, "fault settings: "),
        ("model = 'nobody/x'".into(), 1, "fault model: There is no provider named `nobody`"),
        (format!("model = 'lab/small'\n{down}"), 1, "fault providers: "),
        (format!("model = 'lab/smal'\n{up}"), 0, "warning model: The model is lab/smal, which"),
        (format!("fallback = ['nobody/x']\n{up}"), 0, "warning model: There is no provider"),
        (format!("modle = 1\n{up}"), 0, "`modle` is not a setting"),
        (format!("{up}[providers.half]"), 0, "[providers.half] has no base_url"),
    ] {
        world.replace_config(&(settings + &local(None)));
        let (found, report) = doctor(&world);
        assert_contains!(report, expected);
        assert_eq!(found, status, "{report}");
    }
}

#[test]
fn what_only_weakens_the_agent_is_a_warning() {
    let world = World::new().with_env("COWRITE_SANDBOX", "none");
    world.configure(&local(Some(world.model.base_url())));
    world.write(".cowrite/config.toml", "commands.allow = ['make']");

    let (status, report) = doctor(&world);

    assert_eq!(status, 0, "{report}");
    for part in ["warning sandbox", "warning link", "`cowrite trust`", "--provider llama-cpp"] {
        assert_contains!(report, part);
    }
}

#[test]
fn folders_that_cannot_be_used_are_named() {
    let world = World::new();
    world.configure(&local(None));
    world.write("../cowrite/sessions", "");
    world.write("../cowrite/link", "");

    let (status, report) = doctor(&world);

    assert_eq!(status, 1);
    assert_contains!(report, "fault storage: Cannot store sessions");
    assert_contains!(report, "warning link: Unsaved buffers are out of reach");
}
