//! The images that a server has refused: its model sees none, or one is damaged or too large.
//!
//! They stay in the conversation, so sending them again would fail every later request. A new image
//! is still tried, since the fault may have been the old one's.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Part;
use crate::class::Class;
use crate::fault::Fault;
use crate::history::{Turn, images};

#[derive(Default)]
pub(crate) struct RefusedImages(Mutex<HashSet<u64>>);

impl RefusedImages {
    /// Servers do not say which image they mean, so all of the request's count. False if it had none.
    pub(crate) fn note(&self, model: &str, mut turns: Vec<Turn>) -> bool {
        let mut refused = self.lock();
        let before = refused.len();
        refused.extend(turns.iter_mut().flat_map(images).map(|image| key(model, image)));
        refused.len() > before
    }

    pub(crate) fn leave_out(&self, model: &str, turns: &mut [Turn]) {
        let refused = self.lock();
        if refused.is_empty() {
            return;
        }
        for image in turns.iter_mut().flat_map(images) {
            if refused.contains(&key(model, image)) {
                *image = Part::text("(An image was left out, because the server refused it.)");
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashSet<u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(model: &str, image: &Part) -> u64 {
    let mut hasher = DefaultHasher::new();
    model.hash(&mut hasher);
    if let Part::Image { base64, .. } = image {
        base64.hash(&mut hasher);
    }
    hasher.finish()
}

/// No two servers word it alike. llama.cpp answers with 500, and OpenRouter with 404.
pub(crate) fn is_about_images(fault: &Fault, model: &str) -> bool {
    const SIGNS: [&str; 4] = ["image", "images", "multimodal", "vision"];
    let (status, body) = match fault {
        Fault::Status { status: status @ ..=500, body, .. } => (Some(*status), body),
        Fault::Reported(body) => (None, body),
        _ => return false,
    };
    // The model's own name may hold such a word, and so may any page of HTML.
    let (said, model) = (body.to_lowercase(), model.to_lowercase());
    matches!(Class::of(status, body), Class::Refused | Class::NotFound | Class::Outage)
        && !said.trim_start().starts_with('<')
        && said
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| SIGNS.contains(&word) && !model.contains(word))
}
