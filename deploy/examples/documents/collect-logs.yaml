# The SSM document of ../collect-logs.yaml.
schemaVersion: '2.2'
description: Runs the EKS log collector, and uploads its bundle with the node's role.
parameters:
  bucket:
    type: String
    description: The name of an S3 bucket in the node's region.
    # The value lands in a root shell.
    allowedPattern: ^[a-z0-9][a-z0-9.-]{2,62}$
mainSteps:
  - name: collect
    action: aws:runShellScript
    inputs:
      timeoutSeconds: 570
      runCommand:
        - |
          #!/bin/sh
          set -eu

          # Its last line names the bundle. It makes none with less than 1.5 GB free.
          output=$(bash /etc/eks/log-collector-script/eks-log-collector.sh 2>&1) || true
          bundle=$(echo "$output" | grep 'bundled logs' | grep -o '/var/log/eks_.*\.tar\.gz') || {
            echo "$output" >&2
            exit 1
          }

          target="s3://{{ bucket }}/${bundle##*/}"
          aws s3 cp --only-show-errors --region "$AWS_SSM_REGION_NAME" "$bundle" "$target"
          echo "The logs are in $target."
