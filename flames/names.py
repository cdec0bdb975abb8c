"""A frame's name as people read it, and the function that it stands for from one run to the next."""

import re
from functools import lru_cache

from flames.model import Frame

LONGEST_PARSED = 4096  # past this a name is taken as it is, which bounds what the patterns and the demangler cost
# DTrace puts the module ahead of a symbol, and the linker a version or "@plt" after it.
MANGLED = re.compile(r"([^`\s]*`)?(_?_[ZR][\w$.]+|_?\$[sS][\w$.]+|\?[\w?@$<>]+)(@.*)?")
MANGLED_RUST = re.compile(r"_?_R[A-Z].*|_?_ZN.*17h[0-9a-f]{16}E")
RUST_ESCAPE = re.compile(r"\$(?:LT|GT|RF|BP|LP|RP|C|u[0-9a-f]{2})\$")
PLACED = tuple(
    map(
        re.compile,
        (
            # py-spy, viztracer, Gecko and Hermes
            r"(?P<name>.*?[^ ]) ?\((?P<file>[^()]+?):\d+(?::\d+)?\)(?:\[\d+\])?",
            r"(?P<name>.+) \((?P<file>[^()]+\.(?:pyx?|rb|js))\)",
            r"(?P<file>[^()]+)\(\d+\): (?P<name>.+)",  # PyTorch
            r"(?P<file>[^:]+\.py):(?P<name>[^:]+):\d+",  # Austin
            r"(?P<name>.*?)(?: -)? (?P<file>[^ ]+?):\d+(?::\d+)?",  # V8's perf map and rbspy
        ),
    )
)
V8_TIER = re.compile(r"^(?:LazyCompile|JS|Function|InterpretedFunction|Script|Eval):[*~^+]?'?")
GENERATED = re.compile(
    r"""::h[0-9a-f]{16}\b                                        # Rust's hash
      | (?:\ \(|\ \[clone\ )?(?:\.(?:llvm|isra|constprop|part|lto_priv|__uniq|cold)\.\d+|\.cold$|\.cold(?=\]))+[)\]]?
      | (?<=\$\$Lambda)(?:\$\d+)?(?:[/+._](?:0x[0-9a-f]+|\d+)\b)*  # the JVM's generated classes
      | (?<=\$Proxy)\d+ | (?<=MethodAccessor)\d+ | (?<=ConstructorAccessor)\d+ | (?<=CGLIB\$\$)[0-9a-f]+
      | (?:(?<=LambdaForm\$MH)|(?<=LambdaForm\$DMH))(?:[/+._](?:0x[0-9a-f]+|\d+)\b)+
      | \+0x[0-9a-f]+$ | \ at\ 0x[0-9a-f]+                       # addresses
      | (?<=^\[perf)-\d+(?=\.map\])                              # the process id in a JIT's map
      | (?<=.)'\d+$                                              # callgrind's recursion
      | (?<=[\w>])(?<!:):\d+$                                    # a line number
      | (?<=^thread)\ \((?:0x[0-9A-Fa-f]+|\d+)\) | (?<=^process)\ \d+(?=:)  # py-spy's thread and process ids
    """,
    re.VERBOSE,
)
ADDRESS = re.compile(r"(?:([^`\s]+)`)?0x[0-9a-fA-F]+")
# Every case above holds one of these. Most names hold none, and this tells so at a fraction of the cost.
# Each choice starts with a plain character, which lets the search skip ahead.
MAY_VARY = re.compile(
    r"\.(?:[\d$]|cold|map|(?:pyx?|rb|js)\))|:(?:[\d$]|:h)|\$(?:[\d$]|Proxy)|'[\d$]|\([\d$]|0x|Accessor\d| (?<=[ds] )\d"
)
MAY_START_VARYING = re.compile(rf"_?_(?:R|ZN)|{V8_TIER.pattern}")


def display_name(name: str) -> str:
    """Demangled, if it is a C++, Rust or Swift symbol."""
    if len(name) > LONGEST_PARSED:
        return name
    if found := MANGLED.fullmatch(name):
        from multi_demangle import demangle_symbol

        return f"{found[1] or ''}{demangle_symbol(found[2])}{found[3] or ''}"
    if RUST_ESCAPE.search(name):
        from multi_demangle import normalize_symbol

        # Old versions of perf split a Rust path but leave its escapes.
        return re.sub(r"(?<!\w)_(?=[<{])", "", normalize_symbol(name))
    return name


def function_of(frame: Frame) -> tuple[str, str]:
    """The name and file, with no line number, address or generated suffix."""
    return _function_of(frame.name, frame.file, frame.module)


# One job asks for each name several times: for its summary, its report and each view.
@lru_cache(maxsize=1 << 17)
def _function_of(name: str, file: str, module: str) -> tuple[str, str]:
    if len(name) > LONGEST_PARSED or not (MAY_VARY.search(name) or MAY_START_VARYING.match(name)):
        return name, file
    if address := ADDRESS.fullmatch(name):
        return unknown_in(address[1] or module), file
    if name[-1] == ")" or ":" in name.replace("::", ""):
        name = V8_TIER.sub("", name)
        if found := next(filter(None, (pattern.fullmatch(name) for pattern in PLACED)), None):
            name, file = found["name"] or "(anonymous)", file or found["file"]
    name = GENERATED.sub("", name) or name
    # A mangled Rust name holds its hashes inside.
    return (display_name(name) if MANGLED_RUST.fullmatch(name) else name), file


def unknown_in(module: str) -> str:
    """The name for code that has no symbol."""
    return f"[{module.rpartition('/')[2].strip('[]') or 'unknown'}]"
