//! Imports and exports, of ES modules and of CommonJS.

use super::{Extractor, F, K, Node, unquoted};
use crate::facts::{Expr, ExprId, Flags, Spaces};
use crate::languages::visitor::Visitor;
use crate::position::Span;

const DEFAULT: &str = "default";

impl Extractor<'_, '_> {
    /// Visits the statements of a file or namespace. In a module, only exports can be reached.
    pub(super) fn top_level(&mut self, body: Node, is_module: bool) {
        for statement in body.children() {
            let first_new = self.out.facts.defs.len();
            self.visit(statement);
            if is_module && statement.kind() != K::ExportStatement {
                self.flag_since(first_new, Flags::PRIVATE);
            }
        }
    }

    fn flag_since(&mut self, first_new: usize, flags: Flags) {
        let scope = self.out.scope;
        let new = self.out.facts.defs[first_new..].iter_mut();
        new.filter(|def| def.scope == scope && !def.flags.has(Flags::EXPORT_ONLY))
            .for_each(|def| def.flags |= flags);
    }

    fn source(&mut self, node: Node) -> Option<ExprId> {
        Some(self.out.module(unquoted(node.field(F::Source)?)))
    }

    pub(super) fn import(&mut self, node: Node) {
        if let Some(clause) = node.child(K::ImportRequireClause)
            && let (Some(name), Some(module)) = (clause.first(), self.source(clause))
        {
            let value = self.required(module);
            self.out.import(name.text(), value, Flags::PRIVATE);
        }
        let Some(module) = self.source(node) else { return };
        for part in node.child(K::ImportClause).into_iter().flat_map(Node::children) {
            match part.kind() {
                K::NamedImports => self.specifiers(part, Some(module), Flags::PRIVATE),
                K::NamespaceImport => {
                    _ = self.out.import(part.first().map_or("", Node::text), module, Flags::PRIVATE)
                }
                _ => {
                    let target = self.out.refer(Some(module), DEFAULT, part.span(), Spaces::ANY);
                    self.out.import(part.text(), target, Flags::PRIVATE);
                }
            }
        }
    }

    fn specifiers(&mut self, list: Node, module: Option<ExprId>, flags: Flags) {
        for specifier in list.children() {
            if let Some(name) = specifier.field(F::Name) {
                let target = self.out.refer(module, unquoted(name), name.span(), Spaces::ANY);
                self.out.import(unquoted(specifier.field(F::Alias).unwrap_or(name)), target, flags);
            }
        }
    }

    pub(super) fn export(&mut self, node: Node) {
        self.visit_each(node, K::Decorator);
        let module = self.source(node);
        if let Some(declaration) = node.field(F::Declaration) {
            let first_new = self.out.facts.defs.len();
            self.visit(declaration);
            if let Some(name) = declaration.field(F::Name).filter(|_| node.has(K::Default)) {
                self.flag_since(first_new, Flags::PRIVATE);
                let target = self.out.refer(None, name.text(), Span::default(), Spaces::ANY);
                self.out.import(DEFAULT, target, Flags::EXPORT_ONLY);
            }
        } else if let Some(list) = node.child(K::ExportClause) {
            self.specifiers(list, module, Flags::EXPORT_ONLY);
        } else if let Some(module) = module {
            match node.child(K::NamespaceExport).and_then(Node::first) {
                Some(name) => _ = self.out.import(unquoted(name), module, Flags::EXPORT_ONLY),
                None => self.out.import_all(module, Flags::EXPORT_ONLY),
            }
        } else if let Some(value) =
            node.field(F::Value).or_else(|| node.first().filter(|_| node.has(K::Assign)))
        {
            let value = if value.kind() == K::Identifier {
                self.out.name(value, Spaces::ANY)
            } else {
                self.visit(value)
            };
            self.out.import(DEFAULT, value, Flags::EXPORT_ONLY);
        }
    }

    /// The module that `require("…")` or `import("…")` names.
    pub(super) fn loaded_module(&mut self, call: Node) -> Option<ExprId> {
        let function = call
            .field(F::Function)
            .filter(|function| function.kind() == K::Import || function.text() == "require")?;
        let specifier =
            call.field(F::Arguments)?.first().filter(|specifier| specifier.kind() == K::String)?;
        self.uses_require |= function.kind() != K::Import;
        Some(self.out.module(unquoted(specifier)))
    }

    /// What `module.exports` was set to, or else the module.
    pub(super) fn required(&mut self, module: ExprId) -> ExprId {
        let whole = self.out.implied_member(module, DEFAULT);
        self.out.union(&[whole, module])
    }

    /// `const name = require(…)` or `const { a, b: c } = require(…)`. Returns false for anything else.
    pub(super) fn require(&mut self, target: Node, call: Node) -> bool {
        let Some(module) = self.loaded_module(call) else { return false };
        if target.kind() == K::Identifier {
            let whole = self.out.refer(Some(module), DEFAULT, target.span(), Spaces::ANY);
            self.out.import(target.text(), whole, Flags::PRIVATE);
            self.out.import(target.text(), module, Flags::PRIVATE);
        }
        for part in target.children() {
            let imported = self.out.member(module, part.field(F::Key).unwrap_or(part), Spaces::ANY);
            self.out.import(part.field(F::Value).unwrap_or(part).text(), imported, Flags::PRIVATE);
        }
        true
    }

    /// `module.exports = …` or `exports.name = …`. Returns false for any other assignment.
    pub(super) fn common_export(&mut self, assignment: Node, target: Node, value: Node) -> bool {
        let is_whole = target.text() == "module.exports";
        let is_part = target
            .field(F::Object)
            .is_some_and(|object| matches!(object.text(), "exports" | "module.exports"));
        let Some(name) = target.field(F::Property).filter(|_| is_whole || is_part) else {
            return false;
        };
        self.uses_require = true;
        let first_new = self.out.facts.defs.len();
        if is_whole && value.kind() == K::Object {
            value.children().for_each(|member| self.exported_member(member));
        } else if is_whole || value.kind() == K::Identifier {
            let value = self.visit(value);
            self.out.import(if is_whole { DEFAULT } else { name.text() }, value, Flags::default());
            if is_whole && !matches!(self.out.facts[value], Expr::Reference(_) | Expr::Def(_)) {
                self.out.import_all(value, Flags::EXPORT_ONLY);
            }
        } else {
            self.holder(assignment, name, Some(value), false);
        }
        self.flag_since(first_new, Flags::EXPORT_ONLY);
        true
    }

    fn exported_member(&mut self, member: Node) {
        let (name, value) =
            (member.field(F::Key).unwrap_or(member), member.field(F::Value).unwrap_or(member));
        if matches!(value.kind(), K::Identifier | K::ShorthandPropertyIdentifier) {
            let target = self.out.name(value, Spaces::ANY);
            self.out.import(unquoted(name), target, Flags::default());
        } else {
            self.member_declaration(member);
        }
    }
}
