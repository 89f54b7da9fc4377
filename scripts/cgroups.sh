# shellcheck shell=bash
# Control groups are the one thing that outlives an engine's namespaces. Source this file.

# Under cgroup v1 a paused container cannot die, and so keeps its namespace from ending.
thaw_cgroups() {
  local state
  find "/sys/fs/cgroup/freezer/${1:?}" -name freezer.state 2>/dev/null | while read -r state; do
    echo THAWED 2>/dev/null >"$state" || true
  done || true
}

# A group can go only once its processes have died, which takes a moment.
remove_cgroups() {
  local tries groups
  for ((tries = 0; tries < 100; tries++)); do
    thaw_cgroups "$1"
    mapfile -t groups < <(find /sys/fs/cgroup/{,*/}"${1:?}" -depth -type d 2>/dev/null)
    if ((${#groups[@]} == 0)) || rmdir "${groups[@]}" 2>/dev/null; then return 0; fi
    sleep 0.05
  done
  echo "Could not remove the control groups named $1." >&2
}
