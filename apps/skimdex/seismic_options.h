#pragma once

#include "setting_options.h"

namespace skimdex::cli {

struct SeismicOption {
  /// The first letters of the verbs that have it: detect, tdoa, locate and velocity.
  const char* verbs;
  SettingOption option;
};

inline constexpr auto kSeismicOptions = std::to_array<SeismicOption>({
    {"dtlv",
     {"--sensors", "FILE", "StationXML, or a table of sensor and x_m, y_m, z_m or latitude, longitude, elevation_m"}},
    {"tlv", {"--origin", "LAT,LON", "Where x = y = 0 lies on Earth; by default amid the sensors"}},
    {"tlv", {"--crs", "CODE", "In its place, the map projection of x and y, such as EPSG:32610"}},
    {"t", {"--max-lag", "SECONDS", "The greatest lag to try"}},
    {"t", {"--velocity", "M/S", "The least speed; with --sensors, it limits each pair's lag"}},
    {"t", {"--pairs", "all|neighbours|FILE", "By default all; a table has the columns a and b"}},
    {"t", {"--pair", "A,B", "One pair; it may be repeated"}},
    {"t", {"--neighbours", "N", "Pair each sensor with so many of the nearest; by default 4"}},
    {"t", {"--start", "SECONDS|TIME", "Of the window: after the first sample, or in ISO 8601"}},
    {"dt", {"--length", "SECONDS", "Of a window"}},
    {"t", {"--detect", nullptr, "Take a window around each tremor, as `detect` finds them"}},
    {"t", {"--events", "FILE", "Take one at each row of a table of event and time"}},
    {"dt", {"--before", "SECONDS", "How long before its event a window starts"}},
    {"t", {"--event-pairs", nullptr, "Pair events at each sensor, and not sensors"}},
    {"t", {"--resample", "HZ", "Bring every window to this rate, so that unequal ones can be paired"}},
    {"t", {"--abs", nullptr, "Take the peak of the greatest magnitude, even a negative one"}},
    {"t", {"--min-coefficient", "C", "A lower peak gives no measurement"}},
    {"t", {"--correlation", nullptr, "List every lag of each pair"}},
    {"t", {"--phase", "P|S", "For dt.cc"}},
    {"dt", {"--band", "LOW,HIGH", "A band-pass, in Hz"}},
    {"dt", {"--method", "recursive|classic", "The kind of STA/LTA; by default recursive"}},
    {"dt", {"--sta", "SECONDS", "The short average; by default 0.5"}},
    {"dt", {"--lta", "SECONDS", "The long average; by default 10"}},
    {"dt", {"--on", "RATIO", "A trigger starts here; by default 3.5"}},
    {"dt", {"--off", "RATIO", "And ends below this; by default 1"}},
    {"dt", {"--min-sensors", "N", "Overlapping triggers that make a tremor; by default 3"}},
    {"dt", {"--demean", nullptr, "Take off each sensor's mean first, which reads the input twice"}},
    {"d", {"--triggers", nullptr, "List each sensor's triggers instead, as picks for `locate`"}},
    {"dt", {"--channels", "N", "The files are raw, with so many interleaved int16"}},
    {"dt", {"--rate", "HZ", "Where the input does not tell"}},
    {"dt", {"--first-time", "TIME", "Of the first sample, where the input does not tell"}},
    {"dt", {"--input", "KIND", "raw, obspy, pairs, root, jsonl or stream; by default the content tells"}},
    {"dt", {"--branches", "GLOB,...", "The arrays that hold samples, or the sensors to take"}},
    {"dt", {"--tree", "NAME", "Of ROOT files"}},
    {"dt", {"--cut", "CUT", "Only these entries of ROOT files or a dataset"}},
    {"l", {"--velocity", "M/S", "The speed of P"}},
    {"l", {"--layers", "FILE", "In its place, a table of depth_m, vp_m_s and perhaps vs_m_s"}},
    {"l", {"--model", "FILE", "In its place, the rows of `velocity --grid`"}},
    {"lv", {"--vp-vs", "RATIO", "How much faster P is than S; by default 1.73"}},
    {"tlv", {"--ground", "auto|sensors|none|HEIGHT|FILE", "By default through the sensors, if they lie on a surface"}},
    {"tlv", {"--bounds", "AXIS=LOW:HIGH,...", "Where sources may lie, in metres, such as x=0:400,z=-900:"}},
    {"lv", {"--line", nullptr, "The sources lie in the vertical plane through a line of sensors"}},
    {"lv", {"--z", "METRES", "The sources' known height"}},
    {"lv", {"--max-distance", "METRES", "From an event's first sensor to any other that counts; by default 300000"}},
    {"l", {"--station-terms", nullptr, "Fit a delay for each sensor and phase along with the places"}},
    {"l", {"--save-terms", "FILE", "Fit them, and write them as .csv or .jsonl"}},
    {"lv", {"--terms", "FILE", "Known delays: a table of sensor, phase and term_s"}},
    {"v", {"--shots", "FILE", "A table of event, x_m, y_m and z_m; other events are located too"}},
    {"v", {"--velocity", "M/S", "A first guess"}},
    {"v", {"--grid", "METRES", "Fit a speed at each node of a grid with this spacing"}},
    {"v", {"--layers", "FILE", "Start that grid from these layers"}},
    {"v", {"--roughness", "SHARE", "The usual step in speed between two nodes; by default chosen from the data"}},
    {"v", {"--rays", "FILE", "Write the points along each ray as .csv or .jsonl"}},
    {"lv", {"--residuals", nullptr, "List the residual of each pick or pair instead"}},
    {"lv", {"--plot", "FILE", "Draw the places or speeds, and the residuals, as .png, .svg or .pdf"}},
    {"d", {"-o,--output", "FILE", "The rows as .csv or .jsonl, or the tremors as .root"}},
    {"t", {"-o,--output", "FILE", "The rows as .csv or .jsonl, events as .root, a .svg, or hypoDD's dt.cc"}},
    {"l", {"-o,--output", "FILE", "The rows as .csv or .jsonl, or QuakeML as .xml"}},
    {"v", {"-o,--output", "FILE", "The rows as .csv or .jsonl"}},
    {"dtlv", {"--force", nullptr, "Replace an existing output"}},
});

}  // namespace skimdex::cli
