//! `apply_patch`: a diff over any number of files, which makes one change or none.

mod draft;
mod names;
mod parse;
mod place;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_workspace::{Change, Project};
use serde::Deserialize;
use serde_json::{Value, json};

use self::draft::Draft;
use self::parse::{Action, parse};
use crate::applying::prepare_files;
use crate::describing::spec;

pub(crate) struct ApplyPatch;

#[derive(Deserialize)]
struct Arguments {
    patch: String,
}

#[async_trait]
impl Tool for ApplyPatch {
    fn spec(&self) -> ToolSpec {
        spec(
            "apply_patch",
            "Apply a unified diff to several files, all or nothing. /dev/null creates or deletes; \
             two names rename. Hunks are placed by context.",
            json!({"patch": {"type": "string"}}),
            &["patch"],
        )
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        let files = parse(arguments["patch"].as_str().unwrap_or_default()).unwrap_or_default();
        let mut actions: Vec<&Action> = files.iter().map(|file| &file.action).collect();
        actions.dedup();
        let title = match actions[..] {
            [] => "Apply a patch".into(),
            [Action::Create(name)] => format!("Create {name}"),
            [Action::Delete(name)] => format!("Delete {name}"),
            [Action::Edit(name)] => format!("Edit {name}"),
            [Action::Copy(old, new)] => format!("Copy {old} to {new}"),
            [Action::EditOrRename(old, new)]
                if !project.resolve(old).is_ok_and(|it| it.exists()) =>
            {
                format!("Edit {new}")
            }
            [Action::Rename(old, new) | Action::EditOrRename(old, new)] => {
                format!("Rename {old} to {new}")
            }
            _ => format!("Patch {} files", actions.len()),
        };
        let paths = actions.iter().filter_map(|action| project.resolve(action.result()?).ok());
        paths.fold(CallSummary::new(ToolKind::Edit, title), |call, path| {
            call.at(path.absolute(), None)
        })
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { patch } = parse_arguments(arguments)?;
        let (change, report) = draft(&patch, context)
            .await
            .map_err(|error| error.after("No part of the patch was applied."))?;
        if change.files.is_empty() {
            let text = format!("{report}\nThe files are as they were before the patch.");
            return Ok(Prepared::done(ToolOutput::text(text)));
        }
        Ok(prepare_files(change, report))
    }
}

async fn draft(patch: &str, context: &ToolContext) -> Result<(Change, String), ToolError> {
    let (mut draft, mut report) = (Draft::new(context), Vec::new());
    for file in parse(patch)? {
        report.push(draft.add(&file).await?);
    }
    report.dedup();
    Ok((draft.finish().await?, report.join("\n")))
}
