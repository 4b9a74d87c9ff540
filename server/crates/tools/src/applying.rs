//! The last step of every tool that changes a file: apply once approved, and tell the model.

use cowrite_agent::{Prepared, ToolContext, ToolOutput};
use cowrite_workspace::FileChange;

/// `report` says what the change did, once it is written.
pub(crate) fn prepare_change(file: FileChange, mut report: String, _: &ToolContext) -> Prepared {
    if file.base == file.proposed {
        return Prepared::done(ToolOutput::text(format!("{} already has that text.", file.path)));
    }
    Prepared::change(file.into(), move |change, run| async move {
        let applied = run.apply(&change).await?;
        if applied.merged {
            report += " Other lines changed in the meantime, and were kept.";
        }
        if applied.altered_by_editor {
            report += " The file changed again as the editor saved it: read it before more edits.";
        }
        Ok(ToolOutput::text(report))
    })
}
