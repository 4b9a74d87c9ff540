//! The seeded run. Each process loads the session that the last one left, goes on, and is killed.
//!
//! Kill number `n` has the seed `COWRITE_TEST_SEED + n`, which picks its phase, its work and its
//! delay. The scheduler has the last word on where it lands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use cowrite_tests::acp::{Entry, Profile, Session};
use cowrite_tests::fuzz::{Mutator, seeds};
use cowrite_tests::model::Reply;
use cowrite_tests::poll::eventually_every;
use cowrite_tests::{World, assert_contains};
use fastrand::Rng;
use serde_json::json;

use super::aftermath::{Tree, assert_nothing_lost, processes, temporary_files, tree};
use super::strike::{MODULES, NOTES, Phase, Strike, answer, graph_query, note, write_modules};

const QUICK_KILLS: u64 = 24;
const KILLS_PER_SESSION: usize = 12;
/// On a busy machine a few kills can all miss a phase, and then it gets up to this many more.
const SPARE_KILLS: u64 = 40;

/// How often each thing happened.
type Tally = BTreeMap<String, usize>;

#[test]
fn a_kill_at_any_point_loses_nothing_and_leaves_nothing_behind() {
    let (seeds, mut tally) = (seeds(QUICK_KILLS), Tally::new());
    let kills: Vec<_> = seeds.clone().map(|seed| (seed, Phase::ALL[seed as usize % 6])).collect();
    kills.chunks(KILLS_PER_SESSION).for_each(|kills| play(kills, &mut tally));
    for phase in Phase::ALL {
        let mut spare = seeds.end..seeds.end + SPARE_KILLS;
        while !tally.contains_key(&format!("inside {phase:?}")) {
            let seed = spare.next().unwrap_or_else(|| panic!("no kill fell inside {phase:?}"));
            play(&[(seed, phase)], &mut tally);
        }
    }
    eprintln!("{tally:#?}");
}

fn world() -> World {
    let world = World::new();
    let lines: String = (0..100).map(|line| format!("line {line}\n")).collect();
    (0..NOTES).for_each(|number| world.write(note(number), format!("first version\n{lines}")));
    write_modules(&world, 0);
    let temporary = world.path("../tmp");
    std::fs::create_dir(&temporary).expect("a new folder");
    world.with_env("TMPDIR", temporary)
}

/// One session's life.
fn play(kills: &[(u64, Phase)], tally: &mut Tally) {
    let world = &world();
    let mut count = |what: &str| *tally.entry(what.into()).or_default() += 1;
    // Zed writes the files itself. For the other, Cowrite does.
    let profile =
        [Profile::Plain, Profile::Zed, Profile::Plain][kills[0].0 as usize / KILLS_PER_SESSION % 3];
    let mut editor = world.editor(profile);
    let mut session = editor.new_session();
    session.prompt(&answer(world, u64::MAX, Reply::text("Hello.")));

    for &(seed, phase) in kills {
        let mut case = Mutator::new(seed);
        let (old, random) = (tree(&world.project()), &mut case.random);
        let mut strike = Strike {
            world,
            editor: &editor,
            session: &session,
            seed,
            random,
            new: old.clone(),
            old,
        };
        let is_inside = strike.deal(phase);
        let Strike { mut old, mut new, .. } = strike;
        count("kills");
        count(&format!("{} {phase:?}", if is_inside { "inside" } else { "outside" }));

        eventually_every("every child to end", Duration::from_millis(20), || {
            processes(world).is_empty()
        });
        let now = tree(&world.project());
        assert_each_file_whole(&now, &old, &new);
        if !temporary_files(world).is_empty() {
            count(&format!("left something to clear up: {phase:?}"));
        }
        if phase == Phase::Writing && is_inside {
            if case.random.bool() {
                type_on(world, &mut case.random, [&mut old, &mut new]);
                count("edited by the user before the load");
            }
            if case.random.u8(..3) == 0 && kill_while_loading(world, &session, &mut case.random) {
                count("further kills, during the taking back");
                assert_each_file_whole(&tree(&world.project()), &old, &new);
            }
        }

        let seen = session.transcript();
        editor = world.editor(profile);
        session = editor.load_session(&session.id);
        assert_nothing_lost(&seen, &session.transcript());
        let loaded = tree(&world.project());
        let was_reported = matches!(seen.last(), Some(Entry::Agent(_)))
            || matches!(seen.last(), Some(Entry::Tool(call)) if call["status"] == "completed");
        assert!(
            loaded == new || (loaded == old && !was_reported),
            "{phase:?} left a mixture: {:?} are not old, and {:?} are not new",
            differences(&loaded, &old),
            differences(&loaded, &new),
        );
        go_on(world, &session, seed, phase);
        assert_eq!(temporary_files(world), Vec::<PathBuf>::new(), "{phase:?}");
    }
}

/// The model server refuses a conversation that a real provider would.
fn go_on(world: &World, session: &Session, seed: u64, phase: Phase) {
    if phase == Phase::Running {
        session.set("mode", "ask");
    }
    let reply = if phase == Phase::Indexing { graph_query(seed) } else { Reply::text("Done.") };
    session.prompt(&answer(world, u64::MAX - 1 - seed, reply));
    assert!(session.story().pop().expect("a reply").ends_with("Done."));
    if phase == Phase::Indexing {
        let found = session.tool_calls().pop().expect("a query").output();
        assert_contains!(found, format!("in {MODULES} files"));
    }
}

/// The user changes one of the patch's files, far from the patch's own line.
fn type_on(world: &World, random: &mut Rng, expected: [&mut Tree; 2]) {
    let name = note(random.usize(..NOTES));
    world.write(&name, world.read(&name) + "typed\n");
    for tree in expected {
        tree.get_mut(&name).and_then(Option::as_mut).expect("a file").push_str("typed\n");
    }
}

/// Says whether the load was still at work.
fn kill_while_loading(world: &World, session: &Session, random: &mut Rng) -> bool {
    let before = tree(&world.path("notes"));
    let editor = world.editor(Profile::Plain);
    let params = json!({"sessionId": session.id, "cwd": world.project(), "mcpServers": []});
    _ = editor.request("session/load", params);
    let has_record = || !tree(&world.cowrite_home().join("intents")).is_empty();
    let has_begun = || !has_record() || tree(&world.path("notes")) != before;
    eventually_every("the taking back", Duration::from_micros(100), has_begun);
    std::thread::sleep(Duration::from_micros(random.u64(..2_000)));
    editor.kill();
    has_record()
}

#[track_caller]
fn assert_each_file_whole(now: &Tree, old: &Tree, new: &Tree) {
    for name in old.keys().chain(new.keys()) {
        let is_whole = [old, new].iter().any(|tree| tree.get(name) == now.get(name));
        assert!(is_whole, "{name} is neither old nor new: {:?}", now.get(name));
    }
}

fn differences<'a>(one: &'a Tree, other: &'a Tree) -> BTreeSet<&'a String> {
    one.keys().chain(other.keys()).filter(|name| one.get(*name) != other.get(*name)).collect()
}
