//! A session's pickers and commands, in both the current and the older forms that clients read.

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, SessionConfigOption,
    SessionConfigOptionCategory as Category, SessionConfigSelectGroup, SessionConfigSelectOption,
    SessionConfigSelectOptions, SessionMode, SessionModeState, SessionUpdate,
    UnstructuredCommandInput,
};
use cowrite_agent::{CommandInfo, Effort, Menu, ModelChoice, describe_mode};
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
        SessionConfigOption::select("model", "Model", current, models(menu))
            .category(Category::Model)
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

/// A lone group needs no heading.
fn models(menu: &Menu) -> SessionConfigSelectOptions {
    let option = |model: &ModelChoice| {
        // A closed picker shows no heading, and many providers serve the same model.
        let name = format!("{} ({})", model.name, model.provider);
        let summary = Some(model.summary.clone()).filter(|summary| !summary.is_empty());
        SessionConfigSelectOption::new(model.id.clone(), name).description(summary)
    };
    let groups = menu.models.chunk_by(|one, next| one.group == next.group).map(|models| {
        let heading = &models[0].group;
        SessionConfigSelectGroup::new(heading.clone(), heading, models.iter().map(option).collect())
    });
    match <[_; 1]>::try_from(groups.collect::<Vec<_>>()) {
        Ok([only]) => only.options.into(),
        Err(groups) => groups.into(),
    }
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

pub(crate) fn commands(commands: Vec<CommandInfo<String>>) -> SessionUpdate {
    let commands = commands.into_iter().map(|command| {
        let input = command.hint.map(UnstructuredCommandInput::new);
        AvailableCommand::new(command.name, command.description)
            .input(input.map(AvailableCommandInput::Unstructured))
    });
    SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()))
}
