locals {
  has_role          = var.identity != "none"
  uses_pod_identity = var.identity == "pod-identity"

  trust_pod_identity = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = {
        StringEquals = {
          "aws:RequestTag/eks-cluster-name"           = var.cluster_name
          "aws:RequestTag/kubernetes-namespace"       = var.namespace
          "aws:RequestTag/kubernetes-service-account" = var.service_account
        }
      }
    }]
  })

  trust_irsa = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Federated = "arn:${local.partition}:iam::${local.account_id}:oidc-provider/${var.oidc_provider}" }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = {
        StringEquals = {
          "${var.oidc_provider}:aud" = "sts.amazonaws.com"
          "${var.oidc_provider}:sub" = "system:serviceaccount:${var.namespace}:${var.service_account}"
        }
      }
    }]
  })
}

resource "aws_iam_role" "role" {
  count = local.has_role ? 1 : 0

  name_prefix        = "node-remediator-"
  assume_role_policy = local.uses_pod_identity ? local.trust_pod_identity : local.trust_irsa

  # Before Terraform 1.9, a variable's validation cannot read another variable.
  lifecycle {
    precondition {
      condition     = var.identity != "irsa" || var.oidc_provider != ""
      error_message = "The identity irsa needs oidc_provider."
    }
  }
}

resource "aws_iam_role_policy_attachment" "policy" {
  count = local.has_role ? 1 : 0

  role       = one(aws_iam_role.role[*].name)
  policy_arn = aws_iam_policy.policy.arn
}

resource "aws_iam_role_policy_attachment" "workspace_policy" {
  count = local.has_role && local.reads_workspace ? 1 : 0

  role       = one(aws_iam_role.role[*].name)
  policy_arn = one(aws_iam_policy.workspace_policy[*].arn)
}

resource "aws_eks_pod_identity_association" "association" {
  count = local.uses_pod_identity ? 1 : 0

  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = var.service_account
  role_arn        = one(aws_iam_role.role[*].arn)
}
