"""The expression language. It is read by recursive descent, and nothing in it is evaluated.

sum      = product {"+" product}
product  = factor {"*" factor}
factor   = "(" sum ")" | name ["(" [argument {"," argument}] ")"]
argument = column | name "=" (number | "[" number {"," number} "]")
column   = name | text in quotes, in which a doubled quote stands for one
"""

import re
from typing import NamedTuple

from gpengine.errors import InputError
from gpengine.kernels.base import NAME, REGISTRY, Expression, Product, Sum, invalid_kernel

LONGEST = 2_000
DEEPEST = 8
MOST_TERMS = 16

TOKEN = re.compile(
    r"(?P<number>-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{NAME.pattern})"
    r"""|(?P<quoted>"(?:[^"]|"")*"|'(?:[^']|'')*')"""
    r"|(?P<symbol>\S)"
)


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str) -> Expression:
    if len(text) > LONGEST:
        raise invalid_kernel(f"A kernel expression may have at most {LONGEST:,} characters.")
    reader = _Reader(text)
    expression = reader.sum(depth=0)
    reader.expect("end", "'+', '*' or the end")
    if sum(1 for _ in expression.terms()) > MOST_TERMS:
        raise invalid_kernel(f"A kernel expression may have at most {MOST_TERMS} terms.")
    return expression


class _Reader:
    def __init__(self, text: str) -> None:
        found = [Token(m.lastgroup or "", m.group(), m.start()) for m in TOKEN.finditer(text)]
        self.ahead = [Token("end", "", len(text)), *reversed(found)]

    def sum(self, depth: int) -> Expression:
        if depth > DEEPEST:
            raise invalid_kernel(f"Brackets in a kernel may be nested at most {DEEPEST} deep.")
        parts = [self.product(depth)]
        while self.accept("+"):
            parts.append(self.product(depth))
        return Sum.of(*parts)

    def product(self, depth: int) -> Expression:
        parts = [self.factor(depth)]
        while self.accept("*"):
            parts.append(self.factor(depth))
        return Product.of(*parts)

    def factor(self, depth: int) -> Expression:
        if self.accept("("):
            inner = self.sum(depth + 1)
            self.close(")")
            return inner
        name = self.expect("name", "the name of a kernel").lower()
        if name not in REGISTRY:
            known = ", ".join(sorted(REGISTRY))
            raise invalid_kernel(f"Unknown kernel {name[:40]!r}. Known kernels: {known}.")
        columns: list[str] = []
        fixed: dict[str, list[float]] = {}
        if self.accept("(") and not self.accept(")"):
            self.argument(columns, fixed)
            while self.accept(","):
                self.argument(columns, fixed)
            self.close(")")
        return REGISTRY[name](*columns, **fixed)

    def argument(self, columns: list[str], fixed: dict[str, list[float]]) -> None:
        if self.ahead[-1].kind == "quoted":
            text = self.ahead.pop().text
            columns.append(text[1:-1].replace(text[0] * 2, text[0]))
            return
        name = self.expect("name", "a column (in quotes, unless it is one word) or name=value")
        if not self.accept("="):
            columns.append(name)
        elif name in fixed:
            raise invalid_kernel(f"{name[:40]!r} is given twice in one term of the kernel.")
        else:
            fixed[name] = self.numbers()

    def numbers(self) -> list[float]:
        listed = self.accept("[")
        numbers = [float(self.expect("number", "a number"))]
        while listed and self.accept(","):
            numbers.append(float(self.expect("number", "a number")))
        if listed:
            self.close("]")
        return numbers

    def accept(self, symbol: str) -> bool:
        found = self.ahead[-1].text == symbol
        if found:
            self.ahead.pop()
        return found

    def close(self, bracket: str) -> None:
        if not self.accept(bracket):
            raise self.unexpected(f"{bracket!r} (a column with spaces or symbols needs quotes)")

    def expect(self, kind: str, wanted: str) -> str:
        if self.ahead[-1].kind != kind:
            raise self.unexpected(wanted)
        return self.ahead.pop().text

    def unexpected(self, wanted: str) -> InputError:
        token = self.ahead[-1]
        found = repr(token.text[:40]) if token.text else "the end"
        return invalid_kernel(
            f"At character {token.position + 1} of the kernel, expected {wanted}, not {found}."
        )
