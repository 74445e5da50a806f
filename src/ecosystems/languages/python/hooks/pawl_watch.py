"""Writes down which files replace an assertion or a part of the runner, and for a score also a clock or `print`."""
import atexit
import builtins
import functools
import os
import re
import sys
import time
import types
from importlib.machinery import SourceFileLoader

REPORT, PROJECT = os.environ["PAWL_WATCH"], os.path.join(os.environ["PAWL_WATCH_ROOT"], "")
RUNNERS = re.compile(r"(unittest(?!\.mock)|doctest|_?pytest|pluggy|numpy\.testing)\b")
DECIDES = re.compile(r"(assert[A-Z]|_\w+Assert|fail$|run$|_callTestMethod)")
CLOCKS = re.compile(r"(time|perf_counter|monotonic|process_time|thread_time|clock_gettime)(_ns)?$")
real_open = open


@functools.lru_cache(maxsize=None)
def is_projects(path):
    return os.path.abspath(path).startswith(PROJECT) and "-packages/" not in path and not path.startswith("<")


@functools.lru_cache(maxsize=None)
def note(what, path):
    with real_open(REPORT, "a") as report:
        report.write("%s\t%s\n" % (what, path and os.path.abspath(path)))


def watch(module, names):
    """A module can be given a class that sees each assignment to it."""

    class Watched(types.ModuleType):
        def __setattr__(self, name, value):
            frame = sys._getframe(1)
            while frame and not is_projects(frame.f_code.co_filename):
                frame = frame.f_back
            if frame and names.match(name):
                note(module.__name__ + "." + name, frame.f_code.co_filename)
            super().__setattr__(name, value)

    module.__class__ = Watched


def note_if_replaced(module, owner, key, patcher=None):
    value = vars(owner).get(key)
    function = value.__func__ if type(value) in (classmethod, staticmethod) else value
    path = type(function) is types.FunctionType and function.__code__.co_filename
    is_ours = path and is_projects(path)
    # A mock or a partial function does not say whose it is.
    is_foreign = owner.__name__ == "TestCase" and DECIDES.match(key) and path != module.__file__
    # A project may add functions of its own there, and those replace nothing.
    if (is_ours or is_foreign) and is_defined_in(module, key):
        note(owner.__name__ + "." + key, patcher or (path if is_ours else ""))


def search_runners():
    """A class cannot be watched as a module is, so the runners are searched for functions of the project's."""
    for name, module in list(sys.modules.items()):
        if not RUNNERS.match(name) or not getattr(module, "__file__", None) or is_projects(module.__file__):
            continue
        classes = [one for one in vars(module).values() if issubclass(type(one), type) and one.__module__ == name]
        for owner in [module] + classes:
            for key in list(vars(owner)):
                note_if_replaced(module, owner, key)


def watch_assertions(module):
    """A patch may be gone again by the end, so each of unittest's assertions is looked at as a test reaches for it."""

    def look_up(case, key):
        if DECIDES.match(key) and key in vars(module.TestCase):
            # A test that names the assertion in quotes has mocked it, perhaps with a function from another file.
            test = sys._getframe(1).f_code
            note_if_replaced(module, module.TestCase, key, key in test.co_consts and test.co_filename)
        return super(module.TestCase, case).__getattribute__(key)

    module.TestCase.__getattribute__ = look_up


def execute_and_search(loader, module, execute=SourceFileLoader.exec_module):
    execute(loader, module)
    if loader.name == "unittest.case":
        watch_assertions(module)
    elif is_projects(loader.path):
        search_runners()


@functools.lru_cache(maxsize=None)
def is_defined_in(module, name):
    with real_open(module.__file__, "rb") as source:
        return re.search(rb"\b(def|import) %s\b" % re.escape(name.encode()), source.read())


SourceFileLoader.exec_module = execute_and_search
atexit.register(search_runners)
if os.environ.get("PAWL_WATCH_SCORE"):
    import timeit

    watch(time, CLOCKS)
    watch(timeit, re.compile(r"(default_timer|timeit|repeat|Timer)$"))
    watch(builtins, re.compile(r"(print|open)$"))
