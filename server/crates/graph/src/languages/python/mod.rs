//! Python: its vocabulary and module rules. The other modules extract the facts.

mod assignments;
mod cuts;
mod definitions;
mod expressions;
mod statements;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::{DefId, Name, ScopeId};
use crate::index::{FileId, Index};
use crate::language::{BareMembers, Language, Manifest, ModuleTarget};
use crate::languages::visitor::Visitor;
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

pub(super) static PYTHON: Language = Language {
    family: Name::of("python"),
    extensions: &["py", "pyi", "pyw"],
    extract,
    prelude: include_str!("prelude.pyi"),
    module,
    submodule,
    is_manifest: |name| matches!(name, "pyproject.toml" | "setup.cfg"),
    manifest: |path, _| {
        Some(Manifest { base: path.parent().map(Path::to_path_buf), ..Manifest::default() })
    },
    bare_members: BareMembers { in_body: true, in_methods: false },
    constructor: Some(Name::of("__init__")),
    call_operator: Some(Name::of("__call__")),
    tuple_type: Some(Name::of("tuple")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AsPattern, AsPatternTarget, AssertStatement, Assignment, Attribute, Await, BinaryOperator, Block,
        BooleanOperator, BreakStatement, Call, CaseClause, CasePattern, ClassDefinition, ClassPattern,
        ComparisonOperator, ConcatenatedString, ConditionalExpression, ConstrainedType, ContinueStatement,
        DecoratedDefinition, Decorator, DefaultParameter, Dictionary, DictionaryComprehension,
        DictionarySplatPattern, DottedName, Ellipsis, ExceptClause, ExpressionList, False, Float, ForInClause,
        ForStatement, FunctionDefinition, GeneratorExpression, GenericType, GlobalStatement, Identifier, IfClause,
        IfStatement, ImportFromStatement, ImportStatement, Integer, Interpolation, KeywordArgument, KeywordPattern,
        Lambda, List, ListComprehension, ListPattern, ListSplat, ListSplatPattern, MatchStatement, MemberType,
        NamedExpression, NonlocalStatement, NotOperator, Pair, ParenthesizedExpression, PatternList, RaiseStatement,
        ReturnStatement, Set, SetComprehension, Slice, SplatPattern, String, StringContent, Subscript, True, Tuple,
        TuplePattern, Type, TypeAliasStatement, TypeParameter, TypedDefaultParameter, TypedParameter, UnionType,
        WhileStatement, WildcardImport, WithItem, Yield,
    }
    tokens { And = "and", Pipe = "|", Plus = "+", Minus = "-", Star = "*", Slash = "/" }
    fields {
        Alias, Alternative, Arguments, Attribute, Body, Condition, Consequence, Definition, Function, Key, Left,
        ModuleName, Name, Object, Parameters, ReturnType, Right, Subject, Subscript, Superclasses, Type,
        TypeParameters, Value,
    }
}

/// A smaller file is parsed whole in a few milliseconds.
const MIN_BYTES_TO_CUT: usize = 16 << 10;

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::PYTHON));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The block being visited.
    block: Block,
    /// Within a method: the name of its receiver, and its class.
    receiver: Option<(Name, DefId)>,
    /// Names that `global` or `nonlocal` keep from being defined in a scope.
    borrowed: Vec<(ScopeId, Name)>,
}

#[derive(Clone, Copy)]
struct Block {
    span: Span,
    /// Where the function or file around it ends.
    scope_end: u32,
    /// Whether control never runs on past its end.
    exits: bool,
}

fn extract(out: &mut Builder, _extension: &str) {
    let syntax = match out.source.len() {
        ..MIN_BYTES_TO_CUT => GRAMMAR.parse(out.source),
        _ => GRAMMAR.parse_pieces(out.source, &cuts::pieces(out.source), K::Block, out.trees),
    };
    let block = Block { span: Span::new(0, u32::MAX), scope_end: u32::MAX, exits: false };
    Extractor { out, block, receiver: None, borrowed: Vec::new() }.visit(syntax.root());
}

/// The modules of which the prelude describes a part.
const STANDARD_MODULES: &[&str] = &[
    "builtins",
    "collections",
    "contextlib",
    "copy",
    "dataclasses",
    "functools",
    "itertools",
    "typing",
    "typing_extensions",
    "weakref",
];

fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let (folder, dotted) = (index[file].folder(), specifier.trim_start_matches('.'));
    let relative = dotted.replace('.', "/");
    if let Some(levels) = (specifier.len() - dotted.len()).checked_sub(1) {
        let found =
            folder.ancestors().nth(levels).and_then(|base| module_at(index, base, &relative));
        return found.unwrap_or(ModuleTarget::Missing);
    }
    let top = dotted.split('.').next().unwrap_or_default();
    if STANDARD_MODULES.contains(&top) {
        return ModuleTarget::Standard;
    }
    // Imports start at a folder that is not itself a package, or at another project of a monorepo.
    let outward = folder.ancestors().filter(|base| index.file(&base.join("__init__.py")).is_none());
    let projects =
        ["pyproject.toml", "setup.cfg"].into_iter().flat_map(|name| index.manifests_named(name));
    let bases = outward
        .chain(projects.map(|(base, _)| base))
        .flat_map(|base| [base.into(), base.join("src"), base.join("lib")]);
    let mut fallback = None;
    for base in bases.filter(|base| index.is_folder(base)) {
        match module_at(index, &base, &relative) {
            Some(ModuleTarget::File(file)) => return ModuleTarget::File(file),
            folder => fallback = fallback.or(folder),
        }
    }
    fallback.unwrap_or(ModuleTarget::External)
}

fn submodule(index: &Index, parent: &Path, name: &str) -> Option<ModuleTarget> {
    let folder = if parent.file_stem()? == "__init__" { parent.parent()? } else { parent };
    module_at(index, folder, name)
}

fn module_at(index: &Index, base: &Path, relative: &str) -> Option<ModuleTarget> {
    let folder = base.join(relative);
    let package = ["__init__.py", "__init__.pyi"].into_iter().map(|name| folder.join(name));
    let single =
        ["py", "pyi"].into_iter().map(|extension| base.join(format!("{relative}.{extension}")));
    let file = package.chain(single).find_map(|path| index.file(&path));
    file.map(ModuleTarget::File)
        .or_else(|| index.is_folder(&folder).then_some(ModuleTarget::Folder(folder)))
}
