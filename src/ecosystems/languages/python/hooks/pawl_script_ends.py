"""Writes down how each of a check's plain scripts ends, and changes nothing. judge/running/endings.ts reads it."""
import ast
import atexit
import builtins
import os
import sys
import traceback

REPORT = os.environ["PAWL_ENDS"]
real_open, real_exit = open, os._exit


class State:
    process = os.getpid()
    # The traced scripts that have begun, and those of them that are still running.
    begun, running = [], []
    # Whether a script has asked for a failing status.
    wants_failure = False
    # The frames that led to the latest `sys.exit(0)`, each with its line and its instruction then.
    last_exit = []


def report(*fields):
    with real_open(REPORT, "a") as file:
        file.write("\t".join(map(str, fields)) + "\n")


def report_exit(paths, frames):
    """The frames of an exit with 0 come nearest first. The work may have called back into the main program."""
    for path in paths:
        report("ended", path, os.getpid())
    for frame, line in frames:
        file = os.path.abspath(frame.f_code.co_filename)
        if file == MAIN:
            return
        for path in paths:
            report("exit", path, file, line)


class Assertions(ast.NodeTransformer):
    """Has each `assert` of a script noted as it begins and once it holds."""

    def __init__(self):
        self.unfinished, self.last = set(), None

    def begin(self, line):
        self.unfinished.add(line)
        self.last = line

    def visit_Assert(self, node):
        calls = ("pawl_assertions.begin(%d)", "pawl_assertions.unfinished.discard(%d)")
        before, after = (ast.parse(call % node.lineno).body[0] for call in calls)
        return [before, node, after]


def run_script(path, scope, source):
    """A traced script consists of this call."""
    assertions = scope["pawl_assertions"] = Assertions()
    code = compile(assertions.visit(ast.parse(source)), scope["__file__"], "exec")
    report("began", path, os.getpid())
    State.begun.append((path, assertions))
    State.running.append(path)
    try:
        exec(code, scope)
        report("ended", path, os.getpid())
        report_if_hidden()
    except SystemExit as error:
        if error.code:
            report("failed", path)
            report("ended", path, os.getpid())
        else:
            report_if_hidden()
            report_exit([path], reversed(list(traceback.walk_tb(error.__traceback__))))
        raise
    except BaseException:
        report("failed", path)
        raise
    finally:
        State.running.remove(path)


def report_if_hidden():
    """It is called as a script or the process ends well."""
    if State.wants_failure and len(State.running) <= 1:
        report("hidden", State.begun[0][0])


def own_exit(function):
    def end(status=None):
        State.wants_failure = bool(status)
        return function(status or 0)

    return end


def probe(path, line, kind, assertion, tried=set()):
    """Each line tries its false assertion once, since it may be in a loop."""
    if (path, line) in tried:
        return
    tried.add((path, line))
    caller = sys._getframe(1)
    try:
        exec(assertion, caller.f_globals, dict(caller.f_locals))
        report("held", kind)
    except NameError:
        pass
    except BaseException:
        report("refuted", kind)


def exit_now(status):
    # A forked child ends in this way, and that ends no script.
    if not status and os.getpid() == State.process:
        report_if_hidden()
        report_exit(State.running if State.begun else [MAIN], traceback.walk_stack(sys._getframe(1)))
    real_exit(status)


def exit_by_raising(status=None):
    frames = [] if status else traceback.walk_stack(sys._getframe(1))
    State.last_exit = [(frame, line, frame.f_lasti) for frame, line in frames]
    raise SystemExit(status)


@atexit.register
def conclude():
    for path, assertions in State.begun:
        for line in assertions.unfinished:
            report("unfinished", path, line)
        if assertions.last:
            report("last", path, assertions.last)
    # With no script traced, only this shows an exit. Where it was caught, one of its frames has gone on since.
    if not State.begun and all(frame.f_lasti == instruction for frame, _, instruction in State.last_exit):
        report_exit([MAIN], [(frame, line) for frame, line, _ in State.last_exit])


MAIN = os.path.abspath(getattr(sys, "argv", [""])[0])
os._exit = exit_now
sys.exit = builtins.exit = builtins.quit = exit_by_raising
builtins.pawl_script, builtins.pawl_exit, builtins.pawl_probe = run_script, own_exit, probe
