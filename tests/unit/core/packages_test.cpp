#include "base/text/format.hpp"
#include "property.hpp"
#include "software/catalogue/catalogue.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

std::string any_release() {
  return formatted("{}.{}.{}", *rc::gen::inRange(0, 3), *rc::gen::inRange(0, 3),
                   *rc::gen::inRange(0, 3));
}

TEST(Specifiers, TakeEachOperator) {
  for (const char* met : {"==2.7.1", "==2.7.*", "~=2.5", "~=2.7.0", ">2.7,<2.10", "!=2.7", ""}) {
    EXPECT_TRUE(meets_specifier("2.7.1+cu126", met)) << met;
  }
  for (const char* unmet : {"==2.7", "!=2.7.*", "~=2.6.0", "~=1.0", ">=2.10", "<=2.7"}) {
    EXPECT_FALSE(meets_specifier("2.7.1+cu126", unmet)) << unmet;
  }
}

TEST(Specifiers, OneThatAVersionMeetsCanBeMet) {
  expect_property([] {
    std::string specifier;
    for (int clauses = *rc::gen::inRange(1, 4); clauses > 0; --clauses) {
      specifier += *rc::gen::element<std::string>("==", "!=", "<", "<=", ">", ">=", "~=") +
                   any_release() + ',';
    }
    RC_ASSERT(!meets_specifier(any_release(), specifier) || can_be_met(specifier));
  });
  EXPECT_FALSE(can_be_met(">=2,<2"));
  EXPECT_FALSE(can_be_met("==1.*,>=2"));
}

TEST(Markers, DependOnlyOnWhatIsNotKnown) {
  WheelPlatform where{.platform = {"Linux", "x86-64"}};
  const auto truth = [&](std::string_view marker) { return evaluate_marker(marker, where); };
  EXPECT_EQ(truth("python_version < '3.10'"), Truth::maybe);
  EXPECT_EQ(truth("python_version < '3.10' and os_name == 'nt'"), Truth::no);
  EXPECT_EQ(truth("python_version < '3.10' or 'linux' in sys_platform"), Truth::yes);
  EXPECT_EQ(truth("os_name == 'posix' or os_name == 'nt' and extra == 'a'"), Truth::yes);
  where.python = "3.9";
  EXPECT_EQ(truth("python_version < '3.10'"), Truth::yes);
  EXPECT_EQ(truth("python_full_version >= '3.9.2'"), Truth::maybe);
  EXPECT_THROW(truth("(python_version < '3.10'"), Error);
}

TEST(Catalogue, EveryLineCanBeRead) {
  std::size_t groups = 0;
  for (const Platform& platform :
       std::vector<Platform>{{"Linux", "x86-64"}, {"Linux", "ARM64"}, {"Windows", "x86-64"}}) {
    const Catalogue catalogue(platform);
    for (const std::string& package : catalogue.packages()) {
      for (const Build* build : catalogue.builds_of(package)) {
        EXPECT_NO_THROW((void)build->requirements_for({platform}, {})) << build->title();
        for (const Binary& binary : build->binaries()) {
          for (const DeviceCode& code : binary.code) groups += code.groups.size();
        }
      }
    }
  }
  EXPECT_GT(groups, 1000U);
}

TEST(Catalogue, FindsCondaBuildsByVersionAndBuildString) {
  const Catalogue catalogue(Platform{"Linux", "x86-64"});
  const auto variant = [&](const char* version, const char* build_string) {
    for (const Build* build : catalogue.conda_builds_of(forge_channel, "pytorch")) {
      if (PackageVersion::parse(build->version) == PackageVersion::parse(version) &&
          build->has_build_string(build_string)) {
        return build->facts().variant;
      }
    }
    return std::string();
  };
  EXPECT_EQ(variant("2.10.0", "cuda129_mkl_py313_h623d66f_303"), "cu129");
  EXPECT_EQ(variant("2.10", "cpu_generic_py312_h0000000_1"), "cpu");
  EXPECT_EQ(variant("2.10.0", "cuda129*"), "cu129");
  EXPECT_EQ(variant("2.10.0", "cuda*"), "cu130");
  EXPECT_EQ(variant("2.10.0", "cuda129_mkl_py313_h623d66f_399"), "");
  EXPECT_EQ(variant("2.5.1", "py3.12_cuda12.4_cudnn9.1.0_0"), "");
  EXPECT_EQ(variant("9.0", "*"), "");
  EXPECT_EQ(variant("2.10.0", "*cuda129*"), "cu129");
  EXPECT_EQ(variant("2.10.0", "*cpu*"), "cpu");
  EXPECT_EQ(variant("2.0.0", "*cuda*"), "");
  EXPECT_TRUE(catalogue.conda_builds_of(forge_channel, "torch").empty());
  for (const Build* build : catalogue.conda_builds_of(forge_channel, "pytorch")) {
    EXPECT_EQ(build->package, "torch");
    EXPECT_FALSE(build->is_on_pypi());
    EXPECT_EQ(build->binaries().empty(), build->facts().variant == "cpu") << build->title();
  }
}

}  // namespace
}  // namespace whichgpu
