//! Stored sessions as people read them, in local time.

use std::path::Path;

use cowrite_protocol::records::{StoredSession, TranscriptItem, TranscriptOutput};
use cowrite_secrets::{harmless, harmless_line};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::SHORT_ID;
use crate::table;

pub fn list_text(sessions: &[StoredSession], with_folders: bool) -> String {
    let row = |id: &str, used: &str, folder: &str, title: &str| {
        let cells = [Some(id), Some(used), with_folders.then_some(folder), Some(title)];
        cells.into_iter().flatten().map(str::to_owned).collect::<Vec<_>>()
    };
    let mut rows = vec![row("Id", "Used", "Folder", "Title")];
    for session in sessions {
        let id = &session.id[session.id.len().saturating_sub(SHORT_ID)..];
        let folder = Path::new(&session.cwd).file_name().unwrap_or_default().to_string_lossy();
        rows.push(row(id, &minute(session), &folder, title(session)));
        rows.extend(session.excerpt.iter().map(|text| row("", "", "", &format!("  {text}"))));
    }
    table(&rows, 0..0)
}

pub fn transcript_text(TranscriptOutput { session, items, .. }: &TranscriptOutput) -> String {
    let (title, folder) = (harmless_line(title(session)), harmless_line(&session.cwd));
    let mut text = format!("{title}\n{}, {}, in {folder}\n", session.id, minute(session));
    for item in items {
        let lines = match item {
            TranscriptItem::Prompt { text } => format!("> {}", text.trim().replace('\n', "\n> ")),
            TranscriptItem::Reply { text } => text.trim().into(),
            TranscriptItem::Call { title, failed } => {
                format!("• {}{}", harmless_line(title), if *failed { " (failed)" } else { "" })
            }
        };
        text += &format!("\n{}\n", harmless(&lines));
    }
    text
}

fn title(session: &StoredSession) -> &str {
    session.title.as_deref().unwrap_or("(no prompt)")
}

fn minute(session: &StoredSession) -> String {
    let local = |time: Timestamp| time.to_zoned(TimeZone::system()).strftime("%F %R").to_string();
    session.updated.parse().map(local).unwrap_or_default()
}
