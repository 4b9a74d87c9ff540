//! Types, extensions, their members, and types as they are spelled.

use super::{CALLED, Extractor, F, K, Node, READ, is_type, modules};
use crate::facts::{
    Def, DefId, Expr, ExprId, FILE_SCOPE, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN,
};
use crate::languages::visitor::Visitor;
use crate::position::Span;

fn has_modifier(node: Node, words: [&str; 2]) -> bool {
    let mut modifiers = node.child(K::Modifiers).into_iter().flat_map(Node::children);
    modifiers.any(|modifier| words.contains(&modifier.text()))
}

impl Extractor<'_, '_> {
    pub(super) fn file(&mut self, root: Node) {
        self.visit_children(root);
        // Last, so that the file's own module comes before those that it imports.
        let own = self.out.module(modules::OWN);
        self.out.import_all(own, Flags::PRIVATE);
        self.part_namesakes();
    }

    /// A property and a method of one type and name each keep to their own space.
    fn part_namesakes(&mut self) {
        let facts = &mut self.out.facts;
        let owners: Vec<_> =
            facts.defs.iter().map(|def| facts[def.scope].owner.map(|id| facts[id].name)).collect();
        let named = |kind| -> rustc_hash::FxHashSet<_> {
            let members = facts.defs.iter().zip(&owners).filter(|(def, _)| def.kind == kind);
            members.map(|(def, owner)| (def.name, *owner)).collect()
        };
        let (methods, properties) = (named(Kind::Method), named(Kind::Property));
        for (def, owner) in facts.defs.iter_mut().zip(owners) {
            match def.kind {
                Kind::Method if properties.contains(&(def.name, owner)) => def.spaces = CALLED,
                Kind::Property if methods.contains(&(def.name, owner)) => def.spaces = READ,
                _ => {}
            }
        }
    }

    pub(super) fn import(&mut self, node: Node) {
        if let Some(name) = node.children().last().and_then(Node::first) {
            let module = self.out.module(name.text());
            self.out.import_all(module, Flags::PRIVATE);
        }
    }

    fn declare(&mut self, kind: Kind, name: Node, node: Node, body: Option<Node>) -> DefId {
        let spaces = if kind.is_type() { Spaces::TYPE } else { CALLED | READ };
        let id = self.out.define_as(kind, name.text().trim_matches('`'), name.span(), spaces);
        self.out.describe(id, node, body);
        if has_modifier(node, ["static", "class"]) || kind == Kind::Variant {
            self.out.def(id).flags |= Flags::STATIC;
        }
        if self.out.scope == FILE_SCOPE {
            // Found through the module, a function meets its overloads in other files.
            let is_private = has_modifier(node, ["private", "fileprivate"]);
            self.out.def(id).flags |= if is_private { Flags::PRIVATE } else { Flags::EXPORT_ONLY };
        }
        id
    }

    fn attributes(&mut self, node: Node) {
        for child in node.children() {
            if matches!(child.kind(), K::Modifiers | K::Attribute | K::ThrowsClause) {
                self.visit(child);
            }
        }
    }

    pub(super) fn type_declaration(&mut self, node: Node) {
        let (Some(name), body) = (node.field(F::Name), node.field(F::Body)) else { return };
        self.attributes(node);
        let id = if node.has(K::Extension) {
            let (id, extended) = (self.out.anonymous(Kind::Extension), self.spelled_type(name));
            self.out.extend(id, extended);
            if name.kind() == K::ArrayType {
                self.out.def(id).name = Name::of("Array");
            }
            id
        } else {
            let kind = if node.has(K::Enum) { Kind::Enum } else { Kind::Class };
            let kind = if node.kind() == K::ProtocolDeclaration { Kind::Interface } else { kind };
            self.declare(kind, name, node, body)
        };
        // The header sees the type parameters, but not the members that it brings in.
        let outer = self.out.enter(ScopeKind::Namespace, None);
        self.generics(id, node);
        let bases = node.children().filter(|child| child.kind() == K::InheritanceSpecifier);
        let bases: Vec<_> = bases.map(|base| self.type_within(base)).collect();
        self.out.add_bases(id, &bases);
        _ = self.out.enter(ScopeKind::Members, Some(id));
        let first_member = self.out.facts.defs.len() as u32;
        if let Some(body) = body {
            self.visit_children(body);
            if node.has(K::Struct) && !body.has(K::InitDeclaration) {
                self.memberwise_initialiser(first_member);
            }
        }
        self.out.scope = outer;
    }

    fn memberwise_initialiser(&mut self, first_member: u32) {
        let is_stored = |id: &DefId| {
            let def = &self.out.facts[*id];
            def.scope == self.out.scope
                && def.kind == Kind::Property
                && def.body.is_none()
                && !def.flags.has(Flags::STATIC)
        };
        let stored: Vec<_> =
            (first_member..self.out.facts.defs.len() as u32).map(DefId).filter(is_stored).collect();
        let label = |property: DefId| {
            let Def { name, declared, .. } = self.out.facts[property];
            self.label(name, declared, Flags::OPTIONAL)
        };
        let labels: Vec<_> = stored.into_iter().map(label).collect();
        let id = self.out.define_as(Kind::Constructor, "init", Span::default(), CALLED | READ);
        self.out.set_parameters(id, &labels);
    }

    /// A parameter as callers see it. No name in the body finds it.
    fn label(&mut self, name: Name, declared: ExprId, flags: Flags) -> DefId {
        let id = self.out.anonymous(Kind::Parameter);
        let def = self.out.def(id);
        (def.name, def.declared, def.flags) = (name, declared, flags);
        id
    }

    fn generics(&mut self, owner: DefId, node: Node) {
        let (list, mut parameters) = (node.child(K::TypeParameters), Vec::new());
        for parameter in list.into_iter().flat_map(Node::children) {
            if let Some(name) = parameter.child(K::TypeIdentifier) {
                let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
                let bound = self.type_within(parameter);
                self.out.add_bases(id, &[bound]);
                parameters.push(id);
            }
        }
        self.out.set_generics(owner, &parameters);
        let constraints = node.child(K::TypeConstraints).into_iter().flat_map(Node::children);
        for constraint in constraints.filter_map(Node::first) {
            let bound =
                constraint.children().last().map_or(UNKNOWN, |last| self.spelled_type(last));
            let name = constraint.first().map_or("", Node::text);
            // An extension constrains a parameter that is declared elsewhere.
            let id = self.out.defined_in(self.out.scope, name).unwrap_or_else(|| {
                self.out.define_as(Kind::TypeParameter, name, Span::default(), Spaces::TYPE)
            });
            self.out.add_bases(id, &[bound]);
        }
    }

    pub(super) fn alias(&mut self, node: Node) {
        let Some(name) = node.child(K::TypeIdentifier) else { return };
        let id = self.declare(Kind::Alias, name, node, None);
        let outer = self.out.enter(ScopeKind::Block, None);
        self.generics(id, node);
        let types: Vec<_> =
            node.children().filter(is_type).map(|it| self.spelled_type(it)).collect();
        if node.kind() == K::AssociatedtypeDeclaration {
            self.out.add_bases(id, &types[..types.len().min(usize::from(node.has(K::Colon)))]);
        } else {
            self.out.def(id).declared = self.out.first(&types);
        }
        self.out.scope = outer;
    }

    pub(super) fn function(&mut self, node: Node) {
        self.attributes(node);
        let is_keyword =
            |part: &Node| matches!(part.kind(), K::Func | K::Init | K::Deinit | K::Subscript);
        let Some(keyword) = node.children_and_tokens().find(is_keyword) else { return };
        let name = node.field(F::Name).filter(|name| keyword.kind() == K::Func && !is_type(name));
        let kind = match self.out.scope_kind() {
            _ if keyword.kind() == K::Init => Kind::Constructor,
            ScopeKind::Members => Kind::Method,
            _ => Kind::Function,
        };
        let body = node.field(F::Body).or(node.child(K::ComputedProperty));
        let id = self.declare(kind, name.unwrap_or(keyword), node, body);
        if name.is_none() && keyword.kind() == K::Func {
            // An operator, which no name refers to.
            let start = keyword.span().end as usize;
            let symbol =
                self.out.source[start..].split(['(', '<']).next().unwrap_or_default().trim();
            self.out.def(id).name = self.out.intern(if symbol.is_empty() { "<" } else { symbol });
        }
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        self.generics(id, node);
        let (mut labels, mut parts) = (Vec::new(), node.children_and_tokens());
        while let Some(part) = parts.next() {
            if part.kind() == K::Parameter {
                labels.push(self.parameter(part, keyword.kind() != K::Subscript));
            } else if let (K::Equals, Some(&label)) = (part.kind(), labels.last()) {
                self.out.def(label).flags |= Flags::OPTIONAL;
                let default =
                    parts.next().filter(|next| !matches!(next.kind(), K::Comma | K::Close));
                let (value, declared) = (self.visit_some(default), self.out.facts[label].declared);
                self.out.expect(value, |out| out.instance(declared));
            }
        }
        self.out.set_parameters(id, &labels);
        self.out.def(id).declared =
            if kind == Kind::Constructor { self.out.own_type() } else { self.type_within(node) };
        if let Some(body) = body {
            self.accessors(id, body);
        }
        self.out.scope = outer;
    }

    /// Defines a parameter for the body, and gives its label.
    fn parameter(&mut self, node: Node, is_labeled: bool) -> DefId {
        let names: Vec<_> =
            node.children().filter(|name| name.kind() == K::SimpleIdentifier).collect();
        let (declared, is_rest) = (self.type_within(node), node.has(K::Ellipsis));
        let whole = if is_rest { self.out.standard("Array", &[declared]) } else { declared };
        if let Some(&name) = names.last() {
            let id = self.out.define_as(
                Kind::Parameter,
                name.text().trim_matches('`'),
                name.span(),
                CALLED | READ,
            );
            self.out.def(id).declared = whole;
        }
        let label =
            names.first().filter(|label| label.text() != "_" && (is_labeled || names.len() > 1));
        let label = label.map_or(Name::NONE, |label| Name::of(label.text().trim_matches('`')));
        self.label(label, declared, if is_rest { Flags::REST } else { Flags::default() })
    }

    /// The body of a function, or the accessors and observers of a property.
    fn accessors(&mut self, owner: DefId, body: Node) {
        for part in body.children() {
            let implied = match part.kind() {
                K::Statements => {
                    self.block(part, true);
                    continue;
                }
                K::DidsetClause => "oldValue",
                _ => "newValue",
            };
            let outer = self.out.enter(ScopeKind::Block, None);
            let name = part.child(K::SimpleIdentifier).map_or(implied, Node::text);
            let id = self.out.define_as(Kind::Parameter, name, Span::default(), CALLED | READ);
            self.out.def(id).declared = self.out.facts[owner].declared;
            if let Some(statements) = part.child(K::Statements) {
                self.block(statements, part.kind() == K::ComputedGetter);
            }
            self.out.scope = outer;
        }
    }

    pub(super) fn variables(&mut self, node: Node) {
        self.attributes(node);
        let parts: Vec<_> = node.children_and_tokens().collect();
        for parts in parts.split(|part| part.kind() == K::Comma) {
            let part = |kind| parts.iter().copied().find(|part| part.kind() == kind);
            let Some(pattern) = part(K::Pattern) else { continue };
            let declared = part(K::TypeAnnotation).map_or(UNKNOWN, |it| self.type_within(it));
            let value = self.visit_some(parts.iter().copied().find(|part| part.is(F::Value)));
            self.out.expect(value, |out| out.instance(declared));
            let end = parts.last().map_or(0, |last| last.span().end);
            let Some(name) = pattern.child(K::SimpleIdentifier) else {
                self.pattern(pattern, value, true, end);
                continue;
            };
            let (body, scope) =
                (part(K::ComputedProperty).or(part(K::WillsetDidsetBlock)), self.out.scope_kind());
            let kind = if scope == ScopeKind::Members { Kind::Property } else { Kind::Variable };
            let id = self.declare(kind, name, node, part(K::Equals).or(body));
            let def = self.out.def(id);
            (def.declared, def.value) = (declared, value);
            if matches!(scope, ScopeKind::Block | ScopeKind::Function) {
                def.visible_from = end;
            }
            if let Some(body) = body {
                let outer = self.out.enter(ScopeKind::Function, Some(id));
                self.accessors(id, body);
                self.out.scope = outer;
            }
        }
    }

    pub(super) fn cases(&mut self, node: Node) {
        let mut latest = None;
        for part in node.children() {
            if part.is(F::Name) {
                latest = Some(self.declare(Kind::Variant, part, node, None));
            } else if let Some(case) = latest.filter(|_| part.has(K::Open)) {
                let (mut payload, mut label) = (Vec::new(), Name::NONE);
                for item in part.children() {
                    if is_type(&item) {
                        payload.push((
                            std::mem::replace(&mut label, Name::NONE),
                            self.spelled_type(item),
                        ));
                    } else if item.kind() == K::SimpleIdentifier {
                        label = Name::of(item.text());
                    }
                }
                let outer = self.out.enter(ScopeKind::Members, Some(case));
                let mut labels = Vec::new();
                for (place, (label, declared)) in payload.into_iter().enumerate() {
                    self.out.implied_field(&place.to_string(), READ, declared);
                    labels.push(self.label(label, declared, Flags::OPTIONAL));
                }
                self.out.set_parameters(case, &labels);
                self.out.scope = outer;
            }
        }
    }

    /// The last type among a node's children.
    pub(super) fn type_within(&mut self, node: Node) -> ExprId {
        node.children().filter(is_type).last().map_or(UNKNOWN, |last| self.spelled_type(last))
    }

    fn types_within(&mut self, node: Node) -> Vec<ExprId> {
        node.children().filter(is_type).map(|child| self.spelled_type(child)).collect()
    }

    pub(super) fn spelled_type(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::UserType | K::KeyPathExpression => self.type_path(node),
            K::ArrayType | K::DictionaryType => {
                let arguments = self.types_within(node);
                self.out.standard(
                    if node.kind() == K::ArrayType { "Array" } else { "Dictionary" },
                    &arguments,
                )
            }
            K::ProtocolCompositionType => {
                let protocols = self.types_within(node);
                self.out.union(&protocols)
            }
            K::TupleType => {
                let items: Vec<_> = node.children().map(|item| self.type_within(item)).collect();
                if let [only] = items[..] { only } else { self.out.tuple(&items) }
            }
            K::FunctionType => {
                let function = self.out.anonymous(Kind::Function);
                let mut parameters = Vec::new();
                for item in node.first().into_iter().flat_map(Node::children) {
                    let declared = self.type_within(item);
                    parameters.push(self.label(Name::NONE, declared, Flags::default()));
                }
                self.out.set_parameters(function, &parameters);
                self.out.def(function).declared = self.type_within(node);
                self.out.expr(Expr::Def(function))
            }
            K::Metatype => {
                let inner = self.type_within(node);
                self.out.type_of(inner)
            }
            _ => self.type_within(node),
        }
    }

    fn type_path(&mut self, node: Node) -> ExprId {
        let mut path = None;
        for step in node.children() {
            path = Some(match (path, step.text()) {
                (Some(generic), _) if step.kind() == K::TypeArguments => {
                    let arguments = self.types_within(step);
                    self.out.apply(generic, &arguments)
                }
                (Some(inner), "Type") => self.out.type_of(inner),
                (None, "Any" | "AnyObject") => UNKNOWN,
                (None, "Self") => self.out.own_type(),
                (_, name) => {
                    self.out.refer(path, name.trim_matches('`'), step.span(), Spaces::TYPE)
                }
            });
        }
        path.unwrap_or(UNKNOWN)
    }
}
