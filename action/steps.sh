#!/usr/bin/env bash
# steps.sh download|sandbox|base|review: one step of the GitHub Action. action.yml sets the CG_ variables.
set -euo pipefail

adapters=$(cd "$(dirname "$0")/../adapters" && pwd)

# Ends the job with an annotation and a summary. The message is kept to one line, so that no part of it can be a
# command to the runner, or leave its block of code in the summary.
fail() {
  local message
  message=$(printf '%s' "$1" | LC_ALL=C tr '\000-\037' ' ')
  printf '::error title=Correction Guy%%3A Not reviewed::%s\n' "${message//%/%25}"
  printf '## Correction Guy\n\n**✗ Not reviewed. Nothing was checked.**\n\n    %s\n' "$message" >>"$GITHUB_STEP_SUMMARY"
  exit 2
}

# The launcher downloads the pinned release and checks its hash. It gets a new folder, so whatever is found there
# afterwards has passed that check.
download() {
  [ "$RUNNER_OS" != Windows ] || fail "Windows has no sandbox for the checks. Run this job on Linux."
  local home program cause version
  # shellcheck source-path=SCRIPTDIR source=../adapters/launcher-data.sh
  version=$(. "$adapters/launcher-data.sh" && printf '%s' "$version")
  home=$(mktemp -d "$RUNNER_TEMP/correctionguy.XXXXXX")
  program=$home/bin/v$version/cg
  mkdir -p "$home/bin/lock"
  CORRECTIONGUY_HOME=$home CORRECTIONGUY_NESTED='' sh "$adapters/launcher.sh" --download
  if [ -f "$home/bin/failed" ]; then
    { read -r _ && read -r _ _ cause; } <"$home/bin/failed"
    fail "Could not get cg $version: $cause. Run the job again, or set CORRECTIONGUY_MIRROR to a server that has this release."
  fi
  [ -x "$program" ] ||
    fail "No release of cg is pinned for $(uname -sm) in this version of the Action. In \`uses:\`, name a commit from after a release."
  printf 'home=%s\nprogram=%s\n' "$home" "$program" >>"$GITHUB_OUTPUT"
}

# macOS has a sandbox of its own. cg tests either kind before it runs anything.
sandbox() {
  if [ "$RUNNER_OS" != Linux ] || [ "${CORRECTIONGUY_RUNS-}" = unconfined ]; then return; fi
  local said
  if ! command -v bwrap >/dev/null; then
    install_bubblewrap ||
      fail "The sandbox needs bubblewrap, and apt-get could not install it. Install it in an earlier step."
  fi
  # Ubuntu's restriction holds for the whole machine, so it is lifted only on one that ends with the job.
  if ! try_bubblewrap >/dev/null && [ "${RUNNER_ENVIRONMENT-}" = github-hosted ]; then
    as_root sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
  fi
  said=$(try_bubblewrap) ||
    fail "The sandbox cannot start on this runner ($said). Allow user namespaces there. In a container that ends with the job, you can instead set CORRECTIONGUY_RUNS to unconfined, and CORRECTIONGUY_CHECKS to your test command."
}

# A runner's lists of packages may be stale or absent.
install_bubblewrap() {
  as_root apt-get install -qq -y bubblewrap || { as_root apt-get update -qq && as_root apt-get install -qq -y bubblewrap; }
}

try_bubblewrap() { bwrap --unshare-all --ro-bind / / --proc /proc /bin/sh -c : 2>&1; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }

# Finds the commit to compare with, and fetches the history between it and HEAD.
base() {
  enter_project
  local head said parents commit wanted=$CG_BASE
  said=$(git rev-parse --verify HEAD 2>&1) ||
    fail "git finds no commit in '$CG_FOLDER' ($said). Put actions/checkout before this Action."
  head=$(git rev-parse HEAD)
  # Read from the commit itself, since a shallow clone says that it has no parents.
  parents=$(git cat-file commit "$head" | sed -n -e '1,/^$/s/^parent //p')
  [ -n "$wanted" ] || base_of_event
  [[ $wanted != -* ]] || fail "The base '$wanted' is not a branch, tag or commit."

  if [ "$(git rev-parse --is-shallow-repository)" = true ] && ! git merge-base --is-ancestor "$wanted" HEAD 2>/dev/null; then
    if [ "$wanted" = "${parents%%$'\n'*}" ]; then fetch --depth=2 origin "$head"; else fetch --unshallow origin; fi
  fi
  if ! commit=$(commit_of "$wanted" || commit_of "origin/$wanted"); then
    fetch origin "${wanted#origin/}"
    commit=$(commit_of FETCH_HEAD)
  fi
  echo "commit=$commit" >>"$GITHUB_OUTPUT"
}

# Sets `wanted`, from `head` and `parents`.
base_of_event() {
  case $GITHUB_EVENT_NAME in
    pull_request)
      if [ "$head" = "$CG_PULL_HEAD" ]; then
        wanted=$CG_PULL_BASE
      elif [[ $parents == *$'\n'"$CG_PULL_HEAD" ]]; then
        # GitHub's own merge. The event's base may be older, and would add other people's work to the change.
        wanted=${parents%%$'\n'*}
      else
        fail "The commit that is checked out is neither this pull request nor its merge. Check out one of those, or set the input \`base\`."
      fi
      ;;
    merge_group) wanted=$CG_QUEUE_BASE ;;
    push)
      # Against its last push, a branch would pass with whatever an earlier push broke.
      if [ "$GITHUB_REF" != "refs/heads/$CG_DEFAULT_BRANCH" ]; then
        wanted=origin/$CG_DEFAULT_BRANCH
      elif [[ $CG_BEFORE_PUSH == *[!0]* ]]; then
        wanted=$CG_BEFORE_PUSH
      else
        fail "This is the first push to $CG_DEFAULT_BRANCH, so there is nothing to compare it with. Later pushes will be reviewed."
      fi
      ;;
    *) fail "The event '$GITHUB_EVENT_NAME' does not say what to compare with. Set the input \`base\`, as in \`base: main\`." ;;
  esac
}

commit_of() { git rev-parse --quiet --verify "$1^{commit}" 2>/dev/null; }

# A checkout may have kept no login, so git gets the job's token if GitHub asks for one. It is written nowhere.
fetch() {
  local said
  # shellcheck disable=SC2016 # The shell that git starts expands it.
  local helper='!login() { echo username=x-access-token; echo "password=$CG_TOKEN"; }; login'
  said=$(GIT_TERMINAL_PROMPT=0 git -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper" \
    fetch --quiet --no-recurse-submodules "$@" 2>&1) ||
    fail "Could not fetch '$wanted' to compare with ($said). Check that it exists, and that the job has the permission \`contents: read\`."
}

review() {
  enter_project
  exec "$CG_PROGRAM" review --base "$CG_BASE" --run --github --reviewer="${CG_REVIEWER:-none}" ${CG_REQUEST:+"--request=$CG_REQUEST"}
}

enter_project() {
  CDPATH='' cd -- "${CG_FOLDER:-.}" 2>/dev/null ||
    fail "There is no folder '$CG_FOLDER' in the workspace. Correct the input \`working-directory\`."
}

case ${1-} in
  download) download ;;
  sandbox) sandbox ;;
  base) base ;;
  review) review ;;
  *) echo "usage: steps.sh download|sandbox|base|review" >&2 && exit 2 ;;
esac
