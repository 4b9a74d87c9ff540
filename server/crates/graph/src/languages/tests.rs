//! The resolver's switches, tried on TypeScript's syntax with the rules of Java and Go.

use super::typescript::TYPESCRIPT;
use crate::facts::Name;
use crate::fixture::check;
use crate::language::{BareMembers, Language};

pub(super) static CLASSICAL: Language = Language {
    family: Name::of("classical"),
    extensions: &["classical"],
    extract: |out, _| (TYPESCRIPT.extract)(out, "ts"),
    folder_is_package: true,
    bare_members: BareMembers { in_body: true, in_methods: true },
    overloads: true,
    ..TYPESCRIPT
};

#[test]
fn a_folder_is_one_scope() {
    check(
        "//- shop/a.classical
export function «=a»open() {}
//- shop/b.classical
export function day() { «a»open(); }
//- bank/a.classical
export function open() { open(); }
",
    );
}

#[test]
fn members_need_no_receiver() {
    check(
        "//- a.classical
export function «=a»send() {}
class Base { «=b»send() {} }
class Mail extends Base { go() { «b»send(); } hidden(send) { send(); } }
class Other { go() { «a»send(); } }
",
    );
}

#[test]
fn overloads_go_by_count_then_by_type() {
    check(
        "//- a.classical
export class Node {}
class Text extends Node {}
class Word extends Text {}
class Base { «=a»add() {} «=b»add(node: Node) {} «=c»add(name: string) {} }
class Page extends Base { «=d»add(text: Text) {} «=e»add(name: string) {} }
function go(page: Page, unknown) {
  page.«a»add(); page.«b»add(new Node()); page.«d»add(new Text()); page.«d»add(new Word());
  page.«e»add(''); new Base().«c»add(''); page.«?b,?d,?e»add(unknown);
}
",
    );
}
