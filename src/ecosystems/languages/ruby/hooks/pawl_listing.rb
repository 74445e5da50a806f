# Ruby loads this before each program of a check. It lists for pawl the tests that RSpec, minitest or test-unit runs.
# It requires no library, since that could fix a gem's version before Bundler has chosen one.
module PawlListing
  class Listing
    # A runner that the tests themselves start finds no folder, as its results are not the project's.
    def initialize(runner)
      folder = ENV.delete("PAWL_REPORTS") or return
      folder = File.join(folder, runner)
      Dir.mkdir(folder) unless File.directory?(folder)
      @file = File.open(File.join(folder, "#{Process.pid}-#{Time.now.to_f}.jsonl"), "a")
      @file.sync = true
    end

    def add(fields)
      @file&.puts(json(fields.reject { |_, value| value.nil? }))
    end

    def finish(stopped_early)
      add(end: true, stoppedEarly: !!stopped_early)
    end

    private

    def json(value)
      case value
      when Hash then "{#{value.map { |key, inner| "#{json(key)}:#{json(inner)}" }.join(",")}}"
      when Array then "[#{value.map { |inner| json(inner) }.join(",")}]"
      when true, false then value.to_s
      else
        text = value.to_s.dup.force_encoding("UTF-8").scrub
        "\"#{text.gsub(/["\\\x00-\x1f]/) { |mark| format("\\u%04x", mark.ord) }}\""
      end
    end
  end

  SOURCES = Hash.new { |known, path| known[path] = File.file?(path) ? File.binread(path).lines : [] }

  # The words of an example that has no description, without what a formatter would change.
  def self.words_of(example)
    lines = SOURCES[example.metadata[:absolute_file_path].to_s][example.metadata[:line_number].to_i - 1, 5] || []
    last = lines.index { |line| line =~ /(\}|\bend)\s*(#.*)?$/ } || 4
    (lines[0..last].join.gsub(/#\s.*/, "").scan(/[\w?!<>=+-]+/) - %w[it do end]).join(" ")
  end

  module RSpecReporter
    def start(*)
      pawl_listing
      super
    end

    { example_passed: :passed, example_failed: :failed, example_pending: :skipped }.each do |event, status|
      define_method(event) do |example|
        groups = example.example_group.parent_groups.reverse.map(&:description)
        # RSpec makes up a description from the example's last matcher, which changes with its outcome.
        name = example.metadata[:description_args].empty? ? PawlListing.words_of(example) : example.description
        file = File.expand_path(example.metadata[:rerun_file_path] || example.file_path, Dir.pwd)
        pawl_listing.add(file: file, suites: groups, name: name, status: status)
        super(example)
      end
    end

    def notify_non_example_exception(_error, place)
      file = place[/while loading (.+)\.$/, 1]
      pawl_listing.add(file: file && File.expand_path(file), name: file ? nil : place, status: :failed, kind: :invented)
      super
    end

    def finish
      settings = ::RSpec.configuration
      # A dry run calls every example passed without running it, so its listing is left unfinished.
      pawl_listing.finish(settings.fail_fast && failed_examples.any?) unless settings.dry_run?
      super
    end

    def pawl_listing
      @pawl_listing ||= Listing.new("RSpec")
    end
  end

  module MinitestReporter
    def start
      @pawl_listing = Listing.new("minitest")
      super
    end

    def record(result)
      status = result.skipped? ? :skipped : result.passed? ? :passed : :failed
      suite = result.respond_to?(:klass) ? result.klass : result.class.name
      # A spec's tests are numbered in the order that they are written.
      @pawl_listing&.add(suites: [suite], name: result.name.sub(/\Atest_\d{4,}_/, ""), status: status)
      super
    end

    def report
      @pawl_listing&.finish(false)
      super
    end
  end

  module TestUnitMediator
    STATUSES = { "Failure" => :failed, "Error" => :failed, "Omission" => :skipped, "Pending" => :skipped }.freeze

    def run
      listing = Listing.new("test-unit")
      test = status = nil
      note = lambda do
        listing.add(suites: [test.class.name], name: test.name.delete_suffix("(#{test.class.name})"), status: status)
        test = nil
      end
      add_listener(::Test::Unit::TestCase::STARTED_OBJECT) { |started| test, status = started, :passed }
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) { note.call }
      add_listener(::Test::Unit::TestResult::FAULT) do |fault|
        outcome = STATUSES[fault.label]
        status = outcome if outcome && status != :failed
        # A class's `startup` and `shutdown` run outside any test.
        listing.add(name: fault.test_name, status: :failed, kind: :invented) if !test && outcome == :failed
      end
      super.tap do |result|
        # With `--stop-on-failure`, the test that fails never finishes, and may not have been heard of.
        stopped_early = test && !result.passed?
        status = :failed
        note.call if stopped_early
        listing.finish(stopped_early)
      end
    end
  end

  LISTENERS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
  }.freeze
  NAME = Module.instance_method(:name)

  if ENV["PAWL_REPORTS"]
    TracePoint.new(:end) do |point|
      listener = LISTENERS[NAME.bind(point.self).call]
      point.self.prepend(listener) if listener
    end.enable
  end
end
