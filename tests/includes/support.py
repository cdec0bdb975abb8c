import io
import json
import tarfile

from graphs.includes.kind import IncludesKind
from hearth.archives import Archive, Entry
from hearth.checks.judge import Observation, judge
from hearth.inputs import Source
from hearth.options import Options

KIND = IncludesKind()
NO_OPTIONS = Options()
SHOP = {
    "include/shop/money.h": "#pragma once\n#include <cstdint>\nstruct Money {};\n",
    "include/shop/item.h": '#pragma once\n#include <string>\n#include "money.h"\nstruct Item {};\n',
    "include/shop/cart.h": '#ifndef CART\n#define CART\n#include "shop/item.h"\n#include "shop/money.h"\n#endif\n',
    "src/cart.cpp": '#include "shop/cart.h"\n// SECRET_TEXT\n',
    "src/main.cpp": "#include <shop/cart.h>\nint main() {}\n",
    "src/tax.cpp": '#include "shop/money.h"\n',
}
HEAVIER_SHOP = {
    **SHOP,
    "include/shop/item.h": SHOP["include/shop/item.h"].replace('#include "', '#include <regex>\n#include "'),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))
    return folder


def tar_of(files, links=None):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(as_bytes(content))
            tar.addfile(member, io.BytesIO(as_bytes(content)))
        for path, target in (links or {}).items():
            member = tarfile.TarInfo(path)
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
    return packed.getvalue()


def source_of(given):
    """A dict of files, the content of one file, or a path."""
    if isinstance(given, dict):
        source = Source.from_bytes(b"")
        entries = (Entry(path, len(as_bytes(text)), lambda text=text: as_bytes(text)) for path, text in given.items())
        source.archive = Archive(entries, strip_enclosing=False)
        return source
    return Source.from_bytes(as_bytes(given)) if isinstance(given, str | bytes) else Source.from_path(given)


def read(given, **options):
    return KIND.read(source_of(given), Options(options))


def diff(base, head, **options):
    return KIND.diff(read(base, **options), read(head, **options), NO_OPTIONS)


def edges(model):
    return {(model.graph.paths[a], model.graph.paths[b]) for a, b in model.analysis.edges}


def info(model):
    return model.data(NO_OPTIONS)


def drawn(document, **options):
    return json.loads(document.export("json", Options(options)))


def view(document, name, **options):
    return json.loads(document.view(name, Options(options)))


def totals(model):
    return {total.name: total.value for total in model.summarise(NO_OPTIONS).totals}


def over_budget(base, head):
    return {total.name for total in check(base, head).totals if total.outcome == "regressed"}


def check(base, head):
    before, after = ([Observation(read(files).summarise(NO_OPTIONS))] for files in (base, head))
    return judge(after, before, KIND.budgets, diff(base, head).culprits)


def database(top, files, compiler="g++", flags="-I../include"):
    units = [path for path in files if path.endswith((".cpp", ".c"))]
    commands = [
        {"directory": f"{top}/build", "file": f"../{unit}", "command": f"{compiler} {flags} -c ../{unit} -o {place}.o"}
        for place, unit in enumerate(units)
    ]
    return {"build/compile_commands.json": json.dumps(commands)}
