apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
makeIPTablesUtilChains: false
resolvConf: ''
enableServer: false
# For its metrics, on the guest's own loopback.
address: 127.0.0.1
readOnlyPort: 10255
# As on EKS, this gives the pods a limit of their own, below the machine's memory.
kubeReserved: { memory: 600Mi }
# Otherwise the kubelet's evictions race with the kernel's OOM killer.
evictionHard: { memory.available: '0%' }
