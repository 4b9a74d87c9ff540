//! The last step of every tool that changes a file: apply once approved, and tell the model.

use cowrite_agent::{Prepared, ToolOutput};
use cowrite_workspace::{Change, FileChange};

use crate::diagnostics::apply_and_check;

/// `report` says what the change did, once it is written.
pub(crate) fn prepare_change(file: FileChange, report: String) -> Prepared {
    if file.base == file.proposed {
        return Prepared::done(ToolOutput::text(format!("{} already has that text.", file.path)));
    }
    prepare_files(file.into(), report)
}

pub(crate) fn prepare_files(change: Change, mut report: String) -> Prepared {
    Prepared::change(change, move |change, run| async move {
        let is_several = change.files.len() > 1;
        let applying = async move { apply_and_check(&run, &change).await };
        // A cancel drops this future, and must not leave half of the files written.
        let (applied, errors) =
            if is_several { tokio::spawn(applying).await?? } else { applying.await? };
        if applied.merged {
            report += " Other lines changed in the meantime, and were kept.";
        }
        if applied.altered_by_editor {
            report += " The file changed again as the editor saved it: read it before more edits.";
        }
        Ok(ToolOutput::text(report + &errors))
    })
}
