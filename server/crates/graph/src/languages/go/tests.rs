use crate::fixture::{Project, check};

#[test]
fn receiver_decides_the_method() {
    check(
        "//- a.go
package a
type Log struct{}
func (l *Log) «=a»Send() {}
type Mail struct{ log *Log; logs map[string][]*Log; feed chan Log; open func() (*Log, error) }
type Logs []Log
type Maker func() Log
func pair() (m Mail, l *Log) { l.«a»Send(); return }
func (m *Mail) «=b»Send(rest ...Log) {
	m.log.«a»Send(); m.«b»Send(); rest[0].«a»Send(); new(Log).«a»Send(); (&Log{}).«a»Send()
	x, y := pair(); x.«b»Send(); y.«a»Send()
	if l, err := m.open(); err == nil { l.«a»Send() }
	if list, ok := m.logs[`k`]; ok { for _, l := range append(list[1:], nil) { l.«a»Send() } }
	for l := range m.feed { l.«a»Send() }
	select { case l, _ := <-m.feed: l.«a»Send() }
	for _, l := range make(Logs, 1) { l.«a»Send() }
	var f Maker; f().«a»Send(); (*Log)(nil).«a»Send()
	makers, i := []Maker{}, 0; makers[i]().«a»Send()
}
const ( First Level = iota; Second )
type Level int
func (Level) «=c»Send() { Second.«c»Send(); (1 + First).«c»Send(); Level(2).«c»Send() }
",
    );
}

#[test]
fn type_switches_and_assertions() {
    check(
        "//- a.go
package a
type Node interface{ «=n»Kind() }
type Text struct{}
func (Text) «=t»Kind() {}
func walk(node Node) {
	switch node := node.(type) {
	case *Text: node.«t»Kind()
	case Text, int: node.«n»Kind()
	case nil: node.«n»Kind()
	default: node.«n»Kind()
	}
	if text, ok := node.(Text); ok { text.«t»Kind() }
	node.«n»Kind()
}
",
    );
}

#[test]
fn inheritance_by_embedding_takes_the_shallowest() {
    check(
        "//- a.go
package a
type Deep struct{ «=id»id int }
func (Deep) «=deep»Name() {}
type «=left»Left struct{ *Deep }
type Namer interface{ «=near»Name() }
type Wide interface{ Namer }
type Both struct{ «left»Left; Namer }
type Copy Deep
func f(b Both, w Wide, c Copy) { b.«near»Name(); b.Left.«deep»Name(); w.«near»Name(); _ = b.«id»id + c.«id»id }
type Loop struct{ *Loop; Ring }
type Ring Ring
func g(l Loop) { l.«?deep,?near»Name() }
",
    );
}

#[test]
fn imports_follow_go_mod() {
    check(
        r#"//- go.mod
module example.com/shop/v2 // current
replace (
	example.com/old v1.0.0 => ./fork
)
//- shop.go
package shop
func «=root»Open() {}
//- go-till/a.go
package register
func «=till»Open() {}
//- go-till/generate.go
package main
func Open() {}
//- fork/a.go
package old
func «=fork»Open() {}
//- tools/go.mod
module example.com/kit
//- tools/os/a.go
package os
func «=kit»Open() {}
//- cmd/a.go
package main
import ("os"; "example.com/shop/v2"; "example.com/shop/v2/go-till"; "example.com/old"; kit "example.com/kit/os")
func main() { os.Open(); shop.«root»Open(); register.«till»Open(); old.«fork»Open(); kit.«kit»Open() }
//- cmd/b.go
package main
import . "example.com/shop/v2"
func b() { «root»Open() }
"#,
    );
}

#[test]
fn imports_without_go_mod() {
    check(
        r#"//- shop/errors/a.go
package errors
func «=a»New() {}
//- shop/a.go
package shop
import ("example.com/shop/v3/errors"; std "errors"; other "example.com/other/errors")
func f() { errors.«a»New(); std.New(); other.«?a»New() }
"#,
    );
}

#[test]
fn imports_keep_test_packages_apart() {
    check(
        r#"//- go.mod
module shop
//- a.go
package shop
func «=a»Open() {}
//- a_test.go
package shop
func «=b»Hook() { «a»Open() }
//- b_test.go
package shop_test
func «=c»Open() {}
//- c_test.go
package shop_test
import "shop"
func f() { «c»Open(); shop.«a»Open(); shop.«b»Hook() }
"#,
    );
}

#[test]
fn build_tag_twins_share_their_callers() {
    check(
        "//- a.go
package a
type File struct{}
func f(file File) { «a,b»open().«c,d»lock(); file.«c,d»lock() }
//- a_unix.go
package a
func «=a»open() File {}
func (File) «=c»lock() {}
//- a_windows.go
package a
func «=b»open() File {}
func (File) «=d»lock() {}
",
    );
}

#[test]
fn local_scopes_hide_names() {
    check(
        r#"//- go.mod
module m
//- url/a.go
package url
type «=u»URL struct{ «=f»URL string }
//- a.go
package a
import "m/url"
func «=a»run() {}
func f(url *url.«u»URL) { _ = url.«f»URL }
func g(run int) { _ = run }
func h() {
	{ run := «a»run; run() }
	for run := range 3 { _ = run }
	switch { case true: run := 1; _ = run; default: «a»run() }
	«=e»err := 1
	other, «e»err := 2, 3
run:
	goto run
}
"#,
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        "//- a.go
package a
const «=k»Key = 1
type «=t»Item struct{ «=f»Key int; «=g»Next *«t»Item }
func (*«t»Item) «=m»Run() {}
type Names map[int]string
var _ = []*«t»Item{{«f»Key: «k»Key, «g»Next: nil}}
var _ = map[«t»Item][]«t»Item{{«f»Key: 1}: {{«f»Key: 2}}}
var _, _ = Names{«k»Key: ``}, [][]int{{«k»Key: 1}}
var _, _ = (*«t»Item).«m»Run, «t»Item{}.«m»Run
func f(Key int) {
	for _, c := range []struct{ item «t»Item }{{item: «t»Item{«f»Key: Key}}} { defer use(c.item.«m»Run) }
}
",
    );
}

#[test]
fn generics_carry_their_arguments() {
    check(
        r#"//- a.go
package a
import ("iter"; "slices")
type Runner interface{ «=r»Run() }
type Job struct{}
func (Job) «=j»Run() {}
type Box[T Runner] struct{ item T }
func (b *Box[U]) Get() U { b.item.«r»Run(); return b.item }
func (b *Box[U]) All() iter.Seq[U]
func (b *Box[U]) Each() func(func(int, U) bool)
func Wrap[T Runner](item T) *Box[T] { item.«r»Run() }
func Zero[T any]() T
func Head[S ~[]E, E any](list S) E
func Map[A, B any](list []A, f func(A) B) []B
func f(box Box[Job], jobs []Job) {
	box.Get().«j»Run(); Wrap(Job{}).item.«j»Run(); Zero[Job]().«j»Run(); Head(jobs).«j»Run()
	Map([]int{}, func(int) Job {})[0].«j»Run(); slices.Clone(jobs)[0].«j»Run()
	for job := range box.All() { job.«j»Run() }
	for _, job := range box.Each() { job.«j»Run() }
}
"#,
    );
}

#[test]
fn silent_doubt_comments_strings_and_syntax_errors() {
    check(
        r#"//- a.go
package a
import "os"
type File struct{ tag int `Close` }
// Close closes.
func (f File) «=a»Close() { _ = "f.Close()"; /* f.Close() */ os.Stdin.Close(); unknown().«?a»Close() }
func broken(f File) { f.«a»Close(); x := ; }
func after(f File) { f.«a»Close() }
"#,
    );
}

#[test]
fn updated_equals_rebuilt() {
    let project =
        Project::new("//- a.go\npackage a\nfunc f() { g() }\n//- b.go\npackage b\nfunc g() {}\n");
    let (mut graph, path) = (project.graph(), project.root().join("b.go"));
    let uses =
        |graph: &crate::Graph| graph.references(graph.definitions(&path)[0].id).resolved.len();
    assert_eq!(uses(&graph), 0);
    graph.set_overlay(&path, "package a\nfunc g() {}\n");
    assert_eq!(uses(&graph), 1);
}

#[test]
fn implementations_go_by_method_set() {
    let project = Project::new(
        "//- a.go
package a
type Reader interface{ Read(into []byte) (int, error) }
type Closer interface{ Close() }
type Stream interface{ Reader; Closer }
type Half struct{}
func (*Half) Read([]uint8) (n int, err error)
type Whole struct{ Half }
func (Whole) Close()
type Unlike struct{}
func (Unlike) Read(string) (int, error)
func (Unlike) Close() error
",
    );
    let graph = project.graph();
    let outline = graph.definitions(&project.root().join("a.go"));
    let implementations = |name: &str| -> Vec<_> {
        let symbol = outline.iter().find(|definition| definition.qualified_name == name).unwrap();
        graph.implementations(symbol.id).into_iter().map(|found| found.qualified_name).collect()
    };
    assert_eq!(implementations("Reader"), ["Stream", "Half", "Whole"]);
    assert_eq!(implementations("Stream"), ["Whole"]);
    assert_eq!(implementations("Reader.Read"), ["Half.Read"]);
    assert_eq!(implementations("Closer.Close"), ["Whole.Close"]);
}
