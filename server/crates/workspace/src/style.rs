//! What a file is besides its text, so that a rename or an undo can make the same file again.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::encoding::Encoding;
use crate::{FileProblem, LineEnds};

/// A file's encoding, byte order mark, line ends and mode. Its serialized form is stored, and so a promise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStyle {
    #[serde(serialize_with = "write_encoding", deserialize_with = "read_encoding")]
    pub(crate) encoding: Encoding,
    /// Unix permission bits. `None` leaves them to the umask.
    pub(crate) mode: Option<u32>,
    /// Whether every line ends in CRLF, which a text that came from a buffer doesn't show.
    #[serde(default)]
    pub(crate) crlf: bool,
}

impl FileStyle {
    /// A new UTF-8 file that can be run.
    pub const EXECUTABLE: Self = Self { encoding: Encoding::Utf8, mode: Some(0o755), crlf: false };

    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, FileProblem> {
        self.encoding.encode(&if self.crlf { LineEnds::CrLf.convert(text) } else { text.into() })
    }
}

fn name(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Utf8 => "UTF-8",
        Encoding::Utf8WithBom => "UTF-8 BOM",
        Encoding::Utf16 { big_endian: false } => "UTF-16LE BOM",
        Encoding::Utf16 { big_endian: true } => "UTF-16BE BOM",
        Encoding::Legacy(encoding) => encoding.name(),
    }
}

fn write_encoding<S: Serializer>(encoding: &Encoding, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(name(*encoding))
}

fn read_encoding<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Encoding, D::Error> {
    let stored = String::deserialize(deserializer)?;
    let utf16 = [false, true].map(|big_endian| Encoding::Utf16 { big_endian });
    let legacy = encoding_rs::Encoding::for_label(stored.as_bytes()).map(Encoding::Legacy);
    let mut known = [Encoding::Utf8, Encoding::Utf8WithBom].into_iter().chain(utf16).chain(legacy);
    known
        .find(|encoding| name(*encoding) == stored)
        .ok_or_else(|| de::Error::custom(format!("unknown encoding {stored:?}")))
}
