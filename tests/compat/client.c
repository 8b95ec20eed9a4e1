/* A C99 program written for release 1.0, which calls every function. It runs in its own folder. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <whichgpu/whichgpu.h>

static void expect(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "client.c:%d failed; last error: %s\n", line, whichgpu_error_message());
  exit(1);
}
#define EXPECT(holds) expect(holds, __LINE__)
#define OK(call) EXPECT((call) == WHICHGPU_OK)

static void expect_key(char* json, const char* key) {
  EXPECT(strstr(json, key) != NULL);
  whichgpu_text_free(json);
}

static void list(const whichgpu_machine* machine) {
  const whichgpu_device* device = NULL;
  char* json = NULL;
  for (size_t i = 0; i < whichgpu_machine_device_count(machine); ++i) {
    device = whichgpu_machine_device(machine, i);
    printf("device %s %s %s %s\n", whichgpu_device_id(device), whichgpu_device_kind(device),
           whichgpu_device_vendor(device), whichgpu_device_name(device));
    printf("  %s %s %s %s %" PRId64 " cuda:%d nvml:%d\n", whichgpu_device_pci_address(device),
           whichgpu_device_compute_capability(device), whichgpu_device_driver_version(device),
           whichgpu_device_availability(device), whichgpu_device_memory_bytes(device),
           whichgpu_device_index(device, "cuda"), whichgpu_device_index(device, "nvml"));
    EXPECT(whichgpu_device_luid(device) == NULL && whichgpu_device_parent(device) == NULL);
    EXPECT(whichgpu_device_numa_node(device) == 0);
  }
  OK(whichgpu_find_device(machine, "cuda:0", &device));
  printf("cuda:0 is %s\n", whichgpu_device_uuid(device));
  EXPECT(whichgpu_find_device(machine, "cuda:7", &device) == 2 && device == NULL);
  OK(whichgpu_machine_json(machine, &json));
  expect_key(json, "\"devices\"");
}

static void doctor(const whichgpu_machine* machine) {
  whichgpu_diagnosis* diagnosis = NULL;
  char* json = NULL;
  OK(whichgpu_diagnose(machine, &diagnosis));
  EXPECT(whichgpu_diagnosis_conclusive(diagnosis));
  for (size_t i = 0; i < whichgpu_diagnosis_finding_count(diagnosis); ++i) {
    const whichgpu_finding* finding = whichgpu_diagnosis_finding(diagnosis, i);
    if (strcmp(whichgpu_finding_code(finding), "order-differs") != 0) continue;
    printf("finding %s\n", whichgpu_finding_code(finding));
    EXPECT(*whichgpu_finding_summary(finding) && *whichgpu_finding_fix(finding));
    EXPECT(whichgpu_finding_evidence_count(finding) > 0 && *whichgpu_finding_evidence(finding, 0));
    const char* id = whichgpu_finding_device(finding);
    const whichgpu_device* device = NULL;
    EXPECT(id == NULL || whichgpu_find_device(machine, id, &device) == WHICHGPU_OK);
  }
  OK(whichgpu_diagnosis_json(diagnosis, &json));
  expect_key(json, "\"findings\"");
  whichgpu_diagnosis_free(diagnosis);
}

static void check(const whichgpu_machine* machine, const char* target, const char* option) {
  const char* options[] = {option, NULL};
  whichgpu_verdicts* verdicts = NULL;
  char* json = NULL;
  OK(whichgpu_judge(machine, target, options, &verdicts));
  printf("check %s %s\n", target, whichgpu_verdicts_answer(verdicts));
  for (size_t i = 0; i < whichgpu_verdicts_count(verdicts); ++i) {
    const whichgpu_verdict* verdict = whichgpu_verdicts_at(verdicts, i);
    EXPECT(strcmp(whichgpu_verdict_device(verdict),
                  whichgpu_device_id(whichgpu_machine_device(machine, i))) == 0);
    printf("  %s %" PRIu32, whichgpu_verdict_verdict(verdict),
           whichgpu_verdict_reasons_bitmask(verdict));
    if (!whichgpu_verdict_usable(verdict) && whichgpu_verdict_finding_count(verdict) > 0) {
      const whichgpu_finding* first = whichgpu_verdict_finding(verdict, 0);
      printf(" %d %s %s", whichgpu_verdict_error_code(verdict), whichgpu_finding_severity(first),
             whichgpu_finding_code(first));
    }
    printf("\n");
  }
  OK(whichgpu_verdicts_json(verdicts, &json));
  expect_key(json, "\"verdicts\"");
  whichgpu_verdicts_free(verdicts);
}

static void pick(const whichgpu_machine* machine) {
  const char* options[] = {"for=tensorrt-rtx", "count=1", "min_memory=8GiB", "policy=performance",
                           NULL};
  whichgpu_selection* selection = NULL;
  char* json = NULL;
  OK(whichgpu_select(machine, options, &selection));
  EXPECT(whichgpu_selection_device_count(selection) == 1);
  printf("pick %s\n", whichgpu_device_name(whichgpu_selection_device(selection, 0)));
  for (size_t i = 0; i < whichgpu_selection_environment_count(selection); ++i) {
    const char* variable = whichgpu_selection_environment(selection, i);
    if (strstr(variable, "CUDA_VISIBLE_DEVICES=") == variable) printf("  %s\n", variable);
  }
  EXPECT(whichgpu_selection_passed_over(
             selection, whichgpu_device_id(whichgpu_machine_device(machine, 1))) != NULL);
  OK(whichgpu_selection_json(selection, &json));
  expect_key(json, "\"environment\"");
  whichgpu_selection_free(selection);
}

int main(int argc, char** argv) {
  const char* replay[] = {"from=machine.json", "depth=runtime", "timeout=5", "topology=true", NULL};
  const char* elsewhere[] = {"gpu=8.9", "gpu=sm_120", "driver=560.35", "os=linux", NULL};
  const char* anonymous[] = {"identify_host=false", NULL};
  const char* any_nic[] = {"nic_level=present", NULL};
  whichgpu_machine* machine = NULL;
  whichgpu_machine* other = NULL;
  char* json = NULL;

  EXPECT(argc == 2 && whichgpu_version()[0] == '1');
  EXPECT(WHICHGPU_INVALID_ARGUMENT == 1 && WHICHGPU_NOT_FOUND == 2 && WHICHGPU_BAD_INPUT == 3 &&
         WHICHGPU_SYSTEM == 4 && WHICHGPU_INTERNAL == 5);
  EXPECT(WHICHGPU_REASON_DRIVER == 1 && WHICHGPU_REASON_DEVICE == 2 &&
         WHICHGPU_REASON_MISSING_DEPENDENCY == 4 && WHICHGPU_REASON_UNKNOWN == 1u << 31);
  OK(whichgpu_discover(replay, &machine));
  OK(whichgpu_hypothetical_machine(elsewhere, &other));
  list(machine);
  doctor(machine);
  check(machine, "tensorrt-rtx", "require=any");
  check(machine, "cuda13", "driver=550.54");
  check(other, "tensorrt-rtx", NULL);
  pick(machine);
  OK(whichgpu_topology_json(machine, any_nic, &json));
  expect_key(json, "\"PHB\"");
  OK(whichgpu_inspect_json("kernel.ptx", NULL, &json));
  expect_key(json, "\"compute_89\"");
  OK(whichgpu_snapshot_json(machine, anonymous, &json));
  expect_key(json, "\"schema\"");
  OK(whichgpu_save_snapshot(machine, argv[1], NULL));
  whichgpu_machine_free(other);
  whichgpu_machine_free(machine);
  return 0;
}
