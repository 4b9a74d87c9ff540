//! The chat in a terminal. It draws inline, so the terminal's scrollback keeps working.
