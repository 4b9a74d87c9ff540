//! Python's functions and classes.

use super::expressions::last_name;
use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeId, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl Extractor<'_, '_> {
    pub(super) fn definition(&mut self, node: Node, decorators: &[&str]) {
        let Some(name) = node.field(F::Name) else { return };
        let has = |wanted: &[&str]| decorators.iter().any(|decorator| wanted.contains(decorator));
        let class = self
            .out
            .enclosing(ScopeKind::Members)
            .filter(|_| self.out.scope_kind() == ScopeKind::Members);
        let is_accessor = has(&["setter", "deleter"]);
        let kind = match class {
            _ if node.kind() == K::ClassDefinition => Kind::Class,
            None => Kind::Function,
            Some(_) if is_accessor || decorators.iter().any(|name| name.ends_with("property")) => {
                Kind::Property
            }
            Some(_) if name.text() == "__init__" => Kind::Constructor,
            Some(_) => Kind::Method,
        };
        let def = self.out.define(kind, name, Spaces::ANY);
        self.out.describe(def, node, node.field(F::Body));
        if is_accessor || has(&["overload"]) {
            self.out.def(def).flags |= Flags::SECONDARY;
        }
        if class.is_some() && kind != Kind::Class {
            self.out.def(def).visible_from = node.span().end;
        }
        let outer =
            (self.type_parameters(def, node.field(F::TypeParameters)), self.block, self.receiver);
        self.block.scope_end = node.span().end;
        if kind == Kind::Class {
            self.class(def, node);
        } else {
            let is_class_method =
                has(&["classmethod"]) || matches!(name.text(), "__new__" | "__init_subclass__");
            self.out.def(def).declared = self.annotation_of(node, F::ReturnType);
            self.function(def, node, class.filter(|_| !has(&["staticmethod"])), is_class_method);
        }
        (self.out.scope, self.block, self.receiver) = outer;
    }

    /// Opens a scope for `[T, U: Bound]`, if there are any. Returns the scope to go back to.
    pub(super) fn type_parameters(&mut self, owner: DefId, list: Option<Node>) -> ScopeId {
        let Some(list) = list else { return self.out.scope };
        let (outer, mut parameters) = (self.out.enter(ScopeKind::Block, None), Vec::new());
        for item in list.children() {
            let Some(name) = item.descendants().find(|name| name.kind() == K::Identifier) else {
                continue;
            };
            let parameter = self.out.define(Kind::TypeParameter, name, Spaces::ANY);
            let bound =
                item.child(K::ConstrainedType).and_then(|bounded| bounded.children().nth(1));
            let bound = bound.map_or(UNKNOWN, |bound| self.annotation(bound));
            self.out.add_bases(parameter, &[bound]);
            parameters.push(parameter);
        }
        self.out.set_generics(owner, &parameters);
        outer
    }

    fn class(&mut self, def: DefId, node: Node) {
        let (mut bases, mut generics) = (Vec::new(), Vec::new());
        for base in node.field(F::Superclasses).into_iter().flat_map(Node::children) {
            if base.kind() == K::KeywordArgument {
                self.visit(base);
                continue;
            }
            let spelled = self.annotation(base);
            if let Expr::Apply { arguments, .. } = self.out.facts[spelled] {
                // `Generic[...]` sets the order; otherwise it is the order of appearance.
                let sets_order = base
                    .field(F::Value)
                    .is_some_and(|name| matches!(last_name(name), "Generic" | "Protocol"));
                let place = if sets_order { 0 } else { generics.len() };
                generics.splice(place..place, self.out.facts[arguments].iter().copied());
            }
            bases.push(spelled);
        }
        self.out.add_bases(def, &bases);
        if node.field(F::TypeParameters).is_none() {
            self.out.def(def).generics = self.out.list(&generics);
        }
        let _outer = self.out.enter(ScopeKind::Members, Some(def));
        self.visit_field(node, F::Body);
        let mut written = node.field(F::Superclasses).into_iter().flat_map(Node::children);
        if written.any(|base| last_name(base) == "NamedTuple") {
            self.number_fields(def);
        }
    }

    /// Lets a named tuple be unpacked and indexed.
    fn number_fields(&mut self, class: DefId) {
        let members = self.out.facts.defs[class.0 as usize..].iter();
        let fields = members.filter(|def| def.scope == self.out.scope && def.kind == Kind::Field);
        let types: Vec<_> = fields.map(|field| field.declared).collect();
        for (position, declared) in types.into_iter().enumerate() {
            self.out.implied_field(&position.to_string(), Spaces::ANY, declared);
        }
    }

    /// Enters the function's scope, which the caller leaves, and returns the value of its body.
    pub(super) fn function(
        &mut self,
        def: DefId,
        node: Node,
        class: Option<DefId>,
        is_class_method: bool,
    ) -> ExprId {
        // Annotations and defaults belong to the scope outside.
        let mut written = Vec::new();
        for parameter in node.field(F::Parameters).into_iter().flat_map(Node::children) {
            let target = match parameter.kind() {
                K::DefaultParameter | K::TypedDefaultParameter => parameter.field(F::Name),
                K::TypedParameter => parameter.first(),
                _ => Some(parameter),
            };
            let (declared, default) =
                (self.annotation_of(parameter, F::Type), self.visit_field(parameter, F::Value));
            written.extend(
                target.map(|target| (target, declared, parameter.field(F::Value).map(|_| default))),
            );
        }
        let _outer = self.out.enter(ScopeKind::Function, Some(def));
        let mut parameters = Vec::new();
        for (position, (target, declared, default)) in (0..).zip(written) {
            let Some(name) = (if target.kind() == K::Identifier {
                Some(target)
            } else {
                target.child(K::Identifier)
            }) else {
                continue;
            };
            let parameter = self.out.define(Kind::Parameter, name, Spaces::ANY);
            if let Some(class) = class.filter(|_| position == 0 && target.kind() == K::Identifier) {
                let this = self.out.expr(Expr::This(class));
                self.out.def(parameter).value =
                    if is_class_method { self.out.type_of(this) } else { this };
                self.receiver = Some((Name::of(name.text()), class));
                if !is_class_method {
                    self.out.def(def).flags |= Flags::RECEIVER;
                }
                continue;
            }
            let (flags, value) = match (target.kind(), default) {
                (K::ListSplatPattern, _) => (Flags::REST, self.out.standard("tuple", &[declared])),
                (K::DictionarySplatPattern, _) => {
                    (Flags::REST, self.out.standard("dict", &[UNKNOWN, declared]))
                }
                (_, Some(default)) => (Flags::OPTIONAL, self.out.type_of(default)),
                _ => (Flags::default(), UNKNOWN),
            };
            let value = match value {
                UNKNOWN if node.kind() == K::Lambda => {
                    self.out.expr(Expr::Parameter { function: def, index: position })
                }
                of_type => self.out.instance(of_type),
            };
            let entry = self.out.def(parameter);
            (entry.declared, entry.flags, entry.value) = (declared, flags, value);
            parameters.push(parameter);
        }
        self.out.set_parameters(def, &parameters);
        self.visit_field(node, F::Body)
    }
}
