//! Sentences for the user, each given once in a session.

use std::sync::Mutex;

use crate::{Workspace, locked};

#[derive(Default)]
pub(crate) struct Notices(Mutex<Vec<Notice>>);

struct Notice {
    text: String,
    is_given: bool,
}

impl Workspace {
    /// What the user has not been told yet.
    pub fn take_notices(&self) -> Vec<String> {
        let mut notices = locked(&self.notices.0);
        let new = notices.iter_mut().filter(|notice| !notice.is_given);
        new.map(|notice| {
            notice.is_given = true;
            notice.text.clone()
        })
        .collect()
    }

    pub fn notify_once(&self, text: impl Into<String>) {
        let text = text.into();
        let mut notices = locked(&self.notices.0);
        if notices.iter().all(|notice| notice.text != text) {
            notices.push(Notice { text, is_given: false });
        }
    }
}
