//! `cowrite setup`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cowrite_config::Dirs;
use cowrite_setup::{Action, Editor, Manner, Wishes, choose_model, connect_editor, offer_editors};

#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  cowrite setup\n  cowrite setup zed --print")]
pub(crate) struct Arguments {
    /// Connect this editor, and leave the model as it is
    #[arg(value_parser = editors(), ignore_case = true, conflicts_with_all = ["provider", "model", "url"])]
    editor: Option<Editor>,
    /// Take Cowrite out of that editor again
    #[arg(long, requires = "editor", conflicts_with_all = ["provider", "model", "url"])]
    remove: bool,
    /// The extension's package, for `vscode`
    #[arg(long, value_name = "FILE", requires = "editor", conflicts_with_all = ["remove", "provider", "model", "url"])]
    vsix: Option<PathBuf>,
    /// The provider, such as `anthropic` or `ollama`
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// `provider/model`, or the model alone after --provider or --url
    #[arg(long)]
    model: Option<String>,
    /// The provider's address, or that of any OpenAI-compatible server
    #[arg(long)]
    url: Option<String>,
    /// Ask nothing: change the editor, or take the current model or the first that is found
    #[arg(long, short)]
    yes: bool,
    /// Only print what --yes would change
    #[arg(long)]
    print: bool,
    #[arg(skip)]
    is_sign_in: bool,
}

impl Arguments {
    /// For an editor's sign-in. That editor is plainly connected, so none is offered.
    pub(crate) fn for_sign_in() -> Self {
        Self { is_sign_in: true, ..Self::default() }
    }
}

fn editors() -> impl TypedValueParser<Value = Editor> {
    PossibleValuesParser::new(Editor::ALL.iter().map(|editor| editor.id())).try_map(|name| {
        let mut all = Editor::ALL.iter().copied();
        all.find(|editor| editor.id().eq_ignore_ascii_case(&name)).ok_or("no such editor")
    })
}

pub(crate) fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { editor, remove, vsix, provider, model, url, yes, print, is_sign_in } =
        arguments;
    let manner = match (print, yes) {
        (true, _) => Manner::Print,
        (_, true) => Manner::Assume,
        _ => Manner::Ask,
    };
    if let Some(editor) = editor {
        let action = if remove { Action::Remove } else { Action::Add };
        return Ok(super::serve(connect_editor(editor, action, manner, vsix))??);
    }
    let dirs = Dirs::discover()?;
    Ok(super::serve(async {
        choose_model(&dirs, Wishes { provider, model, url }, manner).await?;
        if is_sign_in || print { Ok(()) } else { offer_editors(manner).await }
    })??)
}
