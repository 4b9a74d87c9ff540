use crate::fixture::{Project, check};

#[test]
fn c_receivers_are_told_by_their_types() {
    check(
        r#"
//- shapes.h
typedef struct «=point»point { int «=x»x; struct «point»point *«=next»next; } point;
typedef struct { int «=other»x; «point»point «=corner»corner[2]; union { int «=bits»bits; }; } «=box»box;
typedef «box»box *«=handle»handle;
struct ops { «box»box *(*«=open»open)(void); };
//- main.c
#include "shapes.h"
static «box»box all[] = { { .«other»x = 1, .«corner»corner = { [0] = { .«x»x = 2 } } }, [1].«bits»bits = 3 };
int f(«handle»handle h, struct ops *ops, void *raw) {
    ((«point»point *)raw)->«next»next->«x»x = (*h).«corner»corner[1].«x»x;
    return ops->«open»open()->«other»x + (all + 1)->«bits»bits + («point»point){ .«x»x = 1 }.«x»x;
}
"#,
    );
}

#[test]
fn c_includes_and_linkage_decide_between_namesakes() {
    check(
        r#"
//- include/lib/api.h
int «=declared»run(int);
extern int «=count»count;
typedef struct «state,opaque»state «=opaque»state;
static inline int «=twice»twice(int n) { return 2 * n; }
//- src/api.c
#include <lib/api.h>
int count;
struct «=state»state { int «=depth»depth; };
static int «=help»help(void);
int «=defined»run(int n) { «state,opaque»state *s; return «help»help() + s->«depth»depth + «count»count; }
static int help(void) { return «twice»twice(1); }
//- app/main.c
#include "../include/lib/api.h"
static int «=own»help(void) { return 0; }
int main(void) { return «declared,defined»run(«own»help()) + «count»count; }
//- one/main.c
void «=one»setup(void) {}
int «=stranger»run(int n) { return «stranger»run(n); }
//- one/more.c
void setup(void);
void more(void) { «one»setup(); }
//- two/main.c
void «=two»setup(void) {}
int main(void) { «two»setup(); }
"#,
    );
}

#[test]
fn c_local_scopes_comments_and_strings_hide_names() {
    check(
        r#"
//- a.c
struct «=tag»stat { int size; };
int «=stat»stat(struct «tag»stat *out);
int f(int stat) { return stat; }
int g(void) {
    /* stat() */ puts("stat()"); // stat
    for (int stat = 0; stat < 1; stat++) {}
    «stat»stat(0);
    int stat = 1;
    return stat;
}
#if 0
int old(void) { return stat(0); }
#endif
"#,
    );
}

#[test]
fn c_uses_that_are_not_calls_count() {
    check(
        r#"
//- a.c
enum «=mode»mode { «=fast»FAST, SLOW = «fast»FAST + 1 };
enum { «=size»SIZE = 4 };
static void «=stop»stop(int signal) {}
static void (*handlers[«size»SIZE])(int) = { [«fast»FAST] = «stop»stop, &«stop»stop };
int f(enum «mode»mode mode) { switch (mode) { case «fast»FAST: signal(2, «stop»stop); } return sizeof(enum «mode»mode); }
"#,
    );
}

#[test]
fn c_macros_and_all_branches_are_read() {
    check(
        r#"
//- base.h
#define «=api»API extern
struct node { int «=size»size; };
«api»API struct node *«=grow»grow(int n) NOTHROW;
#define «=node»NODE(p) ((struct node *)(p))
#define «=twice»TWICE(grow) do { grow; \
    «node»NODE(0)->«size»size++; } while (0)
«api»API count_t («=length»length) (void);
always_inline struct node *«=first»first(void) { return «first»first() + «length»length(); }
#define MORE(n) «grow»grow(n##grow) + (n)->«?size»size
//- main.c
#include "base.h"
#ifdef «api»API
static int «=unix»pause(void) { return 1; }
#else
static int «=other»pause(void) { return 2; }
#endif
int f(void *p) {
#if A
    if («unix,other»pause()) {
#else
    if («grow»grow(1)) {
#endif
        «twice»TWICE(«grow»grow(2)->«size»size);
    }
    return «node»NODE(p)->«size»size;
}
"#,
    );
}

#[test]
fn c_doubt_is_not_silent() {
    check(
        r#"
//- one/a.c
int «=one»step(void) { return 1; }
struct job { int «=id»id; };
//- two/a.c
int «=two»step(void) { return 2; }
//- main.c
int step(void);
int main(void) { return «?one,?two»step() + unknown()->«?id»id; }
"#,
    );
}

#[test]
fn c_syntax_errors_and_cyclic_includes_leave_the_rest() {
    check(
        r#"
//- a.h
#include "b.h"
int «=f»f(void);
//- b.h
#include "a.h"
#endif
#define
//- a.c
#include "b.h"
int broken(void) { int x = ; «f»f(); }
int whole(void) { return «f»f(); }
"#,
    );
}

#[test]
fn an_updated_graph_equals_a_rebuilt_one() {
    let project =
        Project::new("//- a.c\nint f(void) {}\n//- b.c\n#include \"a.h\"\nint g(void) { f(); }\n");
    let (mut graph, path) = (project.graph(), project.root().join("a.c"));
    let uses = |graph: &crate::Graph| graph.references(graph.definitions(&path)[0].id);
    assert_eq!((uses(&graph).resolved.len(), uses(&graph).possible.len()), (0, 1));
    project.write("include/a.h", "int f(void);");
    graph.refresh();
    assert_eq!(uses(&graph).resolved.len(), 1);
    assert_eq!(uses(&graph), uses(&project.graph()));
    let prototypes = graph.counterparts(graph.definitions(&path)[0].id);
    assert!(matches!(&prototypes[..], [only] if only.location.path.ends_with("include/a.h")));
}

#[test]
fn cpp_receivers_are_followed_through_the_standard_library() {
    check(
        r#"
//- a.cpp
struct «=job»Job { void «=run»run(); };
struct Other { void «=other»run(); };
template <class T> struct Box { T& get(); T* operator->(); };
using Jobs = std::vector<std::unique_ptr<«job»Job>>;
void f(const Jobs& jobs, std::map<int, Other> others, Box<Other> box, void* raw) {
    for (const auto& job : jobs) job->«run»run();
    for (auto& [key, other] : others) other.«other»run();
    jobs[0].get()->«run»run();
    others.find(1)->second.«other»run();
    box.get().«other»run();
    box->«other»run();
    auto made = std::make_shared<«job»Job>();
    auto later = [copy = made](Other& other) { copy->«run»run(); other.«other»run(); };
    std::for_each(jobs.begin(), jobs.end(), [](auto& job) { job->«run»run(); });
    static_cast<Other*>(raw)->«other»run();
    (new «job»Job())->«run»run();
    «job»Job().«run»run();
}
"#,
    );
}

#[test]
fn cpp_members_defined_out_of_line_are_their_declarations() {
    check(
        r#"
//- table.h
namespace db {
int «=limit»limit();
struct Base { virtual void «=base»flush(); int «=size»size; };
class EXPORT «=table»Table : public Base {
 public:
  Table(int rows);
  ~«table»Table();
  void «=declared»put(int key, bool sync = false);
  void «=text»put(const char* key);
  void «=flush»flush() override;
 private:
  struct Rep;
  Rep* const «=rep»rep GUARDED_BY(mutex);
  int «=rows»rows GUARDED_BY(mutex);
};
}
//- table.cc
#include "table.h"
struct db::«table»Table::Rep { int «=count»count; };
db::«table»Table::Table(int rows) : «rows»rows(rows) {}
void db::«table»Table::«=defined»put(int key, bool) { «rep»rep->«count»count = «size»size + «limit»limit(); «text»put("a"); }
namespace db {
void «table»Table::flush() { Base::«base»flush(); this->«declared,defined»put(1); }
}
//- main.cc
#include "table.h"
void f(db::Base& base, int rows) { db::«table»Table table(rows); table.«flush»flush(); base.«base»flush(); table.«declared,defined»put(2, true); }
"#,
    );
}

#[test]
fn cpp_namespaces_and_aliases_decide_between_namesakes() {
    check(
        r#"
//- names.hpp
namespace a::b { void «=ab»f(); enum class Color { «=red»red }; }
namespace c { inline namespace v1 { void «=c»f(); } }
void «=global»f();
//- one.cpp
#include "names.hpp"
namespace ab = a::b;
namespace { void «=hidden»g() {} }
namespace c { void h() { «c»f(); ::«global»f(); ab::«ab»f(); «hidden»g(); } }
void i() { using a::b::«ab»f; «ab»f(); }
//- two.cpp
#include "names.hpp"
using namespace a;
using namespace b;
static void g() { auto color = Color::«red»red; g(); }
"#,
    );
}

#[test]
fn cpp_doubt_about_overloads_and_templates_is_not_silent() {
    check(
        r#"
//- a.cpp
struct A { void «=go»go(); };
struct B : A {};
struct Loop : Loop {};
void «=a»f(A* a);
void «=n»f(int n);
template <class T> struct List { T «=first»first(); void clear(); };
template <class T> void List<T>::clear() { «first»first().«?go»go(); }
void g(B b, List<B> list, Loop loop) { «a»f(&b); «n»f(1); «?a,?n»f(unknown()); list.«first»first().«go»go(); loop.«?go»go(); }
"#,
    );
}
#[test]
fn cpp_arguments_bring_their_namespaces() {
    check(
        r#"
//- a.cpp
namespace a { struct Range { int «=begin»begin; }; void «=a»draw(Range*); }
namespace b { void «=b»draw(int); }
void f() { a::Range all[2]; for (auto& one : all) «a»draw(&one); all->«begin»begin = 0; «?a,?b»draw(1); }
"#,
    );
}

#[test]
fn cpp_a_definition_out_of_line_overrides_what_its_declaration_does() {
    let project = Project::new(
        "//- a.h\nstruct A { virtual void f() = 0; };\nstruct B : A { void f(); };\n//- a.cc\n#include \"a.h\"\nvoid B::f() {}",
    );
    let graph = project.graph();
    let overridden = graph.overridden(graph.definitions(&project.root().join("a.cc"))[0].id);
    assert!(matches!(&overridden[..], [only] if only.qualified_name == "A.f"));
}

#[test]
fn deep_nesting_and_unclosed_text_leave_the_rest() {
    let deep = ["(", "{", "a::", "A<", "#if A\n", "API ", "int *", "/*", "R\"x(", "'é\\"];
    for piece in deep {
        let text = piece.repeat(600);
        check(&format!("//- a.cc\nint «=f»f() {{ return «f»f(); }}\n#define M {text}\n{text}"));
    }
}
