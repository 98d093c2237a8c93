apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
makeIPTablesUtilChains: false
resolvConf: ''
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
# The lab's API server has no certificate with which to ask for a pod's log.
authentication: { anonymous: { enabled: true } }
authorization: { mode: AlwaysAllow }
# For its metrics.
readOnlyPort: 10255
# As on EKS, this gives the pods a limit of their own, below the machine's memory.
kubeReserved: { memory: 600Mi }
# Otherwise the kubelet's evictions race with the kernel's OOM killer.
evictionHard: { memory.available: '0%' }
