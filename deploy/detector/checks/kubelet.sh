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
