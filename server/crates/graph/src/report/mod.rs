//! The graph's answers as text: short, most useful first, and bounded.
//!
//! What the graph could not resolve is listed apart, and "no uses" is said only if there is none
//! of that either.

mod card;
mod text;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use self::text::{bounded, counted, in_line, is_test, outline, signature};
use crate::{Definition, Dependencies, Graph, Kind, Location};

const NO_USES: &str = "No uses in the project.";
const MAX_LINES: usize = 40;
/// More definitions of one name than this are listed instead of being reported on.
const MAX_SUBJECTS: usize = 3;
const MAX_IMPACT_DEPTH: usize = 3;
/// How many users of one level are followed to the next.
const MAX_IMPACT_BREADTH: usize = 200;
/// How many files an overview resolves to rank the rest.
const MAX_OVERVIEW_SAMPLE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Overview,
    Find,
    Outline,
    Callers,
    Callees,
    Neighbors,
    Impact,
}

#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub graph: &'a Graph,
    /// Paths are shown relative to this.
    pub cwd: &'a Path,
    /// The file or folder that the question is about.
    pub within: Option<&'a Path>,
}

impl Report<'_> {
    pub fn answer(&self, operation: Operation, symbol: Option<&str>) -> Result<String, String> {
        let lines = match (operation, symbol) {
            (Operation::Overview, _) => Ok(self.overview()),
            (Operation::Outline, None) => self.outline_of_file(),
            (
                Operation::Callers | Operation::Callees | Operation::Neighbors | Operation::Impact,
                None,
            ) if self.within.is_some() => self.about_file(operation),
            (_, None) => Err("Give `symbol`: a name, or Type.name.".into()),
            (Operation::Find, Some(symbol)) => Ok(self.find(symbol)),
            (_, Some(symbol)) => self.about_symbol(operation, symbol),
        };
        let with_limits = |lines: Vec<String>| [lines, self.graph.limits()].concat().join("\n");
        lines.map(with_limits).map_err(|problem| with_limits(vec![problem]))
    }

    /// The few definitions that `name` or `Type.name` stands for. The error offers candidates.
    pub fn subjects(&self, symbol: &str) -> Result<Vec<Definition>, String> {
        let mut subjects = self.search(symbol, |name, wanted| name == wanted);
        if subjects.is_empty() {
            let similar =
                self.search(symbol.rsplit(['.', ':', '#']).next().unwrap_or(symbol), resembles);
            let names = in_line(similar.iter().map(|definition| definition.qualified_name.clone()));
            let hint =
                if names.is_empty() { "Try grep.".into() } else { format!("Similar: {names}.") };
            return Err(format!("The graph has no definition named {symbol}. {hint}"));
        }
        if subjects.iter().any(|subject| subject.kind != Kind::Key) {
            subjects.retain(|subject| subject.kind != Kind::Key);
        }
        // A prototype has the same uses as its definition, which is the longer of the two.
        let length =
            |one: &Definition| (one.extent.end.line - one.extent.start.line, one.location.clone());
        let ids: HashSet<_> = subjects.iter().map(|subject| subject.id).collect();
        subjects.retain(|subject| {
            let mut others = self.graph.counterparts(subject.id).into_iter();
            !others.any(|other| ids.contains(&other.id) && length(&other) > length(subject))
        });
        if subjects.len() > MAX_SUBJECTS
            && subjects.iter().any(|subject| subject.qualified_name == symbol)
        {
            subjects.retain(|subject| subject.qualified_name == symbol);
        }
        if subjects.len() > MAX_SUBJECTS {
            let headings = bounded(subjects.iter().map(|subject| self.heading(subject)), MAX_LINES);
            return Err(format!(
                "{symbol} is ambiguous. Give Type.name or `path`:\n{}",
                headings.join("\n")
            ));
        }
        Ok(subjects)
    }

    fn about_symbol(&self, operation: Operation, symbol: &str) -> Result<Vec<String>, String> {
        let mut lines = Vec::new();
        for subject in &self.subjects(symbol)? {
            lines.push(self.heading(subject));
            let (alone, uses) =
                (std::slice::from_ref(subject), || self.uses(self.graph.dependencies(subject.id)));
            lines.extend(match operation {
                Operation::Callees => uses(),
                Operation::Neighbors => {
                    [self.relatives(subject), self.users(alone, 1), uses()].concat()
                }
                Operation::Impact => {
                    [self.relatives(subject), self.users(alone, MAX_IMPACT_DEPTH)].concat()
                }
                Operation::Outline => {
                    let mut members = self.graph.definitions(&subject.location.path);
                    members.retain(|member| {
                        member.qualified_name.starts_with(&format!("{}.", subject.qualified_name))
                    });
                    outline(&members)
                }
                _ => self.users(alone, 1),
            });
        }
        Ok(lines)
    }

    fn indexed_file(&self) -> Result<&Path, String> {
        let path = self.within.ok_or("Give `path`: the file to outline.")?;
        if self.graph.has_file(path) {
            return Ok(path);
        }
        Err(format!(
            "{} is not a file in the graph: it is missing, a folder, ignored, or in another language. Try overview or read_file.",
            self.show(path)
        ))
    }

    fn outline_of_file(&self) -> Result<Vec<String>, String> {
        Ok(outline(&self.graph.definitions(self.indexed_file()?)))
    }

    fn about_file(&self, operation: Operation) -> Result<Vec<String>, String> {
        let path = self.indexed_file()?;
        let users = |depth| {
            let mut lines = self.users(&self.graph.definitions(path), depth);
            let links = self.section("Linked from", self.graph.links_to(path));
            lines.retain(|line| links.is_empty() || line != NO_USES);
            [lines, links].concat()
        };
        let uses = || {
            let targets = self.graph.links_from(path).into_iter().map(|link| link.target);
            let targets: BTreeSet<_> = targets.map(|target| self.show(&target)).collect();
            if targets.is_empty() {
                self.uses(self.graph.file_dependencies(path))
            } else {
                vec![format!("Links to: {}", in_line(targets.into_iter()))]
            }
        };
        Ok(match operation {
            Operation::Callees => uses(),
            Operation::Neighbors => [users(1), uses()].concat(),
            Operation::Impact => users(MAX_IMPACT_DEPTH),
            _ => users(1),
        })
    }

    /// The definitions whose name matches the last part of `symbol`, and whose owners or path
    /// hold the parts before it.
    fn search(&self, symbol: &str, matches: fn(&str, &str) -> bool) -> Vec<Definition> {
        let mut parts: Vec<_> = symbol
            .trim_end_matches("()")
            .split(['.', ':', '#', '/'])
            .filter(|part| !part.is_empty())
            .collect();
        let Some(wanted) = parts.pop() else { return Vec::new() };
        let mut found = self.graph.search(|name| matches(name.trim_start_matches('#'), wanted));
        found.retain(|definition| {
            let path = self.show(&definition.location.path);
            let owners: Vec<_> = definition
                .qualified_name
                .rsplit('.')
                .skip(1)
                .chain(path.split(['/', '\\', '.']))
                .collect();
            self.is_within(&definition.location.path)
                && parts.iter().all(|part| owners.contains(part))
        });
        found
    }

    /// Every definition whose name contains the last part of `symbol`, best match first.
    pub fn matches(&self, symbol: &str) -> Vec<Definition> {
        let mut found = self.search(symbol, resembles);
        found.sort_by_key(|definition| {
            let is_major = definition.kind.is_type() || definition.kind.is_callable();
            (
                definition.kind == Kind::Key,
                definition.name.len(),
                !symbol.ends_with(&definition.name),
                !is_major,
                is_test(&self.show(&definition.location.path)),
            )
        });
        found
    }

    fn find(&self, symbol: &str) -> Vec<String> {
        let found = self.matches(symbol);
        if found.is_empty() {
            return vec![format!("No definition's name contains {symbol}. Try grep.")];
        }
        bounded(found.iter().map(|definition| self.heading(definition)), MAX_LINES)
    }

    fn overview(&self) -> Vec<String> {
        let all = self.graph.files();
        let mut files: Vec<_> = all.iter().filter(|file| self.is_within(file)).collect();
        if files.is_empty() {
            return vec!["The graph has no source files here. Try list_dir.".into()];
        }
        let mut users = HashMap::<_, HashMap<String, usize>>::new();
        for file in all.iter().step_by(all.len().div_ceil(MAX_OVERVIEW_SAMPLE)) {
            for (used, _) in self.graph.file_dependencies(file).resolved {
                let owner = used.qualified_name.split('.').next().unwrap_or_default().to_owned();
                *users.entry(used.location.path).or_default().entry(owner).or_default() += 1;
            }
        }
        let mut folders = BTreeMap::<String, usize>::new();
        for file in &files {
            let below = file
                .strip_prefix(self.within.unwrap_or(self.cwd))
                .ok()
                .and_then(Path::parent)
                .unwrap_or(Path::new(".."));
            let folder: Vec<_> = below.iter().take(2).map(|part| part.to_string_lossy()).collect();
            *folders
                .entry(if folder.is_empty() { ".".into() } else { folder.join("/") })
                .or_default() += 1;
        }
        let mut folders: Vec<_> = folders.into_iter().collect();
        folders.sort_by_key(|(_, count)| Reverse(*count));
        let folders =
            in_line(folders.into_iter().map(|(folder, count)| format!("{folder} ({count})")));
        let heading = format!(
            "{} in {folders}. Most used first, with their most used definitions:",
            counted(files.len(), "source file")
        );

        files.sort_by_cached_key(|file| {
            Reverse(users.get(*file).map_or(0, |names| names.values().sum()))
        });
        let line = |file: &&std::sync::Arc<Path>| {
            let mut names: Vec<_> = users.get(*file).into_iter().flatten().collect();
            names.sort_by_key(|&(name, count)| (Reverse(count), name));
            let names: Vec<_> = names.into_iter().take(5).map(|(name, _)| name.as_str()).collect();
            format!("{} {}", self.show(file), names.join(", ")).trim_end().to_owned()
        };
        [vec![heading], bounded(files.iter().map(line), MAX_LINES)].concat()
    }

    /// Who uses `subjects` from outside them, then who uses those, for `depth` levels.
    fn users(&self, subjects: &[Definition], depth: usize) -> Vec<String> {
        let mut seen: HashSet<_> = subjects.iter().map(|subject| subject.id).collect();
        let is_inside =
            |location: &Location| subjects.len() > 1 && subjects[0].location.path == location.path;
        let (mut lines, mut level, mut possible) = (Vec::new(), subjects.to_vec(), Vec::new());
        for distance in 1..=depth {
            if level.len() > MAX_IMPACT_BREADTH && distance > 1 {
                lines.push(format!(
                    "[Only {MAX_IMPACT_BREADTH} of those {} were followed further.]",
                    level.len()
                ));
                level.truncate(MAX_IMPACT_BREADTH);
            }
            let (mut direct, mut dispatched) = (Vec::new(), Vec::new());
            for used in &level {
                let references = self.graph.uses(used);
                direct.extend(references.resolved);
                possible.extend(references.possible.into_iter().filter(|_| distance == 1));
                for (_, uses) in self.graph.dispatched_uses(used.id) {
                    dispatched.extend(uses);
                }
            }
            level.clear();
            let mut next = HashSet::new();
            let titles = if distance == 1 {
                ["Used by", "May be reached through a method that it overrides"]
            } else {
                ["Which are used by", "Or may be reached by"]
            };
            for (title, mut locations) in titles.into_iter().zip([direct, dispatched]) {
                locations.retain(|location| {
                    let user = self.graph.enclosing(location);
                    // Further out, imports and users that were already named are noise.
                    let is_new = user.as_ref().is_some_and(|user| !seen.contains(&user.id));
                    level.extend(user.filter(|user| is_new && next.insert(user.id)));
                    !is_inside(location) && (distance == 1 || is_new)
                });
                lines.extend(self.section(title, locations));
            }
            seen.extend(next);
        }
        if lines.is_empty() {
            lines.push(if possible.is_empty() { NO_USES } else { "No resolved uses." }.into());
        }
        lines.extend(self.section(
            "Possible uses (same name, receiver or import unknown; check them)",
            possible,
        ));
        lines
    }

    /// A title with a count, then a line for each file: product code first, busiest first.
    fn section(&self, title: &str, mut locations: Vec<Location>) -> Vec<String> {
        locations.sort();
        locations.dedup_by(|one, other| {
            one.path == other.path && one.range.start.line == other.range.start.line
        });
        let mut files: Vec<_> = locations.chunk_by(|one, other| one.path == other.path).collect();
        if files.is_empty() {
            return Vec::new();
        }
        files.sort_by_cached_key(|uses| (is_test(&self.show(&uses[0].path)), Reverse(uses.len())));
        let place = |location: &Location| match (
            location.range.start.line + 1,
            self.graph.enclosing(location),
        ) {
            (line, Some(user)) => format!("{line} {}", user.qualified_name),
            (line, None) => line.to_string(),
        };
        let heading = format!(
            "{title}: {} in {}",
            counted(locations.len(), "line"),
            counted(files.len(), "file")
        );
        let lines = files.iter().map(|uses| {
            format!("  {}:{}", self.show(&uses[0].path), in_line(uses.iter().map(place)))
        });
        [vec![heading], bounded(lines, MAX_LINES)].concat()
    }

    fn uses(&self, mut dependencies: Dependencies) -> Vec<String> {
        dependencies
            .resolved
            .sort_by_key(|(used, _)| (!used.kind.is_callable(), !used.kind.is_type()));
        let mut lines = vec![
            if dependencies.resolved.is_empty() {
                "No resolved uses of other definitions."
            } else {
                "Uses:"
            }
            .to_owned(),
        ];
        lines.extend(bounded(
            dependencies.resolved.iter().map(|(used, _)| format!("  {}", self.place(used))),
            MAX_LINES,
        ));
        if !dependencies.possible.is_empty() {
            lines.push(format!(
                "Possible calls (receiver unknown): {}",
                in_line(dependencies.possible.into_iter())
            ));
        }
        lines
    }

    fn relatives(&self, subject: &Definition) -> Vec<String> {
        let titles = if subject.kind.is_type() {
            ["Supertypes", "Subtypes"]
        } else {
            ["Overrides", "Overridden by"]
        };
        let lists = titles
            .into_iter()
            .zip([self.graph.overridden(subject.id), self.graph.implementations(subject.id)]);
        let lists = lists.filter(|(_, relatives)| !relatives.is_empty());
        lists
            .map(|(title, relatives)| {
                format!("{title}: {}", in_line(relatives.iter().map(|one| self.place(one))))
            })
            .collect()
    }

    fn place(&self, definition: &Definition) -> String {
        let Location { path, range } = &definition.location;
        format!("{} {}:{}", definition.qualified_name, self.show(path), range.start.line + 1)
    }

    /// Its kind, name, place and signature, on one line.
    pub fn heading(&self, definition: &Definition) -> String {
        format!("{} {}: {}", definition.kind.label(), self.place(definition), signature(definition))
    }

    fn is_within(&self, path: &Path) -> bool {
        self.within.is_none_or(|within| path.starts_with(within))
    }

    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(self.cwd).unwrap_or(path).display().to_string()
    }
}

fn resembles(name: &str, wanted: &str) -> bool {
    name.to_lowercase().contains(&wanted.to_lowercase())
}
