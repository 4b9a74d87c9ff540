//! From HTML to what a reader came for, as Markdown.
//!
//! The tree is pruned first. That also bounds its depth, which the converter recurses over, and
//! the size of the output, which links and indentation could make far larger than the input.

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use markup5ever_rcdom::{Handle, NodeData};
use url::Url;

use crate::{WebError, html};

const DEEPEST: usize = 160;
const MOST_OUTPUT: usize = 16 << 20;
const LONGEST_LINK: usize = 2048;
const UNREAD_TAGS: [&str; 12] = [
    "head", "script", "style", "noscript", "template", "nav", "svg", "canvas", "iframe", "select",
    "noembed", "noframes",
];
const UNREAD_ROLES: [&str; 4] = ["navigation", "banner", "contentinfo", "search"];

/// The Markdown, and whether it reaches the end of the page.
pub(crate) fn to_markdown(html: &str, url: &Url) -> Result<(String, bool), WebError> {
    let (document, is_whole) = html::parse(html);
    let head = find(&document, |node| tag(node) == "head");
    let in_head = |name| find(head.as_ref()?, |node| tag(node) == name);
    let title = in_head("title").map(|title| text_of(&title)).unwrap_or_default();
    let base = in_head("base").and_then(|base| absolute(url, &attribute(&base, "href")?));
    let mut pruner = Pruner { base: base.as_ref().unwrap_or(url), output: 0 };
    pruner.prune(&document, 0);

    let is_main = |node: &Handle| tag(node) == "main" || has_role(node, &["main"]);
    let main = find(&document, is_main).filter(|main| !text_of(main).is_empty());
    let root = main.as_ref().unwrap_or(&document);
    let body = converter().convert(root).map_err(|_| WebError::Unreadable)?;
    let needs_title = !title.is_empty() && find(root, |node| tag(node) == "h1").is_none();
    let text = if needs_title { format!("# {title}\n\n{}", body.trim()) } else { body };
    Ok((text.trim().into(), is_whole && pruner.output <= MOST_OUTPUT))
}

struct Pruner<'a> {
    base: &'a Url,
    /// A high estimate of the Markdown's size so far.
    output: usize,
}

impl Pruner<'_> {
    fn prune(&mut self, parent: &Handle, depth: usize) {
        parent.children.borrow_mut().retain(|node| {
            if depth > DEEPEST || self.output > MOST_OUTPUT || is_unread(node) {
                return false;
            }
            match &node.data {
                NodeData::Text { contents } => {
                    let text = contents.borrow();
                    self.output += text.len() + depth * (1 + text.matches('\n').count());
                }
                NodeData::Element { attrs, .. } => attrs.borrow_mut().retain_mut(|attribute| {
                    if matches!(&*attribute.name.local, "href" | "src") {
                        let Some(link) = absolute(self.base, &attribute.value) else {
                            return false;
                        };
                        attribute.value = link.as_str().into();
                    }
                    self.output += attribute.value.len();
                    true
                }),
                _ => {}
            }
            self.output += depth;
            self.prune(node, depth + 1);
            // One text can pass the limit on its own.
            self.output <= MOST_OUTPUT || !matches!(node.data, NodeData::Text { .. })
        });
    }
}

fn is_unread(node: &Handle) -> bool {
    let is_permalink = || {
        attribute(node, "href").is_some_and(|link| link.starts_with('#'))
            && matches!(&*text_of(node), "" | "#" | "¶" | "§" | "\u{200b}")
    };
    UNREAD_TAGS.contains(&tag(node))
        || has_role(node, &UNREAD_ROLES)
        || attribute(node, "hidden").is_some_and(|how| how != "until-found")
        || attribute(node, "aria-hidden").is_some_and(|value| value == "true")
        || is_permalink()
}

/// `None` for what cannot be followed, such as `javascript:` and `data:`.
fn absolute(base: &Url, link: &str) -> Option<Url> {
    let link = (link.len() <= LONGEST_LINK).then(|| base.join(link).ok())??;
    matches!(link.scheme(), "http" | "https" | "mailto").then_some(link)
}

fn converter() -> HtmlToMarkdown {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    HtmlToMarkdown::builder().options(options).add_handler(vec!["table"], table).build()
}

/// Unlike the converter's own, pads no cell: one long cell would multiply by the number of rows.
fn table(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut caption = String::new();
    for section in &table.node.children() {
        if section.tag_name() == Some("caption") {
            caption = handlers.walk_children_content(&section, table.context);
            continue;
        }
        for row in section.children().iter().filter(|row| row.tag_name() == Some("tr")) {
            let cells = row.children();
            let cells = cells.iter().filter(|cell| matches!(cell.tag_name(), Some("td" | "th")));
            let cells = cells.map(|cell| handlers.walk_children_content(&cell, table.context));
            rows.push(cells.map(|cell| cell.trim().into()).collect());
        }
    }
    // A table around code or other tables lays a page out, and its cells are read in turn.
    let is_layout = rows.iter().flatten().any(|cell| cell.contains("```") || cell.contains("---|"));
    let body = if is_layout {
        rows.concat().join("\n\n")
    } else {
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect();
            format!("| {} |", cells.join(" | "))
        };
        let mut lines: Vec<String> = rows.iter().map(line).collect();
        if let Some(width) = rows.iter().map(Vec::len).max() {
            lines.insert(1, format!("|{}", "---|".repeat(width)));
        }
        lines.join("\n")
    };
    Some(format!("\n\n{}\n\n", format!("{}\n\n{body}", caption.trim()).trim()).into())
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn tag(node: &Handle) -> &str {
    match &node.data {
        NodeData::Element { name, .. } => &name.local,
        _ => "",
    }
}

fn attribute(node: &Handle, name: &str) -> Option<String> {
    let NodeData::Element { attrs, .. } = &node.data else { return None };
    attrs.borrow().iter().find(|it| &*it.name.local == name).map(|it| it.value.to_string())
}

fn has_role(node: &Handle, roles: &[&str]) -> bool {
    attribute(node, "role").is_some_and(|role| roles.contains(&role.as_str()))
}

/// In document order, without recursion.
fn descendants(root: &Handle) -> impl Iterator<Item = Handle> {
    let mut pending = vec![root.clone()];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(node.children.borrow().iter().rev().cloned());
        Some(node)
    })
}

fn find(root: &Handle, is_wanted: impl Fn(&Handle) -> bool) -> Option<Handle> {
    descendants(root).find(is_wanted)
}

fn text_of(root: &Handle) -> String {
    let texts = descendants(root).filter_map(|node| match &node.data {
        NodeData::Text { contents } => Some(contents.borrow().to_string()),
        _ => None,
    });
    one_line(&texts.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(html: &str) -> (String, bool) {
        let url = Url::parse("https://a.test/docs/page").expect("a URL");
        to_markdown(html, &url).expect("Markdown")
    }

    #[test]
    fn content_stays_and_the_rest_goes() {
        let table = [
            ("<title>T</title><style>a{}</style><nav>n</nav><p>a<script>b</script>", "# T\n\na"),
            ("<title>T</title>menu<main><h1>H<a href=#h>¶</a></h1></main>footer", "# H"),
            ("<main></main>a<p hidden>b<p role=navigation>c<!-- d -->", "a"),
            ("<a href=../b>b</a> <a href=javascript:c>c</a>", "[b](https://a.test/b) c"),
            ("<base href=/v2/><img src=i alt=a><img src=data:,a>", "![a](https://a.test/v2/i)"),
            ("<pre><code class=language-rs>a &lt; b\n  c</code></pre>", "```rs\na < b\n  c\n```"),
            ("<ul><li>a<li>b</ul>", "- a\n- b"),
            (
                "<table><tr><th>a<th>b<tr><td>long<td>d</table>",
                "| a | b |\n|---|---|\n| long | d |",
            ),
            ("<table><tr><td>1<td><pre><code>a\nb</code></pre></table>", "1\n\n```\na\nb\n```"),
        ];
        for (html, markdown) in table {
            assert_eq!(convert(html), (markdown.into(), true), "{html}");
        }
    }

    #[test]
    fn deep_nesting_keeps_its_text() {
        for tags in ["<div>", "<b>", "<ul><li>", "<blockquote>", "<table><tr><td>", "<span>"] {
            let (text, _) = convert(&format!("{}core<script>code</script>", tags.repeat(20_000)));
            assert!(text.contains("core") && !text.contains("code"), "{tags}: {text}");
        }
    }

    #[test]
    fn a_small_page_cannot_grow_without_bound() {
        let link = format!("<p><a href={}>", "x".repeat(2000)) + &"<p>a".repeat(20_000);
        let quotes = "<blockquote>".repeat(100) + "<pre>" + &"a\n".repeat(200_000);
        for html in [link, quotes] {
            let (text, is_whole) = convert(&html);
            assert!(!is_whole && text.len() < 2 * MOST_OUTPUT, "{} bytes", text.len());
        }
    }
}
