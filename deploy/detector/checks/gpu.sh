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
