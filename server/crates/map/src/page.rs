//! The HTML map: the files in `page/` and the whole graph, in one file.
//!
//! The project's text enters the page only as JSON in which `<` is escaped. The page's policy lets
//! nothing run or load but its own script and style, by their hashes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use cowrite_graph::{Location, SymbolId};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::Project;

const BODY: &str = include_str!("../page/body.html");
const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("../page/model.js"),
    include_str!("../page/elements.js"),
    include_str!("../page/tree.js"),
    include_str!("../page/search.js"),
    include_str!("../page/drawings.js"),
    include_str!("../page/details.js"),
    include_str!("../page/main.js"),
);

/// The files count from zero, and the symbols carry on.
type Number = usize;
/// The definition or file that holds a use, and the use's line.
type Site = (Number, u32);

/// `MapData` in `page/model.js`. Tuples keep a large project's page small.
#[derive(Serialize)]
struct Data<'a> {
    root: String,
    warnings: Vec<String>,
    files: Vec<String>,
    /// The parent, kind, name, qualified name, line and signature.
    symbols: Vec<(Number, &'a str, &'a str, &'a str, u32, &'a str)>,
    resolved: Vec<(Site, Number)>,
    possible: Vec<(Vec<Site>, Vec<Number>)>,
    overrides: Vec<(Number, Number)>,
    declarations: Vec<(Number, Number)>,
}

/// Each project has one map in the cache folder, which the next one replaces.
pub fn default_map_path(cache_dir: &Path, root: &Path) -> PathBuf {
    let hash = xxh3_64(root.as_os_str().as_encoded_bytes());
    cache_dir.join("maps").join(format!("{hash:016x}.html"))
}

pub(crate) fn render(project: &Project) -> serde_json::Result<String> {
    let data = data(project)?.replace('<', "\\u003c");
    // Browsers hash the text after they have turned CRLF into LF.
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace("\r\n", "\n"));
    let [style_hash, script_hash] = [&style, &script].map(|text| {
        BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, text.as_bytes()))
    });
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Code map</title>
<style>{style}</style>
{BODY}<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</html>
"#
    ))
}

fn data(project: &Project) -> serde_json::Result<String> {
    let graph = &project.graph;
    let (files, definitions, edges) = (graph.files(), graph.search(|_| true), graph.edges());
    let file_numbers: HashMap<&Path, Number> = files.iter().map(|file| &**file).zip(0..).collect();
    let numbers: HashMap<SymbolId, Number> =
        definitions.iter().map(|definition| definition.id).zip(files.len()..).collect();
    let number = |symbol: &SymbolId| numbers.get(symbol).copied();
    let holder = |symbol: Option<SymbolId>, path: &Path| {
        symbol.as_ref().and_then(number).unwrap_or_else(|| file_numbers[path])
    };
    let site = |place: &Location| {
        let user = graph.enclosing(place).map(|user| user.id);
        (holder(user, &place.path), place.range.start.line + 1)
    };

    let symbols = definitions.iter().map(|one| {
        let (parent, line) =
            (holder(one.parent, &one.location.path), one.location.range.start.line);
        (parent, one.kind.label(), &*one.name, &*one.qualified_name, line + 1, &*one.signature)
    });
    let links = files.iter().flat_map(|file| graph.links_from(file));
    let mut resolved: Vec<_> = (edges.resolved.iter())
        .filter_map(|(place, symbol)| Some((site(place), number(symbol)?)))
        .chain(links.map(|link| (site(&link.location), file_numbers[&*link.target])))
        .collect();
    resolved.sort_unstable();
    let possible = edges.possible.iter().map(|(symbols, places)| {
        (places.iter().map(site).collect(), symbols.iter().filter_map(number).collect())
    });
    let pairs = |pairs: &[(SymbolId, SymbolId)]| -> Vec<_> {
        pairs.iter().filter_map(|(one, other)| number(one).zip(number(other))).collect()
    };
    serde_json::to_string(&Data {
        root: project.root.display().to_string(),
        warnings: graph.limits(),
        files: files.iter().map(|file| project.show(file)).collect(),
        symbols: symbols.collect(),
        resolved,
        possible: possible.collect(),
        overrides: pairs(&edges.overrides),
        declarations: pairs(&edges.declarations),
    })
}
