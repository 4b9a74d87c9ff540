# What every object answers to, so that these calls are known not to be the project's.
class Object
  attr :initialize, :new, :class, :dup, :clone, :freeze, :frozen?, :hash, :inspect, :to_s, :nil?,
       :is_a?, :kind_of?, :instance_of?, :respond_to?, :eql?, :equal?, :send, :public_send, :tap,
       :raise, :require, :require_relative, :puts, :warn, :lambda, :proc, :loop, :block_given?,
       :include, :extend, :prepend, :private, :protected, :public
end
