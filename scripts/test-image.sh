#!/usr/bin/env bash
# Builds the Dockerfile with the model $1 and runs the main job inside the image.
#   ENGINE   docker or buildah; by default Docker where its engine answers
#   IMAGE    the tag to give it; Docker keeps the image
#   WHEELS   buildah only: a folder in which the compiled llama.cpp is kept between builds
set -euo pipefail
cd "$(dirname "$0")/.."

export IMAGE_MODEL=$1 IMAGE=${IMAGE:-localhost/stubwright:test}
if [[ -z ${ENGINE:-} ]]; then
    docker info >/dev/null 2>&1 && ENGINE=docker || ENGINE=buildah
fi
export ENGINE

# With no container registry at hand, this stands in for the Dockerfile's base: the same Debian
# release, and the same Python version from conda-forge.
make_base() {
    local version suite root container name
    read -r version suite < <(sed -n 's/^ARG BASE=python:\(.*\)-slim-\(.*\)/\1 \2/p' Dockerfile)
    container=$(buildah from scratch)
    root=$(buildah mount "$container")
    mmdebstrap --quiet --mode=root --variant=apt --include=ca-certificates,netbase \
        --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' "$suite" "$root"
    micromamba create --yes --quiet --always-copy --prefix "$root/opt/python" \
        --relocate-prefix /opt/python --override-channels --channel conda-forge "python=$version"
    # Left in place, conda-forge's C++ and OpenMP runtimes would hide that the image lacks its own.
    rm -rf "$root"/opt/python/{bin/*-conda-*,conda-meta,include,man,share,x86_64-*,aarch64-*} \
        "$root"/opt/python/lib/{*.a,libgomp*,libstdc++*,libicu*,libpython*,*tcl*,*tk*}
    find "$root/opt/python" -name __pycache__ -prune -exec rm -r {} +
    ln -s /opt/python/bin/python "$root/usr/local/bin/python"

    # Downloads during the build go the way that this machine's do.
    cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/ssl/host.crt"
    buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env PIP_CERT=/etc/ssl/host.crt \
        --env SSL_CERT_FILE=/etc/ssl/host.crt "$container"
    for name in "${!HF_HUB_@}"; do
        buildah config --env "$name=${!name}" "$container"
    done
    buildah commit --quiet --rm "$container" localhost/base
}

if [[ $ENGINE == docker ]]; then
    SECONDS=0
    docker build --build-arg "MODEL=$IMAGE_MODEL" --tag "$IMAGE" .
else
    if ((EUID)) || ! hash buildah mmdebstrap micromamba; then
        echo "Without a Docker engine this needs root, buildah, mmdebstrap and micromamba." >&2
        exit 2
    fi
    store=$(mktemp -d)
    trap 'rm -rf --one-file-system "$store"' EXIT
    printf '[storage]\ndriver = "vfs"\ngraphroot = "%s"\nrunroot = "%s"\n' \
        "$store/graph" "$store/run" >"$store/storage.conf"
    export CONTAINERS_STORAGE_CONF=$store/storage.conf BUILDAH_ISOLATION=chroot
    make_base
    SECONDS=0
    buildah bud --build-arg BASE=localhost/base --build-arg "MODEL=$IMAGE_MODEL" --tag "$IMAGE" \
        ${WHEELS:+--volume "$WHEELS:/root/.cache/stubwright/wheels"} .
fi
echo "Built $IMAGE in $SECONDS s"

.venv/bin/pytest --verbose --capture=no tests/packaging/in_image.py
