//! `cowrite skill`

use std::io::{Write, stdout};

use cowrite_config::{Dirs, Edit, Settings};
use cowrite_skills::{Catalogue, Skill, SkillError, listing, manage};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite skill add ../team-skills")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the skills that a session here would have, and the broken ones
    #[command(after_help = "Example:\n  cowrite skill list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a skill's instructions, and name its files
    #[command(after_help = "Example:\n  cowrite skill show debugging")]
    Show {
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start a skill from a template
    #[command(after_help = "Example:\n  cowrite skill new release-notes --project")]
    New {
        name: String,
        #[command(flatten)]
        place: Place,
    },
    /// Copy the skills of a folder or a git repository, running nothing of it
    #[command(
        after_help = "Example:\n  cowrite skill add https://example.com/skills.git --only pdf"
    )]
    Add {
        /// A folder or a git URL
        source: String,
        /// Take this skill alone; may be repeated
        #[arg(long, value_name = "NAME")]
        only: Vec<String>,
        /// Replace skills of the same names
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        place: Place,
    },
    /// Offer a disabled skill again
    #[command(after_help = "Example:\n  cowrite skill enable debugging")]
    Enable { name: String },
    /// Stop offering a skill, and keep its files
    #[command(after_help = "Example:\n  cowrite skill disable debugging")]
    Disable { name: String },
    /// Delete a skill that `new` or `add` made
    #[command(after_help = "Example:\n  cowrite skill remove release-notes")]
    Remove {
        name: String,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
struct Place {
    /// In the project's .cowrite/skills, not in your own folder
    #[arg(long)]
    project: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (dirs, root) = (Dirs::discover()?, super::project_root()?);
    let settings = Settings::load(&dirs, Some(&root))?;
    let catalogue =
        Catalogue::load(&dirs, &settings, &super::current_dir()?.canonicalize()?, &root);
    let home = |place: &Place| {
        (if place.project { root.join(".cowrite") } else { dirs.config() }).join("skills")
    };
    let find = |name: &str| {
        catalogue.get(name).ok_or_else(|| {
            // It may be one of the broken ones.
            super::warn(&catalogue.problems);
            SkillError::Usage(format!(
                "There is no skill `{name}`. `cowrite skill list` names them all."
            ))
        })
    };
    let text = match &arguments.action {
        Action::List { json: true } => {
            let skills: Vec<_> = catalogue.skills.iter().map(summary).collect();
            format!("{:#}", json!({"skills": skills, "problems": catalogue.problems}))
        }
        Action::List { json: false } => table(&catalogue),
        Action::Show { name, json } => show(find(name)?, *json),
        Action::New { name, place } => {
            format!("Made {}. Now edit it.", manage::create(&home(place), name)?.display())
        }
        Action::Add { source, only, force, place } => {
            let added = manage::add(&home(place), source, only, *force)?;
            super::warn(&added.problems);
            let line = |skill: &Skill| format!("Added `{}`: {}", skill.name, whereabouts(skill));
            added.skills.iter().map(line).collect::<Vec<_>>().join("\n")
        }
        Action::Enable { name } => {
            if !settings.skills.disabled.contains(name) {
                find(name)?;
            }
            set_enabled(&dirs, name, true)?;
            if Settings::load(&dirs, Some(&root))?.skills.disabled.contains(name) {
                anyhow::bail!("The project disables `{name}`. Edit its .cowrite/config.toml.");
            }
            format!("`{name}` is enabled in new sessions.")
        }
        Action::Disable { name } => {
            set_enabled(&dirs, &find(name)?.name, false)?;
            format!("`{name}` is disabled in new sessions.")
        }
        Action::Remove { name, place } => match manage::remove(&home(place), name)? {
            Some(folder) => format!("Removed {}.", folder.display()),
            None => Err(SkillError::Usage(format!(
                "`{name}` ({}) is not in {}. `cowrite skill disable {name}` turns it off.",
                whereabouts(find(name)?),
                home(place).display()
            )))?,
        },
    };
    Ok(writeln!(stdout().lock(), "{text}")?)
}

fn set_enabled(dirs: &Dirs, name: &str, is_enabled: bool) -> anyhow::Result<()> {
    // Without the project's, which must not become the user's.
    let mut disabled = Settings::load(dirs, None)?.skills.disabled;
    disabled.retain(|other| other != name);
    disabled.extend((!is_enabled).then(|| name.to_owned()));
    let value = if disabled.is_empty() { Value::Null } else { disabled.into() };
    Edit::default().set(&["skills", "disabled"], value).save(dirs)?;
    Ok(())
}

fn table(catalogue: &Catalogue) -> String {
    super::warn(&catalogue.problems);
    let width = catalogue.skills.iter().map(|skill| skill.name.chars().count()).max().unwrap_or(0);
    let row = |skill: &Skill| {
        let state = if skill.is_enabled { skill.origin.id() } else { "disabled" };
        format!("{:width$}  {state:8}  {}", skill.name, listing::shortened(&skill.description, 70))
    };
    catalogue.skills.iter().map(row).collect::<Vec<_>>().join("\n")
}

fn show(skill: &Skill, as_json: bool) -> String {
    if as_json {
        let mut all = summary(skill);
        (all["body"], all["files"]) = (json!(skill.body), json!(skill.files()));
        return format!("{all:#}");
    }
    let files: String = skill.files().iter().map(|file| format!("\n  {file}")).collect();
    let Skill { name, description, body, .. } = skill;
    let text = format!("{name}: {description}\n{}{files}\n\n{body}", whereabouts(skill));
    // An escape sequence could hide instructions from whoever is vetting them.
    cowrite_secrets::harmless(&text).into_owned()
}

fn summary(skill: &Skill) -> Value {
    json!({
        "name": skill.name,
        "description": skill.description,
        "origin": skill.origin.id(),
        "folder": skill.folder.as_ref().map(|folder| folder.to_string_lossy()),
        "enabled": skill.is_enabled,
    })
}

fn whereabouts(skill: &Skill) -> String {
    skill.folder.as_ref().map_or("built in".into(), |folder| folder.display().to_string())
}
