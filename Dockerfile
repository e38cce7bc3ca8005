FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /usr/local/bin/dsql-local ./cmd/dsql-local

# The parser is C, so the image needs the C library that it was built against.
FROM debian:bookworm-slim
COPY --from=build /usr/local/bin/dsql-local /usr/local/bin/dsql-local
USER 65534:65534
# Inside a container, loopback would be out of reach. The server asks for no
# password, so publish the port on the host's loopback only.
ENV DSQL_LOCAL_LISTEN=0.0.0.0:5432
EXPOSE 5432
# The server serves as soon as it listens, so an open port means ready.
HEALTHCHECK --interval=2s --timeout=2s --retries=15 \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${DSQL_LOCAL_LISTEN##*:}"]
ENTRYPOINT ["dsql-local"]
