"""Turns ObsPy's catalogs and inventories into the toolkit's tables, and its results into a catalog."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

type Row = dict[str, Any]
type Place = tuple[float, float, float]

METRES_IN_DEGREE = 111_195


def json_lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows) or "\n"


def ids_of(catalog: Any, prefix: str) -> list[str]:
    """Returns the last part of each event's resource id if those differ, or else all of it, or else its number."""
    whole = [
        str(event.resource_id) if event.resource_id.fixed else f"{prefix}{number}"
        for number, event in enumerate(catalog, 1)
    ]
    for ids in ([re.split(r"/|event[iI][dD]=", each)[-1].split("&")[0] for each in whole], whole):
        if all(ids) and len(set(ids)) == len(ids):
            return ids
    return [f"{prefix}{number}" for number in range(1, len(whole) + 1)]


def weighted_picks(event: Any) -> list[tuple[Any, str | None, float | None]]:
    """Returns the picks of the preferred origin with their phases and weights, or all picks if it lists none."""
    picks = {str(pick.resource_id): pick for pick in event.picks if pick.evaluation_status != "rejected"}
    preferred = [each for each in event.origins if each.resource_id == event.preferred_origin_id] or event.origins
    arrivals = [each for origin in preferred[:1] for each in origin.arrivals if str(each.pick_id) in picks]
    if not arrivals:
        return [(pick, pick.phase_hint, None) for pick in picks.values()]
    return [(pick := picks[str(each.pick_id)], each.phase or pick.phase_hint, each.time_weight) for each in arrivals]


def picks_of(catalog: Any, prefix: str) -> str:
    """Returns a table of picks. The catalog's own places are not used. `prefix` starts the ids that it lacks."""
    events = [weighted_picks(event) for event in catalog]
    errors = [pick.time_errors.uncertainty if pick.time_errors else None for each in events for pick, _, _ in each]
    known = sorted(error for error in errors if error is not None and error > 0)
    usual_error = known[len(known) // 2] if known else 1
    rows: list[Row] = []
    for name, picks in zip(ids_of(catalog, prefix), events, strict=True):
        own = []
        for pick, phase, weight in picks:
            if pick.time is None or pick.waveform_id is None or not pick.waveform_id.station_code:
                continue
            if weight is None:
                weight = usual_error / (pick.time_errors and pick.time_errors.uncertainty or usual_error)
            # In hypoDD's files, a minus sign only marks a pick as one to keep.
            own.append((-abs(weight), pick.time.ns, pick.waveform_id.get_seed_string(), phase or "unnamed phases"))
        # Of two picks of one phase on one channel, the better comes last here, and stays.
        best = {(sensor, phase): (-weight, time) for weight, time, sensor, phase in sorted(own, reverse=True)}
        rows += [
            {"event": name, "sensor": sensor, "phase": phase, "time": date_of(time), "weight": weight}
            for (sensor, phase), (weight, time) in reversed(best.items())
        ] or [{"event": name, "_has_no_picks": True}]
    # Weights of at most 1 cannot be mistaken for quality codes.
    most = max((row.get("weight", 0) for row in rows), default=0) or 1
    return json_lines(row | {"weight": row.get("weight", 0) / most} for row in rows)


def date_of(nanoseconds: int) -> str:
    return f"{np.datetime64(nanoseconds, 'ns')}Z"


def are_together(places: list[Place]) -> bool:
    """Returns whether the places lie within a metre of each other."""
    scales = (METRES_IN_DEGREE, METRES_IN_DEGREE, 1)
    return all(abs(a - b) * scale <= 1 for each in places for a, b, scale in zip(each, places[0], scales, strict=True))


def stations_of(inventory: Any, span: tuple[int, int] | None) -> str:
    """Returns a table with a row for each station, and for each channel that stands apart from its station."""

    def is_open(item: Any) -> bool:
        start, end = item.start_date, item.end_date
        return span is None or ((start is None or start.ns <= span[1]) and (end is None or end.ns > span[0]))

    sites: dict[str, list[Place]] = defaultdict(list)
    channels: dict[str, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for network in inventory:
        for station in filter(is_open, network):
            name = f"{network.code}.{station.code}"
            sites[name].append((station.latitude, station.longitude, station.elevation))
            for channel in filter(is_open, station):
                # A channel's elevation should be that of the sensor, but often repeats that of the ground above it.
                height = channel.elevation - (channel.depth if channel.elevation == station.elevation else 0)
                place = (channel.latitude, channel.longitude, height)
                channels[name][f"{name}.{channel.location_code}.{channel.code}"].append(place)
    rows: list[Row] = []
    for name, site in sites.items():
        together = [place for places in channels[name].values() for place in places]
        own = {name: together} if together and are_together(together) else {name: site} | channels[name]
        for sensor, places in own.items():
            if sensor == name or not are_together(places + site):
                row = dict(zip(("latitude", "longitude", "elevation_m"), map(float, places[0]), strict=True))
                rows.append({"sensor": sensor} | row | ({} if are_together(places) else {"_has_moved": True}))
    return json_lines(rows)


def origin_of(place: Row, name: str, arrivals: list[Any]) -> Any:
    from obspy import UTCDateTime
    from obspy.core import event as quakeml

    degrees_east = METRES_IN_DEGREE * math.cos(math.radians(place["latitude"]))
    return quakeml.Origin(
        resource_id=name,
        time=UTCDateTime(place["time"]),
        time_errors={"uncertainty": place["origin_error_s"]},
        latitude=place["latitude"],
        latitude_errors={"uncertainty": place["y_error_m"] / METRES_IN_DEGREE},
        longitude=place["longitude"],
        longitude_errors={"uncertainty": place["x_error_m"] / degrees_east},
        depth=place["depth_m"],
        depth_errors={"uncertainty": place["z_error_m"]},
        depth_type="from location" if place["z_error_m"] > 0 else "operator assigned",
        evaluation_mode="automatic",
        quality=quakeml.OriginQuality(
            associated_phase_count=len(arrivals),
            used_phase_count=place["arrivals"],
            used_station_count=place["sensors"],
            standard_error=place["rms_s"],
        ),
        arrivals=arrivals,
    )


def catalog_of(places: list[Row], arrivals: list[Row]) -> Any:
    """Returns the events with their picks. One with no place has no origin, and its reason as a comment."""
    from obspy import UTCDateTime
    from obspy.core import event as quakeml

    by_event = defaultdict(list)
    for row in arrivals:
        by_event[row["event"]].append(row)
    catalog = quakeml.Catalog(resource_id="smi:local/skimdex")
    for place in places:
        # A resource id may have only some characters, so the id as it was given is also the event's name.
        name = "smi:local/event/" + re.sub(
            r"[^\w.-]", lambda bad: f"~{ord(bad[0]):x}~", str(place["event"]), flags=re.A
        )
        event = quakeml.Event(resource_id=name)
        event.event_descriptions.append(quakeml.EventDescription(xml_text(place["event"]), "earthquake name"))
        used = []
        for number, row in enumerate(by_event[place["event"]], 1):
            codes = xml_text(row["channel"] or row["sensor"]).split(".")
            codes = codes if len(codes) in (2, 4) else ["", ".".join(codes)]
            pick = quakeml.Pick(
                resource_id=f"{name}/pick/{number}",
                time=UTCDateTime(row["time"]),
                waveform_id=quakeml.WaveformStreamID(*codes),
                phase_hint=row["phase"],
            )
            event.picks.append(pick)
            arrival = quakeml.Arrival(
                resource_id=f"{name}/arrival/{number}",
                pick_id=pick.resource_id,
                phase=row["phase"],
                time_residual=row["residual_s"],
                time_correction=row["term_s"] or None,
                time_weight=0 if row["is_outlier"] else row["weight"],
            )
            used.append(arrival)
        if place["x_m"] is not None:
            event.origins.append(origin_of(place, f"{name}/origin", used))
            event.preferred_origin_id = event.origins[0].resource_id
        if place["reason"]:
            event.comments.append(quakeml.Comment(resource_id=f"{name}/reason", text=place["reason"]))
        catalog.append(event)
    return catalog


def xml_text(value: object) -> str:
    """Replaces the control characters, which XML cannot hold."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", "\ufffd", str(value))
