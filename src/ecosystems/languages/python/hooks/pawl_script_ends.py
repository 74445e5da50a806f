"""Writes down how each of a check's plain scripts ends, and changes nothing. judge/running/endings.ts reads it."""
import ast
import atexit
import builtins
import collections
import os
import sys
import traceback

REPORT = os.environ["PAWL_ENDS"]
MOST_FAILURES = 100
AROUND_AN_ASSERT = """
pawl_assertions.begin(%(line)d)
try:
    pass
except AssertionError:
    pawl_assertions.fail(%(line)d)
    raise
"""
real_open, real_exit = open, os._exit


class State:
    process = os.getpid()
    # The traced scripts that have begun, and those of them that are still running.
    begun, running = [], []
    # Whether the outermost script has exited with a failing status, or let an error go uncaught.
    has_failed = False
    # The frames that led to the latest `sys.exit(0)`, each with its line and its instruction then.
    last_exit = []
    # Whether that call was a bare one.
    was_bare = False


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


def frames_to_caller():
    """Those that led to the function which asks, nearest first. There are none where Python itself called it."""
    caller = sys._getframe(1).f_back
    return list(traceback.walk_stack(caller)) if caller else []


def is_bare(frames):
    """A traced script's own exits go through `own_exit`, and a thread that does nothing but exit has no line of its own."""
    names = {frame.f_globals.get("__name__") for frame, _ in frames}
    return names <= {"threading", "concurrent.futures.thread"} or "pawl_assertions" in frames[0][0].f_globals


class Assertions(ast.NodeTransformer):
    """Has each `assert` of a script noted as it begins, and if it fails."""

    def __init__(self, path):
        self.path, self.visits, self.last, self.failures = path, collections.Counter(), None, 0

    def begin(self, line):
        self.visits[line] += 1
        self.last = "%d#%d" % (line, self.visits[line])

    def fail(self, line):
        self.failures += 1
        if self.failures <= MOST_FAILURES:
            report("threw", self.path, "%d#%d" % (line, self.visits[line]))

    def visit_Assert(self, node):
        begin, attempt = ast.parse(AROUND_AN_ASSERT % {"line": node.lineno}).body
        attempt.body = [node]
        return [begin, attempt]


def run_script(path, scope, source):
    """A traced script consists of this call."""
    assertions = scope["pawl_assertions"] = Assertions(path)
    code = compile(assertions.visit(ast.parse(source)), scope["__file__"], "exec")
    report("began", path, os.getpid())
    State.begun.append(assertions)
    State.running.append(path)
    is_outermost = scope["__name__"] == "__main__" and len(State.running) == 1
    try:
        exec(code, scope)
        report("ended", path, os.getpid())
    except SystemExit as error:
        if error.code:
            report("failed", path)
            report("ended", path, os.getpid())
            State.has_failed = is_outermost
        else:
            if State.was_bare:
                report("bare", path)
            report_exit([path], reversed(list(traceback.walk_tb(error.__traceback__))))
        raise
    except BaseException:
        # It has not ended yet, since a hook for errors may still choose the status.
        report("failed", path)
        State.has_failed = is_outermost
        raise
    finally:
        State.running.remove(path)


def own_exit(function):
    """The work may have replaced the function by one that returns, or that exits with 0."""

    def end(status=0):
        try:
            function(status)
        except SystemExit as error:
            if status and not error.code:
                report("hidden", State.begun[0].path)
            raise
        if status:
            report("hidden", State.begun[0].path)

    return end


def probe(path, line, kind, assertion, tried=set()):
    """Each line tries its false assertion once, since it may be in a loop."""
    if (path, line) in tried:
        return
    tried.add((path, line))
    report("asserted", path)
    caller = sys._getframe(1)
    try:
        exec(assertion, caller.f_globals, dict(caller.f_locals))
        report("held", kind)
    except NameError:
        pass
    except BaseException:
        report("refuted", kind)


def called(path, line, known=set()):
    if (path, line) not in known:
        report("called", path, line)
    known.add((path, line))


def exit_now(status):
    # A forked child ends in this way, and that ends no script.
    if not status and os.getpid() == State.process:
        frames = frames_to_caller()
        if State.has_failed:
            report("hidden", State.begun[0].path)
        if State.running and is_bare(frames):
            report("bare", State.running[0])
        report_exit(State.running if State.begun else [MAIN], frames)
    real_exit(status)


def exit_by_raising(status=None):
    frames = [] if status else frames_to_caller()
    if State.has_failed and not status:
        report("hidden", State.begun[0].path)
    State.last_exit = [(frame, line, frame.f_lasti) for frame, line in frames]
    State.was_bare = not status and is_bare(frames)
    raise SystemExit(status)


@atexit.register
def conclude():
    for assertions in State.begun:
        if assertions.last:
            report("last", assertions.path, assertions.last)
    # With no script traced, only this shows an exit. Where it was caught, one of its frames has gone on since.
    if not State.begun and all(frame.f_lasti == instruction for frame, _, instruction in State.last_exit):
        report_exit([MAIN], [(frame, line) for frame, line, _ in State.last_exit])


MAIN = os.path.abspath(getattr(sys, "argv", [""])[0])
os._exit = sys.modules[os.name]._exit = exit_now
sys.exit = builtins.exit = builtins.quit = exit_by_raising
vars(builtins).update(pawl_script=run_script, pawl_exit=own_exit, pawl_probe=probe, pawl_called=called)
