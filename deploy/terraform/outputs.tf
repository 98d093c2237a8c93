output "topic_arn" {
  description = "The chart's aws.snsTopicArn."
  value       = local.topic_arn
}

output "role_arn" {
  description = "For irsa, the service account's annotation eks.amazonaws.com/role-arn."
  value       = one(aws_iam_role.role[*].arn)
}

output "policy_arn" {
  description = "What the receiver may do."
  value       = aws_iam_policy.policy.arn
}

output "workspace_policy_arn" {
  description = "What it may read in the workspace. Attach it to a role of yours as well."
  value       = one(aws_iam_policy.workspace_policy[*].arn)
}
