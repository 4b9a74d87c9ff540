//! Java. A file's top level is part of its package, so folders and build files do not matter.

mod declarations;
mod expressions;
pub(super) mod packages;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use std::sync::LazyLock;

pub(super) use self::declarations::make_callable;
use super::kotlin;
use crate::builder::Builder;
use crate::facts::{ExprId, Name, Spaces};
use crate::language::{BareMembers, Language, Nominal};
use crate::languages::visitor::Visitor;
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

/// The member that stands for the one abstract method of a functional interface.
pub(super) const CALL: &str = "()";
pub(super) const CONSTRUCTOR: &str = "constructor";

pub(super) const METHOD: Spaces = Spaces::VALUE;
pub(super) const VARIABLE: Spaces = Spaces::FIELD;
/// Joins a variable to the method that reads it, as one symbol.
const ACCESSOR: Spaces = Spaces::MACRO;

/// Where an extension's name is visible, its member is in effect.
pub(super) const EXTENSION: Spaces = Spaces::MACRO;

/// The JDK, then what Kotlin adds to it.
const PRELUDE: &str = concat!(include_str!("prelude.java"), include_str!("../kotlin/prelude.kt"));
const JDK_BYTES: usize = include_str!("prelude.java").len();

/// Java and Kotlin. They are one language to the resolver, so that a `List` is the same in both.
pub(super) static JVM: Language = Language {
    family: Name::of("jvm"),
    extensions: &["java", "kt", "kts"],
    extract,
    prelude: PRELUDE,
    module: packages::module,
    bare_members: BareMembers { in_body: true, in_methods: true },
    overloads: true,
    extension_space: Some(EXTENSION),
    nominal: Some(Nominal {
        null: Name::of("$Null"),
        primitive: Name::of("$Primitive"),
        conversion: Name::of("$converted"),
    }),
    tuple_type: Some(Name::of("$Array")),
    constructor: Some(Name::of(CONSTRUCTOR)),
    call_operator: Some(Name::of(CALL)),
    root_type: Some(Name::of("Object")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AnnotatedType, Annotation, AnnotationTypeDeclaration, AnnotationTypeElementDeclaration, ArrayAccess,
        ArrayCreationExpression, ArrayType, AssignmentExpression, Asterisk, BinaryExpression, BinaryIntegerLiteral,
        Block, BooleanType, BreakStatement, CastExpression, CatchClause, CatchFormalParameter, CatchType,
        CharacterLiteral, ClassBody, ClassDeclaration, ClassLiteral, CompactConstructorDeclaration,
        ConstantDeclaration, ConstructorDeclaration, ContinueStatement, DecimalFloatingPointLiteral,
        DecimalIntegerLiteral, EnhancedForStatement, EnumConstant, EnumDeclaration, ExplicitConstructorInvocation,
        ExpressionStatement, ExtendsInterfaces, False, FieldAccess, FieldDeclaration, FloatingPointType,
        ForStatement, GenericType, HexFloatingPointLiteral, HexIntegerLiteral, Identifier, IfStatement,
        ImportDeclaration, InstanceofExpression, IntegralType, InterfaceDeclaration, LabeledStatement,
        LambdaExpression, LocalVariableDeclaration, MarkerAnnotation, MethodDeclaration, MethodInvocation,
        MethodReference, Modifiers, NullLiteral, ObjectCreationExpression, OctalIntegerLiteral, PackageDeclaration,
        ParenthesizedExpression, RecordDeclaration, RecordPattern, RecordPatternBody, Resource, ReturnStatement,
        ScopedIdentifier, ScopedTypeIdentifier, SpreadParameter, StringLiteral, Super, SuperInterfaces, Superclass,
        SwitchExpression, SwitchLabel, SwitchRule, TernaryExpression, This, Throws, True, TryWithResourcesStatement,
        TypeArguments, TypeBound, TypeIdentifier, TypePattern, UnaryExpression, UpdateExpression,
        VariableDeclarator, VoidType, WhileStatement, Wildcard, YieldStatement,
    }
    tokens { Static = "static", New = "new", Not = "!", Bracket = "[" }
    fields {
        Alternative, Arguments, Array, Body, Condition, Consequence, Constructor, Declarator, Dimensions, Element,
        Field, Index, Key, Left, Name, Object, Operand, Parameters, Pattern, Permits, Resources, Right, Type,
        TypeArguments, TypeParameters, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::JAVA));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// What the `switch` being visited may yield.
    yielded: Vec<ExprId>,
}

fn extract(out: &mut Builder, extension: &str) {
    if extension != "java" {
        return kotlin::extract(out);
    }
    let syntax = if out.source == PRELUDE {
        kotlin::extract_library(out, Span::new(JDK_BYTES as u32, PRELUDE.len() as u32));
        GRAMMAR.parse(&PRELUDE[..JDK_BYTES])
    } else {
        GRAMMAR.parse(out.source)
    };
    let package = syntax.root().child(K::PackageDeclaration);
    let path = package.and_then(|package| package.children().last()).map(types::segments);
    packages::declare(out, &path.unwrap_or_default());
    Extractor { out, yielded: Vec::new() }.visit_children(syntax.root());
}
