# shellcheck shell=bash
# A real etcd and kube-apiserver, at the address that lib.sh gave to kubectl and helm.

# shellcheck source=tests/deploy.d/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

start_api_server() {
  local client peer
  read -r client peer < <(free_ports 2)
  client=http://127.0.0.1:$client peer=http://127.0.0.1:$peer
  certificate "$work" serving /CN=127.0.0.1
  start "$work/etcd" etcd --data-dir="$work/etcd" --listen-client-urls="$client" --advertise-client-urls="$client" \
    --listen-peer-urls="$peer" --initial-advertise-peer-urls="$peer" --initial-cluster="default=$peer"
  await "$work/etcd" get "$client/health"
  # Endpoints may not hold a loopback address, hence no endpoint reconciler.
  start "$work/kube-apiserver" kube-apiserver --bind-address=127.0.0.1 --secure-port="$api_port" \
    --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --etcd-servers="$client" \
    --tls-cert-file="$work/serving.crt" --tls-private-key-file="$work/serving.key" --client-ca-file="$work/ca.crt" \
    --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24 --service-account-issuer=test \
    --service-account-key-file="$work/serving.crt" --service-account-signing-key-file="$work/serving.key"
  await "$work/kube-apiserver" get --cacert "$work/ca.crt" --cert "$work/admin.crt" --key "$work/admin.key" \
    "https://127.0.0.1:$api_port/readyz"
}
