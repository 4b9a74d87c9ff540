//! C and C++: their vocabulary and include rules. `preprocessor` makes the text fit for the grammar;
//! `macros`, `declarations`, `types` and `expressions` extract the facts.
//!
//! Macros are not expanded, and all branches of a conditional are read. References and `const` are
//! transparent; pointers and arrays are the prelude's `__pointer`.

mod annotations;
mod declarations;
mod expressions;
mod macros;
mod preprocessor;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::preprocessor::Aside;
use crate::builder::Builder;
use crate::facts::{Name, ScopeId, Spaces};
use crate::index::{FileId, Index};
use crate::language::{BareMembers, Language, ModuleTarget, join_lexically};
use crate::languages::visitor::Visitor;
use crate::syntax::{Grammar, vocabulary};

pub(super) static C: Language = Language {
    family: Name::of("c"),
    extensions: &["cpp", "cc", "cxx", "hpp", "hh", "hxx", "inl", "ipp", "tpp", "c", "h"],
    extract,
    prelude: include_str!("prelude.hpp"),
    module,
    translation_units: true,
    bare_members: BareMembers { in_body: true, in_methods: true },
    overloads: true,
    call_operator: Some(Name::of("operator()")),
    delegate: Some(Name::of("__pointee")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AbstractArrayDeclarator, AbstractFunctionDeclarator, AbstractParenthesizedDeclarator,
        AbstractPointerDeclarator, AbstractReferenceDeclarator, AliasDeclaration, ArgumentList, ArrayDeclarator,
        AssignmentExpression, AttributedDeclarator, AttributeDeclaration, AttributeSpecifier, BaseClassClause,
        BinaryExpression, CallExpression, CastExpression, CatchClause, CharLiteral, ClassSpecifier,
        CommaExpression, CompoundLiteralExpression, CompoundStatement, ConcatenatedString, ConceptDefinition,
        ConditionalExpression, Declaration, Decltype, DependentName, DependentType, DestructorName, EnumSpecifier,
        Enumerator, ExpressionStatement, False, FieldDeclaration, FieldDesignator, FieldExpression,
        FieldIdentifier, FieldInitializer, ForRangeLoop, ForStatement, FriendDeclaration, FunctionDeclarator,
        FunctionDefinition, Identifier, IfStatement, InitDeclarator, InitializerList, InitializerPair,
        LambdaCaptureInitializer, LambdaExpression, NamespaceAliasDefinition, NamespaceDefinition,
        NamespaceIdentifier, NewExpression, NumberLiteral, OffsetofExpression, OperatorCast, OperatorName,
        OptionalParameterDeclaration, OptionalTypeParameterDeclaration, ParameterDeclaration,
        ParenthesizedDeclarator, ParenthesizedExpression, PointerDeclarator,
        PointerExpression, PrimitiveType, QualifiedIdentifier, RawStringLiteral, ReferenceDeclarator,
        ReturnStatement, SizedTypeSpecifier, SizeofExpression, StorageClassSpecifier, StringLiteral,
        StructSpecifier, StructuredBindingDeclarator, SubscriptExpression, SwitchStatement, TemplateDeclaration,
        TemplateFunction, TemplateMethod, TemplateTemplateParameterDeclaration, TemplateType, This,
        TrailingReturnType, True, TypeDefinition, TypeDescriptor, TypeIdentifier, TypeParameterDeclaration,
        UnionSpecifier, UpdateExpression, UsingDeclaration, VariadicDeclarator,
        VariadicTypeParameterDeclaration, WhileStatement,
    }
    tokens {
        Arrow = "->", Ellipsis = "...", Namespace = "namespace", Inline = "inline", Class = "class",
        Struct = "struct",
    }
    fields {
        Alternative, Argument, Arguments, Base, Body, Captures, Condition, Consequence, Declarator, DefaultType,
        DefaultValue, Designator, Field, Function, Initializer, Left, Member, Name, Parameters, Right,
        Scope, Size, TemplateParameters, Type, Value,
    }
}

static C_GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::C));
static CPP_GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::CPP));

/// Of the names in `using namespace`, whose lookup must not wait for other such directives.
const NAMESPACE: Spaces = Spaces::FIELD;
/// The specifier of the namespace `std`. No include can be spelled so.
const STD: &str = "<std>";
/// Each declarator looks through its whole declaration, which takes quadratic time.
const MAX_DECLARATORS: usize = 512;

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    is_cpp: bool,
    /// What the grammar was not shown, in source order. Each is read when the walk passes it.
    asides: VecDeque<Aside>,
    /// The full name of the namespace around the node being visited.
    namespace: Name,
    in_unnamed_namespace: bool,
    /// The scope that holds the members defined out of line under a qualifier, such as `Table::`.
    extensions: FxHashMap<(ScopeId, Name), ScopeId>,
}

fn extract(out: &mut Builder, extension: &str) {
    let source = out.source;
    let prepared = preprocessor::prepare(source);
    let is_cpp = extension != "c" && (extension != "h" || prepared.looks_like_cpp);
    out.share(Name::NONE);
    let mut extractor = Extractor {
        out,
        is_cpp,
        asides: prepared.asides.into(),
        namespace: Name::NONE,
        in_unnamed_namespace: false,
        extensions: FxHashMap::default(),
    };
    let syntax = extractor.grammar().parse_as(source, &prepared.text);
    extractor.visit(syntax.root());
    extractor.read_asides(u32::MAX);
}

impl Extractor<'_, '_> {
    fn grammar(&self) -> &'static Grammar<K> {
        if self.is_cpp { &CPP_GRAMMAR } else { &C_GRAMMAR }
    }
}

/// The build's include folders are not known, so a header that is not beside the file is the
/// nearest one whose path ends as written.
fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    if specifier == STD {
        return ModuleTarget::Standard;
    }
    let folder = index[file].folder();
    let beside = index.file(&join_lexically(folder, specifier)).filter(|&found| found != file);
    if let Some(found) = beside {
        return ModuleTarget::File(found);
    }
    let suffix = join_lexically(Path::new(""), specifier);
    let mut headers = index.files_ending_with(&suffix);
    headers.retain(|&header| header != file);
    index.keep_nearest(file, &mut headers, |&header| header);
    // Of equally near ones, the one in an `include` folder is the one meant to be found.
    if headers.len() > 1 {
        let public = Path::new("include").join(&suffix);
        headers.retain(|&header| index[header].path.ends_with(&public));
    }
    match headers[..] {
        [header] => ModuleTarget::File(header),
        _ => ModuleTarget::External,
    }
}
