use crate::fixture::check;

#[test]
fn modules_imports_and_crates() {
    check(
        "//- shop/Cargo.toml
[package]
name = 'the-shop'
//- shop/src/lib.rs
mod tax;
pub use tax::{rates::*, rates::«a»rate as levy};
//- shop/src/tax.rs
pub mod rates;
pub fn «=b»rate() { self::rates::«a»rate(); crate::«a»levy(); }
//- shop/src/tax/rates.rs
pub fn «=a»rate() { super::«b»rate(); }
mod tests { use super::*; fn test() { «a»rate(); super::super::«b»rate(); } }
//- app/src/main.rs
use the_shop::{self as shop, «a»levy};
fn main() { shop::«a»rate(); «a»levy(); elsewhere::rate(); }
",
    );
}

#[test]
fn shadowing_and_name_spaces() {
    check(
        r#"//- lib.rs
fn «=a»run() {} // run
struct Job { «=b»run: u8 }
impl Job { fn «=c»run(&self) { «a»run(); self.«b»run; self.«c»run(); "run"; } }
fn local() { let run = «a»run; run(); }
fn others() { |run| run; if let Some(run) = None { run } else { «a»run() }; Job { «b»run: 1 }; }
"#,
    );
}

#[test]
fn receivers() {
    check(
        "//- lib.rs
use std::{collections::HashMap, ops::Deref, sync::{Arc, Mutex}};
trait Sender { fn «=a»send(&self); fn again(&self) -> &Self { self.«a»send(); self } }
struct Mail;
impl Sender for Mail { fn «=b»send(&self) {} }
struct Wrapper(Vec<Mail>);
impl Deref for Wrapper { type Target = Mail; }
enum Route { By(Mail), Via { sender: Box<dyn Sender> } }
type Shared<T> = Arc<Mutex<T>>;
fn go<S>(any: S, wrapper: Wrapper, named: Shared<HashMap<u8, Option<Mail>>>, route: &Route) where S: Sender {
    any.«a»send(); wrapper.«b»send(); wrapper.0[0].again().«b»send(); Mail::«b»send(&Mail);
    for (_, mail) in named.lock()?.iter() { mail.as_ref().map(|mail| mail.clone()).unwrap().«b»send(); }
    wrapper.0.iter().filter_map(|mail| Some(mail)).collect::<Vec<_>>()[0].«b»send();
    match route { Route::By(mail) => mail.«b»send(), Route::Via { sender } => sender.«a»send() }
    elsewhere::make().«?a,?b»send();
}
",
    );
}

#[test]
fn implementations_are_told_apart_by_their_arguments() {
    check(
        "//- lib.rs
struct Value; struct Key;
impl From<Key> for Value { fn «=a»from(_: Key) -> Self {} }
impl From<&str> for Value { fn «=b»from(_: &str) -> Self {} }
trait Shout { fn «=c»shout(&self) {} }
impl Shout for std::path::Path {}
trait Whisper { fn «=d»whisper(&self) {} }
impl<T: Clone> Whisper for T {}
fn go(path: &std::path::Path) {
    Value::«a»from(Key); Value::«b»from(\"\"); Value::«?a,?b»from(elsewhere::make());
    path.«c»shout(); Key.«d»whisper();
}
",
    );
}

#[test]
fn macros_and_their_arguments() {
    check(
        "//- lib.rs
mod other;
enum Kind { «=k»One(u8) }
struct Key;
impl Key { fn «=a»get(&self) {} }
macro_rules! «=m»twice { ($key:expr) => { $key.«?a»get() } }
fn go(key: Key, keys: Vec<Key>) {
    println!(\"get {}\", keys.iter().map(|one| one.«a»get()));
    assert!(matches!(key.«a»get(), Kind::«k»One(n) if n > 0));
    vec![Key][0].«a»get();
    custom!(=> key.«a»get() <=);
}
//- other.rs
fn go() { «m»twice!(1); }
",
    );
}

#[test]
fn the_enclosing_trait_breaks_a_tie() {
    check(
        "//- lib.rs
use std::fmt;
struct Key;
impl fmt::Debug for Key { fn «=a»fmt(&self) {} }
impl fmt::Display for Key { fn «=b»fmt(&self) {} }
struct Keys(std::collections::hash_map::IntoIter<u8, Key>);
impl fmt::Display for Keys { fn fmt(&self) { for (_, key) in self.0 { key.«b»fmt(); } } }
fn «=c»parse<T>() { choose!(=> «c»parse::<Key>); Key.«?a,?b»fmt(); }
",
    );
}

#[test]
fn a_format_string_uses_the_names_that_it_captures() {
    check(
        r#"//- lib.rs
fn «=b»shown() {}
const «=a»FEED: u8 = 1;
fn go(out: &mut String, text: &str) {
    println!("{«a»FEED} {«a»FEED:>4} {{FEED}} {{{«a»FEED}}} \u{FEED} {0}", 1);
    writeln!(out, r"{«a»FEED}");
    assert_eq!(text, "{FEED}", "not {«a»FEED}");
    assert!(text == format!("{«a»FEED}"));
    println!("{shown}", «b»shown = 2); // A known fault: the label counts.
    custom!("{FEED}");
}
"#,
    );
}
