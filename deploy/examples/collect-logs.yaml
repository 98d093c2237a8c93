# Runs the EKS log collector before each termination, and keeps its bundle in S3. It is for EKS's
# Amazon Linux images. This has never met SSM or the real collector.
#
# 1. Create the document:
#      aws ssm create-document --name node-remediator-collect-logs --document-type Command \
#        --document-format YAML --content file://deploy/examples/documents/collect-logs.yaml
# 2. Put its ARN in the stack's ActionDocuments, or the module's action_documents.
# 3. Give the nodes' role s3:PutObject on the bucket. Keep the bucket private: logs hold secrets.
config:
  actions:
    collect-logs:
      ssm:
        document: node-remediator-collect-logs
        parameters: { bucket: [my-node-logs] }
      timeout: 10m
  hooks:
    beforeTermination: [collect-logs]
