"""Runs the directives of one unit after another, and notes each include line that is reached."""

import posixpath
from collections import Counter
from operator import eq
from typing import NamedTuple

from graphs.includes.graph import UNKNOWN_LINE, Origin
from graphs.includes.scan.arithmetic import is_true
from graphs.includes.scan.directives import Step, is_header_name, steps_of
from graphs.includes.scan.macros import INCLUDE_TESTS, Definitions, Expander, MalformedDirective, tokenise
from graphs.includes.scan.plan import Settings
from graphs.includes.scan.search import Found, Search
from graphs.includes.scan.sites import Sites
from graphs.includes.scan.toolchain import toolchain
from hearth import limits
from hearth.errors import LimitExceeded

DEEPEST = 200  # as in g++
PASSES_KEPT = 12
STEPS_PER_ENTRY = 50
LOOP = f"is in an include loop with no guard, which was cut {DEEPEST} files deep"
TOO_DEEP = f"is more than {DEEPEST} includes deep, which g++ refuses, and was not followed"
# Other state lives among the macros, under names that no macro can have, so that a Pass covers it too.
ONCE, PUSHED, LIBRARY_LOADED = "once ", "pushed ", "library loaded"
# What one condition came to: by the names that it read, then by their definitions.
Verdicts = dict[tuple[str, ...], dict[tuple[str | None, ...], bool]]


class Program(NamedTuple):
    steps: list[Step]
    guard: str  # while this is defined, the file does nothing


class Pass(NamedTuple):
    """One trip through a file and all that it includes. It holds again while `names` have the same `values`."""

    names: tuple[str, ...]
    values: tuple[str | None, ...]
    changes: Definitions
    sites: tuple[int, ...]


class Preprocessor:
    """What units share: parsed files, resolved includes, and passes that spare most of the work of later units."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self.programs: dict[str, Program] = {}
        self.resolved: dict[Search, dict[tuple[Found, int, str], tuple[int, Found | None]]] = {}
        self.passes: dict[tuple[Search, str], dict[Found, list[Pass]]] = {}
        self.verdicts: dict[str, dict[str, Verdicts]] = {}  # by standard, then by condition
        self.tokens: dict[str, list[str]] = {}

    def sites_of_unit(self, root: str, settings: Settings) -> list[int]:
        unit = _Unit(self, settings)
        file = Found.root(root)
        for name in settings.forced:
            is_inside = name in self.sites.upload.sizes
            target = posixpath.relpath(f"/{name}", f"/{file.folder}") if is_inside else name
            unit.include(file, "include", f'"{target}"', UNKNOWN_LINE)
        unit.enter(file)
        return unit.reached

    def program(self, path: str) -> Program:
        if path not in self.programs:
            steps = steps_of(self.sites.upload.text(path))
            is_guarded = steps and steps[0][0] == "ifndef" and steps[0][4] == len(steps)
            self.programs[path] = Program(steps, steps[0][1] if is_guarded else "")
        return self.programs[path]


class _Unit:
    def __init__(self, shared: Preprocessor, settings: Settings) -> None:
        self.shared = shared
        self.sites = shared.sites
        self.search = settings.search
        self.standard = toolchain().standard(settings.standard)
        self.resolved = shared.resolved.setdefault(self.search, {})
        self.passes = shared.passes.setdefault((self.search, self.standard), {})
        self.verdicts = shared.verdicts.setdefault(self.standard, {})
        self.definitions = toolchain().predefined(settings.standard, settings.switches) | dict(settings.definitions)
        self.stack: list[str] = []
        self.looping: set[str] = set()
        self.is_repeatable = True
        self.depends_on_place = False  # of the condition in hand: the same text may differ in another file
        self.steps_left = limits.UNIT_STEPS.value
        self.most_tokens = limits.MACRO_TOKENS.value
        # These only grow, so a file's own part of each is a slice.
        self.read: list[str] = []
        self.written: list[str] = []
        self.overwritten: list[str | None] = []
        self.reached: list[int] = []

    def enter(self, file: Found) -> None:
        get = self.definitions.get
        steps, guard = self.shared.program(file.path)
        if guard and get(guard) is not None:
            self.read.append(guard)
            return
        once = ONCE + file.path
        self.read.append(once)
        if get(once):
            return
        passes = self.passes.get(file)
        for earlier in passes or ():
            if all(map(eq, map(get, earlier.names), earlier.values)):
                self._spend(1 + (len(earlier.names) + len(earlier.changes) + len(earlier.sites)) // 10, file)
                self._repeat(earlier)
                return
        starts = len(self.read), len(self.written), len(self.reached)
        self._spend(len(steps) + STEPS_PER_ENTRY, file)
        self.stack.append(file.path)
        self._run(file, steps)
        self.stack.pop()
        # Most files of a lone unit are entered once, so keeping their first pass would be wasted.
        if passes is None:
            self.passes[file] = []
        elif self.is_repeatable:
            self._spend((len(self.read) - starts[0]) // 20, file)
            passes[:] = [self._pass_since(*starts), *passes[: PASSES_KEPT - 1]]

    def include(self, file: Found, word: str, target: str, line: int) -> None:
        key = file, line, target
        if key not in self.resolved:
            self.resolved[key] = self.sites.follow(self.search, file, word, target, line)
        site, found = self.resolved[key]
        self.reached.append(site)
        if found is None:
            self._stand_in_for_library(site)
        elif len(self.stack) >= DEEPEST:
            self.looping.update(path for path, count in Counter(self.stack).items() if count > 1)
            self.sites.complain(LOOP if self.looping else TOO_DEEP, file.path, line)
            self.is_repeatable = False
        elif found.path not in self.looping:
            self.enter(found)
            if word == "import":
                self._define(ONCE + found.path, "1")

    def _run(self, file: Found, steps: list[Step]) -> None:
        definitions, read, written, overwritten = self.definitions, self.read, self.written, self.overwritten
        place, end = 0, len(steps)
        while place < end:
            action, subject, text, line, onward = steps[place]
            place += 1
            if action == "define" or action == "undef":
                written.append(subject)
                overwritten.append(definitions.get(subject))
                definitions[subject] = text if action == "define" else None
            elif action == "include":
                target = subject if is_header_name(subject) else self._computed(subject, file, line)
                self.include(file, text, target, line)
            elif action == "ifdef" or action == "ifndef":
                read.append(subject)
                if (definitions.get(subject) is None) == (action == "ifdef"):
                    place = onward
            elif action == "jump" or (action == "if" and not self._holds(subject + text, file, line)):
                place = onward
            elif action == "once":
                self._define(ONCE + file.path, "1")
            elif action != "if":
                self._push_or_pop(action, subject)

    def _define(self, name: str, definition: str | None) -> None:
        self.written.append(name)
        self.overwritten.append(self.definitions.get(name))
        self.definitions[name] = definition

    def _push_or_pop(self, action: str, name: str) -> None:
        depth_key = PUSHED + name
        depth = int(self.definitions.get(depth_key) or 0)
        if action == "push_macro":
            self.read += [depth_key, name]
            self._define(f"{depth_key} {depth}", self.definitions.get(name))
            self._define(depth_key, str(depth + 1))
            return
        self.read += [depth_key, f"{depth_key} {depth - 1}"]
        if depth:
            self._define(name, self.definitions.get(f"{depth_key} {depth - 1}"))
            self._define(depth_key, str(depth - 1) if depth > 1 else None)

    def _stand_in_for_library(self, site: int) -> None:
        """A system header that the upload lacks would have defined INT_MAX, __GLIBC__ and their like."""
        builder = self.sites.builder
        if builder.origins[builder.sites[site][2]] == Origin.SYSTEM and not self.sites.upload.system_folders:
            self.read.append(LIBRARY_LOADED)
            if not self.definitions.get(LIBRARY_LOADED):
                for name, definition in {**toolchain().library_macros[self.standard], LIBRARY_LOADED: "1"}.items():
                    self._define(name, definition)

    def _holds(self, condition: str, file: Found, line: int) -> bool:
        get = self.definitions.get
        known = self.verdicts.setdefault(condition, {})
        for names, verdicts in known.items():
            if (verdict := verdicts.get(tuple(map(get, names)))) is not None:
                self.read += names
                self.steps_left -= len(names) // 10
                return verdict
        first_read, self.depends_on_place = len(self.read), False
        try:
            verdict = is_true(tuple(self._expanded(condition, file, line, in_condition=True)), "+" in self.standard)
        except (MalformedDirective, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            self.sites.complain(f"has a condition that was taken as false, because {cause}", file.path, line)
            return False
        names = tuple(dict.fromkeys(self.read[first_read:]))
        self.read[first_read:] = names
        if not self.depends_on_place:
            if names not in known and len(known) == PASSES_KEPT:
                del known[next(iter(known))]
            known.setdefault(names, {})[tuple(map(get, names))] = verdict
        return verdict

    def _computed(self, text: str, file: Found, line: int) -> str:
        """The header name that the macros give or, failing that, the first macro's own name."""
        try:
            target = "".join(self._expanded(text, file, line, in_condition=False)).strip()
        except (MalformedDirective, RecursionError):
            target = ""
        target = target[: target.find(">" if target.startswith("<") else '"', 1) + 1]
        return target if is_header_name(target) else next(filter(str.isidentifier, tokenise(text)), "(no name)")

    def _expanded(self, text: str, file: Found, line: int, *, in_condition: bool) -> list[str]:
        tokens = self.shared.tokens.get(text) or self.shared.tokens.setdefault(text, tokenise(text))
        if "__FILE__" in text or "__LINE__" in text or "__INCLUDE_LEVEL__" in text:
            self.depends_on_place = True
            self.is_repeatable &= "__INCLUDE_LEVEL__" not in text
            name, level = posixpath.basename(file.path), len(self.stack) - 1
            values = {"__FILE__": f'"{name}"', "__LINE__": str(line), "__INCLUDE_LEVEL__": str(level)}
            tokens = tokens if "defined" in text else [values.get(token, token) for token in tokens]

        def answer(test: str, operand: str) -> int:
            if test not in INCLUDE_TESTS:
                return toolchain().feature(test, operand)
            if not is_header_name(operand):
                raise MalformedDirective(f"{test} needs a file's name")
            self.depends_on_place = True
            found = self.search.find(operand, file, is_next=test.endswith("next"))
            return int(found is not None or toolchain().provides(operand[1:-1]))

        expander = Expander(self.definitions, self.read, answer, self.most_tokens)
        try:
            result = expander.expand(tokens, in_condition=in_condition)
        except LimitExceeded as error:
            raise LimitExceeded(f"{file.path}:{line}: a macro keeps growing. {error}") from error
        self._spend((self.most_tokens - expander.room + len(tokens)) // 4 + 2 * len(result), file)
        return result

    def _pass_since(self, first_read: int, first_written: int, first_reached: int) -> Pass:
        get = self.definitions.get
        names = tuple(dict.fromkeys(self.read[first_read:]))
        written = self.written[first_written:]
        at_entry = dict(zip(reversed(written), reversed(self.overwritten[first_written:]), strict=True))
        return Pass(
            names,
            tuple(map(at_entry.get, names, map(get, names))),
            dict(zip(at_entry, map(get, at_entry), strict=True)),
            tuple(set(self.reached[first_reached:])),
        )

    def _repeat(self, earlier: Pass) -> None:
        self.read += earlier.names
        self.written += earlier.changes
        self.overwritten += map(self.definitions.get, earlier.changes)
        self.definitions.update(earlier.changes)
        self.reached += earlier.sites

    def _spend(self, steps: int, file: Found) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise LimitExceeded(f"{file.path}: its includes or macros keep repeating. {limits.UNIT_STEPS.exceeded()}")
