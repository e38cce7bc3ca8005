FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /usr/local/bin/dsql-local ./cmd/dsql-local

# The parser is C, so the image needs the C library that it was built against.
FROM debian:bookworm-slim
COPY --from=build /usr/local/bin/dsql-local /usr/local/bin/dsql-local
# Open to all, like /tmp, so that the container may run as any user.
RUN install -d -m 1777 /data
VOLUME /data
ENV DSQL_LOCAL_DATA_DIR=/data
USER 65534:65534
# Inside a container, loopback would be out of reach. Publish the port on the
# host's loopback only, or set DSQL_LOCAL_PASSWORD.
ENV DSQL_LOCAL_LISTEN=0.0.0.0:5432
EXPOSE 5432
# The port opens before --init has loaded, so ask for an answer: the one byte
# that declines a GSSENCRequest, which takes no password.
HEALTHCHECK --interval=2s --timeout=2s --retries=15 --start-period=5m \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${DSQL_LOCAL_LISTEN##*:} && printf '\\0\\0\\0\\10\\4\\322\\26\\60' >&3 && read -rn1 <&3"]
ENTRYPOINT ["dsql-local"]
