locals {
  reads_workspace = var.prometheus_workspace_arn != ""

  instances = "arn:${local.partition}:ec2:${local.region}:${local.account_id}:instance/*"
  scope_tag = var.scope_tag_key == "" ? "kubernetes.io/cluster/${var.cluster_name}" : var.scope_tag_key
  in_scope  = { StringEquals = { "aws:ResourceTag/${local.scope_tag}" = var.scope_tag_value } }
}

resource "aws_iam_policy" "policy" {
  name_prefix = "node-remediator-"
  description = "Lets node-remediator restart, reboot and replace the nodes of one cluster."

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid    = "Observe"
        Effect = "Allow"
        Action = [
          "ec2:DescribeInstances",
          "ec2:DescribeInstanceStatus",
          "ec2:DescribeCapacityReservations",
          "autoscaling:DescribeAutoScalingInstances",
          "autoscaling:DescribeAutoScalingGroups",
          "autoscaling:DescribeLifecycleHooks",
          "autoscaling:DescribeInstanceRefreshes",
        ]
        Resource = "*"
      },
      {
        Sid      = "ObserveNodeGroups"
        Effect   = "Allow"
        Action   = ["eks:DescribeNodegroup"]
        Resource = "arn:${local.partition}:eks:${local.region}:${local.account_id}:nodegroup/${var.cluster_name}/*"
      },
      {
        Sid       = "ObserveProtection"
        Effect    = "Allow"
        Action    = ["ec2:DescribeInstanceAttribute"]
        Resource  = local.instances
        Condition = local.in_scope
      },
      {
        Sid    = "WatchLoadBalancers"
        Effect = "Allow"
        Action = [
          "elasticloadbalancing:DescribeTargetGroups",
          "elasticloadbalancing:DescribeTargetHealth",
          "elasticloadbalancing:DescribeLoadBalancers",
          "elasticloadbalancing:DescribeInstanceHealth",
        ]
        Resource = "*"
      },
      {
        Sid       = "RepairInstances"
        Effect    = "Allow"
        Action    = ["ec2:GetConsoleOutput", "ec2:RebootInstances", "ec2:TerminateInstances"]
        Resource  = local.instances
        Condition = local.in_scope
      },
      {
        Sid      = "MarkDetachedInstances"
        Effect   = "Allow"
        Action   = ["ec2:CreateTags", "ec2:DeleteTags"]
        Resource = local.instances
        Condition = merge(local.in_scope, {
          "ForAllValues:StringEquals" = { "aws:TagKeys" = ["node-remediator.dev/detached-from"] }
          # A DeleteTags that names no key deletes them all.
          Null = { "aws:TagKeys" = "false" }
        })
      },
      {
        Sid       = "ReplaceInGroups"
        Effect    = "Allow"
        Action    = ["autoscaling:DetachInstances", "autoscaling:TerminateInstanceInAutoScalingGroup"]
        Resource  = "arn:${local.partition}:autoscaling:${local.region}:${local.account_id}:autoScalingGroup:*:autoScalingGroupName/*"
        Condition = local.in_scope
      },
      {
        Sid       = "RunOnInstances"
        Effect    = "Allow"
        Action    = ["ssm:SendCommand"]
        Resource  = local.instances
        Condition = { StringEquals = { "ssm:resourceTag/${local.scope_tag}" = var.scope_tag_value } }
      },
      {
        Sid    = "RunOnlyTheseDocuments"
        Effect = "Allow"
        Action = ["ssm:SendCommand", "ssm:DescribeDocument"]
        Resource = concat(
          ["arn:${local.partition}:ssm:${local.region}:${local.account_id}:document/${aws_ssm_document.document.name}"],
          compact(split(",", var.action_documents)),
        )
      },
      {
        Sid    = "FollowCommands"
        Effect = "Allow"
        Action = [
          "ssm:ListCommands",
          "ssm:GetCommandInvocation",
          "ssm:CancelCommand",
          "ssm:DescribeInstanceInformation",
        ]
        Resource  = "*"
        Condition = { StringEquals = { "aws:RequestedRegion" = local.region } }
      },
      {
        Sid      = "Notify"
        Effect   = "Allow"
        Action   = ["sns:Publish"]
        Resource = local.topic_arn
      },
    ]
  })
}

resource "aws_iam_policy" "workspace_policy" {
  count = local.reads_workspace ? 1 : 0

  name_prefix = "node-remediator-"
  description = "Lets node-remediator read the alerts of one Prometheus workspace."

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      Action = [
        "aps:ListAlertManagerAlerts",
        "aps:ListAlertManagerSilences",
        "aps:GetAlertManagerStatus",
        # These two serve only `doctor`.
        "aps:ListRules",
        "aps:QueryMetrics",
      ]
      Resource = var.prometheus_workspace_arn
    }]
  })
}
