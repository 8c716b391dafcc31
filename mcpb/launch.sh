#!/bin/sh
# Started through sh, because some hosts unpack a bundle without its executable bits.
case "$(uname -sm)" in
  Darwin*) platform=darwin-all ;;
  "Linux x86_64") platform=linux-amd64 ;;
  "Linux aarch64" | "Linux arm64") platform=linux-arm64 ;;
  *)
    echo "mcp-sqlserver: this bundle has no build for $(uname -sm)" >&2
    exit 1
    ;;
esac
binary="$(dirname "$0")/server/$platform/mcp-sqlserver"
[ -x "$binary" ] || chmod u+x "$binary"
exec "$binary" "$@"
