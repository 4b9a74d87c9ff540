//! From a specifier to a file: relative paths, `tsconfig.json` aliases and workspace packages.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::index::{FileId, Index};
use crate::language::{Manifest, ModuleTarget, join_lexically};

const SUFFIXES: &[&str] = &[".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts"];
const MAX_CONFIGS: usize = 8;

pub(super) fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let folder = index[file].folder();
    if specifier.starts_with('.') {
        let is_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
        let path = join_lexically(folder, specifier);
        return file_at(index, &if is_folder { path.join("index") } else { path })
            .map_or(ModuleTarget::Missing, ModuleTarget::File);
    }
    match by_config(index, folder, specifier).or_else(|| by_package(index, specifier)) {
        Some(file) => ModuleTarget::File(file),
        // A bundler's alias for a folder of the project.
        None if ["@/", "~", "#"].iter().any(|prefix| specifier.starts_with(prefix)) => {
            ModuleTarget::Missing
        }
        None => ModuleTarget::External,
    }
}

fn file_at(index: &Index, path: &Path) -> Option<FileId> {
    let path = path.to_str()?;
    // `./a.js` may well mean `./a.ts`.
    let stem = SUFFIXES.iter().rev().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path);
    let with_suffix = |stem: &str| {
        SUFFIXES.iter().find_map(|suffix| index.file(Path::new(&format!("{stem}{suffix}"))))
    };
    index
        .file(Path::new(path))
        .or_else(|| with_suffix(stem))
        .or_else(|| with_suffix(&format!("{path}/index")))
}

fn by_config(index: &Index, folder: &Path, specifier: &str) -> Option<FileId> {
    let mut candidates = folder
        .ancestors()
        .flat_map(|folder| ["tsconfig.json", "jsconfig.json"].map(|name| folder.join(name)));
    let mut configs = vec![candidates.find_map(|path| index.manifests.get_key_value(&path))?];
    for position in 0..MAX_CONFIGS {
        let extended = configs.get(position).map_or(&[][..], |(_, config)| &config.extends);
        configs.extend(extended.iter().filter_map(|path| index.manifests.get_key_value(path)));
    }
    let base = configs.iter().find_map(|(_, config)| config.base.as_deref());
    let aliased = configs.iter().find_map(|(path, config)| {
        let base = base.or(path.parent())?;
        config.aliases.iter().find_map(|(pattern, targets)| {
            let rest = match pattern.split_once('*') {
                Some((prefix, suffix)) => specifier.strip_prefix(prefix)?.strip_suffix(suffix)?,
                None => (pattern == specifier).then_some("")?,
            };
            targets.iter().find_map(|target| {
                file_at(index, &join_lexically(base, &target.replace('*', rest)))
            })
        })
    });
    aliased.or_else(|| file_at(index, &join_lexically(base?, specifier)))
}

fn by_package(index: &Index, specifier: &str) -> Option<FileId> {
    index.manifests_named("package.json").find_map(|(folder, manifest)| {
        match specifier.strip_prefix(manifest.package.as_deref()?)? {
            "" => manifest.entries.iter().find_map(|entry| file_at(index, entry)),
            rest => [folder.join("src"), folder.into()]
                .iter()
                .find_map(|base| file_at(index, &base.join(rest.strip_prefix('/')?))),
        }
    })
}

pub(super) fn is_manifest(name: &str) -> bool {
    name == "package.json"
        || name == "jsconfig.json"
        || name.starts_with("tsconfig") && name.ends_with(".json")
}

pub(super) fn manifest(path: &Path, text: &str) -> Option<Manifest> {
    let (folder, json) = (path.parent()?, serde_json::from_str::<Value>(&strict_json(text)).ok()?);
    let place = |value: &Value| Some(join_lexically(folder, value.as_str()?));
    let strings = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items
            .iter()
            .filter_map(|item| Some(item.as_str().or_else(|| item["path"].as_str())?.to_owned()))
            .collect()
    };
    if path.ends_with("package.json") {
        // Sources come before `main`, which usually names build output.
        let named = [
            &json["exports"],
            &json["exports"]["."],
            &json["types"],
            &json["module"],
            &json["main"],
        ]
        .into_iter()
        .filter_map(place);
        let entries = place(&json["source"])
            .into_iter()
            .chain([folder.join("src/index")])
            .chain(named)
            .chain([folder.join("index")]);
        return Some(Manifest {
            package: json["name"].as_str().map(str::to_owned),
            entries: entries.collect(),
            ..Manifest::default()
        });
    }
    let options = &json["compilerOptions"];
    let mut aliases: Vec<_> = options["paths"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(pattern, targets)| (pattern.clone(), strings(targets)))
        .collect();
    // The longest prefix wins.
    aliases.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.find('*').unwrap_or(usize::MAX)));
    let config = |name: String| -> PathBuf {
        join_lexically(folder, &format!("{}.json", name.trim_end_matches(".json")))
    };
    let extends = strings(&json["extends"])
        .into_iter()
        .chain(strings(&json["references"]))
        .map(config)
        .collect();
    Some(Manifest { aliases, base: place(&options["baseUrl"]), extends, ..Manifest::default() })
}

/// Drops the comments and trailing commas that `tsconfig.json` allows.
fn strict_json(text: &str) -> String {
    let (mut strict, mut rest, mut in_string) = (String::new(), text.chars(), false);
    while let Some(letter) = rest.next() {
        match (letter, rest.as_str()) {
            ('\\', _) if in_string => strict.extend([letter].into_iter().chain(rest.next())),
            ('/', after) if !in_string => {
                let end = if after.starts_with('*') { "*/" } else { "\n" };
                rest = after.split_once(end).map_or("", |(_, after)| after).chars();
            }
            _ => {
                in_string ^= letter == '"';
                if !in_string && matches!(letter, '}' | ']') {
                    strict.truncate(strict.trim_end().trim_end_matches(',').len());
                }
                strict.push(letter);
            }
        }
    }
    strict
}
