use crate::fixture::{Project, check};

#[test]
fn receiver_ignored() {
    check(
        "
//- mailer.rb
class Mailer
  attr_accessor :«=host»host
  def «=init»initialize; end
  def «=deliver»deliver; self; end
  def self.«=static»deliver; «init»new; end
  class << self
    def «=build»build = «static»deliver
  end
end
//- signup.rb
class Signup
  attr_reader :mailer
  def initialize; «=field»@mailer = Mailer.«init»new; end
  def «=own»deliver
    «field»@mailer.«deliver»deliver.«host»host = mailer.«host»host
    Mailer.«static»deliver.«deliver»deliver
    Mailer.«build»build.«deliver»deliver
    File.deliver
    «own»deliver
  end
end",
    );
}

#[test]
fn imports_ignored() {
    check(
        "
//- a.rb
class «=top»Error; end
module Shop
  class «=error»Error; end
  class Base; «=limit»LIMIT = 1; Error = 2; end
end
def «=a»helper; end
//- b.rb
def «=b»helper; end
class Shop::«=cart»Cart
  def check = «top»Error
end
//- c.rb
require_relative 'a'
«a»helper
module Shop
  class Order < Base
    def check = [«error»Error, ::«top»Error, «limit»LIMIT, «cart»Cart, Shop::«cart»Cart, Order::«limit»LIMIT]
  end
end",
    );
}

#[test]
fn no_local_scopes() {
    check(
        "
//- a.rb
class A
  def «=name»name; end
  def one(name) = name
  def two
    «name»name
    [1].each { |name| name }
    call(«name»name:)
    name = 1
    [name, self.«name»name, «name»name()]
  end
  def three
    case 1
    in {name:} then name
    end
  end
  def four = «name»name
end",
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        "
//- a.rb
class A
  def «=run»run; end
  alias «=go»go «run»run
  alias_method :start, :«run»run
  private :«run»run
  def all(others)
    [A.new].each(&:«run»run)
    [A.new].each { |a| a.«go»go }
    others.each(&:«?run»run)
    [method(:«run»run), send(:«run»run), :run]
  end
end
Point = Struct.new(:«=x»x) do
  def double = «x»x
end
Point.new(1).«x»x",
    );
}

#[test]
fn inheritance_mixins_and_reopening() {
    check(
        "
//- a.rb
module Greets; def «=hello»hello; end; end
module Finds; def «=find»find; end; end
module Logs; def «=logged»save; end; end
class Base
  def «=hidden»hello; end
  def self.«=create»create = new
end
class «=user»User < Base
  include Greets
  extend Finds
  prepend Logs
  def «=save»save; «late»late; end
  def «=instance»create; end
end
//- b.rb
class User
  def «=late»late; «hello»hello; end
end
«user»User.«find»find
«user»User.«create»create.«logged»save
class Cycle < Cycle; include Cycle; end",
    );
}

#[test]
fn silent_doubt() {
    check(
        "
//- a.rb
class A; def «=run»run; end; end
def f(x, y)
  x.«?run»run
  x.«run»run if x.is_a?(A)
  case x
  when A then x.«run»run
  else x.«?run»run
  end
  return unless y.is_a?(A)
  y.«run»run
  y = g
  y.«?run»run
end",
    );
}

#[test]
fn comments_strings_and_syntax_errors() {
    check(
        r#"
//- a.rb
class A
  def «=run»run; end
  # run
  def text
    ['#{run}', "run #{«run»run}", <<~TEXT]
    run #{«run»run}
  TEXT
  end
end
//- broken.rb
A.new.«run»run
def broken(; ]"#,
    );
}

#[test]
fn updated_differs_from_rebuilt() {
    let project = Project::new("//- a.rb\nclass A\n  def run = late\nend\n");
    let mut graph = project.graph();
    let used = |graph: &crate::Graph| graph.file_dependencies(&project.root().join("a.rb"));
    assert!(used(&graph).resolved.is_empty());
    project.write("b.rb", "class A; def late; end; end");
    graph.refresh();
    assert_eq!(used(&graph).resolved[0].0.name, "late");
}
