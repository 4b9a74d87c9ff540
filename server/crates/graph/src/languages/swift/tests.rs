use crate::fixture::{Project, check};

#[test]
fn receiver_ignored_and_local_scopes() {
    check(
        r#"//- A.swift
class Mailer { func «=mail»send() -> Int { 1 }
  var «=next»next: Mailer? }
//- Deep/B.swift
struct Sms {
  let «=mailer»mailer: Mailer?
  func «=sms»send(all: [Mailer], map: [String: Mailer]) {
    if let mailer = «mailer»mailer?.«next»next, let other = map["send()"] { mailer.«mail»send(); other.«mail»send() }
    guard let «mailer»mailer else { return } // send()
    print("send \(1 + mailer.«mail»send())")
    for one in all { one.«mail»send() }
    all.compactMap(\.«next»next).filter { $0.«mail»send() > 0 }.forEach { mailer in mailer.«mail»send() }
    «sms»send(all: [], map: [:])
  }
}"#,
    );
}

#[test]
fn imports_ignored() {
    check(
        r#"//- Package.swift
let package = Package(targets: [.target(name: "One"), .target(name: "Two", path: "Lib/Second"), .executableTarget(name: "App")])
//- Sources/One/Deep/A.swift
public func «=one»help() {}
//- Lib/Second/A.swift
public func «=two»help() {}
private func «=hidden»secret() {}
//- Lib/Second/B.swift
func secret() { «two»help() }
//- Sources/App/main.swift
import One
let action = «one»help
One.«one»help()"#,
    );
}

#[test]
fn extensions_protocols_aliases_and_labels() {
    check(
        "//- A.swift
protocol «=shape»Shape { func «=draw»draw() }
extension «shape»Shape { func «=twice»twice() { «draw»draw() } }
class Base { func «=to»move(to x: Int, fast: Bool = true) {}
  func «=by»move(by x: Int) {}
  func «=then»move(_ x: Int = 0, then: () -> Void) {} }
extension String { var «=loud»loud: String { self } }
//- B.swift
class «=box»Box: Base { func «=own»draw() { super.«to»move(to: 1) } }
extension «box»Box: «shape»Shape {}
typealias Crate = «box»Box
func f<T: «shape»Shape>(box: Crate, other: T) {
  box.«twice»twice(); box.«own»draw(); other.«draw»draw(); box.«by»move(by: 1)
  box.«then»move { «box»Box().«to»move(to: 2, fast: false) }
  print(\"\".«loud»loud)
}",
    );
}

#[test]
fn implicit_members_and_other_uses_that_are_not_calls() {
    check(
        "//- A.swift
enum Light { case «=on»on, «=dim»dim(Lamp) }
enum Switch { case «=other»on }
struct Lamp { var «=light»light: Light = .«on»on }
//- B.swift
func f(_ lamp: Lamp, all: [Switch] = [.«other»on]) -> Light {
  switch lamp.«light»light {
  case .«dim»dim(let inner): return inner.«light»light
  case .«on»on: return f(Lamp(light: .«on»on), all: [.«other»on])
  }
  if case let .«dim»dim(inner) = lamp.«light»light, inner.«light»light == .«on»on { }
  return .«dim»dim(.init(light: .«on»on))
}",
    );
}

#[test]
fn silent_doubt_and_syntax_errors() {
    check(
        "//- A.swift
class A { func «=go»go() {} }
//- B.swift
func f(a: A, url: URL) { library().«?go»go(); url.go(); a.«go»go() }
func g(a: A) { a.«go»go()
  let = }",
    );
}

#[test]
fn updated_differs_from_rebuilt() {
    let project = Project::new("//- A.swift\nfunc f() { help() }");
    let (mut graph, path) = (project.graph(), project.root().join("A.swift"));
    assert!(graph.file_dependencies(&path).resolved.is_empty());
    project.write("More/B.swift", "func help() {}");
    graph.refresh();
    assert_eq!(graph.file_dependencies(&path).resolved[0].0.name, "help");
}
