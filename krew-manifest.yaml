# A template. `cargo xtask dist` fills in the version, the address and the checksums.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: kstack
spec:
  version: v${VERSION}
  shortDescription: Apply changes and see that they took effect
  description: |
    Applies manifests in dependency order, then waits for, diffs, prunes and
    tests them. Finds and restarts workloads that run on stale configuration.
    Shows what Cluster API has not propagated to machines. Renders a Karmada
    control plane.
  caveats: |
    For tab completion, run once: kubectl kstack completion install
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: ${BASE_URL}/kubectl-kstack-linux-amd64.tar.gz
      sha256: "${SHA256}"
      bin: kubectl-kstack
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: ${BASE_URL}/kubectl-kstack-linux-arm64.tar.gz
      sha256: "${SHA256}"
      bin: kubectl-kstack
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: ${BASE_URL}/kubectl-kstack-darwin-amd64.tar.gz
      sha256: "${SHA256}"
      bin: kubectl-kstack
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: ${BASE_URL}/kubectl-kstack-darwin-arm64.tar.gz
      sha256: "${SHA256}"
      bin: kubectl-kstack
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: ${BASE_URL}/kubectl-kstack-windows-amd64.tar.gz
      sha256: "${SHA256}"
      bin: kubectl-kstack.exe
