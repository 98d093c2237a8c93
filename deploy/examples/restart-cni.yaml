# A node that is Ready and starts no pod gets a new pod of the VPC CNI, then a reboot, and is then
# replaced. This has never met the real VPC CNI.
rules:
  NodeStartsNoPods: { remediation: 'restart-cni,reboot,replace' }

config:
  actions:
    restart-cni:
      evictPod: { namespace: kube-system, selector: k8s-app=aws-node }
      timeout: 5m
  hooks:
    # A drain takes the stuck pods away, and the alert with them. Only a new pod proves the cure.
    beforeUncordon: [canary]
