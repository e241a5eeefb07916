#!/usr/bin/env bash
# Runs a command with Alertmanager, promtool and PostgreSQL's programs on the PATH. It installs the first two once, with
# no need of root and no service. PostgreSQL is the system's, as .ci/run shows.
#
#   with-alertmanager.sh COMMAND [ARGUMENT...]
set -euo pipefail
version=v0.28.1
tools=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev/alertmanager-$version
mkdir -p "$tools"
PATH=$tools:$PATH

# conda-forge has none, and Debian's runs only once it is installed, which starts it on every interface.
if [[ ! -x $tools/alertmanager ]]; then
  echo "Building Alertmanager $version into $tools" >&2
  GOBIN=$tools go install "github.com/prometheus/alertmanager/cmd/alertmanager@$version"
fi

# `go install` refuses Prometheus's module, and conda-forge's package leaves promtool out.
if ! command -v promtool >/dev/null; then
  if ! command -v apt-get >/dev/null; then
    echo "promtool is not on PATH. Install it; it comes with Prometheus." >&2
    exit 1
  fi
  # Later releases of Debian give it a package of its own.
  package=prometheus
  if apt-cache show promtool 2>/dev/null | grep '^Package:' >/dev/null; then
    package=promtool
  fi
  echo "Unpacking promtool from the package $package into $tools" >&2
  unpacked=$(mktemp -d)
  (cd "$unpacked" && apt-get download "$package" >&2 && dpkg-deb --extract ./*.deb .)
  mv "$unpacked/usr/bin/promtool" "$tools"
  rm -rf "$unpacked"
fi

# Debian keeps its database servers off the PATH.
for dir in /usr/lib/postgresql/*/bin; do
  PATH=$PATH:$dir
done
exec "$@"
