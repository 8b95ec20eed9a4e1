apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  restartPolicy: Never
  initContainers:
    - name: gpu-health
      image: my-image # Any that has whichgpu.
      command: ["whichgpu", "health", "--expect-gpus", "2"]
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {limits: {nvidia.com/gpu: 2}}
  containers:
    - name: train
      image: my-image
      resources: {limits: {nvidia.com/gpu: 2}}
