# shellcheck shell=bash
# For benches/run: the rows that read files. The two sides of a row take turns, so a slow spell hits both.
declare root work flakewatch driver name literals rounds slow_rounds copies

row_prefilter() {
  local log round ours theirs ratio
  "$root/tests/tools" hyperscan
  cc -std=c11 -O2 -Wall -Wextra -Wconversion -Werror "$root/benches/hyperscan.c" -lhs -o "$work/hyperscan"
  "$driver" anchors >"$work/anchors"
  log=$work/healthy.log
  zstd -dcq "$root/benches/data/healthy.log.zst" >"$log"
  for ((round = 0; round < slow_rounds; round++)); do
    "$driver" prefilter 10 >>"$work/$name.ours"
    "$work/hyperscan" "$work/anchors" "$log" 10 >>"$work/$name.theirs"
  done
  [[ $(cut -d' ' -f2 "$work/$name".{ours,theirs} | sort -u | wc -l) == 1 ]] ||
    die "the prefilter and Hyperscan found different numbers of anchors"
  ours=$(median "$work/$name.ours") theirs=$(median "$work/$name.theirs")
  ratio=$(calc %.2f "$theirs / $ours")
  row "The prefilter alone, line by line, $(wc -l <"$work/anchors") anchors" "$(speed "$ours" "$log")" \
    "Hyperscan: $(speed "$theirs" "$log")" "$ratio×" '2× or more' "$ratio >= 2"
}

# beside_ripgrep MEASURED OUR_LOG THEIR_LOG TARGET
beside_ripgrep() {
  local round ours theirs ratio
  "$root/tests/tools" rg
  for ((round = 0; round < rounds; round++)); do
    timed_scan "$work/$name.ours" 1 "$2"
    timed_ripgrep "$work/$name.theirs" "$3"
  done
  ours=$(median "$work/$name.ours") theirs=$(median "$work/$name.theirs")
  ratio=$(calc %.2f "($(size "$2") / $ours) / ($(size "$3") / $theirs)")
  row "$1" "$(speed "$ours" "$2")" "ripgrep $(version rg): $(speed "$theirs" "$3")" "$ratio×" "$4× or more" "$ratio >= $4"
}

row_text() {
  local log
  log=$(input healthy "$copies")
  beside_ripgrep 'Scan of healthy text' "$log" "$log" 3
}

row_verbose() {
  local log
  log=$(input verbose $((5 * copies)))
  beside_ripgrep 'Scan of passing, verbose Ginkgo runs' "$log" "$log" 2
}

row_fluent_bit() {
  local log
  log=$(input fluent-bit $(((copies + 1) / 2)))
  beside_ripgrep 'The same as Fluent Bit JSON' "$log" "$log" 3
}

row_storm() {
  local storm healthy
  storm=$(input storm $(((copies + 2) / 3))) healthy=$(input healthy "$copies")
  beside_ripgrep 'Scan of the storm; ripgrep on healthy text' "$storm" "$healthy" 0.5
}

row_mtail() {
  local log round ours theirs ratio
  "$root/tests/tools" mtail rg
  log=$(input healthy 1)
  mkdir "$work/mtail"
  # A pattern for each literal, which Go's regexp seeks far faster than one alternation. A line counts once.
  { echo 'counter hits'; sed 's/[][().*+?^$|{}\\/]/\\&/g; s|.*|/&/ {\n  hits++\n  stop\n}|' "$literals"; } \
    >"$work/mtail/literals.mtail"
  for ((round = 0; round < rounds; round++)); do timed_scan "$work/$name.ours" 1 "$log"; done
  timed "$work/$name.theirs" 0 mtail --one_shot --one_shot_format prometheus --logtostderr --address 127.0.0.1 \
    --port "$(free_ports 1)" --progs "$work/mtail" --logs "$log"
  grep -qx "hits{.*} $(rg -a -c -F -f "$literals" "$log")" "$work/out" || die "mtail and ripgrep count different lines"
  ours=$(median "$work/$name.ours") theirs=$(median "$work/$name.theirs")
  ratio=$(calc %.0f "$theirs / $ours")
  row 'Scan of one copy of healthy text' "$(speed "$ours" "$log")" \
    "mtail $(version mtail): $(calc '%.1f MB/s' "$(size "$log") / $theirs / 1e6")" "$ratio×" '100× or more' "$ratio >= 100"
}

row_rules() {
  local log line round more pack percent loading
  log=$(input healthy "$copies") line=$(input healthy 0)
  "$driver" extra-rules 1000 >"$work/extra.yaml"
  for ((round = 0; round < rounds; round++)); do
    timed_scan "$work/$name.more" 1 --rules "$work/extra.yaml" "$log"
    timed_scan "$work/$name.pack" 1 "$log"
    timed_scan "$work/$name.loading" 1 --rules "$work/extra.yaml" "$line"
  done
  more=$(median "$work/$name.more") pack=$(median "$work/$name.pack") loading=$(median "$work/$name.loading")
  percent=$(calc %.0f "100 * $pack / $more")
  row "Healthy text with 1,000 more rules, $(calc %.0f "1000 * $loading") ms of start-up included" \
    "$(speed "$more" "$log")" "The pack alone: $(speed "$pack" "$log")" "$percent%" '60% or more' "$percent >= 60"
}

# beside_one_thread MEASURED LOG...
beside_one_thread() {
  local logs=("${@:2}") round one two ratio
  for ((round = 0; round < rounds; round++)); do
    timed_scan "$work/$name.two" 2 "${logs[@]}"
    timed_scan "$work/$name.one" 1 "${logs[@]}"
  done
  two=$(median "$work/$name.two" 2) one=$(median "$work/$name.one" 2)
  ratio=$(calc %.2f "$one / $two")
  row "$1 on 2 threads, wall time" "$(speed "$two" "${logs[@]}")" "1 thread: $(speed "$one" "${logs[@]}")" \
    "$ratio×" '1.7× or more' "$ratio >= 1.7"
}

row_threads() {
  local log parts=("$work"/part-{1..8}.log) part
  log=$(input healthy $(((copies + 3) / 4)))
  for part in "${parts[@]}"; do cp "$log" "$part"; done
  sync "${parts[@]}"
  beside_one_thread 'Eight files' "${parts[@]}"
  rm "${parts[@]}"
}

row_one_file() {
  local log
  log=$(input healthy "$copies")
  beside_one_thread 'One file' "$log"
}

row_start() {
  local round ms
  echo 'all is well' >"$work/line.log"
  for ((round = 0; round < 3 * rounds; round++)); do timed "$work/$name.ours" 0 "$flakewatch" scan "$work/line.log"; done
  ms=$(calc %.0f "1000 * $(median "$work/$name.ours" 2)")
  row 'Scan of one line, whole process, wall time' "$ms ms" '' "$ms ms" 'under 20 ms' "$ms < 20"
}

row_scaling() {
  local round times log cells=() seconds=() kib=() time memory
  for ((round = 0; round < slow_rounds; round++)); do
    for times in 1 10; do
      log=$(input mixed "$times")
      timed "$work/$name.$times" 1 env time -q -a -o "$work/$name.kib.$times" -f %M \
        "$flakewatch" scan --format json --threads 1 "$log"
      found_signature
    done
  done
  for times in 1 10; do
    seconds[times]=$(median "$work/$name.$times") kib[times]=$(median "$work/$name.kib.$times")
    cells[times]="$(calc %.0f "$(size "$(input mixed "$times")") / 1e6") MB: $(calc %.2f "${seconds[times]}") s,"
    cells[times]+=" $(calc %.0f "${kib[times]} / 1024") MiB"
  done
  time=$(calc %.1f "${seconds[10]} / ${seconds[1]}") memory=$(calc %.2f "${kib[10]} / ${kib[1]}")
  row 'Ten times the input: CPU time, peak memory' "${cells[10]}" "${cells[1]}" "$time×, $memory×" \
    'at most 11×, 1.25×' "$time <= 11 && $memory <= 1.25"
  rm "$log"
}
