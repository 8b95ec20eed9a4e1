#include "software/lists/pipfile_lock.hpp"

#include "base/json/json.hpp"
#include "base/text/strings.hpp"
#include "software/lists/project_requirements.hpp"

namespace whichgpu {
namespace {

std::string text_of_json(const Json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}

/// Pipenv asks only its first source for a package that names none.
PackageIndex pipenv_index(const Json& sources, const std::string& name, const std::string& place,
                          const System& system) {
  for (const Json& source : sources) {
    if (!name.empty() && text_of_json(member_of(source, "name")) != name) continue;
    return PackageIndex::named(with_variables(text_of_json(member_of(source, "url")), system),
                               place, false);
  }
  return {name.empty() || name == "pypi" ? "" : "https://", place};
}

}  // namespace

void read_pipfile_lock(const FilePath& file, std::string_view text, ListReading& reading) {
  const std::string place = path_text(file);
  const Json top = parse_json_object(text, place);
  const Json& meta = member_of(top, "_meta");
  if (!meta.is_object()) refuse_list(place, "it is JSON, but no Pipfile.lock");
  Names categories;
  for (const auto& category : top.items()) {
    if (!is_among(category.key(), "_meta default")) categories.push_back(category.key());
  }
  reading.refuse_unknown_extras(place, categories);
  const std::string python = text_of_json(member_of(member_of(meta, "requires"), "python_version"));
  if (!python.empty()) reading.list.pythons &= pythons_meeting("==" + python + ".*");
  for (const auto& category : top.items()) {
    if (category.key() == "_meta") continue;
    for (const auto& item : category.value().items()) {
      const auto field = [&](const char* key) {
        return text_of_json(member_of(item.value(), key));
      };
      const auto required =
          parse_requirement(item.key() + (field("version") == "*" ? "" : field("version")));
      if (!required) refuse_list(place, "a package has no valid name or version");
      if (category.key() != "default" && !reading.has_extra(category.key())) {
        reading.leave_out(place, required->name, only_for_extra(category.key()));
        continue;
      }
      ListedPackage package{
          .required = *required,
          .place = place,
          .state = ListedPackage::State::locked,
          .pythons = reading.pythons_for(field("markers"), place),
          .index = pipenv_index(member_of(meta, "sources"), field("index"), place, reading.system)};
      for (const Json& hash : member_of(item.value(), "hashes")) {
        package.hashes.push_back(text_of_json(hash).substr(text_of_json(hash).find(':') + 1));
      }
      if (const std::string location = field("file") + field("path") + field("git");
          !location.empty()) {
        package.set_location(location);
      }
      reading.add(std::move(package));
    }
  }
}

}  // namespace whichgpu
