//! Bytes to text and back. Text is handed out only if encoding it gives the same bytes again.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::FileProblem;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16 {
        big_endian: bool,
    },
    Legacy(&'static encoding_rs::Encoding),
}

impl Encoding {
    pub(crate) fn is_utf8(self) -> bool {
        matches!(self, Self::Utf8 | Self::Utf8WithBom)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<(String, Self), FileProblem> {
        let decoded = match bytes {
            [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, false),
            [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, true),
            _ if bytes.contains(&0) => None,
            _ => match str::from_utf8(bytes) {
                Ok(text) => Some(match text.strip_prefix('\u{feff}') {
                    Some(text) => (text.into(), Self::Utf8WithBom),
                    None => (text.into(), Self::Utf8),
                }),
                Err(_) => decode_legacy(bytes),
            },
        };
        decoded.ok_or(FileProblem::Binary)
    }

    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, FileProblem> {
        match self {
            Self::Utf8 => Ok(text.into()),
            Self::Utf8WithBom => Ok(["\u{feff}", text].concat().into()),
            Self::Utf16 { big_endian } => {
                let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                Ok([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(bytes).collect())
            }
            Self::Legacy(encoding) => match encoding.encode(text) {
                (bytes, _, false) => Ok(bytes.into_owned()),
                (_, _, true) => {
                    let unmappable = |c: &char| encoding.encode(c.encode_utf8(&mut [0; 4])).2;
                    let character = text.chars().find(unmappable).unwrap_or_default();
                    Err(FileProblem::Unencodable { encoding: encoding.name(), character })
                }
            },
        }
    }
}

/// The text of these bytes, as the file tools would read it. `None` if they are binary.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    Encoding::decode(bytes).ok().map(|(text, _)| text)
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> Option<(String, Encoding)> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let text: String =
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()?;
    (!text.contains('\0')).then_some((text, Encoding::Utf16 { big_endian }))
}

/// Windows-1252 maps every byte, so a wrong guess can garble the display but never the file.
fn decode_legacy(bytes: &[u8]) -> Option<(String, Encoding)> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let guess = detector.guess(None, Utf8Detection::Deny);
    [guess, encoding_rs::WINDOWS_1252].into_iter().find_map(|encoding| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        let round_trips = encoding.encode(&text).0 == bytes;
        round_trips.then(|| (text.into_owned(), Encoding::Legacy(encoding)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_what_people_save_and_encodes_it_back() {
        let cases: [(&[u8], &str); 5] = [
            (b"caf\xc3\xa9\r\n", "café\r\n"),
            (b"\xef\xbb\xbfa", "a"),
            (b"\xff\xfea\0\xe9\0", "aé"),
            (b"\xfe\xff\0a\0\xe9", "aé"),
            (b"un caf\xe9 \x93noir\x94", "un café “noir”"),
        ];
        for (bytes, expected) in cases {
            let (text, encoding) = Encoding::decode(bytes).unwrap();
            assert_eq!(text, expected);
            assert_eq!(encoding.encode(&text).unwrap(), bytes);
        }
    }

    #[test]
    fn any_bytes_round_trip_or_are_called_binary() {
        for first in 0..=255 {
            for second in (0..=255).step_by(17) {
                let bytes = [first, second, b'a', first];
                match Encoding::decode(&bytes) {
                    Ok((text, encoding)) => assert_eq!(encoding.encode(&text).unwrap(), bytes),
                    Err(_) => assert!(bytes.contains(&0), "{bytes:?}"),
                }
            }
        }
    }
}
