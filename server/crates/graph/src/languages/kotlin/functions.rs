//! Functions, lambdas, properties and variables.

use super::types::is_type;
use super::{Extractor, F, K, Node, has_modifier, visibility};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, UNKNOWN};
use crate::languages::java::{CONSTRUCTOR, EXTENSION, METHOD, VARIABLE, make_callable};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    /// Declares a member of the receiver that `node` names. The member is in effect wherever its
    /// name is visible in the space of extensions.
    fn extension(&mut self, node: Node, name: Node, declare: impl FnOnce(&mut Self) -> DefId) {
        let outer = self.out.enter(ScopeKind::Block, None);
        let generics = self.type_parameters(node);
        let target = node.field(F::Receiver).map_or(UNKNOWN, |receiver| self.ty(receiver));
        let extension = self.out.anonymous(Kind::Extension);
        self.out.extend(extension, target);
        let _ = self.out.enter(ScopeKind::Members, Some(extension));
        self.receivers.push((name.span(), self.out.this()));
        let around = self.initialisers.take();
        let id = declare(self);
        self.initialisers = around;
        self.receivers.pop();
        self.out.set_generics(id, &generics);
        self.out.scope = outer;
        let member = self.out.expr(Expr::Def(id));
        let visible = self.out.import(name.text(), member, visibility(node));
        self.out.def(visible).spaces = EXTENSION;
        self.out.def(id).spaces |= EXTENSION;
    }

    pub(super) fn function(&mut self, node: Node) {
        let Some(name) = node.child(K::SimpleIdentifier) else { return };
        self.annotations(node);
        let is_member = self.out.scope_kind() == ScopeKind::Members;
        let declare = |this: &mut Self| {
            let kind = if is_member { Kind::Method } else { Kind::Function };
            let id = this.out.define(kind, name, METHOD);
            this.header(id, node, node.child(K::FunctionBody));
            this.out.def(id).flags = visibility(node);
            this.function_body(id, node);
            if name.text() == "invoke" && has_modifier(node, "operator") {
                make_callable(this.out, id);
            }
            id
        };
        match node.field(F::Receiver) {
            Some(_) => self.extension(node, name, declare),
            None => _ = declare(self),
        }
    }

    pub(super) fn secondary_constructor(&mut self, node: Node) {
        let Some(keyword) = node.child(K::Constructor) else { return };
        self.annotations(node);
        let id = self.out.define_as(Kind::Constructor, CONSTRUCTOR, keyword.span(), METHOD);
        let parameters = node.child(K::FunctionValueParameters).unwrap_or(node);
        self.out.describe(id, Span::new(keyword.span().start, parameters.span().end), None::<Span>);
        self.out.def(id).extent = node.span();
        self.function_body(id, node);
    }

    /// The parameters, result and body of a function, a constructor or an accessor.
    pub(super) fn function_body(&mut self, id: DefId, node: Node) {
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        let around = self.function.replace(id);
        if node.field(F::Receiver).is_none() {
            let generics = self.type_parameters(node);
            self.out.set_generics(id, &generics);
        }
        let (mut parameters, mut is_rest) = (Vec::new(), false);
        for part in node.child(K::FunctionValueParameters).into_iter().flat_map(Node::children) {
            match (part.kind(), parameters.last()) {
                (K::ParameterModifiers, _) => {
                    is_rest = part.children().any(|modifier| modifier.text() == "vararg");
                    self.visit_to_last(part);
                }
                (K::Parameter, _) => {
                    parameters.extend(self.parameter(part, std::mem::take(&mut is_rest)));
                }
                (_, Some(&last)) => self.default_value(last, Some(part)),
                _ => {}
            }
        }
        self.out.set_parameters(id, &parameters);
        if let Some(assigned) = node.child(K::ParameterWithOptionalType)
            && let Some(parameter) = self.parameter(assigned, false)
        {
            self.out.def(parameter).value = self.out.facts[id].context;
        }
        self.out.def(id).declared = self.declared(node);
        for part in node.children() {
            match part.kind() {
                K::FunctionBody => {
                    let value = self.visit_to_last(part);
                    if part.has(K::Assign) {
                        self.out.returns(value);
                    }
                }
                K::Statements | K::ConstructorDelegationCall => _ = self.visit(part),
                _ => {}
            }
        }
        (self.function, self.out.scope) = (around, outer);
    }

    pub(super) fn parameter(&mut self, node: Node, is_rest: bool) -> Option<DefId> {
        let (name, declared) = (node.child(K::SimpleIdentifier)?, self.declared(node));
        let id = self.out.define(Kind::Parameter, name, self.spaces_holding(declared));
        self.out.def(id).declared = declared;
        if is_rest {
            let array = self.out.standard("$Array", &[declared]);
            self.out.def(id).value = self.out.instance(array);
            self.out.def(id).flags |= Flags::REST;
        }
        Some(id)
    }

    pub(super) fn default_value(&mut self, parameter: DefId, value: Option<Node>) {
        let value = self.visit_some(value);
        let declared = self.out.facts[parameter].declared;
        self.out.expect(value, |out| out.instance(declared));
        self.out.def(parameter).flags |= Flags::OPTIONAL;
    }

    pub(super) fn lambda(&mut self, node: Node) -> ExprId {
        let function = self.out.anonymous(Kind::Function);
        let outer_it = self.out.defined("it").map_or(UNKNOWN, |it| self.out.expr(Expr::Def(it)));
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let expected = self.out.expr(Expr::Expected(function));
        let receiver = self.out.expr(Expr::Proven(expected));
        let receiver = self.out.instance(receiver);
        self.out.import_all(receiver, Flags::PRIVATE);
        let this = self.out.first(&[receiver, self.this()]);
        self.receivers.push((Span::default(), this));

        let mut parameters = Vec::new();
        let list = node.child(K::LambdaParameters);
        let written = list.into_iter().flat_map(Node::children).filter(|one| !is_type(one));
        for (index, pattern) in (0..).zip(written) {
            let passed = self.out.expr(Expr::Parameter { function, index });
            let named = self.bind(pattern, passed, 0);
            parameters.push(named.unwrap_or_else(|| self.out.anonymous(Kind::Parameter)));
        }
        if list.is_none() {
            // A lambda that is passed nothing leaves `it` to the one around it.
            let it = self.out.define_as(Kind::Parameter, "it", Span::default(), VARIABLE | METHOD);
            let passed = self.out.expr(Expr::Parameter { function, index: 0 });
            self.out.def(it).value = self.out.first(&[passed, outer_it]);
            self.out.def(it).flags |= Flags::OPTIONAL;
            parameters.push(it);
        }
        self.out.set_parameters(function, &parameters);
        let result = self.visit_some(node.child(K::Statements));
        self.out.returns(result);
        self.receivers.pop();
        self.out.scope = outer;
        self.out.expr(Expr::Def(function))
    }

    /// Defines the local that `pattern` names, or those into which it destructures `value`.
    pub(super) fn bind(
        &mut self,
        pattern: Node,
        value: ExprId,
        visible_from: u32,
    ) -> Option<DefId> {
        if pattern.kind() == K::MultiVariableDeclaration {
            for (position, part) in (1..).zip(pattern.children()) {
                let component = self.out.implied_call(value, &format!("component{position}"), &[]);
                self.bind(part, component, visible_from);
            }
            return None;
        }
        let (name, declared) = (pattern.child(K::SimpleIdentifier)?, self.declared(pattern));
        let spaces = self.spaces_holding(declared) | self.spaces_holding(value);
        let id = self.out.define(Kind::Variable, name, spaces);
        let local = self.out.def(id);
        (local.declared, local.value, local.visible_from) = (declared, value, visible_from);
        self.out.expect(value, |out| out.instance(declared));
        Some(id)
    }

    /// What follows `=` or `by`.
    pub(super) fn initial_value(&mut self, node: Node) -> ExprId {
        if let Some(delegate) = node.child(K::PropertyDelegate) {
            let delegate = self.visit_to_last(delegate);
            return self.out.implied_call(delegate, "getValue", &[]);
        }
        let mut rest = node.children_and_tokens().skip_while(|part| part.kind() != K::Assign);
        self.visit_some(rest.nth(1))
    }

    /// A property or a local variable. The grammar leaves accessors on later lines `detached`.
    pub(super) fn property(&mut self, node: Node, detached: &[Node]) {
        self.annotations(node);
        let pattern =
            node.child(K::VariableDeclaration).or(node.child(K::MultiVariableDeclaration));
        let Some(pattern) = pattern else { return };
        let is_local = matches!(self.out.scope_kind(), ScopeKind::Function | ScopeKind::Block);
        let Some(name) = pattern.child(K::SimpleIdentifier).filter(|_| !is_local) else {
            let value = self.initial_value(node);
            self.bind(pattern, value, node.span().end);
            return;
        };
        let is_member = self.out.scope_kind() == ScopeKind::Members;
        let declare = |this: &mut Self| {
            let kind = if is_member { Kind::Property } else { Kind::Variable };
            let id = this.out.define(kind, name, VARIABLE);
            let rest =
                node.children_and_tokens().find(|part| part.span().start >= pattern.span().end);
            this.header(id, node, rest);
            let (declared, members) = (this.declared(pattern), this.out.scope);
            this.out.scope = this.initialisers.unwrap_or(members);
            let mut value = this.initial_value(node);
            this.out.scope = members;
            this.out.expect(value, |out| out.instance(declared));
            this.out.def(id).spaces = this.spaces_holding(declared) | this.spaces_holding(value);
            for accessor in node.children().chain(detached.iter().copied()).filter(is_accessor) {
                let result = this.accessor(accessor, id);
                value = this.out.first(&[value, result]);
            }
            let property = this.out.def(id);
            (property.declared, property.value, property.flags) =
                (declared, value, visibility(node));
            property.extent.end = detached.last().unwrap_or(&node).span().end;
            id
        };
        match node.field(F::Receiver) {
            Some(_) => self.extension(node, name, declare),
            None => _ = declare(self),
        }
    }

    /// Gives what the accessor returns.
    fn accessor(&mut self, node: Node, property: DefId) -> ExprId {
        self.annotations(node);
        let outer = self.out.enter(ScopeKind::Block, None);
        let held = self.out.expr(Expr::Def(property));
        let field = self.out.define_as(Kind::Variable, "field", Span::default(), VARIABLE);
        let id = self.out.anonymous(Kind::Function);
        self.out.def(field).value = held;
        self.out.def(id).context = held;
        self.function_body(id, node);
        self.out.scope = outer;
        self.out.facts[id].value
    }
}

pub(super) fn is_accessor(node: &Node) -> bool {
    matches!(node.kind(), K::Getter | K::Setter)
}
