# Called by release.yml once a release exists. Its commit is what makes hosts offer the update.
name: Pin release

on:
  workflow_call:
    inputs:
      plan:
        required: true
        type: string

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  pin:
    if: ${{ !fromJSON(inputs.plan).announcement_is_prerelease }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    timeout-minutes: 30
    concurrency: pin-release
    env:
      RUSTUP_TOOLCHAIN: "1.95.0"
      TAG: ${{ fromJSON(inputs.plan).announcement_tag }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
      - name: Download what users will download
        run: gh release download "$TAG" --dir "$RUNNER_TEMP/release" --pattern 'cg-*.tar.gz' --pattern sha256.sum
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Verify, pin and push
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          cargo xtask pin "${TAG#v}" "$RUNNER_TEMP/release"
          git pull --rebase
          git push
