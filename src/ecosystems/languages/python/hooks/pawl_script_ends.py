"""Writes down how each of a check's scripts ends. judge/running/endings.ts reads what is written."""
import atexit
import builtins
import os
import signal
import sys
import traceback

REPORT = os.environ["PAWL_ENDS"]
real_open, real_exit = open, os._exit
is_inside = False
# The frames that led to the latest exit with 0, each with its line and its instruction then.
last_exit = []


def report(*fields):
    with real_open(REPORT, "a") as file:
        file.write("\t".join(map(str, fields)) + "\n")


def supervise(number):
    """It returns only in a child, whose status is written down."""
    global is_inside
    report("script", number, "began")
    child = os.fork()
    is_inside = child == 0
    if is_inside:
        return
    # A test may stop a server of its own.
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda received, _: os.kill(child, received))
    status = os.waitpid(child, 0)[1]
    report("script", number, os.WEXITSTATUS(status) if os.WIFEXITED(status) else "killed")
    real_exit(0)


def run_script(number, scope, script, failing):
    """A supervised script consists of this call. It runs as `failing` only where it is the main program."""
    is_main = scope["__name__"] == "__main__" and not is_inside
    if is_main:
        supervise(number)
    else:
        report("script", number, *(["inside"] if is_inside else ["loaded", sys.argv[0]]))
    exec(compile(failing if is_main else script, scope["__file__"], "exec"), scope)


def probe(kind, place, assertion, probed=set()):
    """Each place tries its false assertion once, since it may be in a loop."""
    if place not in probed:
        probed.add(place)
        caller = sys._getframe(1)
        try:
            exec(assertion, caller.f_globals, dict(caller.f_locals))
            report("assertion", kind, "held")
        except NameError:
            pass
        except BaseException:
            report("assertion", kind, "failed")
    return []


def report_exit(frames):
    """These are the frames of an exit with 0, and those since the last of the main program's are written down."""
    main = os.path.abspath(sys.argv[0])
    for frame, line in frames:
        file = os.path.abspath(frame.f_code.co_filename)
        if file == main:
            return
        report("exit", main, file, line)


def exit_now(code):
    if not code:
        report_exit(traceback.walk_stack(sys._getframe(1)))
    real_exit(code)


def exit_by_raising(code=None):
    frames = [] if code else traceback.walk_stack(sys._getframe(1))
    last_exit[:] = [(frame, line, frame.f_lasti) for frame, line in frames]
    raise SystemExit(code)


@atexit.register
def report_uncaught_exit():
    """Where the exit was caught, one of its frames has gone on since."""
    if all(frame.f_lasti == instruction for frame, _, instruction in last_exit):
        report_exit((frame, line) for frame, line, _ in last_exit)


os._exit = exit_now
sys.exit = builtins.exit = builtins.quit = exit_by_raising
builtins.pawl_script, builtins.pawl_probe = run_script, probe
