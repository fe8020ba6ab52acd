#!/bin/sh
# Builds build/parity. A build sees no GPU, so the target comes from GRADELINE_ARCH.
set -eu
mkdir -p build
export HIP_PLATFORM=amd # or hipcc may hand over to an nvcc that it finds
case "${GRADELINE_ARCH:?set it to the target, such as gfx942 or sm_90}" in
  gfx*) hipcc -O2 -std=c++17 -I. --offload-arch="$GRADELINE_ARCH" -x hip tests/parity.cu -o build/parity ;;
  sm_*) nvcc -O2 -std=c++17 -I. -arch="$GRADELINE_ARCH" tests/parity.cu -o build/parity ;;
  *) echo "error: no compiler is known for $GRADELINE_ARCH" >&2; exit 1 ;;
esac
