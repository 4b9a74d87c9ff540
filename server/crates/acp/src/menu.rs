//! A session's pickers and commands, in both the current and the older forms that clients read.

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, SessionConfigOption,
    SessionConfigOptionCategory as Category, SessionConfigSelectOption, SessionMode,
    SessionModeState, SessionUpdate, UnstructuredCommandInput,
};
use cowrite_agent::{CommandInfo, Effort, Menu, describe_mode};
use serde_json::{Value, json};

use crate::clients::Client;

/// The fields that the replies to `session/new`, `load` and `resume` share.
pub(crate) fn opening(menu: &Menu, client: Client) -> Value {
    let mut reply = json!({ "modes": modes(menu) });
    if !client.quirks.no_config_options {
        reply["configOptions"] = json!(config_options(menu));
    }
    if let (true, Some(current)) = (client.quirks.legacy_models, &menu.current.model) {
        let models: Vec<_> = menu
            .models
            .iter()
            .map(|model| json!({ "modelId": model.id, "name": model.id }))
            .collect();
        reply["models"] = json!({ "currentModelId": current, "availableModels": models });
    }
    reply
}

pub(crate) fn config_options(menu: &Menu) -> Vec<SessionConfigOption> {
    let model = menu.current.model.clone().map(|current| {
        let models = menu.models.iter().map(|model| {
            let name = format!("{} ({})", model.name, model.provider);
            SessionConfigSelectOption::new(model.id.clone(), name)
        });
        select("model", "Model", Category::Model, current, models)
    });
    let modes = menu.modes.iter().map(|&mode| {
        let (name, description) = describe_mode(mode);
        SessionConfigSelectOption::new(mode.id(), name).description(description)
    });
    let mode = select("mode", "Mode", Category::Mode, menu.current.mode.id().into(), modes);
    let efforts = Effort::ALL.into_iter().map(|effort| {
        let (initial, rest) = effort.id().split_at(1);
        SessionConfigSelectOption::new(
            effort.id(),
            format!("{}{rest} effort", initial.to_uppercase()),
        )
    });
    let current = menu.current.effort.id().into();
    let effort = select("effort", "Effort", Category::ThoughtLevel, current, efforts);
    [Some(mode), model, Some(effort)].into_iter().flatten().collect()
}

fn select(
    id: &'static str,
    name: &str,
    category: Category,
    current: String,
    options: impl Iterator<Item = SessionConfigSelectOption>,
) -> SessionConfigOption {
    SessionConfigOption::select(id, name, current, options.collect::<Vec<_>>()).category(category)
}

fn modes(menu: &Menu) -> SessionModeState {
    let modes = menu.modes.iter().map(|&mode| {
        let (name, description) = describe_mode(mode);
        SessionMode::new(mode.id(), name).description(description)
    });
    SessionModeState::new(menu.current.mode.id(), modes.collect())
}

pub(crate) fn commands(commands: &[CommandInfo]) -> SessionUpdate {
    let commands = commands.iter().map(|command| {
        let input = command.hint.map(UnstructuredCommandInput::new);
        AvailableCommand::new(command.name, command.description)
            .input(input.map(AvailableCommandInput::Unstructured))
    });
    SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()))
}
