//! Changes to the user's settings file that keep its comments, order and layout.
//!
//! The file is replaced whole or not at all, and never by one that would fail to load, unless that
//! is a step in mending it. If it is a symlink, as in a repository of dotfiles, the link stays and
//! its target changes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::layer::Layer;
use crate::{ConfigError, Dirs};

const MOST_LINKS: usize = 40;

/// A list of changes, made in order to whatever the file holds when they are saved.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    changes: Vec<(Vec<String>, Json)>,
}

impl Edit {
    /// Replaces what is at `keys`, and makes the tables above it. An object becomes a table.
    #[must_use]
    pub fn set(mut self, keys: &[&str], value: impl Into<Json>) -> Self {
        self.changes.push((keys.iter().map(|&key| key.into()).collect(), value.into()));
        self
    }

    /// Removes a value or a table, if it is there, with the comments that belong to it.
    #[must_use]
    pub fn remove(self, keys: &[&str]) -> Self {
        self.set(keys, Json::Null)
    }

    /// The changes alone, for a user to paste. It shows nothing of their file, which may hold a key.
    pub fn snippet(&self) -> String {
        self.applied_to(DocumentMut::new())
    }

    /// Says whether the file changed.
    pub fn save(&self, dirs: &Dirs) -> Result<bool, ConfigError> {
        let path = dirs.config_file();
        let unwritable = |cause| ConfigError::Unwritable { path: path.clone(), cause };
        let _lock = lock(&dirs.data()).map_err(unwritable)?;
        let layer = Layer::read(&path)?;
        let old = layer.as_ref().map_or("", Layer::text);
        let mut new = self.applied_to(layer.as_ref().map(Layer::editable).unwrap_or_default());
        if old.contains("\r\n") {
            new = new.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if new == old {
            return Ok(false);
        }
        Layer::parse(&path, new.clone())?.check_against(layer.as_ref())?;
        replace_file(&path, &new).map_err(unwritable)?;
        Ok(true)
    }

    pub(crate) fn applied_to(&self, mut document: DocumentMut) -> String {
        // In a file of comments alone they count as its end, and would follow what is added.
        let mut heading = String::new();
        if document.is_empty() {
            heading = document.trailing().as_str().unwrap_or_default().to_owned();
            document.set_trailing("");
        }
        for (keys, value) in &self.changes {
            change(document.as_table_mut(), keys, value);
        }
        let body = document.to_string();
        let is_open = !heading.is_empty() && !heading.ends_with('\n') && !body.is_empty();
        format!("{heading}{}{body}", if is_open { "\n" } else { "" })
    }
}

fn change(table: &mut dyn TableLike, keys: &[String], value: &Json) {
    let Some((key, below)) = keys.split_first() else { return };
    if !below.is_empty() {
        if !value.is_null() && !table.get(key).is_some_and(Item::is_table_like) {
            let mut parent = Table::new();
            parent.set_implicit(true);
            table.insert(key, Item::Table(parent));
        }
        if let Some(parent) = table.get_mut(key).and_then(Item::as_table_like_mut) {
            change(parent, below, value);
        }
        return;
    }
    match (table.get_mut(key), toml_value(value)) {
        (_, None) => drop(table.remove(key)),
        (Some(Item::Value(old)), Some(mut new)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        // Key by key, so that the table keeps its place and its comments.
        (Some(Item::Table(old)), Some(Value::InlineTable(new))) => {
            old.retain(|key, _| new.contains_key(key));
            for (key, value) in value.as_object().into_iter().flatten() {
                change(old, std::slice::from_ref(key), value);
            }
        }
        (_, Some(Value::InlineTable(new))) => drop(table.insert(key, new.into_table().into())),
        (_, Some(new)) => drop(table.insert(key, new.into())),
    }
}

/// `None` for null, which TOML lacks.
fn toml_value(value: &Json) -> Option<Value> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map(Value::from).or_else(|| number.as_f64().map(Value::from))?
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::Array(items.iter().filter_map(toml_value).collect()),
        Json::Object(entries) => {
            let entries = entries.iter().filter_map(|(key, it)| Some((key, toml_value(it)?)));
            Value::InlineTable(entries.collect())
        }
    })
}

fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("config.lock"))?;
    lock.lock()?;
    Ok(lock)
}

/// Unlike `canonicalize`, this follows a link whose target is yet to be made.
fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symlinks form a loop"))
}

/// Makes a file that does not exist yet, and leaves none if it cannot be written in full.
pub fn create_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(content.as_ref());
    written.inspect_err(|_| drop(fs::remove_file(path)))
}

/// Writes a user's file whole or not at all, through its symlinks, and keeping its mode.
pub fn replace_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let target = target_of(path)?;
    let permissions = fs::metadata(&target).ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    fs::create_dir_all(target.parent().unwrap_or(&target))?;
    let temporary = target.with_added_extension("cowrite-new");
    let written = File::create(&temporary).and_then(|mut file| {
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(content.as_ref())?;
        file.sync_all()?;
        fs::rename(&temporary, &target)
    });
    written.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn saved(old: &str, edit: &Edit) -> (Result<bool, ConfigError>, String) {
        let home = tempfile::tempdir().expect("a temporary folder");
        let dirs = Dirs::under(home.path());
        fs::write(dirs.config_file(), old).expect("a writable folder");
        (edit.save(&dirs), fs::read_to_string(dirs.config_file()).expect("the file"))
    }

    #[test]
    fn only_what_is_named_changes() {
        let model = Edit::default().set(&["model"], "b/2");
        let models = Edit::default().set(&["providers", "a.b", "models"], ["m"]);
        let table = Edit::default().set(&["providers", "a"], json!({"context_window": 9}));
        let removal = Edit::default().remove(&["providers", "a"]).remove(&["no", "such"]);
        for (old, edit, new) in [
            ("# Mine\nmodel  = 'a/1' # why\n", &model, "# Mine\nmodel  = \"b/2\" # why\n"),
            ("# Mine", &model, "# Mine\nmodel = \"b/2\"\n"),
            ("# Mine\r\nmode = 'ask'\r\n", &model, "# Mine\r\nmode = 'ask'\r\nmodel = \"b/2\"\r\n"),
            (
                "[lsp] # off\nhover = false\n",
                &model,
                "model = \"b/2\"\n[lsp] # off\nhover = false\n",
            ),
            ("", &models, "[providers.\"a.b\"]\nmodels = [\"m\"]\n"),
            ("", &table, "[providers.a]\ncontext_window = 9\n"),
            (
                "# A\n[providers.a]\nmodels = []\ncontext_window = 1 # small\n",
                &table,
                "# A\n[providers.a]\ncontext_window = 9 # small\n",
            ),
            (
                "mode = 'ask' # x\n\n# A\n[providers.a]\nmodels = []\n",
                &removal,
                "mode = 'ask' # x\n",
            ),
        ] {
            let (changed, text) = saved(old, edit);
            assert_eq!((changed.unwrap(), text.as_str()), (true, new));
            assert!(!saved(new, edit).0.unwrap(), "a second edit changed {new}");
        }
    }

    #[test]
    fn inline_and_dotted_tables_take_new_keys() {
        let edit = Edit::default().set(&["providers", "b", "models"], ["m"]);
        for old in ["providers = { a = { models = [] } }", "providers.a.models = []"] {
            let layer = Layer::parse("x".as_ref(), saved(old, &edit).1).unwrap();
            let providers = layer.settings().unwrap().providers;
            assert_eq!((providers.len(), providers["b"].models.len()), (2, 1));
        }
    }

    #[test]
    fn a_file_that_would_not_load_is_never_written() {
        for (old, id) in [("model = ", "a/1"), ("model = 'a/1'", "no-slash")] {
            let (outcome, text) = saved(old, &Edit::default().set(&["model"], id));
            assert!(matches!(outcome, Err(ConfigError::Invalid { line: 1, .. })));
            assert_eq!(text, old);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_symlink_and_the_files_mode_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let home = tempfile::tempdir().unwrap();
        let (dirs, target) = (Dirs::under(home.path()), home.path().join("dotfiles/cowrite.toml"));
        let save = |id| Edit::default().set(&["model"], id).save(&dirs);
        let set_mode = |mode| fs::set_permissions(&target, fs::Permissions::from_mode(mode));
        symlink("dotfiles/cowrite.toml", dirs.config_file()).unwrap();
        save("a/1").unwrap();
        set_mode(0o600).unwrap();
        save("a/2").unwrap();
        assert!(dirs.config_file().is_symlink());
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);

        set_mode(0o400).unwrap();
        assert!(save("a/3").unwrap_err().to_string().contains("it is read-only"));
        assert_eq!(fs::read_to_string(target).unwrap(), "model = \"a/2\"\n");
    }
}
