//! No keystroke is lost or doubled, whatever the user and the agent do in whatever order.
//!
//! Run number `n` has the seed `COWRITE_TEST_SEED + n`, and its seed picks one of eight setups.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;

use super::run::{Run, Setup, TOOLS, Tally};

const QUICK_RUNS: u64 = 160;
/// An editor keeps every frame, so it slows down with age.
const RUNS_PER_PROCESS: usize = 10;
/// In this many runs of one setup, every kind of event has its turn.
const ENOUGH_FOR_EVERYTHING: usize = 20;

fn check(profile: Profile, is_linked: bool) {
    let setup = Setup { profile, is_linked };
    let seeds: Vec<u64> = cowrite_tests::fuzz::seeds(QUICK_RUNS)
        .filter(|seed| {
            Profile::ALL[*seed as usize / 2 % 4] == profile && (seed % 2 == 1) == is_linked
        })
        .collect();
    let mut tally = Tally::new();
    for seeds in seeds.chunks(RUNS_PER_PROCESS) {
        let world = World::new();
        let editor = if is_linked { world.linked_editor(profile) } else { world.editor(profile) };
        for &seed in seeds {
            Run::new(&world, &editor, setup, seed, &mut tally).play();
        }
    }

    eprintln!("{setup:?}, {} runs: {tally:?}", seeds.len());
    if seeds.len() >= ENOUGH_FOR_EVERYTHING {
        let races = setup.shows_typing().then_some("races");
        for event in
            ["keystrokes", "rejected", "/undo", "/redo"].into_iter().chain(TOOLS).chain(races)
        {
            assert!(tally.get(event) > Some(&0), "the runs had no {event}");
        }
    }
}

#[test]
fn zed() {
    check(Profile::Zed, false);
}

#[test]
fn zed_with_the_link() {
    check(Profile::Zed, true);
}

#[test]
fn jetbrains() {
    check(Profile::JetBrains, false);
}

#[test]
fn jetbrains_with_the_link() {
    check(Profile::JetBrains, true);
}

#[test]
fn codecompanion() {
    check(Profile::CodeCompanion, false);
}

#[test]
fn codecompanion_with_the_link() {
    check(Profile::CodeCompanion, true);
}

#[test]
fn plain() {
    check(Profile::Plain, false);
}

#[test]
fn plain_with_the_link() {
    check(Profile::Plain, true);
}
