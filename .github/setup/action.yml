name: Set up
description: Go, Node and the development packages
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
    - uses: actions/setup-node@v5
      with:
        node-version: 24
    - run: npm ci --ignore-scripts
      shell: bash
