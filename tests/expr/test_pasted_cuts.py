"""What people paste from TTree::Draw and RDataFrame has the values that it has there."""

import json
import random
from pathlib import Path

import pytest
from conftest import Program

# These mean the same with no dialect.
SPELLINGS = {
    "draw": """
        vv; Length$(vv); vv@.size(); @vv.size(); vv[k][0]; vv[1]; vv[][0]; vv[][1]; Sum$(vv > 4); Max$(vv); vv * v
        vv[k] + 1
        pos; pos * q; Sum$(pos > 5 && q > 0); pos[][2] + q; pos[1][k]; Length$(pos); Alt$(vv[4][0], -1)
        v + Iteration$; Sum$(v * (Iteration$ < 2)); v + Length$; Entries$; vv + Iteration$
        sign(n); strstr(name, "bc"); TMath::Prob(abs(x) * 4, k + u + 1); TVector2::Phi_mpi_pi(x * 5); ratio; twice + 1
        p4.Pt(); p4.M(); p4.Eta(); p4.Phi(); p4.E(); p4.Rapidity(); p4.Mt(); p4.Px(); p4.P(); p4.Theta(); p4.Et()
        p4.M2(); p4.Mag(); p4.Mag2(); p4.Mt2(); p4.Perp2()
    """,
    "rdataframe": """
        ArgMin(v); ArgMax(v); Argsort(v); Sort(v); Reverse(v); Concatenate(v, w); Nonzero(at); Product(at + 1)
        Dot(at, at)
        Take(v, at); Take(v, 2); Take(v, -2); Take(v, {2, 0}); Take(w, 3, 9.f); Take(w, -3, 9.f)
        Take(w, Nonzero(at), 7.f)
        Combinations(v, 2)[0]; Combinations(v, 3)[2]; Combinations(v, at)[1]; Take(v, Combinations(v, 2)[1])
        v.front(); v.back(); static_cast<int>(y); static_cast<double>(n) / 4; rdfentry_; vv[k].size(); vv[1][0]
        ROOT::Math::PtEtaPhiMVector(pt[0], eta[0], phi[0], mass[0]).E(); TLorentzVector(x, y, n, 9).M()
        (ROOT::Math::PtEtaPhiMVector(pt[0], eta[0], phi[0], mass[0]) + ROOT::Math::PxPyPzEVector(x, y, n, 9)).M()
        ROOT::Math::VectorUtil::DeltaPhi(ROOT::Math::XYZTVector(x, y, 1, 9), ROOT::Math::PtEtaPhiEVector(2, 1, x, 9))
        p4.Vect().Mag(); ROOT::Math::PtEtaPhiEVector(10, 1, 3 * x, 30).Phi(); Sort(v) == v
        Sum(ROOT::VecOps::Construct<ROOT::Math::PtEtaPhiMVector>(pt, eta, phi, mass), ROOT::Math::PtEtaPhiMVector()).M()
        p4.DeltaR(TLorentzVector(x, y, n, 9)); p4.DeltaPhi(TLorentzVector(x, y, n, 9)); p4.Dot(p4)
        ROOT::VecOps::Construct<ROOT::Math::PtEtaPhiMVector>(pt, eta, phi, mass)[1].Pz()
    """,
}
DIFFERENCES = {
    "draw": """
        x / n; sqrt(x); log(x); log10(y); acos(x); asin(y); acosh(x); exp(x * 400); TMath::Sqrt(abs(x)); 1 < x < 2
        n % 3 * 2; 7 * k % 4; x * 5 % 3; 2 ^ k ^ 2; -k ^ 2; v[at]; w[1] > 3 || n > 0; !(w[0] > 3 && n > 0)
        n > 0 ? w[0] : 1
        v > 0 || w > 3; n & 2; k << 2; u - 1 < 0
        0 < x <= 1; 2 > x >= 0; 0 <= x < 1; 1 + k << 2; 9 % 5 % (k + 2); n == k < 2; -n % 2
    """,
    "rdataframe": """
        n / 2; 1 / 2 * x; k ^ 3; u - 1; u - 1 < 0; n < u; -u; x * x + x; x * 0.1f; x * 0.1; x / 3; 1 < x < 2; v[at]
        Sum(v)
        w.size() - 1 > 0; n == k < 2; n & 2 == 2; sqrt(x * x + 1); Max(v) * x; ArgMax(w); n % 2; v * x
        n > 0 ? x : 1
    """,
}


def split(text):
    return [each.strip() for line in text.splitlines() for each in line.split(";") if each.strip()]


def arithmetic(generator, operators, depth):
    """Has few parentheses, so that it shows how each tool groups."""
    if depth == 0:
        return generator.choice(["n", "k", "u", "x", "y", "2", "3"])
    text = f" {generator.choice(operators)} ".join(arithmetic(generator, operators, depth - 1) for _ in range(2))
    return f"({text})" if generator.random() < 0.2 else text


@pytest.fixture(scope="module")
def judged(tmp_path_factory, pyroot):
    """The program, in a folder with a.root and its dataset, and each dialect's values of each expression."""
    skimdex = Program(tmp_path_factory.mktemp("pasted"))
    generator = random.Random(21)
    texts = {dialect: split(SPELLINGS[dialect]) + split(DIFFERENCES[dialect]) for dialect in SPELLINGS}
    texts["draw"] += [
        arithmetic(generator, ["+", "-", "*", "/", "*", "/", "<", ">", "==", "!=", "<=", ">=", "&&", "||"], 2)
        for _ in range(300)
    ]
    texts["rdataframe"] += [
        arithmetic(generator, ["+", "-", "*", "+", "-", "*", "<", ">=", "==", "&&", "||"], 2) for _ in range(30)
    ]
    (skimdex.folder / "texts.json").write_text(json.dumps(texts))
    printed = pyroot(
        Path(__file__).with_name("dialects_in_root.py"), skimdex.folder / "a.root", skimdex.folder / "texts.json"
    )
    skimdex("index", "d.skx", "a.root", "--tags", "*")
    values = json.loads(printed.splitlines()[-1])
    values = {dialect: dict(zip(texts[dialect], values[dialect], strict=True)) for dialect in texts}
    # TTree::Draw refuses some chains of comparisons.
    values["draw"] = {text: entries for text, entries in values["draw"].items() if entries is not None}
    assert len(values["draw"]) > 200 and set(split(DIFFERENCES["draw"])) - set(values["draw"]) == set()
    return skimdex, values


def differing(skimdex, source, expected, *options, rel):
    rows = skimdex.rows("select", source, *(f"--columns={text}" for text in expected), *options)

    def numbers(cell):
        return [float(each) for each in (cell if isinstance(cell, list) else [cell]) if each is not None]

    first_differences = {}
    for text, entries in expected.items():
        for row, entry in zip(rows, entries, strict=True):
            if numbers(row[text]) != pytest.approx(entry, rel=rel, abs=rel, nan_ok=True):
                first_differences.setdefault(text, f"{text}: {numbers(row[text])}, and in ROOT {entry}")
    return list(first_differences.values())


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_spellings_need_no_dialect(judged, dialect):
    skimdex, values = judged
    expected = {text: values[dialect][text] for text in split(SPELLINGS[dialect])}
    for source in ("d.skx", "a.root"):
        assert differing(skimdex, source, expected, rel=1e-6) == []


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_a_dialect_gives_that_tools_values(judged, dialect):
    skimdex, values = judged
    spelt = split(SPELLINGS[dialect])
    others = {text: entries for text, entries in values[dialect].items() if text not in spelt}
    assert differing(skimdex, "d.skx", others, "--dialect", dialect, rel=1e-14) == []
    assert (
        differing(skimdex, "d.skx", {text: values[dialect][text] for text in spelt}, "--dialect", dialect, rel=1e-6)
        == []
    )


def test_one_notice_tells_where_another_tool_could_differ(judged):
    skimdex, _ = judged
    for cut, words in {
        "n / 2 == 1": "RDataFrame",
        "y / n > 1 && log(x) < 1": "x/0",
        "log(x) < 1": "log",
        "v[-1] > 0": "back()",
    }.items():
        notices = skimdex("count", "d.skx", cut).stderr
        assert words in notices and notices.count("skimdex:") == 1
        assert skimdex("count", "d.skx", cut, "--dialect", "draw").stderr == ""
    assert "RDataFrame" in skimdex("hist", "d.skx", "n / 2").stderr
    for cut in ("x / 2 > 1 && 1 < y < 2", "log(pt) > 3 && x / mass > 0", "sum(a / 2 for a in at) > 1", "return n > 1;"):
        assert skimdex("count", "d.skx", cut).stderr == ""


def test_a_dialect_leaves_stored_definitions_alone_and_is_recorded(judged):
    skimdex, _ = judged
    skimdex("index", "h.skx", "a.root", "--define", "half=k / 2")
    options = ["--dialect", "rdataframe", "--define", "own=k / 2"]
    assert skimdex.count("h.skx", "half == 0.5 && own == 0", *options) == skimdex.count("h.skx", "k == 1") > 0
    skimdex("skim", "h.skx", "own == 0", "-o", "out.root", *options)
    assert "rdataframe" in skimdex("info", "out.root").stdout
    assert "draw or rdataframe" in skimdex("count", "h.skx", "--dialect", "numpy", status=2).stderr


@pytest.mark.parametrize(
    ("name", "cut", "options", "count"),
    [
        ("indices", "Length$(vv) > 5", [], 21),
        ("indices", "vv[k][0] > 4", [], 24),
        ("rows", "pos > 5 && q > 0 && entry != 1", [], 4),
        ("rows", "pos > 5 && q > 0", [], 4),
        ("dialects", "x/n > 1", ["--dialect", "draw"], 9),
        ("dialects", "log(x) < 1", ["--dialect", "draw"], 31),
        ("dialects", "event/10 == 1", ["--dialect", "rdataframe"], 10),
        ("aliases", "calibrated > 9", [], 5),
    ],
)
def test_the_known_faults_are_mended(skimdex, data, name, cut, options, count):
    skimdex("index", "d.skx", data / f"faults/{name}.root", "--tags", "*")
    assert skimdex.count("d.skx", cut, *options) == skimdex.count(data / f"faults/{name}.root", cut, *options) == count
