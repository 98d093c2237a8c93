# Values for the deliveryhero/node-problem-detector chart. See deploy/detector/README.md.
# Generated from monitors/ and checks/ by `npm run generate`.
hostPID: true
resources:
  requests:
    cpu: 100m
    memory: 64Mi
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - key: eks.amazonaws.com/compute-type
              operator: NotIn
              values:
                - fargate
settings:
  log_monitors:
    - /custom-config/kernel-containers.json
    - /custom-config/kernel-hangs.json
    - /custom-config/kernel-hardware.json
    - /custom-config/kernel-network.json
    - /custom-config/kernel-pods.json
    - /custom-config/kernel-storage.json
    - /custom-config/kernel.json
  custom_plugin_monitors:
    - /custom-config/gpu.json
    - /custom-config/kubelet-log.json
    - /custom-config/pressure.json
    - /custom-config/restarts.json
    - /custom-config/services.json
    - /custom-config/volumes.json
  custom_monitor_definitions:
    gpu.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "30s",
          "timeout": "20s",
          "max_output_length": 160,
          "concurrency": 2
        },
        "source": "gpu-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "GPUNeedsReset",
            "reason": "NoGPUNeedsReset",
            "message": "No GPU needs a reset"
          },
          {
            "type": "GPUBroken",
            "reason": "NoGPUBroken",
            "message": "No GPU is broken"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "GPUNeedsReset",
            "reason": "GPUNeedsReset",
            "path": "/custom-config/gpu.sh",
            "args": [
              "46",
              "48",
              "54",
              "62",
              "63",
              "95",
              "109",
              "110",
              "119",
              "120",
              "136",
              "140",
              "142",
              "143",
              "151",
              "155",
              "156",
              "158"
            ]
          },
          {
            "type": "permanent",
            "condition": "GPUBroken",
            "reason": "GPUBroken",
            "path": "/custom-config/gpu.sh",
            "args": ["64", "74", "79"]
          }
        ]
      }
    kernel-containers.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-containers-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "ContainerOOMKilling",
            "pattern": "(?m)^(kernel: )?oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=[^=\\s]+(,cpuset=[^=\\s]*,mems_allowed=[\\d,-]+)?,oom_memcg=([^,\\s]*([-/]pod[^,\\s]+|\\.service|\\.scope)|/([^k,\\s][^,\\s]*)?|/kube(let|-?reserved)?(\\.slice)?),.*"
          },
          {
            "type": "temporary",
            "reason": "ContainerOOMKilling",
            "pattern": "(?m)^(kernel: )?oom-kill:constraint=CONSTRAINT_(CPUSET|MEMORY_POLICY),nodemask=[^=\\s]+(,cpuset=[^=\\s]*,mems_allowed=[\\d,-]+)?,global_oom,.*"
          },
          {
            "type": "temporary",
            "reason": "ContainerOOMKilling",
            "pattern": "(?m)^(kernel: )?([^o\\n]|oom_).*\\nMemory cgroup out of memory: Kill process .* or sacrifice child\\nKilled process \\d+ \\(.*\\),? (UID \\d+, )?total-vm:\\d+kB, anon-rss:\\d+kB, file-rss:\\d+kB, shmem-rss:\\d+kB"
          },
          {
            "type": "temporary",
            "reason": "ContainerOOMKilling",
            "pattern": "(?m)^(kernel: )?Memory cgroup out of memory: Killed process \\d+ \\(.*\\),? (UID \\d+, )?total-vm:\\d+kB, anon-rss:\\d+kB, file-rss:\\d+kB"
          }
        ]
      }
    kernel-hangs.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-hangs-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "TaskHung",
            "pattern": "(?m)^(kernel: )?(INFO: )?task .+:\\d+ blocked (in I/O wait )?for more than \\d+ seconds\\."
          },
          {
            "type": "temporary",
            "reason": "SoftLockup",
            "pattern": "(?m)^(kernel: )?((NMI )?watchdog: )?BUG: soft lockup - CPU#\\d+ stuck for .*"
          }
        ]
      }
    kernel-hardware.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-hardware-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "MemoryReadError",
            "pattern": "(?m)^(kernel: )?EDAC .*CE memory read error .*(\\n [A-Z_]+=.*)*"
          },
          {
            "type": "temporary",
            "reason": "CperHardwareErrorCorrected",
            "pattern": "(?m)^(kernel: )?(\\{\\d+\\})?\\[Hardware Error\\]: event severity: corrected"
          },
          {
            "type": "temporary",
            "reason": "CperHardwareErrorRecoverable",
            "pattern": "(?m)^(kernel: )?(\\{\\d+\\})?\\[Hardware Error\\]: event severity: recoverable"
          },
          {
            "type": "temporary",
            "reason": "GPUXid",
            "pattern": "(?m)^(kernel: )?NVRM: Xid \\(\\S+\\): \\d+.*(\\n [A-Z_]+=.*)*"
          }
        ]
      }
    kernel-network.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-network-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "UnregisterNetDevice",
            "pattern": "(?m)^(kernel: )?unregister_netdevice: waiting for \\S+ to become free.*"
          },
          {
            "type": "temporary",
            "reason": "ConntrackTableFull",
            "pattern": "(?m)^(kernel: )?(nf_conntrack: )+table full( in netns \\d+)?, dropping packet.*"
          },
          {
            "type": "temporary",
            "reason": "EnaReset",
            "pattern": "(?m)^(kernel: )?ena \\S+ \\S+: (Keep alive watchdog timeout|The number of lost tx completions is above the threshold|ENA admin queue is not in running state).*(\\n [A-Z_]+=.*)*"
          }
        ]
      }
    kernel-pods.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-pods-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "PodsOOMKilling",
            "pattern": "(?m)^(kernel: )?oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=[^=\\s]+(,cpuset=[^=\\s]*,mems_allowed=[\\d,-]+)?,oom_memcg=(/kubelet(\\.slice)?)?/(kubelet-)?kubepods(\\.slice)?(/[a-z-]*(burstable|besteffort)(\\.slice)?)?,.*"
          },
          {
            "type": "temporary",
            "reason": "VolumeFailed",
            "pattern": "(?m)^(kernel: )?EXT[234]-fs \\((nvme\\d+n\\d+|xvd[a-z]{2,}|[sv]d([b-z]|[a-z]{2,})|(loop|rbd|nbd|drbd|dm-)\\d+(p\\d+)?)\\): Remounting filesystem read-only"
          },
          {
            "type": "temporary",
            "reason": "VolumeFailed",
            "pattern": "(?m)^(kernel: )?XFS \\((nvme\\d+n\\d+|xvd[a-z]{2,}|[sv]d([b-z]|[a-z]{2,})|(loop|rbd|nbd|drbd|dm-)\\d+(p\\d+)?)\\): ([A-Za-z/ -]+ (\\(0x[0-9a-f]?[0-389ab]\\) detected at .*|[Dd]etected\\.) +Shutting down filesystem|Filesystem has been shut down due to log error).*"
          }
        ]
      }
    kernel-storage.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-storage-monitor",
        "metricsReporting": true,
        "conditions": [],
        "rules": [
          {
            "type": "temporary",
            "reason": "Ext4Error",
            "pattern": "(?m)^(kernel: )?EXT4-fs error .*"
          },
          {
            "type": "temporary",
            "reason": "Ext4Warning",
            "pattern": "(?m)^(kernel: )?EXT4-fs warning .*"
          },
          {
            "type": "temporary",
            "reason": "IOError",
            "pattern": "(?m)^(kernel: )?Buffer I/O error .*"
          },
          {
            "type": "temporary",
            "reason": "IOError",
            "pattern": "(?m)^(kernel: )?(blk_update_request: |print_req_error: )?(I/O|timeout|critical \\w+) error, dev \\S+, sector .*"
          },
          {
            "type": "temporary",
            "reason": "NvmeTimeout",
            "pattern": "(?m)^(kernel: )?nvme nvme\\d+: I/O .*QID \\d+ timeout.*(\\n [A-Z_]+=.*)*"
          }
        ]
      }
    kernel.json: |
      {
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "KernelDeadlock",
            "reason": "KernelHasNoDeadlock",
            "message": "Neither the kubelet nor the runtime is stuck in the kernel"
          },
          {
            "type": "ReadonlyFilesystem",
            "reason": "FilesystemIsNotReadOnly",
            "message": "None of the node's own file systems was remounted read-only"
          },
          {
            "type": "XfsShutdown",
            "reason": "XfsHasNotShutDown",
            "message": "None of the node's own XFS file systems has shut down"
          },
          {
            "type": "CperHardwareErrorFatal",
            "reason": "CperHardwareHasNoFatalError",
            "message": "The firmware has reported no fatal error"
          }
        ],
        "rules": [
          {
            "type": "temporary",
            "reason": "OOMKilling",
            "pattern": "(?m)^(kernel: )?oom-kill:constraint=CONSTRAINT_NONE,nodemask=[^=\\s]+(,cpuset=[^=\\s]*,mems_allowed=[\\d,-]+)?,global_oom,.*"
          },
          {
            "type": "temporary",
            "reason": "OOMKilling",
            "pattern": "(?m)^(kernel: )?([^o\\n]|oom_).*\\nOut of memory: Kill process .* or sacrifice child\\nKilled process \\d+ \\(.*\\),? (UID \\d+, )?total-vm:\\d+kB, anon-rss:\\d+kB, file-rss:\\d+kB, shmem-rss:\\d+kB"
          },
          {
            "type": "temporary",
            "reason": "OOMKilling",
            "pattern": "(?m)^(kernel: )?(Out of memory( \\(oom_kill_allocating_task\\))?: )?Killed process \\d+ \\(.*\\),? (UID \\d+, )?total-vm:\\d+kB, anon-rss:\\d+kB, file-rss:\\d+kB"
          },
          {
            "type": "temporary",
            "reason": "KernelOops",
            "pattern": "(?m)^(kernel: )?BUG: (unable to handle )?kernel NULL pointer dereference.*"
          },
          {
            "type": "temporary",
            "reason": "KernelOops",
            "pattern": "(?m)^(kernel: )?BUG: unable to handle (kernel paging request|page fault) .*"
          },
          {
            "type": "temporary",
            "reason": "KernelOops",
            "pattern": "(?m)^(kernel: )?(Oops: )?(divide error|invalid opcode|general protection fault.*): [0-9a-f]{4} \\[#\\d+\\].*"
          },
          {
            "type": "temporary",
            "reason": "KernelOops",
            "pattern": "(?m)^(kernel: )?Internal error: Oops.* \\[#\\d+\\].*"
          },
          {
            "type": "permanent",
            "condition": "CperHardwareErrorFatal",
            "reason": "CperHardwareErrorFatal",
            "pattern": "(?m)^(kernel: )?(\\{\\d+\\})?\\[Hardware Error\\]: event severity: fatal"
          },
          {
            "type": "permanent",
            "condition": "KernelDeadlock",
            "reason": "RuntimeHung",
            "pattern": "(?m)^(kernel: )?(INFO: )?task (containerd|dockerd?|kubelet):\\d+ blocked (in I/O wait )?for more than \\d+ seconds\\."
          },
          {
            "type": "permanent",
            "condition": "XfsShutdown",
            "reason": "XfsHasShutdown",
            "pattern": "(?m)^(kernel: )?XFS \\((nvme\\d+n\\d+p\\d+|(xv|v|s)d[a-z]+\\d+|xvd[a-z]|[sv]da|md\\d+(p\\d+)?|drill)\\): ([A-Za-z/ -]+ (\\(0x[0-9a-f]?[0-389ab]\\) detected at .*|[Dd]etected\\.) +Shutting down filesystem|Filesystem has been shut down due to log error).*"
          },
          {
            "type": "permanent",
            "condition": "ReadonlyFilesystem",
            "reason": "FilesystemIsReadOnly",
            "pattern": "(?m)^(kernel: )?(EXT[234]-fs \\((nvme\\d+n\\d+p\\d+|(xv|v|s)d[a-z]+\\d+|xvd[a-z]|[sv]da|md\\d+(p\\d+)?|drill)\\): )?Remounting filesystem read-only"
          }
        ]
      }
    kubelet-log.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "20s",
          "timeout": "30s",
          "max_output_length": 160,
          "concurrency": 2
        },
        "source": "kubelet-log-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "PLEGUnhealthy",
            "reason": "PLEGIsHealthy",
            "message": "The kubelet can list containers"
          },
          {
            "type": "PodSandboxNotFound",
            "reason": "NoPodSandboxMissing",
            "message": "No pod sandbox stays missing"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "PLEGUnhealthy",
            "reason": "PLEGUnhealthy",
            "path": "/custom-config/pleg.sh"
          },
          {
            "type": "permanent",
            "condition": "PodSandboxNotFound",
            "reason": "PodSandboxNotFound",
            "path": "/custom-config/sandbox.sh"
          }
        ]
      }
    pressure.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "30s",
          "timeout": "30s",
          "max_output_length": 160,
          "concurrency": 3
        },
        "source": "pressure-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "FDPressure",
            "reason": "NoFDPressure",
            "message": "Enough file descriptors are free"
          },
          {
            "type": "ThreadPressure",
            "reason": "NoThreadPressure",
            "message": "Enough threads are free"
          },
          {
            "type": "ConntrackFull",
            "reason": "ConntrackHasRoom",
            "message": "The connection tracking table has room"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "FDPressure",
            "reason": "FDPressure",
            "path": "/custom-config/pressure.sh",
            "args": ["files", "80"]
          },
          {
            "type": "permanent",
            "condition": "ThreadPressure",
            "reason": "ThreadPressure",
            "path": "/custom-config/pressure.sh",
            "args": ["threads", "90"]
          },
          {
            "type": "permanent",
            "condition": "ConntrackFull",
            "reason": "ConntrackFull",
            "path": "/custom-config/pressure.sh",
            "args": ["conntrack", "90"]
          }
        ]
      }
    restarts.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "1m",
          "timeout": "30s",
          "max_output_length": 160,
          "concurrency": 3
        },
        "source": "restarts-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "FrequentKubeletRestart",
            "reason": "NoFrequentKubeletRestart",
            "message": "The kubelet does not keep restarting"
          },
          {
            "type": "FrequentContainerdRestart",
            "reason": "NoFrequentContainerdRestart",
            "message": "containerd does not keep restarting"
          },
          {
            "type": "FrequentDockerRestart",
            "reason": "NoFrequentDockerRestart",
            "message": "Docker does not keep restarting"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "FrequentKubeletRestart",
            "reason": "FrequentKubeletRestart",
            "path": "/custom-config/restarts.sh",
            "args": ["kubelet", "5", "20"]
          },
          {
            "type": "permanent",
            "condition": "FrequentContainerdRestart",
            "reason": "FrequentContainerdRestart",
            "path": "/custom-config/restarts.sh",
            "args": ["containerd", "5", "20"]
          },
          {
            "type": "permanent",
            "condition": "FrequentDockerRestart",
            "reason": "FrequentDockerRestart",
            "path": "/custom-config/restarts.sh",
            "args": ["docker", "5", "20"]
          }
        ]
      }
    services.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "10s",
          "timeout": "30s",
          "max_output_length": 160,
          "concurrency": 4
        },
        "source": "services-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "KubeletUnhealthy",
            "reason": "KubeletIsHealthy",
            "message": "The kubelet answers its health check"
          },
          {
            "type": "ContainerRuntimeUnhealthy",
            "reason": "ContainerRuntimeIsHealthy",
            "message": "The container runtime answers"
          },
          {
            "type": "SystemdOffline",
            "reason": "SystemdIsOnline",
            "message": "systemd answers"
          },
          {
            "type": "NTPProblem",
            "reason": "NTPIsUp",
            "message": "A time service is running"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "KubeletUnhealthy",
            "reason": "KubeletUnhealthy",
            "path": "/custom-config/kubelet.sh"
          },
          {
            "type": "permanent",
            "condition": "ContainerRuntimeUnhealthy",
            "reason": "ContainerRuntimeUnhealthy",
            "path": "/custom-config/runtime.sh"
          },
          {
            "type": "permanent",
            "condition": "SystemdOffline",
            "reason": "SystemdOffline",
            "path": "/custom-config/systemd.sh"
          },
          {
            "type": "permanent",
            "condition": "NTPProblem",
            "reason": "NTPIsDown",
            "path": "/custom-config/ntp.sh"
          }
        ]
      }
    volumes.json: |
      {
        "plugin": "custom",
        "pluginConfig": {
          "invoke_interval": "1m",
          "timeout": "30s",
          "max_output_length": 160,
          "concurrency": 1
        },
        "source": "volumes-monitor",
        "metricsReporting": true,
        "conditions": [
          {
            "type": "VolumeShutDown",
            "reason": "NoVolumeShutDown",
            "message": "No file system was shut down on purpose"
          }
        ],
        "rules": [
          {
            "type": "permanent",
            "condition": "VolumeShutDown",
            "reason": "VolumeShutDown",
            "path": "/custom-config/volumes.sh"
          }
        ]
      }
    gpu.sh: |
      #!/bin/bash
      # gpu.sh XID...: has a GPU reported one of these codes in this boot, and not been reset since?
      # Whoever has reset a card says so in the kernel's log, with its PCI address or "all":
      #   echo "node-remediator reset GPU 00000000:53:00.0" >/dev/kmsg
      source "${0%/*}/lib.sh" || exit 2

      codes=$*
      [[ $codes =~ ^[0-9]+(\ [0-9]+)*$ ]] || unknown "each XID must be a number"

      # A long log is dear to read, and most nodes have no device of NVIDIA's.
      if on_host cat /proc/bus/pci/devices && [[ -n $output && $output != *$'\t'10de* ]]; then
        healthy "the node has no NVIDIA GPU"
      fi

      # The journal can rotate or be slow while a repair waits, so what was found is kept for this boot.
      known=${TMPDIR:-/tmp}/gpu-$1-$(</proc/sys/kernel/random/boot_id)
      faults=()
      [[ ! -s $known ]] || mapfile -t faults <"$known"

      if ((${#faults[@]} == 0)); then
        read_journal --dmesg
      else
        on_host journalctl --boot --quiet --no-pager --output=cat --dmesg || output=
      fi
      card='[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}'
      error="^NVRM: Xid \((PCI:)?($card)[^)]*\): (${codes// /|}),"
      reset="^node-remediator reset GPU (all$|[0-9a-f]*($card))"

      shopt -s nocasematch
      while read -r line; do
        if [[ $line =~ $error ]]; then
          fault="XID ${BASH_REMATCH[3]} on ${BASH_REMATCH[2]}"
          [[ ${faults[*]-} == *"$fault"* ]] || faults+=("$fault")
        elif [[ $line =~ $reset ]]; then
          address=${BASH_REMATCH[2]}
          for index in "${!faults[@]}"; do
            [[ ${faults[index]} != *"$address" ]] || unset "faults[index]"
          done
        fi
      done < <(grep -iE "$error|$reset" <<<"$output")

      for fault in "${faults[@]}"; do echo "$fault"; done >"$known"

      ((${#faults[@]} > 0)) || healthy "no GPU has such an error"
      printf -v list '%s, ' "${faults[@]}"
      faulty "${list%, }"
    kubelet.sh: |
      #!/bin/bash
      # Does the kubelet answer its health check?
      source "${0%/*}/lib.sh" || exit 2

      on_host curl --silent --show-error --fail --noproxy '*' --max-time 4 \
        http://127.0.0.1:10248/healthz && healthy "the kubelet is healthy"

      # curl's statuses: 7 refused, 22 an HTTP error, 28 timed out, 52 and 56 hung up on.
      case $status in
        22 | 28 | 52 | 56 | "$TIMED_OUT") faulty "the kubelet fails its health check: $output" ;;
        7) ;;
        *) unknown "cannot ask the kubelet: $output" ;;
      esac

      # A kubelet that runs yet refuses is starting, or has its health port elsewhere.
      read_unit kubelet needed
      case $state in
        active | unused) unknown "nothing listens on the kubelet's health port" ;;
        *) faulty "the kubelet is $state" ;;
      esac
    lib.sh: |
      # Shared by the checks. The detector reads exit status 0 as healthy, 1 as faulty and any other as
      # unknown. A fault can get the node rebooted, so a check reports only failures that it recognises.

      set -u

      # Bash itself exits with 1 on some errors, which must not pass for a fault.
      trap 'exit 2' EXIT

      verdict() {
        trap - EXIT
        echo "$2"
        exit "$1"
      }

      healthy() { verdict 0 "$1"; }
      faulty() { verdict 1 "$1"; }
      unknown() { verdict 2 "$1"; }

      readonly TIMED_OUT=124

      # Runs one of the host's own programs, which needs hostPID. Sets $output and $status.
      on_host() {
        output=$(LC_ALL=C timeout 5 nsenter --target 1 --mount --net -- "$@" 2>&1)
        status=$?
        return "$status"
      }

      # read_unit UNIT [needed]: sets $state to the unit's ActiveState, or to `unused` if it is absent or
      # was never meant to run. A needed unit is meant to run even if it is not enabled: Amazon Linux 2023
      # starts the kubelet and containerd without enabling them.
      read_unit() {
        on_host systemctl show "$1" --property=LoadState,ActiveState,UnitFileState ||
          unknown "cannot ask systemd about $1: $output"
        [[ $output =~ ActiveState=([a-z-]+) ]] || unknown "systemd gave no state for $1"
        state=${BASH_REMATCH[1]}
        [[ $output == *LoadState=loaded* ]] || state=unused
        [[ $state != inactive || ${2-} == needed || $output == *UnitFileState=enabled* ]] || state=unused
      }

      # Reads this boot's journal into $output, so that a reboot clears whatever is counted in it.
      read_journal() {
        on_host journalctl --boot --quiet --no-pager --output=cat "$@" ||
          unknown "cannot read the journal: journalctl ended with status $status"
      }
    ntp.sh: |
      #!/bin/bash
      # Is a time service running, and has chrony a source to follow?
      source "${0%/*}/lib.sh" || exit 2

      stopped=
      for unit in chronyd chrony ntpd ntp systemd-timesyncd; do
        read_unit "$unit"
        if [[ $state == active ]]; then
          if [[ $unit == chrony* ]] && on_host chronyc -n tracking; then
            [[ $output != *"Not synchronised"* ]] || faulty "$unit is not synchronised"
          fi
          healthy "$unit is running"
        fi
        [[ $state == unused || -n $stopped ]] || stopped="$unit is $state"
      done

      [[ -z $stopped ]] || faulty "$stopped"
      unknown "no time service is enabled"
    pleg.sh: |
      #!/bin/bash
      # Does the kubelet keep saying that its pod lifecycle event generator has stalled?
      source "${0%/*}/lib.sh" || exit 2

      # A stalled kubelet says so every five seconds. Any kubelet says so for a moment as it starts, so
      # the line must be in two spans that do not touch.
      for span in '--since=-15s' '--since=-45s --until=-30s'; do
        read -ra options <<<"$span"
        read_journal --unit=kubelet "${options[@]}"
        [[ $output == *"PLEG is not healthy"* ]] || healthy "PLEG is healthy"
      done
      faulty "the kubelet reports that PLEG is not healthy"
    pressure.sh: |
      #!/bin/bash
      # pressure.sh files|threads|conntrack PERCENT: is that much of the kernel's table in use?
      source "${0%/*}/lib.sh" || exit 2

      table=$1 percent=$2

      read_proc() {
        on_host cat "$@" || unknown "cannot read $1: $output"
        read -rd '' -a fields <<<"$output"
      }

      case $table in
        files)
          read_proc /proc/sys/fs/file-nr
          used=${fields[0]} limit=${fields[2]}
          ;;
        threads)
          # Each thread takes a process ID, so the lower limit binds.
          read_proc /proc/loadavg /proc/sys/kernel/threads-max /proc/sys/kernel/pid_max
          used=${fields[3]#*/} limit=$((fields[5] < fields[6] ? fields[5] : fields[6]))
          ;;
        conntrack)
          read_proc /proc/sys/net/netfilter/nf_conntrack_{count,max}
          used=${fields[0]} limit=${fields[1]}
          ;;
        *) unknown "no such table: $table" ;;
      esac
      [[ "$used $limit $percent" =~ ^[0-9]+\ [0-9]+\ [0-9]+$ ]] || unknown "$table: not a number"

      # "No limit" is 0, or a number so large that the arithmetic would overflow.
      [[ $limit != 0 && ${#limit} -le 15 ]] || healthy "$table: no limit"

      message="$table: $used of $limit in use"
      ((used * 100 >= limit * percent)) && faulty "$message"
      healthy "$message"
    restarts.sh: |
      #!/bin/bash
      # restarts.sh UNIT LIMIT MINUTES: has the unit started more than LIMIT times in MINUTES, and does it go on?
      source "${0%/*}/lib.sh" || exit 2

      unit=$1 limit=$2 minutes=$3
      [[ $limit =~ ^[0-9]+$ && $minutes =~ ^[0-9]+$ ]] || unknown "LIMIT and MINUTES must be numbers"

      read_journal "--since=-${minutes}min" _PID=1 "UNIT=$unit.service"
      starts=$(grep -c '^Started ' <<<"$output")

      message="starts of $unit in $minutes minutes: $starts"
      ((starts > limit)) || healthy "$message"

      # A burst that has ended needs no reboot. No loop that stays above the limit pauses for this long.
      read_journal "--since=-$((minutes * 60 / (limit + 1)))s" _PID=1 "UNIT=$unit.service"
      grep -q '^Started ' <<<"$output" || healthy "$message, but none lately"
      faulty "$message"
    runtime.sh: |
      #!/bin/bash
      # Does the kubelet's container runtime answer?
      source "${0%/*}/lib.sh" || exit 2

      # Docker may run beside containerd without the kubelet using it.
      runtime=containerd need=
      on_host systemctl show kubelet --property=Requires,Wants
      if [[ $output == *containerd.service* ]]; then
        need=needed
      else
        read_unit docker
        [[ $state == unused ]] || runtime=docker
      fi

      # ctr, because Amazon Linux 2023 has no crictl.
      if [[ $runtime == docker ]]; then
        on_host docker ps --quiet --latest
      else
        on_host ctr version
      fi && healthy "$runtime answers"
      answer=$output
      answer_status=$status

      read_unit "$runtime" "$need"
      case $state in
        unused) unknown "systemd runs neither containerd nor Docker" ;;
        active) ;;
        *) faulty "$runtime is $state" ;;
      esac

      # With its socket elsewhere, a healthy containerd would time out as well.
      if [[ $runtime == containerd ]]; then
        on_host test -S /run/containerd/containerd.sock || unknown "containerd's socket is elsewhere"
      fi
      if [[ $answer_status == "$TIMED_OUT" || $answer =~ deadline\ exceeded|connection\ refused ]]; then
        faulty "$runtime runs but does not answer"
      fi
      unknown "cannot ask $runtime: $answer"
    sandbox.sh: |
      #!/bin/bash
      # Does the kubelet keep asking for one pod sandbox that the runtime does not have?
      source "${0%/*}/lib.sh" || exit 2

      missing_sandboxes() {
        grep -E 'find sandbox.*(not found|does not exist)' <<<"$output" | grep -oE '[0-9a-f]{64}'
      }

      # Deleting a pod often logs this once, so the same sandbox must be in two spans that do not touch.
      # Each is longer than the minute between the kubelet's garbage collections.
      read_journal --unit=kubelet --since=-70s
      recent=$(missing_sandboxes)
      [[ -n $recent ]] || healthy "no sandbox is missing"

      read_journal --unit=kubelet --since=-170s --until=-100s
      for sandbox in $(missing_sandboxes); do
        [[ $recent != *"$sandbox"* ]] || faulty "the kubelet keeps asking for sandbox ${sandbox:0:13}"
      done
      healthy "no sandbox stays missing"
    systemd.sh: |
      #!/bin/bash
      # Does systemd answer?
      source "${0%/*}/lib.sh" || exit 2

      on_host systemctl show --property=Version && healthy "systemd answers"

      if [[ $status == "$TIMED_OUT" || $output =~ timed\ out|Connection\ refused ]]; then
        faulty "systemd does not answer"
      fi
      unknown "cannot ask systemd: $output"
    volumes.sh: |
      #!/bin/bash
      # Has an XFS file system lately been shut down on purpose, as a storage driver may do to a volume?
      source "${0%/*}/lib.sh" || exit 2

      read_journal --dmesg --since=-5min
      pattern='XFS \(([^)]+)\): User initiated shutdown'
      [[ $output =~ $pattern ]] && faulty "the file system on ${BASH_REMATCH[1]} was shut down on purpose"
      healthy "no file system was shut down on purpose"
