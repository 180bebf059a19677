# Releases the version in pyproject.toml: benchmarks and publishes the image, then tags a commit, on
# no branch, whose action.yml names the image by digest.
name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

env:
  MODEL: smollm3-3b

jobs:
  test:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Refuse a version that is already released
        id: version
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' pyproject.toml)
          if git show-ref --quiet "refs/tags/v$version"; then
            echo "::error::v$version exists. Raise the version in pyproject.toml."
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"
      - run: bash .ci/run

  image:
    needs: test
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 150
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the image and run the main job in it
        run: make test-image ENGINE=docker IMAGE=stubwright IMAGE_MODEL="$MODEL"
      - name: Refuse an image that is worse than the baseline
        env:
          ARCHITECTURE: ${{ matrix.architecture }}
        run: scripts/bench-image.sh stubwright "$MODEL" "figures/benchmark-$ARCHITECTURE"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }} # a refusal's figures too
        with:
          name: figures-${{ matrix.architecture }}
          path: figures
          overwrite: true
      - name: Push it
        env:
          ARCHITECTURE: ${{ matrix.architecture }}
          TOKEN: ${{ github.token }}
        run: |
          tag=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_SHA-$ARCHITECTURE
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag stubwright "$tag"
          docker push "$tag"

  publish:
    needs: [test, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.test.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: figures-*
          path: figures
          merge-multiple: true
      - name: Join both architectures and tag the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image:$VERSION" \
            "$image:$GITHUB_SHA-amd64" "$image:$GITHUB_SHA-arm64"
          # Read it as a runner will: with no credentials.
          docker logout ghcr.io
          if ! manifest=$(docker buildx imagetools inspect --format '{{json .Manifest}}' "$image:$VERSION"); then
            echo "::error::Make the package $image public in its settings, then run this job again."
            exit 1
          fi
          gh auth setup-git
          scripts/tag-release.sh "$VERSION" "$image@$(jq --raw-output .digest <<<"$manifest")"
          gh release create "v$VERSION" --verify-tag --generate-notes figures/*
