# An image for `fleetprof create --gke --image`. It holds the same bundle that `create` would stage.
FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
WORKDIR /src
RUN make \
    && build/fleetprof bundle --output /tmp/bundle.tar.gz \
    && mkdir /opt/fleetprof \
    && tar --extract --file /tmp/bundle.tar.gz --directory /opt/fleetprof

FROM debian:12-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/fleetprof /opt/fleetprof
ENV PATH=/opt/fleetprof/bin:$PATH XDG_CACHE_HOME=/tmp/cache XDG_STATE_HOME=/tmp/state
USER 65532:65532
ENTRYPOINT ["/opt/fleetprof/bin/fleetprof"]
