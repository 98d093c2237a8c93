# Written by `npm run generate` from deploy/chart/.
route:
  receiver: default
  routes:
    - receiver: node-remediator
      matchers:
        - remediation=~".+"
      group_by:
        - alertname
        - problem
      group_wait: 1s
      group_interval: 5s
      repeat_interval: 5m
      routes:
        - receiver: node-remediator
          matchers:
            - remediation!~"(?i)([ ,]|record|notify|restart-kubelet|restart-runtime|restart-ntp|prune-sandboxes|canary)*"
            - problem!~"NotReady|KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy"
          active_time_intervals:
            - maintenance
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
time_intervals:
  - name: maintenance
    time_intervals:
      - times:
          - start_time: '01:00'
            end_time: '05:00'
