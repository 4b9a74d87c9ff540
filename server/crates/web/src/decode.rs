//! From a body's bytes to its text, or to the finding that it has none.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::WebError;

/// How far into a body its kind and its own word on the charset are looked for.
const SNIFFED_BYTES: usize = 4096;

/// What `Content-Type` claims.
pub(crate) struct Media {
    essence: String,
    charset: Option<&'static Encoding>,
}

impl Media {
    pub(crate) fn parse(content_type: &str) -> Self {
        let content_type = content_type.to_ascii_lowercase();
        let essence = content_type.split(';').next().unwrap_or_default().trim().into();
        Self { essence, charset: encoding_after("charset", &content_type) }
    }

    /// Spares the download. Other types are judged by their bytes, since servers label source
    /// files with anything: `.ts` is often `video/mp2t`.
    pub(crate) fn is_binary(&self) -> bool {
        let binary = ["image/", "audio/", "font/", "application/pdf", "application/zip"];
        binary.iter().any(|kind| self.essence.starts_with(kind)) && !self.essence.ends_with("+xml")
    }

    pub(crate) fn is_html(&self, bytes: &[u8]) -> bool {
        match self.essence.as_str() {
            "text/html" | "application/xhtml+xml" => true,
            "" => ["<!doctype html", "<html"].iter().any(|start| head(bytes).starts_with(start)),
            _ => false,
        }
    }
}

/// A byte order mark wins, then the header, then the document's own word, then a guess.
pub(crate) fn decode(bytes: &[u8], media: &Media) -> Result<String, WebError> {
    let declared = || {
        let head = head(bytes);
        let encoding = if media.is_html(bytes) {
            let mut tags = head.split("<meta").skip(1).filter_map(|rest| rest.split('>').next());
            tags.find_map(|tag| encoding_after("charset", tag))
        } else {
            encoding_after("encoding", head.strip_prefix("<?xml")?.split('>').next()?)
        };
        // A claim that could be read as ASCII is not in UTF-16, whatever it says.
        encoding.map(Encoding::output_encoding)
    };
    let encoding = media.charset.or_else(declared).unwrap_or_else(|| guess(bytes));
    let text = encoding.decode(bytes).0;
    let is_control = |letter: &char| matches!(letter, '\0'..='\x08' | '\x0e'..='\x1a');
    let controls = text.chars().take(SNIFFED_BYTES).filter(is_control).count();
    if text.starts_with("%PDF-") || text.contains('\0') || controls > SNIFFED_BYTES / 32 {
        return Err(WebError::Binary);
    }
    Ok(text.into_owned())
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    // A body that was cut may end in mid-character.
    if str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none()) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(256 << 10)], false);
    detector.guess(None, Utf8Detection::Deny)
}

fn head(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(SNIFFED_BYTES)]).trim().to_ascii_lowercase()
}

/// Reads `key=label`, with or without quotes.
fn encoding_after(key: &str, text: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let label = value.split(['"', '\'', ';', ' ', '/']).find(|word| !word.is_empty())?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charsets_are_honoured_in_order() {
        let table: [(&str, &[u8], &str); 8] = [
            ("text/plain; Charset=\"Shift_JIS\"", b"\x93\xfa\x96\x7b", "日本"),
            ("text/plain; charset=latin1", b"\xff\xfe\xe9\0", "é"),
            ("text/html; charset=utf-8", b"<meta charset=koi8-r>\xc3\xa9", "é"),
            ("text/html", b"<meta content='text/html; charset=koi8-r'>\xc4\xc1", "да"),
            ("text/html", b"<meta charset=utf-16>\xc3\xa9", "é"),
            ("text/xml", b"<?xml version='1.0' encoding='koi8-r'?>\xc4\xc1", "да"),
            ("text/plain", b"Un caf\xe9 tr\xe8s serr\xe9.", "très serré."),
            ("", b"\xc3\xa9\xc3", "é\u{fffd}"),
        ];
        for (content_type, bytes, end) in table {
            let text = decode(bytes, &Media::parse(content_type)).expect(end);
            assert!(text.ends_with(end), "{content_type}: {text}");
        }
    }

    #[test]
    fn bytes_decide_what_is_binary_where_the_label_cannot() {
        let read = |content_type, bytes| decode(bytes, &Media::parse(content_type));
        assert_eq!(read("text/plain", b"\x7fELF\0\0"), Err(WebError::Binary));
        assert_eq!(read("", b"%PDF-1.7"), Err(WebError::Binary));
        assert_eq!(read("application/octet-stream", b"let a"), Ok("let a".into()));
        assert!(Media::parse("image/png").is_binary());
        assert!(!Media::parse("image/svg+xml").is_binary());
    }
}
