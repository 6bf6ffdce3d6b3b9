"""ATLAS's collections, element links and triggers, against uproot."""

import json
from pathlib import Path

import awkward as ak
import pytest
import uproot
from rootio.columns import by_column, differing
from rootio.uproot_judge import judge_of

RUN_2 = ("root/uproot-issue-798.root", "CollectionTree")
RNTUPLE = ("root/uproot-physlite-rntuple_v1-0-0-0.root", "EventData")
NO_METADATA = ("root/PHYSLITE_example.root", "CollectionTree")
# As Athena's own tests have it.
KEY_OF_MUONS = 0x3A6B126F


def values_of(skimdex, source, *texts):
    rows = skimdex.rows("select", source, *(f"--columns={text}" for text in texts))
    return [[row[text] for row in rows] for text in texts]


def reader_of(path, tree):
    """Returns what reads `XAux.y` or `XAuxDyn.y` as lists, from a TTree or an RNTuple."""
    judge = judge_of(path, tree)

    def read(name):
        if tree == "EventData":
            name = name.replace("AuxDyn.", "AuxDyn:").replace("Aux.", "Aux:.")
        return [ak.to_list(entry) for entry in judge.nested(name)]

    return read


def menus_in(path):
    """Maps the decision's member and a super master key to the bits of the triggers."""
    menus = {}
    with uproot.open(path) as file:
        stored = {branch.name: branch for branch in file["MetaData"].itervalues()}

        def each_menu(store, *members):
            if f"{store}.{members[0]}" not in stored:
                return []
            lists = (
                [menu for entry in stored[f"{store}.{name}"].array().tolist() for menu in entry] for name in members
            )
            return zip(*lists, strict=True)

        for member, kind, level, bit in (
            ("efPassedPhysics", "chain", "HLT", "counter"),
            ("tav", "item", "L1", "ctpid"),
        ):
            numbers = "chainIds" if level == "HLT" else "itemCtpIds"
            for key, names, bits in each_menu("TriggerMenuAux", "smk", f"{kind}Names", numbers):
                menus[member, key] = dict(zip(names, bits, strict=True))
            for key, text in each_menu(f"TriggerMenuJson_{level}Aux", "key", "payload"):
                menus[member, key] = {name: int(each[bit]) for name, each in json.loads(text)[f"{kind}s"].items()}
    return menus


def decisions_in(path, tree):
    """For each event, the set of the triggers that it passed."""
    menus, read = menus_in(path), reader_of(path, tree)
    keys = read("xTrigDecisionAux.smk")
    passed = [set() for _ in keys]
    for member in ("efPassedPhysics", "tav"):
        for names, key, words in zip(passed, keys, read(f"xTrigDecisionAux.{member}"), strict=True):
            whole = sum(word << 32 * place for place, word in enumerate(words))
            names.update(name for name, bit in menus[member, key].items() if whole >> bit & 1)
    return passed


def decisions_of(skimdex, source):
    rows = skimdex.rows("select", source, "--columns", "HLT_*,L1_*")
    return [{name for name, value in row.items() if value is True} for row in rows]


@pytest.fixture(scope="module")
def made(tmp_path_factory, pyroot):
    folder = tmp_path_factory.mktemp("menus")
    pyroot(Path(__file__).parent / "atlas_files.py", folder)
    return folder


@pytest.mark.parametrize(("name", "tree"), [RUN_2, RNTUPLE, NO_METADATA])
def test_every_container_is_a_collection_under_its_short_name(skimdex, data, name, tree):
    read = reader_of(data / name, tree)
    expected = {
        "Electrons.pt": read("AnalysisElectronsAuxDyn.pt"),
        "[j.mass for j in AnalysisJets]": read("AnalysisJetsAuxDyn.m"),
        "[t.eta for t in TauJets]": read("AnalysisTauJetsAuxDyn.eta"),
        "[p.pdgId for p in TruthMuons]": read("TruthMuonsAuxDyn.pdgId"),
        "len(InDetTrackParticles)": [len(tracks) for tracks in read("InDetTrackParticlesAuxDyn.d0")],
        "PrimaryVertices[0].z": [vertices[0] for vertices in read("PrimaryVerticesAuxDyn.z")],
        "EventInfo.mcChannelNumber": read("EventInfoAuxDyn.mcChannelNumber"),
        "xTrigDecision.tav": read("xTrigDecisionAux.tav"),
        "xTrigDecisionAux.smk": read("xTrigDecisionAux.smk"),
        "[m.mass for m in Muons]": [[105.658] * len(muons) for muons in read("AnalysisMuonsAuxDyn.pt")],
        "sum(j in Jet for j in Jets)": [len(jets) for jets in read("AnalysisJetsAuxDyn.pt")],
    }
    found = dict(zip(expected, values_of(skimdex, data / name, *expected), strict=True))
    assert differing(found, expected) == []
    assert "did you mean Electrons" in skimdex("count", data / name, "len(Elektrons) > 0", status=2).stderr


def test_a_container_has_as_many_objects_as_its_variables_have_values(skimdex, data):
    path, tree = data / NO_METADATA[0], NO_METADATA[1]
    columns = {row["name"]: row["type"] for row in skimdex.rows("info", path)}
    assert [name for name, kind in columns.items() if kind.startswith("opaque")] == ["HLT_*", "L1_*"]
    with uproot.open(path) as file:
        variables = file[tree].keys(filter_name="*AuxDyn.*", filter_typename="std::vector<float>", full_paths=False)
        last = {name.split("AuxDyn.")[0]: name for name in variables if columns[name.split("AuxDyn.")[0]] == "object[]"}
        expected = [ak.num(file[tree][name].array()).tolist() for name in last.values()]
    assert len(last) > 30
    rows = skimdex.rows("select", path, "--profile", "none", "--columns", ",".join(f"{name}.size()" for name in last))
    assert [[count for [count] in counts] for counts in by_column(rows).values()] == expected


@pytest.mark.parametrize(("name", "tree"), [RUN_2, RNTUPLE])
def test_a_link_leads_to_its_object_and_to_none_in_another_collection(skimdex, data, name, tree):
    read = reader_of(data / name, tree)

    def targets(link, variable, key):
        """Follows the links of each event, which may be nested, by hand."""

        def follow(keys, places, values):
            if isinstance(keys, list):
                return [value for each in zip(keys, places, strict=True) for value in follow(*each, values)]
            return [values[places] if keys == key else None]

        return [
            follow(*event)
            for event in zip(read(f"{link}.m_persKey"), read(f"{link}.m_persIndex"), read(variable), strict=True)
        ]

    keys = ["AnalysisMuons", "InDetTrackParticles", "GSFTrackParticles"]
    muons, inner, refitted = (each[0] for each in values_of(skimdex, data / name, *(f"{k}Aux.sgkey" for k in keys)))
    assert muons == KEY_OF_MUONS
    to_inner = targets("AnalysisMuonsAuxDyn.inDetTrackParticleLink", "InDetTrackParticlesAuxDyn.d0", inner)
    expected = {
        "[InDetTrackParticles[m.inDetTrackParticleLink].d0 for m in Muons]": to_inner,
        "InDetTrackParticles[Muons.inDetTrackParticleLink].d0": to_inner,
        "[sorted(InDetTrackParticles, key=lambda t: t.z0)[m.inDetTrackParticleLink].d0 for m in Muons]": to_inner,
        "[t.z0 for e in Electrons for t in GSFTrackParticles[e.trackParticleLinks]]": targets(
            "AnalysisElectronsAuxDyn.trackParticleLinks", "GSFTrackParticlesAuxDyn.z0", refitted
        ),
    }
    assert all(any(value is not None for event in events for value in event) for events in expected.values())
    expected["[GSFTrackParticles[m.inDetTrackParticleLink].d0 for m in Muons]"] = [[None] * len(e) for e in to_inner]
    found = dict(zip(expected, values_of(skimdex, data / name, *expected), strict=True))
    assert differing(found, expected) == []


def test_without_metadata_links_are_followed_by_hand_and_triggers_say_why_not(skimdex, data):
    path, read = data / NO_METADATA[0], reader_of(data / NO_METADATA[0], NO_METADATA[1])
    text = "[GSFTrackParticles[e.trackParticleLinks[0].m_persIndex].d0 for e in Electrons]"
    events = zip(
        read("AnalysisElectronsAuxDyn.trackParticleLinks.m_persIndex"), read("GSFTrackParticlesAuxDyn.d0"), strict=True
    )
    assert values_of(skimdex, path, text) == [[[tracks[own[0]] for own in links] for links, tracks in events]]
    # uproot cannot interpret this link, whose two numbers end each entry.
    link = "EventInfoAuxDyn.hardScatterVertexLink"
    with uproot.open(path) as file:
        basket = file[NO_METADATA[1]][link].branches[0].basket(0)
    stored = basket.data.reshape(basket.num_entries, -1)[:, -8:].copy().view(">u4")
    assert values_of(skimdex, path, f"{link}.m_persKey", f"{link}.m_persIndex") == stored.T.tolist()
    assert "m_persKey" in skimdex("count", path, "TruthMuons[Muons[0].truthParticleLink].px > 0", status=2).stderr
    assert "has no tree MetaData" in skimdex("count", path, "HLT_mu24", status=2).stderr


@pytest.mark.parametrize(
    ("name", "tree", "chain"),
    [(*RUN_2, "HLT_e26_lhtight_nod0_ivarloose"), (*RNTUPLE, "HLT_e26_lhtight_ivarloose_L1EM22VHI")],
)
def test_a_skim_has_the_triggers_labels_and_sums_of_its_source(skimdex, data, name, tree, chain):
    passed = decisions_in(data / name, tree)
    skimdex("index", "d.skx", data / name)
    assert decisions_of(skimdex, "d.skx") == passed
    cut = f"{chain} && len(Jets) >= 2"
    assert {row["answered_from"] for row in skimdex.rows("explain", "d.skx", cut)} == {"index"}
    jets = reader_of(data / name, tree)("AnalysisJetsAuxDyn.pt")
    kept = [names for names, own in zip(passed, jets, strict=True) if chain in names and len(own) >= 2]
    assert 0 < len(kept) < len(passed)
    assert skimdex.count(data / name, cut) == len(kept)

    skimdex("skim", "d.skx", cut, "-o", "skim.root")
    skimdex("index", "skim.skx", "skim.root")
    assert decisions_of(skimdex, "skim.skx") == kept
    [before], [after] = (skimdex.rows("info", dataset, "--samples") for dataset in ("d.skx", "skim.skx"))
    assert before["sum_of_weights"] > 0 and before["sample"] and before["kind"] == "DAOD_PHYSLITE"
    assert after == before | {"events": len(kept)}


def test_each_event_takes_the_menu_of_its_own_key(skimdex, made):
    paths = [made / f"{name}.root" for name in ("both", "first", "second")]
    passed = [names for path in paths for names in decisions_in(path, "CollectionTree")]
    assert len(set().union(*passed)) == 7
    skimdex("index", "tags.skx", *paths)
    skimdex("index", "bare.skx", *paths, "--tags", "@none")
    for dataset in ("tags.skx", "bare.skx"):
        assert decisions_of(skimdex, dataset) == passed
    assert skimdex.count("tags.skx", "!HLT_old && `HLT_mu4_L1MU4-J15`") == sum(
        "HLT_old" not in names and "HLT_mu4_L1MU4-J15" in names for names in passed
    )
    assert "`HLT_mu4_L1MU4-J15`" in skimdex("count", "tags.skx", "HLT_mu4_L1MU4-J15", status=2).stderr

    kept = [names for names in passed if "HLT_mu24" in names]
    skimdex("skim", "tags.skx", "HLT_mu24", "-o", "skim.root")
    assert decisions_of(skimdex, "skim.root") == kept
    skimdex("skim", "tags.skx", "HLT_mu24", "-o", "converted.root", "--as", "rntuple")
    # The converted file holds the flags itself, where a dash has become an underscore.
    assert decisions_of(skimdex, "converted.root") == [{name.replace("-", "_") for name in names} for names in kept]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lacking", "no menu for the super master key 30"),
        ("twice", "several menus for the super master key 10"),
        ("broken", "a menu that cannot be read for the super master key 10"),
    ],
)
def test_a_trigger_is_refused_and_not_false_where_the_menu_is_in_doubt(skimdex, made, name, cause):
    skimdex("index", "d.skx", made / "first.root", made / f"{name}.root")
    assert cause in skimdex("count", "d.skx", "HLT_mu24", status=2).stderr
    assert skimdex.count("d.skx", "runNumber == 1") == 50
