//! Extensions whose members are in effect only where their names are visible.
//!
//! A search of a type gathers them all, after the type's own members. The reference then sifts them.

use super::Resolver;
use super::members::prefer;
use super::ty::{Entity, Sought, Target};
use crate::facts::{RefId, Spaces};
use crate::index::FileId;

impl Resolver<'_> {
    pub(super) fn sift_extensions(
        &mut self,
        file: FileId,
        id: RefId,
        sought: Sought,
        found: &mut Vec<Entity>,
    ) {
        let space = self.language(file).extension_space;
        // Imports, which seek every space, are what makes an extension visible.
        let applies = |space: &Spaces| ![*space, Spaces::ANY].contains(&sought.spaces);
        let Some(spaces) = space.filter(applies) else { return };
        found.retain_mut(|entity| {
            let Entity::Defs(group) = entity else { return true };
            let mut extended: Vec<_> = group.targets.iter().map(|target| target.symbol).collect();
            extended.retain(|&symbol| self.is_in_extension(symbol));
            if extended.is_empty() {
                return true;
            }
            let visible = self.lexical(file, id, Sought { spaces, ..sought });
            let is_visible = |symbol| {
                visible.iter().any(|entity| {
                    matches!(entity, Entity::Defs(seen) if seen.targets.iter().any(|one| one.symbol == symbol))
                })
            };
            // A nearer namesake for another type hides these from the search, but not from a call.
            if !prefer(&mut extended, is_visible) && visible.is_empty() {
                extended.clear();
            }
            let mut kept = Vec::<Target>::new();
            for target in std::mem::take(&mut group.targets) {
                let is_hidden = self.is_in_extension(target.symbol)
                    && (!extended.contains(&target.symbol)
                        || kept.iter().any(|one| self.have_same_parameters(one.symbol, target.symbol)));
                kept.extend((!is_hidden).then_some(target));
            }
            group.targets = kept;
            !group.targets.is_empty()
        });
    }
}
