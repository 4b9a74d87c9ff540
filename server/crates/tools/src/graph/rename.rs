//! `rename_symbol`: one change over a definition and all of its resolved references.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec, parse_arguments,
};
use cowrite_graph::{Definition, Graph, Kind, Location, Position, Report};
use cowrite_workspace::{Change, Project};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Graphs;
use super::graphs::{Indexed, scope};
use crate::applying::prepare_files;
use crate::describing::spec;

const MAX_PLACES: usize = 30;

pub(crate) struct RenameSymbol(pub(crate) Arc<Graphs>);

#[derive(Clone, Deserialize)]
struct Arguments {
    symbol: String,
    new_name: String,
    path: Option<String>,
}

struct Plan {
    old_name: String,
    places: BTreeMap<PathBuf, BTreeSet<Position>>,
    /// What the model must look at itself.
    doubts: Vec<String>,
}

#[async_trait]
impl Tool for RenameSymbol {
    fn spec(&self) -> ToolSpec {
        spec(
            "rename_symbol",
            "Rename a definition with its overrides and all resolved references, as one change. \
             Comments and strings stay as they are.",
            json!({
                "symbol": {"type": "string", "description": "name or Type.name"},
                "new_name": {"type": "string"},
                "path": {"type": "string", "description": "File of the definition"},
            }),
            &["symbol", "new_name"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let title = match (arguments["symbol"].as_str(), arguments["new_name"].as_str()) {
            (Some(symbol), Some(new_name)) => format!("Rename {symbol} to {new_name}"),
            _ => "Rename a symbol".into(),
        };
        CallSummary::new(ToolKind::Edit, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let arguments: Arguments = parse_arguments(arguments)?;
        let (workspace, new_name) = (context.workspace(), arguments.new_name.clone());
        if !is_identifier(&new_name) {
            return Err(ToolError::new(format!(
                "{new_name:?} is not a name. Give one identifier."
            )));
        }
        let within = scope(workspace.project(), arguments.path.as_deref())?;
        let make_plan = || {
            let (arguments, within) = (arguments.clone(), within.clone());
            self.0.consult(context.site(), move |indexed: &mut Indexed| {
                plan(indexed.report(within.as_deref()), &arguments)
            })
        };
        // Reading a file is how its unsaved text becomes known when there is no link.
        for file in make_plan().await?.map_err(ToolError::new)?.places.keys() {
            workspace.read(&context.writable(&file.to_string_lossy()).await?).await?;
        }
        let Plan { old_name, places, doubts } = make_plan().await?.map_err(ToolError::new)?;

        let mut files = Vec::new();
        for (file, positions) in &places {
            let path = context.writable(&file.to_string_lossy()).await?;
            let live = workspace.read(&path).await?;
            let renamed =
                replace_at(&live.text, positions, &old_name, &new_name).ok_or_else(|| {
                    ToolError::new(format!(
                        "Nothing was renamed: {path} changed just now. Call again."
                    ))
                })?;
            files.push(live.change_to(path, renamed)?);
        }
        let count: usize = places.values().map(BTreeSet::len).sum();
        let names: Vec<_> =
            files.iter().map(|file| file.path.to_string()).take(MAX_PLACES).collect();
        let more = if files.len() > names.len() { ", …" } else { "" };
        let done = format!(
            "Renamed {old_name} to {new_name} in {count} places: {}{more}.",
            names.join(", ")
        );
        Ok(prepare_files(Change { files }, [vec![done], doubts].concat().join("\n")))
    }
}

fn is_identifier(name: &str) -> bool {
    // JavaScript's private names start with `#`, and Ruby's methods may end in `?` or `!`.
    let name = name.strip_prefix('#').unwrap_or(name);
    let name = name.strip_suffix(['?', '!']).unwrap_or(name);
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

fn plan(report: Report, Arguments { symbol, new_name, .. }: &Arguments) -> Result<Plan, String> {
    let graph = report.graph;
    let mut subjects = report.subjects(symbol.trim())?;
    if subjects.iter().any(|subject| subject.qualified_name == *symbol) {
        subjects.retain(|subject| subject.qualified_name == *symbol);
    }
    let family = family(graph, &subjects[0]);
    if subjects.iter().any(|subject| !family.contains(subject)) {
        let headings: Vec<_> = subjects.iter().map(|subject| report.heading(subject)).collect();
        return Err(format!(
            "{symbol} is ambiguous. Give Type.name or `path`:\n{}",
            headings.join("\n")
        ));
    }
    let old_name = subjects[0].name.clone();
    let neighbours = |member: &Definition| {
        let wanted =
            member.qualified_name.strip_suffix(&old_name).unwrap_or("").to_owned() + new_name;
        graph
            .definitions(&member.location.path)
            .into_iter()
            .find(|other| other.qualified_name == wanted)
    };
    if let Some(taken) = family.iter().find_map(neighbours) {
        return Err(format!(
            "Nothing was renamed, because the name is taken: {}",
            report.heading(&taken)
        ));
    }

    let (mut places, mut possible) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
    for member in &family {
        let references = graph.references(member.id);
        possible.extend(references.possible);
        let declarations = [graph.declarations(member.id), named_after(graph, member)].concat();
        for at in declarations.into_iter().chain(references.resolved) {
            if graph.is_spelled(&at, &old_name) {
                places.entry(at.path.to_path_buf()).or_default().insert(at.range.start);
            }
        }
    }
    possible.sort();
    let mut doubts = graph.limits();
    doubts.extend(doubt(report, "Possible references, left unchanged", &possible));
    if subjects[0].parent.is_none() {
        let clashes: Vec<_> =
            places.keys().flat_map(|path| graph.bindings_named(path, new_name)).collect();
        doubts.extend(doubt(report, "The new name is also bound here, and may hide it", &clashes));
    }
    Ok(Plan { old_name, places, doubts })
}

fn doubt(report: Report, title: &str, locations: &[Location]) -> Option<String> {
    (!locations.is_empty()).then(|| format!("{title}: {}", report.places(locations, MAX_PLACES)))
}

/// The definitions that must keep one name: overloads, a method with all that it overrides or is
/// overridden by, and a class with the constructors that are named after it.
fn family(graph: &Graph, first: &Definition) -> Vec<Definition> {
    let (mut family, mut pending, mut seen) = (Vec::new(), vec![first.clone()], HashSet::new());
    while let Some(member) = pending.pop() {
        if member.name != first.name || !seen.insert(member.id) {
            continue;
        }
        pending.extend(graph.counterparts(member.id));
        if !member.kind.is_type() {
            pending.extend(graph.overridden(member.id));
            pending.extend(graph.implementations(member.id));
        }
        let constructs = |class: &Definition, other: &Definition| {
            other.kind == Kind::Constructor && other.parent == Some(class.id)
        };
        pending.extend(graph.definitions(&member.location.path).into_iter().filter(|other| {
            other.qualified_name == member.qualified_name && other.kind == member.kind
                || constructs(&member, other)
                || constructs(other, &member)
        }));
        family.push(member);
    }
    family
}

/// Constructors and destructors that spell out their type's name, though listed by another.
fn named_after(graph: &Graph, class: &Definition) -> Vec<Location> {
    let mut members = graph.definitions(&class.location.path);
    members.retain(|member| {
        let is_special = member.kind == Kind::Constructor || member.name.starts_with('~');
        let header = member.signature.split('(').next().unwrap_or_default();
        member.parent == Some(class.id) && is_special && header.trim_end().ends_with(&class.name)
    });
    members.into_iter().map(|member| member.location).collect()
}

/// `None` if the text no longer has `old` at one of the positions.
fn replace_at(text: &str, positions: &BTreeSet<Position>, old: &str, new: &str) -> Option<String> {
    let breaks =
        text.match_indices(['\r', '\n']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
    let line_starts: Vec<_> = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).collect();
    let (mut renamed, mut done) = (String::new(), 0);
    for position in positions {
        let start = line_starts.get(position.line as usize)? + position.column as usize;
        text.get(start..)?.strip_prefix(old)?;
        renamed.extend([text.get(done..start)?, new]);
        done = start + old.len();
    }
    Some(renamed + &text[done..])
}
