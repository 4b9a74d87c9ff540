//! Rust's items: types, functions, `impl` blocks, modules and imports.

use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl Extractor<'_, '_> {
    /// Returns false if `node` is not an item.
    pub(super) fn item(&mut self, node: Node) -> bool {
        let in_type = self.out.scope_kind() == ScopeKind::Members;
        let (kind, spaces) = match node.kind() {
            K::FunctionItem | K::FunctionSignatureItem => {
                (if in_type { Kind::Method } else { Kind::Function }, Spaces::VALUE)
            }
            K::StructItem | K::UnionItem => (Kind::Class, Spaces::TYPE | Spaces::VALUE),
            K::EnumVariant => (Kind::Variant, Spaces::TYPE | Spaces::VALUE),
            K::EnumItem => (Kind::Enum, Spaces::TYPE),
            K::TraitItem => (Kind::Interface, Spaces::TYPE),
            K::TypeItem | K::AssociatedType => (Kind::Alias, Spaces::TYPE),
            K::ModItem => (Kind::Module, Spaces::TYPE),
            K::ConstItem | K::StaticItem => (Kind::Variable, Spaces::VALUE),
            K::FieldDeclaration => (Kind::Field, Spaces::FIELD),
            _ => return self.nameless_item(node),
        };
        let Some(name) = node.field(F::Name) else { return false };
        let (def, outer) = (self.out.define(kind, name, spaces), self.out.scope);
        self.out.describe(def, node, node.field(F::Body).or_else(|| node.field(F::Value)));
        match kind {
            Kind::Function | Kind::Method => self.function(def, node),
            Kind::Module => self.module(def, name.text(), node.field(F::Body)),
            Kind::Variable | Kind::Field | Kind::Alias => {
                if node.field(F::TypeParameters).is_some() {
                    let _outer = self.out.enter(ScopeKind::Block, None);
                    self.generics(def, node);
                }
                self.bounds(def, node);
                self.out.def(def).declared = self.type_of_field(node, F::Type);
                self.visit_field(node, F::Value);
            }
            Kind::Variant if node.field(F::Body).is_none() => _ = self.visit_field(node, F::Value),
            _ => {
                if node.field(F::Body).is_none() {
                    self.out.def(def).flags |= Flags::SINGLETON;
                }
                let _outer = self.out.enter(ScopeKind::Members, Some(def));
                self.generics(def, node);
                self.bounds(def, node);
                match node.field(F::Body) {
                    Some(fields) if fields.kind() == K::OrderedFieldDeclarationList => {
                        self.numbered_fields(def, fields)
                    }
                    body => _ = self.visit_some(body),
                }
            }
        }
        self.out.scope = outer;
        true
    }

    fn nameless_item(&mut self, node: Node) -> bool {
        match node.kind() {
            K::ImplItem => self.implementation(node),
            K::UseDeclaration => {
                node.field(F::Argument).into_iter().for_each(|tree| self.use_tree(tree, None))
            }
            K::ExternCrateDeclaration => {
                if let (Some(name), Some(alias)) = (node.field(F::Name), node.field(F::Alias)) {
                    let library =
                        self.out.module(if name.text() == "self" { "crate" } else { name.text() });
                    self.out.import(alias.text(), library, Flags::default());
                }
            }
            K::MacroDefinition => self.macro_definition(node),
            K::AttributeItem => {
                if node.first().and_then(Node::first).is_some_and(|name| name.text() == "path") {
                    let text = node.descendants().find(|part| part.kind() == K::StringContent);
                    self.path_attribute = text.map(|text| text.text().to_owned());
                }
            }
            K::InnerAttributeItem | K::VisibilityModifier | K::Lifetime | K::Label => {}
            _ => return false,
        }
        true
    }

    fn numbered_fields(&mut self, owner: DefId, list: Node) {
        let mut fields = Vec::new();
        for (position, written) in list.fields(F::Type).enumerate() {
            let declared = self.ty(written);
            fields.push(self.out.implied_field(&position.to_string(), Spaces::FIELD, declared));
        }
        self.out.set_parameters(owner, &fields);
    }

    /// Enters the scope of a function or closure, which the caller leaves.
    pub(super) fn function(&mut self, def: DefId, node: Node) {
        let _outer = self.out.enter(ScopeKind::Function, Some(def));
        self.generics(def, node);
        let mut parameters = Vec::new();
        for written in node.field(F::Parameters).into_iter().flat_map(Node::children_and_tokens) {
            let pattern = written
                .field(F::Pattern)
                .filter(|_| written.kind() == K::Parameter)
                .unwrap_or(written);
            match pattern.kind() {
                K::SelfParameter | K::SelfValue => self.out.def(def).flags |= Flags::RECEIVER,
                K::Comma | K::AttributeItem => {}
                _ => {
                    let parameter = self.out.anonymous(Kind::Parameter);
                    let declared = if written.kind() == K::Parameter {
                        self.type_of_field(written, F::Type)
                    } else {
                        UNKNOWN
                    };
                    let passed = self
                        .out
                        .expr(Expr::Parameter { function: def, index: parameters.len() as u32 });
                    self.out.def(parameter).declared = declared;
                    let value =
                        if declared == UNKNOWN { passed } else { self.out.instance(declared) };
                    self.pattern(pattern, value, 0);
                    parameters.push(parameter);
                }
            }
        }
        self.out.set_parameters(def, &parameters);
        self.out.def(def).declared = self.type_of_field(node, F::ReturnType);
        let body = self.visit_field(node, F::Body);
        if node.kind() == K::ClosureExpression || self.out.facts[def].declared != UNKNOWN {
            self.out.returns(body);
        }
    }

    fn implementation(&mut self, node: Node) {
        let extension = self.out.anonymous(Kind::Extension);
        let outer = self.out.enter(ScopeKind::Members, Some(extension));
        self.generics(extension, node);
        let target = self.type_of_field(node, F::Type);
        match self.out.facts[target] {
            Expr::Tuple(_) | Expr::Def(_) | Expr::Unknown => {
                self.out.def(extension).declared = target
            }
            _ => self.out.extend(extension, target),
        }
        let mut implemented = self.type_of_field(node, F::Trait);
        self.visit_field(node, F::Body);
        // The prelude's iterator traits take as an argument what Rust makes an associated type.
        if let (Some(item), Expr::Reference(_)) =
            (self.out.defined_in(self.out.scope, "Item"), self.out.facts[implemented])
        {
            implemented = self.out.apply(implemented, &[self.out.facts[item].declared]);
        }
        if node.field(F::Trait).is_some() {
            self.out.add_bases(extension, &[implemented]);
        }
        self.out.scope = outer;
    }

    fn module(&mut self, def: DefId, name: &str, body: Option<Node>) {
        self.modules.push(name.to_owned());
        match (self.path_attribute.take(), body) {
            (_, Some(body)) => {
                let _outer = self.out.enter(ScopeKind::Module, Some(def));
                self.visit(body);
            }
            (Some(path), None) => {
                self.out.def(def).value = self.out.module(&format!("path:{path}"))
            }
            (None, None) => {
                self.out.def(def).value =
                    self.out.module(&format!("mod:{}", self.modules.join("/")))
            }
        }
        self.modules.pop();
    }

    fn use_tree(&mut self, node: Node, prefix: Option<ExprId>) {
        match node.kind() {
            K::UseList => node.children().for_each(|item| self.use_tree(item, prefix)),
            K::ScopedUseList => {
                let prefix = node
                    .field(F::Path)
                    .map(|path| self.path_from(prefix, path, Spaces::TYPE))
                    .or(prefix);
                node.field(F::List).into_iter().for_each(|list| self.use_tree(list, prefix));
            }
            K::UseWildcard => {
                let source =
                    node.first().map(|path| self.path_from(prefix, path, Spaces::TYPE)).or(prefix);
                self.out.import_all(source.unwrap_or(UNKNOWN), Flags::default());
            }
            _ => {
                let path = if node.kind() == K::UseAsClause {
                    node.field(F::Path).unwrap_or(node)
                } else {
                    node
                };
                let target = self.path_from(prefix, path, Spaces::ANY);
                let facts = &self.out.facts;
                let written = facts.head(target).map(|head| facts[head].span.text(self.out.source));
                if let Some(name) = node.field(F::Alias).map(Node::text).or(written) {
                    self.out.import(name, target, Flags::default());
                }
            }
        }
    }
}
