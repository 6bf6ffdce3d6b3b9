// The JSON that records where an output came from. docs/skims.md gives its format.
#pragma once

#include "skimdex/description.h"
#include "tag_index/provenance.h"

namespace skimdex::sources {

inline constexpr std::string_view kStepPrefix = "skimdex/step-";
inline constexpr std::string_view kSourcesPrefix = "skimdex/sources-";
inline constexpr int kProvenanceFormat = 1;

/// Returns the texts of the step and of its sources, each after its name, which ends in its digest.
std::vector<std::pair<std::string, std::string>> provenance_texts(const tag_index::NewProvenance& provenance);

/// Returns a list with the labels, events and sum of weights of each sample.
std::string samples_text(std::span<const SampleDescription> samples);

}  // namespace skimdex::sources
