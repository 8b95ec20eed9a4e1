#pragma once

#include <functional>
#include <string>
#include <vector>

#include "software/binary/bytes.hpp"

namespace whichgpu {

/// `keys` lead from the outermost map to here. Arrays add none.
using VisitMessagePack =
    std::function<void(const std::vector<std::string>& keys, std::string_view text)>;

/// Calls `visit` for each key, with no text, and for each text value of the MessagePack object that
/// starts `region`. Throws Error if that is damaged or over a limit.
void visit_message_pack(const Region& region, const VisitMessagePack& visit);

}  // namespace whichgpu
