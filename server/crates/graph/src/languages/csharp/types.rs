//! Types, type parameters, attributes and `using` directives.

use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

/// The identifiers of a dotted name.
pub(super) fn steps(name: Node) -> impl Iterator<Item = Node> {
    let nodes = std::iter::once(name).chain(name.descendants());
    nodes.filter(|node| node.kind() == K::Identifier && !node.is(F::Alias))
}

pub(super) fn arity(declaration: Node) -> usize {
    declaration.child(K::TypeParameterList).map_or(0, |list| list.children().count())
}

fn keyword_type(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "bool" => "Boolean",
        "byte" => "Byte",
        "sbyte" => "SByte",
        "char" => "Char",
        "short" => "Int16",
        "ushort" => "UInt16",
        "int" => "Int32",
        "uint" => "UInt32",
        "long" => "Int64",
        "ulong" => "UInt64",
        "float" => "Single",
        "double" => "Double",
        "decimal" => "Decimal",
        "string" => "String",
        "object" => "Object",
        _ => return None,
    })
}

impl Extractor<'_, '_> {
    pub(super) fn type_in(&mut self, node: Node, field: F) -> ExprId {
        node.field(field).map_or(UNKNOWN, |spelled| self.spelled_type(spelled))
    }

    pub(super) fn spelled_type(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier if node.text() == "dynamic" => UNKNOWN,
            K::Identifier | K::GenericName | K::QualifiedName | K::AliasQualifiedName => {
                self.type_name(node, "")
            }
            K::PredefinedType => {
                keyword_type(node.text()).map_or(UNKNOWN, |name| self.out.standard(name, &[]))
            }
            K::NullableType | K::PointerType | K::RefType | K::ScopedType => {
                self.type_in(node, F::Type)
            }
            K::ArrayType => {
                self.visit_field(node, F::Rank);
                let element = self.type_in(node, F::Type);
                self.out.standard("Array", &[element])
            }
            K::TupleType => self.tuple_type(node),
            _ => {
                node.children().for_each(|child| _ = self.spelled_type(child));
                UNKNOWN
            }
        }
    }

    /// A name that may be qualified. Its last step has an unwritten `suffix`.
    fn type_name(&mut self, node: Node, suffix: &str) -> ExprId {
        let qualifier = match (node.field(F::Qualifier), node.field(F::Alias)) {
            (_, Some(alias)) if alias.text() == "global" => {
                Some(self.out.expr(Expr::Namespace(Name::NONE)))
            }
            (Some(qualifier), _) | (_, Some(qualifier)) => Some(self.spelled_type(qualifier)),
            (None, None) => None,
        };
        let last = node.field(F::Name).unwrap_or(node);
        let (token, arguments) = self.split_generic(last);
        let text = [token.text(), suffix].concat();
        let spaces = Spaces::of_arity(arguments.len());
        let named = self.out.refer(qualifier, &text, token.span(), spaces);
        match arguments[..] {
            // An expression tree is written as the delegate that it describes.
            [delegate] if text == "Expression" && last.text().contains("Func<") => delegate,
            _ => self.out.apply(named, &arguments),
        }
    }

    /// The identifier and the type arguments of `A` or `A<B>`.
    pub(super) fn split_generic<'tree>(&mut self, name: Node<'tree>) -> (Node<'tree>, Vec<ExprId>) {
        let Some(list) = name.child(K::TypeArgumentList) else { return (name, Vec::new()) };
        let mut arguments: Vec<_> = list.children().map(|child| self.spelled_type(child)).collect();
        if arguments.is_empty() {
            // As in `typeof(Map<,>)`.
            arguments = vec![UNKNOWN; list.text().matches(',').count() + 1];
        }
        (name.first().unwrap_or(name), arguments)
    }

    fn tuple_type(&mut self, node: Node) -> ExprId {
        let items: Vec<_> = node.children().map(|item| self.type_in(item, F::Type)).collect();
        if node.children().all(|item| item.field(F::Name).is_none()) {
            return self.out.tuple(&items);
        }
        let tuple = self.out.anonymous(Kind::Class);
        let outer = self.out.enter(ScopeKind::Members, Some(tuple));
        for (place, (item, declared)) in node.children().zip(items).enumerate() {
            let place = place.to_string();
            for name in item.field(F::Name).map(Node::text).into_iter().chain([place.as_str()]) {
                self.out.implied_field(name, Spaces::VALUE, declared);
            }
        }
        self.out.scope = outer;
        self.out.expr(Expr::Def(tuple))
    }

    /// Defines a declaration's type parameters, with their constraints, in the current scope.
    pub(super) fn type_parameters(&mut self, node: Node) -> Vec<DefId> {
        let list = node.child(K::TypeParameterList).into_iter().flat_map(Node::children);
        let names = list.filter_map(|parameter| parameter.field(F::Name));
        let parameters =
            names.map(|name| self.out.define(Kind::TypeParameter, name, Spaces::TYPE)).collect();
        for clause in
            node.children().filter(|child| child.kind() == K::TypeParameterConstraintsClause)
        {
            let bounds: Vec<_> =
                clause.children().map(|bound| self.type_in(bound, F::Type)).collect();
            let name = clause.first().map_or("", Node::text);
            if let Some(parameter) = self.out.defined_in(self.out.scope, name) {
                self.out.add_bases(parameter, &bounds);
            }
        }
        parameters
    }

    pub(super) fn attribute(&mut self, node: Node) {
        let Some(name) = node.field(F::Name) else { return };
        let is_whole =
            name.text().split('<').next().is_some_and(|name| name.ends_with("Attribute"));
        let class = self.type_name(name, if is_whole { "" } else { "Attribute" });
        for argument in node.children().skip(1).flat_map(Node::children) {
            if let Some(property) = argument.field(F::Name).filter(|_| argument.has(K::Equals)) {
                let instance = self.out.instance(class);
                self.out.member(instance, property, Spaces::VALUE);
            }
            self.unnamed_value(argument);
        }
    }

    pub(super) fn using(&mut self, node: Node) {
        if !node.has(K::Global) {
            return self.import(node, Flags::PRIVATE);
        }
        let outer = self.out.enter(ScopeKind::Module, None);
        self.out.share(Name::TREE_WIDE);
        self.import(node, Flags::default());
        self.out.scope = outer;
    }

    fn import(&mut self, node: Node, flags: Flags) {
        let Some(target) = node.children().find(|child| !child.is(F::Name)) else { return };
        if let Some(alias) = node.field(F::Name) {
            let named = self.imported_type(target);
            let import = self.out.import(alias.text(), named, flags);
            if matches!(self.out.facts[named], Expr::Reference(_)) {
                self.out.def(import).spaces = Spaces::TYPE;
            } else if let Some(generic) = self.out.facts.head(named) {
                self.out.facts.renames.push((generic, Name::of(alias.text())));
            }
        } else if node.has(K::Static) {
            let class = self.imported_type(target);
            self.out.import_all(class, flags);
        } else {
            // The name may start in any namespace around the directive.
            for outer in self.namespaces.clone() {
                let namespace = self.namespace_in(outer, target);
                self.out.import_all(namespace, flags);
            }
        }
    }

    /// A directive's target is not looked up through that directive or its neighbours.
    fn imported_type(&mut self, target: Node) -> ExprId {
        let inner = self.out.scope;
        if self.namespaces.len() == 1 {
            _ = self.out.enter(ScopeKind::Module, None);
        }
        let named = self.spelled_type(target);
        self.out.scope = inner;
        named
    }

    fn namespace_in(&mut self, outer: Name, path: Node) -> ExprId {
        let name = steps(path).fold(outer, |name, step| name.join(Name::of(step.text())));
        self.out.expr(Expr::Namespace(name))
    }
}
