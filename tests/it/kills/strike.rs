//! Leading a session into one phase of its work, and killing it at a random point there.
//!
//! Sleeps here choose that point, and no check depends on them. Where the kill landed is judged
//! afterwards, by what the dead process had done.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use cowrite_tests::World;
use cowrite_tests::acp::{Editor, Entry, Session};
use cowrite_tests::model::{Gate, Reply, Request, Turn};
use cowrite_tests::poll::eventually_every;
use fastrand::Rng;
use serde_json::{Value, json};

use super::aftermath::{Tree, is_running, processes, tree};
use crate::commands::stubborn;

pub(super) const NOTES: usize = 8;
pub(super) const MODULES: usize = 40;
const GLANCE: Duration = Duration::from_micros(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Streaming,
    Approving,
    Writing,
    Compacting,
    Indexing,
    Running,
}

impl Phase {
    pub(super) const ALL: [Self; 6] = [
        Self::Streaming,
        Self::Approving,
        Self::Writing,
        Self::Compacting,
        Self::Indexing,
        Self::Running,
    ];
}

pub(super) struct Strike<'a> {
    pub(super) world: &'a World,
    pub(super) editor: &'a Editor<'a>,
    pub(super) session: &'a Session,
    pub(super) seed: u64,
    pub(super) random: &'a mut Rng,
    /// The project before and after the change in progress. They are equal if there is none.
    pub(super) old: Tree,
    pub(super) new: Tree,
}

impl Strike<'_> {
    /// Kills the agent, and says whether that fell inside the phase.
    pub(super) fn deal(&mut self, phase: Phase) -> bool {
        match phase {
            Phase::Streaming => self.while_streaming(),
            Phase::Approving => self.while_approving(),
            Phase::Writing => self.while_writing(),
            Phase::Compacting => self.while_compacting(),
            Phase::Indexing => self.while_indexing(),
            Phase::Running => self.while_running(),
        }
    }

    fn while_streaming(&mut self) -> bool {
        let mut reply = Reply::empty().thinking("First, some thought.");
        for word in 0..30 {
            let pause = Duration::from_micros(self.random.u64(..400));
            reply = reply.then_text(format!("wörd {}.{word} ", self.seed)).pause(pause);
        }
        _ = self.session.start(&answer(self.world, self.seed, reply.then_text("The end.")));
        self.session.wait_to_see(&format!("wörd {}.{} ", self.seed, self.random.u8(..20)));
        self.kill_within(1_000);
        matches!(self.latest(), Entry::Agent(text) if !text.ends_with("The end."))
    }

    fn while_approving(&mut self) -> bool {
        let files = self.random.usize(1..=NOTES);
        _ = self.session.start(&self.patch(files));
        let permission = self.session.permission();
        match self.random.u8(..3) {
            0 => permission.allow(),
            1 => {
                self.new = self.old.clone();
                permission.reject();
            }
            _ => self.new = self.old.clone(),
        }
        self.kill_within(1_000);
        is_running(&self.latest()) && tree(&self.world.project()) == self.old
    }

    fn while_writing(&mut self) -> bool {
        let files = if self.random.u8(..6) == 0 { 1 } else { NOTES };
        let turn = self.session.start(&self.patch(files));
        self.session.permission().allow();
        if files == 1 {
            self.kill_within(4_000);
        } else {
            if self.random.u8(..4) == 0 {
                turn.finish();
                std::mem::swap(&mut self.old, &mut self.new);
                // An undo deletes a new file, and leaves its folder.
                self.new.insert(format!("made{}", self.seed), None);
                _ = self.session.start("/undo");
            }
            let watched = note(self.random.usize(..NOTES));
            let has_changed =
                || fs::read_to_string(self.world.path(&watched)).ok() == self.new[&watched];
            eventually_every("a write", GLANCE, has_changed);
            self.kill_within(2_000);
        }
        let now = tree(&self.world.project());
        now != self.old && now != self.new
    }

    fn while_compacting(&mut self) -> bool {
        let (begun, end) = (Gate::new(), format!("Summary {}.", self.seed));
        let summary = Reply::text("The notes changed. ".repeat(20)).hold(&begun).then_text(end);
        self.world.model.respond_with(move |_| summary.clone());
        _ = self.session.start("/compact");
        begun.wait_until_reached();
        if self.random.u8(..4) > 0 {
            begun.release();
        }
        self.kill_within(3_000);
        !self.latest().to_string().contains("now has a summary")
    }

    fn while_indexing(&mut self) -> bool {
        write_modules(self.world, self.seed);
        self.old = tree(&self.world.project());
        self.new = self.old.clone();
        let calls = self.session.tool_calls().len();
        _ = self.session.start(&answer(self.world, self.seed, graph_query(self.seed)));
        let cache = self.world.cowrite_home().join("cache/graph");
        let stamp = || cache.metadata().and_then(|folder| folder.modified()).ok();
        let before = stamp();
        let announced = || self.editor.received("session/update");
        eventually_every("the query", Duration::from_millis(1), || {
            let is_call = |it: &&Value| it["update"]["sessionUpdate"] == "tool_call";
            announced().iter().filter(is_call).count() > calls
        });
        if self.random.bool() {
            self.kill_within(15_000);
        } else {
            // The cache's folder changes when a save begins.
            let deadline = Instant::now() + Duration::from_millis(300);
            while stamp() == before && Instant::now() < deadline {
                sleep(GLANCE);
            }
            self.editor.kill();
        }
        is_running(&self.latest())
    }

    fn while_running(&mut self) -> bool {
        let command = stubborn(self.world, "wait");
        self.world.write("held", "");
        self.old = tree(&self.world.project());
        self.new = self.old.clone();
        self.session.set("mode", if self.random.bool() { "auto" } else { "ask" });
        self.editor.allow_everything();
        let reply = Reply::call("exec", json!({"command": command}));
        _ = self.session.start(&answer(self.world, self.seed, reply));
        eventually_every("a child", Duration::from_millis(1), || processes(self.world).len() > 1);
        self.kill_within(30_000);
        is_running(&self.latest())
    }

    /// Scripts a patch, which with several files also adds one and deletes one. Gives the prompt.
    fn patch(&mut self, files: usize) -> String {
        let (seed, mut patch) = (self.seed, String::new());
        for name in (0..files).map(note) {
            let text = self.old[&name].as_deref().expect("a file");
            let (first, rest) = text.split_once('\n').expect("several lines");
            patch += &format!("--- a/{name}\n+++ b/{name}\n@@\n-{first}\n+version {seed}\n");
            self.new.insert(name, Some(format!("version {seed}\n{rest}")));
        }
        if files > 1 {
            let (made, gone) = (format!("made{seed}/new.txt"), format!("gone{seed}.txt"));
            self.world.write(&gone, "bye\n");
            patch += &format!("--- /dev/null\n+++ b/{made}\n@@\n+hello\n");
            patch += &format!("--- a/{gone}\n+++ /dev/null\n");
            self.old.insert(gone, Some("bye\n".into()));
            self.new.extend([(format!("made{seed}"), None), (made, Some("hello\n".into()))]);
        }
        answer(self.world, seed, Reply::call("apply_patch", json!({"patch": patch})))
    }

    fn kill_within(&mut self, microseconds: u64) {
        sleep(Duration::from_micros(self.random.u64(..microseconds)));
        self.editor.kill();
    }

    fn latest(&self) -> Entry {
        self.session.transcript().pop().expect("the session has begun")
    }
}

/// Has the model give `reply` to the prompt that this returns. A script would not do, since a
/// request of a process that is already dead could use it up.
pub(super) fn answer(world: &World, task: u64, reply: Reply) -> String {
    let prompt = format!("Do task {task} now");
    let wanted = prompt.clone();
    world.model.respond_with(move |request: &Request| match request.turns.last() {
        Some(Turn::User { text, .. }) if text.contains(&wanted) => reply.clone(),
        _ => Reply::text("Done."),
    });
    prompt
}

pub(super) fn note(number: usize) -> String {
    format!("notes/{number}.txt")
}

/// Each module calls a function that is named after `version`.
pub(super) fn write_modules(world: &World, version: u64) {
    world.write("code/base.py", format!("def root{version}(): ...\n"));
    for module in 0..MODULES {
        let text =
            format!("from base import root{version}\n\ndef f{module}():\n    root{version}()\n");
        world.write(format!("code/m{module}.py"), text);
    }
}

pub(super) fn graph_query(version: u64) -> Reply {
    Reply::call("graph_query", json!({"op": "callers", "symbol": format!("root{version}")}))
}
