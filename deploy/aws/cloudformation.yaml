AWSTemplateFormatVersion: '2010-09-09'
Description: node-remediator for one EKS cluster. IAM policy and role, SNS topic and SSM document.

Parameters:
  ClusterName:
    Type: String
    AllowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}'
    Description: The EKS cluster.
  Identity:
    Type: String
    AllowedValues: [pod-identity, irsa, none]
    Default: pod-identity
    Description: How the pods get their role. Fargate needs irsa. With none, attach PolicyArn to a role of yours.
  OidcProvider:
    Type: String
    AllowedPattern: '([a-z0-9.-]+/id/[A-Za-z0-9]+)?'
    Default: ''
    Description: For irsa, the cluster's OIDC issuer without the leading https and slashes.
  Namespace:
    Type: String
    AllowedPattern: '[a-z0-9-]{1,63}'
    Default: node-remediator
    Description: Where the chart is installed.
  ServiceAccount:
    Type: String
    AllowedPattern: '[a-z0-9.-]{1,253}'
    Default: node-remediator
    Description: The chart's serviceAccount.name.
  ScopeTagKey:
    Type: String
    AllowedPattern: '[A-Za-z0-9 _.:/=+@-]{0,128}'
    Default: ''
    Description: Only instances and groups with this tag can be changed. Empty means kubernetes.io/cluster/<ClusterName>.
  ScopeTagValue:
    Type: String
    AllowedPattern: '[A-Za-z0-9 _.:/=+@-]{1,256}'
    Default: owned
    Description: The value of that tag.
  DocumentName:
    Type: String
    AllowedPattern: '[a-zA-Z0-9_.-]{3,128}'
    Default: node-remediator-repair
    Description: The chart's config.ssm.document. A second cluster in the region needs another name.
  ActionDocuments:
    Type: String
    AllowedPattern: '([a-z]{3}:[a-z-]+:ssm:[a-z0-9-]+:([0-9]{12})?:document/[a-zA-Z0-9_.-]{3,128}(,[a-z]{3}:[a-z-]+:ssm:[a-z0-9-]+:([0-9]{12})?:document/[a-zA-Z0-9_.-]{3,128})*)?'
    Default: ''
    Description: The ARNs of the SSM documents that your actions run, with commas and no spaces. The ARN of one of AWS's own has no account.
  Email:
    Type: String
    Default: ''
    Description: An address to subscribe to the stack's own topic, if any.
  ExistingTopicArn:
    Type: String
    AllowedPattern: '([a-z]{3}:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_.-]+)?'
    Default: ''
    Description: A topic of yours for the notices, in any region. Empty means that the stack creates one.
  PrometheusWorkspaceArn:
    Type: String
    AllowedPattern: '([a-z]{3}:[a-z-]+:aps:[a-z0-9-]+:[0-9]{12}:workspace/[A-Za-z0-9-]+)?'
    Default: ''
    Description: An Amazon Managed Service for Prometheus workspace that the receiver may read, if any.

Rules:
  IrsaNeedsProvider:
    RuleCondition: !Equals [!Ref Identity, irsa]
    Assertions:
      - Assert: !Not [!Equals [!Ref OidcProvider, '']]
        AssertDescription: Identity irsa needs OidcProvider.

Conditions:
  UsesPodIdentity: !Equals [!Ref Identity, pod-identity]
  HasRole: !Not [!Equals [!Ref Identity, none]]
  UsesClusterTag: !Equals [!Ref ScopeTagKey, '']
  HasActionDocuments: !Not [!Equals [!Ref ActionDocuments, '']]
  CreatesTopic: !Equals [!Ref ExistingTopicArn, '']
  HasEmail: !And [!Condition CreatesTopic, !Not [!Equals [!Ref Email, '']]]
  ReadsWorkspace: !Not [!Equals [!Ref PrometheusWorkspaceArn, '']]

Resources:
  Topic:
    Type: AWS::SNS::Topic
    Condition: CreatesTopic
    Properties:
      DisplayName: node-remediator

  Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties:
      TopicArn: !Ref Topic
      Protocol: email
      Endpoint: !Ref Email

  # The policies are JSON text because CloudFormation cannot put a parameter into a YAML key.
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Lets node-remediator restart, reboot and replace the nodes of one cluster.
      PolicyDocument: !Sub
        - |
          {
            "Version": "2012-10-17",
            "Statement": [
              {
                "Sid": "Observe",
                "Effect": "Allow",
                "Action": [
                  "ec2:DescribeInstances",
                  "ec2:DescribeInstanceStatus",
                  "ec2:DescribeCapacityReservations",
                  "autoscaling:DescribeAutoScalingInstances",
                  "autoscaling:DescribeAutoScalingGroups",
                  "autoscaling:DescribeLifecycleHooks",
                  "autoscaling:DescribeInstanceRefreshes"
                ],
                "Resource": "*"
              },
              {
                "Sid": "ObserveNodeGroups",
                "Effect": "Allow",
                "Action": ["eks:DescribeNodegroup"],
                "Resource": "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:nodegroup/${ClusterName}/*"
              },
              {
                "Sid": "ObserveProtection",
                "Effect": "Allow",
                "Action": ["ec2:DescribeInstanceAttribute"],
                "Resource": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                "Condition": { "StringEquals": { "aws:ResourceTag/${Tag}": "${ScopeTagValue}" } }
              },
              {
                "Sid": "WatchLoadBalancers",
                "Effect": "Allow",
                "Action": [
                  "elasticloadbalancing:DescribeTargetGroups",
                  "elasticloadbalancing:DescribeTargetHealth",
                  "elasticloadbalancing:DescribeLoadBalancers",
                  "elasticloadbalancing:DescribeInstanceHealth"
                ],
                "Resource": "*"
              },
              {
                "Sid": "RepairInstances",
                "Effect": "Allow",
                "Action": ["ec2:GetConsoleOutput", "ec2:RebootInstances", "ec2:TerminateInstances"],
                "Resource": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                "Condition": { "StringEquals": { "aws:ResourceTag/${Tag}": "${ScopeTagValue}" } }
              },
              {
                "Sid": "MarkDetachedInstances",
                "Effect": "Allow",
                "Action": ["ec2:CreateTags", "ec2:DeleteTags"],
                "Resource": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                "Condition": {
                  "StringEquals": { "aws:ResourceTag/${Tag}": "${ScopeTagValue}" },
                  "ForAllValues:StringEquals": { "aws:TagKeys": ["node-remediator.dev/detached-from"] },
                  "Null": { "aws:TagKeys": "false" }
                }
              },
              {
                "Sid": "ReplaceInGroups",
                "Effect": "Allow",
                "Action": ["autoscaling:DetachInstances", "autoscaling:TerminateInstanceInAutoScalingGroup"],
                "Resource": "arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*",
                "Condition": { "StringEquals": { "aws:ResourceTag/${Tag}": "${ScopeTagValue}" } }
              },
              {
                "Sid": "RunOnInstances",
                "Effect": "Allow",
                "Action": ["ssm:SendCommand"],
                "Resource": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                "Condition": { "StringEquals": { "ssm:resourceTag/${Tag}": "${ScopeTagValue}" } }
              },
              {
                "Sid": "RunOnlyTheseDocuments",
                "Effect": "Allow",
                "Action": ["ssm:SendCommand", "ssm:DescribeDocument"],
                "Resource": ["arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:document/${Documents}"]
              },
              {
                "Sid": "FollowCommands",
                "Effect": "Allow",
                "Action": ["ssm:ListCommands", "ssm:GetCommandInvocation", "ssm:CancelCommand", "ssm:DescribeInstanceInformation"],
                "Resource": "*",
                "Condition": { "StringEquals": { "aws:RequestedRegion": "${AWS::Region}" } }
              },
              {
                "Sid": "Notify",
                "Effect": "Allow",
                "Action": ["sns:Publish"],
                "Resource": "${Notices}"
              }
            ]
          }
        - Tag: !If [UsesClusterTag, !Sub 'kubernetes.io/cluster/${ClusterName}', !Ref ScopeTagKey]
          # Our document's name, and then each further ARN as a JSON string of its own.
          Documents: !If
            - HasActionDocuments
            - !Join ['", "', !Split [',', !Sub '${Document},${ActionDocuments}']]
            - !Ref Document
          Notices: !If [CreatesTopic, !Ref Topic, !Ref ExistingTopicArn]

  # The last two actions serve only `doctor`.
  WorkspacePolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: ReadsWorkspace
    Properties:
      Description: Lets node-remediator read the alerts of one Prometheus workspace.
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action:
              - aps:ListAlertManagerAlerts
              - aps:ListAlertManagerSilences
              - aps:GetAlertManagerStatus
              - aps:ListRules
              - aps:QueryMetrics
            Resource: !Ref PrometheusWorkspaceArn

  Role:
    Type: AWS::IAM::Role
    Condition: HasRole
    Properties:
      ManagedPolicyArns:
        [!Ref Policy, !If [ReadsWorkspace, !Ref WorkspacePolicy, !Ref AWS::NoValue]]
      AssumeRolePolicyDocument: !If
        - UsesPodIdentity
        - Version: '2012-10-17'
          Statement:
            - Effect: Allow
              Principal: { Service: pods.eks.amazonaws.com }
              Action: ['sts:AssumeRole', 'sts:TagSession']
              Condition:
                StringEquals:
                  aws:RequestTag/eks-cluster-name: !Ref ClusterName
                  aws:RequestTag/kubernetes-namespace: !Ref Namespace
                  aws:RequestTag/kubernetes-service-account: !Ref ServiceAccount
        - !Sub |
          {
            "Version": "2012-10-17",
            "Statement": [
              {
                "Effect": "Allow",
                "Principal": {
                  "Federated": "arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/${OidcProvider}"
                },
                "Action": "sts:AssumeRoleWithWebIdentity",
                "Condition": {
                  "StringEquals": {
                    "${OidcProvider}:aud": "sts.amazonaws.com",
                    "${OidcProvider}:sub": "system:serviceaccount:${Namespace}:${ServiceAccount}"
                  }
                }
              }
            ]
          }

  Association:
    Type: AWS::EKS::PodIdentityAssociation
    Condition: UsesPodIdentity
    Properties:
      ClusterName: !Ref ClusterName
      Namespace: !Ref Namespace
      ServiceAccount: !Ref ServiceAccount
      RoleArn: !GetAtt Role.Arn

  Document:
    Type: AWS::SSM::Document
    Properties:
      Name: !Ref DocumentName
      DocumentType: Command
      DocumentFormat: JSON
      TargetType: /AWS::EC2::Instance
      UpdateMethod: NewVersion
      # `npm run generate` copies this from ssm-document.yaml. Edit it there.
      Content:
        schemaVersion: '2.2'
        description: Restarts one service of a Kubernetes node, or removes its dead pod sandboxes.
        parameters:
          action:
            type: String
            description: The repair to make.
            allowedValues:
              - restart-kubelet
              - restart-runtime
              - restart-ntp
              - prune-sandboxes
        mainSteps:
          - name: repair
            action: aws:runShellScript
            inputs:
              timeoutSeconds: 150
              runCommand:
                - |
                  #!/bin/sh
                  set -eu

                  fail() {
                    echo "$1" >&2
                    exit 1
                  }

                  # Prints the first unit that runs, or else the first that is meant to. One that is
                  # merely installed must stay off: two time daemons would fight over the clock.
                  unit_in_use() {
                    for state in is-active is-enabled is-failed; do
                      for unit in "$@"; do
                        if systemctl "$state" --quiet "$unit" 2>/dev/null; then
                          echo "$unit"
                          return
                        fi
                      done
                    done
                    return 1
                  }

                  restart() {
                    # A unit that has hit its start limit refuses to start until this is done.
                    systemctl reset-failed "$1" 2>/dev/null || true
                    systemctl restart "$1" || fail "could not restart $1"
                    systemctl is-active --quiet "$1" || fail "$1 is not running after its restart"
                    echo "restarted $1"
                  }

                  # Docker may run beside containerd without the kubelet using it.
                  restart_runtime() {
                    case $(systemctl show kubelet --property=Requires,Wants) in
                      *containerd.service*) unit=containerd ;;
                      *) unit=$(unit_in_use docker) || unit=containerd ;;
                    esac
                    restart "$unit"
                    # A kubelet that requires its runtime stops with it, and does not come back by itself.
                    case $(systemctl show kubelet --property=Requires) in
                      *"$unit.service"*) systemctl start kubelet || fail "could not start kubelet" ;;
                    esac
                  }

                  restart_ntp() {
                    unit=$(unit_in_use chronyd chrony ntpd ntp systemd-timesyncd) ||
                      fail "no time service is enabled"
                    restart "$unit"
                  }

                  # Without --force, crictl refuses a sandbox that is ready.
                  prune_sandboxes() {
                    command -v crictl >/dev/null || fail "crictl is not installed"
                    sandboxes=$(crictl pods --state NotReady --quiet) || fail "could not list sandboxes"
                    removed=0
                    left=0
                    for sandbox in $sandboxes; do
                      if crictl rmp "$sandbox" >/dev/null; then
                        removed=$((removed + 1))
                      elif crictl inspectp "$sandbox" >/dev/null 2>&1; then
                        left=$((left + 1))
                      fi
                    done
                    echo "sandboxes removed: $removed"
                    [ "$left" -eq 0 ] || fail "sandboxes that could not be removed: $left"
                  }

                  case '{{ action }}' in
                    restart-kubelet) restart kubelet ;;
                    restart-runtime) restart_runtime ;;
                    restart-ntp) restart_ntp ;;
                    prune-sandboxes) prune_sandboxes ;;
                    *) fail "unknown action" ;;
                  esac

Outputs:
  TopicArn:
    Description: The chart's aws.snsTopicArn.
    Value: !If [CreatesTopic, !Ref Topic, !Ref ExistingTopicArn]
  RoleArn:
    Condition: HasRole
    Description: For irsa, the service account's annotation eks.amazonaws.com/role-arn.
    Value: !GetAtt Role.Arn
  PolicyArn:
    Description: What the receiver may do.
    Value: !Ref Policy
  WorkspacePolicyArn:
    Condition: ReadsWorkspace
    Description: What it may read in the workspace. Attach it to a role of yours as well.
    Value: !Ref WorkspacePolicy
