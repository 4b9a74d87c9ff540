//! Python's expressions and annotations.

use super::{Extractor, F, GRAMMAR, K, Node};
use crate::builder::Builder;
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Subscripting one of these spells a type, even outside an annotation.
const TYPE_FORMS: &[&str] = &[
    "Annotated",
    "Callable",
    "Dict",
    "Iterable",
    "Iterator",
    "List",
    "Literal",
    "Mapping",
    "Optional",
    "Sequence",
    "Set",
    "Tuple",
    "Type",
    "Union",
    "dict",
    "list",
    "tuple",
    "type",
];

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

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier => self.out.name(node, Spaces::ANY),
            K::Attribute => {
                let object = self.visit_field(node, F::Object);
                let Some(name) = node.field(F::Attribute) else { return UNKNOWN };
                if name.text() == "__class__" {
                    self.out.type_of(object)
                } else {
                    self.out.member(object, name, Spaces::ANY)
                }
            }
            K::DottedName => {
                let first = self.visit_some(node.first());
                node.children()
                    .skip(1)
                    .fold(first, |path, name| self.out.member(path, name, Spaces::ANY))
            }
            K::Call => self.call(node),
            K::KeywordArgument => {
                let value = self.visit_field(node, F::Value);
                let label = self.out.intern(node.field(F::Name).map_or("", Node::text));
                self.out.expr(Expr::Labeled { label, value })
            }
            K::Subscript => self.subscript(node),
            K::Assignment => self.assignment(node),
            K::NamedExpression => {
                let value = self.visit_field(node, F::Value);
                node.field(F::Name).and_then(|name| self.assign(name, value, node.span().end));
                value
            }
            K::Lambda => {
                let (lambda, outer) = (self.out.anonymous(Kind::Function), self.out.scope);
                let body = self.function(lambda, node, None, false);
                self.out.returns(body);
                self.out.scope = outer;
                self.out.expr(Expr::Def(lambda))
            }
            K::ParenthesizedExpression | K::Await => self.visit_some(node.first()),
            K::NotOperator => {
                let condition = self.visit_some(node.first());
                self.out.expr(Expr::Not(condition))
            }
            K::BooleanOperator => {
                let (left, right) =
                    (self.visit_field(node, F::Left), self.visit_field(node, F::Right));
                self.out.short_circuit(
                    node.has(K::And),
                    left,
                    right,
                    node.field(F::Right).map(Node::span).unwrap_or_default(),
                )
            }
            K::ConditionalExpression => {
                let (parts, spans): (Vec<_>, Vec<_>) =
                    node.children().map(|part| (self.visit(part), part.span())).unzip();
                let [then, condition, otherwise] = parts[..] else { return UNKNOWN };
                self.out.assume(condition, true, spans[0]);
                self.out.assume(condition, false, spans[2]);
                self.out.union(&[then, otherwise])
            }
            K::BinaryOperator => {
                let (left, right) =
                    (self.visit_field(node, F::Left), self.visit_field(node, F::Right));
                let operators = [
                    (K::Plus, "__add__"),
                    (K::Minus, "__sub__"),
                    (K::Star, "__mul__"),
                    (K::Slash, "__truediv__"),
                ];
                match operators.into_iter().find(|(token, _)| node.has(*token)) {
                    Some((_, method)) => self.out.implied_call(left, method, &[right]),
                    None if node.has(K::Pipe) => self.out.union(&[left, right]),
                    None => UNKNOWN,
                }
            }
            K::String | K::ConcatenatedString => {
                node.children()
                    .filter(|part| matches!(part.kind(), K::Interpolation | K::String))
                    .for_each(|part| _ = self.visit(part));
                self.out.literal("str")
            }
            K::Integer => self.out.literal("int"),
            K::Float => self.out.literal("float"),
            K::True | K::False | K::ComparisonOperator => {
                self.visit_children(node);
                self.out.literal("bool")
            }
            K::Tuple | K::ExpressionList => {
                let items = self.visit_all(node);
                self.out.tuple(&items)
            }
            K::List | K::Set => {
                let items = self.visit_all(node);
                let item = self.out.any_of(&items);
                self.out.container(if node.kind() == K::List { "list" } else { "set" }, &[item])
            }
            K::ListSplat => {
                let sequence = self.visit_some(node.first());
                self.element(sequence)
            }
            K::Dictionary => {
                let (keys, values): (Vec<_>, Vec<_>) =
                    node.children().map(|entry| self.entry(entry)).unzip();
                let contents = [self.out.any_of(&keys), self.out.any_of(&values)];
                self.out.container("dict", &contents)
            }
            K::ListComprehension => self.comprehension(node, "list"),
            K::SetComprehension => self.comprehension(node, "set"),
            K::DictionaryComprehension => self.comprehension(node, "dict"),
            K::GeneratorExpression => self.comprehension(node, "Iterator"),
            K::Yield => {
                let item = self.visit_some(node.first());
                let generator = self.out.container("Iterator", &[item]);
                self.out.returns(generator);
                UNKNOWN
            }
            K::Type => self.annotation(node),
            _ => {
                if !self.statement(node) {
                    self.visit_children(node);
                }
                UNKNOWN
            }
        }
    }
}

impl Extractor<'_, '_> {
    pub(super) fn element(&mut self, sequence: ExprId) -> ExprId {
        let iterator = self.out.implied_call(sequence, "__iter__", &[]);
        self.out.implied_call(iterator, "__next__", &[])
    }

    fn entry(&mut self, node: Node) -> (ExprId, ExprId) {
        match node.kind() {
            K::Pair => (self.visit_field(node, F::Key), self.visit_field(node, F::Value)),
            _ => (UNKNOWN, self.visit(node)),
        }
    }

    fn comprehension(&mut self, node: Node, container: &str) -> ExprId {
        let (outer, body) = (self.out.scope, node.field(F::Body));
        for clause in node.children().filter(|clause| !clause.is(F::Body)) {
            if clause.kind() == K::IfClause {
                let condition = self.visit_some(clause.first());
                self.out.assume(condition, true, body.map(Node::span).unwrap_or_default());
            } else if let Some(target) = clause.field(F::Left) {
                // What it iterates over does not see its own target.
                let sequence = self.visit_field(clause, F::Right);
                let element = self.element(sequence);
                let _outer = self.out.enter(ScopeKind::Block, None);
                self.assign(target, element, target.span().end);
            }
        }
        let (key, value) = body.map_or((UNKNOWN, UNKNOWN), |body| self.entry(body));
        self.out.scope = outer;
        self.out.container(container, &[key, value][usize::from(container != "dict")..])
    }

    /// The last name of `name` or `module.name`, unless it starts at a variable, as `self.dict` does.
    fn library_name<'tree>(&self, path: Node<'tree>) -> &'tree str {
        let root = path.field(F::Object).unwrap_or(path);
        let is_variable =
            |def: DefId| matches!(self.out.facts[def].kind, Kind::Variable | Kind::Parameter);
        if root.kind() != K::Identifier || self.out.defined(root.text()).is_some_and(is_variable) {
            return "";
        }
        last_name(path)
    }

    fn call(&mut self, node: Node) -> ExprId {
        let callee = self.visit_field(node, F::Function);
        let name = node.field(F::Function).map_or("", |function| self.library_name(function));
        let is_cast = name == "cast"
            && node.field(F::Arguments).is_some_and(|list| list.children().count() == 2);
        let arguments: Vec<_> = match node.field(F::Arguments) {
            Some(generator) if generator.kind() == K::GeneratorExpression => {
                vec![self.visit(generator)]
            }
            list => (0..)
                .zip(list.into_iter().flat_map(Node::children))
                .map(|(position, argument)| {
                    if is_cast && position == 0 {
                        self.annotation(argument)
                    } else {
                        self.visit(argument)
                    }
                })
                .collect(),
        };
        let is_bare =
            node.field(F::Function).is_some_and(|function| function.kind() == K::Identifier);
        match (name, &arguments[..]) {
            ("cast", &[of_type, _]) => self.out.instance(of_type),
            ("isinstance", &[value, is]) => self.out.expr(Expr::Test { value, is }),
            ("type", &[value]) if is_bare => self.out.type_of(value),
            ("super", _) if is_bare => {
                self.receiver.map_or(UNKNOWN, |(_, class)| self.out.expr(Expr::Super(class)))
            }
            _ => self.out.call(callee, &arguments),
        }
    }

    fn subscript(&mut self, node: Node) -> ExprId {
        if node.field(F::Value).is_some_and(|value| TYPE_FORMS.contains(&self.library_name(value)))
        {
            return self.annotation(node);
        }
        let value = self.visit_field(node, F::Value);
        let keys: Vec<_> = node.fields(F::Subscript).map(|key| self.visit(key)).collect();
        let exact = match node.field(F::Subscript) {
            Some(key) if key.kind() == K::Slice => return value,
            Some(key) if key.kind() == K::Integer => self.out.implied_member(value, key.text()),
            _ => self.out.apply(value, &keys),
        };
        let item = self.out.implied_call(value, "__getitem__", &keys);
        self.out.first(&[exact, item])
    }

    pub(super) fn annotation_of(&mut self, node: Node, field: F) -> ExprId {
        node.field(field).map_or(UNKNOWN, |annotation| self.annotation(annotation))
    }

    /// Visits an expression that spells a type, where a string is a forward reference.
    pub(super) fn annotation(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Type | K::ParenthesizedExpression => {
                node.first().map_or(UNKNOWN, |inner| self.annotation(inner))
            }
            K::Identifier if node.text() == "Self" => self.out.own_type(),
            K::Identifier | K::Attribute if last_name(node) == "Any" => UNKNOWN,
            K::String => node
                .child(K::StringContent)
                .map_or(UNKNOWN, |content| self.forward_reference(content)),
            K::UnionType | K::BinaryOperator => {
                let members: Vec<_> =
                    node.children().map(|member| self.annotation(member)).collect();
                self.out.union(&members)
            }
            K::MemberType => {
                let owner = node.first().map_or(UNKNOWN, |owner| self.annotation(owner));
                node.child(K::Identifier)
                    .map_or(UNKNOWN, |name| self.out.member(owner, name, Spaces::ANY))
            }
            K::GenericType => self.generic(
                node.first(),
                node.child(K::TypeParameter).into_iter().flat_map(Node::children).collect(),
            ),
            K::Subscript => self.generic(node.field(F::Value), node.fields(F::Subscript).collect()),
            _ => self.visit(node),
        }
    }

    fn forward_reference(&mut self, content: Node) -> ExprId {
        let text = content.text();
        if text.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            return self.out.name(content, Spaces::ANY);
        }
        let syntax = GRAMMAR.parse_fragment(self.out.source, content.span(), ["(", text, ")"]);
        let expression = syntax.root().first().and_then(Node::first).filter(|_| !syntax.has_error);
        expression.map_or(UNKNOWN, |expression| self.annotation(expression))
    }

    fn generic(&mut self, generic: Option<Node>, arguments: Vec<Node>) -> ExprId {
        let (name, base) = (generic.map_or("", last_name), self.visit_some(generic));
        let bare = |argument: &'_ Node<'_>| {
            argument
                .first()
                .filter(|_| argument.kind() == K::Type)
                .map_or(argument.kind(), Node::kind)
        };
        if let ("Callable", &[parameters, result]) = (name, &arguments[..]) {
            return self.callable(parameters, result);
        }
        let type_count = match name {
            "Literal" => 0,
            "Annotated" => 1,
            _ => usize::MAX,
        };
        let visit = |(position, &argument): (usize, &Node)| match argument
            .first()
            .filter(|_| argument.kind() == K::Type)
        {
            _ if position < type_count => self.annotation(argument),
            inner => self.visit(inner.unwrap_or(argument)),
        };
        let types: Vec<_> = arguments.iter().enumerate().map(visit).collect();
        let first = types.first().copied().unwrap_or(UNKNOWN);
        match name {
            "Optional" | "Union" => self.out.union(&types),
            "Annotated" | "ClassVar" | "Final" | "Required" | "NotRequired" | "Awaitable" => first,
            "Literal" | "Type" | "type" => self.out.type_of(first),
            "Tuple" | "tuple" if arguments.last().map(bare) == Some(K::Ellipsis) => {
                self.out.standard("tuple", &[first])
            }
            "Tuple" | "tuple" => self.out.tuple(&types),
            "TypeGuard" | "TypeIs" => {
                // The annotation is read just after its function is defined.
                let function = self.out.facts.defs.iter().rposition(|def| def.kind.is_callable());
                function
                    .into_iter()
                    .for_each(|function| self.out.add_bases(DefId(function as u32), &[first]));
                UNKNOWN
            }
            _ => self.out.apply(base, &types),
        }
    }

    fn callable(&mut self, parameters: Node, result: Node) -> ExprId {
        let list = parameters.child(K::List).unwrap_or(parameters);
        let types: Vec<_> = list.children().map(|parameter| self.annotation(parameter)).collect();
        let (result, function) = (self.annotation(result), self.out.anonymous(Kind::Function));
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let define = |declared| {
            let parameter = self.out.define_as(Kind::Parameter, "", Span::default(), Spaces::ANY);
            let entry = self.out.def(parameter);
            (entry.declared, entry.flags) = (declared, Flags::OPTIONAL);
            parameter
        };
        let parameters: Vec<_> = types.into_iter().map(define).collect();
        self.out.scope = outer;
        self.out.set_parameters(function, &parameters);
        self.out.def(function).declared = result;
        self.out.expr(Expr::Def(function))
    }
}
