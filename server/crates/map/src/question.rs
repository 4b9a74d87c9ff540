//! One function for each command: it finds what was asked about, and prints text or JSON.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cowrite_graph::{Graph, Operation, Report};
use cowrite_protocol::graph::{GraphAnswer, GraphOutput, VERSION};
use cowrite_secrets::{harmless, remark};

use crate::answers::Subject;
use crate::page;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub enum Relation {
    Callers,
    Callees,
    Impact,
}

/// A name or a path that the graph does not have, or a name that it has too often.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadQuestion(String);

/// A project's graph, and how its answers go to stdout.
pub struct Project {
    pub graph: Graph,
    /// Absolute, with no symbolic links. Paths are shown relative to it.
    pub root: PathBuf,
    pub format: Format,
}

impl Project {
    pub fn summary(&self) -> Result<()> {
        let (files, definitions) = (self.graph.files().len(), self.graph.search(|_| true).len());
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let text = format!(
            "Indexed {} in {} of {}",
            counted(definitions, "definition"),
            counted(files, "file"),
            self.root.display()
        );
        self.print_either(&text, GraphAnswer::Build { files, definitions })
    }

    pub fn find(&self, name: &str, within: Option<&Path>) -> Result<()> {
        let within = self.locate(within)?;
        let report = self.report(within.as_deref());
        match self.format {
            Format::Text => print_report(report, Operation::Find, Some(name)),
            Format::Json => {
                let definitions = self.symbols(&report.matches(name));
                self.print_json(GraphAnswer::Find { definitions })
            }
        }
    }

    pub fn overview(&self, within: Option<&Path>) -> Result<()> {
        let within = self.locate(within)?;
        match self.format {
            Format::Text => print_report(self.report(within.as_deref()), Operation::Overview, None),
            Format::Json => {
                let files = self.files(within.as_deref().unwrap_or(&self.root));
                self.print_json(GraphAnswer::Overview { files })
            }
        }
    }

    /// `target` is an indexed file if there is one at that path, and otherwise a name.
    pub fn relate(&self, relation: Relation, target: &str, within: Option<&Path>) -> Result<()> {
        let file = self.indexed_file(Path::new(target));
        let within = file.clone().or(self.locate(within)?);
        let (report, name) = (self.report(within.as_deref()), file.is_none().then_some(target));
        let subjects = match file {
            Some(file) => vec![Subject::File(file.into())],
            None => self.named(report, target)?,
        };
        if self.format == Format::Text {
            let operation = match relation {
                Relation::Callers => Operation::Callers,
                Relation::Callees => Operation::Callees,
                Relation::Impact => Operation::Impact,
            };
            return print_report(report, operation, name);
        }
        let each = subjects.iter();
        self.print_json(match relation {
            Relation::Callers => {
                GraphAnswer::Callers { subjects: each.map(|one| self.callers(one)).collect() }
            }
            Relation::Callees => {
                GraphAnswer::Callees { subjects: each.map(|one| self.callees(one)).collect() }
            }
            Relation::Impact => {
                GraphAnswer::Impact { subjects: each.map(|one| self.impact(one)).collect() }
            }
        })
    }

    /// Writes the map to an absolute path, and prints that.
    pub fn write_map(&self, path: &Path) -> Result<()> {
        let page = page::render(self)?;
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, page))
            .with_context(|| {
                format!("cannot write the map to {} (--output names another file)", path.display())
            })?;
        let path = path.display().to_string();
        self.print_either(&path, GraphAnswer::View { path: path.clone() })
    }

    /// Relative to the root, with `/` on every platform.
    pub(crate) fn show(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    fn report<'a>(&'a self, within: Option<&'a Path>) -> Report<'a> {
        Report { graph: &self.graph, cwd: &self.root, within }
    }

    fn named(&self, report: Report, name: &str) -> Result<Vec<Subject>> {
        let message = match report.subjects(name) {
            Ok(definitions) => return Ok(definitions.into_iter().map(Subject::Symbol).collect()),
            Err(_) if Path::new(name).is_file() => format!(
                "{name} is not in the graph: it is ignored, generated, outside the project, or in \
                 another language. `cowrite graph overview` shows what is."
            ),
            Err(message) => message.replace("`path`", "--path"),
        };
        self.refuse(message, &report.matches(name))
    }

    fn refuse<T>(&self, message: String, candidates: &[cowrite_graph::Definition]) -> Result<T> {
        if self.format == Format::Json {
            let candidates = self.symbols(candidates);
            self.print_json(GraphAnswer::Error { message: message.clone(), candidates })?;
        }
        Err(BadQuestion(harmless(&message).into_owned()).into())
    }

    /// A path from the current folder or, as answers print it, from the root.
    fn existing(&self, path: &Path) -> Option<PathBuf> {
        let real = |path: &Path| {
            let below = path.canonicalize().ok()?;
            // Joined anew, since on Windows a canonical path has a prefix that the root lacks.
            Some(self.root.join(below.strip_prefix(self.root.canonicalize().ok()?).ok()?))
        };
        real(path).or_else(|| real(&self.root.join(path)))
    }

    fn indexed_file(&self, path: &Path) -> Option<PathBuf> {
        self.existing(path).filter(|path| self.graph.has_file(path))
    }

    fn locate(&self, path: Option<&Path>) -> Result<Option<PathBuf>> {
        let Some(path) = path else { return Ok(None) };
        if let Some(found) = self.existing(path) {
            return Ok(Some(found));
        }
        let (path, root) = (path.display(), self.root.display());
        self.refuse(
            format!("{path} is not in the project. Give a file or a folder in {root}."),
            &[],
        )
    }

    fn print_either(&self, text: &str, answer: GraphAnswer) -> Result<()> {
        if self.format == Format::Json {
            return self.print_json(answer);
        }
        self.graph.limits().iter().for_each(|warning| remark(&format!("cowrite: {warning}")));
        print(&harmless(text))
    }

    fn print_json(&self, answer: GraphAnswer) -> Result<()> {
        let (root, warnings) = (self.root.display().to_string(), self.graph.limits());
        let output = GraphOutput { version: VERSION, root, warnings, answer };
        print(&serde_json::to_string_pretty(&output)?)
    }
}

fn print_report(report: Report, operation: Operation, name: Option<&str>) -> Result<()> {
    print(&harmless(&report.answer(operation, name).map_err(BadQuestion)?))
}

fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{text}")?)
}
