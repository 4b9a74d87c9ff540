//! `cowrite demo`: the first thing that a new user runs.

use cowrite_tests::World;
use cowrite_tests::model::Reply;
use serde_json::json;

/// Runs the demo, and gives its exit code and everything that it printed.
fn demo(world: &World, arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = world.cowrite();
    let output = command
        .arg("demo")
        .args(arguments)
        .env("TMPDIR", world.home())
        .output()
        .expect("the demo starts");
    let left_behind = world.home().read_dir().expect("the world has a home").count();
    assert_eq!(left_behind, 0, "the demo left files behind");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn the_scripted_demo_shows_the_stream_the_diff_and_changing_lenses() {
    let world = World::new();
    world.replace_config("");

    let (code, shown) = demo(&world, &[]);

    assert_eq!(code, Some(0), "{shown}");
    let mut rest = shown.as_str();
    for expected in [
        "The model is scripted",
        "0 references\n 15  def with_tax",
        "I'll read the file as it is on your screen.",
        "+         return with_tax(subtotal(self.items))",
        "1 reference\n 15  def with_tax",
        "You switch to demo/scripted-2",
        "shop/checkout.py",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected:?} in {shown}")).1;
    }
}

#[test]
fn a_real_model_may_edit_the_sample_but_run_no_command() {
    let world = World::new();
    let marker = world.path("ran");
    world.model.script([
        Reply::call("exec", json!({"command": format!("touch {}", marker.display())})),
        Reply::call(
            "edit_file",
            json!({"path": "shop/cart.py", "old_text": "1.2", "new_text": "1.3"}),
        ),
        Reply::text("Edited."),
        Reply::text("Nobody."),
    ]);

    let (code, shown) = demo(&world, &["--model", "claude/large"]);

    assert_eq!(code, Some(0), "{shown}");
    assert!(shown.contains(" 16      return round(cents * 1.3)"), "{shown}");
    assert!(!marker.exists());
    assert_eq!(world.cowrite_home().join("sessions").read_dir().unwrap().count(), 0);
}

#[test]
fn a_model_that_fails_ends_the_demo_with_the_providers_status() {
    let world = World::new();
    world.model.script([Reply::status(401, "bad key")]);

    let (code, shown) = demo(&world, &["--model", "chat/small"]);

    assert_eq!(code, Some(4), "{shown}");
    assert!(shown.contains("bad key"), "{shown}");
}
