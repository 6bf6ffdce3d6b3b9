"""The built-in profiles on the experiments' public files, with no flags, against uproot."""

import json
import math
import shlex
import shutil
from itertools import combinations

import numpy as np
import pytest
import uproot
from conftest import BIN, ROOT
from docs.test_manual import blocks
from rootio.columns import by_column, differing
from rootio.uproot_judge import Unreadable, judge_of

DST = "root/test_full_mc_evt_1.dst"
RTRAW = "root/test_full_mc_evt_1.rtraw"
NANOAOD = "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
NANOAOD_RNTUPLE = "root/cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root"
PHYSLITE = "root/uproot-issue-798.root"
PHYSLITE_RNTUPLE = "root/uproot-physlite-rntuple_v1-0-0-0.root"
COUNTS = [
    "runNo",
    "eventID",
    "totalCharged",
    "totalNeutral",
    "totalTrks",
    "nGoodPositive",
    "nGoodNegative",
    "nGoodPhoton",
]


def objects(path, branch):
    with uproot.open(path) as file:
        return [[item.all_members for item in event] for event in file["Event"][branch].array(library="np")]


def direction(*position):
    return np.array(position) / math.hypot(*position)


def besiii_events(path, least_barrel_energy=0.025, least_angle=10):
    """Yields the tags and the momenta of the good photons, as a loop of an analysis would work them out."""
    with uproot.open(path) as file:
        events = file["Event"]
        runs, numbers = (events[name].array(library="np") for name in ("m_runId", "m_eventId"))
        totals = events["m_evtRecEvent"].array(library="np")
    collections = [
        objects(path, name) for name in ("m_evtRecTrackCol", "m_mdcTrackCol", "m_emcTrackCol", "m_extTrackCol")
    ]
    for run, number, total, tracks, helices, showers, paths in zip(runs, numbers, totals, *collections, strict=True):
        charged, neutral = int(total.member("m_nchrg")), int(total.member("m_nneu"))
        charges, energies = [], []
        for track in tracks[:charged]:
            dr, _, kappa, dz, slope = helices[track["m_mdcTrackId"]]["m_helix"]
            if abs(math.sin(math.atan(slope))) < 0.93 and abs(dr) < 1 and abs(dz) < 10:
                charges.append(np.sign(kappa))
                energies.append(math.sqrt((1 + slope**2) / kappa**2 + 0.13957**2))
        reached = [paths[track["m_extTrackId"]] for track in tracks[:charged] if track["m_extTrackId"] >= 0]
        impacts = [
            direction(*(each[f"myEmcPosition{axis}"] for axis in "XYZ"))
            for each in reached
            if each["myEmcVolumeNumber"] != -1
        ]
        photons = []
        for track in tracks[charged:]:
            shower = showers[track["m_emcShowerId"]]
            cosine = abs(shower["m_z"]) / math.hypot(shower["m_x"], shower["m_y"], shower["m_z"])
            least = least_barrel_energy if cosine < 0.8 else 0.05 if 0.86 < cosine < 0.92 else math.inf
            towards = direction(shower["m_x"], shower["m_y"], shower["m_z"])
            is_apart = all(math.degrees(math.acos(towards @ impact)) > least_angle for impact in impacts)
            if shower["m_energy"] > least and 0 <= shower["m_time"] <= 14 and is_apart:
                photons.append(shower["m_energy"] * towards)
                energies.append(shower["m_energy"])
        counts = [
            run,
            number,
            charged,
            neutral,
            total.member("m_tottks"),
            charges.count(1),
            charges.count(-1),
            len(energies) - len(charges),
        ]
        tags = dict(zip(COUNTS, counts, strict=True)) | {"visibleEnergy": pytest.approx(sum(energies), rel=1e-12)}
        yield tags, photons


def besiii_tags(path, **selection):
    return [tags for tags, _ in besiii_events(path, **selection)]


def tags_in(skimdex, dataset, cut=""):
    return skimdex.rows("select", dataset, cut, "--columns", ",".join([*COUNTS, "visibleEnergy"]))


def versions_in(path):
    with uproot.open(path) as file:
        return list(file["JobInfoTree"]["m_bossVer"].array(library="np"))


def answered_from(skimdex, cut):
    return {row["answered_from"] for row in skimdex.rows("explain", "d.skx", cut)}


def test_a_dst_gets_its_tags_with_no_flags(skimdex, data):
    assert "profile besiii" in skimdex("index", "d.skx", data / DST).stderr
    expected = besiii_tags(data / DST)
    assert len({row["nGoodPhoton"] for row in expected}) > 2
    assert tags_in(skimdex, "d.skx") == expected
    assert tags_in(skimdex, data / DST) == expected
    assert answered_from(skimdex, " && ".join([*COUNTS, "visibleEnergy > 1"])) == {"index"}
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "--list", "-", stdin="-9989:3")] == [3]
    columns = {row["name"]: row for row in skimdex.rows("info", "d.skx")}
    assert (columns["visibleEnergy"]["unit"], columns["runNo"]["tag"]) == ("GeV", "values")


def test_the_manuals_best_pi0_is_that_of_the_photons_away_from_tracks(skimdex, data):
    skimdex("index", "d.skx", data / DST)
    example = shlex.split(blocks("docs/experiments.md", "sh")[1].replace("\\\n", "").splitlines()[0])
    skimdex("index", "d.skx", *example[3:])
    expected = []
    for _, photons in besiii_events(data / DST):
        masses = [math.sqrt(2 * (math.hypot(*a) * math.hypot(*b) - a @ b)) for a, b in combinations(photons, 2)]
        expected.append(min(masses, key=lambda mass: abs(mass - 0.135), default=None))
    assert [row["mPi0"] for row in skimdex.rows("select", "d.skx", "--columns", "mPi0")] == pytest.approx(expected)
    assert skimdex.count("d.skx", "0.115 < mPi0 < 0.150") == sum(0.115 < (mass or 0) < 0.150 for mass in expected) > 0
    assert answered_from(skimdex, "0.115 < mPi0 < 0.150") == {"index"}


@pytest.mark.parametrize("angle", [25, 40, 70])
def test_good_photons_keep_their_angle_to_the_tracks(skimdex, data, tmp_path, angle):
    text = skimdex("profiles", "besiii").stdout
    (tmp_path / "wide.yaml").write_text(text.replace("showerAngle > 10", f"showerAngle > {angle}"))
    skimdex("index", "d.skx", data / DST, "--profile", "wide.yaml")
    assert tags_in(skimdex, "d.skx") == besiii_tags(data / DST, least_angle=angle) != besiii_tags(data / DST)


def test_an_expert_changes_a_selection(skimdex, data, tmp_path):
    skimdex("index", "d.skx", data / DST)
    text = skimdex("profiles", "besiii").stdout
    (tmp_path / "strict.yaml").write_text(text.replace("showerEnergy > 0.025", "showerEnergy > 0.2"))
    skimdex("index", "d.skx", "--profile", "strict.yaml")
    assert tags_in(skimdex, "d.skx") == besiii_tags(data / DST, least_barrel_energy=0.2) != besiii_tags(data / DST)
    skimdex("index", "d.skx", "--define", "ipZ=500")
    assert skimdex.count("d.skx", "nGoodPositive + nGoodNegative > 0") == 0


def test_a_skim_of_a_dst_has_the_same_tags_tracks_and_job(skimdex, data, tmp_path):
    skimdex("index", "d.skx", data / DST)
    expected = besiii_tags(data / DST)
    entries = [entry for entry, row in enumerate(expected) if row["totalNeutral"] >= 7]
    assert "warning" not in skimdex("skim", "d.skx", "totalNeutral >= 7", "-o", "out.root").stderr
    skimdex("index", "out.skx", "out.root")
    assert tags_in(skimdex, "out.skx") == [expected[entry] for entry in entries] != []
    tracks = [
        skimdex.rows("select", *source, "--columns", "*TrackCol.*")
        for source in (["out.skx"], ["d.skx", "totalNeutral >= 7"])
    ]
    assert tracks[0] == tracks[1]
    helices = [[x for track in event for x in track["m_helix"]] for event in objects(data / DST, "m_mdcTrackCol")]
    assert [row["TDstEvent.m_mdcTrackCol.m_helix"] for row in tracks[0]] == [helices[entry] for entry in entries]
    assert versions_in(tmp_path / "out.root") == ["7.2.0-pre1"]


def test_every_output_has_the_job_and_an_empty_one_warns(skimdex, data, tmp_path):
    skimdex("index", "d.skx", data / DST)
    skimdex("pick", "d.skx", "-o", "one.root", "--", "-9989:3")
    skimdex("skim", "d.skx", "-o", "shard.root", "--shard", "2/3")
    assert [versions_in(tmp_path / name) for name in ("one.root", "shard.root")] == [["7.2.0-pre1"]] * 2
    assert "stops on an empty tree" in skimdex("skim", "d.skx", "totalTrks > 99", "-o", "none.root").stderr


def test_kinds_and_versions_share_a_dataset(skimdex, data, tmp_path):
    (tmp_path / "in").mkdir()
    for name in (DST, RTRAW):
        shutil.copy(data / name, tmp_path / "in")
    (tmp_path / "in/run_0009989_All_file001_SFO-1.raw").write_bytes(b"\xaa\xaa\x34\x12" * 100)
    told = skimdex("index", "d.skx", "in").stderr
    assert "skipped 1 file that is not a ROOT file" in told and "SFO-1.raw" in told
    assert skimdex.rows("count", "d.skx", "simulated", "--by", "kind,version") == [
        {"kind": kind, "version": "7.2.0-pre1", "count": 10} for kind in ("DST", "RTRAW")
    ]
    assert skimdex.rows("duplicates", "d.skx") == []
    skimdex("skim", "d.skx", "eventID < 4", "--split", "kind", "-o", "kinds")
    for kind, branch in (("DST", "TDstEvent"), ("RTRAW", "TDigiEvent")):
        with uproot.open(tmp_path / f"kinds/{kind}.root") as file:
            assert (file["Event"].num_entries, file["JobInfoTree"].num_entries) == (4, 1)
            assert {"TDstEvent", "TDigiEvent"} & set(file["Event"].keys()) == {branch}

    skimdex("skim", data / DST, "entry < 2", "-o", "older.dst")
    skimdex("index", "d.skx", "older.dst", "--label", "version=7.0.9")
    assert (
        "mixes files of the versions 7.0.9, 7.2.0-pre1"
        in skimdex("skim", "d.skx", 'kind == "DST"', "-o", "a.root").stderr
    )
    assert "warning" not in skimdex("skim", "d.skx", 'version == "7.0.9"', "-o", "b.root").stderr


def test_tag_files_list_the_chosen_entries_of_each_dst(skimdex, data, tmp_path):
    skimdex("skim", data / DST, "entry >= 5", "-o", "half.dst")
    skimdex("index", "d.skx", data / DST, data / RTRAW, "half.dst")
    assert (
        "left out 1 file" in skimdex("select", "d.skx", "eventID % 3 == 0", "--format", "boss-tag", "-o", "tags").stderr
    )
    names = ["entry", "runNo", "eventId", "totalCharged", "totalNeutral", "totalTrks"]
    expected = besiii_tags(data / DST)
    assert len(list((tmp_path / "tags").iterdir())) == 2
    for source, first in ((data / DST, 0), (tmp_path / "half.dst", 5)):
        with uproot.open(tmp_path / f"tags/{source.stem}.tag.root") as file:
            assert file["Tag"].typenames() == dict.fromkeys(names, "int32_t")
            assert [list(row.values()) for row in file["Tag"].arrays().tolist()] == [
                [entry - first, *(expected[entry][name] for name in COUNTS[:5])]
                for entry in range(first, 10)
                if entry % 3 == 0
            ]
            assert file["File"].typenames() == {"fileName": "std::string"}
            assert file["File"]["fileName"].array().tolist() == [str(source.resolve())]
    assert "exists" in skimdex("select", "d.skx", "--format", "boss-tag", "-o", "tags", status=2).stderr
    assert "besiii" in skimdex("select", data / NANOAOD, "--format", "boss-tag", "-o", "other", status=2).stderr


def test_the_example_plug_in_counts_particles(skimdex, data, tmp_path):
    shutil.copy(BIN / "libdedx.so", tmp_path)
    (tmp_path / "pid.yaml").write_text("extends: besiii\nplugins: libdedx.so\n")
    skimdex("index", "d.skx", data / DST, data / RTRAW, "--profile", "pid.yaml")
    expected = []
    for event in objects(data / DST, "m_mdcDedxCol"):
        best = [
            min((abs(track[f"m_chi{name}"]), place) for place, name in enumerate(["Pi", "K", "P"])) for track in event
        ]
        expected.append([sum(miss < 3 and place == wanted for miss, place in best) for wanted in range(3)])
    rows = skimdex.rows("select", "d.skx", "--columns", "nPion,nKaon,nProton")
    assert [list(row.values()) for row in rows] == expected + [[None] * 3] * 10
    assert answered_from(skimdex, "nPion > 0") == {"index"}
    mixed = "nPion > 0 || Max$(m_emcTrackCol.m_energy) > 99"
    assert skimdex.count("d.skx", mixed) == sum(row[0] > 0 for row in expected) > 0

    with (tmp_path / "libdedx.so").open("ab") as library:
        library.write(b"another build")
    assert "plug-in" in skimdex("count", "d.skx", mixed, "--no-cache", status=1).stderr
    assert "read 2 files" in skimdex("index", "d.skx").stderr
    (tmp_path / "libdedx.so").write_text("not a library")
    assert "cannot load the plug-in" in skimdex("index", "d.skx", status=2).stderr


@pytest.mark.parametrize(
    ("name", "tree", "profile", "least_judged", "usual_cut"),
    [
        (DST, "Event", "besiii", 20, "totalCharged == 2 && nGoodPhoton >= 2"),
        (RTRAW, "Event", "besiii", 9, "runNo < 0"),
        *[
            (
                name,
                "Events",
                "cms-nanoaod",
                650,
                "HLT_IsoMu20 && Flag_goodVertices && MET_pt > 20 && Sum$(Muon_pt > 20 && "
                "abs(Muon_eta) < 2.4 && Muon_tightId && Muon_pfRelIso04_all < 0.15) "
                "+ Sum$(Electron_pt > 25 && Electron_cutBased >= 3) "
                "== 1 && Any(Jet_pt > 30 && Jet_jetId >= 2 && Jet_btagDeepFlavB > 0.3)",
            )
            for name in (NANOAOD, NANOAOD_RNTUPLE)
        ],
        *[
            (
                name,
                tree,
                "atlas-daod",
                90,
                "nJet >= 2 && mcWeight > 0 && Any(AnalysisMuonsAuxDyn.pt > 25e3 && AnalysisMuonsAuxDyn.quality < 2)"
                " && Any(AnalysisElectronsAuxDyn.DFCommonElectronsLHTight && abs(AnalysisElectronsAuxDyn.eta) < 2.47)",
            )
            for name, tree in ((PHYSLITE, "CollectionTree"), (PHYSLITE_RNTUPLE, "EventData"))
        ],
    ],
)
def test_tags_equal_what_uproot_reads_and_usual_cuts_read_no_file(
    skimdex, data, tmp_path, name, tree, profile, least_judged, usual_cut
):
    shutil.copy(data / name, tmp_path / "in.root")
    assert f"profile {profile}" in skimdex("index", "d.skx", "in.root").stderr
    (tmp_path / "in.root").unlink()
    assert answered_from(skimdex, usual_cut) == {"index"}
    tags = [row["name"] for row in skimdex.rows("info", "d.skx") if row["tag"] == "values" and not row["note"]]
    found = by_column(skimdex.rows("select", "d.skx", *(f"--columns=`{tag}`" for tag in tags)))
    judge = judge_of(data / name, tree)
    expected = {}
    for tag in tags:
        try:
            expected[tag] = judge.column(tag)
        except Unreadable:
            continue
    assert differing(found, expected) == []
    assert len(expected) >= least_judged


def test_samples_have_their_kind_version_and_sum_of_weights(skimdex, data, tmp_path):
    folder = tmp_path / "RunIISummer20UL18NanoAODv9"
    folder.mkdir()
    shutil.copy(data / NANOAOD, folder)
    skimdex("index", "cms.skx", folder)
    weights = uproot.open(data / NANOAOD)["Events"]["genWeight"].array(library="np")
    assert [list(row.values()) for row in skimdex.rows("info", "cms.skx", "--samples")] == [
        [None, "NANOAODSIM", "v9", 1, 200, math.fsum(weights.tolist()), "Events"]
    ]

    skimdex("index", "atlas.skx", data / PHYSLITE)
    with uproot.open(data / PHYSLITE) as file:
        channel = file["CollectionTree"]["EventInfoAuxDyn.mcChannelNumber"].array()[0]
        names, sums = (
            file["MetaData"][f"CutBookkeepersAux.{name}"].array()[0].tolist() for name in ("name", "sumOfEventWeights")
        )
        jets = [len(jets) for jets in file["CollectionTree"]["AnalysisJetsAuxDyn.pt"].array()]
    expected = [
        str(channel),
        "DAOD_PHYSLITE",
        "Athena-21.0.77",
        1,
        40,
        sums[names.index("AllExecutedEvents")],
        "MetaData",
    ]
    assert [list(row.values()) for row in skimdex.rows("info", "atlas.skx", "--samples")] == [expected]
    assert [row["nJet"] for row in skimdex.rows("select", "atlas.skx", "--columns", "nJet")] == jets
    skimdex("skim", "atlas.skx", "entry < 3", "-o", "out.root")
    expected[4] = 3
    assert [list(row.values()) for row in skimdex.rows("info", "out.root", "--samples")] == [expected]
    skimdex("skim", "atlas.skx", "entry < 0", "-o", "none.root")
    skimdex("index", "atlas.skx", "none.root")
    # A source and its skim count once.
    expected[3:5] = 2, 40
    assert [list(row.values()) for row in skimdex.rows("info", "atlas.skx", "--samples")] == [expected]
    skimdex(
        "skim", "atlas.skx", f'simulated && sample == "{channel}"', "-o", "both.root", "--branches", "EventInfoAux."
    )
    assert uproot.open(tmp_path / "both.root")["MetaData"].num_entries == 1


def test_a_skim_that_would_break_references_offers_an_entry_list(skimdex, data, tmp_path):
    source = data / "root/detsim.root"
    assert "profile juno" in skimdex("index", "d.skx", source, "--friend", "Event/Sim/SimEvt").stderr
    for request in (["skim", "d.skx", "m_nhits > 0"], ["skim", source, "--tree", "Event/Gen/GenEvt"]):
        assert "--format entrylist" in skimdex(*request, "-o", "out.root", status=1).stderr
    assert not (tmp_path / "out.root").exists()
    hits = uproot.open(source)["Event/Sim/SimEvt"]["m_nhits"].array(library="np")
    skimdex("select", "d.skx", f"m_nhits > {np.median(hits)}", "--format", "entrylist", "-o", "list.root")
    assert uproot.open(tmp_path / "list.root")["entries"].member("fN") == (hits > np.median(hits)).sum() > 0


def test_members_in_arrays_of_objects_are_exact_or_refused(skimdex, pyroot, tmp_path):
    written = json.loads(pyroot(ROOT / "tests/support/profile_files.py", "arrays", tmp_path))
    skimdex("index", "d.skx", "rare.root", "empty.root", "--define", "hard=Sum$(hits.fX > 1)")
    rows = skimdex.rows("select", "d.skx", "--columns", "hits.fX,hits.fX.size(),hard")
    assert [list(row.values()) for row in rows] == [
        [xs, len(xs), sum(x > 1 for x in xs)] for xs in written["empty"] + written["rare"]
    ]
    skimdex("index", "d.skx", "mixed.root")
    assert "several or unknown classes" in skimdex("count", "d.skx", "Sum$(hits.fX) > 0", status=1).stderr
    assert "class TNamed" in skimdex("count", "late.root", "Sum$(hits.fX) > 0", status=1).stderr
