# The image that runs `kubectl kstack reload watch` in a cluster.
FROM rust:1-trixie AS build
WORKDIR /src
COPY . .
RUN cargo rustc --release --locked --bin kubectl-kstack -- -C target-feature=+crt-static

FROM scratch
ENV PATH=/usr/local/bin
# For alerts and webhooks over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/kubectl-kstack /usr/local/bin/
USER 65532:65532
EXPOSE 9090
# Reloader's chart passes only flags, and probes this port.
ENTRYPOINT ["kubectl-kstack", "reload", "watch", "--listen=:9090"]
