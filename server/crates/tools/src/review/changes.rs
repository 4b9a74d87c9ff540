//! What git says has changed, for each kind of review. Names are relative to the repository's root.

use std::path::{Path, PathBuf};

use cowrite_agent::ToolError;
use cowrite_graph::Graph;
use cowrite_workspace::git::{self, GitError};

const USUAL_BASES: [&str; 6] =
    ["origin/HEAD", "main", "master", "origin/main", "origin/master", "trunk"];

pub(super) struct Scope {
    root: PathBuf,
    /// The id of the commit or tree to compare with.
    base: String,
    /// Whether the other side is the index, and not the working tree.
    is_staged: bool,
    /// Such as "staged changes".
    pub(super) description: String,
}

pub(super) struct Changed {
    pub(super) name: String,
    /// Differs only after a rename.
    pub(super) old_name: String,
    pub(super) status: &'static str,
    pub(super) is_tracked: bool,
}

impl Scope {
    pub(super) async fn named(word: &str, root: &Path) -> Result<Self, ToolError> {
        let is_staged = matches!(word, "staged" | "--staged" | "--cached");
        let (base, description) = if is_staged || matches!(word, "" | "uncommitted") {
            let base = match commit(root, "HEAD").await? {
                Some(head) => head,
                // Before the first commit, everything is new.
                None => git::run(root, &["hash-object", "-t", "tree", "--stdin"]).await?,
            };
            (base, format!("{} changes", if is_staged { "staged" } else { "uncommitted" }))
        } else {
            let (name, id) = base_named(word, root).await?;
            let fork = git::run(root, &["merge-base", &id, "HEAD"]).await.map_err(|_| {
                ToolError::new(format!(
                    "`{name}` shares no history with HEAD. If this clone is shallow, deepen it."
                ))
            })?;
            (fork, format!("changes since `{name}`"))
        };
        Ok(Self { root: root.into(), base: base.trim().into(), is_staged, description })
    }

    /// For the model to see more by.
    pub(super) fn command(&self) -> String {
        format!("git diff {}{}", if self.is_staged { "--cached " } else { "" }, self.base)
    }

    async fn run_diff(&self, options: &[&str], names: &[&str]) -> Result<String, GitError> {
        let side: &[&str] = if self.is_staged { &["--cached"] } else { &[] };
        let arguments =
            [&["diff", "-M"], side, options, &[self.base.as_str(), "--"], names].concat();
        git::run(&self.root, &arguments).await
    }

    /// Source first, so that it is data and prose that go without room.
    pub(super) async fn files(&self) -> Result<Vec<Changed>, GitError> {
        let listing = self.run_diff(&["--name-status", "-z"], &[]).await?;
        let (mut fields, mut files) = (listing.split_terminator('\0'), Vec::new());
        while let (Some(letter), Some(old_name)) = (fields.next(), fields.next()) {
            let (status, name) = match letter.chars().next() {
                Some('A') => ("new", old_name),
                Some('D') => ("deleted", old_name),
                Some('R') => ("renamed", fields.next().unwrap_or(old_name)),
                _ => ("modified", old_name),
            };
            files.push(Changed {
                name: name.into(),
                old_name: old_name.into(),
                status,
                is_tracked: true,
            });
        }
        if !self.is_staged {
            let others =
                git::run(&self.root, &["ls-files", "--others", "--exclude-standard", "-z"]).await?;
            files.extend(others.split_terminator('\0').map(|name| Changed {
                name: name.into(),
                old_name: name.into(),
                status: "new",
                is_tracked: false,
            }));
        }
        files.sort_by_key(|file| {
            let is_data = [".md", ".json", ".yaml", ".yml", ".toml"]
                .iter()
                .any(|end| file.name.ends_with(end));
            is_data || !Graph::supports(Path::new(&file.name))
        });
        Ok(files)
    }

    pub(super) async fn diff(&self, file: &Changed) -> Result<String, GitError> {
        self.run_diff(&["-U5"], &[file.old_name.as_str(), file.name.as_str()]).await
    }

    /// Only for a file that was there, and that the graph can read.
    pub(super) async fn text_before(&self, file: &Changed) -> Option<String> {
        if file.status == "new" || !Graph::supports(Path::new(&file.old_name)) {
            return None;
        }
        let object = format!("{}:{}", self.base, file.old_name);
        git::run(&self.root, &["cat-file", "blob", &object]).await.ok()
    }
}

async fn base_named<'a>(word: &'a str, root: &Path) -> Result<(&'a str, String), ToolError> {
    // This form can name a branch that is called `staged`, or by another of the command's words.
    if let Some(name) = word.strip_prefix("--base=") {
        return commit(root, name).await?.map(|id| (name, id)).ok_or_else(|| {
            ToolError::new(format!(
                "`{name}` is no branch or commit here. Fetch it, or name another."
            ))
        });
    }
    let usual: &[&str] = if word == "branch" { &USUAL_BASES } else { &[] };
    for &name in usual {
        if let Some(id) = commit(root, name).await? {
            return Ok((name, id));
        }
    }
    commit(root, word).await?.map(|id| (word, id)).ok_or_else(|| {
        ToolError::new(match word {
            "branch" => "Found no main branch. Name the base, as in `/review develop`.".into(),
            _ => format!(
                "`{word}` is no branch or commit here. Start with `uncommitted`, `staged`, `branch` \
                 or a base, and then say what to look for."
            ),
        })
    })
}

async fn commit(root: &Path, name: &str) -> Result<Option<String>, GitError> {
    let revision = format!("{name}^{{commit}}");
    match git::run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &revision]).await
    {
        Ok(id) => Ok(Some(id.trim().into())),
        Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
        Err(error) => Err(error),
    }
}
