#include "software/binary/message_pack.hpp"

#include "base/json/json.hpp"

namespace whichgpu {
namespace {

/// Builds no tree, and bounds the depth to which the parser recurses.
class MessagePackEvents : public nlohmann::json_sax<Json> {
 public:
  explicit MessagePackEvents(const VisitMessagePack& visit) : visit_(visit) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool string(string_t& text) override {
    visit_(keys_, text);
    return true;
  }
  bool start_object(std::size_t size) override {
    keys_.emplace_back();
    return start_array(size);
  }
  bool key(string_t& name) override {
    keys_.back() = name;
    visit_(keys_, "");
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return end_array();
  }
  bool start_array(std::size_t /*size*/) override { return ++depth_ <= deepest; }
  bool end_array() override {
    --depth_;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int deepest = 16;
  const VisitMessagePack& visit_;
  std::vector<std::string> keys_;
  int depth_ = 0;
};

}  // namespace

void visit_message_pack(const Region& region, const VisitMessagePack& visit) {
  MessagePackEvents events(visit);
  const std::string bytes = region.read(0, region.size(), "a MessagePack table");
  if (!Json::sax_parse(bytes, &events, Json::input_format_t::msgpack, false)) {
    region.reject("truncated or damaged: a MessagePack table is invalid");
  }
}

}  // namespace whichgpu
