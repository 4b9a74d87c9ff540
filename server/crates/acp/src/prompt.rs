//! ACP content blocks as prompt blocks, and back again for a replay.

use agent_client_protocol::v1::schema::{
    ContentBlock, EmbeddedResource, EmbeddedResourceResource as Resource, ImageContent,
    ResourceLink, TextResourceContents,
};
use cowrite_agent::{AgentError, PromptBlock};

pub(crate) fn read(block: ContentBlock) -> Result<PromptBlock, AgentError> {
    Ok(match block {
        ContentBlock::Text(text) => PromptBlock::Text(text.text),
        ContentBlock::Image(image) => {
            PromptBlock::Image { media_type: image.mime_type, base64: image.data }
        }
        ContentBlock::ResourceLink(link) => PromptBlock::Link { uri: link.uri, name: link.name },
        ContentBlock::Resource(embedded) => match embedded.resource {
            Resource::TextResourceContents(contents) => {
                PromptBlock::Attachment { uri: contents.uri, text: contents.text }
            }
            Resource::BlobResourceContents(contents) => match contents.mime_type {
                Some(media_type) if media_type.starts_with("image/") => {
                    PromptBlock::Image { media_type, base64: contents.blob }
                }
                _ => PromptBlock::Link { name: contents.uri.clone(), uri: contents.uri },
            },
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    })
}

fn unsupported() -> AgentError {
    AgentError::Invalid(
        "Cowrite takes text, images and files, but not audio. Remove it and send again.".into(),
    )
}

pub(crate) fn write(block: &PromptBlock) -> ContentBlock {
    match block {
        PromptBlock::Text(text) => text.clone().into(),
        PromptBlock::Image { media_type, base64 } => {
            ContentBlock::Image(ImageContent::new(base64, media_type))
        }
        PromptBlock::Attachment { uri, text } => ContentBlock::Resource(EmbeddedResource::new(
            Resource::TextResourceContents(TextResourceContents::new(text, uri)),
        )),
        PromptBlock::Link { uri, name } => ContentBlock::ResourceLink(ResourceLink::new(name, uri)),
    }
}
