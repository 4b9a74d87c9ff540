//! Where `grep` and `glob` look when the model does not say.

use std::path::Path;

use cowrite_agent::{ToolContext, ToolError};
use cowrite_workspace::{Project, WorkspacePath};

/// `folder` under the session's folder, then under each extra root.
pub(crate) async fn in_every_root(
    context: &ToolContext,
    folder: &str,
) -> Result<Vec<WorkspacePath>, ToolError> {
    let mut folders = vec![context.readable(folder).await?];
    for root in context.workspace().project().extra_roots() {
        folders.push(context.readable(&root.join(folder).to_string_lossy()).await?);
    }
    Ok(folders)
}

/// Whether `folder` can be looked for under any root.
pub(crate) fn fits_any_root(folder: &str) -> bool {
    let path = Path::new(folder);
    !path.has_root() && !path.starts_with("~") && !path.iter().any(|part| part == "..")
}

/// In one package of a monorepo, finding nothing does not mean that the project has nothing.
pub(crate) fn nothing_in_roots(message: &str, project: &Project) -> String {
    if project.root() == project.cwd() {
        return message.into();
    }
    let root = project.root().display();
    format!("{message}\n[To search the whole project, start from {root}.]")
}
