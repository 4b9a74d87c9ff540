//! `grep` beside ripgrep on a generated tree. Fails if a ratio of medians misses the target, or if
//! the two count different lines.
//!
//! Cowrite is timed at the model server, from its call to the request that carries the result.

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Instant;

use cowrite_tests::acp::{Editor, Profile};
use cowrite_tests::bench::median;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, binary};
use serde_json::json;

const FILES: usize = 50_000;
const RUNS: usize = 15;
const TARGET_RATIO: f64 = 1.5;
const RARE: &str = "quarantine_ledger";
const PATTERNS: [(&str, &str); 3] =
    [("rare literal", RARE), ("regex", r"fn \w+_(cache|index)_9\d\("), ("common word", "return")];
const WORDS: [&str; 12] = [
    "load", "store", "cache", "index", "user", "order", "parse", "merge", "token", "frame",
    "queue", "größe",
];

fn main() -> io::Result<ExitCode> {
    let world = World::new();
    let megabytes = generate(&world) / 1_000_000;
    let mut out = io::stdout();
    writeln!(out, "{}, {FILES} files, {megabytes} MB, {RUNS} runs", binary().display())?;
    let editor = world.editor(Profile::Plain);
    let mut is_quick = true;
    for (name, pattern) in PATTERNS {
        let (mut ours, mut theirs, mut lines) = (Vec::new(), Vec::new(), 0);
        // Taking turns spreads other load over both. The first pair only warms the caches.
        for _ in 0..=RUNS {
            let (our, their) = (cowrite(&world, &editor, pattern), ripgrep(&world, pattern)?);
            assert_eq!(our.lines, their.lines, "the counts for {pattern} differ");
            ours.push(our.milliseconds);
            theirs.push(their.milliseconds);
            lines = our.lines;
        }
        let (ours, theirs) = (median(ours.split_off(1)), median(theirs.split_off(1)));
        let ratio = ours / theirs;
        is_quick &= ratio <= TARGET_RATIO;
        let verdict = if ratio <= TARGET_RATIO { "meets" } else { "MISSES" };
        writeln!(
            out,
            "{name}, {lines} lines: {ours:.0} ms, ripgrep {theirs:.0} ms, ratio {ratio:.2}, \
             {verdict} the target of {TARGET_RATIO}"
        )?;
    }
    Ok(if is_quick { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Writes the same tree every time, and returns the size of the files that are not ignored.
fn generate(world: &World) -> usize {
    world.write(".git/HEAD", "ref: refs/heads/main\n");
    world.write(".gitignore", "build/\n*.log\n");
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut bytes = 0;
    for file in 0..FILES {
        let package = format!("packages/p{}", file / 500);
        let functions = if file % 100 == 0 { 1000 } else { 1 + below(60) };
        let mut text = String::new();
        for _ in 0..functions {
            let [verb, noun, field] = [(); 3].map(|()| WORDS[below(WORDS.len())]);
            let number = below(1000);
            text += &format!(
                "pub fn {verb}_{noun}_{number}(state: &State) -> usize {{\n    \
                 return state.{field}.len() + {number};\n}}\n\n"
            );
        }
        if file % 5000 == 0 {
            text += &format!("// {RARE}\n");
        }
        if file % 500 == 0 {
            world.write(format!("{package}/.gitignore"), "*.tmp\n");
            world.write(format!("{package}/build/out.rs"), &text);
        }
        bytes += text.len();
        world.write(format!("{package}/src/m{}/f{file}.rs", file / 20), text);
    }
    bytes
}

struct Run {
    milliseconds: f64,
    lines: usize,
}

fn cowrite(world: &World, editor: &Editor<'_>, pattern: &'static str) -> Run {
    let (sender, arrivals) = mpsc::channel();
    world.model.respond_with(move |request| {
        sender.send(Instant::now()).expect("the run is waiting");
        if request.tool_results().is_empty() {
            Reply::call("grep", json!({"pattern": pattern}))
        } else {
            Reply::text("Done.")
        }
    });
    editor.new_session().prompt("Search.");
    let [called, answered] = [(); 2].map(|()| arrivals.try_recv().expect("two requests"));
    let result = world.model.last_request().last_tool_result();
    let total =
        result.split_once("[The first 100 of ").and_then(|(_, rest)| rest.split('.').next());
    let lines = total.map_or(result.lines().count(), |total| total.parse().expect("a count"));
    Run { milliseconds: (answered - called).as_secs_f64() * 1000.0, lines }
}

/// It only counts: printing every line would be work that Cowrite's limit spares it.
fn ripgrep(world: &World, pattern: &str) -> io::Result<Run> {
    let mut command = world.command("rg");
    // Through a pipe, it would also wake this process for each file.
    let counts = "../counts";
    command.args(["--count", "--no-filename", pattern, "."]);
    command.stdout(File::create(world.path(counts))?);
    let start = Instant::now();
    command.status().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot run rg ({error}): put ripgrep on PATH"))
    })?;
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
    let counts = world.read(counts);
    let lines = counts.lines().map(|count| count.parse::<usize>().expect("a count")).sum();
    Ok(Run { milliseconds, lines })
}
