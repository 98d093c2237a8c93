# Withdraws a faulty GPU and resets it while the node's other cards work on. If that fails, the node
# is rebooted, and must pass NVIDIA's diagnosis or be replaced. This has never met a GPU.
#
# It is for the EKS image with NVIDIA's driver on the host, and a node group called `gpu`. Its pods are
# privileged, so the namespace's Pod Security level must be too. A diagnosis that cannot pass would
# replace good machines, so try it first: node-remediator repair NODE --steps gpu-diag --reason Trial
optionalRules: [nvidia]

rules:
  NodeGPUNeedsReset:
    remediation: isolate-gpu,reset-gpu,reboot,replace
    # A quarantine would cordon the good cards too.
    labels: { quarantine: 'false' }

config:
  actions:
    reset-gpu: { job: { podTemplate: reset-gpu }, timeout: 5m }
    gpu-diag: { job: { podTemplate: gpu-diag }, drain: true, timeout: 20m }
  pools:
    gpu: { hooks: { beforeUncordon: [gpu-diag] } }

podTemplates:
  reset-gpu:
    spec:
      automountServiceAccountToken: false
      hostPID: true
      containers:
        - name: reset
          image: public.ecr.aws/docker/library/busybox:1.37
          securityContext: { privileged: true }
          command: [nsenter, -t, '1', -m, --, sh, -c]
          args:
            - |
              set -eu
              fail() {
                echo "$1" >&2
                exit 1
              }

              [ -n "$GPU_UUID" ] || fail "The alert names no card."
              addresses=$(nvidia-smi -i "$GPU_UUID" --query-gpu=pci.bus_id --format=csv,noheader)
              users=$(nvidia-smi -i "$GPU_UUID" --query-compute-apps=pid --format=csv,noheader)
              [ -z "$users" ] || fail "These processes still compute on the card: $users"

              # A reset is refused while anything has the card open.
              if systemctl is-active --quiet nvidia-persistenced; then
                trap 'systemctl start nvidia-persistenced' EXIT
                trap 'exit 1' TERM
                systemctl stop nvidia-persistenced
              fi

              # The kubelet starts NVIDIA's agents again, and later each time. Linux cuts their names.
              agents='dcgm-exporter|nv-hostengine|nvidia-device-p|gpu-kubelet-plu|gpu-feature-dis'
              for pause in 5 15 0; do
                pkill -x "$agents" || true
                sleep 2
                if nvidia-smi --gpu-reset -i "$GPU_UUID"; then
                  # The detector holds the XID against the card until it reads this line.
                  for address in $addresses; do
                    echo "node-remediator reset GPU $address" | tee /dev/kmsg
                  done
                  exit 0
                fi
                sleep "$pause"
              done
              fail "The card could not be reset."

  gpu-diag:
    spec:
      automountServiceAccountToken: false
      containers:
        - name: diagnose
          image: nvcr.io/nvidia/cloud-native/dcgm:4.4.2-1-ubuntu22.04
          securityContext: { privileged: true }
          # Every card, the withdrawn one too. With the GPU Operator, add runtimeClassName: nvidia.
          env:
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: 'compute,utility' }
          command: [sh, -c]
          args: [nv-hostengine && dcgmi diag -r 2]
