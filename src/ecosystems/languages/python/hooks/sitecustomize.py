"""Python loads this before each program of a check."""
import os
import sys

HOOKS = {
    "PAWL_REPORTS": "pawl_unittest",
    "PAWL_CHECKOUT": "pawl_redirect",
    "PAWL_WATCH": "pawl_watch",
    "PAWL_ENDS": "pawl_script_ends",
}
for variable, name in HOOKS.items():
    if sys.version_info[0] >= 3 and os.environ.get(variable):
        with open(os.path.join(os.path.dirname(__file__), name + ".py")) as hook:
            # Under a name that is not a file's, its lines stay out of the project's coverage.
            # A warning skips the frames of "importlib" and "_bootstrap", so it is still laid at the project's door.
            exec(compile(hook.read(), "<pawl, beside importlib._bootstrap>", "exec"), {"__name__": name})

# This file hides the installation's own sitecustomize, so that one is loaded now.
# The sandbox may show this folder in two places, and no hook may be loaded twice.
sys.path[:] = [entry for entry in sys.path if not os.path.exists(os.path.join(entry, "pawl_script_ends.py"))]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = this
