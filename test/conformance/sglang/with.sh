#!/bin/bash
# with.sh WORK VERSION COMMAND...: starts prefill, decode and two routers, runs COMMAND beside them, and stops them.
# Mooncake and torch listen on every address, so all of it runs in a network namespace that has only loopback (needs root).
# Ports: sglang-router 30000, smg 30010, prefill 30001, decode 30002. Logs go to WORK/logs.
# Settings: PAGE, CONTEXT, PREFILL_POOL, DECODE_POOL, FLAGS for every node, and ROUTERS to start only one, or none.
# SECOND_PREFILL=1 adds a prefill node on 30003, which no router knows. It runs in group 4321, so that a firewall rule can hold its packets.
set -eu
if [ -z "${INSIDE:-}" ]; then INSIDE=1 exec unshare -n bash "$0" "$@"; fi
here=$(cd "$(dirname "$0")" && pwd) work=$(cd "$1" && pwd) version=$2 started=()
shift 2
ip link set lo up
rm -rf "$work/logs" && mkdir "$work/logs" # an old log would say that a node had started
trap 'for group in "${started[@]}"; do kill -KILL -- "-$group" 2> /dev/null || true; done' EXIT

settings=(LD_LIBRARY_PATH="$work/libs/usr/lib/x86_64-linux-gnu:$work/libs/lib/x86_64-linux-gnu" XDG_CACHE_HOME="$work/cache"
  OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false HF_HUB_OFFLINE=1 SGLANG_USE_CPU_ENGINE=1 TORCHDYNAMO_DISABLE=1
  SGLANG_HOST_IP=127.0.0.1 GLOO_SOCKET_IFNAME=lo MC_TCP_BIND_ADDRESS=127.0.0.1 MC_FORCE_TCP=1 MOONCAKE_PROTOCOL=tcp
  TRITON_INTERPRET=1) # SGLang's own allocator kernels run unchanged, in Triton's interpreter
start() { # start NAME PYTHONPATH ARGUMENTS...
  setsid setpriv --regid "${GROUP:-0}" --keep-groups env -C "$work" -u PYTHONDONTWRITEBYTECODE "${settings[@]}" PYTHONPATH="$2" venv/bin/python "${@:3}" > "$work/logs/$1.log" 2>&1 < /dev/null &
  started+=($!)
  disown
}
await() { # await COMMAND...
  for _ in $(seq 400); do
    "$@" && return
    kill -0 "${started[@]}" || break
    sleep 1
  done
  echo "SGLang did not start: see $work/logs" >&2
  exit 2
}

node=("$here/launch.py" --model-path model --served-model-name smol --host 127.0.0.1 --device cpu --dtype float32
  --attention-backend torch_native --sampling-backend pytorch --grammar-backend none --disable-overlap-schedule
  --mem-fraction-static 0.5 --sleep-on-idle --enable-metrics --page-size "${PAGE:-16}" --context-length "${CONTEXT:-1024}"
  --disaggregation-transfer-backend mooncake --disaggregation-decode-retraction-backup cpu_tensor ${FLAGS:-})
start prefill "sglang-$version" "${node[@]}" --port 30001 --disaggregation-mode prefill --max-total-tokens "${PREFILL_POOL:-512}"
start decode "sglang-$version" "${node[@]}" --port 30002 --disaggregation-mode decode --max-total-tokens "${DECODE_POOL:-2048}"
sides=(prefill decode)
if [ -n "${SECOND_PREFILL:-}" ]; then
  GROUP=4321 start prefill-1 "sglang-$version" "${node[@]}" --port 30003 --disaggregation-mode prefill \
    --disaggregation-bootstrap-port 8999 --max-total-tokens "${PREFILL_POOL:-512}"
  sides+=(prefill-1)
fi
for side in "${sides[@]}"; do await grep -qs 'fired up' "$work/logs/$side.log"; done
workers=(--pd-disaggregation --host 127.0.0.1 --prometheus-host 127.0.0.1 --prefill http://127.0.0.1:30001 8998 --decode http://127.0.0.1:30002)
ports=()
for router in ${ROUTERS-sglang-router smg}; do
  if [ "$router" = smg ]; then
    start smg smg -m smg.launch_router "${workers[@]}" --port 30010 --prometheus-port 29010
    ports+=(30010)
  else
    start router "" -m sglang_router.launch_router "${workers[@]}" --port 30000
    ports+=(30000)
  fi
done
for port in "${ports[@]}"; do await curl -sf --noproxy '*' -o /dev/null "http://127.0.0.1:$port/readiness"; done
"$@"
