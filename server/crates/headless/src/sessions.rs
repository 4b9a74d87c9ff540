//! `cowrite sessions`: its answers, as documents.
//!
//! A log that cannot be read becomes a warning, and hides no other.

mod text;

use std::path::PathBuf;

use cowrite_agent::{AgentError, Archive, CallStatus, Piece, SessionId, SessionSummary};
use cowrite_protocol::records::{
    SessionsOutput, StoredSession, TranscriptItem, TranscriptOutput, VERSION,
};
use jiff::{SignedDuration, Timestamp};

pub use self::text::{list_text, transcript_text};

/// How much of an id is listed. It is the end, since the start is a time that neighbours share.
const SHORT_ID: usize = 8;
const CHARS_BEFORE_MATCH: usize = 30;
const EXCERPT_CHARS: usize = 100;

/// The sessions of one project, or of all.
pub struct Selection<'a> {
    pub archive: &'a Archive,
    pub project: Option<PathBuf>,
}

impl Selection<'_> {
    /// Leaves out those that never had a prompt, of which an editor makes many.
    pub fn list(&self, limit: Option<usize>) -> Result<SessionsOutput, AgentError> {
        self.gather(limit, |session| Ok(session.title.is_some().then(|| stored(session))))
    }

    /// Looks in prompts, replies and the titles of calls, in any case and across line breaks.
    pub fn search(&self, phrase: &str, limit: Option<usize>) -> Result<SessionsOutput, AgentError> {
        let phrase = folded(&one_line(phrase));
        if phrase.is_empty() {
            return Err(AgentError::Invalid("Give some words to search for.".into()));
        }
        self.gather(limit, |session| {
            let pieces = self.archive.transcript(session.id)?.pieces;
            let excerpt = pieces.iter().find_map(|piece| match piece {
                Piece::Prompt(text)
                | Piece::Text { text, .. }
                | Piece::Call { title: text, .. } => excerpt(text, &phrase),
            });
            Ok(excerpt.is_some().then(|| StoredSession { excerpt, ..stored(session) }))
        })
    }

    /// Deletes those unused for more than `days`, and gives them. Open ones stay.
    pub fn prune(&self, days: u16, is_dry_run: bool) -> Result<SessionsOutput, AgentError> {
        let (now, age) = (Timestamp::now(), SignedDuration::from_hours(24 * i64::from(days)));
        self.gather(None, |session| {
            if now.duration_since(session.updated) <= age {
                return Ok(None);
            }
            if is_dry_run {
                self.archive.check_closed(session.id)?;
            } else {
                self.archive.delete(session.id)?;
            }
            Ok(Some(stored(session)))
        })
    }

    /// Visits the sessions from the newest, until `visit` says to stop. Gives the warnings.
    pub(crate) fn walk(
        &self,
        mut visit: impl FnMut(&SessionSummary) -> Result<Walk, AgentError>,
    ) -> Result<Vec<String>, AgentError> {
        let is_chosen = |session: &SessionSummary| {
            self.project.as_ref().is_none_or(|project| session.is_of_project(project))
        };
        let mut warnings = Vec::new();
        for session in self.archive.sessions()? {
            match session.and_then(|it| if is_chosen(&it) { visit(&it) } else { Ok(Walk::On) }) {
                Ok(Walk::On) => {}
                Ok(Walk::Stop) => break,
                Err(AgentError::SessionInUse(id)) => {
                    warnings.push(format!("Session {id} is open, and stays."));
                }
                Err(error) => warnings.push(error.to_string()),
            }
        }
        Ok(warnings)
    }

    fn gather(
        &self,
        limit: Option<usize>,
        pick: impl Fn(&SessionSummary) -> Result<Option<StoredSession>, AgentError>,
    ) -> Result<SessionsOutput, AgentError> {
        let mut sessions = Vec::new();
        let warnings = self.walk(|session| {
            if limit == Some(sessions.len()) {
                return Ok(Walk::Stop);
            }
            sessions.extend(pick(session)?);
            Ok(Walk::On)
        })?;
        Ok(SessionsOutput { version: VERSION, sessions, warnings })
    }
}

pub(crate) enum Walk {
    On,
    Stop,
}

pub fn show(archive: &Archive, name: &str) -> Result<TranscriptOutput, AgentError> {
    let session = archive.find(name)?;
    let item = |piece: Piece| match piece {
        Piece::Prompt(text) => TranscriptItem::Prompt { text },
        Piece::Text { text, .. } => TranscriptItem::Reply { text },
        Piece::Call { title, status, .. } => {
            TranscriptItem::Call { title, failed: status == CallStatus::Failed }
        }
    };
    let items = archive.transcript(session.id)?.pieces.into_iter().map(item).collect();
    Ok(TranscriptOutput { version: VERSION, session: stored(&session), items })
}

/// The sessions that `names` stand for, if every one of them can be deleted.
pub fn deletable(archive: &Archive, names: &[String]) -> Result<Vec<SessionId>, AgentError> {
    let mut ids = Vec::new();
    for name in names {
        // Someone who means the first of the list must not lose the one whose id ends in 1.
        if name.len() < SHORT_ID {
            return Err(AgentError::Invalid(format!(
                "To delete a session, give at least {SHORT_ID} characters of its id."
            )));
        }
        let id = archive.id(name)?;
        archive.check_closed(id)?;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    Ok(ids)
}

fn stored(session: &SessionSummary) -> StoredSession {
    StoredSession {
        id: session.id.to_string(),
        title: session.title.clone(),
        cwd: session.cwd.display().to_string(),
        updated: format!("{:.0}", session.updated),
        excerpt: None,
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lower case with as many characters, so that a place in it is a place in the original.
fn folded(text: &str) -> String {
    text.chars().map(|letter| letter.to_lowercase().next().unwrap_or(letter)).collect()
}

fn excerpt(text: &str, phrase: &str) -> Option<String> {
    let line = one_line(text);
    let lower = folded(&line);
    let start = lower[..lower.find(phrase)?].chars().count().saturating_sub(CHARS_BEFORE_MATCH);
    let mut rest = line.chars().skip(start);
    let shown: String = rest.by_ref().take(EXCERPT_CHARS).collect();
    let dots = |is_cut: bool| if is_cut { "…" } else { "" };
    Some(format!("{}{shown}{}", dots(start > 0), dots(rest.next().is_some())))
}
