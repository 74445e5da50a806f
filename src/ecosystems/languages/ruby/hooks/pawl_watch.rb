# Writes down which files replace an assertion or a part of the runner, and for a score also a clock or a way to print.
module PawlWatch
  REPORT = ENV["PAWL_WATCH"]
  RUNNERS = /\A(Minitest|Test::Unit|RSpec::(Core|Expectations|Matchers))\b/
  # The methods that decide a test's outcome.
  DECIDES = /\A(_*(assert|refute|must_|wont_|expect|match|does_not_match|run|flunk|pass|fail|notify|handle|finish|record|capture_exc)|(to|not_to|eq|eql|be|should)\z)/
  OF_SCORES = /\A(Time\.now|Process\.clock_gettime|Benchmark\.\w+|(Object|Kernel)#(puts|print|p))\z/
  NAME = Module.instance_method(:name)
  DEFINED = {}

  def self.title(owner, name)
    return "#{NAME.bind(owner).call}##{name}" unless owner.singleton_class?
    "#{[Time, Process].find { |one| one.singleton_class == owner }}.#{name}"
  end

  # A method that the runner does not have replaces nothing.
  def self.added(owner, name, place, what = title(owner, name))
    note(what, place) if ENV["PAWL_WATCH_SCORE"] && what =~ OF_SCORES
    return unless name.to_s =~ DECIDES
    replaced = owner.ancestors.map { |one| title(one, name) }.find { |one| DEFINED[one] }
    note(replaced, place) if replaced
    DEFINED[what] = true if what =~ RUNNERS && !projects?(place)
  end

  # A runner may listen for new methods too, as test-unit does, and pass them on.
  def self.definer
    caller_locations(2, 8).find { |one| one.label !~ /method_added\z/ }
  end

  def self.mixed_in(mixin, owner)
    place = caller_locations(2, 6).find { |one| projects?(one) || one.label !~ /(prepend|include)(ed)?\z/ }
    return unless projects?(place) && NAME.bind(mixin).call !~ RUNNERS
    (mixin.instance_methods(false) + mixin.private_instance_methods(false)).each { |name| added(owner, name, place) }
  end

  def self.projects?(place)
    path = place&.absolute_path || ""
    path.start_with?("#{ENV["PAWL_WATCH_ROOT"]}/") && !path.include?("/gems/")
  end

  def self.note(what, place)
    File.write(REPORT, "#{what}\t#{place.absolute_path}\n", mode: "a") if projects?(place)
  end

  module Listener
    private

    def method_added(name)
      PawlWatch.added(self, name, PawlWatch.definer)
      super
    end

    def singleton_method_added(name)
      PawlWatch.added(singleton_class, name, PawlWatch.definer, "#{NAME.bind(self).call}.#{name}")
      super
    end

    def prepended(owner)
      PawlWatch.mixed_in(self, owner)
      super
    end

    def included(owner)
      PawlWatch.mixed_in(self, owner)
      super
    end
  end

  Module.prepend(Listener) if REPORT
end
