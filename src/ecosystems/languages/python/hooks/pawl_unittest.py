"""Lists for pawl the tests that unittest runs."""
import os
import sys


def write_listing(folder, result):
    import json
    import tempfile

    tests = [(name, "passed") for name in result.__dict__.get("pawl_passed", [])]
    # A test is listed once, however many of its subtests failed.
    others = {}
    for status, cases in [
        ("skipped", [case for case, _ in result.skipped + result.expectedFailures]),
        ("failed", [case for case, _ in result.failures + result.errors] + result.unexpectedSuccesses),
    ]:
        others.update((getattr(case, "test_case", case).id(), status) for case in cases)

    folder = os.path.join(folder, "unittest")
    os.makedirs(folder, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl", dir=folder, delete=False) as listing:
        for name, status in tests + list(others.items()):
            fixture, _, owner = name.rstrip(")").partition(" (")
            suite, _, method = (owner, "", fixture) if owner else name.rpartition(".")
            test = {"suites": [suite], "name": method, "status": status}
            if owner or suite.startswith("unittest.loader."):
                test["kind"] = "invented"
            print(json.dumps(test), file=listing)
        print(json.dumps({"end": True, "stoppedEarly": bool(result.shouldStop)}), file=listing)


def listen(module):
    add_success, run = module.TextTestResult.addSuccess, module.TextTestRunner.run

    def add_success_and_note(self, test):
        self.__dict__.setdefault("pawl_passed", []).append(test.id())
        return add_success(self, test)

    def run_and_list(self, test):
        # A runner that the tests themselves start finds no folder, as its results are not the project's.
        folder = os.environ.pop("PAWL_REPORTS", None)
        result = run(self, test)
        if folder:
            os.environ["PAWL_REPORTS"] = folder
            try:
                write_listing(folder, result)
            except Exception:
                pass  # The tests of an unforeseen runner go unlisted, and their outcome stands.
        return result

    module.TextTestResult.addSuccess, module.TextTestRunner.run = add_success_and_note, run_and_list


class RunnerFinder:
    """Waits until unittest is imported, so that other programs do not pay for loading it."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        sys.meta_path.remove(self)
        spec = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), listen(module))
        return spec


sys.meta_path.insert(0, RunnerFinder())
