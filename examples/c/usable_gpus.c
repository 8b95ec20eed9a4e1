/* Says which GPUs a target can use, and why not the others: usable_gpus TARGET [from=SNAPSHOT] */
#include <stdio.h>
#include <whichgpu/whichgpu.h>

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: usable_gpus TARGET [from=SNAPSHOT]\n");
    return 2;
  }
  const char* target = argv[1];
  const char* options[] = {"depth=runtime", argv[2], NULL};

  whichgpu_machine* machine = NULL;
  whichgpu_verdicts* verdicts = NULL;
  if (whichgpu_discover(options, &machine) != WHICHGPU_OK ||
      whichgpu_judge(machine, target, NULL, &verdicts) != WHICHGPU_OK) {
    fprintf(stderr, "%s\n", whichgpu_error_message());
    whichgpu_machine_free(machine);
    return 2;
  }
  if (whichgpu_verdicts_count(verdicts) == 0) puts("no GPU was found");
  for (size_t i = 0; i < whichgpu_verdicts_count(verdicts); ++i) {
    const whichgpu_device* device = whichgpu_machine_device(machine, i);
    const whichgpu_verdict* verdict = whichgpu_verdicts_at(verdicts, i);
    printf("%s: %s\n", whichgpu_device_id(device), whichgpu_verdict_verdict(verdict));
    for (size_t j = 0; j < whichgpu_verdict_finding_count(verdict); ++j) {
      printf("  %s\n", whichgpu_finding_summary(whichgpu_verdict_finding(verdict, j)));
    }
  }
  whichgpu_verdicts_free(verdicts);
  whichgpu_machine_free(machine);
  return 0;
}
