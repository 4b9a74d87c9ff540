//! Shows a list of places with nothing but plain LSP: as a document, or else as a message.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cowrite_protocol::lsp::{Place, Places};
use lsp_types::notification::ShowMessage;
use lsp_types::request::ShowDocument;
use lsp_types::{
    MessageType, ShowDocumentParams, ShowMessageParams, TextDocumentPositionParams, Url,
};
use tokio::task::spawn_blocking;

use crate::editor::Editor;
use crate::features::{self, Reach};
use crate::folders::real_path;
use crate::snapshot::Snapshot;

const MAX_MESSAGE_LINES: usize = 12;
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Listing {
    reach: Reach,
    title: String,
    /// Each is `PATH:LINE: LABEL`, which editors can follow, indented by its depth.
    lines: Vec<String>,
}

impl Listing {
    pub(crate) fn of(
        snapshot: &Snapshot<'_>,
        question: (Reach, TextDocumentPositionParams),
    ) -> Self {
        let (reach, roots) = (question.0, snapshot.editor.folders.roots());
        let Places { title, items } = features::reached(snapshot, question);
        let line = |Place { location, label, depth }: Place| {
            let path = real_path(&Url::parse(&location.uri).ok()?)?;
            let path = match roots.as_slice() {
                [root] => path.strip_prefix(root).unwrap_or(&path),
                _ => &path,
            };
            let indent = "  ".repeat(depth as usize - 1);
            Some(format!("{indent}{}:{}: {label}", path.display(), location.range.start.line + 1))
        };
        Self { reach, title, lines: items.into_iter().filter_map(line).collect() }
    }

    /// `folder` is where to keep the document, if the editor can be asked to open one.
    pub(crate) async fn show(mut self, editor: Editor, folder: Option<PathBuf>) {
        if let Some(folder) = folder.filter(|_| !self.lines.is_empty())
            && self.open(&editor, folder).await == Some(true)
        {
            return;
        }
        if self.lines.len() > MAX_MESSAGE_LINES {
            let more = self.lines.split_off(MAX_MESSAGE_LINES).len();
            let noun = self.reach.noun();
            self.lines.push(format!("and {more} more: `cowrite graph {noun} NAME` lists them"));
        }
        let message = [vec![self.title], self.lines].concat().join("\n");
        editor.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::INFO, message }).await;
    }

    async fn open(&self, editor: &Editor, folder: PathBuf) -> Option<bool> {
        let (noun, text) =
            (self.reach.noun(), format!("{}\n\n{}\n", self.title, self.lines.join("\n")));
        let stored = spawn_blocking(move || store(&folder, noun, &text)).await.ok()?;
        let path =
            stored.inspect_err(|error| tracing::warn!("cannot store a list: {error}")).ok()?;
        let uri = Url::from_file_path(path).ok()?;
        let params =
            ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        Some(editor.request::<ShowDocument>(params).await.ok()?.success)
    }
}

/// The file is named for its text, so a buffer that is still open never shows an older list.
fn store(folder: &Path, noun: &str, text: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)?.flatten() {
        let modified = entry.metadata().and_then(|it| it.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            // Another server may have been quicker.
            _ = fs::remove_file(entry.path());
        }
    }
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let path = folder.join(format!("{noun}-{:08x}.txt", hasher.finish() as u32));
    if fs::read_to_string(&path).ok().as_deref() != Some(text) {
        fs::write(&path, text)?;
    }
    Ok(path)
}
