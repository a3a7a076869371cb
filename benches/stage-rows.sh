# shellcheck shell=bash
# For benches/run: the rows that measure the CPU time of `run` and its stages, on a broker that kcat fills.
declare root work name slow_rounds test_records correlator_matches

partitions=6

# produce BROKERS TOPIC [OPTION...]: the records on stdin.
produce() { kcat -P -b "$1" -t "$2" -K '\t' -z lz4 -X linger.ms=50 "${@:3}"; }

# committed BROKERS TOPIC: how many records it has.
committed() { kcat -C -b "$1" -t "$2" -e -q -X isolation.level=read_committed -f '\n' | wc -l; }

# metric ADDRESS PATTERN: the sum of the series that PATTERN matches.
metric() {
  curl -fsS --noproxy '*' "http://$1/metrics" |
    awk -v series="^flakewatch_$2" '$0 ~ series { sum += $NF } END { printf "%.0f", sum }'
}

# reaches ADDRESS PATTERN VALUE
reaches() { (($(metric "$1" "$2") >= $3)); }

# expect ADDRESS PATTERN VALUE
expect() {
  local value
  value=$(metric "$1" "$2")
  ((value == $3)) || die "flakewatch_$2 is $value, not $3"
}

# mark_ends BROKERS TOPIC: ends each partition with a failure of its own. Once these are alerts, both stages are through.
mark_ends() {
  local partition
  for ((partition = 0; partition < partitions; partition++)); do
    printf 'end-%d\tUnexpected CSI call %d: expected CreateVolume (0), got DeleteVolume (0)\n' "$partition" "$partition" |
      produce "$1" "$2" -p "$partition"
  done
}

# await_ends ADDRESS
await_ends() { await "$work/flakewatch" reaches "$1" 'alerts_total.*"csi.unexpected-call"' "$partitions"; }

# thread_seconds NAME: the CPU time of that thread of the flakewatch that is running.
thread_seconds() {
  local pid
  read -r pid _ <"$work/flakewatch.pid"
  # Another thread may end between the listing and the reading.
  { cat "/proc/$pid"/task/*/stat 2>/dev/null || true; } | awk -v name="($1)" -v ticks="$(getconf CLK_TCK)" '
    $2 == name { sum += $14 + $15; found = 1 } END { print sum / ticks; exit !found }' || die "no thread is named $1"
}

row_kafka_tests() {
  local brokers lines pods records round address ours theirs percent matches scaled
  "$root/tests/tools" kcat
  brokers=$(broker_with tests)
  lines=$(zstd -dcq "$root/benches/data/verbose.log.zst" | wc -l)
  pods=$(((test_records + lines / 2) / lines)) records=$((pods * lines))
  passing_runs "$pods" | produce "$brokers" tests
  mark_ends "$brokers" tests
  sync -f "$work"
  for ((round = 0; round < slow_rounds; round++)); do
    timed "$work/$name.theirs" 0 kcat -C -b "$brokers" -t tests -e -f ''
    address=127.0.0.1:$(free_ports 1)
    start_flakewatch "$brokers" tests "tests-$round" "$address"
    await_ends "$address"
    resources >>"$work/$name.ours"
    expect "$address" records_total $((records + partitions))
    expect "$address" 'runs_total.*"passed"' "$pods"
    stop "$work/flakewatch" TERM
    matches=$(committed "$brokers" "tests-$round.matches")
    echo $((matches - partitions)) >>"$work/$name.matches"
  done
  ours=$(median "$work/$name.ours") theirs=$(median "$work/$name.theirs") matches=$(median "$work/$name.matches")
  percent=$(calc %.0f "100 * $theirs / $ours") scaled=$(calc %.0f "$matches * 3.4e6 / $records")
  row "\`run\` on $pods passing, verbose Ginkgo runs" "$(calc %.0fk "$records / $ours / 1000") records a CPU-second" \
    "kcat: $(calc %.0fk "$records / $theirs / 1000")" "$percent%" '60% or more' "$percent >= 60"
  row 'Records on the matches topic for them' "$matches for $records" '' "$scaled for 3.4 million" 'under 10,000' \
    "$scaled < 10000"
}

# correlate_once TOPIC ALERTS TESTS: prints the matches a CPU-second, once those alerts and failed tests are there.
correlate_once() {
  local brokers address seconds=$((correlator_matches / 1000)) since before matches began ended
  local warnings='alerts_firing.*"pod.crash-loop"' errors='alerts_firing.*"error"'
  brokers=$(broker_with "$1") address=127.0.0.1:$(free_ports 1)
  # Log time ends about now, so that nothing expires.
  since=$((EPOCHSECONDS - seconds))
  crash_loops "$since" "$correlator_matches" "$2" >"$work/records"
  start_flakewatch "$brokers" "$1" "$1" "$address"
  # The tests fail throughout that time, so that each match may change their suspects.
  { failed_tests "$since" "$3" "$seconds"; crash_loops $((since - 10)) "$2" "$2"; } | produce "$brokers" "$1"
  await "$work/flakewatch" reaches "$address" "$warnings" "$2"
  await "$work/flakewatch" reaches "$address" "$errors" "$3"
  before=$(committed "$brokers" "$1.matches")

  began=$(thread_seconds correlate)
  produce "$brokers" "$1" <"$work/records"
  mark_ends "$brokers" "$1"
  await_ends "$address"
  ended=$(thread_seconds correlate)

  expect "$address" "$warnings" "$2"
  expect "$address" "$errors" $(($3 + partitions))
  expect "$address" evictions_total 0
  stop "$work/flakewatch" TERM
  matches=$(($(committed "$brokers" "$1.matches") - before))
  ((matches >= correlator_matches)) || die "only $matches of $correlator_matches matches reached the correlator"
  calc '%.0f\n' "$matches / ($ended - $began)"
}

# correlator_with MEASURED ALERTS TESTS
correlator_with() {
  local series=$work/$name.$2.$3 round rate
  for ((round = 0; round < slow_rounds; round++)); do correlate_once "scope-$2-$3-$round" "$2" "$3" >>"$series"; done
  rate=$(median "$series")
  row "One scope's correlator, with $1" "$(calc %.0fk "$rate / 1000") matches a CPU-second" '' \
    "$(calc %.0fk "$rate / 1000")" '200k or more' "$rate >= 200000"
}

row_correlator() {
  "$root/tests/tools" kcat
  correlator_with '100 live alerts' 100 0
  correlator_with '5,000 live alerts' 5000 0
  correlator_with '100 live alerts and 2,000 failed tests' 100 2000
}
