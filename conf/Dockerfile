# From the top of the source tree: docker build -f conf/Dockerfile -t prismd .

# CUDA 13 needs driver 580 and a card from the GTX 16 series on. For older ones, build with
# --build-arg CUDA=12.9.1 --build-arg NVRTC=cuda-nvrtc-12-9
ARG CUDA=13.0.0

FROM nvidia/cuda:${CUDA}-devel-ubuntu24.04 AS build
# Adding --with-cuda-arch=90, or your card's number, makes the build much quicker.
ARG CONFIGURE_FLAGS="--with-cuda --without-npp"
WORKDIR /src
COPY . .
RUN ./bootstrap build
# Build a package, since its dependencies name the libraries that prismd needs.
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends debhelper
RUN make -C build deb

FROM nvidia/cuda:${CUDA}-base-ubuntu24.04
ARG NVRTC=cuda-nvrtc-13-0
# Install the package, and what HTTPS sources, HEIC, SVG's text and site filters load at run time.
RUN --mount=from=build,source=/src/build,target=/built \
    apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /built/prismd_*.deb ca-certificates libheif-plugin-libde265 fonts-dejavu-core "$NVRTC" && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o 10001 -g 10001 /var/cache/prismd

# The user is a number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Large batches wait in this folder, and the driver keeps kernels there that it had to compile.
ENV PRISMD_SPOOL_DIR=/var/cache/prismd
ENV CUDA_CACHE_PATH=/var/cache/prismd
# The NVIDIA runtime mounts the driver's video decoder, for WebP and HEIC, only on request.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
# At this address prismd starts only with --token-file or --allow-anonymous.
ENV PRISMD_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["prismd"]
