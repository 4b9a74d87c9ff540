//! The agent's end of the link.
//!
//! A server that keeps us waiting is passed over until it answers the very question that it was
//! slow on, so it costs one timeout however long it stays frozen.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use cowrite_protocol::link::{EditorIdentity, Greeting, OpenBuffer, Reply, Request, VERSION};
use futures::future::join_all;
use tokio::sync::OnceCell;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::ancestry::{self, Process};
use super::choice::Origin;
use super::{Connection, socket, with_lf};
use crate::{blocking, locked};

/// A greeting takes no work, so a server that is late with it is frozen.
const GREETING_TIMEOUT: Duration = Duration::from_millis(500);
/// A reply may wait for the disk or for the editor. The server gives up on the editor sooner.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// An editor's text for one file, at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// With symlinks resolved.
    pub path: PathBuf,
    /// With the buffer's own line ends.
    pub text: String,
    /// The text that the buffer last shared with the disk, if the disk has changed since.
    pub base: Option<String>,
    pub(super) address: PathBuf,
    revision: u64,
}

/// The unsaved buffers under some roots, sorted by path.
#[derive(Clone, Debug, Default)]
pub struct Buffers {
    pub unsaved: Vec<Buffer>,
    /// Files on which editors disagree, when ours can't be told.
    pub ambiguous: Vec<PathBuf>,
    /// Whether an editor has any of the roots open.
    pub linked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// No language server that answers covers the file.
    NoEditor,
    /// The disk has the latest text.
    Saved,
    /// The disk has the latest text, and the editor has yet to load it.
    Lagging(Buffer),
    Unsaved(Buffer),
    /// Editors disagree, and ours can't be told.
    Ambiguous,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// Nothing was written. Look the buffer up again.
    #[error("the buffer changed before the edit reached it")]
    Moved,
    /// Nothing was written.
    #[error("the editor did not take the edit: {0}")]
    Refused(String),
    /// The edit may yet land, so it must not be made again, here or on the disk.
    #[error("the editor did not confirm the edit in time; read the file to see whether it has it")]
    Unknown,
}

pub struct Link {
    folder: PathBuf,
    client_name: Option<String>,
    ancestors: OnceCell<Vec<Process>>,
    peers: Mutex<HashMap<PathBuf, Peer>>,
}

/// What is remembered of a server between questions.
#[derive(Default)]
struct Peer {
    /// Kept so that another editor does not stand in for ours while its server is frozen.
    editor: Option<EditorIdentity>,
    /// The exchange that timed out.
    overdue: Option<AbortHandle>,
}

struct Answer {
    address: PathBuf,
    greeting: Greeting,
    buffers: Vec<OpenBuffer>,
}

impl Link {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `client_name` is the ACP client's. With none, the agent has no editor, and uses any.
    pub fn new(folder: PathBuf, client_name: Option<String>) -> Self {
        Self { folder, client_name, ancestors: OnceCell::new(), peers: Mutex::default() }
    }

    /// False in a terminal, where nobody expects an editor to be linked.
    pub(crate) fn expects_editor(&self) -> bool {
        self.client_name.is_some()
    }

    /// Every buffer under these real paths that differs from the disk, or has no file.
    pub async fn unsaved(&self, roots: &[PathBuf]) -> Buffers {
        let answers = self.ask(roots).await;
        let linked =
            answers.iter().any(|it| !it.buffers.is_empty() || overlaps(&it.greeting, roots));
        let mut found = Buffers { linked, ..Buffers::default() };
        let open = answers.iter().flat_map(|it| &it.buffers).filter(|it| it.unsaved.is_some());
        for path in open.map(|it| &it.path).collect::<BTreeSet<_>>() {
            match reconcile(&answers, path) {
                Lookup::Unsaved(buffer) => found.unsaved.push(buffer),
                Lookup::Ambiguous => found.ambiguous.push(path.clone()),
                Lookup::NoEditor | Lookup::Saved | Lookup::Lagging(_) => {}
            }
        }
        found
    }

    pub async fn buffer(&self, real_path: &Path) -> Lookup {
        reconcile(&self.ask(&[real_path.to_owned()]).await, real_path)
    }

    /// Turns `buffer` into `text` with one minimal edit. The buffer keeps its line ends.
    pub async fn edit(&self, buffer: &Buffer, text: &str) -> Result<(), EditError> {
        let Buffer { path, address, revision, .. } = buffer;
        let connection = match self.greet(address).await {
            Ok((connection, _)) => connection,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                return Err(EditError::Refused(
                    "its Cowrite language server is not answering".into(),
                ));
            }
            // The server is gone, and a successor may have the buffer.
            Err(_) => return Err(EditError::Moved),
        };
        let request = Request::Edit { path: path.clone(), revision: *revision, text: text.into() };
        match self.request(address, connection, request).await {
            Ok(Reply::Applied) => Ok(()),
            Ok(Reply::Moved) => Err(EditError::Moved),
            Ok(Reply::Refused { reason }) => Err(EditError::Refused(reason)),
            Ok(_) | Err(_) => Err(EditError::Unknown),
        }
    }

    /// The servers that are likeliest to be our editor's, each ready for a request.
    pub(super) async fn likeliest(
        &self,
        roots: &[PathBuf],
    ) -> Vec<(PathBuf, Connection, Greeting)> {
        let addresses = self.addresses().await;
        if addresses.is_empty() {
            return Vec::new();
        }
        let ancestors = self.ancestors.get_or_init(|| blocking(ancestry::ancestors)).await;
        let origin = Origin { ancestors, client_name: self.client_name.as_deref() };
        let greeted = join_all(addresses.iter().map(|address| self.greet(address))).await;
        // With no editor of our own, the nearest one counts only if it has the project open.
        let concerned = |it: &Greeting| self.client_name.is_some() || overlaps(it, roots);
        let frozen = self
            .peers()
            .values()
            .filter(|peer| peer.is_frozen())
            .filter_map(|peer| origin.rank(peer.editor.as_ref()?))
            .max();
        let ranked: Vec<_> = (addresses.into_iter().zip(greeted))
            .filter_map(|(address, greeted)| {
                let (connection, greeting) = greeted.ok().filter(|(_, it)| concerned(it))?;
                Some((origin.rank(&greeting.editor)?, address, connection, greeting))
            })
            .collect();
        let best = ranked.iter().map(|it| it.0).max().max(frozen);
        let chosen = ranked.into_iter().filter(|it| Some(it.0) == best);
        chosen.map(|(_, address, connection, greeting)| (address, connection, greeting)).collect()
    }

    async fn ask(&self, roots: &[PathBuf]) -> Vec<Answer> {
        let servers = self.likeliest(roots).await.into_iter();
        let answers = servers.map(|(address, connection, greeting)| async move {
            let request = Request::Buffers { roots: roots.to_vec() };
            match self.request(&address, connection, request).await {
                Ok(Reply::Buffers { buffers }) => Some(Answer { address, greeting, buffers }),
                _ => None,
            }
        });
        join_all(answers).await.into_iter().flatten().collect()
    }

    async fn addresses(&self) -> Vec<PathBuf> {
        let folder = self.folder.clone();
        let mut addresses =
            blocking(move || socket::addresses(&folder)).await.unwrap_or_else(|error| {
                if error.kind() != io::ErrorKind::NotFound {
                    tracing::warn!("unsaved buffers are out of reach: {error}");
                }
                Vec::new()
            });
        addresses.sort();
        self.peers().retain(|address, _| addresses.contains(address));
        addresses
    }

    pub(super) async fn greet(&self, address: &Path) -> io::Result<(Connection, Greeting)> {
        if self.peers().get(address).is_some_and(Peer::is_frozen) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let target = address.to_owned();
        let exchange = async move {
            let mut connection = socket::connect(&target).await?;
            let greeting: Greeting = connection.receive().await?;
            Ok((connection, greeting))
        };
        let (connection, greeting) = self.within(GREETING_TIMEOUT, address, exchange).await?;
        if greeting.version != VERSION {
            tracing::warn!("restart the editor: its language server is another version of Cowrite");
            return Err(io::ErrorKind::Unsupported.into());
        }
        self.peers().entry(address.to_owned()).or_default().editor = Some(greeting.editor.clone());
        Ok((connection, greeting))
    }

    pub(super) async fn request(
        &self,
        address: &Path,
        mut connection: Connection,
        request: Request,
    ) -> io::Result<Reply> {
        let exchange = async move {
            connection.send(&request).await?;
            connection.receive().await
        };
        self.within(REPLY_TIMEOUT, address, exchange).await
    }

    /// Waits for `exchange`. One that takes too long goes on, and its end shows that the server is back.
    async fn within<T: Send + 'static>(
        &self,
        limit: Duration,
        address: &Path,
        exchange: impl Future<Output = io::Result<T>> + Send + 'static,
    ) -> io::Result<T> {
        let mut task = tokio::spawn(exchange);
        if let Ok(outcome) = timeout(limit, &mut task).await {
            return outcome?;
        }
        tracing::warn!("the language server at {} is not answering", address.display());
        self.peers().entry(address.to_owned()).or_default().overdue = Some(task.abort_handle());
        Err(io::ErrorKind::TimedOut.into())
    }

    fn peers(&self) -> MutexGuard<'_, HashMap<PathBuf, Peer>> {
        locked(&self.peers)
    }
}

impl Peer {
    fn is_frozen(&self) -> bool {
        self.overdue.as_ref().is_some_and(|it| !it.is_finished())
    }
}

impl Answer {
    fn open(&self, path: &Path) -> Option<&OpenBuffer> {
        self.buffers.iter().find(|it| it.path == path)
    }

    fn buffer(&self, open: &OpenBuffer, text: &str) -> Buffer {
        let (path, base, address) = (open.path.clone(), open.base.clone(), self.address.clone());
        Buffer { path, text: text.into(), base, address, revision: open.revision }
    }

    fn covers(&self, path: &Path) -> bool {
        self.open(path).is_some() || self.greeting.roots.iter().any(|root| path.starts_with(root))
    }
}

pub(super) fn overlaps(server: &Greeting, roots: &[PathBuf]) -> bool {
    server
        .roots
        .iter()
        .any(|open| roots.iter().any(|it| it.starts_with(open) || open.starts_with(it)))
}

/// What servers of equal rank, taken together, say of one file.
fn reconcile(answers: &[Answer], path: &Path) -> Lookup {
    let covering = || answers.iter().filter(|it| it.covers(path));
    let open = || covering().filter_map(|answer| Some((answer, answer.open(path)?)));
    let unsaved = open().find_map(|(answer, it)| Some((answer, it, it.unsaved.as_ref()?)));
    let Some((holder, held, text)) = unsaved else {
        return match open().find_map(|(answer, it)| Some(answer.buffer(it, it.base.as_ref()?))) {
            Some(buffer) => Lookup::Lagging(buffer),
            None if covering().next().is_some() => Lookup::Saved,
            None => Lookup::NoEditor,
        };
    };
    let editor = &holder.greeting.editor;
    let agrees = |other: &Answer| match other.open(path) {
        Some(open) => open.unsaved.as_ref().is_some_and(|it| with_lf(it) == with_lf(text)),
        // One editor may run a server for each folder, and tell only one of them about a file.
        None => editor.confirmed && other.greeting.editor == *editor,
    };
    if covering().all(agrees) {
        Lookup::Unsaved(holder.buffer(held, text))
    } else {
        Lookup::Ambiguous
    }
}
