#!/usr/bin/env bash
# Installs conda-forge packages (NAME=VERSION...) once, and prints the folder of their programs.
set -euo pipefail

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/crdsmith/tools/$(echo "$*" | tr ' =' '_-')"
if [ ! -e "$prefix/.complete" ]; then
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $*" >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2
  touch "$prefix/.complete"
fi
echo "$prefix/bin"
