# docker compose up --wait, then: psql postgres://admin@127.0.0.1:5432/postgres
# Set DSQL_LOCAL_PORT if the host's 5432 is taken. The data outlasts the
# container; docker compose down -v deletes it.
services:
  dsql-local:
    build: .
    ports:
      - "127.0.0.1:${DSQL_LOCAL_PORT:-5432}:5432"
    environment:
      DSQL_LOCAL_JOB_DELAY: ${DSQL_LOCAL_JOB_DELAY:-1s}
      DSQL_LOCAL_LOG_LEVEL: ${DSQL_LOCAL_LOG_LEVEL:-info}
      DSQL_LOCAL_AUTH: ${DSQL_LOCAL_AUTH:-none}
      DSQL_LOCAL_PASSWORD: ${DSQL_LOCAL_PASSWORD:-}
    healthcheck:
      # Sends a GSSENCRequest and waits for its one-byte answer. An open port
      # would prove less: it opens before --init has loaded.
      test: ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/5432 && printf '\\0\\0\\0\\10\\4\\322\\26\\60' >&3 && read -rn1 <&3"]
      interval: 2s
      timeout: 2s
      retries: 15
      start_period: 5m
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]

volumes:
  data:
