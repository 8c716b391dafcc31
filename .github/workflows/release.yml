name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write # npm's trusted publishing, provenance, and the MCP registry
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/setup
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
      - run: npm run smoke
      - name: Publish to npm, the launcher last
        run: |
          version="${GITHUB_REF_NAME#v}"
          case "$version" in *-*) tag=next ;; *) tag=latest ;; esac
          for package in ./dist/npm/*-{linux,darwin,win32}-*.tgz "./dist/npm/sqlfleet-mcp-sqlserver-$version.tgz"; do
            npm publish "$package" --provenance --access public --tag "$tag"
          done
      - name: Publish to the MCP registry
        working-directory: dist
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          gh release download --repo modelcontextprotocol/registry --pattern mcp-publisher_linux_amd64.tar.gz --output - | tar xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
