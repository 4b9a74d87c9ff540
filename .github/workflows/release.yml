# A tag such as v1.2.3 builds every package, and leaves them in a draft release.
name: Release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  package:
    strategy:
      matrix:
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: packaging/prepare "$REPOSITORY"
      - name: Build the package and the extension
        run: |
          export COWRITE_BUILT_IN_UPDATE_URL=$REPOSITORY/releases/latest/download
          mkdir release
          dist build --tag "$GITHUB_REF_NAME" --artifacts local --target "$TARGET" \
            --output-format json > "release/$TARGET-dist-manifest.json"
          cp target/distrib/*.tar.gz* release
          export COWRITE_BIN="$GITHUB_WORKSPACE/target/$TARGET/dist/cowrite${{ runner.os == 'Windows' && '.exe' || '' }}"
          "$COWRITE_BIN" demo
          cd vscode-extension && npm ci && npm run package && cp ./*.vsix ../release
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.target }}", path: release }

  draft:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: packaging/prepare "$REPOSITORY"
      # dist reads each package's checksum from the manifests here, and puts it in the installers.
      - uses: actions/download-artifact@v4
        with: { path: target/distrib, merge-multiple: true }
      - name: Build the installers and draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          dist build --tag "$GITHUB_REF_NAME" --artifacts global --output-format json \
            > global-dist-manifest.json
          mv global-dist-manifest.json target/distrib
          dist host --tag "$GITHUB_REF_NAME" --steps upload
          rm target/distrib/*-dist-manifest.json
          find target/distrib -maxdepth 1 -type f -exec \
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes {} +
