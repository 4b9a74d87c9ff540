//! Classes, modules, methods, attributes and constants.

use super::{CONSTANT, Context, Extractor, F, K, METHOD, Node, SETTER, method_token, namespace};
use crate::facts::{
    DefId, Expr, ExprId, FILE_SCOPE, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN,
};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Where the first line of a definition ends.
fn after_header(node: Node) -> Span {
    let last = node.children().take_while(|part| !part.is(F::Body)).last();
    Span::empty(last.unwrap_or(node).span().end)
}

impl Extractor<'_, '_> {
    /// Defines `Name` or `Outer::Name`. Returns it with its full path.
    fn define_constant(&mut self, kind: Kind, name: Node) -> (DefId, Vec<Name>) {
        let mut path = self.nesting.clone();
        let mut holder = self.out.facts.outward(self.out.scope).find(|&scope| {
            let scope = &self.out.facts[scope];
            scope.kind == ScopeKind::Members
                && scope.owner.is_some_and(|owner| self.out.facts[owner].flags.has(Flags::PARTIAL))
        });
        if name.kind() == K::ScopeResolution {
            self.visit_field(name, F::Scope);
            let outer = name.field(F::Scope).map_or("", Node::text);
            // Another file may define `Outer`. Unless it is around us, take it to be nested here.
            let first = Name::of(outer.split("::").next().unwrap_or_default());
            let around = path.iter().rposition(|&known| known == first);
            path.truncate(if first == Name::NONE { 0 } else { around.unwrap_or(path.len()) });
            let segments = outer.split("::").filter(|segment| !matches!(*segment, "" | "self"));
            path.extend(segments.map(Name::of));
            let current = self.out.enter(ScopeKind::Namespace, None);
            self.out.share(namespace(&path));
            holder = Some(std::mem::replace(&mut self.out.scope, current));
        }
        let token = name.field(F::Name).unwrap_or(name);
        path.push(Name::of(token.text()));
        let id =
            self.within(holder.unwrap_or(self.constants), |out| out.define(kind, token, CONSTANT));
        (id, path)
    }

    pub(super) fn class(&mut self, node: Node, kind: Kind) {
        let Some(name) = node.field(F::Name) else { return };
        let superclass = node.field(F::Superclass).and_then(Node::first);
        let base = superclass.map(|superclass| self.visit(superclass));
        let (id, path) = self.define_constant(kind, name);
        self.out.describe(id, node, Some(after_header(node)));
        self.out.add_bases(id, base.as_slice());
        self.class_body(id, Some(path), |this| {
            this.context.outermost = this.out.scope;
            superclass.into_iter().for_each(|call| this.struct_members(call));
            this.visit_field(node, F::Body);
        });
    }

    /// Runs `visit` in the body of a class. With a `path`, other files may reopen it.
    pub(super) fn class_body(
        &mut self,
        id: DefId,
        path: Option<Vec<Name>>,
        visit: impl FnOnce(&mut Self),
    ) {
        let (outer, context) = (self.out.enter(ScopeKind::Members, Some(id)), self.context);
        let nesting = path.map(|path| {
            self.out.def(id).flags |= Flags::PARTIAL;
            self.out.share(namespace(&path));
            std::mem::replace(&mut self.nesting, path)
        });
        let _ = self.out.enter(ScopeKind::Block, None);
        self.context = Context {
            class: Some(id),
            self_is_class: true,
            defines_statics: false,
            method: None,
            ..context
        };
        visit(self);
        (self.out.scope, self.context) = (outer, context);
        if let Some(nesting) = nesting {
            self.nesting = nesting;
        }
    }

    /// `NAME = value`, where the value may make a class.
    pub(super) fn constant(&mut self, node: Node, name: Node) {
        let Some(right) = node.field(F::Right) else { return };
        let maker = [F::Receiver, F::Method].map(|field| right.field(field).map_or("", Node::text));
        if !matches!(maker, ["Struct" | "Class" | "Module", "new"] | ["Data", "define"]) {
            let kind = if self.nesting.is_empty() { Kind::Variable } else { Kind::Field };
            let (value, (id, _)) = (self.visit(right), self.define_constant(kind, name));
            self.out.describe(id, node, Some(right));
            self.out.def(id).value = value;
            return;
        }
        let arguments = self.visit_list(right, F::Arguments);
        let kind = if maker[0] == "Module" { Kind::Module } else { Kind::Class };
        let (id, path) = self.define_constant(kind, name);
        self.out.describe(id, node, right.field(F::Block));
        self.out.add_bases(id, &arguments);
        self.class_body(id, Some(path), |this| {
            this.struct_members(right);
            this.block(right.field(F::Block), UNKNOWN);
        });
    }

    fn struct_members(&mut self, call: Node) {
        if matches!(call.field(F::Receiver).map(Node::text), Some("Struct" | "Data")) {
            self.attributes(call, METHOD | SETTER);
        }
    }

    /// Runs `visit` where `def` adds to `object` alone.
    pub(super) fn singleton(&mut self, object: Option<Node>, visit: impl FnOnce(&mut Self)) {
        let is_own = |object: Node| {
            object.kind() == K::SelfValue || self.nesting.last() == Some(&Name::of(object.text()))
        };
        let is_own = object.is_some_and(is_own) && self.context.class.is_some();
        let as_statics = |this: &mut Self| {
            let context = this.context;
            (this.context.defines_statics, this.context.self_is_class) = (true, true);
            visit(this);
            this.context = context;
        };
        let value = self.visit_some(object);
        if is_own {
            return as_statics(self);
        }
        let extension = self.out.anonymous(Kind::Class);
        if object.is_some_and(|object| matches!(object.kind(), K::Constant | K::ScopeResolution)) {
            self.out.def(extension).kind = Kind::Extension;
            self.out.extend(extension, value);
        }
        self.class_body(extension, None, as_statics);
    }

    pub(super) fn define_method(&mut self, token: Span, spaces: Spaces) -> DefId {
        let kind = match (self.members(), token.text(self.out.source)) {
            (None, _) => Kind::Function,
            (_, "initialize") => Kind::Constructor,
            _ => Kind::Method,
        };
        let id = self
            .within(self.members().unwrap_or(FILE_SCOPE), |out| out.define(kind, token, spaces));
        if self.context.defines_statics {
            self.out.def(id).flags |= Flags::STATIC;
        }
        id
    }

    pub(super) fn method(&mut self, node: Node) {
        let Some(name) = node.field(F::Name) else { return };
        let (token, spaces) = method_token(name).unwrap_or((name.span(), METHOD));
        let id = self.define_method(token, spaces);
        self.out.describe(id, node, Some(after_header(node)));
        let (outer, context) = (self.out.enter(ScopeKind::Function, Some(id)), self.context);
        self.context = Context {
            self_is_class: context.defines_statics,
            method: Some(id),
            outermost: self.out.scope,
            branch_end: node.span().end,
            ..context
        };
        let parameters = self.parameters(node.field(F::Parameters));
        self.out.set_parameters(id, &parameters);
        let result = self.visit_field(node, F::Body);
        self.out.returns(result);
        (self.out.scope, self.context) = (outer, context);
    }

    pub(super) fn parameters(&mut self, list: Option<Node>) -> Vec<DefId> {
        let mut parameters = Vec::new();
        for node in list.into_iter().flat_map(Node::children) {
            if node.kind() == K::DestructuredParameter {
                parameters.push(self.out.anonymous(Kind::Parameter));
                self.parameters(Some(node));
            } else if let Some(name) =
                node.field(F::Name).or((node.kind() == K::Identifier).then_some(node))
            {
                let id = self.out.define(Kind::Parameter, name, Spaces::VALUE);
                self.visit_field(node, F::Value);
                parameters.push(id);
            }
        }
        parameters
    }

    /// The methods that `attr_reader :a, :b` and the like define.
    pub(super) fn attributes(&mut self, call: Node, spaces: Spaces) {
        for (token, _) in
            call.field(F::Arguments).into_iter().flat_map(Node::children).filter_map(symbol)
        {
            let id = self.define_method(token, spaces);
            self.out.describe(id, call, None::<Span>);
            self.out.def(id).extent = token;
            let holder = self.defined_on();
            let variable = format!("@{}", token.text(self.out.source));
            self.out.def(id).value = self.out.implied_member(holder, &variable);
        }
    }

    /// The receiver of the methods that `def` defines here.
    pub(super) fn defined_on(&mut self) -> ExprId {
        let instance = self.instance_of_class();
        if self.context.defines_statics { self.out.type_of(instance) } else { instance }
    }

    /// An alias is a method of its own, which uses the original.
    pub(super) fn alias(&mut self, node: Node, new: Option<Node>, old: Option<Node>) {
        let holder = self.context.class.map(|_| self.defined_on());
        let original = old.and_then(method_token).map_or(UNKNOWN, |(token, spaces)| {
            self.out.refer(holder, token.text(self.out.source), token, spaces)
        });
        if let Some((token, spaces)) = new.and_then(method_token) {
            let id = self.define_method(token, spaces);
            self.out.describe(id, node, None::<Span>);
            self.out.def(id).value = self.out.call(original, &[]);
        }
    }

    /// `include`, `extend` or `prepend`. The latest module comes first, and before the superclass.
    pub(super) fn mix_in(&mut self, class: DefId, call: Node, is_prepended: bool) {
        // Looking among the ancestors for the names of the ancestors would go in circles.
        let outer = self.out.enter(ScopeKind::Members, None);
        let mut bases = self.visit_list(call, F::Arguments);
        self.out.scope = outer;
        if is_prepended {
            bases.iter_mut().for_each(|base| *base = self.out.expr(Expr::Prepended(*base)));
        }
        bases.extend(&self.out.facts[self.out.facts[class].bases]);
        self.out.def(class).bases = self.out.list(&bases);
    }
}

/// The method that a literal names.
pub(super) fn symbol(node: Node) -> Option<(Span, Spaces)> {
    method_token(node).filter(|_| matches!(node.kind(), K::SimpleSymbol | K::String))
}
