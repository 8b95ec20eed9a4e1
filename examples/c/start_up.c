/* A runtime's start-up: finds the GPUs, skips those that its build cannot use, takes the one with
 * the most free memory, and says why if there is none.
 *
 *   start_up BACKEND SIZE [from=SNAPSHOT]      such as: start_up ./libggml-cuda.so 20GiB
 *
 * BACKEND is the file with the runtime's GPU code, or a profile such as cuda12. */
#include <stdio.h>
#include <whichgpu/whichgpu.h>

static int failed(whichgpu_status status) {
  if (status != WHICHGPU_OK) fprintf(stderr, "%s\n", whichgpu_error_message());
  return status != WHICHGPU_OK;
}

static void explain(const whichgpu_finding* finding) {
  printf("  %s\n  Fix: %s\n", whichgpu_finding_summary(finding), whichgpu_finding_fix(finding));
  for (size_t i = 0; i < whichgpu_finding_command_count(finding); ++i) {
    printf("    %s\n", whichgpu_finding_command(finding, i));
  }
}

/* For each device its verdict, and for a refusal the cause and the fix. */
static int list_devices(const whichgpu_machine* machine, const char* backend) {
  whichgpu_verdicts* verdicts = NULL;
  if (failed(whichgpu_judge(machine, backend, NULL, &verdicts))) return 0;
  for (size_t i = 0; i < whichgpu_verdicts_count(verdicts); ++i) {
    const whichgpu_verdict* verdict = whichgpu_verdicts_at(verdicts, i);
    const char* name = whichgpu_verdict_name(verdict);
    printf("%s: %s\n", name ? name : whichgpu_verdict_device(verdict),
           whichgpu_verdict_verdict(verdict));
    if (!whichgpu_verdict_usable(verdict) && whichgpu_verdict_finding_count(verdict) > 0) {
      explain(whichgpu_verdict_finding(verdict, 0));
    }
  }
  whichgpu_verdicts_free(verdicts);
  return 1;
}

static void report_choice(const whichgpu_selection* selection) {
  const whichgpu_device* gpu = whichgpu_selection_device(selection, 0);
  const int64_t free_bytes = whichgpu_device_free_memory_bytes(gpu);
  printf("using %s", whichgpu_device_id(gpu));
  /* What is unknown is -1. */
  if (free_bytes >= 0) printf(", with %lld MiB free", (long long)(free_bytes >> 20));
  printf("%s\n", whichgpu_device_unified_memory(gpu) == 1 ? ", in the host's memory" : "");
  if (whichgpu_device_index(gpu, "cuda") >= 0) {
    printf("  cuda:%d, sm_%d%d", whichgpu_device_index(gpu, "cuda"),
           whichgpu_device_compute_capability_major(gpu),
           whichgpu_device_compute_capability_minor(gpu));
    if (whichgpu_device_multiprocessors(gpu) > 0) {
      printf(", %d multiprocessors", whichgpu_device_multiprocessors(gpu));
    }
    printf("%s\n", whichgpu_device_virtual_memory(gpu) == 1 ? ", virtual memory" : "");
  }
  /* For the environment of the process that is to load the model. */
  for (size_t i = 0; i < whichgpu_selection_environment_count(selection); ++i) {
    printf("  %s\n", whichgpu_selection_environment(selection, i));
  }
}

static void report_refusal(const whichgpu_machine* machine, const whichgpu_selection* selection) {
  whichgpu_diagnosis* diagnosis = NULL;
  printf("using the CPU\n");
  for (size_t i = 0; i < whichgpu_machine_device_count(machine); ++i) {
    const char* id = whichgpu_device_id(whichgpu_machine_device(machine, i));
    const char* reason = whichgpu_selection_passed_over(selection, id);
    if (reason) printf("  %s: %s\n", id, reason);
  }
  /* With no device there is no verdict, and only the diagnosis can say why. */
  if (whichgpu_machine_device_count(machine) == 0 &&
      !failed(whichgpu_diagnose(machine, &diagnosis)) &&
      whichgpu_diagnosis_finding_count(diagnosis) > 0) {
    explain(whichgpu_diagnosis_finding(diagnosis, 0));
  }
  whichgpu_diagnosis_free(diagnosis);
}

int main(int argc, char** argv) {
  char backend[4200];
  char size[100];
  if (argc < 3) {
    fprintf(stderr, "usage: start_up BACKEND SIZE [from=SNAPSHOT]\n");
    return 2;
  }
  snprintf(backend, sizeof backend, "for=%s", argv[1]);
  snprintf(size, sizeof size, "min_free_memory=%s", argv[2]);
  const char* discovery[] = {"depth=runtime", argv[3], NULL};
  const char* wanted[] = {backend, size, "policy=free-memory", NULL};

  /* A server keeps the monitor, and refreshes before each model that it loads. */
  whichgpu_monitor* monitor = NULL;
  whichgpu_machine* machine = NULL;
  whichgpu_selection* selection = NULL;
  int status = 2;
  if (!failed(whichgpu_monitor_open(discovery, &monitor)) &&
      !failed(whichgpu_monitor_refresh(monitor, &machine)) &&
      !failed(whichgpu_select(machine, wanted, &selection)) && list_devices(machine, argv[1])) {
    status = whichgpu_selection_device_count(selection) > 0 ? 0 : 1;
  }
  if (status == 0) report_choice(selection);
  if (status == 1) report_refusal(machine, selection);
  whichgpu_selection_free(selection);
  whichgpu_machine_free(machine);
  whichgpu_monitor_free(monitor);
  return status;
}
