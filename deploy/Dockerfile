# From the repository's root: docker build -f deploy/Dockerfile -t voxhold .
# The second image needs a glibc at least as new as the first's.
ARG BUILD_IMAGE=rust:1.95-slim-bookworm
ARG RUN_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package voxhold
# A new volume takes its owner and mode from the image's folder.
RUN install -d -m 700 target/image/data && install -d -m 755 target/image/secrets

FROM ${RUN_IMAGE}
COPY --from=build /src/target/release/voxhold /usr/local/bin/voxhold
COPY --from=build --chown=10001:10001 /src/target/image/ /
USER 10001:10001
# HTTP stays on the container's own loopback until it is given TLS or allowed to go without.
ENV VOXHOLD__STORE__FOLDER=/data
ENV VOXHOLD__GAME__LISTEN=0.0.0.0:7433
VOLUME /data
EXPOSE 7433/udp 7433/tcp 7480/tcp
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["voxhold", "health"]
ENTRYPOINT ["voxhold"]
CMD ["serve"]
