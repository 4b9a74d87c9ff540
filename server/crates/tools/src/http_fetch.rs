//! `http_fetch`: a page as Markdown, a window at a time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_web::{Fetched, Page, Target, as_data};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

const WINDOW_BYTES: usize = 24_000;

pub(crate) struct HttpFetch;

#[derive(Deserialize)]
struct Arguments {
    url: String,
    offset: Option<usize>,
}

/// Kept so that its windows fit together, even if the server's next answer would differ.
#[derive(Default)]
struct LastPage(Mutex<Option<(Target, Page)>>);

impl LastPage {
    fn lock(&self) -> MutexGuard<'_, Option<(Target, Page)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Tool for HttpFetch {
    fn spec(&self) -> ToolSpec {
        spec(
            "http_fetch",
            "Get a web page as Markdown.",
            json!({"url": {"type": "string"}, "offset": {"type": "integer"}}),
            &["url"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        // As parsed, so that the user approves the host that will be reached.
        let url = arguments["url"].as_str().and_then(Target::spelled);
        CallSummary::new(ToolKind::Fetch, format!("Fetch {}", url.as_deref().unwrap_or("a page")))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { url, offset } = parse_arguments(arguments)?;
        let (offset, settings) = (offset.unwrap_or(0), context.settings().web.clone());
        let target = Target::parse(&url, &settings)?;
        let last: Arc<LastPage> = context.state();
        if let Some((asked, page)) = &*last.lock()
            && offset > 0
            && [asked.url(), &page.url].contains(&target.url())
        {
            return window(page, offset).map(Prepared::done);
        }
        let (url, host) = (target.url().to_string(), target.authority().to_owned());
        Ok(Prepared::fetch(url, host, move |_| async move {
            match cowrite_web::fetch(target.clone(), &settings).await? {
                Fetched::Page(page) => window(&last.lock().insert((target, page)).1, offset),
                Fetched::Elsewhere(url) => Ok(ToolOutput::text(format!(
                    "The server redirects elsewhere. To follow, fetch this URL.\n{}",
                    as_data(url.as_str())
                ))),
            }
        }))
    }
}

fn window(page: &Page, offset: usize) -> Result<ToolOutput, ToolError> {
    let Page { url, status, text, cut } = page;
    let total = text.len();
    if offset > 0 && offset >= total {
        return Err(ToolError::new(format!("Offset {offset} is past the page's {total} bytes.")));
    }
    let start = text.floor_char_boundary(offset);
    let mut end = text.floor_char_boundary(start + WINDOW_BYTES);
    if end < total {
        let line_end = text[start..end].rfind('\n').filter(|&at| at > WINDOW_BYTES / 2);
        end = line_end.map_or(end, |at| start + at + 1);
    }
    let mut lines = vec![as_data(&format!("URL: {url}\n\n{}", &text[start..end]))];
    if end < total {
        lines.push(format!("[Bytes {start}-{end} of {total}. Continue with offset {end}.]"));
    } else if text.is_empty() {
        lines.push("[The page has no text. It may need JavaScript, which is not run.]".into());
    }
    lines.extend(cut.map(|why| format!("[The page's end is missing: {why}.]")));
    match status {
        200..300 => Ok(ToolOutput::text(lines.join("\n"))),
        _ => Err(ToolError::new(format!("The server answered {status}.\n{}", lines.join("\n")))),
    }
}
