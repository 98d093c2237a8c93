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
