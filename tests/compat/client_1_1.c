/* A C99 program written for release 1.1, which calls every function that 1.1 added. It runs in its
 * own folder. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <whichgpu/whichgpu.h>

static void expect(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "client_1_1.c:%d failed; last error: %s\n", line, whichgpu_error_message());
  exit(1);
}
#define EXPECT(holds) expect(holds, __LINE__)
#define OK(call) EXPECT((call) == WHICHGPU_OK)
#define SAME(text, expected) EXPECT((text) != NULL && strcmp(text, expected) == 0)

static void expect_key(char* json, const char* key) {
  EXPECT(strstr(json, key) != NULL);
  whichgpu_text_free(json);
}

static void list(const whichgpu_machine* machine) {
  const whichgpu_device* first = whichgpu_machine_device(machine, 0);
  for (size_t i = 0; i < whichgpu_machine_device_count(machine); ++i) {
    const whichgpu_device* device = whichgpu_machine_device(machine, i);
    printf("device %s free %" PRId64 " unified %d\n", whichgpu_device_pci_address(device),
           whichgpu_device_free_memory_bytes(device), whichgpu_device_unified_memory(device));
    printf("  capability %d %d multiprocessors %d virtual %d reaches the first %d\n",
           whichgpu_device_compute_capability_major(device),
           whichgpu_device_compute_capability_minor(device),
           whichgpu_device_multiprocessors(device), whichgpu_device_virtual_memory(device),
           whichgpu_device_peer_access(device, first));
  }
  EXPECT(whichgpu_device_vendor_id(first) == 0x10de && whichgpu_device_product_id(first) == 0x2330);
  EXPECT(whichgpu_device_integrated(first) == 0 && whichgpu_device_gfx_target(first) == NULL);
  EXPECT(whichgpu_device_hardware_decompression(first) == 0);
  EXPECT(whichgpu_device_power_limit_watts(first) == 700);
  EXPECT(whichgpu_device_memory_bandwidth(first) == INT64_C(3352320000000));
  EXPECT(whichgpu_device_cuda_version_number(first) == 13000);
  EXPECT(whichgpu_device_unreadable(first, "free_memory_bytes") == NULL);
  SAME(whichgpu_device_cuda_version(first), "13.0");
  SAME(whichgpu_device_kernel_driver(first), "nvidia");
  EXPECT(whichgpu_machine_warning(machine, whichgpu_machine_warning_count(machine)) == NULL);
}

static void doctor(const whichgpu_machine* machine) {
  whichgpu_diagnosis* diagnosis = NULL;
  OK(whichgpu_diagnose(machine, &diagnosis));
  EXPECT(whichgpu_diagnosis_check_count(diagnosis) > 0);
  const whichgpu_check* check = whichgpu_diagnosis_check(diagnosis, 0);
  SAME(whichgpu_check_device(check), whichgpu_device_id(whichgpu_machine_device(machine, 0)));
  EXPECT(whichgpu_check_detail(check) != NULL);
  printf("doctor %s %s\n", whichgpu_check_name(check), whichgpu_check_status(check));
  whichgpu_diagnosis_free(diagnosis);
}

static void health(const whichgpu_machine* machine) {
  const char* options[] = {"expect_gpus=4", NULL};
  whichgpu_health_report* report = NULL;
  char* json = NULL;
  OK(whichgpu_health(machine, options, &report));
  EXPECT(whichgpu_health_finding_count(report) > 0 && whichgpu_health_check_count(report) > 0);
  EXPECT(whichgpu_health_check(report, 0) != NULL);
  const whichgpu_finding* finding = whichgpu_health_finding(report, 0);
  printf("health %d %s\n", whichgpu_health_fit(report), whichgpu_finding_code(finding));
  EXPECT(whichgpu_finding_command(finding, whichgpu_finding_command_count(finding)) == NULL);
  OK(whichgpu_health_json(report, &json));
  expect_key(json, "\"readings\"");
  whichgpu_health_free(report);
}

static void packages(const whichgpu_machine* machine) {
  const char* options[] = {"package=torch==2.7.1", "python_version=3.12", "processor=x86_64", NULL};
  const char* no_interpreter[] = {"python=absent/python", NULL};
  whichgpu_verdicts* verdicts = NULL;
  char* json = NULL;
  OK(whichgpu_judge_packages(machine, options, &verdicts));
  const whichgpu_verdict* verdict = whichgpu_verdicts_at(verdicts, 0);
  EXPECT(strncmp(whichgpu_verdict_target(verdict), "torch", 5) == 0);
  printf("check %s %s %s\n", whichgpu_verdicts_answer(verdicts), whichgpu_verdict_name(verdict),
         whichgpu_verdict_driver_version(verdict));
  whichgpu_verdicts_free(verdicts);
  EXPECT(whichgpu_judge_environment(machine, no_interpreter, &verdicts) != WHICHGPU_OK);
  OK(whichgpu_suggest_json(machine, options, &json));
  expect_key(json, "\"2.7.1");
}

static void pick(const whichgpu_machine* machine) {
  const char* options[] = {"policy=free-memory", "min_free_memory=20GiB", "by=index", NULL};
  whichgpu_selection* selection = NULL;
  OK(whichgpu_select(machine, options, &selection));
  printf("pick %s\n", whichgpu_device_pci_address(whichgpu_selection_device(selection, 0)));
  EXPECT(whichgpu_selection_warning(selection, whichgpu_selection_warning_count(selection)) ==
         NULL);
  whichgpu_selection_free(selection);
}

static void place(const whichgpu_machine* machine) {
  const char* options[] = {"per_rank=true", "memory_policy=bind", NULL};
  whichgpu_placement* plan = NULL;
  char* json = NULL;
  OK(whichgpu_place(machine, options, &plan));
  EXPECT(whichgpu_placement_device_count(plan) == 1 && whichgpu_placement_enforceable(plan) == 1);
  const whichgpu_device* device = whichgpu_placement_device(plan, 0);
  printf("place rank %d of %d on %s\n  cpus", whichgpu_placement_rank(plan),
         whichgpu_placement_local_size(plan), whichgpu_device_pci_address(device));
  for (size_t i = 0; i < whichgpu_placement_cpu_count(plan); ++i) {
    printf(" %d", whichgpu_placement_cpu(plan, i));
  }
  EXPECT(whichgpu_placement_memory_node_count(plan) == 1);
  printf(" memory %s %d\n", whichgpu_placement_memory_policy(plan),
         whichgpu_placement_memory_node(plan, 0));
  for (size_t i = 0; i < whichgpu_placement_environment_count(plan); ++i) {
    const char* variable = whichgpu_placement_environment(plan, i);
    if (strstr(variable, "CUDA_VISIBLE_DEVICES=") == variable) printf("  %s\n", variable);
  }
  EXPECT(whichgpu_placement_nic_count(plan) == 0 && whichgpu_placement_nic(plan, 0) == NULL);
  EXPECT(whichgpu_placement_warning(plan, whichgpu_placement_warning_count(plan)) == NULL);
  EXPECT(whichgpu_placement_passed_over(plan, whichgpu_device_id(device)) == NULL);
  OK(whichgpu_placement_json(plan, &json));
  expect_key(json, "\"local_rank\"");
  whichgpu_placement_free(plan);
}

static void diff(void) {
  const char* snapshots[] = {"machine_1_1.json", "machine.json", "kernel.ptx", NULL};
  whichgpu_comparison* comparison = NULL;
  char* json = NULL;
  OK(whichgpu_diff(snapshots, NULL, &comparison));
  EXPECT(whichgpu_comparison_group_count(comparison) == 2);
  EXPECT(whichgpu_comparison_unreadable_count(comparison) == 1);
  EXPECT(strstr(whichgpu_comparison_unreadable(comparison, 0), "kernel.ptx") != NULL);
  const whichgpu_group* group = whichgpu_comparison_group(comparison, 1);
  EXPECT(whichgpu_group_machine_count(group) == 1);
  for (size_t i = 0; i < whichgpu_group_difference_count(group); ++i) {
    const whichgpu_difference* difference = whichgpu_group_difference(group, i);
    EXPECT(whichgpu_difference_summary(difference) != NULL);
    if (strcmp(whichgpu_difference_property(difference), "driver_version") != 0) continue;
    printf("diff %s %s %s %s\n", whichgpu_group_machine(group, 0),
           whichgpu_difference_subject(difference), whichgpu_difference_expected(difference),
           whichgpu_difference_found(difference));
  }
  OK(whichgpu_comparison_json(comparison, &json));
  expect_key(json, "\"groups\"");
  whichgpu_comparison_free(comparison);
}

int main(void) {
  const char* options[] = {"from=machine_1_1.json", "signals=all", "ranking=true", NULL};
  whichgpu_monitor* monitor = NULL;
  whichgpu_machine* machine = NULL;
  OK(whichgpu_monitor_open(options, &monitor));
  OK(whichgpu_monitor_refresh(monitor, &machine));
  whichgpu_monitor_free(monitor);
  list(machine);
  doctor(machine);
  health(machine);
  packages(machine);
  pick(machine);
  place(machine);
  diff();
  whichgpu_machine_free(machine);
  return 0;
}
