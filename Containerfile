# The image that runs `kubectl kstack reload watch` in a cluster.
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# For alerts and webhooks over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/kubectl-kstack /usr/local/bin/
USER 65532:65532
EXPOSE 9090
# Reloader's chart passes only flags, and probes this port.
ENTRYPOINT ["kubectl-kstack", "reload", "watch", "--listen=:9090"]
