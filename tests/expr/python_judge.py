"""Lets CPython evaluate the text of an expression, over plain objects."""

import ast
import itertools
import math
import operator


class Missing:
    """What min, max and an index give when they find nothing. All that is done with it gives it again."""

    def itself(self, *_):
        return self

    __getattr__ = __getitem__ = __call__ = __abs__ = __neg__ = itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = itself
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = itself

    def __bool__(self):
        return False


MISSING = Missing()


class Vector:
    def __init__(self, px, py, pz, energy):
        vars(self).update(px=px, py=py, pz=pz, energy=energy, p=math.hypot(px, py, pz))
        squared = energy**2 - self.p**2
        self.mass = math.copysign(math.sqrt(abs(squared)), squared)
        self.pt, self.phi = math.hypot(px, py), math.atan2(py, px)
        self.eta = math.asinh(pz / self.pt) if pz else 0.0
        self.mt = math.sqrt(abs(energy**2 - pz**2))

    def __add__(self, other):
        if other is MISSING:
            return other
        return Vector(self.px + other.px, self.py + other.py, self.pz + other.pz, self.energy + other.energy)

    def deltaphi(self, other):
        return other if other is MISSING else math.remainder(self.phi - other.phi, 2 * math.pi)

    def deltaR(self, other):  # noqa: N802
        return other if other is MISSING else math.hypot(self.eta - other.eta, self.deltaphi(other))


class Particle(Vector):
    """Two are equal if they are the same stored object."""

    def __init__(self, identity, **members):
        pt, phi = members["pt"], members["phi"]
        pz = pt * math.sinh(members["eta"])
        super().__init__(pt * math.cos(phi), pt * math.sin(phi), pz, math.hypot(pt, pz, members["mass"]))
        vars(self).update(members, identity=identity, members=members)

    def __eq__(self, other):
        return self.identity == other.identity

    __hash__ = None


def replace(particle, **members):
    return particle if particle is MISSING else Particle(particle.identity, **particle.members | members)


def present(values):
    return [value for value in values if value is not MISSING]


def reduction(function):
    return lambda values: values if values is MISSING else function(present(values))


def extreme(function):
    def find(values, key=lambda value: value, default=MISSING):
        if values is MISSING:
            return values
        return function([value for value in values if key(value) is not MISSING], key=key, default=default)

    return find


def total(values, of_vectors):
    if values is MISSING:
        return values
    return sum(present(values), Vector(0.0, 0.0, 0.0, 0.0) if of_vectors else 0)


def at(values, position):
    if values is MISSING or position is MISSING:
        return MISSING
    values = list(values)
    return values[position] if isinstance(position, slice) or 0 <= position < len(values) else MISSING


NAMES = {
    "any": reduction(any),
    "all": reduction(all),
    "len": reduction(len),
    "prod": reduction(math.prod),
    "min": extreme(min),
    "max": extreme(max),
    "sum": lambda values: total(values, False),
    "sum_of_vectors": lambda values: total(values, True),
    "combinations": itertools.combinations,
    "permutations": itertools.permutations,
    "product": itertools.product,
    "replace": replace,
    "at": at,
    "same": operator.eq,
}


class Adapter(ast.NodeTransformer):
    """Changes the three things that Python's own objects cannot be told to do."""

    def visit_Subscript(self, node):
        """An index that finds nothing is missing."""
        self.generic_visit(node)
        position = node.slice
        if isinstance(position, ast.Slice):
            parts = [part or ast.Constant(None) for part in (position.lower, position.upper, position.step)]
            position = ast.Call(ast.Name("slice", ast.Load()), parts, [])
        return ast.Call(ast.Name("at", ast.Load()), [node.value, position], [])

    def visit_Attribute(self, node):
        """The sum of no four-vectors is one too."""
        self.generic_visit(node)
        if isinstance(node.value, ast.Call) and getattr(node.value.func, "id", "") == "sum":
            node.value.func.id = "sum_of_vectors"
        return node

    def visit_Compare(self, node):
        """`is` sees through replace()."""
        self.generic_visit(node)
        node.ops = [{ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}.get(type(op), op) for op in node.ops]
        return node


def judge_of(text):
    """Returns a function of an event's names that gives the value as skimdex prints it, with None for missing."""
    code = compile(ast.fix_missing_locations(Adapter().visit(ast.parse(text, mode="eval"))), "<cut>", "eval")

    def shown(value):
        return [shown(item) for item in value] if isinstance(value, list) else None if value is MISSING else value

    return lambda names: shown(eval(code, NAMES | names))
