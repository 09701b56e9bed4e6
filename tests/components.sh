#!/bin/sh
# Install the servers that the tests need and Debian does not have, into .components/. Needs micromamba.
set -eu
cd "$(dirname "$0")/.."
version=3.5.0
prefix=$PWD/.components/opensearch

[ "$(cat "$prefix/installed" 2>/dev/null)" = "$version" ] && exit
# OpenSearch refuses to run as root, so the tests start it as nobody, who must be able to read it.
umask 022
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "opensearch=$version"
mkdir -p "$prefix/libexec/opensearch/plugins"
chmod a+rx .components
echo "$version" >"$prefix/installed"
