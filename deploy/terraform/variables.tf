variable "cluster_name" {
  description = "The EKS cluster."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$", var.cluster_name))
    error_message = "Give the cluster's name, not its ARN: up to 100 letters, digits, hyphens and underscores."
  }
}

variable "identity" {
  description = "How the pods get their role. Fargate needs irsa. With none, attach policy_arn to a role of yours."
  type        = string
  default     = "pod-identity"
  nullable    = false

  validation {
    condition     = contains(["pod-identity", "irsa", "none"], var.identity)
    error_message = "The identity is one of pod-identity, irsa and none."
  }
}

variable "oidc_provider" {
  description = "For irsa, the cluster's OIDC issuer without the leading https and slashes."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([a-z0-9.-]+/id/[A-Za-z0-9]+)?$", var.oidc_provider))
    error_message = "Give the issuer without https://, such as oidc.eks.eu-west-1.amazonaws.com/id/AB12."
  }
}

variable "namespace" {
  description = "Where the chart is installed."
  type        = string
  default     = "node-remediator"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9-]{1,63}$", var.namespace))
    error_message = "A namespace has up to 63 lower-case letters, digits and hyphens."
  }
}

variable "service_account" {
  description = "The chart's serviceAccount.name."
  type        = string
  default     = "node-remediator"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9.-]{1,253}$", var.service_account))
    error_message = "A service account's name has up to 253 lower-case letters, digits, dots and hyphens."
  }
}

variable "scope_tag_key" {
  description = "Only instances and groups with this tag can be changed. Empty means kubernetes.io/cluster/<cluster_name>."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9 _.:/=+@-]{0,128}$", var.scope_tag_key))
    error_message = "A tag's key has up to 128 letters, digits, spaces and characters of _.:/=+@-."
  }
}

variable "scope_tag_value" {
  description = "The value of that tag."
  type        = string
  default     = "owned"
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9 _.:/=+@-]{1,256}$", var.scope_tag_value))
    error_message = "A tag's value has 1 to 256 letters, digits, spaces and characters of _.:/=+@-."
  }
}

variable "document_name" {
  description = "The chart's config.ssm.document. A second cluster in the region needs another name."
  type        = string
  default     = "node-remediator-repair"
  nullable    = false

  validation {
    condition     = can(regex("^[a-zA-Z0-9_.-]{3,128}$", var.document_name))
    error_message = "A document's name has 3 to 128 letters, digits, dots, hyphens and underscores."
  }
}

variable "action_documents" {
  description = "The ARNs of the SSM documents that your actions run, with commas and no spaces. The ARN of one of AWS's own has no account."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([a-z]{3}:[a-z-]+:ssm:[a-z0-9-]+:([0-9]{12})?:document/[a-zA-Z0-9_.-]{3,128}(,[a-z]{3}:[a-z-]+:ssm:[a-z0-9-]+:([0-9]{12})?:document/[a-zA-Z0-9_.-]{3,128})*)?$", var.action_documents))
    error_message = "Give whole ARNs with no wildcard, such as arn:aws:ssm:eu-west-1:111122223333:document/collect-logs."
  }
}

variable "email" {
  description = "An address to subscribe to the module's own topic, if any."
  type        = string
  default     = ""
  nullable    = false
}

variable "existing_topic_arn" {
  description = "A topic of yours for the notices, in any region. Empty means that the module creates one."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([a-z]{3}:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_.-]+)?$", var.existing_topic_arn))
    error_message = "Give the topic's ARN, such as arn:aws:sns:eu-west-1:111122223333:notices."
  }
}

variable "prometheus_workspace_arn" {
  description = "An Amazon Managed Service for Prometheus workspace that the receiver may read, if any."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([a-z]{3}:[a-z-]+:aps:[a-z0-9-]+:[0-9]{12}:workspace/[A-Za-z0-9-]+)?$", var.prometheus_workspace_arn))
    error_message = "Give the workspace's ARN, such as arn:aws:aps:eu-west-1:111122223333:workspace/ws-1."
  }
}
