//! Rust: its vocabulary and module rules. `items`, `types`, `expressions` and `macros` extract the facts.
//!
//! References and pointers are transparent: `&T` is `T`. Macros are not expanded.

mod expressions;
mod items;
mod macros;
#[cfg(test)]
mod tests;
mod types;

use std::path::Path;
use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::Name;
use crate::index::{FileId, Index};
use crate::language::{Language, Manifest, ModuleTarget, join_lexically};
use crate::languages::visitor::Visitor;
use crate::syntax::{Grammar, vocabulary};

pub(super) static RUST: Language = Language {
    family: Name::of("rust"),
    extensions: &["rs"],
    extract: |out, _| {
        let syntax = GRAMMAR.parse(out.source);
        Extractor { out, modules: Vec::new(), macro_depth: 0, path_attribute: None }
            .visit(syntax.root());
    },
    prelude: include_str!("prelude.rs"),
    module,
    is_manifest: |name| name == "Cargo.toml",
    manifest,
    bare_modules: true,
    delegate: Some(Name::of("Target")),
    root_type: Some(Name::of("AnyValue")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AbstractType, ArrayExpression, ArrayType, AssociatedType, AsyncBlock, AttributeItem, AwaitExpression, Block,
        BooleanLiteral, BoundedType, BracketedType, CallExpression, CharLiteral, ClosureExpression, ConstItem,
        ConstParameter, Crate, DynamicType, ElseClause, EnumItem, EnumVariant, ExpressionStatement,
        ExternCrateDeclaration, FieldDeclaration, FieldExpression, FieldInitializer, FieldPattern, FloatLiteral,
        ForExpression, FunctionItem, FunctionSignatureItem, FunctionType, GenericFunction, GenericType,
        GenericTypeWithTurbofish, HigherRankedTraitBound, Identifier, IfExpression, ImplItem, IndexExpression,
        InnerAttributeItem, Label, LetCondition, LetDeclaration, Lifetime, MacroDefinition, MacroInvocation,
        MatchExpression, ModItem, OrderedFieldDeclarationList, Parameter, ParenthesizedExpression, PointerType,
        PrimitiveType, QualifiedType, RangeExpression, RawStringLiteral, ReferenceExpression, ReferenceType,
        RemainingFieldPattern, ReturnExpression, ScopedIdentifier, ScopedTypeIdentifier, ScopedUseList,
        SelfParameter, SelfValue = "self", ShorthandFieldIdentifier, ShorthandFieldInitializer, SlicePattern,
        StaticItem, StringContent, StringLiteral, StructExpression, StructItem, StructPattern, Super, TokenTree,
        TraitItem, TryExpression, TupleExpression, TuplePattern, TupleStructPattern, TupleType, TypeBinding,
        TypeCastExpression, TypeIdentifier, TypeItem, TypeParameter, UnaryExpression, UnionItem, UnsafeBlock,
        UseAsClause, UseDeclaration, UseList, UseWildcard, VisibilityModifier, WhereClause, WhileExpression,
    }
    tokens { Underscore = "_", Comma = ",", Dot = ".", Colons = "::", Bang = "!" }
    fields {
        Alias, Alternative, Argument, Arguments, Body, Bounds, Condition, Consequence, DefaultType, Element, Field,
        Function, Left, Length, List, Macro, Name, Parameters, Path, Pattern, ReturnType, Right, Trait, Type,
        TypeArguments, TypeParameters, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::RUST));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The names of the inline modules around the node being visited.
    modules: Vec<String>,
    macro_depth: u32,
    /// The text of a `#[path = "…"]` that the next module will take.
    path_attribute: Option<String>,
}

/// More levels of modules than any crate has; it ends a cycle of files that declare each other.
const MAX_MODULE_DEPTH: usize = 32;

/// Specifiers are `crate`, `super` or `super/super…`, `mod:a/b`, `path:FILE`, or a crate's name.
fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let (path, folder) = (&index[file].path, index[file].folder());
    let mut ancestors = std::iter::successors(Some(file), |&file| parent_module(index, file))
        .take(MAX_MODULE_DEPTH);
    let found = match specifier.split_once(':') {
        Some(("path", relative)) => index.file(&join_lexically(folder, relative)),
        Some((_, name)) => {
            // A crate's root keeps its modules beside it; other files, in a folder of their name.
            let mut bases = [path.with_extension(""), folder.to_path_buf()].into_iter();
            bases.find_map(|base| {
                index
                    .file(&base.join(format!("{name}.rs")))
                    .or_else(|| index.file(&base.join(name).join("mod.rs")))
            })
        }
        None if specifier == "crate" => ancestors.last(),
        None if specifier.split('/').all(|step| step == "super") => {
            ancestors.nth(specifier.split('/').count())
        }
        None if matches!(specifier, "std" | "core" | "alloc" | "indexmap" | "hashbrown") => {
            return ModuleTarget::Standard;
        }
        None => {
            let packages = index
                .manifests_named("Cargo.toml")
                .filter(|(_, manifest)| manifest.package.as_deref() == Some(specifier));
            let library = packages
                .flat_map(|(_, manifest)| &manifest.entries)
                .find_map(|entry| index.file(entry));
            return match library {
                Some(library) => ModuleTarget::File(library),
                // Crates are named in lower case; anything else may come from a macro.
                None if specifier.starts_with(char::is_uppercase) => ModuleTarget::Missing,
                None => ModuleTarget::External,
            };
        }
    };
    found.map_or(ModuleTarget::Missing, ModuleTarget::File)
}

/// The file that declares this one with `mod`.
fn parent_module(index: &Index, file: FileId) -> Option<FileId> {
    let path: &Path = &index[file].path;
    let module = if path.ends_with("mod.rs") { path.parent()? } else { path };
    let (name, folder) = (module.file_stem()?.to_str()?, module.parent()?);
    let usual = [
        folder.join("mod.rs"),
        folder.with_extension("rs"),
        folder.join("lib.rs"),
        folder.join("main.rs"),
    ];
    let mut candidates = usual
        .iter()
        .filter_map(|path| index.file(path))
        .chain(index.files_in(folder).iter().copied());
    candidates.find(|&parent| parent != file && index.declares_module(parent, name))
}

fn manifest(path: &Path, text: &str) -> Option<Manifest> {
    let document: toml_edit::DocumentMut = text.parse().ok()?;
    let setting = |table: &str, key: &str| document.get(table)?.get(key)?.as_str();
    let package = setting("lib", "name").or_else(|| setting("package", "name"))?.replace('-', "_");
    let entry = join_lexically(path.parent()?, setting("lib", "path").unwrap_or("src/lib.rs"));
    Some(Manifest { package: Some(package), entries: vec![entry], ..Manifest::default() })
}
