//! A line on stderr that counts files while the graph is built, and leaves nothing behind.

use std::io::{self, IsTerminal, Write};

use cowrite_graph::Progress;

/// Does nothing unless stderr is a terminal.
pub fn show_progress(Progress { done, total }: Progress) {
    let mut stderr = io::stderr().lock();
    if stderr.is_terminal() {
        let line =
            if done < total { format!("Indexing {done}/{total} files") } else { String::new() };
        // Progress that cannot be shown is no reason to stop.
        _ = write!(stderr, "\r{line:40}\r");
    }
}
