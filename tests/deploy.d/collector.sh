# shellcheck shell=bash
# Runs a real OpenTelemetry Collector with the values in deploy/shippers, and flakewatch on what it sends.

# shellcheck source=tests/deploy.d/api-server.sh
source "$(dirname "${BASH_SOURCE[0]}")/api-server.sh"

binary=${FLAKEWATCH_TEST_BINARY:-$CARGO_TARGET_DIR/debug/flakewatch}
brokers=$(tests/kafka env | sed -n 's/^FLAKEWATCH_TEST_BROKERS=//p')
unique=collector-$EPOCHSECONDS-$$
collector=$(tests/collector/build)
topic=$unique-logs
read -r health listen < <(free_ports 2)

# install_collector VALUES: what its chart would do. The collector gets the role and the configuration in VALUES, with
# this machine's folders and addresses, and a service account's token in a kubeconfig since it is in no pod.
install_collector() {
  yq --output-format=json 'explode(.)' "$1" >"$work/values.json"
  jq '{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: {name: "collector"}, rules: .clusterRole.rules}' \
    "$work/values.json" | quietly kubectl create -f -
  quietly kubectl create serviceaccount collector
  quietly kubectl create clusterrolebinding collector --clusterrole=collector --serviceaccount=default:collector
  (umask 077 && token=$(kubectl create token collector) yq '.users[0].user = {"token": strenv(token)}' "$KUBECONFIG" \
    >"$work/collector.kubeconfig")
  mkdir "$work/state"
  jq --arg work "$work" --arg brokers "$brokers" --arg topic "$topic" --arg health "$health" '
    .alternateConfig
    | (.. | strings) |= (sub("^/var/log/pods"; "\($work)/pods") | sub("^/var/lib/otelcol"; "\($work)/state") | sub(":13133$"; ":\($health)"))
    | .exporters.kafka |= (.brokers = [$brokers] | .logs.topic = $topic)
    | (.receivers.k8s_objects, .processors.k8s_attributes | values).auth_type = "kubeConfig"
    | .service.telemetry.metrics.level = "none"' "$work/values.json" >"$work/collector.json"
}

start_collector() {
  start "$work/collector" env -i MY_POD_IP=127.0.0.1 NODE_NAME=node-1 KUBECONFIG="$work/collector.kubeconfig" \
    "$collector" --config="file:$work/collector.json"
  await "$work/collector" get "http://127.0.0.1:$health"
}

start_flakewatch() {
  quietly tests/kafka tool TopicCommand --create --topic "$topic" --partitions 6
  start "$work/flakewatch" env -i "$binary" run --brokers="$brokers" --topic="$topic" --group="$unique" \
    --alerts-topic="$unique.alerts" --listen="127.0.0.1:$listen" --rules=tests/deploy.d/counted.yaml
  await "$work/flakewatch" get "http://127.0.0.1:$listen/readyz"
}

# alerts: the last revision of each alert that was not taken back, as a JSON list.
alerts() {
  kcat -q -C -e -b "$brokers" -t "$unique.alerts" |
    jq --slurp 'group_by(.id) | map(max_by(.revision) | select(.status != "superseded"))'
}

# has_alert JQ_CONDITION
has_alert() { alerts | jq --exit-status "any($1)"; }

# agrees_with_scan JQ_FILTER SCAN_ARGUMENTS...: both give the same for each alert, and there is one.
agrees_with_scan() {
  local scanned
  scanned=$("$binary" scan --format=json --rules=tests/deploy.d/counted.yaml "${@:2}" | jq --compact-output "$1" | sort) || true
  [[ -n $scanned ]] && diff <(echo "$scanned") <(alerts | jq --compact-output ".[] | $1" | sort)
}
