#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

namespace whichgpu {

/// Runs a RapidCheck property from a fixed seed, so that every run tries the same cases.
template <typename Property>
void expect_property(Property property, int cases = 200) {
  rc::detail::TestParams parameters;
  parameters.seed = 20261225;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter quiet;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, quiet);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace whichgpu
