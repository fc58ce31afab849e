#!/bin/bash
# install.sh WORK VERSION...: real SGLang for the CPU, in the folder WORK. Debian 12, x86_64, Python 3.11.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/debs" && cd "$1" && shift
python3 -m venv venv
pip="venv/bin/pip install -q --no-compile --no-deps" # with its dependencies, SGLang brings gigabytes of CUDA
$pip -r "$here/requirements.txt"                     # torch must resolve to a CPU build: see docs/fidelity.md
$pip --target smg smg==1.13.0
for version in "$@"; do $pip --target "sglang-$version" "sglang==$version"; done
if [ -d sglang-1.0.1 ]; then # it needs newer libraries than the rest
  $pip --target sglang-1.0.1 'meteorjson>=3.13,<4' blake3 'python-dateutil<3' six transformers==5.19.0 tokenizers==0.23.2 openai==2.8.0
fi
apt-get update -qq
command -v nft > /dev/null || apt-get install -y -qq nftables # to hold a late write's packets
(cd debs && apt-get download libibverbs1 libnl-3-200 libnl-route-3-200 libnuma1) # Mooncake links to these even for TCP
for package in debs/*.deb; do dpkg -x "$package" libs; done
venv/bin/python -c "from huggingface_hub import snapshot_download as fetch
fetch('HuggingFaceTB/SmolLM2-135M-Instruct', revision='12fd25f77366fa6b3b4b768ec3050bf629380bac',
      local_dir='model', allow_patterns=['*.json', 'model.safetensors', 'merges.txt'])"
