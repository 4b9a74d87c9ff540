//! One file's diff with its new line numbers in the margin, since models miscount from a header.

const MAX_LINE_BYTES: usize = 400;
/// Header lines that say something when there are no hunks.
const TELLING_HEADERS: [&str; 3] = ["Binary files", "old mode", "new mode"];

pub(super) struct Hunks {
    pub(super) text: String,
    /// The lines that were added, or border on a removal. They count from 1, and go on past a cut.
    pub(super) lines: Vec<u32>,
}

impl Hunks {
    pub(super) fn number(diff: &str, max_bytes: usize) -> Self {
        let (mut text, mut lines, mut cut) = (String::new(), Vec::new(), 0);
        let mut next: Option<u32> = None;
        for whole in diff.lines() {
            let line = &whole[..whole.floor_char_boundary(MAX_LINE_BYTES)];
            let more = if line.len() < whole.len() { "…" } else { "" };
            let shown = match (line.chars().next(), &mut next) {
                (Some('@'), _) => {
                    let start =
                        line.split_once('+').and_then(|(_, rest)| rest.split([',', ' ']).next());
                    next = start.and_then(|start| start.parse().ok());
                    "@@\n".into()
                }
                (Some('d'), _) => {
                    next = None;
                    continue;
                }
                (_, None) if TELLING_HEADERS.iter().any(|start| line.starts_with(start)) => {
                    format!("{line}\n")
                }
                (_, None) | (Some('\\'), _) => continue,
                (Some('-'), Some(number)) => {
                    lines.extend([number.saturating_sub(1), *number]);
                    format!("\t{line}{more}\n")
                }
                (sign, Some(number)) => {
                    lines.extend((sign == Some('+')).then_some(*number));
                    *number += 1;
                    format!("{}\t{line}{more}\n", *number - 1)
                }
            };
            if text.len() < max_bytes {
                text += &shown;
            } else {
                cut += 1;
            }
        }
        if cut > 0 {
            text += &format!("[{cut} more lines of this diff are not shown. Read the file.]");
        }
        Self { text, lines }
    }
}
