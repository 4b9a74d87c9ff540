//! Which parts of a repository a command may write: all that a commit needs, and nothing that
//! tells the user's own git, outside the sandbox, which programs to run.
//!
//! The files are read directly, since running git here would obey them.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Layout, resolve};

/// How deep submodules and included files are followed.
const DEPTH: u8 = 8;

pub(super) fn protect(root: &Path, layout: &mut Layout) {
    let own = root.join(".git");
    if !own.join("HEAD").exists() {
        // A worktree's pointer must not be redirected, nor a new repository planted.
        layout.read_only.push(resolve(&own));
    }
    let is_broad = |top: &Path| {
        top.parent().is_none() || layout.home.as_ref().is_some_and(|home| home.starts_with(top))
    };
    let mut tops = root.ancestors().take_while(|top| *top == root || !is_broad(top));
    let Some((top, folder)) = tops.find_map(|top| Some((top, git_folder(top)?))) else { return };
    let common = pointer(&folder.join("commondir"), "").unwrap_or_else(|| folder.clone());
    // For a worktree, a submodule or a package of a larger repository, commits go outside the root.
    if !common.starts_with(root) && common.join("objects").is_dir() && points_back(&folder, top) {
        layout.writable.push(common.clone());
    }
    protect_repository(&common, top, layout, DEPTH);
}

/// Whether the index has an entry that ends in this file's name.
#[cfg(target_os = "linux")]
pub(super) fn may_track(file: &Path) -> bool {
    let index = file
        .ancestors()
        .skip(1)
        .find_map(git_folder)
        .and_then(|folder| read(&folder.join("index")));
    let name = file.file_name().unwrap_or_default().display();
    index.is_some_and(|index| index.contains(&format!("{name}\0")))
}

fn git_folder(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    Some(pointer(&entry, "gitdir:").unwrap_or_else(|| resolve(&entry)))
        .filter(|folder| folder.join("HEAD").exists())
}

/// A `.git` file can name any repository, so that repository has to agree.
fn points_back(folder: &Path, top: &Path) -> bool {
    folder == top.join(".git")
        || pointer(&folder.join("gitdir"), "").is_some_and(|back| back == top.join(".git"))
        || checkout_of(folder).is_some_and(|checkout| checkout == top)
}

fn checkout_of(folder: &Path) -> Option<PathBuf> {
    values(&folder.join("config"), "core", "worktree").pop().map(|path| resolve(&folder.join(path)))
}

fn protect_repository(folder: &Path, top: &Path, layout: &mut Layout, depth: u8) {
    layout.read_only.extend(["hooks", "commondir"].map(|name| resolve(&folder.join(name))));
    for name in ["config", "config.worktree"] {
        protect_config(&folder.join(name), top, layout, DEPTH);
    }
    for worktree in subfolders(&folder.join("worktrees")) {
        layout.read_only.push(worktree.join("commondir"));
        layout
            .read_only
            .extend(pointer(&worktree.join("gitdir"), "").filter(|back| back.is_file()));
        protect_config(&worktree.join("config.worktree"), top, layout, DEPTH);
        protect_modules(&worktree.join("modules"), layout, depth);
    }
    protect_modules(&folder.join("modules"), layout, depth);
}

/// A submodule's name can have slashes, so its repository can lie some folders down.
fn protect_modules(modules: &Path, layout: &mut Layout, depth: u8) {
    let Some(depth) = depth.checked_sub(1) else { return };
    for folder in subfolders(modules) {
        if folder.join("config").is_file() {
            let checkout = checkout_of(&folder).unwrap_or_else(|| folder.clone());
            layout.read_only.extend(Some(checkout.join(".git")).filter(|file| file.is_file()));
            protect_repository(&folder, &checkout, layout, depth);
        } else {
            protect_modules(&folder, layout, depth);
        }
    }
}

fn protect_config(file: &Path, top: &Path, layout: &mut Layout, depth: u8) {
    layout.read_only.push(resolve(file));
    let hooks =
        values(file, "core", "hookspath").into_iter().map(|hooks| resolve(&top.join(hooks)));
    // Husky's hooks, in `.husky/_`, run the scripts in the folder above.
    let hooks = hooks.map(|hooks| {
        hooks.parent().filter(|_| hooks.ends_with(".husky/_")).unwrap_or(&hooks).to_owned()
    });
    layout.read_only.extend(hooks.filter(|hooks| hooks != top));
    let Some(depth) = depth.checked_sub(1) else { return };
    for included in
        values(file, "include", "path").into_iter().filter(|path| !path.starts_with('~'))
    {
        protect_config(&file.with_file_name("").join(included), top, layout, depth);
    }
}

/// The values of a key, in the sections whose name starts with `section`.
fn values(file: &Path, section: &str, key: &str) -> Vec<String> {
    let mut is_inside = false;
    let mut found = Vec::new();
    for line in read(file).unwrap_or_default().lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            is_inside = header.to_ascii_lowercase().starts_with(section);
        } else if let Some((name, value)) = line.split_once('=')
            && is_inside
            && name.trim().eq_ignore_ascii_case(key)
        {
            found.push(value.trim().trim_matches('"').to_owned());
        }
    }
    found
}

/// The path that a one-line file names, from that file's folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(resolve(&file.parent()?.join(read(file)?.strip_prefix(prefix)?.trim())))
}

/// Opening a named pipe would never return.
fn read(file: &Path) -> Option<String> {
    file.is_file().then(|| Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned()))?
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}
