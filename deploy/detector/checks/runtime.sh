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
