use crate::fixture::{Project, check};

#[test]
fn receiver_ignored() {
    check(
        "//- Mail.cs
namespace App;
class Mailer { public void «=mail»Send() {} public Mailer «=next»Next { get; set; } }
class Sms {
    Mailer mailer = new() { «next»Next = new Mailer { «next»Next = null } };
    void «=sms»Send() { this.mailer.«mail»Send(); mailer?.«next»Next!.«mail»Send(); «sms»Send(); }
    async Task<Mailer> Load() { var m = await Load().ConfigureAwait(false); m.«mail»Send(); return new() { «next»Next = m }; }
    T Get<T>() => default;
    void All(List<Mailer> all, Dictionary<string, Sms> map, Mailer[] array, (Sms a, int b) pair) {
        foreach (var m in all) m.«mail»Send();
        foreach (var (key, sms) in map) sms.«sms»Send();
        if (map.TryGetValue(\"\", out var found)) found.«sms»Send();
        array[0].«mail»Send(); pair.a.«sms»Send(); Get<Sms>().«sms»Send();
        all.Where(m => m.«next»Next != null).Select(m => new { M = m.«next»Next }).First().M.«mail»Send();
        (from m in all let n = m.«next»Next where n.«next»Next != null select n).First().«mail»Send();
    }
}",
    );
}

#[test]
fn imports_ignored_and_aliases() {
    check(
        "//- A.cs
namespace Lib.One { class «=one»Tool { public static void «=run»Run() {} public class «=inner»Inner {} } class «=box»Box<T> {} class «=plain»Box {} }
namespace Lib.Two { class «=two»Tool {} }
namespace Lib.Three { class «=everywhere»Wide {} }
//- Global.cs
global using Lib.Three;
//- B.cs
using Lib.One;
using static Lib.One.«one»Tool;
using Other = Lib.Two.«two»Tool;
namespace App;
class B { «one»Tool.«inner»Inner a; «two»Other b; «box»Box<«plain»Box> c; global::Lib.Two.«two»Tool d; void F() => «run»Run(); }
//- C.cs
namespace Lib.One.Deep { class C { «one»Tool a; Two.«two»Tool b; «everywhere»Wide c; } }",
    );
}

#[test]
fn a_global_using_stops_at_its_project() {
    check(
        "//- Lib.cs
namespace One { static class «=one»Some { public static void «=a»Go(this string s) {} } }
namespace Two { static class «=two»Some { public static void «=b»Go(this string s) {} } }
//- A/A.csproj
<Project />
//- A/Usings.cs
global using One;
//- A/Deep/A.cs
class A { void F(string s) { «one»Some.«a»Go(s); s.«a»Go(); } }
//- B/B.csproj
<Project />
//- B/Usings.cs
global using Two;
global using Alias = One.«one»Some;
//- B/B.cs
class B { void F(string s) { «two»Some.«b»Go(s); s.«b»Go(); «one»Alias.«a»Go(s); } }",
    );
}

#[test]
fn no_local_scopes() {
    check(
        "//- A.cs
class A {
    int «=r»r;
    int F(int r) => r;
    int G(object o) { { var r = 1; r++; } Func<int, int> f = r => r; foreach (var r in new[] { 1 }) F(r: r); return «r»r; }
    int H(object o) { if (o is int r) return r; return this.«r»r; }
}",
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        "//- A.cs
class «=mark»MarkAttribute : Attribute { public int «=level»Level { get; set; } }
class «=bare»Bare : Attribute {}
enum Mode { «=on»On }
record «=point»Point(int «=x»X, «point»Point «=rest»Rest);
//- B.cs
[«mark»Mark(«level»Level = 1), «bare»Bare]
class B {
    void «=f»F() {}
    [«mark»MarkAttribute] object G(object o, Mode mode) {
        Action a = «f»F; // F()
        var s = nameof(«f»F) + \"F()\" + $\"F {Mode.«on»On}\" + typeof(«point»Point);
        if (o is «point»Point { «rest»Rest.«x»X: 1, «rest»Rest: var rest } p) return p with { «x»X = rest.«x»X };
        switch (mode) { case Mode.«on»On: break; }
        return o switch { «point»Point q when q.«x»X > 0 => 1, «point»Point => 2, _ => 3 };
    }
}",
    );
}

#[test]
fn inheritance_partial_types_and_overloads() {
    check(
        "//- A.cs
namespace N;
interface IShape { void «=draw»Draw(); }
class Base { public virtual void «=int»Put(int a) {} public void «=text»Put(string a, bool b = true) {} }
partial class Shape : Base, IShape { void IShape.Draw() {} public void «=own»Draw() => «other»Other(); }
//- B.cs
namespace N;
partial class Shape {
    public override void «=over»Put(int a) => base.«int»Put(a);
    static void «=many»Put(params Shape[] all) {}
    void «=other»Other() { «over»Put(1); «text»Put(b: false, a: \"\"); «many»Put(this, this); «own»Draw(); ((IShape)this).«draw»Draw(); }
}",
    );
}

#[test]
fn extension_methods() {
    check(
        "//- A.cs
namespace Lib {
    class Log { public void «=own»Write() {} }
    static class Tools {
        public static Log «=write»Write(this Log log, int n) => «write»Write(log, n);
        public static T «=tap»Tap<T>(this T it, Action<T> act) => it;
        public static void «=text»Write(this string s, int n) {}
        extension(Log log) { public bool «=quiet»Quiet => true; }
    }
}
namespace Unused { static class Tools { public static void «=unused»Write(this Lib.Log log, int n) {} } }
//- B.cs
using Lib;
var log = new Log();
log.«write»Write(1).«tap»Tap(it => it.«own»Write()).«own»Write();
Tools.«write»Write(log, 2);
\"\".«text»Write(3);
_ = log.«quiet»Quiet;",
    );
}

#[test]
fn silent_doubt_and_syntax_errors() {
    check(
        "//- A.cs
class A { public void «=go»Go() {} void «=one»Put(int a) {} void «=two»Put(string a) {}
    void F(dynamic d, Library l) { d.«?go»Go(); l.Go(); l.Make().«?go»Go(); «?one,?two»Put(d); }
}
//- B.cs
class B { void F(A a) { a.«go»Go(); int = ; } void G(A a) { a.«go»Go(); } }",
    );
}

#[test]
fn updated_differs_from_rebuilt() {
    let project = Project::new("//- A.cs\nusing Lib;\nclass A { void F() => \"\".Shout(); }");
    let (mut graph, path) = (project.graph(), project.root().join("A.cs"));
    assert!(graph.file_dependencies(&path).resolved.is_empty());
    project.write(
        "B.cs",
        "namespace Lib; static class B { public static void Shout(this string s) {} }",
    );
    graph.refresh();
    assert_eq!(graph.file_dependencies(&path).resolved[0].0.qualified_name, "B.Shout");
}
