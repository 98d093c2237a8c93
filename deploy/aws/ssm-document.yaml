# The only commands that node-remediator can run on a node. SSM refuses any other `action`, so
# permission to send this document is not a root shell.
schemaVersion: '2.2'
description: Restarts one service of a Kubernetes node, or removes its dead pod sandboxes.
parameters:
  action:
    type: String
    description: The repair to make.
    allowedValues:
      - restart-kubelet
      - restart-runtime
      - restart-ntp
      - prune-sandboxes
mainSteps:
  - name: repair
    action: aws:runShellScript
    inputs:
      # Above the 90 seconds that systemd gives a hung service before it kills it.
      timeoutSeconds: 150
      runCommand:
        - |
          #!/bin/sh
          set -eu

          fail() {
            echo "$1" >&2
            exit 1
          }

          # Prints the first unit that runs, or else the first that is meant to. One that is
          # merely installed must stay off: two time daemons would fight over the clock.
          unit_in_use() {
            for state in is-active is-enabled is-failed; do
              for unit in "$@"; do
                if systemctl "$state" --quiet "$unit" 2>/dev/null; then
                  echo "$unit"
                  return
                fi
              done
            done
            return 1
          }

          restart() {
            # A unit that has hit its start limit refuses to start until this is done.
            systemctl reset-failed "$1" 2>/dev/null || true
            systemctl restart "$1" || fail "could not restart $1"
            systemctl is-active --quiet "$1" || fail "$1 is not running after its restart"
            echo "restarted $1"
          }

          # Docker may run beside containerd without the kubelet using it.
          restart_runtime() {
            case $(systemctl show kubelet --property=Requires,Wants) in
              *containerd.service*) unit=containerd ;;
              *) unit=$(unit_in_use docker) || unit=containerd ;;
            esac
            restart "$unit"
            # A kubelet that requires its runtime stops with it, and does not come back by itself.
            case $(systemctl show kubelet --property=Requires) in
              *"$unit.service"*) systemctl start kubelet || fail "could not start kubelet" ;;
            esac
          }

          restart_ntp() {
            unit=$(unit_in_use chronyd chrony ntpd ntp systemd-timesyncd) ||
              fail "no time service is enabled"
            restart "$unit"
          }

          # Without --force, crictl refuses a sandbox that is ready.
          prune_sandboxes() {
            command -v crictl >/dev/null || fail "crictl is not installed"
            sandboxes=$(crictl pods --state NotReady --quiet) || fail "could not list sandboxes"
            removed=0
            left=0
            for sandbox in $sandboxes; do
              if crictl rmp "$sandbox" >/dev/null; then
                removed=$((removed + 1))
              elif crictl inspectp "$sandbox" >/dev/null 2>&1; then
                left=$((left + 1))
              fi
            done
            echo "sandboxes removed: $removed"
            [ "$left" -eq 0 ] || fail "sandboxes that could not be removed: $left"
          }

          case '{{ action }}' in
            restart-kubelet) restart kubelet ;;
            restart-runtime) restart_runtime ;;
            restart-ntp) restart_ntp ;;
            prune-sandboxes) prune_sandboxes ;;
            *) fail "unknown action" ;;
          esac
