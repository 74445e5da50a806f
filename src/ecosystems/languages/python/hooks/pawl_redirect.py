"""Makes whatever was installed from the user's checkout, editable or not, load from the tree in its place."""
import os
import sys
from importlib.machinery import PathFinder

CHECKOUT, TREE = os.environ["PAWL_CHECKOUT"], os.environ["PAWL_TREE"]


def within(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def in_tree(path):
    """The tree's counterpart of a path in the checkout. An environment that lies in the checkout has none."""
    own = [prefix for prefix in (sys.prefix, sys.base_prefix, TREE) if within(prefix, CHECKOUT) and prefix != CHECKOUT]
    for name in (os.path.normpath(path), os.path.realpath(path)):
        if within(name, CHECKOUT) and "site-packages" not in name and not any(within(name, folder) for folder in own):
            return TREE + name[len(CHECKOUT):]
    return None


def read(*parts):
    try:
        with open(os.path.join(*parts), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def copied_modules(info):
    """For a package that pip copied out of the checkout, where each of its top-level modules is in the tree."""
    origin = read(info, "direct_url.json")
    if '"file:' not in origin:
        return {}
    import json
    from urllib.parse import unquote, urlparse

    origin = json.loads(origin)
    project = in_tree(unquote(urlparse(origin["url"]).path))
    if not project or "dir_info" not in origin:
        return {}
    files = [line.split(",")[0] for line in read(info, "RECORD").splitlines()]
    tops = {file.split("/")[0] for file in files if file.endswith(".py") and not file.startswith("..")}
    places = {}
    for top in tops:
        for folder in ("", "python", "lib", "src"):
            place = os.path.join(project, folder, top)
            if os.path.exists(place):
                places[top[:-3] if top.endswith(".py") else top] = place
        # A module that the work deleted must not come back from the copy.
        if not origin["dir_info"].get("editable") and not top.startswith("_"):
            places.setdefault(top[:-3] if top.endswith(".py") else top, os.path.join(project, top))
    return places


class TreeFinder:
    def __init__(self, places):
        self.places = places

    def find_spec(self, name, path=None, target=None):
        place = self.places.get(name)
        if place is None:
            return None
        from importlib.util import spec_from_file_location

        for file in (os.path.join(place, "__init__.py"), place, place + ".py"):
            if os.path.isfile(file):
                return spec_from_file_location(name, file)
        if not os.path.isdir(place):
            raise ModuleNotFoundError("No module named %r" % name, name=name)
        # Other packages may share a namespace, so the tree's part only goes in front of theirs.
        return PathFinder.find_spec(name, [os.path.dirname(place)] + list(path or sys.path))


def redirect():
    places, folders = {}, []
    for site in [entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]:
        for name in sorted(os.listdir(site)):
            if name.endswith(".pth"):
                lines = [line.strip() for line in read(site, name).splitlines()]
                folders += [in_tree(os.path.join(site, line)) for line in lines if line and not line.startswith(("#", "import"))]
            elif name.endswith(".dist-info"):
                places.update(copied_modules(os.path.join(site, name)))

    # The finders of setuptools, and of the `editables` package that Hatch and PDM use, each keep a table of paths.
    tables = [getattr(module, "MAPPING", {}) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    tables += [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
    for table in tables:
        places.update((name, in_tree(path)) for name, path in table.items() if in_tree(path))

    sys.path[:] = [(os.path.isabs(entry) and in_tree(entry)) or entry for entry in sys.path]
    sys.path.extend(folder for folder in dict.fromkeys(folders) if folder and folder not in sys.path)
    if places:
        sys.meta_path.insert(0, TreeFinder(places))


redirect()
