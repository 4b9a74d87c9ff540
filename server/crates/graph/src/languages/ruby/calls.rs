//! Calls and their blocks, and the calls that are really declarations.

use super::definitions::symbol;
use super::{Extractor, F, K, METHOD, Node, SETTER};
use crate::facts::{Expr, ExprId, FILE_SCOPE, Flags, Kind, Name, ScopeKind, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Methods of an array whose block takes an element.
const ITERATORS: &[&str] = &[
    "all?",
    "any?",
    "collect",
    "count",
    "detect",
    "each",
    "each_with_index",
    "each_with_object",
    "filter",
    "filter_map",
    "find",
    "flat_map",
    "group_by",
    "map",
    "max_by",
    "min_by",
    "none?",
    "reject",
    "reverse_each",
    "select",
    "sort_by",
    "sum",
];

impl Extractor<'_, '_> {
    /// An array is known as a tuple of one, which stands for all its elements.
    pub(super) fn element(&mut self, array: ExprId) -> ExprId {
        self.out.implied_member(array, "0")
    }

    /// The method that `name` means when no receiver is written.
    pub(super) fn own_method(&mut self, name: Span) -> ExprId {
        if self.functions.contains(&Name::of(name.text(self.out.source))) {
            let file = self.out.expr(Expr::Scope(FILE_SCOPE));
            self.out.member(file, name, METHOD)
        } else if self.context.class.is_some() {
            let receiver = self.self_value();
            self.out.member(receiver, name, METHOD)
        } else {
            self.out.name(name, METHOD)
        }
    }

    /// The method that `super` calls. Like `self`, the word is not counted as a reference.
    pub(super) fn overridden_method(&mut self) -> ExprId {
        let (Some(class), Some(method)) = (self.context.class, self.context.method) else {
            return UNKNOWN;
        };
        let parent = self.out.expr(Expr::Super(class));
        let parent = if self.context.self_is_class { self.out.type_of(parent) } else { parent };
        self.out.implied_member(parent, self.out.facts[method].span.text(self.out.source))
    }

    /// The word `new` uses both the class's `new` and its instances' `initialize`.
    pub(super) fn constructor(&mut self, class: ExprId, word: Node) -> ExprId {
        let made = self.out.instance(class);
        self.out.member(class, word, METHOD);
        self.out.refer(Some(made), "initialize", word.span(), METHOD)
    }

    pub(super) fn call(&mut self, node: Node) -> ExprId {
        let (written, method) = (node.field(F::Receiver), node.field(F::Method));
        let name = method.map_or("", Node::text);
        if written.is_none() && self.declaration(node, name) {
            return UNKNOWN;
        }
        let receiver = match written {
            Some(written) => self.visit(written),
            None => self.self_value(),
        };
        let callee = match method {
            Some(method) if method.kind() == K::Super => self.overridden_method(),
            Some(method) if name == "new" => self.constructor(receiver, method),
            Some(method) if written.is_some() => self.out.member(receiver, method, METHOD),
            Some(method) => self.own_method(method.span()),
            None => UNKNOWN,
        };
        let passed = match name {
            "tap" | "then" => receiver,
            _ if ITERATORS.contains(&name) => self.element(receiver),
            _ => UNKNOWN,
        };
        let arguments = self.visit_list(node, F::Arguments);
        self.named_methods(node, name, receiver, passed);
        self.block(node.field(F::Block), passed);
        let result = self.out.call(callee, &arguments);
        match (name, &arguments[..]) {
            ("new", _) => self.out.instance(receiver),
            ("class", []) => self.out.type_of(receiver),
            ("dup" | "clone" | "freeze" | "tap", _) => receiver,
            ("is_a?" | "kind_of?" | "instance_of?", &[is]) => {
                self.out.expr(Expr::Test { value: receiver, is })
            }
            ("first" | "last", []) => {
                let attempts = [self.element(receiver), result];
                self.out.first(&attempts)
            }
            _ => result,
        }
    }

    /// Refers to the methods that symbols name: `&:name`, `method(:name)`, `private :name`.
    fn named_methods(&mut self, call: Node, callee: &str, receiver: ExprId, passed: ExprId) {
        let arguments = call.field(F::Arguments).into_iter().flat_map(Node::children);
        let is_bare = call.field(F::Receiver).is_none();
        for (index, argument) in arguments.enumerate() {
            let is_block = argument.kind() == K::BlockArgument;
            let literal = if is_block { argument.first() } else { Some(argument) };
            let Some((token, spaces)) = literal.and_then(symbol) else { continue };
            let holder = match callee {
                _ if is_block => passed,
                "method" | "public_method" | "send" | "__send__" | "public_send" if index == 0 => {
                    if is_bare && spaces == METHOD {
                        self.own_method(token);
                        continue;
                    }
                    receiver
                }
                "instance_method" => self.out.instance(receiver),
                "private" | "protected" | "public" | "module_function" if is_bare => {
                    self.defined_on()
                }
                "private_class_method" | "public_class_method" => receiver,
                _ => continue,
            };
            self.out.member(holder, token, spaces);
        }
    }

    /// Handles a call without a receiver that declares something, if it is one.
    fn declaration(&mut self, node: Node, name: &str) -> bool {
        let argument = |index| node.field(F::Arguments)?.children().nth(index);
        let class = self.context.class.filter(|_| self.context.method.is_none());
        match (name, class) {
            ("attr" | "attr_reader", Some(_)) => self.attributes(node, METHOD),
            ("attr_writer", Some(_)) => self.attributes(node, SETTER),
            ("attr_accessor", Some(_)) => self.attributes(node, METHOD | SETTER),
            ("alias_method", Some(_))
                if [0, 1].iter().all(|&at| argument(at).and_then(symbol).is_some()) =>
            {
                self.alias(node, argument(0), argument(1));
            }
            ("include" | "extend" | "prepend", Some(class))
                if argument(0).is_some_and(|first| {
                    matches!(first.kind(), K::Constant | K::ScopeResolution)
                }) =>
            {
                self.mix_in(class, node, name == "prepend");
            }
            ("define_method", Some(_)) => {
                if let Some((token, spaces)) = argument(0).and_then(symbol) {
                    let id = self.define_method(token, spaces);
                    self.out.describe(id, node, node.field(F::Block));
                }
                self.visit_list(node, F::Arguments);
                let context = self.context;
                self.context.self_is_class = context.defines_statics;
                self.block(node.field(F::Block), UNKNOWN);
                self.context = context;
            }
            ("require_relative", _) if let Some((path, _)) = argument(0).and_then(symbol) => {
                let file = self.out.module(path.text(self.out.source));
                self.out.import_all(file, Flags::PRIVATE);
            }
            _ => return false,
        }
        true
    }

    /// Visits a block whose first parameter is given `passed`.
    pub(super) fn block(&mut self, block: Option<Node>, passed: ExprId) {
        let Some(block) = block else { return };
        let visit = |this: &mut Self| {
            let outer = this.out.enter(ScopeKind::Block, None);
            if let Some(&first) = this.parameters(block.field(F::Parameters)).first() {
                this.out.def(first).value = passed;
            }
            this.branch(block.field(F::Body));
            this.out.scope = outer;
        };
        // Outside a class body, a block with a `def` in it is the body of a class that has no name.
        let has_methods = block.field(F::Body).is_some_and(|body| body.has(K::Method));
        let is_in_named_body = self.context.method.is_none()
            && self.context.class.is_some_and(|class| self.out.facts[class].name != Name::NONE);
        if has_methods && !is_in_named_body {
            let (id, around) = (self.out.anonymous(Kind::Module), self.context.class);
            let base = around.map(|class| self.out.expr(Expr::Def(class)));
            self.out.add_bases(id, base.as_slice());
            self.class_body(id, None, visit);
        } else {
            visit(self);
        }
    }
}
