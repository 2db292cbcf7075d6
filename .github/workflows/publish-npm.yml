# Called by release.yml once the archives are online, since the package downloads one when it is installed.
name: Publish to npm

on:
  workflow_call:
    inputs:
      plan:
        required: true
        type: string
    secrets:
      NPM_TOKEN:
        required: true

jobs:
  publish:
    runs-on: ubuntu-24.04
    steps:
      - name: Download the package
        run: gh release download "$TAG" --repo "$GITHUB_REPOSITORY" --pattern '*-npm-package.tar.gz' --output package.tgz
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ fromJson(inputs.plan).announcement_tag }}
      - name: Publish it
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish --access public ./package.tgz
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
