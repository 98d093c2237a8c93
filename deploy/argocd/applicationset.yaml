# One Application for each cluster. deploy/README.md explains it. Set the clusters and repoURL.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: node-remediator
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          # `cluster` is its name in Argo CD.
          - cluster: shop
            registry: 111122223333.dkr.ecr.eu-west-1.amazonaws.com
            topicArn: arn:aws:sns:eu-west-1:111122223333:node-repairs
            document: node-remediator-shop
            dryRun: 'true'
          - cluster: shop-cn
            registry: 444455556666.dkr.ecr.cn-north-1.amazonaws.com.cn
            topicArn: arn:aws-cn:sns:cn-north-1:444455556666:node-repairs
            document: node-remediator-shop-cn
            dryRun: 'true'
  syncPolicy:
    # Only a running receiver finishes a repair, so dropping a cluster from the list leaves it be.
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: 'node-remediator-{{ .cluster }}'
    spec:
      project: default
      destination:
        name: '{{ .cluster }}'
        namespace: node-remediator
      source:
        repoURL: https://git.example.com/node-remediator.git
        targetRevision: v0.2.0
        path: deploy/chart
        helm:
          releaseName: node-remediator
          # Unlike Helm, Argo CD then upgrades the CRD.
          skipCrds: false
          values: |
            image:
              registry: '{{ .registry }}'
            aws:
              snsTopicArn: '{{ .topicArn }}'
            config:
              cluster: '{{ .cluster }}'
              dryRun: {{ .dryRun }}
              ssm:
                document: '{{ .document }}'
            # Argo CD does not run Helm's `lookup`, so the chart can neither keep a token that it
            # generated nor find Prometheus.
            token:
              existingSecret: node-remediator-token
            monitoring:
              discover: false
              release: kube-prometheus-stack
              namespace: monitoring
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
        syncOptions:
          - CreateNamespace=true
          - ServerSideApply=true
