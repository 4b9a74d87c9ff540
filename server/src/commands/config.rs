//! `cowrite config`
//!
//! It changes only the user's own file. `set`, `unset` and `path` work while a value in it is bad.

use std::io::{Write, stdout};

use cowrite_config::{
    Dirs, Force, HIDDEN, Origin, Setting, SettingKey, Settings, is_under, origins, redact,
};
use cowrite_protocol::records::{ConfigOutput, ConfigSource, ConfigState, ConfigValue, VERSION};
use cowrite_providers::Providers;
use cowrite_secrets::{harmless, remark};
use serde_json::Value;

const SET_EXAMPLES: &str = r#"Examples:
  cowrite config set mode accept-edits
  cowrite config set commands.allow '["cargo test", "make"]'"#;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite config list")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the settings, each with where it came from
    #[command(after_help = "Example:\n  cowrite config list --all")]
    List {
        /// Also list the defaults
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the value in force here, or a section's values
    #[command(after_help = "Example:\n  cowrite config get model")]
    Get {
        key: SettingKey,
        /// Print JSON, which also says where it came from
        #[arg(long)]
        json: bool,
    },
    /// Change a value in your own file, and keep its comments
    #[command(after_help = SET_EXAMPLES)]
    Set {
        key: SettingKey,
        /// Plain text, or TOML
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Remove a value or a section from your own file
    #[command(after_help = "Example:\n  cowrite config unset limits.steps")]
    Unset { key: SettingKey },
    /// Print where your settings file is, or would be
    #[command(after_help = "Example:\n  $EDITOR \"$(cowrite config path)\"")]
    Path {
        /// The project's file instead
        #[arg(long)]
        project: bool,
    },
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    match &arguments.action {
        Action::List { all, json } => {
            let mut output = gather(&dirs)?;
            output.settings.retain(|it| *all || it.source != ConfigSource::Default);
            if output.settings.is_empty() && !json {
                remark("Nothing is set. --all lists the defaults.");
            }
            print(&output, *json)
        }
        Action::Get { key, json } => get(&dirs, key, *json),
        Action::Set { key, value } => {
            report_change(&dirs, key.set(value, &dirs)?)?;
            // The change is made, whatever else is wrong with the settings.
            let settings = gather(&dirs).map(|output| output.settings).unwrap_or_default();
            let key = key.to_string();
            let same = || settings.iter().filter(|it| it.key == key);
            if same().any(|it| it.state == ConfigState::Overridden)
                && let Some(winner) = same().find(|it| it.state == ConfigState::InForce)
                && let Some(place) = &winner.place
            {
                super::warn(&[format!("Here {place} overrides it.")]);
            }
            Ok(())
        }
        Action::Unset { key } => report_change(&dirs, key.unset(&dirs)?),
        Action::Path { project } => {
            let root = project.then(super::project_root).transpose()?;
            let path = root.map_or(dirs.config_file(), |root| Settings::project_file(&root));
            Ok(writeln!(stdout(), "{}", path.display())?)
        }
    }
}

fn get(dirs: &Dirs, key: &SettingKey, as_json: bool) -> anyhow::Result<()> {
    key.check()?;
    let (mut output, key) = (gather(dirs)?, key.to_string());
    // A table of secrets is one hidden value, which also answers for each key in it.
    let is_wanted = |it: &ConfigValue| is_under(&it.key, &key) || is_under(&key, &it.key);
    output.settings.retain(|it| it.state == ConfigState::InForce && is_wanted(it));
    anyhow::ensure!(
        !output.settings.is_empty(),
        "`{key}` has no value here. `cowrite config set` gives it one."
    );
    if as_json || output.settings.iter().any(|it| !is_under(&key, &it.key)) {
        return print(&output, as_json);
    }
    super::warn(&output.warnings);
    let values: Option<Vec<Value>> = output.settings.into_iter().map(|it| it.value).collect();
    let text = match values.as_deref() {
        None => HIDDEN.into(),
        Some([Value::String(text)]) => text.clone(),
        Some([value]) => value.to_string(),
        // The user's list, and what the project adds to it.
        Some(lists) => lists
            .iter()
            .filter_map(Value::as_array)
            .flatten()
            .cloned()
            .collect::<Value>()
            .to_string(),
    };
    Ok(writeln!(stdout(), "{}", harmless(&redact::text(&text)))?)
}

fn gather(dirs: &Dirs) -> anyhow::Result<ConfigOutput> {
    let root = super::project_root()?;
    let loaded = Settings::load(dirs, Some(&root))?;
    Providers::conceal_keys(&loaded);
    let settings = origins(dirs, &root, &loaded)?.into_iter().map(for_output).collect();
    Ok(ConfigOutput { version: VERSION, settings, warnings: loaded.warnings })
}

fn for_output(Setting { key, value, origin, force }: Setting) -> ConfigValue {
    let (source, place) = match origin {
        Origin::Default => (ConfigSource::Default, None),
        Origin::User(path) => (ConfigSource::User, Some(path.display().to_string())),
        Origin::Project(path) => (ConfigSource::Project, Some(path.display().to_string())),
        Origin::Environment(name) => (ConfigSource::Environment, Some(name.to_owned())),
    };
    let state = match force {
        Force::InForce => ConfigState::InForce,
        Force::Overridden => ConfigState::Overridden,
        Force::Untrusted => ConfigState::Untrusted,
        Force::Ignored => ConfigState::Ignored,
    };
    ConfigValue { key, value, source, place, state }
}

fn print(output: &ConfigOutput, as_json: bool) -> anyhow::Result<()> {
    if as_json {
        let json = serde_json::to_string_pretty(output)?;
        return Ok(writeln!(stdout(), "{}", redact::json(&json))?);
    }
    super::warn(&output.warnings);
    let rows: Vec<_> = output.settings.iter().map(row).collect();
    Ok(write!(stdout(), "{}", redact::text(&cowrite_headless::table(&rows, 0..0)))?)
}

fn row(ConfigValue { key, value, source, place, state }: &ConfigValue) -> Vec<String> {
    let source = match source {
        ConfigSource::Default => "default",
        ConfigSource::User => "user",
        ConfigSource::Project => "project",
        ConfigSource::Environment => place.as_deref().unwrap_or_default(),
    };
    let remark = match state {
        ConfigState::InForce => "",
        ConfigState::Overridden => "  # overridden",
        ConfigState::Untrusted => "  # waits for `cowrite trust`",
        ConfigState::Ignored => "  # ignored",
    };
    let value = value.as_ref().map_or_else(|| HIDDEN.into(), Value::to_string);
    vec![source.into(), format!("{key} = {value}{remark}")]
}

fn report_change(dirs: &Dirs, has_changed: bool) -> anyhow::Result<()> {
    let file = dirs.config_file();
    let file = file.display();
    if has_changed {
        writeln!(stdout(), "Saved in {file}. Open sessions keep their settings.")?;
    } else {
        writeln!(stdout(), "{file} already says so.")?;
    }
    if let Err(next) = Settings::load(dirs, None) {
        super::warn(&[next.to_string()]);
    }
    Ok(())
}
