//! Seeded damage to valid inputs, for the property tests of every parser.

use std::io::{self, Write};
use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

/// Bytes that mean something to one parser or another.
const TOKENS: [&str; 26] = [
    "\n",
    "\r",
    "\r\n",
    "\0",
    "\t",
    " ",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ":",
    ",",
    "-",
    "+",
    "@@",
    "---",
    "é",
    "😀",
    "\u{feff}",
    "\\ud800",
    "null",
    "4294967295",
    "99999999999999999999",
];

/// `COWRITE_TEST_RUNS` seeds, or else `quick` of them, from `COWRITE_TEST_SEED` on.
pub fn seeds(quick: u64) -> Range<u64> {
    let number = |variable: &str, default| {
        let parse = |it: String| it.parse().unwrap_or_else(|_| panic!("{variable} is no number"));
        std::env::var(variable).map_or(default, parse)
    };
    let first = number("COWRITE_TEST_SEED", 0);
    first..first + number("COWRITE_TEST_RUNS", quick)
}

/// One case's source of chance. If the test fails while it lives, it prints its seed.
pub struct Mutator {
    seed: u64,
    pub random: Rng,
}

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Self { seed, random: Rng::with_seed(seed) }
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.random.usize(..items.len())]
    }

    /// Cuts, repeats, overwrites and inserts, in one to three places.
    pub fn bytes(&mut self, valid: &[u8]) -> Vec<u8> {
        let mut bytes = valid.to_vec();
        for _ in 0..self.random.usize(1..=3) {
            let start = self.random.usize(..=bytes.len());
            let end = bytes.len().min(start + self.random.usize(..40));
            let (range, new) = match self.random.u8(..12) {
                0 => (start..bytes.len(), Vec::new()),
                1..=2 => (start..end, Vec::new()),
                3..=4 => (start..start, bytes[start..end].to_vec()),
                5 => (start..end.min(start + 1), vec![self.random.u8(..)]),
                6 => (start..start, self.pick(&TOKENS).repeat(300).into_bytes()),
                _ => (start..start, self.pick(&TOKENS).as_bytes().to_vec()),
            };
            bytes.splice(range, new);
        }
        bytes
    }

    pub fn text(&mut self, valid: &str) -> String {
        String::from_utf8_lossy(&self.bytes(valid.as_bytes())).into_owned()
    }

    /// Replaces one part, so that the result gets past the syntax and reaches what reads it.
    pub fn value(&mut self, value: &mut Value) {
        let mut parts: Vec<&mut Value> = match &mut *value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            _ => Vec::new(),
        };
        if !parts.is_empty() && self.random.u8(..8) > 0 {
            let part = parts.swap_remove(self.random.usize(..parts.len()));
            return self.value(part);
        }
        let numbers = [0, 1, 7, u64::from(u32::MAX), u64::MAX];
        let odd = json!([null, true, -1, 1e300, "", "é", [], {}, [[]], [null], {"type": 7}]);
        *value = match &*value {
            Value::String(text) if self.random.bool() => self.text(text).into(),
            Value::Number(_) if self.random.u8(..4) > 0 => json!(self.pick(&numbers)),
            _ => self.pick(odd.as_array().expect("a list")).clone(),
        };
    }

    /// Damages a JSON text: mostly its structure, and sometimes its bytes.
    pub fn json(&mut self, valid: &str) -> Vec<u8> {
        match serde_json::from_str(valid) {
            Ok(mut value) if self.random.u8(..4) > 0 => {
                self.value(&mut value);
                value.to_string().into_bytes()
            }
            _ => self.bytes(valid.as_bytes()),
        }
    }
}

impl Drop for Mutator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            _ = writeln!(io::stderr(), "COWRITE_TEST_SEED={} COWRITE_TEST_RUNS=1", self.seed);
        }
    }
}
