//! Changes to a `skills` folder of Cowrite's own. Other programs' folders are only ever read.

use std::fs;
use std::path::{Path, PathBuf};

use crate::install::{Source, stage};
use crate::skill::is_name;
use crate::{Catalogue, Origin, SkillError};

/// Starts a skill in `home`, and gives its `SKILL.md`.
pub fn create(home: &Path, name: &str) -> Result<PathBuf, SkillError> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|one| one.is_ascii_lowercase() || one.is_ascii_digit())
    };
    if !is_name(name) || !name.split('-').all(is_word) {
        return Err(SkillError::Usage(format!(
            "`{name}` cannot name a skill. Use up to 64 small letters, digits and hyphens, as in \
             `release-notes`."
        )));
    }
    let (folder, file) = (home.join(name), home.join(name).join("SKILL.md"));
    if folder.symlink_metadata().is_ok() {
        return Err(SkillError::Usage(format!("{} exists. Pick another name.", folder.display())));
    }
    let text = format!(
        "---\nname: {name}\ndescription: Say what this does, and when to use it.\n---\n\n\
         Write the steps here. Put long references in files beside this one, and name them.\n"
    );
    (fs::create_dir_all(&folder).and_then(|()| fs::write(&file, text)))
        .map_err(SkillError::at(&file))?;
    Ok(file)
}

/// Copies into `home` the skills of a folder or a git URL: all, or `only` these. Gives them, with
/// their new folders, and the broken ones.
pub fn add(
    home: &Path,
    from: &str,
    only: &[String],
    replace: bool,
) -> Result<Catalogue, SkillError> {
    let source = Source::open(from)?;
    let mut found = Catalogue::default();
    found.scan(&source.root, Origin::User, Some(&source.root));
    let missing = only.iter().find(|name| found.get(name).is_none());
    if found.skills.is_empty() || missing.is_some() {
        let wanted = missing.map_or("usable SKILL.md".into(), |name| format!("skill `{name}`"));
        let names = found.skills.iter().map(|skill| format!("It has `{}`.", skill.name));
        let lines = [format!("`{from}` has no {wanted}.")].into_iter().chain(names);
        return Err(SkillError::Usage(lines.chain(found.problems).collect::<Vec<_>>().join("\n")));
    }
    found.skills.retain(|skill| only.is_empty() || only.contains(&skill.name));

    // Beside `home`, where no session takes a half-made copy for a skill.
    fs::create_dir_all(home).map_err(SkillError::at(home))?;
    let real = home.canonicalize().map_err(SkillError::at(home))?;
    let stage = stage(real.parent().unwrap_or(&real))?;
    let mut moves = Vec::new();
    for (index, skill) in found.skills.iter_mut().enumerate() {
        let target =
            installed(home, &skill.name).unwrap_or_else(|| home.join(skill.name.replace(':', "-")));
        if !replace && target.symlink_metadata().is_ok() {
            return Err(SkillError::Usage(format!(
                "Nothing was installed: {} exists. `--force` replaces it.",
                target.display()
            )));
        }
        let copy = stage.path().join(index.to_string());
        if let Some(folder) = skill.folder.replace(target.clone()) {
            source.copy(&folder, &copy)?;
            moves.push((copy, target));
        }
    }
    for (copy, target) in moves {
        let old = copy.with_extension("old");
        let had_one = fs::rename(&target, &old).is_ok();
        if let Err(cause) = fs::rename(&copy, &target) {
            if had_one {
                fs::rename(&old, &target).map_err(SkillError::at(&target))?;
            }
            return Err(SkillError::at(&target)(cause));
        }
    }
    Ok(found)
}

/// Deletes a skill's folder, or only the link if it is one. `None` if `home` has no such skill.
pub fn remove(home: &Path, name: &str) -> Result<Option<PathBuf>, SkillError> {
    let Some(folder) = installed(home, name) else { return Ok(None) };
    // Below a link lies someone else's folder.
    let mut above = folder.ancestors().skip(1).take_while(|above| *above != home);
    if let Some(link) = above.find(|above| above.is_symlink()) {
        return Err(SkillError::Usage(format!(
            "`{name}` lies behind the link {}. Delete that, or disable the skill.",
            link.display()
        )));
    }
    fs::remove_dir_all(&folder).map_err(SkillError::at(&folder))?;
    Ok(Some(folder))
}

/// The folder of the skill with this name, or of a broken one that is called so.
fn installed(home: &Path, name: &str) -> Option<PathBuf> {
    let mut found = Catalogue::default();
    found.scan(home, Origin::User, None);
    let by_name = found.get(name).and_then(|skill| skill.folder.clone());
    by_name.filter(|folder| folder != home).or_else(|| {
        let folder = home.join(name);
        let mut taken = found.skills.iter().filter_map(|skill| skill.folder.as_ref());
        let is_broken = is_name(name) && !taken.any(|other| other.starts_with(&folder));
        (is_broken && folder.symlink_metadata().is_ok()).then_some(folder)
    })
}
