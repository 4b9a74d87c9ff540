//! The user's own commands: Markdown files that become prompts. Nothing in one is ever run, and
//! none grants a right.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use async_trait::async_trait;
use cowrite_agent::{CommandInfo, Commands, Desk, Response, ToolError};
use cowrite_config::Document;
use regex::{Captures, Regex};

use crate::saved::{Source, off_thread, one_line};

/// For each source. It also ends a loop of links.
const MAX_ENTRIES: usize = 1_000;
const MAX_DEPTH: usize = 3;
const MAX_BYTES: usize = 64_000;

pub(crate) struct Prompts;

#[async_trait]
impl Commands for Prompts {
    async fn list(&self, desk: &Desk) -> Vec<CommandInfo<String>> {
        let listing = off_thread(desk, |desk| {
            find(desk).into_iter().map(|(name, file)| describe(name, file.load(desk))).collect()
        });
        listing.await.unwrap_or_default()
    }

    fn takes_mentions(&self) -> bool {
        true
    }

    async fn run(&self, name: &str, argument: &str, desk: &Desk) -> Result<Response, ToolError> {
        let wanted = name.to_owned();
        let loaded = off_thread(desk, move |desk| Some(find(desk).get(&wanted)?.load(desk))).await;
        let loaded = loaded.flatten().unwrap_or_else(|| Err(format!("`/{name}` has no file now.")));
        Ok(Response::Prompt(expand(&loaded.map_err(ToolError::new)?.body, argument)))
    }
}

struct File {
    path: PathBuf,
    source: Source,
}

impl File {
    fn load(&self, desk: &Desk) -> Result<Document, String> {
        let document = match Document::parse(&self.source.read(&self.path, desk)?) {
            Ok(found) if found.body.is_empty() => Err("it holds no prompt".into()),
            Ok(found) if found.body.len() > MAX_BYTES => Err("it is longer than 64 kB".into()),
            parsed => parsed,
        };
        document.map_err(|problem| format!("Cannot use `{}`: {problem}.", self.path.display()))
    }
}

/// A broken command is listed too, so that typing its name explains the fault.
fn describe(name: String, loaded: Result<Document, String>) -> CommandInfo<String> {
    let Ok(document) = loaded else {
        return CommandInfo { name, description: "Broken: run it to see why".into(), hint: None };
    };
    let first_line = document.body.lines().next().unwrap_or_default().trim_start_matches('#');
    let description = document.text("description").unwrap_or_else(|| first_line.into());
    let hint = document.text("argument-hint").as_deref().map(hint);
    CommandInfo { name, description: one_line(&description, 120), hint }
}

/// Lists of commands add brackets of their own.
pub(crate) fn hint(text: &str) -> String {
    let inside = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    one_line(inside.filter(|inside| !inside.contains('[')).unwrap_or(text), 80)
}

/// By name. The user's and their plugins' come first, so that no repository can change what they do.
fn find(desk: &Desk) -> BTreeMap<String, File> {
    let project = desk.workspace().project();
    let of_project = [project.cwd(), project.root()]
        .into_iter()
        .flat_map(|base| [".cowrite", ".claude"].map(|owner| (base.join(owner), Source::Project)));
    let of_user = [desk.dirs().config()].into_iter().chain(desk.settings().plugins.clone());
    let mut found = BTreeMap::new();
    for (owner, source) in of_user.map(|owner| (owner, Source::User)).chain(of_project) {
        let mut folders = VecDeque::from([(owner.join("commands"), String::new(), 1)]);
        let mut room = MAX_ENTRIES;
        while let Some((folder, prefix, depth)) = folders.pop_front() {
            let Ok(entries) = fs::read_dir(&folder) else { continue };
            if source.admit(&folder, desk).is_none() {
                continue;
            }
            let mut paths: Vec<_> = entries.flatten().take(room).map(|one| one.path()).collect();
            room -= paths.len();
            paths.sort();
            for path in paths {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                if stem.starts_with('.') {
                    continue;
                }
                let name = prefix.clone() + &stem.split_whitespace().collect::<Vec<_>>().join("-");
                if path.is_dir() && depth < MAX_DEPTH {
                    folders.push_back((path, name + ":", depth + 1));
                } else if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")) {
                    found.entry(name).or_insert(File { path, source });
                }
            }
        }
    }
    found
}

/// In one pass, so that an argument which looks like a placeholder stays as it was typed.
fn expand(body: &str, argument: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\?\$(ARGUMENTS\b|[0-9]+(?:[.,][0-9]+)*)").expect("the pattern is valid")
    });
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).expect("the pattern is valid"));
    let words: Vec<_> = WORD.captures_iter(argument).map(|word| word.extract::<1>().1[0]).collect();
    let value = |found: &Captures| match (found[0].strip_prefix('\\'), found[1].parse::<usize>()) {
        (Some(escaped), _) => escaped.to_owned(),
        (_, Ok(place @ 1..=9)) => words.get(place - 1).copied().unwrap_or_default().to_owned(),
        _ if &found[1] == "ARGUMENTS" => argument.to_owned(),
        // A price, such as $20 or $1.50.
        _ => found[0].to_owned(),
    };
    PLACEHOLDER.replace_all(body, value).into_owned()
}
