# node-remediator for one EKS cluster. See deploy/README.md.
# It creates what ../aws/cloudformation.yaml does, and a test fails if the two differ.

locals {
  creates_topic = var.existing_topic_arn == ""
  topic_arn     = local.creates_topic ? one(aws_sns_topic.topic[*].arn) : var.existing_topic_arn
}

resource "aws_sns_topic" "topic" {
  count = local.creates_topic ? 1 : 0

  name_prefix  = "node-remediator-"
  display_name = "node-remediator"
}

resource "aws_sns_topic_subscription" "subscription" {
  count = local.creates_topic && var.email != "" ? 1 : 0

  topic_arn = local.topic_arn
  protocol  = "email"
  endpoint  = var.email
}

# `npm run generate` copies document.json from ../aws/ssm-document.yaml. Edit it there.
resource "aws_ssm_document" "document" {
  name            = var.document_name
  document_type   = "Command"
  document_format = "JSON"
  target_type     = "/AWS::EC2::Instance"
  content         = file("${path.module}/document.json")
}
