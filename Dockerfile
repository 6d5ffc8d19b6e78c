# The full image has a compiler, for platforms where a dependency has no wheel.
FROM python:3.12 AS build
RUN python -m venv /opt/tidings
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip /opt/tidings/bin/pip install --constraint constraints.txt .

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home tidings && install -d -o tidings -g tidings /var/cache/tidings
COPY --from=build /opt/tidings /opt/tidings
# Compiled kernels, downloaded encoders and embeddings all go to the one writable volume.
ENV PATH=/opt/tidings/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    XDG_CACHE_HOME=/var/cache/tidings \
    NUMBA_CACHE_DIR=/var/cache/tidings/numba \
    HF_HOME=/var/cache/tidings/huggingface
VOLUME /var/cache/tidings
USER 10001
WORKDIR /home/tidings
ENTRYPOINT ["tidings"]
CMD ["worker"]
