# Any Debian image with `python` on PATH will do. 3.14 is the newest that llama-cpp-python lists.
ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS build
# Debian drops a package's old version with each fix, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ git \
    && rm -rf /var/lib/apt/lists/*
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_DEPS=1
WORKDIR /source
RUN python -m venv --without-pip /opt/stubwright/venv && python -m venv /opt/build
ENV PATH=/opt/build/bin:$PATH

COPY requirements/build.txt requirements/llama.txt requirements/
COPY scripts/llama-wheel.sh scripts/llama.cmake scripts/*.cpp scripts/
RUN pip install --require-hashes -r requirements/build.txt && sh scripts/llama-wheel.sh

COPY requirements/runtime.txt requirements/
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
# The wheel of llama-cpp-python holds more copies of its libraries than are loaded, and their headers.
RUN pip wheel --no-build-isolation --wheel-dir dist . \
    && pip --python /opt/stubwright/venv install --require-hashes -r requirements/runtime.txt \
    && pip --python /opt/stubwright/venv install "$(sh scripts/llama-wheel.sh)" dist/*.whl \
    && pip --python /opt/stubwright/venv check \
    && rm -rf /opt/stubwright/venv/lib/*/site-packages/lib \
        /opt/stubwright/venv/lib/*/site-packages/include \
        /opt/stubwright/venv/lib/*/site-packages/llama_cpp/lib/*.so.0.* \
        /opt/stubwright/venv/lib/*/site-packages/llama_cpp/lib/libllama.so.0 \
    && find /opt/stubwright/venv/lib/*/site-packages/numpy -type d -name tests -prune \
        -exec rm -r {} +

# A name from the catalogue. If it cannot be had, the build fails.
ARG MODEL=smollm3-3b
RUN STUBWRIGHT_MODELS=/opt/stubwright/models /opt/stubwright/venv/bin/stubwright model pull "$MODEL" \
    && ls /opt/stubwright/models/"$MODEL"-*.gguf

FROM ${BASE}
# git brings Perl and servers that fetching does not use. The base ships no bytecode, and the
# sandbox could not write it.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libgomp1 libstdc++6 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/share/perl /usr/lib/*/perl \
        /usr/lib/*/libperl.so* /usr/bin/scalar /usr/bin/git-shell /usr/lib/git-core/scalar \
        /usr/lib/git-core/git-shell /usr/lib/git-core/git-daemon /usr/lib/git-core/git-http-* \
        /usr/lib/git-core/git-imap-send \
    && python -m compileall -q -x 'site-packages|idlelib|tkinter|turtle|/test' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=build /opt/stubwright/models /opt/stubwright/models
COPY --from=build /opt/stubwright/venv /opt/stubwright/venv
RUN ln -s /opt/stubwright/venv/bin/stubwright /usr/local/bin/stubwright
ENV STUBWRIGHT_BAKED_MODELS=/opt/stubwright/models PYTHONUNBUFFERED=1

# No shell in between: dash would drop INPUT_TIME-LIMIT and its like. No USER: the runner needs root.
ENTRYPOINT ["/usr/local/bin/stubwright", "action"]
