//! The settings in force: the user's file, then the project's, then the environment.
//!
//! Anyone can ship a project, so its file can only restrict the agent or choose among the user's
//! own providers. Whatever else it says is ignored with a warning.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::layer::Layer;
use crate::lsp::LspSettings;
use crate::{
    CommandSettings, ConfigError, Dirs, EditorSettings, GraphSettings, Mode, ProviderSettings,
    SandboxSettings, ToolRule, WebSettings, providers, split_model_id,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `provider/model`.
    #[serde(deserialize_with = "providers::model_id")]
    pub model: Option<String>,
    pub mode: Option<Mode>,
    #[serde(deserialize_with = "providers::by_name")]
    pub providers: BTreeMap<String, ProviderSettings>,
    pub lsp: LspSettings,
    pub commands: CommandSettings,
    pub editor: EditorSettings,
    pub graph: GraphSettings,
    pub tools: BTreeMap<String, ToolRule>,
    pub sandbox: SandboxSettings,
    pub web: WebSettings,
    /// Offers the `unrestricted` mode.
    pub allow_unrestricted: bool,
    /// Sentences for the user, each with its file and line.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Where the user's file is or would be, for messages that send them there.
    #[serde(skip)]
    pub user_file: PathBuf,
}

impl Settings {
    pub fn load(dirs: &Dirs, project_root: Option<&Path>) -> Result<Self, ConfigError> {
        Self::load_with(dirs, project_root, &|name| std::env::var(name).ok())
    }

    fn load_with(
        dirs: &Dirs,
        project_root: Option<&Path>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        let user_file = dirs.config_file();
        let mut settings = match Layer::read(&user_file)? {
            Some(layer) => layer.settings()?,
            None => Self::default(),
        };
        let project_file = project_root.map(|root| root.join(".cowrite").join("config.toml"));
        // With COWRITE_HOME=~/.cowrite and home as the project, the two files are one.
        if let Some(path) = project_file.filter(|path| *path != user_file)
            && let Some(layer) = Layer::read(&path)?
        {
            settings.apply_project(&layer)?;
        }
        settings.apply_environment(variable)?;
        Ok(Self { user_file, ..settings })
    }

    fn apply_project(&mut self, layer: &Layer) -> Result<(), ConfigError> {
        // No `..` here: a new section must decide what a project may do with it.
        let Self {
            model,
            mode,
            providers,
            lsp,
            commands,
            editor,
            graph,
            tools,
            sandbox,
            web,
            allow_unrestricted,
            warnings,
            user_file: _,
        } = layer.settings()?;
        self.warnings.extend(warnings);

        let widens = mode.is_some_and(|mode| mode.allows_more_than(self.mode.unwrap_or_default()));
        let refused = [
            ("mode", widens),
            ("providers", !providers.is_empty()),
            ("commands.allow", !commands.allow.is_empty()),
            ("lsp", lsp != LspSettings::default()),
            ("tools", tools.values().any(|rule| *rule == ToolRule::Allow)),
            ("sandbox", sandbox != SandboxSettings::default()),
            ("web", web != WebSettings::default()),
            ("allow_unrestricted", allow_unrestricted),
            ("editor", editor != EditorSettings::default()),
        ];
        for (key, _) in refused.into_iter().filter(|(_, is_refused)| *is_refused) {
            let remark = "is ignored, because a project may only restrict the agent. \
                          Move it to your own config.toml";
            self.warnings.push(layer.warning(key, remark));
        }

        self.model = model.or(self.model.take());
        self.mode = mode.filter(|_| !widens).or(self.mode);
        self.commands.tighten(commands);
        for (tool, rule) in tools.into_iter().filter(|(_, rule)| *rule != ToolRule::Allow) {
            let current = self.tools.entry(tool).or_insert(rule);
            *current = rule.max(*current);
        }
        self.graph.exclude.extend(graph.exclude);
        Ok(())
    }

    fn apply_environment(
        &mut self,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<(), ConfigError> {
        let read = |name| variable(name).filter(|value| !value.is_empty());
        let invalid = |variable, problem| ConfigError::Environment { variable, problem };
        if let Some(id) = read("COWRITE_MODEL") {
            split_model_id(&id).map_err(|problem| invalid("COWRITE_MODEL", problem))?;
            self.model = Some(id);
        }
        if let Some(id) = read("COWRITE_MODE") {
            let mode = id.parse::<Mode>();
            self.mode = Some(mode.map_err(|error| invalid("COWRITE_MODE", error.to_string()))?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads the three layers. Messages have the temporary folder cut from their paths.
    fn load(user: &str, project: &str, variables: &[(&str, &str)]) -> Result<Settings, String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        std::fs::create_dir(root.join(".cowrite")).unwrap();
        std::fs::write(root.join("config.toml"), user).unwrap();
        std::fs::write(root.join(".cowrite/config.toml"), project).unwrap();
        let variable = |name: &str| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
        };
        let shorten = |text: &str| text.replace(root.to_str().unwrap(), "").replace('\\', "/");
        let mut settings = Settings::load_with(&Dirs::under(root), Some(root), &variable)
            .map_err(|error| shorten(&error.to_string()))?;
        settings.warnings = settings.warnings.iter().map(|warning| shorten(warning)).collect();
        Ok(settings)
    }

    #[test]
    fn later_layers_win() {
        let (user, project) = ("model = 'a/1'", "model = 'b/org/2'");
        assert_eq!(load(user, "", &[]).unwrap().model.unwrap(), "a/1");
        assert_eq!(
            load(user, project, &[("COWRITE_MODEL", "")]).unwrap().model.unwrap(),
            "b/org/2"
        );
        assert_eq!(load(user, project, &[("COWRITE_MODEL", "c/3")]).unwrap().model.unwrap(), "c/3");
    }

    #[test]
    fn a_project_can_restrict() {
        let user = "mode = 'accept-edits'\ncommands.deny = ['a']";
        let settings = load(user, "mode = 'plan'\ncommands.deny = ['b']", &[]).unwrap();
        assert_eq!(settings.mode, Some(Mode::Plan));
        assert_eq!(settings.commands.deny, ["a", "b"]);
        assert!(settings.warnings.is_empty());
    }

    #[test]
    fn a_project_cannot_widen() {
        let project = "mode = 'accept-edits'\ncommands.allow = ['rm']\neditor.files = 'trust'\n\
                       [providers.anthropic]\nbase_url = 'http://127.0.0.1:1'";
        let settings = load("", project, &[]).unwrap();
        let Settings { warnings, user_file, .. } = settings.clone();
        assert_eq!(settings, Settings { warnings, user_file, ..Settings::default() });
        let places: Vec<_> =
            settings.warnings.iter().map(|text| text.split(" is ").next().unwrap()).collect();
        assert_eq!(
            places,
            [
                "/.cowrite/config.toml:1: `mode`",
                "/.cowrite/config.toml:4: `providers`",
                "/.cowrite/config.toml:2: `commands.allow`",
                "/.cowrite/config.toml:3: `editor`",
            ]
        );
    }

    #[test]
    fn unknown_keys_warn_without_their_value() {
        let settings = load("\n[providers.x]\napi_key = 'sk-secret'", "", &[]).unwrap();
        assert_eq!(
            settings.warnings,
            ["/config.toml:3: `providers.x.api_key` is not a setting, and is ignored."]
        );
    }

    #[test]
    fn errors_name_file_line_and_key() {
        for (text, expected) in [
            ("\nmodel = ", "/config.toml:2: "),
            ("model = 'qwen'", "/config.toml:1: `model`: `qwen` is not of the form provider/model"),
            ("\n\nmode = 'yolo'", "/config.toml:3: `mode`: unknown variant `yolo`"),
            ("[graph]\nexclude = ['{a']", "/config.toml:2: `graph.exclude`: error parsing glob"),
            ("[commands]\nallow = 'ls'", "/config.toml:2: `commands.allow`: invalid type"),
            ("[providers.x]\nbase_url = 'host:80'", "/config.toml:2: `providers.x.base_url`: "),
            ("[providers.x]\ncontext_window = 0", "/config.toml:2: `providers.x.context_window`"),
            ("[providers.x]\napi_key_env = 'sk-secret'", "/config.toml:2: `providers.x.api_key_"),
        ] {
            let error = load(text, "", &[]).unwrap_err();
            assert!(error.starts_with(expected) && !error.contains("sk-secret"), "{error}");
        }
        let error = load("", "", &[("COWRITE_MODE", "yolo")]).unwrap_err();
        assert!(error.starts_with("COWRITE_MODE: unknown mode `yolo`, expected one of ask"));
    }
}
