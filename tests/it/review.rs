//! `/review`: which changes the model is shown, and what comes with them.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;

use crate::files::assert_has;

const PRICES: &str = "def total(items):\n    return sum(items)\n\n\ndef tax():\n    return 1\n";
const SHOP: &str =
    "from prices import total, tax\n\n\ndef checkout():\n    return total([tax()])\n";

pub(crate) fn git(world: &World, arguments: &[&str]) {
    let mut git = world.command("git");
    let output = git
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments)
        .output();
    assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
}

pub(crate) fn commit(world: &World) {
    git(world, &["add", "."]);
    git(world, &["commit", "-m", "Work"]);
}

pub(crate) fn repository() -> World {
    let world = World::new().with_files([("prices.py", PRICES), ("shop.py", SHOP)]);
    git(&world, &["init", "-b", "main"]);
    commit(&world);
    world
}

/// What the model is asked.
fn review(world: &World, argument: &str) -> String {
    world.model.script([Reply::text("No findings.")]);
    world.editor(Profile::Zed).new_session().prompt(&format!("/review {argument}"));
    world.model.last_request().user_text()
}

#[test]
fn the_diff_is_numbered_and_comes_with_what_it_reaches() {
    let world = repository();
    world.write("prices.py", "def total(items):\n    return max(items)\n");

    let asked = review(&world, "uncommitted rounding");

    assert_has(&asked, "\t-    return sum(items)\n");
    assert_has(&asked, "2\t+    return max(items)\n");
    assert_has(&asked, "look at: rounding");
    let impact = asked.split_once("<impact>").unwrap().1;
    assert_has(impact, "checkout");
    assert_has(impact, "tax is gone from prices.py, and still used at shop.py:1, shop.py:5");

    std::fs::remove_file(world.path("prices.py")).unwrap();
    assert_has(&review(&world, ""), "total is gone from prices.py");
}

#[test]
fn each_scope_shows_its_own_work() {
    let world = repository();
    git(&world, &["branch", "topic"]);
    world.write("theirs", "later on main\n");
    commit(&world);
    git(&world, &["switch", "topic"]);
    world.write("a", "is committed\n");
    commit(&world);
    world.write("b b", "is staged\n");
    git(&world, &["add", "."]);
    world.write("c", "is untracked\n");

    for (argument, expected) in [
        ("", [false, true, true, false]),
        ("staged", [false, true, false, false]),
        ("main", [true, true, true, false]),
        ("branch", [true, true, true, false]),
    ] {
        let asked = review(&world, argument);
        let texts = ["+is committed", "+is staged", "+is untracked", "later on main"];
        assert_eq!(texts.map(|text| asked.contains(text)), expected, "{asked}");
    }
}

#[test]
fn secrets_stay_out_and_a_large_change_is_bounded_even_before_the_first_commit() {
    let world = World::new().with_files([(".env", "KEY=hunter2\n"), ("a.py", "shown = 1\n")]);
    git(&world, &["init"]);
    git(&world, &["add", "."]);
    for index in 0..20 {
        world.write(format!("data{index}.txt"), "a line of data\n".repeat(5000));
    }

    let asked = review(&world, "");

    for wanted in
        ["+shown = 1", ".env (new): reading it needs", "more lines of this diff", "no room"]
    {
        assert_has(&asked, wanted);
    }
    assert!(!asked.contains("hunter2") && asked.len() < 55_000);
}

#[test]
fn what_cannot_be_reviewed_is_explained_without_the_model() {
    for (world, prompts, explanation) in [
        (World::new(), &["/review"][..], "not in a git repository"),
        (repository(), &["/review"], "there are no uncommitted changes"),
        (repository(), &["/review nowhere"], "is no branch or commit"),
        (repository(), &["/review --output=x"], "is no branch or commit"),
        (repository(), &["/mode chat", "/review"], "Chat mode cannot read"),
    ] {
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        prompts.iter().for_each(|prompt| session.prompt(prompt));
        assert_has(&session.story().join("\n"), explanation);
    }
}

#[cfg(unix)]
#[test]
fn no_program_that_the_repository_names_is_run() {
    let world = repository();
    world.write(".gitattributes", "*.py filter=a=b diff=own\n");
    world.write("prices.py", PRICES.replace("sum", "max"));
    for name in ["core.fsmonitor", "filter.a=b.clean", "diff.own.textconv", "diff.external"] {
        git(&world, &["config", name, "touch ran; true"]);
    }

    assert_has(&review(&world, ""), "+    return max(items)");
    assert!(!world.path("ran").exists());

    git(&world, &["diff"]);
    assert!(world.path("ran").exists(), "plain git runs them");
}
