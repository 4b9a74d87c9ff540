//! Where a built-in provider is, when that depends on the user's account or machine.

use cowrite_config::{DialectName, LocalSettings, ProviderSettings};
use reqwest::Url;

use crate::builtin::Builtin;

/// Fills in the cloud settings that the vendors' own tools take from the environment.
pub(crate) fn complete(settings: &mut ProviderSettings, variable: &dyn Fn(&str) -> Option<String>) {
    for (setting, variables) in [
        (&mut settings.region, &["AWS_REGION", "AWS_DEFAULT_REGION"][..]),
        (&mut settings.project, &["GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"]),
        (&mut settings.location, &["GOOGLE_CLOUD_LOCATION"]),
    ] {
        *setting = setting.take().or_else(|| first_set(variables, variable));
    }
}

/// Where `[local]` says that this server runs. A bare origin gets the server's usual path.
pub(crate) fn of_local(name: &str, local: &LocalSettings) -> Option<Url> {
    let (url, path) = match name {
        "ollama" => (local.ollama.as_ref()?, "/"),
        "lm-studio" => (local.lm_studio.as_ref()?, "/v1"),
        "llama-cpp" => (local.llama_cpp.as_ref()?, "/v1"),
        _ => return None,
    };
    if url.path() == "/" { url.join(path).ok() } else { Some(url.clone()) }
}

/// People copy a whole endpoint, or for Ollama the address of its OpenAI-compatible API.
pub(crate) fn without_endpoint(mut url: Url, dialect: DialectName) -> Url {
    let endings: &[&str] = match dialect {
        DialectName::OpenaiChat => &["/chat/completions"],
        DialectName::OpenaiResponses => &["/responses"],
        DialectName::Anthropic => &["/messages"],
        DialectName::Ollama => &["/api/chat", "/api", "/v1/chat/completions", "/v1"],
        DialectName::Gemini | DialectName::Bedrock => &[],
    };
    let path = url.path().trim_end_matches('/').to_owned();
    if let Some(base) = endings.iter().find_map(|ending| path.strip_suffix(ending)) {
        url.set_path(base);
    }
    url
}

/// `None` if a part that has no default is missing.
pub(crate) fn of(
    builtin: &Builtin,
    settings: &ProviderSettings,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Option<Url> {
    let Some((before, rest)) = builtin.base_url.split_once('{') else {
        return Url::parse(builtin.base_url).ok();
    };
    let (part, after) = rest.split_once('}')?;
    let value = match (part, settings.location.as_deref()) {
        ("region", _) => settings.region.clone().unwrap_or("us-east-1".into()),
        ("location", None | Some("global")) => {
            return Url::parse(&format!("{before}{}", after.trim_start_matches('-'))).ok();
        }
        ("location", Some(wide @ ("us" | "eu"))) => {
            return Url::parse(&format!("https://aiplatform.{wide}.rep.googleapis.com/v1")).ok();
        }
        ("location", Some(location)) => location.into(),
        _ => match first_set(&["AZURE_OPENAI_ENDPOINT"], variable) {
            Some(endpoint) => return Url::parse(&endpoint).ok()?.join("/openai/v1").ok(),
            None => first_set(&["AZURE_OPENAI_RESOURCE_NAME", "AZURE_RESOURCE_NAME"], variable)?,
        },
    };
    // Anything else could move the request, and its credentials, to another host.
    let is_label = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    Url::parse(&format!("{before}{value}{after}")).ok().filter(|_| is_label)
}

pub(crate) fn first_set(
    names: &[&str],
    variable: &dyn Fn(&str) -> Option<String>,
) -> Option<String> {
    names.iter().find_map(|name| variable(name).filter(|value| !value.trim().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cloud_addresses_follow_the_vendors_variables() {
        for (name, (variable, value), expected) in [
            ("bedrock", ("", ""), "https://bedrock-runtime.us-east-1.amazonaws.com/"),
            (
                "bedrock",
                ("AWS_REGION", "eu-west-1"),
                "https://bedrock-runtime.eu-west-1.amazonaws.com/",
            ),
            ("bedrock", ("AWS_REGION", "x.example/"), ""),
            ("vertex", ("", ""), "https://aiplatform.googleapis.com/v1"),
            (
                "vertex",
                ("GOOGLE_CLOUD_LOCATION", "us-east5"),
                "https://us-east5-aiplatform.googleapis.com/v1",
            ),
            ("azure", ("", ""), ""),
            ("azure", ("AZURE_RESOURCE_NAME", "r"), "https://r.openai.azure.com/openai/v1"),
            (
                "azure",
                ("AZURE_OPENAI_ENDPOINT", "https://r.example"),
                "https://r.example/openai/v1",
            ),
        ] {
            let read = |name: &str| (name == variable).then(|| value.to_owned());
            let mut settings = ProviderSettings::default();
            complete(&mut settings, &read);
            let url = of(Builtin::named(name).unwrap(), &settings, &read);
            assert_eq!(url.map(String::from).unwrap_or_default(), expected);
        }
    }
}
