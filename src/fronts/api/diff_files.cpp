#include <algorithm>
#include <deque>
#include <future>
#include <map>

#include "answers/diff/cluster.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "whichgpu/diff.hpp"
#include "whichgpu/discover.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

bool has_json_extension(const std::filesystem::path& file) {
  return lower(path_text(file.extension())) == ".json";
}

/// Hidden files are left out: macOS adds a `._NAME.json` beside each file that it copies.
std::vector<std::filesystem::path> snapshots_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::filesystem::path& file = entry->path();
    if (has_json_extension(file) && !path_text(file.filename()).starts_with('.')) {
      files.push_back(file);
    }
  }
  if (failure || files.empty()) {
    throw Error(ErrorKind::bad_input,
                formatted("{}: {}", path_text(folder),
                          failure ? failure.message() : "the folder has no .json file in it"));
  }
  // Shorter names first, so that node9 comes before node10.
  std::ranges::sort(files, {}, [](const std::filesystem::path& file) {
    return std::pair<std::size_t, const std::filesystem::path&>(file.native().size(), file);
  });
  return files;
}

std::string machine_name(const std::filesystem::path& file) {
  return path_text(has_json_extension(file) ? file.stem() : file.filename());
}

}  // namespace

Comparison diff(const std::vector<std::filesystem::path>& snapshots) {
  Comparison comparison;
  const auto attempt = [&](const std::filesystem::path& path, auto read) {
    try {
      read();
    } catch (const Error& error) {
      comparison.unreadable.push_back({path_text(path), error.what()});
    }
  };

  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : snapshots) {
    // To `discover`, an empty name would mean this machine.
    if (path.empty()) throw Error(ErrorKind::invalid_argument, "a snapshot's file name is empty");
    if (std::error_code failure; std::filesystem::is_directory(path, failure)) {
      attempt(path, [&] { std::ranges::move(snapshots_in(path), std::back_inserter(files)); });
    } else {
      files.push_back(path);
    }
  }
  std::map<std::string, int> uses;
  for (const std::filesystem::path& file : files) ++uses[machine_name(file)];

  Cluster cluster;
  // Parsing is most of the work, so a few files are read ahead, on threads if there are any.
  constexpr std::size_t most_ahead = 4;
  std::deque<std::future<std::vector<Part>>> ahead;
  auto next = files.begin();
  for (const std::filesystem::path& file : files) {
    for (; next != files.end() && ahead.size() < most_ahead; ++next) {
      ahead.push_back(std::async([next] { return parts_of(discover({.from = *next})); }));
    }
    attempt(file, [&] {
      const std::string name = machine_name(file);
      cluster.add(uses[name] == 1 ? name : path_text(file), ahead.front().get());
    });
    ahead.pop_front();
  }
  comparison.groups = cluster.groups();
  return comparison;
}

}  // namespace whichgpu
