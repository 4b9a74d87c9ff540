//! What a server sends, as text and images that any provider accepts and any window can hold.
//!
//! A result stays in the conversation, so one image that a provider refuses would end the session.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use cowrite_agent::{Part, image_type};
use rmcp::model::{CallToolResult, ContentBlock, Resource, ResourceContents};
use serde_json::Value;

use super::one_line;

const TEXT_BYTES: usize = 30_000;
/// In base64, which is how providers count.
const IMAGE_BYTES: usize = 5_000_000;
const MOST_IMAGES: usize = 8;

#[derive(Default)]
pub(super) struct Content {
    texts: Vec<String>,
    images: Vec<Part>,
    pub(super) is_error: bool,
}

impl Content {
    pub(super) fn of_result(result: CallToolResult) -> Self {
        let mut content = Self::of_blocks(result.content);
        content.is_error = result.is_error == Some(true);
        // Servers are meant to repeat it as text, and most do.
        let is_said = |value: &Value| {
            content.texts.iter().any(|text| {
                let only = value.as_object().filter(|fields| fields.len() == 1);
                let said = serde_json::from_str(text).unwrap_or_else(|_| Value::from(&**text));
                said == *value || only.is_some_and(|fields| fields.values().any(|it| *it == said))
            })
        };
        if let Some(value) = result.structured_content.filter(|value| !is_said(value)) {
            content.texts.push(value.to_string());
        }
        content
    }

    pub(super) fn of_blocks(blocks: impl IntoIterator<Item = ContentBlock>) -> Self {
        let mut content = Self::default();
        for block in blocks {
            match block {
                ContentBlock::Text(block) => content.texts.push(block.text),
                ContentBlock::Image(image) => content.add_binary("An image", image.data),
                ContentBlock::Resource(embedded) => content.add_resource(embedded.resource),
                ContentBlock::ResourceLink(link) => content.texts.push(line_for(&link)),
                _ => content.texts.push("[Audio, or other content that cannot be shown.]".into()),
            }
        }
        content
    }

    pub(super) fn of_resources(resources: Vec<ResourceContents>) -> Self {
        let mut content = Self::default();
        resources.into_iter().for_each(|resource| content.add_resource(resource));
        content
    }

    pub(super) fn of_listing(resources: Vec<Resource>) -> Self {
        Self { texts: resources.iter().map(line_for).collect(), ..Self::default() }
    }

    fn add_resource(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { uri, text, .. } => {
                self.texts.push(format!("The resource {uri}:\n{text}"));
            }
            ResourceContents::BlobResourceContents { uri, blob, .. } => {
                self.add_binary(&format!("The resource {uri}"), blob);
            }
            _ => self.texts.push("[A resource of a kind that cannot be shown.]".into()),
        }
    }

    /// The bytes say what it is: providers refuse an image whose declared type is wrong.
    fn add_binary(&mut self, what: &str, base64: String) {
        let Ok(bytes) = BASE64_STANDARD.decode(&base64) else {
            return self.texts.push(format!("[{what} was left out: it is not valid base64.]"));
        };
        let has_room = base64.len() <= IMAGE_BYTES && self.images.len() < MOST_IMAGES;
        let text = match (image_type(&bytes), str::from_utf8(&bytes)) {
            (Some(media_type), _) if has_room => {
                self.images.push(Part::Image { media_type: media_type.into(), base64 });
                format!("[{what} is attached.]")
            }
            (Some(_), _) => format!("[{what} was left out: too large, or one image too many.]"),
            (None, Ok(text)) if !text.contains('\0') => format!("{what}:\n{text}"),
            _ => format!("[{what} was left out: {} bytes that cannot be shown.]", bytes.len()),
        };
        self.texts.push(text);
    }

    /// For where only text can go.
    pub(super) fn without_images(mut self) -> Self {
        if !std::mem::take(&mut self.images).is_empty() {
            self.texts.push("[The images could not be passed on.]".into());
        }
        self
    }

    /// Its text and its images. The whole of a long text is left in a file under `scratch`.
    pub(super) async fn bounded(self, scratch: PathBuf) -> (String, Vec<Part>) {
        let whole = self.texts.join("\n");
        if whole.trim().is_empty() {
            let text = if self.is_error { "It failed, and gave no reason." } else { "[Empty.]" };
            return (text.into(), self.images);
        }
        if whole.len() <= TEXT_BYTES {
            return (whole, self.images);
        }
        // Before the cut, since half a key would not be recognised.
        let whole = cowrite_secrets::redact::text(&whole).into_owned();
        let (start, size) =
            (whole[..whole.floor_char_boundary(TEXT_BYTES)].to_owned(), whole.len());
        let rest = match tokio::task::spawn_blocking(move || save(&scratch, &whole)).await {
            Ok(Ok(path)) => format!("Ask for less, or search all of it in {}", path.display()),
            _ => "Ask for less".into(),
        };
        let notice = format!("[The result is too large ({size} bytes), and is cut here. {rest}]");
        (format!("{start}\n{notice}"), self.images)
    }
}

fn line_for(resource: &Resource) -> String {
    let about = one_line(resource.description.as_deref().unwrap_or_default(), 200);
    format!("Resource {} ({}) {about}", resource.uri, resource.name).trim_end().into()
}

fn save(scratch: &Path, text: &str) -> io::Result<PathBuf> {
    let folder = scratch.join("mcp");
    cowrite_secrets::create_private_folder(&folder)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let path = folder.join(format!("{}.txt", now.as_micros()));
    fs::write(&path, text)?;
    Ok(path)
}
