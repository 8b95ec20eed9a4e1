#pragma once

#include <string>
#include <vector>

#include "fronts/cli/command.hpp"

namespace whichgpu::cli {

/// The option that `word` spells, as `-n` or `--count`; null if the command has none.
const Parameter* find_option(const Command& command, std::string_view word);

/// Parses the words after a command's name. Returns nothing if they asked for help, which has then
/// been printed. Throws Error for bad usage.
std::optional<Arguments> parse_arguments(const Command& command, std::vector<std::string> words);

}  // namespace whichgpu::cli
