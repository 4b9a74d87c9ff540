//! One run: a new session and two new files, in which a seed decides what the user and the agent do.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_tests::World;
use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::Reply;
use fastrand::Rng;
use serde_json::json;

use super::calls;
use super::ledger::{Edit, Key, Ledger};

const STEPS: usize = 6;
pub(super) const TOOLS: [&str; 3] = ["edit_file", "write_file", "apply_patch"];
/// Opens the story's line for a keystroke in mid-request.
const RACE: &str = "just before";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Setup {
    pub(super) profile: Profile,
    pub(super) is_linked: bool,
}

impl Setup {
    fn serves_buffers(self) -> bool {
        matches!(self.profile, Profile::Zed | Profile::JetBrains)
    }

    /// Whether the agent has any way to learn of unsaved text.
    pub(super) fn shows_typing(self) -> bool {
        self.is_linked || self.serves_buffers()
    }
}

/// How often each thing happened.
pub(super) type Tally = BTreeMap<&'static str, usize>;

/// The edits of one turn, which `/undo` and `/redo` move as one.
struct Batch {
    edits: Vec<Edit>,
    /// The length of [`Ledger::disturbed`] when they were made up.
    since: usize,
}

pub(super) struct Run<'a> {
    world: &'a World,
    editor: &'a Editor<'a>,
    session: Session,
    setup: Setup,
    seed: u64,
    rng: Rng,
    paths: [String; 2],
    line_end: &'static str,
    /// Shared with the typing that the editor does in mid-request.
    ledger: Arc<Mutex<Ledger>>,
    undoable: Vec<Batch>,
    redoable: Vec<Batch>,
    /// Every text that has been on disk.
    saved: HashSet<String>,
    /// Set once the buffer has been taken for one that lags, after which the books cannot follow.
    is_over: bool,
    tally: &'a mut Tally,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        world: &'a World,
        editor: &'a Editor<'a>,
        setup: Setup,
        seed: u64,
        tally: &'a mut Tally,
    ) -> Run<'a> {
        let mut rng = Rng::with_seed(seed);
        let paths = [format!("{seed}.txt"), format!("{seed} é.md")];
        let line_end = if rng.u8(..4) == 0 { "\r\n" } else { "\n" };
        let mut ledger = Ledger::default();
        for (file, path) in paths.iter().enumerate() {
            ledger.add_file(rng.usize(4..10));
            world.write(path, ledger.text(file).replace('\n', line_end));
            editor.buffer(path);
        }
        if setup.is_linked {
            editor.debounce(setup.profile == Profile::CodeCompanion);
        }
        let (session, ledger) = (editor.new_session(), Arc::new(Mutex::new(ledger)));
        let (undoable, redoable) = Default::default();
        Run {
            world,
            editor,
            session,
            setup,
            seed,
            rng,
            paths,
            line_end,
            ledger,
            undoable,
            redoable,
            saved: HashSet::new(),
            is_over: false,
            tally,
        }
    }

    pub(super) fn play(mut self) {
        for _ in 0..STEPS {
            self.maybe_type();
            match self.rng.u8(..10) {
                0..=2 if !self.undoable.is_empty() => self.travel("/undo", "Undone"),
                0..=6 if !self.redoable.is_empty() => self.travel("/redo", "Redone"),
                _ => self.agent_turn(),
            }
            if self.is_over {
                return self.clean_up();
            }
        }
        for (file, path) in self.paths.iter().enumerate() {
            self.editor.save(path);
            let expected = self.ledger().text(file).replace('\n', self.line_end);
            assert_eq!(self.world.read(path), expected, "the saved file");
        }
        if !self.setup.shows_typing() {
            self.edit_behind_unsaved_text();
        }
        self.clean_up();
    }

    fn clean_up(&self) {
        for path in &self.paths {
            self.editor.close(path);
            std::fs::remove_file(self.world.path(path)).expect("the file was saved");
        }
    }

    fn on_disk(&self) -> [String; 2] {
        self.paths.each_ref().map(|path| self.world.read(path).replace('\r', ""))
    }

    fn maybe_type(&mut self) {
        self.saved.extend(self.on_disk());
        for _ in 0..self.rng.u8(..4) {
            self.saved.extend(self.on_disk());
            let file = self.pick_file();
            let path = &self.paths[file];
            let was_unsaved = self.editor.buffer(path) != self.world.read(path).replace('\r', "");
            self.editor.edit(path, |text| lock(&self.ledger).press(&mut self.rng, file, text, &[]));
            if self.rng.u8(..5) == 0 || !self.setup.shows_typing() {
                self.editor.save(path);
                self.note(format!("saved file {file}"));
                self.editor.sync();
            } else if self.rng.bool() || !was_unsaved {
                // Only the first keystroke in a saved buffer is sure to have arrived.
                self.editor.sync();
            }
        }
    }

    /// Lets keystrokes land between the agent's reads and its writes.
    fn plan_races(&mut self, edits: &[Edit]) {
        // An ACP write has no version. Zed merges it with typing on other lines, and an editor
        // that replaces the text loses that typing whatever the agent does.
        let mut methods = vec!["fs/read_text_file", "workspace/applyEdit"];
        if self.setup.profile == Profile::Zed {
            methods.push("fs/write_text_file");
        }
        for method in methods {
            for _ in 0..self.rng.u8(..3) {
                // A first keystroke in another, saved buffer could not have been reported yet.
                let file = self.rng.choice(edits).expect("an edit").file;
                let is_one_file = edits.iter().all(|edit| edit.file == file);
                if !is_one_file && !self.setup.serves_buffers() {
                    continue;
                }
                let is_merged_by_editor =
                    self.setup.profile == Profile::Zed && method != "fs/read_text_file";
                let spared = if is_merged_by_editor { footprints(edits) } else { Vec::new() };
                let (ledger, mut rng) = (Arc::clone(&self.ledger), self.rng.fork());
                self.editor.type_before(method, &self.paths[file], move |text| {
                    let mut ledger = lock(&ledger);
                    ledger.story.push(format!("{RACE} {method}:"));
                    ledger.press(&mut rng, file, text, &spared);
                });
            }
        }
    }

    fn agent_turn(&mut self) {
        // The model quotes only text that it could have read.
        self.editor.sync();
        let since = self.ledger().disturbed.len();
        let (file, tool) = (self.pick_file(), self.rng.choice(TOOLS).expect("a tool"));
        let mut edits = Vec::new();
        for index in 0..self.rng.usize(1..=2) {
            let file = if tool == "apply_patch" { (file + index) % 2 } else { file };
            edits.extend(lock(&self.ledger).invent(&mut self.rng, file, &footprints(&edits)));
        }
        if edits.is_empty() {
            return;
        }
        let path = self.paths[file].clone();
        let calls: Vec<&[Edit]> = match tool {
            "edit_file" if self.rng.bool() => edits.chunks(1).collect(),
            _ => vec![&edits],
        };
        self.note(format!("{tool} in {} calls: {edits:?}", calls.len()));
        if tool == "write_file" {
            // A whole new text holds only what the model has read.
            self.world.model.script([Reply::call("read_file", json!({"path": path}))]);
        } else {
            self.maybe_type();
        }
        self.world.model.script(calls.iter().map(|edits| match tool {
            "edit_file" => calls::edit_file(&path, edits),
            "write_file" => calls::write_file(&path, &self.ledger().text(file), edits),
            _ => calls::apply_patch(&self.paths, edits),
        }));
        self.world.model.script([Reply::text("Done.")]);

        let earlier_calls = self.session.tool_calls().len() + usize::from(tool == "write_file");
        let turn = self.session.start("Edit");
        let mut rejected = None;
        while let Some(permission) = self.session.permission_during(&turn) {
            self.editor.forget_planned_typing();
            self.maybe_type();
            if self.rng.u8(..6) == 0 {
                self.note("rejected".into());
                rejected = Some(permission.params["toolCall"]["toolCallId"].clone());
                permission.reject();
            } else {
                self.note("allowed".into());
                self.plan_races(&edits);
                permission.allow();
            }
        }
        turn.stop_reason();
        self.editor.forget_planned_typing();
        self.world.model.discard_script();

        let mut done = Vec::new();
        for (edits, call) in calls.iter().zip(&self.session.tool_calls()[earlier_calls..]) {
            self.note(format!("{}: {}", call["status"], call.output()));
            if Some(&call["toolCallId"]) == rejected.as_ref() {
                assert_eq!(call["status"], "failed", "a rejected edit");
                self.count("rejected");
            } else if call["status"] == "completed" {
                done.extend_from_slice(edits);
                self.count(tool);
            } else {
                assert!(
                    self.may_refuse(edits, since, &call.output()),
                    "an edit failed for no reason"
                );
                self.count("edit refused");
            }
        }
        self.audit(&done);
        if !done.is_empty() {
            self.undoable.push(Batch { edits: done, since });
            self.redoable.clear();
        }
    }

    fn travel(&mut self, command: &'static str, success: &str) {
        let is_undo = command == "/undo";
        let batch = if is_undo { &mut self.undoable } else { &mut self.redoable }
            .pop()
            .expect("a turn to move");
        self.note(command.into());
        self.plan_races(&batch.edits);
        let prompt = json!({"prompt": [{"type": "text", "text": command}]});
        let answer = match self.session.request("session/prompt", prompt).outcome() {
            Ok(_) => self.session.story().pop().expect("an answer"),
            Err(error) => error.message,
        };
        self.editor.forget_planned_typing();
        self.note(answer.clone());

        if answer.contains(success) {
            let edits: Vec<Edit> = batch.edits.iter().rev().map(Edit::reversed).collect();
            self.audit(&edits);
            self.count(command);
            if is_undo { &mut self.redoable } else { &mut self.undoable }
                .push(Batch { edits, ..batch });
        } else {
            let may_refuse = self.may_refuse(&batch.edits, batch.since, &answer);
            assert!(may_refuse, "{command} failed for no reason");
            self.audit(&[]);
            self.count("undo or redo refused");
            if is_undo { &mut self.undoable } else { &mut self.redoable }.push(batch);
        }
    }

    fn may_refuse(&self, edits: &[Edit], since: usize, answer: &str) -> bool {
        // Without the link, a save followed by a backspace looks like another program's change.
        let is_in_doubt = !self.setup.is_linked && answer.contains("has also changed on disk");
        is_in_doubt || self.ledger().is_contested(edits, since)
    }

    /// An agent that cannot see the buffer must edit the disk, and leave the buffer alone.
    fn edit_behind_unsaved_text(&mut self) {
        let Some(edit) = lock(&self.ledger).invent(&mut self.rng, 0, &[]) else { return };
        let (path, saved) = (&self.paths[0], self.ledger().text(0));
        self.editor.type_after(path, "", "unsaved\n");
        self.world
            .model
            .script([calls::edit_file(path, std::slice::from_ref(&edit)), Reply::text("Done.")]);
        let turn = self.session.start("Edit");
        self.session.permission().allow();
        turn.finish();

        assert_eq!(self.editor.buffer(path), format!("unsaved\n{saved}"));
        let on_disk = self.on_disk();
        self.ledger().book(&edit).expect("the edit removed no typing");
        self.ledger().audit(&on_disk, &[edit]).expect("the disk is right");
    }

    fn audit(&mut self, done: &[Edit]) {
        let texts = self.paths.each_ref().map(|path| self.editor.buffer(path));
        self.editor.sync();
        self.note(format!("the buffers are {texts:?}"));
        let check = |ledger: &mut Ledger, done: &[Edit]| {
            done.iter().try_for_each(|edit| ledger.book(edit))?;
            ledger.audit(&texts, done)
        };
        let mut before = self.ledger().clone();
        let Err(fault) = check(&mut self.ledger(), done) else { return };

        // Without the link, typing that is taken back to an earlier saved text looks like an editor
        // that has not reloaded. The edit then goes to the disk, and the buffer must stay whole.
        let on_disk = self.on_disk();
        let seems_to_lag =
            |file: usize| texts[file] != on_disk[file] && self.saved.contains(&texts[file]);
        let in_buffers: Vec<Edit> =
            done.iter().filter(|edit| !seems_to_lag(edit.file)).cloned().collect();
        assert!(!self.setup.is_linked && check(&mut before, &in_buffers).is_ok(), "{fault}");
        self.count("taken for a lagging editor");
        self.is_over = true;
    }

    /// Mostly the first, so that the user and the agent meet.
    fn pick_file(&mut self) -> usize {
        usize::from(self.rng.u8(..4) == 0)
    }

    fn count(&mut self, event: &'static str) {
        *self.tally.entry(event).or_default() += 1;
    }

    fn note(&self, event: String) {
        self.ledger().story.push(event);
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let Ledger { story, .. } = std::mem::take(&mut *self.ledger());
        for (event, start) in [("keystrokes", "typed"), ("races", RACE)] {
            let count = story.iter().filter(|line| line.starts_with(start)).count();
            *self.tally.entry(event).or_default() += count;
        }
        if std::thread::panicking() {
            let (setup, seed, story) = (self.setup, self.seed, story.join("\n"));
            eprintln!("{story}\nTo repeat {setup:?}: COWRITE_TEST_SEED={seed} COWRITE_TEST_RUNS=1");
        }
    }
}

fn footprints(edits: &[Edit]) -> Vec<Key> {
    edits.iter().flat_map(Edit::footprint).collect()
}

fn lock(ledger: &Mutex<Ledger>) -> MutexGuard<'_, Ledger> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}
