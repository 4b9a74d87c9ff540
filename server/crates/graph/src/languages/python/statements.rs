//! Python's definitions, imports, assignments and control flow.
//!
//! The first assignment to a name in a scope defines it; later ones narrow it.

use super::{Block, Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::position::Span;

fn exits(block: Node) -> bool {
    let last = block.children().last().map(Node::kind);
    matches!(
        last,
        Some(K::ReturnStatement | K::RaiseStatement | K::ContinueStatement | K::BreakStatement)
    )
}

/// The last name in a path or call, such as `wraps` in `functools.wraps(f)`.
pub(super) fn last_name(node: Node<'_>) -> &str {
    match node.kind() {
        K::Call => node.field(F::Function).map_or("", last_name),
        K::Attribute => node.field(F::Attribute).map_or("", Node::text),
        K::Type | K::Decorator => node.first().map_or("", last_name),
        K::Identifier => node.text(),
        _ => "",
    }
}

impl Extractor<'_, '_> {
    /// Returns false if `node` is not a statement.
    pub(super) fn statement(&mut self, node: Node) -> bool {
        match node.kind() {
            K::Block => {
                let inner = Block { span: node.span(), exits: exits(node), ..self.block };
                let outer = std::mem::replace(&mut self.block, inner);
                self.visit_children(node);
                self.block = outer;
            }
            K::FunctionDefinition | K::ClassDefinition => self.definition(node, &[]),
            K::DecoratedDefinition => {
                let decorators: Vec<_> =
                    node.children().filter(|child| child.kind() == K::Decorator).collect();
                decorators.iter().for_each(|&decorator| self.visit_children(decorator));
                if let Some(definition) = node.field(F::Definition) {
                    self.definition(
                        definition,
                        &decorators.into_iter().map(last_name).collect::<Vec<_>>(),
                    );
                }
            }
            K::ImportStatement | K::ImportFromStatement => self.import(node),
            K::GlobalStatement | K::NonlocalStatement => {
                for name in node.children() {
                    self.borrowed.push((self.out.scope, Name::of(name.text())));
                    self.visit(name);
                }
            }
            K::ReturnStatement => {
                let value = self.visit_some(node.first());
                self.out.returns(value);
            }
            K::IfStatement | K::WhileStatement => self.branches(node),
            K::AssertStatement => {
                let conditions = self.visit_all(node);
                let rest = Span::new(node.span().end, self.block.span.end);
                self.out.assume(conditions.first().copied().unwrap_or(UNKNOWN), true, rest);
            }
            K::ForStatement | K::ForInClause => {
                let sequence = self.visit_field(node, F::Right);
                let element = self.element(sequence);
                if let Some(target) = node.field(F::Left) {
                    self.assign(target, element, target.span().end);
                }
                self.visit_field(node, F::Body);
                self.visit_field(node, F::Alternative);
            }
            K::WithItem | K::ExceptClause => {
                for child in node.children() {
                    self.context_binding(child, node.kind() == K::WithItem);
                }
            }
            K::MatchStatement => self.match_statement(node),
            K::TypeAliasStatement => {
                let name = node
                    .field(F::Left)
                    .and_then(|left| left.descendants().find(|name| name.kind() == K::Identifier));
                if let Some(name) = name {
                    let alias = self.out.define(Kind::Alias, name, Spaces::ANY);
                    self.out.describe(alias, node, None::<Span>);
                    let outer = self.type_parameters(
                        alias,
                        node.field(F::Left).and_then(|left| left.first()?.child(K::TypeParameter)),
                    );
                    self.out.def(alias).declared = self.annotation_of(node, F::Right);
                    self.out.scope = outer;
                }
            }
            _ => return false,
        }
        true
    }

    fn definition(&mut self, node: Node, decorators: &[&str]) {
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
    fn type_parameters(&mut self, owner: DefId, list: Option<Node>) -> crate::facts::ScopeId {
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
            let field = self.out.define_as(
                Kind::Field,
                &position.to_string(),
                Span::default(),
                Spaces::ANY,
            );
            self.out.def(field).declared = declared;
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

    fn import(&mut self, node: Node) {
        let source = node.field(F::ModuleName).map(|name| self.out.module(name.text()));
        if let Some(source) = source.filter(|_| node.has(K::WildcardImport)) {
            self.out.import_all(source, Flags::default());
        }
        for item in node.fields(F::Name) {
            let (path, alias) = (item.field(F::Name).unwrap_or(item), item.field(F::Alias));
            let Some(first) = path.first() else { continue };
            let target = match source {
                Some(source) => self.out.member(source, first, Spaces::ANY),
                None => self.out.module(if alias.is_some() { path.text() } else { first.text() }),
            };
            self.out.import(alias.unwrap_or(first).text(), target, Flags::default());
        }
    }

    fn branches(&mut self, node: Node) {
        let (end, mut all_exit) = (node.span().end, node.kind() == K::IfStatement);
        for clause in [node].into_iter().chain(node.fields(F::Alternative)) {
            let condition = self.visit_field(clause, F::Condition);
            let Some(body) = clause.field(F::Consequence).or_else(|| clause.field(F::Body)) else {
                continue;
            };
            self.out.assume(condition, true, body.span());
            self.visit(body);
            all_exit &= exits(body);
            self.out.assume(
                condition,
                false,
                Span::new(body.span().end, if all_exit { self.block.span.end } else { end }),
            );
        }
    }

    /// `with value as target`, `except Type as target`, or any other child of those.
    fn context_binding(&mut self, node: Node, is_with: bool) {
        let Some(target) = node.field(F::Alias).filter(|_| node.kind() == K::AsPattern) else {
            self.visit(node);
            return;
        };
        let value = self.visit_some(node.first());
        let bound = if is_with {
            // A generator under `@contextmanager` is annotated as an iterator.
            let attempts = ["__enter__", "__aenter__", "__next__"]
                .map(|method| self.out.implied_call(value, method, &[]));
            self.out.first(&attempts)
        } else {
            self.out.expr(Expr::Narrow { value: UNKNOWN, to: value })
        };
        self.assign(target.first().unwrap_or(target), bound, target.span().end);
    }

    fn match_statement(&mut self, node: Node) {
        let subject = self.visit_field(node, F::Subject);
        for clause in node.field(F::Body).into_iter().flat_map(Node::children) {
            for child in clause.children() {
                if clause.kind() == K::CaseClause && child.kind() == K::CasePattern {
                    let matched = self.pattern(child, subject);
                    self.out.narrow(
                        subject,
                        matched,
                        Span::new(child.span().end, clause.span().end),
                    );
                } else {
                    self.visit(child);
                }
            }
        }
    }

    /// Returns what the subject is known to be if it matches.
    fn pattern(&mut self, node: Node, subject: ExprId) -> ExprId {
        let mut children = node.children();
        match node.kind() {
            K::DottedName | K::SplatPattern | K::Identifier if node.children().count() < 2 => {
                self.assign(node.first().unwrap_or(node), subject, node.span().end);
                subject
            }
            K::DottedName => {
                self.visit(node);
                subject
            }
            K::ClassPattern => {
                let class = self.visit_some(children.next());
                let matched = self.out.expr(Expr::Narrow { value: subject, to: class });
                for argument in children {
                    let keyword = argument.child(K::KeywordPattern);
                    let field = keyword
                        .and_then(Node::first)
                        .map_or(UNKNOWN, |name| self.out.member(matched, name, Spaces::ANY));
                    self.pattern(
                        keyword.and_then(|keyword| keyword.children().nth(1)).unwrap_or(argument),
                        field,
                    );
                }
                matched
            }
            K::KeywordPattern => subject,
            K::AsPattern => children.fold(subject, |matched, child| self.pattern(child, matched)),
            K::ListPattern | K::TuplePattern => {
                let element = self.element(subject);
                children.for_each(|child| _ = self.pattern(child, element));
                subject
            }
            _ => {
                let matches: Vec<_> = children.map(|child| self.pattern(child, subject)).collect();
                if matches.is_empty() { subject } else { self.out.union(&matches) }
            }
        }
    }

    pub(super) fn assignment(&mut self, node: Node) -> ExprId {
        let Some(target) = node.field(F::Left) else { return UNKNOWN };
        let (annotation, right) = (node.field(F::Type), node.field(F::Right));
        if let Some(call) =
            right.filter(|call| call.kind() == K::Call && last_name(*call) == "TypeVar")
        {
            let parameter = self.out.define(Kind::TypeParameter, target, Spaces::ANY);
            let arguments = call.field(F::Arguments).into_iter().flat_map(Node::children).skip(1);
            let bounds: Vec<_> = arguments
                .map(|bound| self.annotation(bound.field(F::Value).unwrap_or(bound)))
                .collect();
            self.out.add_bases(parameter, &bounds);
            return UNKNOWN;
        }
        let is_alias = annotation.is_some_and(|annotation| last_name(annotation) == "TypeAlias");
        let value =
            if is_alias { self.annotation_of(node, F::Right) } else { self.visit_some(right) };
        let declared = self.annotation_of(node, F::Type);
        let says_nothing = is_alias
            || annotation.is_some_and(|name| matches!(last_name(name), "Final" | "ClassVar"));
        if let Some(def) = self.assign(target, value, node.span().end) {
            self.out.describe(def, node, right);
            if !says_nothing && declared != UNKNOWN {
                self.out.def(def).declared = declared;
                self.out.expect(value, |out| out.instance(declared));
            }
        }
        value
    }

    /// Binds `target` from offset `from` on. Returns the definition, if it makes exactly one.
    pub(super) fn assign(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        match target.kind() {
            K::Identifier | K::AsPatternTarget => return self.assign_name(target, value, from),
            K::Attribute => return self.assign_attribute(target, value, from),
            K::PatternList
            | K::TuplePattern
            | K::ListPattern
            | K::Tuple
            | K::List
            | K::ParenthesizedExpression => {
                let element = self.element(value);
                for (position, item) in target.children().enumerate() {
                    let exact = self.out.implied_member(value, &position.to_string());
                    let item_value = self.out.first(&[exact, element]);
                    self.assign(item, item_value, from);
                }
            }
            K::ListSplatPattern | K::ListSplat => {
                let rest = self.out.container("list", &[value]);
                self.assign(target.first()?, rest, from);
            }
            _ => _ = self.visit(target),
        }
        None
    }

    fn assign_name(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        let (scope, name) = (self.out.scope, Name::of(target.text()));
        let in_class = self.out.scope_kind() == ScopeKind::Members;
        let known = self.out.defined_in(scope, target.text()).filter(|_| !in_class);
        if known.is_none() && !self.borrowed.contains(&(scope, name)) {
            let def = self.out.define(
                if in_class { Kind::Field } else { Kind::Variable },
                target,
                Spaces::ANY,
            );
            let entry = self.out.def(def);
            (entry.value, entry.visible_from) = (value, if in_class { from } else { 0 });
            return Some(def);
        }
        let subject = self.out.name(target, Spaces::ANY);
        let is_declared = known.is_some_and(|def| self.out.facts[def].declared != UNKNOWN);
        let (assigned, block) = (self.out.type_of(value), self.block);
        let value = if is_declared {
            self.out.expr(Expr::Narrow { value: subject, to: assigned })
        } else {
            value
        };
        self.out.narrow(subject, value, Span::new(from, block.span.end));
        if !block.exits && block.span.end < block.scope_end {
            // After the block, it may or may not have run.
            let before = self.out.refer(
                None,
                target.text(),
                Span::empty(block.span.start.saturating_sub(1)),
                Spaces::ANY,
            );
            let either = self.out.union(&[value, before, subject]);
            self.out.narrow(subject, either, Span::new(block.span.end, block.scope_end));
        }
        None
    }

    fn assign_attribute(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        let (subject, assigned) = (self.visit(target), self.out.type_of(value));
        let narrowed = self.out.expr(Expr::Narrow { value: subject, to: assigned });
        self.out.narrow(subject, narrowed, Span::new(from, self.block.span.end));

        let (object, name) = (target.field(F::Object)?, target.field(F::Attribute)?);
        let (_, class) =
            self.receiver.filter(|(receiver, _)| *receiver == Name::of(object.text()))?;
        let members = self.out.facts[class].body?;
        let earlier = self.out.defined_in(members, name.text());
        // A field that the class body leaves as `None` takes its type from here.
        if let Some(field) = earlier.filter(|&def| self.out.facts[def].kind == Kind::Field) {
            self.out.add_value(field, value);
            return None;
        }
        let outer = std::mem::replace(&mut self.out.scope, members);
        let field = self.out.define(Kind::Field, name, Spaces::ANY);
        self.out.scope = outer;
        let entry = self.out.def(field);
        (entry.value, entry.flags) = (value, Flags::ASSIGNED | Flags::SECONDARY);
        Some(field)
    }
}
