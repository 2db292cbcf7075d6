#!/bin/sh
# launcher.sh HOST EVENT [FLAG]: finds cg and becomes `cg hook HOST EVENT [FLAG]`.
#
# The shell reads this file as it goes, and the usual ways to cg come first: builtins and one exec.
# It writes only under <data>/bin, because a changed plugin folder costs Codex's trust.

[ -z "${CORRECTIONGUY_NESTED-}" ] || exit 0
host=${1-} event=${2-} flag=${3-}
# Cursor runs Claude's hooks as well as its own.
[ "$host" = claude ] && [ -n "${CURSOR_VERSION-}" ] && [ -z "${CLAUDECODE-}" ] && exit 0

run() { [ -f "$1" ] && [ -x "$1" ] && exec "$1" hook "$host" "$event" ${flag:+"$flag"}; }

# The same folders as cg/src/paths/mod.rs.
exe=
[ "${OS-}" = Windows_NT ] && exe=.exe
if [ -n "${CORRECTIONGUY_HOME-}" ]; then
  case $CORRECTIONGUY_HOME in /* | ?:*) data=$CORRECTIONGUY_HOME ;; *) data=$PWD/$CORRECTIONGUY_HOME ;; esac
  config=$data
elif [ -n "$exe" ]; then
  data=${APPDATA:-/dev/null}/correctionguy config=${APPDATA:-/dev/null}/correctionguy
else
  case ${XDG_DATA_HOME-} in /*) data=$XDG_DATA_HOME ;; *) data=${HOME:-/dev/null}/.local/share ;; esac
  case ${XDG_CONFIG_HOME-} in /*) config=$XDG_CONFIG_HOME ;; *) config=${HOME:-/dev/null}/.config ;; esac
  data=$data/correctionguy config=$config/correctionguy
fi
bin=$data/bin installed=

if [ "$host" = --download ]; then
  :
elif [ -n "${CORRECTIONGUY_BIN-}" ]; then
  case $CORRECTIONGUY_BIN in */* | *\\*) run "$CORRECTIONGUY_BIN" ;; *) run "$(command -v "$CORRECTIONGUY_BIN")" ;; esac
elif [ -f "$bin/installed" ]; then
  IFS= read -r installed <"$bin/installed"
  run "$installed"
fi

case $0 in */* | *\\*) here=${0%[/\\]*} ;; *) here=. ;; esac
# Sourcing a missing file would end the shell with status 2, which hosts take for a block.
if [ ! -r "$here/launcher-data.sh" ]; then
  echo "Correction Guy: $here/launcher-data.sh is missing, so nothing is reviewed. Run \`cg install\` to repair the plugin." >&2
  exit 1
fi
# shellcheck source-path=SCRIPTDIR source=launcher-data.sh
. "$here/launcher-data.sh"
pinned=$bin/v$version/cg$exe
[ "$host" = --download ] || [ -n "${CORRECTIONGUY_BIN-}" ] || run "$pinned"

main() {
  is_coming=
  if [ -n "${CORRECTIONGUY_BIN-}" ]; then
    notice="CORRECTIONGUY_BIN is $CORRECTIONGUY_BIN, which is not a program. Correct it or unset it."
  else
    find_on_path
    find_previous
    # Someone who brought their own cg and never had a download needs none.
    [ -n "$previous" ] || run "$on_path"
    start_download
    run "$on_path"
    run "$previous"
  fi
  answer_without_cg
}

# Sets on_path to the first cg that is ours. A host started from the desktop may lack Cargo's folder.
find_on_path() {
  on_path='' folders=${PATH-}:${CARGO_HOME:-${HOME-}/.cargo}/bin:
  while [ -n "$folders" ]; do
    candidate=${folders%%:*}/cg$exe folders=${folders#*:}
    # A relative entry would run a file of the project's.
    case $candidate in /*) ;; *) continue ;; esac
    if [ -f "$candidate" ] && [ -x "$candidate" ] && is_ours; then
      on_path=$candidate
      return
    fi
  done
}

# Other programs are called cg too. What the candidate said to --version is kept until its file changes.
is_ours() {
  said=$bin/path rest=$candidate
  while [ "$rest" != "${rest#*/}" ]; do said=$said${rest%%/*}% rest=${rest#*/}; done
  # shellcheck disable=SC3013 # -nt is in every sh in use, and in POSIX since 2024.
  if [ ! -f "$said" ] || [ "$candidate" -nt "$said" ]; then
    if ! make_bin || ! true 2>/dev/null >"$said.$$"; then
      grep -q '(Correction Guy)' "$candidate" 2>/dev/null
      return
    fi
    ask_version </dev/null >/dev/null 2>&1 &
    wait_for $! 10
    mv -f "$said.$$" "$said"
  fi
  IFS= read -r line <"$said"
  case $line in 'cg '*' (Correction Guy)'*) return 0 ;; *) return 1 ;; esac
}

# The hook waits half a second for this. A later answer still lands in the renamed file, for the next hook.
ask_version() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  exec sh -c 'cd "$1" || exit
    ulimit -c 0; ulimit -f 8
    "$2" --version & asked=$!
    (sleep 10 && kill -9 $asked) & timer=$!
    wait $asked; kill $timer' sh "$bin" "$candidate" >>"$said.$$"
}

# wait_for PID TWENTIETHS_OF_A_SECOND
wait_for() {
  left=$2
  while [ "$left" -gt 0 ] && kill -0 "$1" 2>/dev/null; do
    sleep 0.05 2>/dev/null
    left=$((left - 1))
  done
}

find_previous() {
  previous=
  for file in "$bin"/v*/"cg$exe"; do
    [ -x "$file" ] || continue
    # shellcheck disable=SC3013 # As above.
    if [ -z "$previous" ] || [ "$file" -nt "$previous" ]; then previous=$file; fi
  done
}

make_bin() { [ -w "$bin" ] || (umask 077 && mkdir -p "$bin" && [ -w "$bin" ]) 2>/dev/null; }

# Starts the one download, unless there is a reason not to. Sets notice either way.
start_download() {
  find_release
  if [ -z "$sha256" ]; then
    notice="The cg program, which does the reviewing, is not installed."
    [ -z "$installed" ] || notice="The cg program, which does the reviewing, is no longer at $installed."
    notice="$notice $(cure)"
  elif ! make_bin; then
    notice="Cannot write $bin, so the cg program cannot be downloaded. Make it writable, or set CORRECTIONGUY_HOME to a folder that is."
  else
    notice="Downloading cg $version, the program that does the reviewing. Reviews start when it has arrived."
    backing_off && return
    [ "$failures" -gt 0 ] || is_coming=yes
    # A download gives up after ten minutes, so an older lock belongs to one that was killed.
    [ -d "$bin/lock" ] && [ -n "$(find "$bin/lock" -prune -mmin +15 2>/dev/null)" ] && rm -rf "$bin/lock"
    mkdir "$bin/lock" 2>/dev/null || return
    detach="nohup"
    command -v setsid >/dev/null && detach=setsid
    command -v $detach >/dev/null || detach=
    $detach sh "$0" --download </dev/null >/dev/null 2>&1 &
  fi
}

# Sets target, sha256 (empty with no pin) and url.
find_release() {
  system=$(uname -sm 2>/dev/null)
  case $system in
    'Linux x86_64') target=x86_64-unknown-linux-musl ;;
    'Linux aarch64' | 'Linux arm64') target=aarch64-unknown-linux-musl ;;
    'Darwin x86_64') target=x86_64-apple-darwin ;;
    'Darwin arm64') target=aarch64-apple-darwin ;;
    MINGW*' x86_64' | MSYS*' x86_64' | CYGWIN*' x86_64') target=x86_64-pc-windows-msvc ;;
    *) target=${system:-this system} ;;
  esac
  pin_for "$target"
  [ -n "$sha256" ] || return
  mirror=${CORRECTIONGUY_MIRROR-}
  if [ -z "$mirror" ] && [ -f "$config/config.toml" ]; then
    # Dropping these bytes reads CRLF, a byte order mark and UTF-16 as plain text.
    mirror=$(LC_ALL=C tr -d '\000\r\357\273\277\376\377' <"$config/config.toml" | LC_ALL=C sed -n \
      -e '/^[[:space:]]*\[/q' \
      -e "s/^[[:space:]]*[Mm][Ii][Rr][Rr][Oo][Rr][[:space:]]*=[[:space:]]*[\"'] *\([^\"' ]*\).*/\1/p")
  fi
  mirror=${mirror:-$repository/releases/download}
  url=${mirror%/}/v$version/cg-$target.tar.gz
}

cure() {
  build='cargo install --locked --path cg'
  if [ -f "$here/../cg/Cargo.toml" ]; then
    root=$(cd "$here/.." && pwd | sed "s/'/'\\\\''/g")
    build="cargo install --locked --path '$root/cg' --target-dir \"\$(mktemp -d)\""
  fi
  printf '%s' "$how_to_install $build"
}

# <data>/bin/failed has a line for what was tried, then the failures in a row, the time of the last and its cause.
# A new version or mirror is tried at once. Otherwise the wait grows from a minute to about four hours.
backing_off() {
  attempt="${url##*@} ${#url} $sha256" tried='' failures=0
  [ -f "$bin/failed" ] && { IFS= read -r tried && read -r count failed_at cause; } 2>/dev/null <"$bin/failed"
  [ "$tried" = "$attempt" ] || return 1
  case ${count-}:${failed_at-} in *[!0-9:]* | :* | *: | 0* | *:0*) return 1 ;; esac
  failures=$count waited=$(($(date +%s) - failed_at))
  notice="Could not download cg $version, the program that does the reviewing: $cause. It is tried again later, and \`mirror\` in $config/config.toml can name another address. $(cure)"
  [ "$waited" -ge 0 ] && [ "$waited" -lt $((60 << 2 * (failures > 5 ? 4 : failures - 1))) ]
}

# The detached job. It holds the lock, and its files stay inside the lock until they are checked.
download() {
  trap 'cd / && rm -rf "$bin/lock"' EXIT
  trap 'exit 1' INT TERM
  find_release
  # Another job may have ended between the hook's look and its lock.
  if [ -z "$sha256" ] || [ -x "$pinned" ] || backing_off; then return; fi
  mkdir "$bin/lock/$$" && cd "$bin/lock/$$" || return
  if ! fetch_and_check; then
    # An address may carry a password.
    cause=$(printf '%s' "$cause" | tr '\n' ' ' | sed 's|://[^/ ]*@|://|g')
    printf '%s\n' "$attempt" "$((failures + 1)) $(date +%s) $cause" >failed && mv -f failed "$bin/failed"
    return
  fi
  rm -f "$bin/failed" "$bin/told"
  # Three stay, since each host updates its plugin in its own time.
  # shellcheck disable=SC2012 # The names are our own versions.
  cd "$bin" && ls -dt v*/ | sed 1,3d | while IFS= read -r old; do rm -rf "./$old"; done
}

fetch_and_check() {
  cause='no sha256sum, shasum or openssl is installed to check it with'
  hasher=
  for tool in sha256sum 'shasum -a 256' 'openssl dgst -sha256 -r'; do
    command -v "${tool%% *}" >/dev/null && hasher=$tool && break
  done
  [ -n "$hasher" ] || return 1

  cause='the mirror must start with http:// or https://'
  case $url in [Hh][Tt][Tt][Pp]://* | [Hh][Tt][Tt][Pp][Ss]://*) ;; *) return 1 ;; esac
  if command -v curl >/dev/null; then
    cause=$(curl -fsSL --connect-timeout 30 --max-time 600 -o archive "$url" 2>&1)
  elif command -v wget >/dev/null; then
    cause="wget failed"
    # wget has no limit for the whole transfer, and some BusyBox builds crash on its -T.
    if command -v timeout >/dev/null; then limit='timeout 600 wget'; else limit='wget -T 30'; fi
    $limit -q -t 1 -O archive "$url"
  else
    cause='neither curl nor wget is installed'
    return 1
  fi || {
    cause="$cause ($url)"
    return 1
  }

  cause="$url does not have the expected SHA-256"
  sum=$($hasher <archive)
  [ "${sum%% *}" = "$sha256" ] || return 1
  cause='tar could not unpack it'
  tar -xzof archive --strip-components=1 || return 1
  cause="it does not run from $bin"
  file=cg$exe
  chmod +x "$file" && touch "$file" && "./$file" --version || return 1
  cause="cannot write $pinned"
  # Flushed first, so that a power cut cannot leave half a program under the final name.
  [ -z "$exe" ] && [ "${system%% *}" = Linux ] && sync "$file"
  mkdir -p "${pinned%/*}" && mv -f "$file" "$pinned"
}

# The notice, once in a session. The prelude says that a reviewer is watching, so it comes only if one soon will be.
answer_without_cg() {
  moment_of "$host" "$event"
  if [ -z "$moment" ]; then
    # Some hosts report a hook that leaves its input unread.
    [ -t 0 ] || cat >/dev/null
    return
  fi
  session=$(LC_ALL=C sed -n -E 's/.*"('"$session_keys"')" *: *"([A-Za-z0-9_-]{1,80}).*/\2/p')
  told="$session ${notice%% *}" context=''
  [ "$moment" = start ] && [ -n "$is_coming" ] && context=$prelude
  if grep -qxF -e "$told" "$bin/told" 2>/dev/null; then
    notice=
  elif ! { make_bin && printf '%s\n' "$told" >>"$bin/told"; } 2>/dev/null && [ "$moment" != start ]; then
    notice=
  else
    notice=$(printf '%s' "Correction Guy is not reviewing this session. $notice" | tr -d '\000-\037' | sed 's/[\\"]/\\&/g')
  fi
  if [ -n "$notice" ] && [ -z "$before_notice" ]; then
    context="${context:-$sender}\\nTell user once, run nothing: $notice" notice=''
  fi

  [ -z "$context" ] || context=$before_context$context$after_context
  [ -z "$notice" ] || notice=$before_notice$notice$after_notice
  [ -n "$context" ] && [ -n "$notice" ] && context=$context,
  [ -z "$context$notice" ] || printf '{%s}\n' "$context$notice"
}

if [ "$host" = --download ]; then download; else main; fi
exit 0
