"""Draws expressions about particles that are also Python.

Python's `and`, `or` and `not` cannot be taught about missing values, so only what is never missing stands inside them.
"""

import itertools

REALS = ["pt", "eta", "phi", "mass", "px", "pz", "energy"]


class Expressions:
    def __init__(self, random):
        self.random = random
        self.names = (f"v{number}" for number in itertools.count())

    def one_of(self, depth, leaves, others):
        return self.random.choice(leaves if depth <= 0 else leaves + others * 2)()

    def collection(self, scope, depth):
        def inner():
            return self.collection(scope, depth - 1)

        def filtered():
            name = next(self.names)
            return f"[{name} for {name} in {inner()} if {self.flag([*scope, name], depth - 1)}]"

        def ordered():
            name = next(self.names)
            key = self.random.choice([self.key([*scope, name], depth - 1), f"({name}.n, -{name}.pt)"])
            return f"sorted({inner()}, key=lambda {name}: {key}, reverse={self.random.choice([True, False])})"

        def sliced():
            start, stop = (self.random.choice(["", "", 0, 1, 2, 5, -1, -2, "(k)"]) for _ in range(2))
            return f"{inner()}[{start}:{stop}{self.random.choice(['', '', ':2', ': -1', ': -2'])}]"

        def replaced():
            name = next(self.names)
            change = self.random.choice(["mass=2.5", f"pt={name}.pt * 1.25", f"n={name}.n + k"])
            return f"[replace({name}, {change}) for {name} in {inner()}]"

        def from_loops():
            loops, own = self.loops(scope, depth - 1)
            return f"[{self.random.choice(own)} {loops}][:4]"

        return self.one_of(
            depth,
            [lambda: self.random.choice(["Muon", "Jet", "Electron"])],
            [
                filtered,
                filtered,
                ordered,
                sliced,
                replaced,
                from_loops,
                lambda: f"[*{inner()}, *{self.collection(scope, 0)}]",
                lambda: f"({inner()} if {self.flag(scope, depth - 1)} else {inner()})",
            ],
        )

    def loops(self, scope, depth):
        """Returns the clauses of a comprehension, and the particles that they name."""
        a, b, c = (next(self.names) for _ in range(3))
        first, second = self.collection(scope, depth - 1), self.collection(scope, 0)
        text, own = self.random.choice(
            [
                (f"for {a} in {first}", [a]),
                (f"for {a} in {first}", [a]),
                (f"for {a}, {b} in combinations({first}, 2)", [a, b]),
                (f"for {a}, {b}, {c} in combinations({second}, 3)", [a, b, c]),
                (f"for {a}, {b} in permutations({second}, 2)", [a, b]),
                (f"for {a}, {b} in product({first}, {second})", [a, b]),
                (f"for {a}, {b} in zip({first}, {second})", [a, b]),
                (f"for {b}, {a} in enumerate({first}) if {b} != k", [a]),
                (f"for {a} in {second} if {a}.n > 0 for {b} in {self.collection([*scope, a], depth - 1)}", [a, b]),
            ]
        )
        if self.random.random() < 0.5:
            test = (
                self.flag(scope + own, depth - 1) if self.random.random() < 0.8 else self.uncertain_flag(scope + own, 1)
            )
            text += f" if {test}"
        return text, own

    def integer(self, scope, depth):
        def over_loops(function, element):
            loops, own = self.loops(scope, depth - 1)
            return f"{function}({element(scope + own, depth - 2)} {loops})"

        return self.one_of(
            depth,
            [lambda: "k", lambda: str(self.random.randrange(4))]
            + [lambda name=name: f"{name}.n" for name in scope[-2:] * 2],
            [
                lambda: (
                    f"({self.integer(scope, depth - 1)} {self.random.choice('+-*')} {self.integer(scope, depth - 1)})"
                ),
                lambda: f"len({self.collection(scope, depth - 1)})",
                lambda: over_loops("sum", self.random.choice([self.integer, self.flag])),
                lambda: over_loops("prod", lambda own, _: f"(1 if {self.flag(own, 0)} else -1)"),
            ],
        )

    def key(self, scope, depth):
        """A number whose ties are ties in any rounding."""
        own, other = scope[-1], self.random.choice(scope)
        return self.random.choice(
            [f"{own}.pt", f"abs({own}.eta)", f"{own}.deltaR({other})", f"{own}.n + {self.integer(scope, depth)}"]
        )

    def real(self, scope, depth):
        def of_pair():
            a, b = self.random.choice(scope), scope[-1]
            return self.random.choice([f"({a} + {b}).mass", f"({a} + {b}).pt", f"{a}.deltaR({b})", f"({a} + {b}).mt"])

        def summed():
            loops, own = self.loops(scope, depth - 1)
            return f"sum({self.random.choice([self.real, self.uncertain_real])(scope + own, depth - 2)} {loops})"

        def extreme():
            loops, own = self.loops(scope, depth - 1)
            return f"{self.random.choice(['min', 'max'])}(({self.real(scope + own, depth - 2)} {loops}), default=-1.5)"

        members = [lambda: f"{self.random.choice(scope[-3:])}.{self.random.choice(REALS)}", of_pair] if scope else []
        return self.one_of(
            depth,
            [lambda: "MET.pt", *members * 3],
            [
                lambda: f"({self.real(scope, depth - 1)} {self.random.choice('+-')} {self.real(scope, depth - 1)})",
                lambda: f"abs({self.real(scope, depth - 1)} * 0.5)",
                lambda: (
                    f"({self.real(scope, depth - 1)} if {self.flag(scope, depth - 1)} else {self.integer(scope, 0)})"
                ),
                lambda: f"sum({self.collection(scope, depth - 1)}).{self.random.choice(['pt', 'energy', 'pz'])}",
                summed,
                extreme,
            ],
        )

    def flag(self, scope, depth):
        def quantified():
            loops, own = self.loops(scope, depth - 1)
            element = self.random.choice([self.flag, self.flag, self.uncertain_flag])(scope + own, depth - 2)
            return f"{self.random.choice(['any', 'all'])}({element} {loops})"

        def identity():
            a, b = scope[-1], self.random.choice(scope)
            inside = self.collection(scope, depth - 1)
            return self.random.choice([f"({a} is not {b})", f"({a} in {inside})", f"({a} not in {inside})"])

        def inner():
            return self.flag(scope, depth - 1)

        limit = self.random.choice([0.3, 1.1, 20.1, 45.1])
        relation = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return self.one_of(
            depth,
            [
                lambda: f"({self.real(scope, depth - 1)} {self.random.choice('<>')} {limit})",
                lambda: f"({self.integer(scope, depth - 1)} {relation} {self.integer(scope, 0)})",
            ],
            [
                lambda: f"({inner()} and {inner()})",
                lambda: f"({inner()} or {inner()})",
                lambda: f"(not {inner()})",
                quantified,
            ]
            + ([identity] if scope else []),
        )

    def uncertain_particle(self, scope, depth):
        name = next(self.names)
        function = self.random.choice(["min", "max"])
        choices = [
            lambda: f"{self.collection(scope, depth - 1)}[{self.random.choice(['0', '1', '2', 'k - 1'])}]",
            lambda: (
                f"{function}({self.collection(scope, depth - 1)}, key=lambda {name}: {self.key([*scope, name], 0)})"
            ),
            lambda: f"{self.best_tuple(scope, depth)}[{self.random.randrange(2)}]",
        ]
        links = [lambda: f"Jet[{scope[-1]}.n - 1]"] if scope else []
        return self.random.choice(choices + links)()

    def best_tuple(self, scope, depth):
        loops, own = self.loops(scope, depth - 1)
        key = self.random.choice(["t[0].n - t[1].n", "t[0].deltaR(t[1])", "abs((t[0] + t[1]).pt - 40)"])
        return f"{self.random.choice(['min', 'max'])}((({own[0]}, {own[-1]}) {loops}), key=lambda t: {key})"

    def uncertain_real(self, scope, depth):
        def particle():
            return self.uncertain_particle(scope, depth)

        return self.random.choice(
            [
                lambda: f"{particle()}.{self.random.choice([*REALS, 'n'])}",
                lambda: f"({particle()} + {particle()}).mass",
                lambda: f"replace({particle()}, mass=0.5).mass",
                lambda: f"sum({self.best_tuple(scope, depth)}).pt",
            ]
        )()

    def uncertain_flag(self, scope, depth):
        return f"({self.uncertain_real(scope, depth)} > 1.1)"

    def array(self, depth):
        loops, own = self.loops([], depth)
        return (
            f"[{self.random.choice([self.real, self.integer, self.flag, self.uncertain_real])(own, depth - 2)} {loops}]"
        )

    def cut(self, depth):
        return self.random.choice([self.flag, self.flag, self.uncertain_flag])([], depth)

    def value(self, depth):
        if self.random.random() < 0.3:
            return self.array(depth)
        return self.random.choice([self.real, self.integer, self.flag, self.uncertain_real])([], depth)
