//! The starting context: a few lines on the project. Its cost does not grow with the project.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{Advisor, Desk};
use cowrite_workspace::EntryKind;
use serde_json::Value;

use crate::describing;
use crate::graph::Graphs;
use crate::saved::{Source, off_thread, one_line};

const MAX_GIT_LINE_BYTES: u64 = 4096;
const MAX_LINE_BYTES: usize = 200;
const MAX_ENTRIES: usize = 500;

/// Names, or their endings, that say how a project is built.
const MANIFESTS: &str = "Cargo.toml package.json pnpm-lock.yaml yarn.lock bun.lock deno.json \
    tsconfig.json pyproject.toml uv.lock poetry.lock setup.py requirements.txt go.mod pom.xml \
    build.gradle build.gradle.kts composer.json Gemfile pubspec.yaml Package.swift mix.exs .sln \
    .csproj CMakeLists.txt meson.build Makefile justfile";

/// What git leaves in its folder until an operation is finished.
const UNFINISHED: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

pub(crate) struct Briefing(pub(crate) Arc<Graphs>);

#[async_trait]
impl Advisor for Briefing {
    async fn briefing(&self, desk: &Desk) -> Option<String> {
        let project = desk.workspace().project();
        if project.is_too_broad() {
            return None;
        }
        let (purpose, layout, git) =
            tokio::join!(off_thread(desk, purpose), layout(desk), off_thread(desk, git_state));
        let indexed = self.0.files_if_ready(project).and_then(|files| languages(&files));
        let lines = purpose.flatten().into_iter().chain(layout).chain(git.flatten()).chain(indexed);
        let lines: Vec<_> = lines.map(|line| one_line(&line, MAX_LINE_BYTES)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// The name and description in the first manifest that has a name.
fn purpose(desk: &Desk) -> Option<String> {
    let tables = [
        ("Cargo.toml", "/package"),
        ("pyproject.toml", "/project"),
        ("pyproject.toml", "/tool/poetry"),
        ("package.json", ""),
        ("composer.json", ""),
    ];
    tables.into_iter().find_map(|(file, table)| {
        let text = Source::Project.read(&desk.workspace().project().cwd().join(file), desk).ok()?;
        let manifest: Value =
            serde_json::from_str(&text).ok().or_else(|| toml_edit::de::from_str(&text).ok())?;
        let table = manifest.pointer(table)?;
        let about = table["description"].as_str().map(|about| format!(" ({about})"));
        Some(format!("Project: {}{}", table["name"].as_str()?, about.unwrap_or_default()))
    })
}

async fn layout(desk: &Desk) -> Vec<String> {
    let workspace = desk.workspace();
    let Ok(cwd) = workspace.project().resolve(".") else { return Vec::new() };
    let Ok(listing) = workspace.list(&cwd, MAX_ENTRIES).await else { return Vec::new() };
    let (mut manifests, mut folders) = (Vec::new(), Vec::new());
    for entry in listing.entries.items.iter().filter(|entry| !entry.name.starts_with('.')) {
        if entry.kind == EntryKind::Folder {
            folders.push(entry.name.as_str());
        } else if MANIFESTS.split(' ').any(|known| entry.name.ends_with(known)) {
            manifests.push(entry.name.as_str());
        }
    }
    [named("Manifests", &manifests), named("Folders", &folders)].into_iter().flatten().collect()
}

fn named(label: &str, names: &[&str]) -> Option<String> {
    let shown = describing::named(names.iter().map(|&name| name.into()), 12);
    (!names.is_empty()).then(|| format!("{label}: {shown}"))
}

/// From git's own files, since `git status` takes longer the larger the project is.
fn git_state(desk: &Desk) -> Option<String> {
    let root = desk.workspace().project().root();
    let mut folder = root.join(".git");
    // A worktree or a submodule has a file there, which names the folder.
    if let Some(pointer) = first_line(&folder) {
        folder = root.join(pointer.strip_prefix("gitdir: ")?);
    }
    let head = first_line(&folder.join("HEAD"))?;
    let place = match head.strip_prefix("ref: refs/heads/") {
        // The reftable format keeps the branch elsewhere.
        Some(".invalid") => "a repository".into(),
        Some(branch) => format!("branch {branch}"),
        None if head.bytes().all(|byte| byte.is_ascii_hexdigit()) => "a detached HEAD".into(),
        None => return None,
    };
    let unfinished = UNFINISHED.iter().find(|(marker, _)| folder.join(marker).exists());
    let unfinished = unfinished.map(|(_, name)| format!(", in mid-{name}")).unwrap_or_default();
    Some(format!("Git at the start: {place}{unfinished}"))
}

fn first_line(path: &Path) -> Option<String> {
    // Opening a FIFO would wait for a writer.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    BufReader::new(file.take(MAX_GIT_LINE_BYTES)).lines().next()?.ok()
}

fn languages(files: &[Arc<Path>]) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for extension in files.iter().filter_map(|file| file.extension()?.to_str()) {
        *counts.entry(extension).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let counts: Vec<_> = counts.iter().map(|(end, count)| format!("{count} .{end}")).collect();
    named("Files in the graph", &counts.iter().map(String::as_str).collect::<Vec<_>>())
}
