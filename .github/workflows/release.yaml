# Publishes the image, the chart and the npm package. See .github/RELEASING.md.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions: {}

concurrency: release-${{ github.ref_name }}

defaults:
  run:
    shell: bash

jobs:
  # Whatever runs the dependencies' code on the runner does so here, where nothing can be published.
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Compare the versions
        run: |
          version=${GITHUB_REF_NAME#v}
          expect() {
            grep --quiet --line-regexp --fixed-strings "$2" "$1" ||
              { echo "::error::The tag is $GITHUB_REF_NAME, but $1 lacks the line: $2"; exit 1; }
          }
          expect package.json "  \"version\": \"$version\","
          expect deploy/chart/Chart.yaml "version: $version"
          expect deploy/chart/Chart.yaml "appVersion: $version"
      - name: Pack the chart
        run: |
          mkdir "$RUNNER_TEMP/packages"
          cp -r deploy/chart "$RUNNER_TEMP/chart"
          sed -i "0,/^  registry: ''$/s||  registry: ghcr.io/${GITHUB_REPOSITORY_OWNER,,}|" \
            "$RUNNER_TEMP/chart/values.yaml"
          helm package "$RUNNER_TEMP/chart" --destination "$RUNNER_TEMP/packages"
          mv "$RUNNER_TEMP"/packages/{node-remediator-*.tgz,chart.tgz}
      # The lab needs Debian's packages, and the runner's conda for the rest. npm's provenance
      # needs the package to name this repository.
      - name: Test, and pack the npm package
        run: |
          docker run --rm --init --workdir /source --volume "$PWD:/source" \
            --volume "$RUNNER_TEMP/packages:/packages" \
            --volume "$CONDA:$CONDA" --env CONDA_EXE="$CONDA/bin/conda" \
            --env SOURCE="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" \
            node:24.21.0-bookworm@sha256:3d27e5c11e5786e309ec3e03f93ae536eb36e6e5eb3714d5eb3300a36157add0 \
            bash -euc '
              apt-get update
              .ci/run
              npm pkg set repository.type=git repository.url="$SOURCE"
              npm pack
              mv node-remediator-*.tgz /packages/npm.tgz'
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: packages
          path: ${{ runner.temp }}/packages
          if-no-files-found: error

  image:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      # The Dockerfile's last stage runs no command, so arm64 needs no emulator.
      - name: Build and push
        run: |
          docker buildx create --use
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --tag "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/node-remediator:${GITHUB_REF_NAME#v}" .

  # After the image, so that no published chart names an image that is missing.
  chart:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      packages: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: packages
      - name: Push
        env:
          TOKEN: ${{ github.token }}
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm push chart.tgz "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"

  # Last, because npm never takes a version twice.
  npm:
    needs: chart
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: packages
      - run: npm publish ./npm.tgz --access public --ignore-scripts
