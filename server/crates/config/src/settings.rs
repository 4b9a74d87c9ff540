//! The settings in force: the user's file, then the project's, then the environment.
//!
//! Of a project's file only the restrictions are in force until the user trusts it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::layer::Layer;
use crate::lsp::LspSettings;
use crate::{
    AgentSettings, CommandSettings, ConfigError, Dirs, EditorSettings, GraphSettings, Hooks,
    LimitSettings, LocalSettings, Mode, PromptSettings, Proposal, ProviderSettings,
    RetentionSettings, RetrySettings, SandboxSettings, ServerSettings, SignInSettings,
    SkillSettings, Standing, TelemetrySettings, TerminalSettings, ToolRule, VerifySettings,
    WebSettings, plugins, project, providers, split_model_id,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `provider/model`.
    #[serde(deserialize_with = "providers::model_id")]
    pub model: Option<String>,
    /// The models that stand in, in order, for one whose quota is spent.
    #[serde(deserialize_with = "providers::model_ids")]
    pub fallback: Vec<String>,
    pub mode: Option<Mode>,
    #[serde(deserialize_with = "providers::by_name")]
    pub providers: BTreeMap<String, ProviderSettings>,
    pub retry: RetrySettings,
    pub local: LocalSettings,
    pub sign_in: SignInSettings,
    pub prompt: PromptSettings,
    pub limits: LimitSettings,
    pub verify: VerifySettings,
    pub agents: BTreeMap<String, AgentSettings>,
    pub mcp: BTreeMap<String, ServerSettings>,
    /// Where `cowrite mcp search` looks, in place of the official registry.
    #[serde(deserialize_with = "providers::http_url")]
    pub mcp_registry: Option<url::Url>,
    pub hooks: Hooks,
    pub skills: SkillSettings,
    pub lsp: LspSettings,
    pub commands: CommandSettings,
    pub editor: EditorSettings,
    pub terminal: TerminalSettings,
    pub graph: GraphSettings,
    pub tools: BTreeMap<String, ToolRule>,
    pub sandbox: SandboxSettings,
    pub web: WebSettings,
    pub retention: RetentionSettings,
    pub telemetry: TelemetrySettings,
    /// Offers the `unrestricted` mode.
    pub allow_unrestricted: bool,
    /// The folders of the installed plugins.
    #[serde(skip)]
    pub plugins: Vec<PathBuf>,
    /// Sentences for the user, each with its file and line.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Where the user's file is or would be, for messages that send them there.
    #[serde(skip)]
    pub user_file: PathBuf,
    /// The folders that these settings were loaded from.
    #[serde(skip)]
    pub dirs: Option<Dirs>,
    /// What the project's files would change, if they wait for trust.
    #[serde(skip)]
    pub proposal: Option<Box<Proposal>>,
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
        let mut settings = Self::of_user(dirs)?;
        match project_root.map(|root| project::apply(&mut settings, dirs, root)) {
            Some(Ok(proposal)) if !proposal.is_empty() => settings.consider(proposal),
            // Otherwise a project could keep its user from opening a session to mend it.
            Some(Err(error)) => settings.warnings.push(format!(
                "{error} Until then the whole file is ignored, its restrictions too."
            )),
            _ => {}
        }
        settings.apply_environment(variable)?;
        if let Some(proposal) = &mut settings.proposal {
            proposal.settings.apply_environment(variable)?;
        }
        Ok(settings)
    }

    pub fn project_file(project_root: &Path) -> PathBuf {
        project_root.join(".cowrite").join("config.toml")
    }

    /// What a project's files would do, trusted or not. Here a broken file is an error.
    pub fn proposal(dirs: &Dirs, project_root: &Path) -> Result<Proposal, ConfigError> {
        project::apply(&mut Self::of_user(dirs)?, dirs, project_root)
    }

    pub(crate) fn of_user(dirs: &Dirs) -> Result<Self, ConfigError> {
        let user_file = dirs.config_file();
        let settings = Layer::read(&user_file)?.map(|layer| layer.settings()).transpose()?;
        let mut settings =
            Self { user_file, dirs: Some(dirs.clone()), ..settings.unwrap_or_default() };
        plugins::apply(&mut settings, dirs);
        Ok(settings)
    }

    fn consider(&mut self, proposal: Proposal) {
        match proposal.standing() {
            Ok(Standing::Trusted) => *self = proposal.settings,
            standing => {
                self.warnings.extend(standing.err().map(|error| error.to_string()));
                self.proposal = Some(Box::new(proposal));
            }
        }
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
        let trusted = |id| {
            let settings = load(user, project, &[("COWRITE_MODEL", id)]).unwrap();
            settings.proposal.unwrap().settings.model.unwrap()
        };
        assert_eq!([trusted(""), trusted("c/3")], ["b/org/2", "c/3"]);
    }

    #[test]
    fn what_widens_waits_for_trust_and_is_all_shown() {
        let user = "tools.exec = 'ask'\nlsp.hover = false";
        let project = "model = 'b/2'\ncommands.allow = [\"make\\u001b\"]\nlsp.references = false\n\
                       tools = { exec = 'allow', grep = 'allow' }\nweb.hosts = ['docs']\n\
                       sandbox = { loopback = true, hosts = ['h'], writable = ['/w'] }";
        let mut settings = load(user, project, &[]).unwrap();
        let proposal = settings.proposal.take().unwrap();
        let own = Settings {
            user_file: settings.user_file.clone(),
            dirs: settings.dirs.clone(),
            ..load(user, "", &[]).unwrap()
        };
        assert_eq!(settings, own);
        let expected = [
            r#"commands.allow = ["make\u{1b}"]"#,
            r#"sandbox.hosts = ["h"]"#,
            r#"sandbox.writable = ["/w"]"#,
            r#"web.hosts = ["docs"]"#,
            "sandbox.loopback = true",
            r#"model = "b/2""#,
            r#"tools.grep = "allow""#,
            "lsp.references = false",
        ];
        assert_eq!(proposal.effects, expected);
        let Settings { tools, lsp, .. } = proposal.settings;
        assert_eq!([tools["exec"], tools["grep"]], [ToolRule::Ask, ToolRule::Allow]);
        assert_eq!([lsp.hover, lsp.references, lsp.definition], [false, false, true]);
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
        let project = "mode = 'accept-edits'\nallow_unrestricted = true\neditor.files = 'trust'\n\
                       [providers.anthropic]\nbase_url = 'http://127.0.0.1:1'";
        let settings = load("", project, &[]).unwrap();
        let Settings { warnings, user_file, dirs, .. } = settings.clone();
        assert_eq!(settings, Settings { warnings, user_file, dirs, ..Settings::default() });
        let places: Vec<_> =
            settings.warnings.iter().map(|text| text.split(" is ").next().unwrap()).collect();
        assert_eq!(
            places,
            [
                "/.cowrite/config.toml:1: `mode`",
                "/.cowrite/config.toml:4: `providers`",
                "/.cowrite/config.toml:2: `allow_unrestricted`",
                "/.cowrite/config.toml:3: `editor`",
            ]
        );
    }

    #[test]
    fn a_project_cannot_redirect_models_or_sign_in() {
        let text = "fallback = ['b/2']\nretry.attempts = 9\nlocal.ollama = 'http://127.0.0.1:1'\n\
                    sign_in.chatgpt_issuer = 'http://127.0.0.1:1'";
        let in_force = |settings: &Settings| {
            let Settings { fallback, retry, local, sign_in, .. } = settings;
            let issuer = &sign_in.chatgpt_issuer;
            [!fallback.is_empty(), retry.attempts == 9, local.ollama.is_some(), issuer.is_some()]
        };
        assert_eq!(in_force(&load(text, "", &[]).unwrap()), [true; 4]);
        let untrusted = load("", text, &[]).unwrap();
        assert_eq!((in_force(&untrusted), untrusted.warnings.len()), ([false; 4], 3));
        assert_eq!(in_force(&untrusted.proposal.unwrap().settings), [true, false, false, false]);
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
            ("fallback = ['a/1', 'b']", "/config.toml:1: `fallback`: `b` is not of the form"),
            (
                "[providers.x.model.m]\nprice.input = -1",
                "/config.toml:2: `providers.x.model.m.price",
            ),
            ("[providers.x.model.m]\nefforts = ['hi']", "/config.toml:2: `providers.x.model.m.eff"),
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
