//! What there is after a kill: files, processes and the transcript.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cowrite_tests::acp::Entry;
use cowrite_tests::{World, binary};

/// Every file's text by its path, and `None` for a folder.
pub(super) type Tree = BTreeMap<String, Option<String>>;

pub(super) fn tree(root: &Path) -> Tree {
    let entry = |path: PathBuf| {
        let name = path.strip_prefix(root).expect("a path below").display().to_string();
        (name, fs::read(&path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    };
    below(root).into_iter().map(entry).collect()
}

fn below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| below(&path).into_iter().chain([path])).collect()
}

/// The temporary files in the project, in Cowrite's own folders and in `TMPDIR`.
pub(super) fn temporary_files(world: &World) -> Vec<PathBuf> {
    let is_temporary = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let folder = path.parent().unwrap_or(path);
        [".tmp", ".cowrite-", ".new", "~"].iter().any(|sign| name.contains(sign))
            || folder == world.path("../tmp")
            || folder == world.cowrite_home().join("intents")
    };
    below(&world.path("..")).into_iter().filter(is_temporary).collect()
}

/// The processes that work in the world's folders, or are a Cowrite that was given one of them.
pub(super) fn processes(world: &World) -> Vec<PathBuf> {
    let (root, binary) = (world.path(".."), binary().canonicalize().expect("the binary exists"));
    let is_ours = |process: &PathBuf| {
        let names_world =
            |words: String| words.contains(root.to_string_lossy().trim_end_matches('/'));
        process.join("cwd").read_link().is_ok_and(|folder| folder.starts_with(&root))
            || (process.join("exe").read_link().is_ok_and(|program| program == binary)
                && fs::read_to_string(process.join("cmdline")).is_ok_and(names_world))
    };
    let all = fs::read_dir("/proc").expect("a list of processes").flatten();
    all.map(|entry| entry.path()).filter(is_ours).collect()
}

pub(super) fn is_running(entry: &Entry) -> bool {
    matches!(entry, Entry::Tool(call) if call["status"] != "completed" && call["status"] != "failed")
}

/// The log may have more than was seen, since each entry is stored first.
#[track_caller]
pub(super) fn assert_nothing_lost(seen: &[Entry], loaded: &[Entry]) {
    for (index, entry) in seen.iter().enumerate() {
        let is_kept = match (entry, loaded.get(index)) {
            (_, None) => false,
            (Entry::Tool(call), Some(Entry::Tool(stored))) if is_running(entry) => {
                // In Zed the first output replaces the approval's copy of the command.
                let command = format!("```sh\n{}\n```", call["title"].as_str().unwrap_or_default());
                call["title"] == stored["title"]
                    && (call.output() == command || stored.output().starts_with(&call.output()))
            }
            (Entry::Agent(text), Some(Entry::Agent(stored)))
            | (Entry::Thought(text), Some(Entry::Thought(stored)))
                if index + 1 == seen.len() =>
            {
                stored.starts_with(text)
            }
            (_, Some(stored)) => entry == stored,
        };
        assert!(is_kept, "the user saw {entry:?}, and the load gave {:?}", loaded.get(index));
    }
    assert!(!loaded.iter().any(is_running), "a call is still shown as running");
}

#[test]
#[should_panic(expected = "the user saw")]
fn a_load_that_lacks_the_last_word_fails_the_check() {
    assert_nothing_lost(&[Entry::Agent("one two".into())], &[Entry::Agent("one".into())]);
}
