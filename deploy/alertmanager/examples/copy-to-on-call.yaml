# Written by `npm run generate` from deploy/chart/.
route:
  receiver: default
  routes:
    - receiver: on-call
      matchers:
        - remediation!~"(?i)([ ,]|record|notify|restart-kubelet|restart-runtime|restart-ntp|prune-sandboxes|canary)*"
      continue: true
    - receiver: node-remediator
      matchers:
        - remediation=~".+"
      group_by:
        - alertname
        - problem
      group_wait: 1s
      group_interval: 5s
      repeat_interval: 5m
    - receiver: node-remediator
      matchers:
        - alertname="NodeRemediatorHeartbeat"
      group_by:
        - alertname
        - problem
      group_wait: 1s
      group_interval: 5s
      repeat_interval: 5m
receivers:
  - name: default
  - name: node-remediator
    webhook_configs:
      - url: http://node-remediator.node-remediator.svc:8080/webhook
        send_resolved: true
        max_alerts: 0
        http_config:
          authorization:
            credentials_file: /etc/alertmanager/secrets/node-remediator-token/token
  - name: on-call
    webhook_configs:
      - url: https://pager.example.com/alerts
