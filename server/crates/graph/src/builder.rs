//! How an extractor writes [`Facts`].
//!
//! An extractor walks its tree once. Each expression or type that it visits records its references
//! and yields an [`ExprId`] for the node above to use. The builder tracks the current scope.

use rustc_hash::FxHashMap;

use crate::facts::{
    ByName, Def, DefId, Expr, ExprId, FILE_SCOPE, Facts, Flags, Kind, List, Name, RefId, Reference,
    Scope, ScopeId, ScopeKind, Spaces, UNKNOWN, Wildcard,
};
use crate::position::{Lines, Span};
use crate::signature;
use crate::syntax::Trees;

/// More values than this add work to an inferred type, but hardly any knowledge.
const MAX_ALTERNATIVES: usize = 8;

pub(crate) struct Builder<'source> {
    pub source: &'source str,
    /// From the file's last text, for [`Grammar::parse_pieces`](crate::syntax::Grammar::parse_pieces).
    pub trees: &'source mut Trees,
    pub facts: Facts,
    /// Where definitions and references go. Restore it to leave a scope.
    pub scope: ScopeId,
    names: FxHashMap<Name, Span>,
    latest: FxHashMap<(ScopeId, Name), DefId>,
    literals: FxHashMap<Name, ExprId>,
}

impl<'source> Builder<'source> {
    pub(crate) fn new(source: &'source str, trees: &'source mut Trees) -> Self {
        let facts = Facts {
            exprs: vec![Expr::Unknown],
            scopes: vec![Scope { kind: ScopeKind::Module, parent: None, owner: None }],
            lines: Lines::new(source),
            ..Facts::default()
        };
        let (names, latest, literals) = Default::default();
        Self { source, trees, facts, scope: FILE_SCOPE, names, latest, literals }
    }

    pub(crate) fn finish(self) -> Facts {
        let mut facts = self.facts;
        facts.names = self.names.into_iter().collect();
        facts.names.sort_unstable_by_key(|entry| entry.0);
        facts.renames.sort_unstable();

        let is_named = |def: &Def| def.name != Name::NONE || def.kind == Kind::Extension;
        let defs = (0..facts.defs.len() as u32).map(DefId).filter(|&id| is_named(&facts[id]));
        facts.defs_by_name = ByName::new(defs.map(|id| (facts[id].name, facts[id].scope, id)));

        let is_sought =
            |&id: &RefId| !facts[id].span.is_empty() || facts.new_names_of(id).next().is_some();
        let references = (0..facts.references.len() as u32).map(RefId).filter(is_sought);
        facts.references_by_name = ByName::new(references.map(|id| (facts[id].name, (), id)));

        let mut narrowings = std::mem::take(&mut facts.narrowings);
        narrowings.sort_by_key(|narrowing| (facts[narrowing.subject].name, narrowing.span.start));
        facts.narrowings = narrowings;

        facts.defs.shrink_to_fit();
        facts.references.shrink_to_fit();
        facts.exprs.shrink_to_fit();
        facts.lists.shrink_to_fit();
        facts
    }

    pub(crate) fn intern(&mut self, text: &str) -> Name {
        let name = Name::of(text);
        let spellings = &mut self.facts.spellings;
        self.names.entry(name).or_insert_with(|| {
            spellings.push_str(text);
            Span::new((spellings.len() - text.len()) as u32, spellings.len() as u32)
        });
        name
    }

    // Scopes

    /// Opens a scope, as the body of `owner` if there is one. Returns the scope to go back to.
    #[must_use]
    pub(crate) fn enter(&mut self, kind: ScopeKind, owner: Option<DefId>) -> ScopeId {
        let scope = ScopeId(self.facts.scopes.len() as u32);
        self.facts.scopes.push(Scope { kind, parent: Some(self.scope), owner });
        if let Some(owner) = owner {
            self.def(owner).body = Some(scope);
        }
        std::mem::replace(&mut self.scope, scope)
    }

    /// Makes the current scope part of a namespace that spans files; [`Name::NONE`] is the global one.
    /// For `a.b`, some scope must be shared as `a` too.
    pub(crate) fn share(&mut self, namespace: Name) {
        self.facts.shared.push((self.scope, namespace));
    }

    pub(crate) fn scope_kind(&self) -> ScopeKind {
        self.facts[self.scope].kind
    }

    /// The owner of the nearest scope of this kind.
    pub(crate) fn enclosing(&self, kind: ScopeKind) -> Option<DefId> {
        let scope = self.facts.outward(self.scope).find(|&scope| self.facts[scope].kind == kind)?;
        self.facts[scope].owner
    }

    /// The latest definition so far of `text` in `scope`.
    pub(crate) fn defined_in(&self, scope: ScopeId, text: &str) -> Option<DefId> {
        self.latest.get(&(scope, Name::of(text))).copied()
    }

    /// The nearest definition so far of `text`.
    pub(crate) fn defined(&self, text: &str) -> Option<DefId> {
        self.facts.outward(self.scope).find_map(|scope| self.defined_in(scope, text))
    }

    // Definitions

    pub(crate) fn def(&mut self, id: DefId) -> &mut Def {
        &mut self.facts.defs[id.0 as usize]
    }

    pub(crate) fn define(&mut self, kind: Kind, token: impl Into<Span>, spaces: Spaces) -> DefId {
        let span = token.into();
        self.define_as(kind, span.text(self.source), span, spaces)
    }

    /// Defines a name that is not spelled as `span` is.
    pub(crate) fn define_as(
        &mut self,
        kind: Kind,
        text: &str,
        span: Span,
        spaces: Spaces,
    ) -> DefId {
        let (id, name, scope) =
            (DefId(self.facts.defs.len() as u32), self.intern(text), self.scope);
        self.facts.defs.push(Def {
            name,
            kind,
            spaces,
            scope,
            span,
            extent: span,
            ..Def::default()
        });
        self.latest.insert((scope, name), id);
        id
    }

    pub(crate) fn anonymous(&mut self, kind: Kind) -> DefId {
        self.define_as(kind, "", Span::default(), Spaces::default())
    }

    /// Defines a field that the syntax implies, such as a tuple's `0`.
    pub(crate) fn implied_field(&mut self, name: &str, spaces: Spaces, declared: ExprId) -> DefId {
        let id = self.define_as(Kind::Field, name, Span::default(), spaces);
        self.def(id).declared = declared;
        id
    }

    /// Defines a block of members for the type `target`, or for any type if that has no name.
    pub(crate) fn extend(&mut self, extension: DefId, target: ExprId) {
        let name = self.facts.head(target).map_or(Name::NONE, |head| self.facts[head].name);
        let is_parameter = |id: &DefId| self.facts[*id].kind == Kind::TypeParameter;
        let is_blanket = self.latest.get(&(self.scope, name)).is_some_and(is_parameter);
        let def = self.def(extension);
        (def.name, def.declared) = (if is_blanket { Name::NONE } else { name }, target);
    }

    /// Lets `function` be called as a method of its first parameter.
    pub(crate) fn offer_as_method(&mut self, function: DefId) {
        self.def(function).flags |= Flags::EXTENDS_FIRST;
        let (offer, value) = (self.anonymous(Kind::Extension), self.expr(Expr::Def(function)));
        (self.def(offer).name, self.def(offer).value) = (self.facts[function].name, value);
    }

    /// Defines a nameless value that takes its type from where it stands; also gives one of that type.
    pub(crate) fn by_context(&mut self) -> (DefId, ExprId) {
        let holder = self.anonymous(Kind::Parameter);
        (holder, self.expr(Expr::Expected(holder)))
    }

    /// Records the whole of a definition. Its signature is the text of `header`, up to any body.
    pub(crate) fn describe(
        &mut self,
        id: DefId,
        header: impl Into<Span>,
        body: Option<impl Into<Span>>,
    ) {
        let extent = header.into();
        self.def(id).extent = extent;
        if self.facts[id].kind == Kind::Variable && self.enclosing(ScopeKind::Function).is_some() {
            return;
        }
        let header = Span::new(extent.start, body.map_or(extent.end, |body| body.into().start));
        self.def(id).signature = signature::of(header.text(self.source)).into();
    }

    /// As `describe`, but the signature begins at `start`, after annotations or the like.
    pub(crate) fn describe_from(
        &mut self,
        id: DefId,
        whole: Span,
        start: u32,
        body: Option<impl Into<Span>>,
    ) {
        self.describe(id, Span::new(start, whole.end), body);
        self.def(id).extent = whole;
    }

    /// Makes `text` another name for `target`.
    pub(crate) fn import(&mut self, text: &str, target: ExprId, flags: Flags) -> DefId {
        let id = self.define_as(Kind::Import, text, Span::default(), Spaces::ANY);
        let def = self.def(id);
        (def.value, def.flags) = (target, flags);
        if let Expr::Reference(reference) = self.facts[target]
            && self.facts[reference].name != self.facts[id].name
        {
            self.facts.renames.push((reference, self.facts[id].name));
        }
        id
    }

    /// Makes all members of `source` visible in the current scope.
    pub(crate) fn import_all(&mut self, source: ExprId, flags: Flags) {
        self.import_all_but(source, Vec::new(), flags);
    }

    pub(crate) fn import_all_but(&mut self, source: ExprId, hidden: Vec<Name>, flags: Flags) {
        let after = self.facts.references.len() as u32;
        self.facts.wildcards.push(Wildcard { scope: self.scope, source, hidden, after, flags });
    }

    pub(crate) fn include(&mut self, specifier: &str) {
        let specifier = self.intern(specifier);
        self.facts.includes.push(specifier);
    }

    pub(crate) fn set_parameters(&mut self, function: DefId, parameters: &[DefId]) {
        self.def(function).parameters = self.list_of_defs(parameters);
    }

    pub(crate) fn set_generics(&mut self, owner: DefId, parameters: &[DefId]) {
        self.def(owner).generics = self.list_of_defs(parameters);
    }

    pub(crate) fn add_bases(&mut self, id: DefId, bases: &[ExprId]) {
        let all = [&self.facts[self.facts[id].bases], bases].concat();
        self.def(id).bases = self.list(&all);
    }

    /// Adds to what a variable may hold or a function may return.
    pub(crate) fn add_value(&mut self, id: DefId, value: ExprId) {
        let earlier = self.facts[id].value;
        let mut values = match self.facts[earlier] {
            Expr::Union(list) => self.facts[list].to_vec(),
            _ => vec![earlier],
        };
        if value != UNKNOWN && values.len() < MAX_ALTERNATIVES {
            values.push(value);
            self.def(id).value = self.union(&values);
        }
    }

    /// Records a value that the enclosing function returns.
    pub(crate) fn returns(&mut self, value: ExprId) {
        let Some(function) = self.enclosing(ScopeKind::Function) else { return };
        match self.facts[function].declared {
            UNKNOWN => {
                self.add_value(function, value);
                self.expect(value, |builder| {
                    let expected = builder.expr(Expr::Expected(function));
                    builder.call(expected, &[])
                });
            }
            declared => self.expect(value, |builder| builder.instance(declared)),
        }
    }

    /// If `value` is a closure or an object literal, tells it what its context expects.
    pub(crate) fn expect(&mut self, value: ExprId, context: impl FnOnce(&mut Self) -> ExprId) {
        let takers = self.facts.contextual(value);
        if !takers.is_empty() {
            let context = context(self);
            takers.into_iter().for_each(|id| self.def(id).context = context);
        }
    }

    // References

    pub(crate) fn name(&mut self, token: impl Into<Span>, spaces: Spaces) -> ExprId {
        let span = token.into();
        self.refer(None, span.text(self.source), span, spaces)
    }

    pub(crate) fn member(
        &mut self,
        receiver: ExprId,
        token: impl Into<Span>,
        spaces: Spaces,
    ) -> ExprId {
        let span = token.into();
        self.refer(Some(receiver), span.text(self.source), span, spaces)
    }

    /// Refers to a name that is not spelled as `span` is.
    pub(crate) fn refer(
        &mut self,
        receiver: Option<ExprId>,
        text: &str,
        span: Span,
        spaces: Spaces,
    ) -> ExprId {
        if text.is_empty() {
            return UNKNOWN;
        }
        let (id, name) = (RefId(self.facts.references.len() as u32), self.intern(text));
        self.facts.references.push(Reference {
            name,
            span,
            scope: self.scope,
            spaces,
            receiver,
            call: UNKNOWN,
        });
        self.expr(Expr::Reference(id))
    }

    /// A member that the syntax uses without spelling it.
    pub(crate) fn implied_member(&mut self, receiver: ExprId, text: &str) -> ExprId {
        if receiver == UNKNOWN {
            UNKNOWN
        } else {
            self.refer(Some(receiver), text, Span::default(), Spaces::ANY)
        }
    }

    pub(crate) fn implied_call(
        &mut self,
        receiver: ExprId,
        method: &str,
        arguments: &[ExprId],
    ) -> ExprId {
        let callee = self.implied_member(receiver, method);
        self.call(callee, arguments)
    }

    // Expressions

    pub(crate) fn expr(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr);
        ExprId(self.facts.exprs.len() as u32 - 1)
    }

    pub(crate) fn list(&mut self, items: &[ExprId]) -> List {
        let list = List { start: self.facts.lists.len() as u32, len: items.len() as u32 };
        self.facts.lists.extend_from_slice(items);
        list
    }

    fn list_of_defs(&mut self, defs: &[DefId]) -> List {
        let items: Vec<_> = defs.iter().map(|&id| self.expr(Expr::Def(id))).collect();
        self.list(&items)
    }

    pub(crate) fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> ExprId {
        if callee == UNKNOWN {
            return UNKNOWN;
        }
        let list = self.list(arguments);
        let call = self.expr(Expr::Call { callee, arguments: list });
        if let Some(head) = self.facts.head(callee) {
            self.facts.references[head.0 as usize].call = call;
        }
        for (index, &argument) in (0..).zip(arguments) {
            self.expect(argument, |builder| builder.expr(Expr::Argument { call, index }));
        }
        call
    }

    pub(crate) fn apply(&mut self, generic: ExprId, arguments: &[ExprId]) -> ExprId {
        if generic == UNKNOWN || arguments.is_empty() {
            return generic;
        }
        let arguments = self.list(arguments);
        self.expr(Expr::Apply { generic, arguments })
    }

    pub(crate) fn instance(&mut self, of_type: ExprId) -> ExprId {
        if of_type == UNKNOWN { UNKNOWN } else { self.expr(Expr::Instance(of_type)) }
    }

    pub(crate) fn type_of(&mut self, value: ExprId) -> ExprId {
        if value == UNKNOWN { UNKNOWN } else { self.expr(Expr::TypeOf(value)) }
    }

    pub(crate) fn module(&mut self, specifier: &str) -> ExprId {
        let specifier = self.intern(specifier);
        self.expr(Expr::Module(specifier))
    }

    /// The receiver within the enclosing type.
    pub(crate) fn this(&mut self) -> ExprId {
        self.enclosing(ScopeKind::Members).map_or(UNKNOWN, |owner| self.expr(Expr::This(owner)))
    }

    /// The receiver, with the enclosing type's own members hidden.
    pub(crate) fn this_as_super(&mut self) -> ExprId {
        self.enclosing(ScopeKind::Members).map_or(UNKNOWN, |owner| self.expr(Expr::Super(owner)))
    }

    /// The receiver's type: `Self`.
    pub(crate) fn own_type(&mut self) -> ExprId {
        let this = self.this();
        self.type_of(this)
    }

    /// A type of the prelude.
    pub(crate) fn standard(&mut self, name: &str, arguments: &[ExprId]) -> ExprId {
        let generic = self.expr(Expr::Standard(Name::of(name)));
        self.apply(generic, arguments)
    }

    /// A value of a type of the prelude.
    pub(crate) fn literal(&mut self, type_name: &str) -> ExprId {
        if let Some(&known) = self.literals.get(&Name::of(type_name)) {
            return known;
        }
        let literal = self.container(type_name, &[]);
        self.literals.insert(Name::of(type_name), literal);
        literal
    }

    /// A value of a generic type of the prelude, given a value for each type argument.
    pub(crate) fn container(&mut self, type_name: &str, contents: &[ExprId]) -> ExprId {
        let arguments: Vec<_> = contents.iter().map(|&value| self.type_of(value)).collect();
        let container = self.standard(type_name, &arguments);
        self.instance(container)
    }

    pub(crate) fn tuple(&mut self, items: &[ExprId]) -> ExprId {
        let items = self.list(items);
        self.expr(Expr::Tuple(items))
    }

    pub(crate) fn union(&mut self, members: &[ExprId]) -> ExprId {
        self.choice(members, usize::MAX, Expr::Union)
    }

    /// The union of a sample of `values`, for the elements of a literal that may be long.
    pub(crate) fn any_of(&mut self, values: &[ExprId]) -> ExprId {
        self.choice(values, MAX_ALTERNATIVES, Expr::Union)
    }

    pub(crate) fn first(&mut self, attempts: &[ExprId]) -> ExprId {
        self.choice(attempts, MAX_ALTERNATIVES, Expr::First)
    }

    fn choice(&mut self, items: &[ExprId], limit: usize, wrap: fn(List) -> Expr) -> ExprId {
        let mut known: Vec<_> =
            items.iter().copied().filter(|&item| item != UNKNOWN).take(limit).collect();
        known.dedup();
        match known[..] {
            [] => UNKNOWN,
            [only] => only,
            _ => {
                let list = self.list(&known);
                self.expr(wrap(list))
            }
        }
    }
}
