//! What a feature sees: the graph and the editor's state, as they were when its request arrived.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use cowrite_graph::{self as graph, Definition, Graph};
use lsp_types::{Location, Range, TextDocumentPositionParams, Url};
use ropey::Rope;

use crate::documents::Documents;
use crate::encoding::Encoding;
use crate::folders::{Folders, real_path};

/// All that the editor has told us. Cheap to clone; the main loop copies on write.
#[derive(Clone, Default)]
pub(crate) struct EditorState {
    pub(crate) encoding: Encoding,
    pub(crate) documents: Arc<Documents>,
    pub(crate) folders: Arc<Folders>,
}

impl EditorState {
    /// The editor's name for the file at the real `path`.
    pub(crate) fn uri(&self, path: &Path) -> Option<Url> {
        let open = self.documents.at(path).map(|document| document.uri.clone());
        open.or_else(|| self.folders.uri(path))
    }
}

pub(crate) struct Snapshot<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) editor: EditorState,
    /// By path. The lenses of one file can name thousands of places, in far fewer files.
    uris: RefCell<HashMap<OsString, Rc<Url>>>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn new(graph: &'a Graph, editor: EditorState) -> Self {
        Self { graph, editor, uris: RefCell::default() }
    }

    /// The graph's name for the file at `uri`.
    pub(crate) fn path(&self, uri: &Url) -> Option<PathBuf> {
        match self.editor.documents.get(uri) {
            Some(document) => document.path.clone(),
            None => real_path(uri),
        }
    }

    /// The definitions that the name under the cursor declares or refers to.
    pub(crate) fn definitions_at(&self, cursor: &TextDocumentPositionParams) -> Vec<Definition> {
        let path = self.path(&cursor.text_document.uri).filter(|path| Graph::supports(path));
        let Some(path) = path else { return Vec::new() };
        let Some(text) = self.text(&path) else { return Vec::new() };
        let (line, column) = self.editor.encoding.line_and_byte(&text, cursor.position);
        self.graph.definitions_at(&path, line, column)
    }

    /// `location` in the editor's spelling and encoding.
    pub(crate) fn location(&self, location: &graph::Location) -> Option<Location> {
        let uri = Url::clone(&*self.uri(&location.path)?);
        Some(Location::new(uri, self.editor.encoding.range(&location.range)))
    }

    /// [`EditorState::uri`], worked out once for each file.
    pub(crate) fn uri(&self, path: &Path) -> Option<Rc<Url>> {
        let mut uris = self.uris.borrow_mut();
        if let Some(uri) = uris.get(path.as_os_str()) {
            return Some(uri.clone());
        }
        let uri = Rc::new(self.editor.uri(path)?);
        uris.insert(path.as_os_str().into(), uri.clone());
        Some(uri)
    }

    /// The whole of a definition, and its name, which the protocol wants inside the whole.
    pub(crate) fn ranges(&self, definition: &Definition) -> (Range, Range) {
        let [whole, name] = [&definition.extent, &definition.location.range]
            .map(|it| self.editor.encoding.range(it));
        (Range::new(whole.start.min(name.start), whole.end.max(name.end)), name)
    }

    fn text(&self, path: &Path) -> Option<Rope> {
        if let Some(document) = self.editor.documents.at(path) {
            return Some(document.text.clone());
        }
        let bytes = std::fs::read(path).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
    }
}
