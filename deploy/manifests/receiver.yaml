# Written by `npm run generate` from deploy/chart/.
apiVersion: v1
kind: Namespace
metadata:
  name: node-remediator
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeissuereports.node-remediator.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: node-remediator.dev
  scope: Cluster
  names:
    kind: NodeIssueReport
    plural: nodeissuereports
    singular: nodeissuereport
    shortNames:
      - nir
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Node
          type: string
          jsonPath: .spec.nodeName
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Problem
          type: string
          jsonPath: .spec.alerts[0].problem
        - name: Since
          type: date
          jsonPath: .status.since
        - name: Instance
          type: string
          jsonPath: .spec.instanceID
          priority: 1
        - name: Pool
          type: string
          jsonPath: .spec.pool
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: One machine's problems, and what node-remediator did about them.
          required:
            - spec
          properties:
            spec:
              type: object
              properties:
                nodeName:
                  type: string
                  description: The Node's name, which another machine may reuse.
                nodeUID:
                  type: string
                  description: The one Node that this report is about.
                instanceID:
                  description: Its EC2 instance. Absent if it has none.
                  type: string
                pool:
                  description: Its pool. Absent if it has no pool label.
                  type: string
                alerts:
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        description: Tells this rule from the others on the report.
                      alertname:
                        type: string
                        description: The rule's name.
                      problem:
                        type: string
                        description: The problem label.
                      ladder:
                        type: array
                        items:
                          type: string
                        description: The steps of the remediation label.
                      summary:
                        type: string
                        description: The alert's own words, shortened.
                      dryRun:
                        description: True if the rule is a dry run.
                        type: boolean
                      needsApproval:
                        description: True if a person must approve.
                        type: boolean
                      quarantine:
                        description: True if the node is to be cordoned while its repair waits.
                        type: boolean
                      unalerted:
                        description: Set if no alert came, because the node took this part of monitoring with it.
                        type: string
                      requestedAt:
                        description: Set if a person asked for it, and no rule.
                        type: string
                        format: date-time
                      nodeSelector:
                        description: 'The nodes that the rule is for. Absent: all.'
                        type: string
                      settle:
                        description: How long its problem must stay away, such as 3m.
                        type: string
                      condition:
                        description: A Node condition that must be True for it to begin.
                        type: string
                      labels:
                        description: The labels, to match silences. Absent for record and notify.
                        type: object
                        additionalProperties:
                          type: string
                      count:
                        type: integer
                        description: How many episodes there were. Repeated deliveries are one episode.
                      firstSeen:
                        type: string
                        format: date-time
                        description: The start of the first episode.
                      startsAt:
                        type: string
                        format: date-time
                        description: The start of the latest episode.
                      seenAt:
                        description: When that episode arrived, by the receiver's clock.
                        type: string
                        format: date-time
                      lastEndedAt:
                        description: The end of the episode before it.
                        type: string
                        format: date-time
                      unbrokenSince:
                        description: The start of an earlier episode, if the problem has not settled since then.
                        type: string
                        format: date-time
                      earlierStarts:
                        description: The starts of up to ten before it.
                        type: array
                        items:
                          type: string
                          format: date-time
                      sources:
                        type: array
                        items:
                          type: object
                          properties:
                            fingerprint:
                              type: string
                              description: Alertmanager's fingerprint.
                            startsAt:
                              type: string
                              format: date-time
                              description: The latest start that was delivered in this episode.
                            lastSeen:
                              type: string
                              format: date-time
                              description: When it was last delivered as firing, to within five minutes.
                            resolvedAt:
                              description: When it ended. Absent while it fires.
                              type: string
                              format: date-time
                            gpu:
                              description: Its label gpu_uuid.
                              type: string
                          required:
                            - fingerprint
                            - startsAt
                            - lastSeen
                        description: Its copies, one for each Prometheus replica or exporter.
                    required:
                      - key
                      - alertname
                      - problem
                      - ladder
                      - summary
                      - count
                      - firstSeen
                      - startsAt
                      - sources
                  description: One entry for each rule and problem that has fired.
                droppedAlerts:
                  description: Entries removed to keep the report small.
                  type: integer
                requests:
                  description: What people have asked for.
                  type: object
                  properties:
                    override:
                      description: Lets one repair pass the limits, halts, breakers and pod protections.
                      type: object
                      properties:
                        repair:
                          type: string
                          description: The repair, as status.waiting.repair names it.
                        at:
                          type: string
                          format: date-time
                          description: When it was asked for.
                        reason:
                          description: Why.
                          type: string
                      required:
                        - repair
                        - at
                    repair:
                      description: Asks for a repair with no alert. The leader removes it as it takes it.
                      type: object
                      properties:
                        at:
                          type: string
                          format: date-time
                          description: The present time. Each new value asks for one repair.
                        steps:
                          type: array
                          items:
                            type: string
                          description: The ladder.
                        reason:
                          type: string
                          description: Why.
                      required:
                        - at
                        - steps
                        - reason
                    approve:
                      description: Set to status.awaitingApproval to approve that repair.
                      type: string
                    cancel:
                      description: Set to the present time to stop the repair and drop the alerts that wait.
                      type: string
                    retry:
                      description: Set to the present time to lift a failure and serve the open alerts again.
                      type: string
                    notes:
                      description: What the commands add to those three, for the timeline.
                      type: object
                      properties:
                        approve:
                          type: object
                          properties:
                            value:
                              type: string
                              description: The value of the request that it belongs to.
                            at:
                              type: string
                              format: date-time
                              description: When that was set.
                            reason:
                              type: string
                              description: Why. Empty if no reason was given.
                          required:
                            - value
                            - at
                            - reason
                        cancel:
                          type: object
                          properties:
                            value:
                              type: string
                              description: The value of the request that it belongs to.
                            at:
                              type: string
                              format: date-time
                              description: When that was set.
                            reason:
                              type: string
                              description: Why. Empty if no reason was given.
                          required:
                            - value
                            - at
                            - reason
                        retry:
                          type: object
                          properties:
                            value:
                              type: string
                              description: The value of the request that it belongs to.
                            at:
                              type: string
                              format: date-time
                              description: When that was set.
                            reason:
                              type: string
                              description: Why. Empty if no reason was given.
                          required:
                            - value
                            - at
                            - reason
              required:
                - nodeName
                - nodeUID
                - alerts
              description: What alerts and people said. Any replica writes it.
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Observed
                    - Waiting
                    - Repairing
                    - Repaired
                    - Failed
                  description: Where the node stands.
                reason:
                  type: string
                  description: The cause in one PascalCase word.
                message:
                  type: string
                  description: The cause in a sentence.
                since:
                  type: string
                  format: date-time
                  description: When the phase or reason last changed.
                conditions:
                  description: Repairing, Waiting, Repaired and Failed, for `kubectl wait`.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: Repairing, Waiting, Repaired or Failed.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                        description: Whether it holds.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When that last changed.
                      reason:
                        type: string
                        description: The cause in one PascalCase word.
                    required:
                      - type
                      - status
                      - lastTransitionTime
                    x-kubernetes-preserve-unknown-fields: true
                format:
                  description: The shape of this status. One without it is migrated when it is read.
                  type: integer
                revision:
                  type: integer
                  description: Counts status writes, so that a stale one is refused.
                repair:
                  description: The repair under way.
                  type: object
                  properties:
                    id:
                      type: string
                      description: Names this repair, as in an approval.
                    cause:
                      type: object
                      properties:
                        key:
                          type: string
                          description: Tells this rule from the others on the report.
                        alertname:
                          type: string
                          description: The rule's name.
                        problem:
                          type: string
                          description: The problem label.
                        ladder:
                          type: array
                          items:
                            type: string
                          description: The steps of the remediation label.
                        summary:
                          type: string
                          description: The alert's own words, shortened.
                        dryRun:
                          description: True if the rule is a dry run.
                          type: boolean
                        needsApproval:
                          description: True if a person must approve.
                          type: boolean
                        quarantine:
                          description: True if the node is to be cordoned while its repair waits.
                          type: boolean
                        unalerted:
                          description: Set if no alert came, because the node took this part of monitoring with it.
                          type: string
                        requestedAt:
                          description: Set if a person asked for it, and no rule.
                          type: string
                          format: date-time
                        nodeSelector:
                          description: 'The nodes that the rule is for. Absent: all.'
                          type: string
                        settle:
                          description: How long its problem must stay away, such as 3m.
                          type: string
                        condition:
                          description: A Node condition that must be True for it to begin.
                          type: string
                        labels:
                          description: The labels, to match silences. Absent for record and notify.
                          type: object
                          additionalProperties:
                            type: string
                      required:
                        - key
                        - alertname
                        - problem
                        - ladder
                        - summary
                      description: The alert that started it.
                      x-kubernetes-preserve-unknown-fields: true
                    fingerprints:
                      type: array
                      items:
                        type: string
                      description: That alert's fingerprints.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it began.
                    rung:
                      type: integer
                      description: The index in cause.ladder of the step that runs or comes next.
                    slot:
                      description: 'The concurrency slot that it holds. Absent: none.'
                      type: string
                      enum:
                        - Ordinary
                        - Unreachable
                    slotSince:
                      description: When it last took a slot.
                      type: string
                      format: date-time
                    steps:
                      type: array
                      items:
                        type: object
                        properties:
                          step:
                            type: string
                            description: The step.
                          stage:
                            type: string
                            description: How far it has come.
                          committed:
                            description: True in a stage that nothing can call off.
                            type: boolean
                          startedAt:
                            type: string
                            format: date-time
                            description: When it began.
                          stageSince:
                            type: string
                            format: date-time
                            description: When the stage began.
                          endedAt:
                            description: When it ended. Absent while it runs.
                            type: string
                            format: date-time
                          outcome:
                            description: Its end.
                            type: string
                            enum:
                              - Succeeded
                              - Failed
                              - Skipped
                              - Stopped
                          reason:
                            type: string
                            description: The cause in one PascalCase word.
                          message:
                            type: string
                            description: The cause in a sentence.
                          unreachable:
                            description: 'True while the node is taken for dead, so that nothing drains. False: it came back.'
                            type: boolean
                          bareMetal:
                            description: True if the machine gets longer to boot.
                            type: boolean
                          ownerAskedAt:
                            description: When the node's group was last looked at.
                            type: string
                            format: date-time
                          refusedSince:
                            description: Since when Kubernetes has denied this stage.
                            type: string
                            format: date-time
                          progress:
                            type: object
                            properties:
                              cordon:
                                type: object
                                properties:
                                  at:
                                    type: string
                                    format: date-time
                                required:
                                  - at
                                description: When the node was known to be cordoned.
                                x-kubernetes-preserve-unknown-fields: true
                              doubt:
                                type: object
                                properties:
                                  at:
                                    type: string
                                    format: date-time
                                required:
                                  - at
                                description: When people were told that the alert of a hold had expired.
                                x-kubernetes-preserve-unknown-fields: true
                              drain:
                                type: object
                                properties:
                                  startedAt:
                                    description: drain.timeout counts from here.
                                    type: string
                                    format: date-time
                                  result:
                                    description: How the drain ended.
                                    type: string
                                    enum:
                                      - Finished
                                      - TimedOut
                                      - Skipped
                                  refusal:
                                    description: Why the last evictions were refused.
                                    type: object
                                    properties:
                                      reason:
                                        type: string
                                        description: The cause in one PascalCase word.
                                      message:
                                        type: string
                                        description: The cause in a sentence.
                                    required:
                                      - reason
                                      - message
                                    x-kubernetes-preserve-unknown-fields: true
                                  evicted:
                                    description: While it drains, how the evicted pods' UIDs end.
                                    type: array
                                    items:
                                      type: string
                                  evictedWorkloads:
                                    description: While the step runs, a hash of each workload that lost a pod.
                                    type: array
                                    items:
                                      type: string
                                  chasedAt:
                                    description: When pods that came during it were evicted.
                                    type: array
                                    items:
                                      type: string
                                      format: date-time
                                  blockedSince:
                                    description: Since when only blocked pods have been left.
                                    type: string
                                    format: date-time
                                  told:
                                    description: True once people have been told of that.
                                    type: boolean
                                  lookedAt:
                                    description: When a leader last worked on it, to the minute.
                                    type: string
                                    format: date-time
                                description: The drain.
                                x-kubernetes-preserve-unknown-fields: true
                              exclusion:
                                type: object
                                properties:
                                  at:
                                    type: string
                                    format: date-time
                                    description: When the exclusion label was put on.
                                  checkedAt:
                                    description: When AWS was last asked.
                                    type: string
                                    format: date-time
                                  next:
                                    description: The first target group or Classic load balancer that may still hold the instance.
                                    type: string
                                  result:
                                    description: 'How the wait for them ended. Unknown: AWS did not say, so the timer served.'
                                    type: string
                                    enum:
                                      - LetGo
                                      - TimedOut
                                      - Unknown
                                required:
                                  - at
                                description: Set while the node is to be out of its load balancers.
                                x-kubernetes-preserve-unknown-fields: true
                              order:
                                type: object
                                properties:
                                  terminatesFirst:
                                    type: boolean
                                    description: True if it does not wait for a successor.
                                  lacksSpare:
                                    description: True if its capacity reservation is full.
                                    type: boolean
                                  hooks:
                                    type: array
                                    items:
                                      type: string
                                    description: The group's termination hooks, but for EKS's.
                                required:
                                  - terminatesFirst
                                  - hooks
                                description: How an instance of an Auto Scaling group is replaced.
                                x-kubernetes-preserve-unknown-fields: true
                              room:
                                type: object
                                properties:
                                  supply:
                                    description: 'What adds nodes. Static: a NodePool that keeps its size.'
                                    type: string
                                    enum:
                                      - Autoscaler
                                      - Static
                                      - None
                                  finds:
                                    description: How often room has come for its placeholders.
                                    type: integer
                                  contestedSince:
                                    description: Since when other pending pods could have taken the new room.
                                    type: string
                                    format: date-time
                                  seenAt:
                                    description: When every pod was last seen to fit.
                                    type: string
                                    format: date-time
                                  nonePendingSince:
                                    description: Since when only pods that are not made yet have been awaited.
                                    type: string
                                    format: date-time
                                  without:
                                    description: True if the step goes on without room.
                                    type: boolean
                                  deletesFirst:
                                    description: True if a person has let Karpenter drain the node of a full static pool.
                                    type: boolean
                                description: The search for room.
                                x-kubernetes-preserve-unknown-fields: true
                              verdict:
                                type: object
                                properties:
                                  healthySince:
                                    type: string
                                    format: date-time
                                required:
                                  - healthySince
                                description: verify.settle counts from here.
                                x-kubernetes-preserve-unknown-fields: true
                            description: What its stages have noted.
                            x-kubernetes-preserve-unknown-fields: true
                          calls:
                            type: object
                            properties:
                              SendCommand:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              StartAction:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              RebootInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              DetachInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              TerminateInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              TerminateInstanceInAutoScalingGroup:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              DeleteNodeClaim:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                            description: The calls that must not be repeated.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - step
                          - stage
                          - startedAt
                          - stageSince
                        x-kubernetes-preserve-unknown-fields: true
                      description: The steps so far.
                    disrupted:
                      description: The pods that it cost, by workload.
                      type: array
                      items:
                        type: object
                        properties:
                          workload:
                            type: string
                            description: Such as `Deployment shop/cart`, or `Others` past the cap.
                          how:
                            type: string
                            enum:
                              - Evicted
                              - Released
                            description: 'Released: taken off a machine that was off.'
                          count:
                            type: integer
                            description: How many pods.
                          pods:
                            type: array
                            items:
                              type: string
                            description: The names of the first five.
                          emptyDir:
                            description: True if an emptyDir went with them.
                            type: boolean
                        required:
                          - workload
                          - how
                          - count
                          - pods
                        x-kubernetes-preserve-unknown-fields: true
                    alertmanagerDownSince:
                      description: Since when silences cannot be checked.
                      type: string
                      format: date-time
                    inheritsCordon:
                      description: True if it took over from one that had cordoned.
                      type: boolean
                    override:
                      description: Set if a person let it pass the limits.
                      type: object
                      properties:
                        repair:
                          type: string
                          description: The repair, as status.waiting.repair names it.
                        at:
                          type: string
                          format: date-time
                          description: When it was asked for.
                        reason:
                          description: Why.
                          type: string
                      required:
                        - repair
                        - at
                      x-kubernetes-preserve-unknown-fields: true
                    calledOff:
                      description: Why it will end, once the checks before the uncordon have run.
                      type: object
                      properties:
                        reason:
                          type: string
                          description: The cause in one PascalCase word.
                        message:
                          type: string
                          description: The cause in a sentence.
                      required:
                        - reason
                        - message
                      x-kubernetes-preserve-unknown-fields: true
                    ending:
                      description: Set before the clean-up.
                      type: object
                      properties:
                        outcome:
                          type: string
                          enum:
                            - Repaired
                            - Failed
                            - Cancelled
                            - Superseded
                            - DryRun
                          description: 'Superseded: another alert went on from here.'
                        reason:
                          type: string
                          description: The cause in one PascalCase word.
                        message:
                          type: string
                          description: The cause in a sentence.
                      required:
                        - outcome
                        - reason
                        - message
                      x-kubernetes-preserve-unknown-fields: true
                    endedAt:
                      description: Set after the clean-up.
                      type: string
                      format: date-time
                    returnedAt:
                      description: When its problem was found to be back.
                      type: string
                      format: date-time
                    successorID:
                      description: The instance that replaced this one.
                      type: string
                  required:
                    - id
                    - cause
                    - fingerprints
                    - startedAt
                    - rung
                    - steps
                  x-kubernetes-preserve-unknown-fields: true
                history:
                  description: The last ten repairs, oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: Names this repair, as in an approval.
                      cause:
                        type: object
                        properties:
                          key:
                            type: string
                            description: Tells this rule from the others on the report.
                          alertname:
                            type: string
                            description: The rule's name.
                          problem:
                            type: string
                            description: The problem label.
                          ladder:
                            type: array
                            items:
                              type: string
                            description: The steps of the remediation label.
                          summary:
                            type: string
                            description: The alert's own words, shortened.
                          dryRun:
                            description: True if the rule is a dry run.
                            type: boolean
                          needsApproval:
                            description: True if a person must approve.
                            type: boolean
                          quarantine:
                            description: True if the node is to be cordoned while its repair waits.
                            type: boolean
                          unalerted:
                            description: Set if no alert came, because the node took this part of monitoring with it.
                            type: string
                          requestedAt:
                            description: Set if a person asked for it, and no rule.
                            type: string
                            format: date-time
                          nodeSelector:
                            description: 'The nodes that the rule is for. Absent: all.'
                            type: string
                          settle:
                            description: How long its problem must stay away, such as 3m.
                            type: string
                          condition:
                            description: A Node condition that must be True for it to begin.
                            type: string
                          labels:
                            description: The labels, to match silences. Absent for record and notify.
                            type: object
                            additionalProperties:
                              type: string
                        required:
                          - key
                          - alertname
                          - problem
                          - ladder
                          - summary
                        description: The alert that started it.
                        x-kubernetes-preserve-unknown-fields: true
                      fingerprints:
                        type: array
                        items:
                          type: string
                        description: That alert's fingerprints.
                      startedAt:
                        type: string
                        format: date-time
                        description: When it began.
                      rung:
                        type: integer
                        description: The index in cause.ladder of the step that runs or comes next.
                      slot:
                        description: 'The concurrency slot that it holds. Absent: none.'
                        type: string
                        enum:
                          - Ordinary
                          - Unreachable
                      slotSince:
                        description: When it last took a slot.
                        type: string
                        format: date-time
                      steps:
                        type: array
                        items:
                          type: object
                          properties:
                            step:
                              type: string
                              description: The step.
                            stage:
                              type: string
                              description: How far it has come.
                            committed:
                              description: True in a stage that nothing can call off.
                              type: boolean
                            startedAt:
                              type: string
                              format: date-time
                              description: When it began.
                            stageSince:
                              type: string
                              format: date-time
                              description: When the stage began.
                            endedAt:
                              description: When it ended. Absent while it runs.
                              type: string
                              format: date-time
                            outcome:
                              description: Its end.
                              type: string
                              enum:
                                - Succeeded
                                - Failed
                                - Skipped
                                - Stopped
                            reason:
                              type: string
                              description: The cause in one PascalCase word.
                            message:
                              type: string
                              description: The cause in a sentence.
                            unreachable:
                              description: 'True while the node is taken for dead, so that nothing drains. False: it came back.'
                              type: boolean
                            bareMetal:
                              description: True if the machine gets longer to boot.
                              type: boolean
                            ownerAskedAt:
                              description: When the node's group was last looked at.
                              type: string
                              format: date-time
                            refusedSince:
                              description: Since when Kubernetes has denied this stage.
                              type: string
                              format: date-time
                            progress:
                              type: object
                              properties:
                                cordon:
                                  type: object
                                  properties:
                                    at:
                                      type: string
                                      format: date-time
                                  required:
                                    - at
                                  description: When the node was known to be cordoned.
                                  x-kubernetes-preserve-unknown-fields: true
                                doubt:
                                  type: object
                                  properties:
                                    at:
                                      type: string
                                      format: date-time
                                  required:
                                    - at
                                  description: When people were told that the alert of a hold had expired.
                                  x-kubernetes-preserve-unknown-fields: true
                                drain:
                                  type: object
                                  properties:
                                    startedAt:
                                      description: drain.timeout counts from here.
                                      type: string
                                      format: date-time
                                    result:
                                      description: How the drain ended.
                                      type: string
                                      enum:
                                        - Finished
                                        - TimedOut
                                        - Skipped
                                    refusal:
                                      description: Why the last evictions were refused.
                                      type: object
                                      properties:
                                        reason:
                                          type: string
                                          description: The cause in one PascalCase word.
                                        message:
                                          type: string
                                          description: The cause in a sentence.
                                      required:
                                        - reason
                                        - message
                                      x-kubernetes-preserve-unknown-fields: true
                                    evicted:
                                      description: While it drains, how the evicted pods' UIDs end.
                                      type: array
                                      items:
                                        type: string
                                    evictedWorkloads:
                                      description: While the step runs, a hash of each workload that lost a pod.
                                      type: array
                                      items:
                                        type: string
                                    chasedAt:
                                      description: When pods that came during it were evicted.
                                      type: array
                                      items:
                                        type: string
                                        format: date-time
                                    blockedSince:
                                      description: Since when only blocked pods have been left.
                                      type: string
                                      format: date-time
                                    told:
                                      description: True once people have been told of that.
                                      type: boolean
                                    lookedAt:
                                      description: When a leader last worked on it, to the minute.
                                      type: string
                                      format: date-time
                                  description: The drain.
                                  x-kubernetes-preserve-unknown-fields: true
                                exclusion:
                                  type: object
                                  properties:
                                    at:
                                      type: string
                                      format: date-time
                                      description: When the exclusion label was put on.
                                    checkedAt:
                                      description: When AWS was last asked.
                                      type: string
                                      format: date-time
                                    next:
                                      description: The first target group or Classic load balancer that may still hold the instance.
                                      type: string
                                    result:
                                      description: 'How the wait for them ended. Unknown: AWS did not say, so the timer served.'
                                      type: string
                                      enum:
                                        - LetGo
                                        - TimedOut
                                        - Unknown
                                  required:
                                    - at
                                  description: Set while the node is to be out of its load balancers.
                                  x-kubernetes-preserve-unknown-fields: true
                                order:
                                  type: object
                                  properties:
                                    terminatesFirst:
                                      type: boolean
                                      description: True if it does not wait for a successor.
                                    lacksSpare:
                                      description: True if its capacity reservation is full.
                                      type: boolean
                                    hooks:
                                      type: array
                                      items:
                                        type: string
                                      description: The group's termination hooks, but for EKS's.
                                  required:
                                    - terminatesFirst
                                    - hooks
                                  description: How an instance of an Auto Scaling group is replaced.
                                  x-kubernetes-preserve-unknown-fields: true
                                room:
                                  type: object
                                  properties:
                                    supply:
                                      description: 'What adds nodes. Static: a NodePool that keeps its size.'
                                      type: string
                                      enum:
                                        - Autoscaler
                                        - Static
                                        - None
                                    finds:
                                      description: How often room has come for its placeholders.
                                      type: integer
                                    contestedSince:
                                      description: Since when other pending pods could have taken the new room.
                                      type: string
                                      format: date-time
                                    seenAt:
                                      description: When every pod was last seen to fit.
                                      type: string
                                      format: date-time
                                    nonePendingSince:
                                      description: Since when only pods that are not made yet have been awaited.
                                      type: string
                                      format: date-time
                                    without:
                                      description: True if the step goes on without room.
                                      type: boolean
                                    deletesFirst:
                                      description: True if a person has let Karpenter drain the node of a full static pool.
                                      type: boolean
                                  description: The search for room.
                                  x-kubernetes-preserve-unknown-fields: true
                                verdict:
                                  type: object
                                  properties:
                                    healthySince:
                                      type: string
                                      format: date-time
                                  required:
                                    - healthySince
                                  description: verify.settle counts from here.
                                  x-kubernetes-preserve-unknown-fields: true
                              description: What its stages have noted.
                              x-kubernetes-preserve-unknown-fields: true
                            calls:
                              type: object
                              properties:
                                SendCommand:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                StartAction:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                RebootInstances:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                DetachInstances:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                TerminateInstances:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                TerminateInstanceInAutoScalingGroup:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                                DeleteNodeClaim:
                                  type: object
                                  properties:
                                    sentAt:
                                      type: string
                                      format: date-time
                                      description: Written before the latest call.
                                    sends:
                                      type: integer
                                      description: How many such calls may have arrived.
                                    accepted:
                                      description: 'True once the answer was yes. Absent: unknown.'
                                      type: boolean
                                    subject:
                                      description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                      type: string
                                    answer:
                                      description: An SSM command's ID.
                                      type: string
                                  required:
                                    - sentAt
                                    - sends
                                  x-kubernetes-preserve-unknown-fields: true
                              description: The calls that must not be repeated.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                            - step
                            - stage
                            - startedAt
                            - stageSince
                          x-kubernetes-preserve-unknown-fields: true
                        description: The steps so far.
                      disrupted:
                        description: The pods that it cost, by workload.
                        type: array
                        items:
                          type: object
                          properties:
                            workload:
                              type: string
                              description: Such as `Deployment shop/cart`, or `Others` past the cap.
                            how:
                              type: string
                              enum:
                                - Evicted
                                - Released
                              description: 'Released: taken off a machine that was off.'
                            count:
                              type: integer
                              description: How many pods.
                            pods:
                              type: array
                              items:
                                type: string
                              description: The names of the first five.
                            emptyDir:
                              description: True if an emptyDir went with them.
                              type: boolean
                          required:
                            - workload
                            - how
                            - count
                            - pods
                          x-kubernetes-preserve-unknown-fields: true
                      alertmanagerDownSince:
                        description: Since when silences cannot be checked.
                        type: string
                        format: date-time
                      inheritsCordon:
                        description: True if it took over from one that had cordoned.
                        type: boolean
                      override:
                        description: Set if a person let it pass the limits.
                        type: object
                        properties:
                          repair:
                            type: string
                            description: The repair, as status.waiting.repair names it.
                          at:
                            type: string
                            format: date-time
                            description: When it was asked for.
                          reason:
                            description: Why.
                            type: string
                        required:
                          - repair
                          - at
                        x-kubernetes-preserve-unknown-fields: true
                      calledOff:
                        description: Why it will end, once the checks before the uncordon have run.
                        type: object
                        properties:
                          reason:
                            type: string
                            description: The cause in one PascalCase word.
                          message:
                            type: string
                            description: The cause in a sentence.
                        required:
                          - reason
                          - message
                        x-kubernetes-preserve-unknown-fields: true
                      ending:
                        description: Set before the clean-up.
                        type: object
                        properties:
                          outcome:
                            type: string
                            enum:
                              - Repaired
                              - Failed
                              - Cancelled
                              - Superseded
                              - DryRun
                            description: 'Superseded: another alert went on from here.'
                          reason:
                            type: string
                            description: The cause in one PascalCase word.
                          message:
                            type: string
                            description: The cause in a sentence.
                        required:
                          - outcome
                          - reason
                          - message
                        x-kubernetes-preserve-unknown-fields: true
                      endedAt:
                        description: Set after the clean-up.
                        type: string
                        format: date-time
                      returnedAt:
                        description: When its problem was found to be back.
                        type: string
                        format: date-time
                      successorID:
                        description: The instance that replaced this one.
                        type: string
                    required:
                      - id
                      - cause
                      - fingerprints
                      - startedAt
                      - rung
                      - steps
                    x-kubernetes-preserve-unknown-fields: true
                repairCount:
                  description: How many repairs have begun.
                  type: integer
                awaitingApproval:
                  description: The repair that waits for approval.
                  type: string
                waiting:
                  description: Set while a repair, or an alert that asks for one, waits.
                  type: object
                  properties:
                    for:
                      type: string
                      enum:
                        - Guards
                        - Pods
                        - Outcome
                      description: 'Guards: a step is to begin. Pods: it goes on once it has a slot again. Outcome: it needs none.'
                    since:
                      type: string
                      format: date-time
                      description: When the wait began.
                    repair:
                      description: The repair that a guard holds back, for an override.
                      type: string
                    breaker:
                      description: The breaker that does so.
                      type: string
                  required:
                    - for
                    - since
                  x-kubernetes-preserve-unknown-fields: true
                request:
                  description: A person's request that has not begun yet.
                  type: object
                  properties:
                    at:
                      type: string
                      format: date-time
                      description: The present time. Each new value asks for one repair.
                    steps:
                      type: array
                      items:
                        type: string
                      description: The ladder.
                    reason:
                      type: string
                      description: Why.
                  required:
                    - at
                    - steps
                    - reason
                  x-kubernetes-preserve-unknown-fields: true
                needs:
                  description: The problems that nothing is curing.
                  type: array
                  items:
                    type: object
                    properties:
                      problem:
                        type: string
                        description: What is wrong with the node.
                      reason:
                        type: string
                        description: The cause in one PascalCase word.
                      since:
                        type: string
                        format: date-time
                        description: notices.overdueAfter counts from here.
                      due:
                        description: True once NodeRemediatorNeedsAttention names it.
                        type: boolean
                      told:
                        description: True once a notice has named it.
                        type: boolean
                    required:
                      - problem
                      - reason
                      - since
                    x-kubernetes-preserve-unknown-fields: true
                removalMark:
                  description: Another tool's removal taints, and when they were first seen.
                  type: object
                  properties:
                    taints:
                      type: string
                    seenAt:
                      type: string
                      format: date-time
                  required:
                    - taints
                    - seenAt
                  x-kubernetes-preserve-unknown-fields: true
                localData:
                  description: What pods have kept on the machine's own disks.
                  type: object
                  properties:
                    volumes:
                      type: array
                      items:
                        type: string
                      description: The PersistentVolumes. Each counts while it is claimed.
                    paths:
                      type: array
                      items:
                        type: string
                      description: The host paths of pinned pods, each with its workload.
                  required:
                    - volumes
                    - paths
                  x-kubernetes-preserve-unknown-fields: true
                stoppedOnPurpose:
                  description: True from a stop under the cordon of another, or in Standby, until it is Ready.
                  type: boolean
                failure:
                  description: The failure that holds the node and halts its pool.
                  type: object
                  properties:
                    at:
                      type: string
                      format: date-time
                      description: limits.failedHold counts from here.
                    problem:
                      type: string
                      description: The problem that was not cured.
                    step:
                      type: string
                      description: The step that failed.
                    reason:
                      type: string
                      description: The cause in one PascalCase word.
                    message:
                      type: string
                      description: The cause in a sentence.
                    clearSince:
                      description: verify.settle counts from here.
                      type: string
                      format: date-time
                    clearedAt:
                      description: When the problem cleared. Absent while it lasts.
                      type: string
                      format: date-time
                  required:
                    - at
                    - problem
                    - step
                    - reason
                    - message
                  x-kubernetes-preserve-unknown-fields: true
                owner:
                  description: 'What owns the node. Absent: an Auto Scaling group.'
                  type: string
                  enum:
                    - Karpenter
                    - AutoMode
                nodePool:
                  description: Its NodePool, on Karpenter and Auto Mode.
                  type: string
                room:
                  description: The room that has been asked for or is kept for its pods.
                  type: object
                  properties:
                    since:
                      type: string
                      format: date-time
                      description: When room was first asked for or shielded.
                    asking:
                      description: True while it may have placeholder pods.
                      type: boolean
                    hosts:
                      type: array
                      items:
                        type: string
                      description: The nodes that give the room, and are shielded.
                  required:
                    - since
                    - hosts
                  x-kubernetes-preserve-unknown-fields: true
                moved:
                  description: The workloads whose pods must run again elsewhere.
                  type: array
                  items:
                    type: object
                    properties:
                      workload:
                        type: string
                        description: Such as `Deployment shop/cart`.
                      namespace:
                        type: string
                        description: Its namespace.
                      since:
                        type: string
                        format: date-time
                        description: A pod that was made since then is new.
                      released:
                        description: True if its machine was off, so that its new pods may be older.
                        type: boolean
                      label:
                        description: What the new pods have in common with the old, until all have been seen.
                        type: object
                        properties:
                          key:
                            type: string
                          value:
                            type: string
                        required:
                          - key
                          - value
                        x-kubernetes-preserve-unknown-fields: true
                      maySurge:
                        description: True if drain.surge would have kept it serving.
                        type: boolean
                      wasReady:
                        description: True if the old pods were, so that the new ones must be.
                        type: boolean
                      count:
                        type: integer
                        description: How many pods.
                    required:
                      - workload
                      - namespace
                      - since
                      - count
                    x-kubernetes-preserve-unknown-fields: true
                detached:
                  description: Set while the instance runs outside its group.
                  type: object
                  properties:
                    group:
                      type: string
                      description: The Auto Scaling group that it was in.
                    at:
                      type: string
                      format: date-time
                      description: Written before the latest call.
                    members:
                      description: The group's instances before the call.
                      type: array
                      items:
                        type: string
                    successor:
                      description: The new member, once it is Ready.
                      type: object
                      properties:
                        instanceID:
                          type: string
                        nodeName:
                          type: string
                      required:
                        - instanceID
                        - nodeName
                      x-kubernetes-preserve-unknown-fields: true
                    lostSuccessor:
                      description: The last one that went before it was needed.
                      type: string
                    cause:
                      description: What asked for the replacement, which a retry resumes.
                      type: object
                      properties:
                        key:
                          type: string
                          description: Tells this rule from the others on the report.
                        alertname:
                          type: string
                          description: The rule's name.
                        problem:
                          type: string
                          description: The problem label.
                        ladder:
                          type: array
                          items:
                            type: string
                          description: The steps of the remediation label.
                        summary:
                          type: string
                          description: The alert's own words, shortened.
                        dryRun:
                          description: True if the rule is a dry run.
                          type: boolean
                        needsApproval:
                          description: True if a person must approve.
                          type: boolean
                        quarantine:
                          description: True if the node is to be cordoned while its repair waits.
                          type: boolean
                        unalerted:
                          description: Set if no alert came, because the node took this part of monitoring with it.
                          type: string
                        requestedAt:
                          description: Set if a person asked for it, and no rule.
                          type: string
                          format: date-time
                        nodeSelector:
                          description: 'The nodes that the rule is for. Absent: all.'
                          type: string
                        settle:
                          description: How long its problem must stay away, such as 3m.
                          type: string
                        condition:
                          description: A Node condition that must be True for it to begin.
                          type: string
                        labels:
                          description: The labels, to match silences. Absent for record and notify.
                          type: object
                          additionalProperties:
                            type: string
                      required:
                        - key
                        - alertname
                        - problem
                        - ladder
                        - summary
                      x-kubernetes-preserve-unknown-fields: true
                    confirmed:
                      description: True once AWS shows it outside the group.
                      type: boolean
                    kept:
                      description: 'True if left running by replace.oldInstance: keep.'
                      type: boolean
                  required:
                    - group
                    - at
                  x-kubernetes-preserve-unknown-fields: true
                vacancy:
                  description: Set while an instance that its group terminates awaits a successor.
                  type: object
                  properties:
                    group:
                      type: string
                      description: The Auto Scaling group that it was in.
                    at:
                      type: string
                      format: date-time
                      description: Written before the latest call.
                    members:
                      description: The group's instances before the call.
                      type: array
                      items:
                        type: string
                    successor:
                      description: The new member, once it is Ready.
                      type: object
                      properties:
                        instanceID:
                          type: string
                        nodeName:
                          type: string
                      required:
                        - instanceID
                        - nodeName
                      x-kubernetes-preserve-unknown-fields: true
                    lostSuccessor:
                      description: The last one that went before it was needed.
                      type: string
                  required:
                    - group
                    - at
                  x-kubernetes-preserve-unknown-fields: true
                surging:
                  description: True while a pod on the node may be without its ReplicaSet.
                  type: boolean
                baseline:
                  description: What the node had before its repair, and must have again.
                  type: object
                  properties:
                    daemons:
                      type: array
                      items:
                        type: string
                      description: The critical DaemonSets whose pods were Ready.
                    devices:
                      type: object
                      additionalProperties:
                        type: number
                      description: How many it offered, by resource or DRA driver.
                    hasDrivers:
                      description: True if DRA drivers are among those.
                      type: boolean
                  required:
                    - daemons
                    - devices
                  x-kubernetes-preserve-unknown-fields: true
                actions:
                  description: The last twelve runs of actions and hooks, with their output.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: Its Job's name, or its SSM command's comment.
                      name:
                        type: string
                        description: The action.
                      as:
                        type: string
                        enum:
                          - step
                          - beforeUncordon
                          - beforeTermination
                        description: A step, or the hook.
                      kind:
                        type: string
                        enum:
                          - Job
                          - Document
                          - Eviction
                        description: How it runs.
                      scope:
                        type: string
                        description: The part of a repair, or the failure, in which it runs once. Empty once it no longer counts.
                      pods:
                        description: The pods that it evicts, each with its DaemonSet.
                        type: array
                        items:
                          type: object
                          properties:
                            uid:
                              type: string
                            daemon:
                              type: string
                          required:
                            - uid
                            - daemon
                          x-kubernetes-preserve-unknown-fields: true
                      call:
                        description: A hook's call. That of a step is on the step.
                        type: object
                        properties:
                          sentAt:
                            type: string
                            format: date-time
                            description: Written before the latest call.
                          sends:
                            type: integer
                            description: How many such calls may have arrived.
                          accepted:
                            description: 'True once the answer was yes. Absent: unknown.'
                            type: boolean
                          subject:
                            description: The boot ID before a reboot, or a NodeClaim's name and UID.
                            type: string
                          answer:
                            description: An SSM command's ID.
                            type: string
                        required:
                          - sentAt
                          - sends
                        x-kubernetes-preserve-unknown-fields: true
                      troubledSince:
                        description: Since when a hook's calls have been failing.
                        type: string
                        format: date-time
                      endedAt:
                        description: When its result was known.
                        type: string
                        format: date-time
                      result:
                        description: 'Unavailable: it could not be started. Skipped: it does not apply to this node.'
                        type: string
                        enum:
                          - Succeeded
                          - Failed
                          - TimedOut
                          - Unavailable
                          - Skipped
                          - Stopped
                      message:
                        type: string
                        description: The cause in a sentence.
                      output:
                        description: The tail of what it wrote.
                        type: string
                      open:
                        description: True until nothing of it is left in the cluster or AWS.
                        type: boolean
                    required:
                      - id
                      - name
                      - as
                      - kind
                      - scope
                    x-kubernetes-preserve-unknown-fields: true
                disproof:
                  description: Why the node last failed hooks.beforeUncordon, until it passes them.
                  type: string
                isolation:
                  description: The GPUs that are withdrawn.
                  type: object
                  properties:
                    problem:
                      type: string
                      description: The problem that they are withdrawn for.
                    since:
                      type: string
                      format: date-time
                      description: When the last of them was withdrawn.
                    cards:
                      type: array
                      items:
                        type: string
                      description: The cards' UUIDs.
                    devices:
                      type: array
                      items:
                        type: string
                      description: Their devices, each of which has a DeviceTaintRule.
                    told:
                      description: True once people know that a rule cannot be deleted.
                      type: boolean
                  required:
                    - problem
                    - since
                    - cards
                    - devices
                  x-kubernetes-preserve-unknown-fields: true
                fence:
                  description: The release of the pods of a machine that is off.
                  type: object
                  properties:
                    stage:
                      type: string
                      enum:
                        - Guarding
                        - Releasing
                        - Released
                      description: 'Guarding: the Node is kept while its machine goes off.'
                    since:
                      type: string
                      format: date-time
                      description: When the guarding or the release began.
                    disrupted:
                      description: The pods, until a repair counts them.
                      type: array
                      items:
                        type: object
                        properties:
                          workload:
                            type: string
                            description: Such as `Deployment shop/cart`, or `Others` past the cap.
                          how:
                            type: string
                            enum:
                              - Evicted
                              - Released
                            description: 'Released: taken off a machine that was off.'
                          count:
                            type: integer
                            description: How many pods.
                          pods:
                            type: array
                            items:
                              type: string
                            description: The names of the first five.
                          emptyDir:
                            description: True if an emptyDir went with them.
                            type: boolean
                        required:
                          - workload
                          - how
                          - count
                          - pods
                        x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
                lastCordonAt:
                  description: When the node was last cordoned, for limits.maxPerDay.
                  type: string
                  format: date-time
                cordons:
                  description: When its recent cordons were made, for limits.maxPerNodePerDay.
                  type: array
                  items:
                    type: string
                    format: date-time
                lastSlotFreedAt:
                  description: When its repair last freed a slot, for limits.minInterval.
                  type: string
                  format: date-time
                lastDryRunAt:
                  description: When it last had a dry run, for limits.minInterval between dry runs.
                  type: string
                  format: date-time
                lastDryCordonAt:
                  description: When a dry run last would have cordoned it, for limits.maxPerDay among dry runs.
                  type: string
                  format: date-time
                announced:
                  description: The breakers and caps whose one notice this report has sent.
                  type: array
                  items:
                    type: string
                problems:
                  description: Where each problem stands on its ladder.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The alerts' problem label.
                      state:
                        type: string
                        enum:
                          - Open
                          - Cured
                          - Failed
                          - Vetoed
                        description: 'Vetoed: a person said no.'
                      episodes:
                        description: By the key of its alert. Episodes that began by then start no repair.
                        type: object
                        additionalProperties:
                          type: string
                          format: date-time
                      tried:
                        description: The last step that was tried. The ladder goes on from it.
                        type: object
                        properties:
                          step:
                            type: string
                            description: The step.
                          repair:
                            description: Its repair. Absent if that was another problem's.
                            type: string
                          sentAt:
                            description: When its call was sent.
                            type: string
                            format: date-time
                          judgedFrom:
                            type: string
                            format: date-time
                            description: verify.timeout counts from here.
                          endedAt:
                            type: string
                            format: date-time
                            description: When it ended.
                          unjudged:
                            description: Its calls, if it was stopped before they could be judged.
                            type: object
                            properties:
                              SendCommand:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              StartAction:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              RebootInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              DetachInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              TerminateInstances:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              TerminateInstanceInAutoScalingGroup:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                              DeleteNodeClaim:
                                type: object
                                properties:
                                  sentAt:
                                    type: string
                                    format: date-time
                                    description: Written before the latest call.
                                  sends:
                                    type: integer
                                    description: How many such calls may have arrived.
                                  accepted:
                                    description: 'True once the answer was yes. Absent: unknown.'
                                    type: boolean
                                  subject:
                                    description: The boot ID before a reboot, or a NodeClaim's name and UID.
                                    type: string
                                  answer:
                                    description: An SSM command's ID.
                                    type: string
                                required:
                                  - sentAt
                                  - sends
                                x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - step
                          - judgedFrom
                          - endedAt
                        x-kubernetes-preserve-unknown-fields: true
                      curedAt:
                        description: limits.escalationWindow counts from here.
                        type: string
                        format: date-time
                      cordon:
                        description: 'Our cordon for it. Lifted: it seemed cured. Due: it is back, and the cordon is counted.'
                        type: string
                        enum:
                          - Placed
                          - Lifted
                          - Due
                      reason:
                        description: Why it is Failed.
                        type: string
                      pendingFailure:
                        description: The failure that stands unless the repair that went on from it cures it.
                        type: object
                        properties:
                          at:
                            type: string
                            format: date-time
                            description: limits.failedHold counts from here.
                          problem:
                            type: string
                            description: The problem that was not cured.
                          step:
                            type: string
                            description: The step that failed.
                          reason:
                            type: string
                            description: The cause in one PascalCase word.
                          message:
                            type: string
                            description: The cause in a sentence.
                          clearSince:
                            description: verify.settle counts from here.
                            type: string
                            format: date-time
                          clearedAt:
                            description: When the problem cleared. Absent while it lasts.
                            type: string
                            format: date-time
                        required:
                          - at
                          - problem
                          - step
                          - reason
                          - message
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                      - state
                    x-kubernetes-preserve-unknown-fields: true
                alerts:
                  description: What has been said and seen of each alert.
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        description: The entry of spec.alerts.
                      rehearsed:
                        description: Episodes that began by then have had their dry run.
                        type: string
                        format: date-time
                      told:
                        description: Episodes that began by then have had their notice.
                        type: string
                        format: date-time
                      goneAt:
                        description: When Alertmanager was found to have dropped it.
                        type: string
                        format: date-time
                    required:
                      - key
                    x-kubernetes-preserve-unknown-fields: true
                held:
                  description: Alerts that Alertmanager has and does not send.
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        description: Tells this rule from the others on the report.
                      alertname:
                        type: string
                        description: The rule's name.
                      problem:
                        type: string
                        description: The problem label.
                      ladder:
                        type: array
                        items:
                          type: string
                        description: The steps of the remediation label.
                      dryRun:
                        description: True if the rule is a dry run.
                        type: boolean
                      quarantine:
                        description: True if the node is to be cordoned while its repair waits.
                        type: boolean
                      startsAt:
                        type: string
                        format: date-time
                        description: When it began.
                      by:
                        type: string
                        enum:
                          - silence
                          - interval
                          - inhibition
                          - routing
                        description: What holds it. Routing includes a time interval that Alertmanager does not name.
                      message:
                        type: string
                        description: The same in a sentence.
                    required:
                      - key
                      - alertname
                      - problem
                      - ladder
                      - startsAt
                      - by
                      - message
                    x-kubernetes-preserve-unknown-fields: true
                silences:
                  description: Its silences, in case they are lost.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: Alertmanager's ID.
                      startsAt:
                        type: string
                        format: date-time
                        description: When it begins.
                      endsAt:
                        type: string
                        format: date-time
                        description: When it ends.
                      matchers:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              description: The label.
                            value:
                              type: string
                              description: Its value or pattern.
                            isRegex:
                              type: boolean
                              description: True for a pattern.
                            isEqual:
                              type: boolean
                              description: False if it must not match.
                          required:
                            - name
                            - value
                            - isRegex
                            - isEqual
                          x-kubernetes-preserve-unknown-fields: true
                        description: The alerts that it is for.
                      lost:
                        description: True once it has held a repair without Alertmanager.
                        type: boolean
                    required:
                      - id
                      - startsAt
                      - endsAt
                      - matchers
                    x-kubernetes-preserve-unknown-fields: true
                seenRequests:
                  description: The values of spec.requests that have been carried out.
                  type: object
                  properties:
                    cancel:
                      type: string
                    retry:
                      type: string
                    repair:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                requestLog:
                  description: The last 20 things that people asked for.
                  type: array
                  items:
                    type: object
                    properties:
                      request:
                        type: string
                        enum:
                          - repair
                          - approve
                          - override
                          - cancel
                          - retry
                        description: Its field.
                      value:
                        type: string
                        description: The steps, the ID of the repair, or the value that was set.
                      at:
                        type: string
                        format: date-time
                        description: When it was said.
                      reason:
                        description: Why.
                        type: string
                    required:
                      - request
                      - value
                      - at
                    x-kubernetes-preserve-unknown-fields: true
                firstSeenAt:
                  description: When this status began. No older approval counts.
                  type: string
                  format: date-time
                heartbeatHeardAt:
                  description: When the heartbeat was heard. Once set, no resolution is believed while it is missing.
                  type: string
                  format: date-time
                lastRetryAt:
                  description: When a retry was last carried out.
                  type: string
                  format: date-time
                detectorMessages:
                  description: What the detector's Events said about the faults.
                  type: array
                  items:
                    type: object
                    properties:
                      reason:
                        type: string
                        description: The Event's reason.
                      message:
                        type: string
                        description: The detector's own words, shortened.
                      count:
                        type: integer
                        description: How often the detector saw this message.
                      firstSeen:
                        type: string
                        format: date-time
                        description: The first time.
                      lastSeen:
                        type: string
                        format: date-time
                        description: The last time.
                    required:
                      - reason
                      - message
                      - count
                      - firstSeen
                      - lastSeen
                    x-kubernetes-preserve-unknown-fields: true
                machine:
                  description: What the machine was at its latest fault.
                  type: object
                  properties:
                    faultAt:
                      type: string
                      format: date-time
                      description: The start of the fault at which this was noted.
                    ami:
                      description: From the node group's label, or else from EC2.
                      type: string
                    kernel:
                      description: The kernel's release.
                      type: string
                    instanceType:
                      description: Such as m7i.large.
                      type: string
                    zone:
                      description: The availability zone.
                      type: string
                    shares:
                      type: object
                      properties:
                        pool:
                          description: From 0 to 1.
                          type: number
                        ami:
                          description: From 0 to 1.
                          type: number
                        kernel:
                          description: From 0 to 1.
                          type: number
                        instanceType:
                          description: From 0 to 1.
                          type: number
                        zone:
                          description: From 0 to 1.
                          type: number
                      description: The share of the cluster's EC2 nodes that then had the same value.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                    - faultAt
                    - shares
                  x-kubernetes-preserve-unknown-fields: true
                victims:
                  description: Up to 12 pods that OOMs hit, newest first.
                  type: array
                  items:
                    type: object
                    properties:
                      reason:
                        type: string
                        description: The Event's reason, which says whose memory ran out.
                      podUID:
                        type: string
                        description: From the kernel's oom-kill line.
                      workload:
                        description: Such as `Deployment shop/cart`. Absent if the pod was gone already.
                        type: string
                      share:
                        description: That workload's share of the node's pods, from 0 to 1.
                        type: number
                      firstSeen:
                        type: string
                        format: date-time
                        description: The first kill in this pod.
                      lastSeen:
                        type: string
                        format: date-time
                        description: The last.
                    required:
                      - reason
                      - podUID
                      - firstSeen
                      - lastSeen
                    x-kubernetes-preserve-unknown-fields: true
                evidence:
                  description: The console and conditions from before the last reboot or termination.
                  type: object
                  properties:
                    at:
                      type: string
                      format: date-time
                      description: When it was taken.
                    console:
                      type: string
                      description: The kernel's last lines on the EC2 console, or why there are none.
                    conditions:
                      type: array
                      items:
                        type: string
                      description: The Node's conditions.
                  required:
                    - at
                    - console
                    - conditions
                  x-kubernetes-preserve-unknown-fields: true
                unplannedBoots:
                  description: The last five boots that nobody asked for, oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: The new boot ID.
                      at:
                        type: string
                        format: date-time
                        description: When it was seen.
                      console:
                        description: The kernel's last lines before it, if the node is opted in.
                        type: string
                      panic:
                        description: The lines there that name a panic's cause.
                        type: array
                        items:
                          type: string
                    required:
                      - id
                      - at
                    x-kubernetes-preserve-unknown-fields: true
                unplannedBootCount:
                  description: Boots that we did not send, while nobody had cordoned the node.
                  type: integer
                notices:
                  description: Notices that SNS has not accepted yet.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: Stays the same across attempts.
                      at:
                        type: string
                        format: date-time
                        description: When it happened.
                      headline:
                        type: string
                        description: The subject.
                      detail:
                        type: string
                        description: What happened, and what a person can do.
                      outcome:
                        description: 'The kind of news, in one word. Absent: Notified.'
                        type: string
                      needsAttention:
                        description: 'False if nobody has to act. Absent: true.'
                        type: boolean
                      inDigest:
                        description: True if it is known to be one of a crowd.
                        type: boolean
                      summary:
                        description: True if it speaks for many nodes.
                        type: boolean
                      repairID:
                        description: The repair that it is about.
                        type: string
                    required:
                      - id
                      - at
                      - headline
                      - detail
                    x-kubernetes-preserve-unknown-fields: true
                nodeGoneAt:
                  description: When the Node went. history.retention counts from here.
                  type: string
                  format: date-time
                archivedAt:
                  description: When the receiver found that this report needs no more work.
                  type: string
                  format: date-time
              required:
                - phase
                - reason
                - message
                - since
                - revision
              description: What was done. Only the leader writes it.
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: node-remediator-placeholder
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
description: A placeholder asks an autoscaler for a new node, and must push no pod off an old one.
value: 0
preemptionPolicy: Never
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: node-remediator
      app.kubernetes.io/component: receiver
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
data:
  config.yaml: |
    alertmanager:
      url: http://alertmanager-operated.monitoring.svc:9093
    notReadyLabels:
      alertname: NodeNotReady
      namespace: node-remediator
      problem: NotReady
      remediation: replace
      severity: warning
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: node-remediator-on-call
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ''
    resources:
      - nodes
    verbs:
      - get
      - list
  - apiGroups:
      - node-remediator.dev
    resources:
      - nodeissuereports
    verbs:
      - get
      - list
      - watch
      - create
      - patch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - node-remediator
    verbs:
      - get
      - list
  - apiGroups:
      - ''
    resources:
      - configmaps
    resourceNames:
      - node-remediator
      - node-remediator-pause
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: node-remediator-viewer
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ''
    resources:
      - nodes
    verbs:
      - get
      - list
  - apiGroups:
      - node-remediator.dev
    resources:
      - nodeissuereports
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - node-remediator
    verbs:
      - get
      - list
  - apiGroups:
      - ''
    resources:
      - configmaps
    resourceNames:
      - node-remediator
      - node-remediator-pause
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ''
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
      - patch
      - delete
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - pods/eviction
    verbs:
      - create
  - apiGroups:
      - ''
    resources:
      - persistentvolumeclaims
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - persistentvolumes
    verbs:
      - get
      - list
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - storage.k8s.io
    resources:
      - volumeattachments
    verbs:
      - list
      - watch
  - apiGroups:
      - resource.k8s.io
    resources:
      - resourceclaims
      - resourceslices
      - deviceclasses
    verbs:
      - list
  - apiGroups:
      - node-remediator.dev
    resources:
      - nodeissuereports
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - node-remediator.dev
    resources:
      - nodeissuereports/status
    verbs:
      - update
  - apiGroups:
      - scheduling.k8s.io
    resources:
      - priorityclasses
    resourceNames:
      - node-remediator-placeholder
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: node-remediator
subjects:
  - kind: ServiceAccount
    name: node-remediator
    namespace: node-remediator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: node-remediator-pause
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - create
  - apiGroups:
      - ''
    resources:
      - configmaps
    resourceNames:
      - node-remediator-pause
    verbs:
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - node-remediator
    verbs:
      - get
      - update
  - apiGroups:
      - ''
    resources:
      - configmaps
    resourceNames:
      - node-remediator-pause
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - create
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: node-remediator-events
  namespace: default
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - list
      - watch
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: node-remediator
subjects:
  - kind: ServiceAccount
    name: node-remediator
    namespace: node-remediator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: node-remediator-events
  namespace: default
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: node-remediator-events
subjects:
  - kind: ServiceAccount
    name: node-remediator
    namespace: node-remediator
---
apiVersion: v1
kind: Service
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
    app.kubernetes.io/component: receiver
spec:
  selector:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/component: receiver
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: node-remediator
      app.kubernetes.io/component: receiver
  template:
    metadata:
      labels:
        app.kubernetes.io/component: receiver
        app.kubernetes.io/instance: node-remediator
        app.kubernetes.io/name: node-remediator
        app.kubernetes.io/version: 0.2.0
      annotations:
        checksum/config: e51f8ccbca9b188bad847fcba794572b94bd2e7c7c013c5172d0f548b7f5de6a
    spec:
      serviceAccountName: node-remediator
      automountServiceAccountToken: true
      enableServiceLinks: false
      priorityClassName: system-cluster-critical
      securityContext:
        fsGroup: 1000
      containers:
        - name: receiver
          image: node-remediator:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config
            - /etc/node-remediator/config/config.yaml
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: WEBHOOK_TOKEN_FILE
              value: /etc/node-remediator/token/token
            - name: PLACEHOLDER_IMAGE
              value: node-remediator:0.2.0
            - name: AWS_EC2_METADATA_DISABLED
              value: 'true'
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            limits:
              memory: 320Mi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: config
              mountPath: /etc/node-remediator/config
              readOnly: true
            - name: token
              mountPath: /etc/node-remediator/token
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: node-remediator
        - name: token
          secret:
            secretName: node-remediator-token
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: node-remediator
              app.kubernetes.io/component: receiver
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - preference:
                matchExpressions:
                  - key: npd-node-replace-enabled
                    operator: NotIn
                    values:
                      - 'true'
              weight: 50
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: receiver
                    app.kubernetes.io/name: node-remediator
                topologyKey: kubernetes.io/hostname
              weight: 100
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 30
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 30
