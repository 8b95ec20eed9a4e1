/* Prints what `whichgpu list --json` or `whichgpu doctor --json` does. */
#include <stdio.h>
#include <string.h>
#include <whichgpu/whichgpu.h>

int main(int argc, char** argv) {
  const char* options[] = {"depth=runtime", NULL};
  whichgpu_machine* machine = NULL;
  whichgpu_diagnosis* diagnosis = NULL;
  char* json = NULL;
  if (argc < 2 || whichgpu_discover(options, &machine) || whichgpu_diagnose(machine, &diagnosis) ||
      (strcmp(argv[1], "doctor") == 0 ? whichgpu_diagnosis_json(diagnosis, &json)
                                      : whichgpu_machine_json(machine, &json))) {
    fputs(whichgpu_error_message(), stderr);
    return 2;
  }
  fputs(json, stdout);
  whichgpu_text_free(json);
  whichgpu_diagnosis_free(diagnosis);
  whichgpu_machine_free(machine);
  return 0;
}
