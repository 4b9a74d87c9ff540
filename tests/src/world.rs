//! Everything that one test may touch: a project, a home folder and a model server.
//!
//! A process started from a [`World`] inherits `PATH` and nothing else, so no key, proxy or
//! setting of the developer's can reach it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::acp::{Editor, Profile};
use crate::model::ModelServer;

/// Windows cannot start a shell or open a socket without the last three.
const INHERITED: [&str; 4] = ["PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT"];

/// An empty project whose settings name a scripted model server. Dropping it removes both.
pub struct World {
    pub model: ModelServer,
    root: PathBuf,
    variables: BTreeMap<String, OsString>,
    wrapper: Vec<OsString>,
    _folder: TempDir,
}

impl World {
    pub fn new() -> World {
        // The name is short because the paths of Unix sockets below it must be.
        let folder = tempfile::Builder::new().prefix("cw").tempdir().expect("a temporary folder");
        let root = folder.path().to_owned();
        #[cfg(unix)]
        let root = root.canonicalize().expect("the temporary folder exists");

        let model = ModelServer::start();
        let (variables, wrapper) = Default::default();
        let world = World { model, root, variables, wrapper, _folder: folder };
        for folder in [world.project(), world.home(), world.cowrite_home()] {
            fs::create_dir(folder).expect("the temporary folder is writable");
        }
        world.configure("");
        world
    }

    /// Adds files to the project.
    pub fn with_files<'a>(self, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> World {
        for (path, text) in files {
            self.write(path, text);
        }
        self
    }

    /// Sets a variable for every process started from now on.
    pub fn with_env(mut self, name: &str, value: impl Into<OsString>) -> World {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    /// From now on, starts the binary as the last argument of this command.
    pub(crate) fn wrap_in(&mut self, words: Vec<OsString>) {
        self.wrapper = words;
    }

    /// Makes the user's settings `toml` plus the model server's providers. Unless `toml` speaks of
    /// `retry`, nothing is retried, so that one scripted failure fails the turn.
    pub fn configure(&self, toml: &str) {
        // Top-level keys must come before the first table of either text.
        let providers = self.model.config_toml();
        let (our_keys, our_tables) = split_at_first_table(&providers);
        let (keys, tables) = split_at_first_table(toml);
        let retry = if toml.contains("retry") { "" } else { "retry.attempts = 1" };
        self.replace_config(&[our_keys, retry, keys, our_tables, tables].join("\n"));
    }

    /// Makes the user's settings exactly `toml`.
    pub fn replace_config(&self, toml: &str) {
        self.write(self.cowrite_home().join("config.toml"), toml);
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn cowrite_home(&self) -> PathBuf {
        self.root.join("cowrite")
    }

    /// A path relative to the project. `../name` is outside the project but inside the world.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match path.strip_prefix("..") {
            Ok(outside) => self.root.join(outside),
            Err(_) => self.project().join(path),
        }
    }

    /// The `file:` URI of a path relative to the project.
    pub fn uri(&self, path: impl AsRef<Path>) -> String {
        url::Url::from_file_path(self.path(path)).expect("an absolute path").into()
    }

    /// Writes to the disk, behind any editor's back, and makes missing folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a file has a folder"))
            .and_then(|()| fs::write(&path, content))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8(self.read_bytes(path)).expect("the file is UTF-8")
    }

    #[track_caller]
    pub fn read_bytes(&self, path: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(path);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    /// Any program, set up to run in the project with this world's environment.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.project())
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .env("HOME", self.home())
            .env("USERPROFILE", self.home())
            .env("COWRITE_HOME", self.cowrite_home())
            .env("TZ", "UTC0")
            // The AWS credential chain would otherwise end at the cloud's metadata address.
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .envs(&self.variables);
        command
    }

    /// The binary under test, as a [`World::command`].
    pub fn cowrite(&self) -> Command {
        let Some((program, arguments)) = self.wrapper.split_first() else {
            return self.command(binary());
        };
        let mut command = self.command(program);
        command.args(arguments).arg(binary());
        command
    }

    /// Starts `cowrite acp` in a fake editor, and completes that editor's handshake.
    #[track_caller]
    pub fn editor(&self, profile: Profile) -> Editor<'_> {
        let editor = Editor::spawn(self, profile);
        editor.handshake();
        editor
    }

    /// As [`World::editor`], with `cowrite lsp` over the same buffers. The test is the parent of both.
    #[track_caller]
    pub fn linked_editor(&self, profile: Profile) -> Editor<'_> {
        let editor = self.editor(profile);
        editor.restart_lsp();
        editor
    }

    /// As [`World::linked_editor`], under a parent process that no other editor shares.
    #[cfg(unix)]
    #[track_caller]
    pub fn separate_editor(&self, profile: Profile) -> Editor<'_> {
        let editor = Editor::spawn_separate(self, profile);
        editor.handshake();
        editor.restart_lsp();
        editor
    }
}

impl Default for World {
    fn default() -> World {
        World::new()
    }
}

/// The binary under test: `COWRITE_BIN`, or the one built with the same profile as the tests.
pub fn binary() -> PathBuf {
    let binary = env::var_os("COWRITE_BIN").map(PathBuf::from).unwrap_or_else(|| {
        let mut path = env::current_exe().expect("the test executable has a path");
        path.pop();
        if path.ends_with("deps") {
            path.pop();
        }
        path.join("cowrite").with_extension(env::consts::EXE_EXTENSION)
    });
    assert!(binary.is_file(), "{} is missing: run `cargo build --workspace`", binary.display());
    std::path::absolute(binary).expect("the current folder exists")
}

fn split_at_first_table(toml: &str) -> (&str, &str) {
    let keys = toml.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with('['));
    toml.split_at(keys.map(str::len).sum())
}
