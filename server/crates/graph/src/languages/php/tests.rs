use crate::fixture::{Project, check};

#[test]
fn receiver_ignored() {
    check(
        r"
//- Mailer.php
<?php namespace App;
class Mailer { function «=send»send(): static {} static function «=make»make(): self {} }
class Other { function «=other»send() {} }
//- Signup.php
<?php namespace App;
class Signup {
    private ?Mailer $typed;
    private $assigned;
    function __construct(private Mailer $«=promoted»mailer, Other $other, private \Psr\Log $log) {
        $this->assigned = $other;
    }
    function «=own»send(Mailer|Other $either) {
        $this->«promoted»mailer->«send»send()->«send»send();
        $this->typed?->«send»send();
        $this->assigned->«other»send();
        $this->log->send();
        $either->«send,other»send();
        Mailer::«make»make()->«send»send();
        $x = new Mailer;
        $x->«send»send();
        $x = new Other();
        $x->«other»send();
        $this->«own»send($x);
    }
}",
    );
}

#[test]
fn imports_ignored() {
    check(
        r"
//- lib.php
<?php
namespace Lib\Text { class «=a»Word {} function «=trim»trim() {} const «=max»MAX = 1; }
namespace Lib\Other { class «=b»Word {} function «=unused»trim() {} }
namespace { class «=global»Word {} function «=helper»helper() {} define('«=debug»DEBUG', 1); }
//- a.php
<?php
namespace App;
use Lib\Text\{«a»Word, function «trim»trim, const «max»MAX};
use Lib\Other\«b»Word as Term;
use Lib\Other;
new «a»Word(«trim»trim(«max»MAX), new «b»Term, new Other\«b»Word, new \«global»Word);
«helper»helper(«debug»DEBUG);
//- b.php
<?php
namespace App;
use function Lib\Text\«trim»trim as cut;
function «=near»near() { new Word; trim(); «trim»cut(); namespace\«near»near(); }
//- c.php
<?php
namespace Lib\Text;
use Vendor\Word;
new Word(«trim»trim());",
    );
}

#[test]
fn no_local_scopes() {
    check(
        r"
//- a.php
<?php
class A { function «=run»run() {} public $«=field»run; const «=constant»run = 1; }
$r = new A;
function f(A «=p»$r) {
    $one = fn() => «p»$r->«run»run();
    $two = function () use («p»$r) { «p»$r->«field»run; A::«constant»run; };
    $three = function () { $r->«?run»run(); };
    $four = fn($r) => $r->«?run»run();
}",
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        r#"
//- a.php
<?php
class «=route»Route { static $«=all»all; static function «=make»make() {} }
function «=f»f() {}
enum Suit: string { case «=hearts»Hearts = 'h'; function «=label»label() {} }
//- b.php
<?php
class B {
    #[«route»Route(Suit::«hearts»Hearts)]
    function «=go»go(?«route»Route $r): «route»Route {
        g([$this, '«go»go'], [«route»Route::class, '«make»make'], $this->«go»go(...), «f»f(...), ['a', 'go']);
        try { «route»Route::$«all»all; } catch («route»Route | E $e) { $e::«make»make(); }
        Suit::from('h')->«label»label();
        foreach (Suit::cases() as $key => $suit) $suit->«label»label();
    }
}"#,
    );
}

#[test]
fn inheritance_and_traits() {
    check(
        r"
//- base.php
<?php
interface Shape { function «=area»area(); }
trait «=t»Greets { function «=hello»hello() {} function «=bye»bye() {} }
trait Waves { function «=wave»bye() {} }
abstract class Base implements Shape {
    function «=base»draw() {}
    function «=hidden»hello() {}
    static function create(): static {}
}
//- circle.php
<?php
class Circle extends Base {
    use Waves, «t»Greets { «t»Greets::«bye»bye insteadof Waves; Waves::«wave»bye as wave; }
    function «=draw»draw() {
        parent::«base»draw(); self::«draw»draw(); static::«area»area();
        $this->«hello»hello(); $this->«bye»bye(); $this->«wave»wave();
        Circle::create()->«draw»draw();
        (new class extends Base {})->«base»draw();
    }
}",
    );
}

#[test]
fn docblocks_give_types_but_are_not_references() {
    check(
        r"
//- user.php
<?php namespace Model;
class «=user»User { function «=name»name() {} }
/** @template T */
class Box { /** @return T */ function get() {} }
/** @extends Box<User> */
class UserBox extends Box {}
//- app.php
<?php
use Model\«user»User;
class App {
    /** @var array<string, User> */
    private $users;
    /**
     * @template T
     * @param class-string<T> $class
     * @return T
     */
    function make($class) {}
    /**
     * @param User|null $one The user.
     * @param User[] $many
     * @return \Model\User
     */
    function run($one, array $many, $any, Model\UserBox $box) {
        /** @var \Generator<User> */
        $stream = stream();
        foreach ($stream as $next) $next->«name»name();
        $one->«name»name(); $this->users['a']->«name»name(); $this->run()->«name»name();
        foreach ($many as $user) { $user->«name»name(); }
        array_map(fn($each) => $each->«name»name(), $many);
        $box->get()->«name»name();
        $this->make(«user»User::class)->«name»name();
        /** @var User $found */
        $found = find();
        $found->«name»name();
        /** @var User $any */
        $any->«name»name();
    }
}",
    );
}

#[test]
fn silent_doubt() {
    check(
        r"
//- a.php
<?php
class A { function «=run»run() {} }
function f($x, $y) {
    $x->«?run»run();
    if ($x instanceof A && $x->«run»run()) { $x->«run»run(); } else { $x->«?run»run(); }
    if (!$y instanceof A) { throw new E; }
    $y->«run»run();
    $y = g();
    $y->«?run»run();
    $y->$run();
}",
    );
}

#[test]
fn comments_strings_and_syntax_errors() {
    check(
        r#"
//- a.php
<?php
class A { public $«=name»name; function «=run»run() {} }
function «=f»f(A $a) {
    // $a->run(); f();
    return '$a->name' . "f() $a->«name»name {$a->«run»run()}" . <<<TEXT
      run() {$a->«name»name}
      TEXT;
}
//- page.phtml
<p>f() <?= «f»f() ?></p>
//- broken.php
<?php
function g(A $a) { $a->«run»run(); $b = ; «f»f(); }"#,
    );
}

#[test]
fn updated_differs_from_rebuilt() {
    let project = Project::new("//- a.php\n<?php namespace App;\nnew Late;\n");
    let mut graph = project.graph();
    let used = |graph: &crate::Graph| graph.file_dependencies(&project.root().join("a.php"));
    assert!(used(&graph).resolved.is_empty());
    project.write("late.php", "<?php namespace App; class Late {}");
    graph.refresh();
    assert_eq!(used(&graph).resolved[0].0.name, "Late");
}
