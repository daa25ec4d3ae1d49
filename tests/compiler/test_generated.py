"""Random rules must give Python's result, or Python's kind of error."""

import ast
import os
import random

import pytest
from compiler.strict import compiled_outcome, game_of, python_outcome

from tickboard.core.usercode import import_file

SEEDS = range(int(os.environ.get("GENERATED_SEEDS", 3)))
EDGES = [0, 1, -1, 2, 3, -3, 7, 63, 64, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), 1 - 2**63]
SMALL = [-5, -2, -1, 0, 1, 2, 3, 6]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, *forms):
        """A form with its gaps filled: ints, indexes, lists, conditions and what may be None."""
        form = self.rng.choice(forms)
        gaps = {"N": self.number, "I": self.index, "L": self.items, "C": self.test, "M": self.maybe}
        self.depth += 1
        text = "".join(gaps[letter]() if letter in gaps else letter for letter in form)
        self.depth -= 1
        return text.replace("none", "None")

    def number(self):
        if self.depth > 3 or self.rng.random() < 0.3:
            return self.rng.choice(["a", "b", "n", "n", f"({self.rng.choice(EDGES + SMALL)})"])
        operators = [f"(N {symbol} N)" for symbol in ("+", "-", "*", "//", "%", "&", "|", "^")]
        others = ["(N << (N % 70 - 1))", "(N >> N)", "(-N)", "(~N)", "abs(N)", "(N ** (N % 4))"]
        lists = ["L[I]", "len(L)", "min(L)", "max(N, N)", "sum(L)", "L.index(N)", "L.count(N)"]
        rest = ["(N if C else N)", "(M or N)", "(m + 1)", "int(N / N)", "(C + 0)", "xs.pop(I)"]
        return self.pick(*operators, *others, *lists, *rest)

    def index(self):
        return self.pick("(N % 7 - 3)", "(N % 3)", "0", "(-1)", "b")

    def items(self):
        if self.depth > 3 or self.rng.random() < 0.6:
            return self.rng.choice(["xs", "ys", "rows[0]", "rows[-1]"])
        return self.pick(
            *("L[I:I]", "L[::I]", "L[I:]", "[N, N]", "(L + L)", "(L * (N % 3))", "sorted(L)"),
            *("[k + N for k in L if k > N]", "(L if C else L)", "rows[I]"),
        )

    def test(self):
        if self.depth > 3:
            return "(a < b)"
        comparisons = [f"(N {symbol} N)" for symbol in ("<", "==", ">=", "!=")]
        others = ["(N in L)", "(M is none)", "(L == L)", "(L < L)", "(xs is L)", "(not L)"]
        return self.pick(*comparisons, *others, "(C and C)", "(C or C)", "(N < N / 3)", "(M == N)")

    def maybe(self):
        return self.pick("m", "m", "(N if C else none)")

    def block(self, indent, count):
        lines = []
        for _ in range(count):
            self.depth = 0
            if indent < 3 and self.rng.random() < 0.25:
                header = self.pick("if C:", "if C:", "for n in L[:4]:", "for _ in range(N % 3):")
                lines += [header, *("    " + line for line in self.block(indent + 1, 2))]
                continue
            lines.append(
                self.pick(
                    *(
                        "n = N",
                        "a += N",
                        "m = M",
                        "xs = L",
                        "ys = L",
                        "xs, ys = ys, xs",
                        "L[I] = N",
                    ),
                    *("L.append(N)", "ys.insert(I, N)", "xs += L", "rows.append(L)", "rows[I] = L"),
                    *("ys[I:I] = L", "L.reverse()", "L.sort()", "b = N"),
                    *["return n, m, L, rows"] * (indent > 0),
                )
            )
        return lines

    def function(self, name):
        opening = ["n, m, xs = 1, None, [a, 2, b]", "ys, rows = xs, [xs, [5, 1, 4]]"]
        body = [*opening, *self.block(0, 4), "return n, m, [a, b, *xs, *ys], rows"]
        return "\n".join([f"def {name}(a, b):", *("    " + line for line in body)])

    def formula(self, name):
        symbols = ["+", "-", "*", "//", "%", "/", "<<", ">>", "&", "^", "<"]
        left, right = self.rng.choice([("a", "b"), ("a", self.rng.choice(EDGES)), ("a * 1.0", "b")])
        symbol = self.rng.choice(symbols[:6] + symbols[-1:] if "." in left else symbols)
        right = f"{right} % 70 - 2" if symbol == "<<" else right
        return f"def {name}(a, b):\n    return ({left}) {symbol} ({right})"


class Watcher(ast.NodeTransformer):
    """Has every result noted, so that the test knows where 64 bits would not do."""

    def generic_visit(self, node):
        node = super().generic_visit(node)
        if not isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return node
        return ast.Call(ast.Name("note", ast.Load()), [node], [])


def watched(source, large):
    def note(value):
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            large.append(value)
        return value

    def total(items):
        return [0, *(note(sum(items[: at + 1])) for at in range(len(items)))][-1]

    tree = ast.parse(source.replace("a += ", "a = a + "))
    scope = {"note": note, "sum": total}
    exec(compile(ast.fix_missing_locations(Watcher().visit(tree)), "", "exec"), scope)
    return scope


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["function", "formula"])
def test_generated_rules(kind, seed, tmp_path):
    writer, large, results = Writer(seed), [], 0
    names = [f"rule{n}" for n in range(8 if kind == "function" else 40)]
    sources = [getattr(writer, kind)(name) for name in names]
    (tmp_path / f"{kind}{seed}.py").write_text(source := "\n\n".join(sources))
    module, twins = import_file(tmp_path / f"{kind}{seed}.py"), watched(source, large)
    game = game_of([getattr(module, name) for name in names])
    for which, name in enumerate(names):
        for _ in range(120):
            a, b = (writer.rng.choice(writer.rng.choice([EDGES, SMALL])) for _ in range(2))
            large.clear()
            expected, found = python_outcome(twins[name], a, b), compiled_outcome(game, which, a, b)
            assert found == expected or (large and found is OverflowError), (a, b, sources[which])
            results += isinstance(found, str)
    assert results > 100
