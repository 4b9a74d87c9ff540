use crate::fixture::check;

#[test]
fn imports_aliases_and_re_exports() {
    check(
        r#"//- tsconfig.json
{ /* aliases */ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"], }, } }
//- lib/package.json
{ "name": "shop" }
//- lib/tax.ts
export function «=a»rate() {}
export default class «=b»Tax {}
function «=c»hidden() {}
//- lib/index.ts
export * from './tax.js';
export { «a»rate as levy } from './tax';
//- main.ts
import «b»Duty from '@lib/tax';
import * as shop from 'shop';
import { «a»levy as toll } from './lib';
import { rate } from 'elsewhere';
«a»toll(); shop.«a»rate(); new «b»Duty(); rate(); shop.«?c»hidden();
"#,
    );
}

#[test]
fn shadowing_strings_and_comments() {
    check(
        "//- a.ts
export function «=a»run() {} // run
const texts = ['run', `run ${«a»run()}`, { run: 1 }, { «a»run }, (run) => run];
function hoisted() { { var run = 1; } return run; }
function block() { { const { run } = texts; run; } «a»run(); }
for (const run of []) run;
",
    );
}

#[test]
fn receivers() {
    check(
        "//- a.ts
export interface Sender { «=a»send(): void }
class Mail implements Sender { «=b»send() {} static make() { return new Mail(); } }
class Air extends Mail { «=c»send() { super.«b»send(); } }
type Handler<T> = (value: T) => void;
declare function each<T>(items: T[], handler: Handler<T>): void;
declare function isAir(value: unknown): value is Air;
class Office {
  constructor(private sender: Sender, readonly mails: Map<string, Mail[]>) {}
  async go(later: Promise<Air>, { mail }: { mail: Mail }, unknown: any) {
    this.sender.«a»send(); (await later).«c»send(); mail.«b»send(); Mail.make().«b»send();
    for (const [, list] of this.mails) list.map((one) => one).forEach((one) => one.«b»send());
    each([new Air()], (air) => air.«c»send());
    if (unknown instanceof Mail) unknown.«b»send();
    if (isAir(unknown)) unknown.«c»send();
    unknown.«?a,?b,?c»send();
  }
}
",
    );
}

#[test]
fn overloads_are_one_symbol_and_choose_the_result() {
    check(
        "//- a.ts
class One { «=a»go() {} }
class Two { «=b»go() {} }
export function pick(text: string): One;
export function pick(count: number): Two;
export function «=c»pick(value: any): any {}
«c»pick('').«a»go(); «c»pick(2).«b»go();
",
    );
}

#[test]
fn jsx_and_decorators() {
    check(
        "//- a.tsx
export const «=a»Button = () => <button />;
function «=b»button() {}
@«b»button class Page { render() { return <«a»Button onClick={«b»button}>button</«a»Button>; } }
",
    );
}

#[test]
fn common_js() {
    check(
        "//- tax.js
function «=a»rate() {}
module.exports = { «a»rate, «=b»round() {} };
//- cart.js
class «=c»Cart { constructor() { this.next = new «c»Cart(); } «=d»total() { this.next.«d»total(); } }
module.exports = «c»Cart;
//- main.js
const { «a»rate } = require('./tax'), tax = require('./tax'), «c»Basket = require('./cart');
«a»rate(); tax.«b»round(); new «c»Basket().«d»total();
",
    );
}

#[test]
fn globals_and_namespaces_span_files() {
    check(
        "//- a.ts
namespace Shop { export function «=a»open() {} }
interface Door { «=b»close(): void }
//- b.ts
namespace Shop { «a»open(); }
interface Door { lock(): this }
//- c.ts
export function leave(door: Door) { Shop.«a»open(); door.lock().«b»close(); }
",
    );
}

#[test]
fn closures_take_types_through_branches_objects_and_results() {
    check(
        "//- a.ts
class Mail { «=a»send() {} }
declare function post(handler: (mail: Mail) => void): void;
declare function watch(observer: { next(mail: Mail): void }): void;
post(late ? (mail) => mail.«a»send() : (mail) => mail.«a»send());
watch({ next: (mail) => mail.«a»send() });
function make(): (mail: Mail) => void { return (mail) => mail.«a»send(); }
",
    );
}

#[test]
fn the_variable_of_a_for_in_loop_hides_its_namesakes() {
    check(
        "//- a.ts
export let «=a»key = '';
for (const key in {}) use(key);
function each() { for (var key in {}) use(key); }
for («a»key in {}) use(«a»key);
//- b.js
export function «=b»name() {}
export function go(row) { for (let name in row) use(name); return «b»name; }
",
    );
}

#[test]
fn a_specifier_that_ends_in_a_dot_or_a_slash_names_a_folder() {
    check(
        "//- shop.ts
export function «=a»open() {}
//- shop/index.ts
export function «=b»open() {}
//- shop/door.ts
import { «b»open } from '.';
//- file.ts
import { «a»open } from './shop';
//- folder.ts
import { «b»open } from './shop/';
",
    );
}
