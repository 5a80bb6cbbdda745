# shellcheck shell=bash
# What the recipes share. A family's build.sh calls `begin "$@"`, then `sample` once for each file, then `finish`.

SAMPLES=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

declare -A origin=()  # tool -> where to get it
declare -A lacks=()   # tool or sample -> the missing tools that it needs, if any
declare -A log_of=()  # failed sample -> the log that says why
built=() skipped=() failed=()

refuse() {
  echo "$*" >&2
  exit 2
}

# check_scratch FOLDER: a build empties FOLDER/bin, so it must never be given checked-in samples.
check_scratch() {
  if [[ $(realpath -m "$1")/ == "$SAMPLES"/* || -e $1/expected.json ]]; then
    refuse "$1 is among the checked-in samples; choose a scratch folder such as build/samples"
  fi
}

# tool NAME ORIGIN PART...: NAME is present if every PART is, as an absolute path or a program on PATH.
tool() {
  local name=$1 part
  origin[$name]=$2
  lacks[$name]=
  for part in "${@:3}"; do
    [[ $part == /* && -e $part || $(type -P "$part") ]] || lacks[$name]=$name
  done
}

# begin OUT: enter a fresh OUT/FAMILY/work that holds the family's sources.
begin() {
  [[ $# == 1 && $1 && $1 != -* ]] || refuse "usage: $0 OUT"
  local home
  home=$(realpath "$(dirname "$0")")
  family=$(basename "$home")
  check_scratch "$1/$family"
  scratch=$(realpath -m "$1/$family")
  rm -rf "${scratch:?}"/{bin,logs,work}
  mkdir -p "$scratch"/{bin,logs,work/t}
  cp "$home"/src/* "$scratch/work"
  cd "$scratch/work" || exit 1
  # shellcheck source=toolchains.sh
  source "$SAMPLES/toolchains.sh"
}

# keep FILE...: publish files from the work folder. `sample` does this for its own file.
keep() { cp "$@" "$scratch/bin"; }

# sample FILE NEED... COMMANDS: COMMANDS is shell text that writes FILE, which it can name as $out.
# A NEED is a tool from toolchains.sh or an earlier sample that the commands read.
sample() {
  local out=$1 commands=${!#} log=$scratch/logs/$1.log need name missing='' broken='' status
  for need in "${@:2:$#-2}"; do
    [[ ${lacks[$need]+declared} ]] || refuse "$family/$out needs '$need', which is no tool or earlier sample"
    broken=${broken:-${log_of[$need]:-}}
    for name in ${lacks[$need]}; do
      [[ " $missing " == *" $name "* ]] || missing+=${missing:+ }$name
    done
  done
  lacks[$out]=$missing

  if [[ $missing ]]; then
    skipped+=("$out")
  elif [[ $broken ]]; then
    failed+=("$out")
    log_of[$out]=$broken
  else
    echo "building $family/$out" >&2
    # Not `if (...)` or `(...) ||`: bash would ignore -e in there, and a failed step would go unnoticed.
    set +e
    (
      set -ex
      eval "$commands"
      keep "$out"
    ) </dev/null >"$log" 2>&1
    status=$?
    set -e
    if ((status == 0)); then
      built+=("$out")
      rm "$log"
    else
      failed+=("$out")
      log_of[$out]=$log
    fi
  fi
}

# finish: print the summary, and fail if any sample did.
finish() {
  local file name
  echo "$family: ${#built[@]} built, ${#skipped[@]} skipped, ${#failed[@]} failed, in $scratch/bin"
  for file in "${skipped[@]}"; do
    echo "  skipped $file: needs ${lacks[$file]// /, }"
  done
  for name in $(for file in "${skipped[@]}"; do echo "${lacks[$file]// /$'\n'}"; done | sort -u); do
    echo "  missing $name: ${origin[$name]}"
  done
  for file in "${failed[@]}"; do
    echo "  FAILED $file: see ${log_of[$file]}"
  done
  ((${#failed[@]} == 0))
}
