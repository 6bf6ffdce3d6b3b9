#pragma once

#include <CLI/CLI.hpp>

namespace skimdex::cli {

/// Gives each command's help its layout and its example.
void add_examples(CLI::App& program);

std::string completion_script(const CLI::App& program, const std::string& shell);

}  // namespace skimdex::cli
