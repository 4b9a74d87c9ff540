//! Tells the model, with each prompt, which of the files it has seen have changed since.

use std::time::Duration;

use cowrite_providers::Part;
use futures::future::join_all;

use crate::effect::Effect;
use crate::policy::Verdict;
use crate::session::Shared;
use crate::trail::{Sighting, fingerprint};

/// The latest files, so that a prompt costs no more in a long session.
const MAX_FILES: usize = 100;
const ANSWER_WITHIN: Duration = Duration::from_secs(2);

/// Names each change once.
pub(crate) async fn note(session: &Shared) -> Option<Part> {
    let believed: Vec<_> = session.recorder.trail().believed().take(MAX_FILES).cloned().collect();
    let checks = believed.into_iter().map(|sighting| async move {
        let label = tokio::time::timeout(ANSWER_WITHIN, label_if_changed(session, &sighting));
        Some((label.await.ok()??, sighting.path))
    });
    let mut changed: Vec<_> = join_all(checks).await.into_iter().flatten().collect();
    changed.sort();
    let (labels, paths): (Vec<_>, Vec<_>) = changed.into_iter().unzip();
    paths.iter().for_each(|path| session.recorder.forget_seen(path));
    let note = format!("<note>Changed since you last saw them: {}</note>", labels.join(", "));
    (!labels.is_empty()).then(|| Part::text(note))
}

async fn label_if_changed(session: &Shared, sighting: &Sighting) -> Option<String> {
    let path = session.workspace.project().resolve(sighting.path.to_str()?).ok()?;
    if session.judge(&Effect::Read(path.clone())) != Verdict::Run {
        return None;
    }
    match session.workspace.peek(&path).await {
        Ok(Some(text)) if sighting.fingerprint == Some(fingerprint(&text)) => None,
        Ok(None) => Some(format!("{path} (deleted)")),
        _ => Some(path.to_string()),
    }
}
