#!/usr/bin/env bash
# Fuzzes the keyword kernel under AddressSanitizer and UBSan. Needs Linux and gcc, and the C files of a build.
# usage: fuzz/sanitized.sh PYTHON [SECONDS FOR EACH TARGET]
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1 out=build/sanitized kernel=bethink/lexical/_kernel

mkdir -p $out
rm -rf $out/bethink
cp -r src/bethink $out/
rm -f $out/$kernel/*.so
include=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
for name in scanning searching; do
  source=build/cython/src/$kernel/$name.c
  if [[ ! $out/$name.so -nt $source ]]; then
    gcc -shared -fPIC -O0 -g1 -w -ffp-contract=off -fsanitize=address,undefined -fno-sanitize-recover=undefined \
      -I"$include" $source -o $out/$name.so
  fi
  cp $out/$name.so $out/$kernel/
done

# A segment's arrays share one mapping, in which a read past the end of one goes unseen. Here each has its own block.
sed -i 's/^    return array$/    return array.copy()/' $out/bethink/lexical/_segment.py
grep -q '^    return array.copy()$' $out/bethink/lexical/_segment.py

preload=$(gcc -print-file-name=libasan.so):$(gcc -print-file-name=libstdc++.so)
sanitized() { PYTHONPATH=$out PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$preload "$python" "$@"; }
sanitized -c "import bethink.lexical._kernel.searching as kernel; assert '$out' in kernel.__file__"
sanitized -m fuzz query text segment manifest --seconds "${2:-3}"
