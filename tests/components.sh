#!/bin/sh
# Install the programs that the tests need and Debian does not have, into .components/. Needs micromamba.
set -eu
cd "$(dirname "$0")/.."
# OpenSearch refuses to run as root, so the tests start it as nobody, who must be able to read it.
umask 022

component() {
    prefix=$PWD/.components/$1
    [ "$(cat "$prefix/installed" 2>/dev/null)" = "$2" ] && return
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1$2"
    echo "$2" >"$prefix/installed"
}

component opensearch =3.5.0
mkdir -p .components/opensearch/libexec/opensearch/plugins
# zkg's GitPython refuses Debian 12's Git.
component git '>=2.52'
chmod a+rx .components
