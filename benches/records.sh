# shellcheck shell=bash
# For benches/run: generated Kafka records, printed as a key, a tab and a value.
declare root

# An awk function: `text`, a JSON string, in the record that ship_line of corpus/mod.rs makes, keyed by pod.
ship='
  function ship(pod, time, text) {
    printf "%s\t{\"time\":\"%s\",\"stream\":\"stderr\",\"_p\":\"F\",\"log\":%s,\"kubernetes\":{\"pod_name\":\"%s\",%s}}\n",
      pod, time, text, pod, rest
  }
  BEGIN {
    id = "5d41402abc4b2a76"
    rest = "\"namespace_name\":\"ci\",\"labels\":{\"app.kubernetes.io/name\":\"suite\",\"tier\":\"control-plane\"}," \
      "\"host\":\"node-a\",\"container_name\":\"main\",\"docker_id\":\"" id id id id "\"," \
      "\"container_image\":\"registry.example/suite:1.4\""
  }'

# passing_runs PODS: each pod logs the whole verbose run, 50 lines at a turn. A record has the time of the last step.
passing_runs() {
  zstd -dcq "$root/benches/data/verbose.log.zst" | jq -R . | awk -v pods="$1" "$ship"'
    match($0, /@ [0-9][0-9]\/[0-9][0-9]\/[0-9][0-9] [0-9:.]+/) {
      split(substr($0, RSTART, RLENGTH), part, "[ /]")
      now = "20" part[4] "-" part[2] "-" part[3] "T" part[5] "Z"
      if (!first) first = now
    }
    { lines[NR] = $0; times[NR] = now }
    END {
      for (turn = 1; turn <= NR; turn += 50)
        for (pod = 0; pod < pods; pod++)
          for (n = turn; n < turn + 50 && n <= NR; n++) ship("suite-" pod, times[n] ? times[n] : first, lines[n])
    }'
}

# times_from TIME COUNT SECONDS: COUNT times, evenly over SECONDS from TIME, which is in seconds since 1970.
times_from() {
  jq -nr --argjson time "$1" --argjson count "$2" --argjson seconds "$3" '
    range($count) | (1000 * $seconds * . / $count | floor) as $ms |
    ($time + $ms / 1000 | floor | todate | rtrimstr("Z")) + "." + ("00\($ms % 1000)" | .[-3:]) + "Z"'
}

# failed_tests TIME COUNT SECONDS: the output of `go test -v` in pods that each fail 100 tests.
failed_tests() {
  times_from "$@" | awk "$ship"'
    function print_line(text) { ship("tests-" int((NR - 1) / 100), $0, "\"" text "\"") }
    {
      print_line("=== RUN   TestOrder" NR)
      print_line("    order_test.go:41: order " NR ": timed out waiting for the condition")
      print_line("--- FAIL: TestOrder" NR " (0.20s)")
    }
    NR % 100 == 0 {
      print_line("FAIL")
      print_line("FAIL\\texample.org/shop/orders" NR / 100 "\\t20.012s")
    }'
}

# crash_loops TIME COUNT PODS: 1,000 lines a second, about PODS pods in turn. With 100 pods or more, none of the ten
# kubelets names a pod twice in a second, so the detector folds nothing.
crash_loops() {
  times_from "$1" "$2" "$(calc %f "$2 / 1000")" | awk -v pods="$3" "$ship"'
    {
      text = "Back-off restarting failed container web in pod web-" (NR % pods) "_shop(5d1e)"
      ship("kubelet-" int((NR - 1) / 100) % 10, $0, "\"" text "\"")
    }'
}
