#!/usr/bin/env bash
# Usage: tag-release.sh 1.2.3 NAME@sha256:DIGEST
# Pushes the tags v1.2.3 and v1, on a commit whose action.yml pulls that image instead of building.
set -euo pipefail
version=$1 image=$2

if ! [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ && $image =~ ^[a-z0-9./_-]+@sha256:[0-9a-f]{64}$ ]]; then
    echo "Expected a version such as 1.2.3 and an image named by its digest." >&2
    exit 2
fi

git switch --quiet --detach
sed -i "s|^  image: Dockerfile\$|  image: docker://$image|" action.yml
git -c user.name='github-actions[bot]' \
    -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
    commit --quiet --message "Release $version" -- action.yml
git push --atomic origin "HEAD:refs/tags/v$version" "+HEAD:refs/tags/v${version%%.*}"
