//! The graph's answers as wire types, with nothing left out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use cowrite_graph::{Definition, Location};
use cowrite_protocol::graph::{
    GraphAffected, GraphCallees, GraphCallers, GraphDependency, GraphFile, GraphImpact,
    GraphSymbol, GraphUse,
};

use crate::Project;

#[derive(Clone)]
pub(crate) enum Subject {
    File(Arc<Path>),
    Symbol(Definition),
}

#[derive(Default)]
struct Users {
    resolved: BTreeSet<Location>,
    dispatched: BTreeSet<Location>,
    possible: BTreeSet<Location>,
}

impl Project {
    pub(crate) fn symbols(&self, definitions: &[Definition]) -> Vec<GraphSymbol> {
        definitions.iter().map(|definition| self.symbol(definition)).collect()
    }

    pub(crate) fn callers(&self, subject: &Subject) -> GraphCallers {
        let users = self.users(subject);
        GraphCallers {
            symbol: self.subject(subject),
            resolved: self.uses(&users.resolved),
            dispatched: self.uses(&users.dispatched),
            possible: self.uses(&users.possible),
        }
    }

    pub(crate) fn callees(&self, subject: &Subject) -> GraphCallees {
        let (dependencies, links) = match subject {
            Subject::File(path) => {
                (self.graph.file_dependencies(path), self.graph.links_from(path))
            }
            Subject::Symbol(definition) => (self.graph.dependencies(definition.id), Vec::new()),
        };
        let mut linked = BTreeMap::<_, Vec<_>>::new();
        for link in links {
            linked.entry(link.target).or_default().push(link.location);
        }
        let used = dependencies.resolved.into_iter().map(|(used, at)| (Subject::Symbol(used), at));
        let resolved = used
            .chain(linked.into_iter().map(|(file, at)| (Subject::File(file), at)))
            .map(|(used, at)| GraphDependency { symbol: self.subject(&used), uses: self.uses(&at) })
            .collect();
        GraphCallees { symbol: self.subject(subject), resolved, possible: dependencies.possible }
    }

    /// A use at the top level of a file, such as an import, names that file and ends there.
    pub(crate) fn impact(&self, subject: &Subject) -> GraphImpact {
        let (mut seen, mut seen_files, implementations) = match subject {
            Subject::File(path) => {
                let inside = self.graph.definitions(path).into_iter().map(|one| one.id).collect();
                (inside, HashSet::from([path.clone()]), Vec::new())
            }
            Subject::Symbol(one) => {
                (HashSet::from([one.id]), HashSet::new(), self.graph.implementations(one.id))
            }
        };
        let mut users = self.users(subject);
        let possible = self.uses(&users.possible);
        let (mut resolved, mut distance) = (Vec::new(), 1);
        while !(users.resolved.is_empty() && users.dispatched.is_empty()) {
            let mut next = Users::default();
            for (places, dispatched) in [(users.resolved, false), (users.dispatched, true)] {
                for place in places {
                    let symbol = match self.graph.enclosing(&place) {
                        Some(user) if seen.insert(user.id) => {
                            self.add_users(&user, &mut next);
                            self.symbol(&user)
                        }
                        None if seen_files.insert(place.path.clone()) => self.file(&place.path),
                        _ => continue,
                    };
                    resolved.push(GraphAffected { symbol, distance, dispatched });
                }
            }
            (users, distance) = (next, distance + 1);
        }
        let implementations = self.symbols(&implementations);
        GraphImpact { symbol: self.subject(subject), implementations, resolved, possible }
    }

    pub(crate) fn files(&self, within: &Path) -> Vec<GraphFile> {
        let mut all = self.graph.files();
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for file in &all {
            let used = self.graph.file_dependencies(file).resolved.into_iter();
            let linked = self.graph.links_from(file).into_iter().map(|link| link.target);
            for target in used.map(|(used, _)| used.location.path).chain(linked) {
                users.entry(target).or_default().insert(self.show(file));
            }
        }
        all.retain(|file| file.starts_with(within));
        let describe = |file: &Arc<Path>| GraphFile {
            path: self.show(file),
            definitions: self.graph.definitions(file).len(),
            used_by: users.remove(file).into_iter().flatten().collect(),
        };
        let mut files: Vec<_> = all.iter().map(describe).collect();
        files.sort_by_key(|file| Reverse(file.used_by.len()));
        files
    }

    fn users(&self, subject: &Subject) -> Users {
        let mut users = Users::default();
        match subject {
            Subject::Symbol(definition) => self.add_users(definition, &mut users),
            Subject::File(path) => {
                for definition in self.graph.definitions(path) {
                    self.add_users(&definition, &mut users);
                }
                users.resolved.extend(self.graph.links_to(path));
                for places in [&mut users.resolved, &mut users.dispatched, &mut users.possible] {
                    places.retain(|place| place.path != *path);
                }
            }
        }
        users
    }

    fn add_users(&self, definition: &Definition, users: &mut Users) {
        let references = self.graph.uses(definition);
        users.resolved.extend(references.resolved);
        users.possible.extend(references.possible);
        for (_, uses) in self.graph.dispatched_uses(definition.id) {
            users.dispatched.extend(uses);
        }
    }

    fn uses<'a>(&self, places: impl IntoIterator<Item = &'a Location>) -> Vec<GraphUse> {
        let describe = |place: &Location| GraphUse {
            path: self.show(&place.path),
            line: place.range.start.line + 1,
            column: place.range.start.char_column + 1,
            within: self.graph.enclosing(place).map(|user| user.qualified_name),
        };
        places.into_iter().map(describe).collect()
    }

    fn subject(&self, subject: &Subject) -> GraphSymbol {
        match subject {
            Subject::File(path) => self.file(path),
            Subject::Symbol(definition) => self.symbol(definition),
        }
    }

    fn symbol(&self, definition: &Definition) -> GraphSymbol {
        let Location { path, range } = &definition.location;
        GraphSymbol {
            name: definition.name.clone(),
            qualified_name: definition.qualified_name.clone(),
            kind: definition.kind.label().into(),
            signature: definition.signature.clone(),
            path: self.show(path),
            line: range.start.line + 1,
            column: range.start.char_column + 1,
        }
    }

    fn file(&self, path: &Path) -> GraphSymbol {
        GraphSymbol {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            qualified_name: self.show(path),
            kind: "file".into(),
            signature: String::new(),
            path: self.show(path),
            line: 1,
            column: 1,
        }
    }
}
