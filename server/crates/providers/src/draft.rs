//! A reply while it is streamed. Decoders fill it in; what may be kept is decided here, once.

use serde_json::Value;

use crate::history::arguments_object;
use crate::salvage::{self, Watch};
use crate::{Block, Completion, Delta, Finish, Origin, Reply, ToolCall, Usage};

pub(crate) type OnDelta<'a> = &'a mut (dyn for<'d> FnMut(Delta<'d>) + Send);

/// Many times the longest output of any model.
const MOST_BYTES: usize = 16 << 20;
const MOST_BLOCKS: usize = 10_000;

pub(crate) struct Draft<'a> {
    blocks: Vec<Block>,
    /// Roughly what the blocks hold. A decoder counts what it stores other than by `append`.
    pub(crate) bytes: usize,
    on_delta: OnDelta<'a>,
    /// Recovers no calls until it is replaced by one that knows the tools.
    pub(crate) watch: Watch<'a>,
    /// The stop reason, once the server has given one.
    pub(crate) finish: Option<Finish>,
    pub(crate) usage: Option<Usage>,
}

/// A block of the draft, which later events can add to.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

/// Roughly the memory that a value takes, which for a small one is many times its text.
pub(crate) fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, field)| key.len() + weight(field)).sum(),
        _ => 0,
    };
    size_of::<Value>() + inside
}

impl<'a> Draft<'a> {
    pub(crate) fn new(on_delta: OnDelta<'a>) -> Self {
        let watch = Watch::default();
        Self { blocks: Vec::new(), bytes: 0, on_delta, watch, finish: None, usage: None }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.bytes > MOST_BYTES || self.blocks.len() > MOST_BLOCKS
    }

    pub(crate) fn open_text(&mut self) -> Slot {
        self.open(Block::Text { text: String::new(), opaque: None })
    }

    pub(crate) fn open_reasoning(&mut self) -> Slot {
        self.open(Block::Reasoning { text: String::new(), opaque: None })
    }

    pub(crate) fn open_call(&mut self, id: &str, name: &str) -> Slot {
        self.bytes += id.len() + name.len();
        let id =
            if id.is_empty() { format!("call{:05}", self.blocks.len()) } else { id.to_owned() };
        self.open(Block::ToolCall(ToolCall {
            id,
            name: name.into(),
            arguments: String::new(),
            opaque: None,
        }))
    }

    fn open(&mut self, block: Block) -> Slot {
        self.blocks.push(block);
        Slot(self.blocks.len() - 1)
    }

    /// Adds to the block's text, or to its arguments.
    pub(crate) fn append(&mut self, slot: Slot, piece: &str) {
        self.bytes += piece.len();
        let (text, delta) = match &mut self.blocks[slot.0] {
            Block::Text { text, .. } => (text, Some(Delta::Text(self.watch.push(piece)))),
            Block::Reasoning { text, .. } => (text, Some(Delta::Reasoning(piece))),
            Block::ToolCall(call) => (&mut call.arguments, None),
        };
        text.push_str(piece);
        if let Some(delta) =
            delta.filter(|delta| !matches!(delta, Delta::Text("") | Delta::Reasoning("")))
        {
            (self.on_delta)(delta);
        }
    }

    pub(crate) fn call(&mut self, slot: Slot) -> Option<&mut ToolCall> {
        match &mut self.blocks[slot.0] {
            Block::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    /// Null until a decoder writes to it.
    pub(crate) fn opaque(&mut self, slot: Slot) -> &mut Value {
        let (Block::Text { opaque, .. }
        | Block::Reasoning { opaque, .. }
        | Block::ToolCall(ToolCall { opaque, .. })) = &mut self.blocks[slot.0];
        opaque.get_or_insert_default()
    }

    pub(crate) fn complete(mut self, origin: Origin) -> Completion {
        let finish = self.finish.unwrap_or(Finish::Done);
        self.settle_held_text(finish);
        self.blocks.retain_mut(|block| match (block, finish) {
            (Block::Text { text, opaque } | Block::Reasoning { text, opaque }, _) => {
                !text.is_empty() || opaque.is_some()
            }
            (Block::ToolCall(_), Finish::Refusal) => false,
            (Block::ToolCall(call), Finish::OutputLimit) => {
                arguments_object(&call.arguments).is_some()
            }
            (Block::ToolCall(call), Finish::Done) => {
                if call.arguments.trim().is_empty() {
                    call.arguments = "{}".to_owned();
                } else if let Some(repaired) = salvage::repair(&call.arguments) {
                    call.arguments = Value::Object(repaired).to_string();
                }
                self.watch.unquote(call);
                true
            }
        });
        Completion { reply: Reply { origin, blocks: self.blocks }, finish, usage: self.usage }
    }

    /// Turns the text that was held back into calls, or else shows it.
    fn settle_held_text(&mut self, finish: Finish) {
        let has_calls = self.blocks.iter().any(|block| matches!(block, Block::ToolCall(_)));
        let may_recover = finish == Finish::Done && !has_calls;
        let held = self.watch.held();
        let Some(calls) = may_recover.then(|| self.watch.calls()).flatten() else {
            if !held.is_empty() {
                (self.on_delta)(Delta::Text(held));
            }
            return;
        };
        let mut excess = held.len();
        for block in self.blocks.iter_mut().rev() {
            if let Block::Text { text, opaque } = block
                && excess > 0
            {
                let cut = excess.min(text.len());
                text.truncate(text.len() - cut);
                excess -= cut;
                // A signature does not cover the shortened text.
                *opaque = None;
            }
        }
        for call in calls {
            let slot = self.open_call("", &call.name);
            self.append(slot, &Value::Object(call.arguments).to_string());
        }
    }
}
