"""Macro expansion, for conditions and computed includes."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from graphs.includes.scan.directives import COMMENT, STRING, run_of
from hearth import limits

NUMBER = r"\.?\d" + run_of("[eEpP][+-]", r"'\w", r"[\w.]")
SIGN = r"\#\#|&&|\|\||<<|>>|[<>=!]=|\.\.\.|."
TOKEN = re.compile(rf"(?:\s|{COMMENT})+|((?:u8|[uUL])?(?:{STRING}|'(?:[^'\\]|\\.)*'?)|{NUMBER}|[\w$]+|{SIGN})")
SPACE = " "
FEATURE_TESTS = frozenset({"__has_builtin", "__has_attribute", "__has_cpp_attribute", "__has_c_attribute"})
INCLUDE_TESTS = frozenset({"__has_include", "__has_include_next"})
OPERATORS = FEATURE_TESTS | INCLUDE_TESTS | {"defined"}
# A macro's definition is the text after its name; None, or no entry, means that it is undefined.
Definitions = dict[str, str | None]


class MalformedDirective(Exception):
    """The compiler would report an error here."""


class Painted(str):
    """A macro's name met inside its own expansion, which is never expanded afterwards."""


class EndOf(str):
    """Marks where the expansion of the named macro ends."""


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    variadic: bool
    body: tuple[str, ...]
    pastes: bool


def tokenise(text: str) -> list[str]:
    return [token or SPACE for token in TOKEN.findall(text)]


@lru_cache(maxsize=65536)
def parse_macro(definition: str) -> Macro:
    tokens = tokenise(definition)
    parameters, variadic = None, False
    if definition.startswith("(") and ")" in tokens:
        close = tokens.index(")")
        listed = "".join(tokens[1:close]).replace(SPACE, "")
        variadic = listed.endswith("...")
        parameters = tuple(name.removesuffix("...") or "__VA_ARGS__" for name in listed.split(",")) if listed else ()
        tokens = tokens[close + 1 :]
    tokens = _trimmed(tokens)
    binding = ("##",) if parameters is None else ("#", "##")
    body = [
        token
        for place, token in enumerate(tokens)
        if token != SPACE or not (tokens[place - 1] in binding or tokens[place + 1] == "##")
    ]
    return Macro(parameters, variadic, tuple(body), "##" in body)


class Expander:
    """Expands one directive. `read` gains each name that the result depends on."""

    def __init__(self, definitions: Definitions, read: list[str], answer: Callable[[str, str], int], room: int) -> None:
        self.definitions = definitions
        self.read = read
        self.answer = answer  # gives the value of __has_include(…) and its like
        self.room = room
        self.active: set[str] = set()

    def expand(self, tokens: list[str], *, in_condition: bool = False) -> list[str]:
        pending, result = tokens[::-1], []
        while pending:
            token = pending.pop()
            if type(token) is not str:
                if type(token) is EndOf:
                    self.active.discard(token)
                else:
                    result.append(token)
            elif not (token.isidentifier() or "$" in token):
                result.append(token)
            elif token in OPERATORS:
                result.append(str(self._operate(token, pending)) if in_condition else token)
            else:
                self.read.append(token)
                definition = self.definitions.get(token)
                if token in self.active:
                    result.append(Painted(token))
                elif definition is None or not self._replace(token, parse_macro(definition), pending):
                    result.append(token)
        return result

    def _replace(self, name: str, macro: Macro, pending: list[str]) -> bool:
        arguments: dict[str, list[str]] = {}
        if macro.parameters is not None:
            if not self._opens(pending):
                return False
            given = self._arguments(pending, len(macro.parameters) if macro.variadic else 0)
            given += [[]] if macro.variadic and len(given) == len(macro.parameters) - 1 else []
            if len(given) != len(macro.parameters) and (macro.parameters or given != [[]]):
                raise MalformedDirective(f"{name} takes {len(macro.parameters)} arguments, not {len(given)}")
            arguments = dict(zip(macro.parameters, given, strict=False))
        body = self._substituted(macro, macro.body, arguments) if arguments or macro.pastes else macro.body
        self._spend(len(body) + 1)
        self.active.add(name)
        pending.append(EndOf(name))
        pending.extend(reversed(body))
        return True

    def _substituted(self, macro: Macro, body: tuple[str, ...], arguments: dict[str, list[str]]) -> list[str]:
        rest = macro.parameters[-1] if macro.parameters and macro.variadic else None
        expanded: dict[str, list[str]] = {}
        result: list[str] = []
        place, pasting = 0, False
        self._spend(len(body) * (1 + body.count("__VA_OPT__")) // 4)
        while place < len(body):
            token = body[place]
            place += 1
            following = body[place] if place < len(body) else ""
            if token == "##" and result:
                pasting = True
                continue
            if token == "#" and following in arguments:
                piece = [self._stringified(arguments[following])]
                place += 1
            elif token == "__VA_OPT__" and rest:
                inner = list(body[place:][::-1])
                optional = self._arguments(inner, 1)[0] if self._opens(inner) else []
                place = len(body) - len(inner)
                is_wanted = _trimmed(self.expand(arguments[rest]))
                piece = self._substituted(macro, tuple(optional), arguments) if is_wanted else []
            elif token not in arguments:
                piece = [token]
            elif pasting and token == rest and result[-1] == ",":
                # GNU's `, ## __VA_ARGS__` drops the comma when there is nothing after it.
                piece, pasting = arguments[token], False
                result[-1] = "," if piece else ""
            elif pasting or following == "##":
                piece = arguments[token]
            else:
                if token not in expanded:
                    expanded[token] = self.expand(arguments[token])
                piece = expanded[token]
            self._spend(len(piece))
            # An empty string holds the place of an empty argument, so that `##` has something to paste.
            piece = piece or [""]
            if pasting:
                left = result.pop()
                piece = [left + piece[0] if left and piece[0] else left or piece[0], *piece[1:]]
                self._spend(len(piece[0]) // 8)
            result += piece
            pasting = False
        return [token for token in result if token]

    def _stringified(self, tokens: list[str]) -> str:
        text = "".join(token for place, token in enumerate(tokens) if token != SPACE or tokens[place - 1] != SPACE)
        self._spend(len(text) // 8)
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    def _next(self, pending: list[str]) -> str:
        """Takes the next token that is not a space, unexpanded."""
        while pending:
            token = pending.pop()
            if type(token) is EndOf:
                self.active.discard(token)
            elif token != SPACE:
                return token
        return ""

    def _opens(self, pending: list[str]) -> bool:
        is_spaced = pending[-1:] == [SPACE]
        token = self._next(pending)
        if token not in ("(", ""):
            pending += [token, SPACE] if is_spaced else [token]
        return token == "("

    def _arguments(self, pending: list[str], most: int) -> list[list[str]]:
        """Takes all up to the closing bracket. With `most`, the last argument keeps any further commas."""
        arguments: list[list[str]] = [[]]
        depth, before = 0, len(pending)
        while pending:
            token = pending.pop()
            if type(token) is EndOf:
                self.active.discard(token)
            elif token == ")" and not depth:
                self._spend(before - len(pending))
                return [_trimmed(argument) for argument in arguments]
            elif token == "," and not depth and len(arguments) != most:
                arguments.append([])
            else:
                depth += (token == "(") - (token == ")")
                arguments[-1].append(Painted(token) if token in self.active else token)
        raise MalformedDirective("a bracket is never closed")

    def _operate(self, operator: str, pending: list[str]) -> int:
        is_bracketed = self._opens(pending)
        if operator == "defined":
            name = str(self._next(pending))
            if not name or (is_bracketed and self._next(pending) != ")"):
                raise MalformedDirective("`defined` needs one name")
            self.read.append(name)
            return int(self.definitions.get(name) is not None)
        if not is_bracketed:
            raise MalformedDirective(f"{operator} needs brackets")
        operand = self._arguments(pending, 1)[0]
        return self.answer(operator, "".join(operand if operand[:1] == ["<"] else self.expand(operand)).strip())

    def _spend(self, tokens: int) -> None:
        self.room -= tokens
        if self.room < 0:
            raise limits.MACRO_TOKENS.exceeded()


def _trimmed(tokens: list[str]) -> list[str]:
    start, end = 0, len(tokens)
    while start < end and tokens[start] == SPACE:
        start += 1
    while start < end and tokens[end - 1] == SPACE:
        end -= 1
    return tokens[start:end]
