apiVersion: v2
name: node-remediator
description: Repairs Amazon EKS nodes from Prometheus alerts, within limits you set
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [eks, node, auto-repair, prometheus, node-problem-detector]
