#!/usr/bin/env bash
# A throwaway host with systemd as PID 1, in namespaces of its own and with no network. Needs root.
# What it writes stays in DIR, and DIR/shared is its /mnt.
#
#   host.sh create DIR IMAGE      IMAGE, from image.sh, is never changed
#   host.sh boot DIR
#   host.sh run DIR USER COMMAND  in that user's login shell
#   host.sh power-off DIR         an orderly shutdown
#   host.sh cut-power DIR
#   host.sh remove DIR
set -euo pipefail
dir=$(realpath -m "${2:?which host?}")
cgroups=$(findmnt --noheadings --types cgroup2 --output TARGET | sed -n 1p)
cgroup=${cgroups:?systemd needs cgroup v2, and this machine has none mounted}/heal-$(basename "$dir")
# Overlay file systems do not nest, so the engines' data lies beside the root.
DATA=(docker containerd containers)

first_process() { [[ -e $dir/pid ]] && pgrep --parent "$(<"$dir/pid")"; }

inside() (
  pid=$(first_process)
  mkdir -p "$cgroup/visitors"
  echo 0 >"$cgroup/visitors/cgroup.procs"
  exec nsenter --target "$pid" --all --root --wd env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "$@"
)

await_end() {
  while first_process >/dev/null; do sleep 0.1; done
  rm -f "$dir/pid"
  while [[ -d $cgroup ]]; do find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1; done
}

cut_power() {
  local pid
  if pid=$(first_process); then kill -KILL "$pid"; fi
  await_end
}

# /sys and /proc/sys are read-only, so that this machine's kernel settings stay as they are.
furnish_root() {
  mount -t overlay -o "lowerdir=$(realpath "$dir/image"),upperdir=$dir/changes,workdir=$dir/work" overlay "$dir/root"
  cd "$dir/root"
  mount --bind "$dir/shared" mnt
  for name in "${DATA[@]}"; do mount --mkdir --bind "$dir/$name" "var/lib/$name"; done
  mount -t proc proc proc
  mount --bind proc/sys proc/sys
  mount --bind proc/sys/net proc/sys/net
  mount -o remount,bind,ro proc/sys
  mount -t sysfs -o ro sysfs sys
  mount -t cgroup2 cgroup2 sys/fs/cgroup
  for name in run dev; do mount -t tmpfs -o mode=755 tmpfs $name; done
  cp -a /dev/{null,zero,full,random,urandom,tty} dev/
  mkdir dev/{pts,shm}
  mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
}

case $1 in
  create)
    for name in changes work root shared "${DATA[@]}"; do mkdir -p -m 755 "$dir/$name"; done
    ln -s "${3:?which image?}" "$dir/image"
    ;;
  boot)
    mkdir "$cgroup"
    setsid unshare --mount --pid --net --uts --ipc --fork --kill-child "$0" enter "$dir" </dev/null >"$dir/log" 2>&1 &
    echo $! >"$dir/pid"
    until [[ -S /proc/$(first_process)/root/run/systemd/private ]] && grep -qx systemd "/proc/$(first_process)/comm"; do
      kill -0 $! 2>/dev/null || { cat "$dir/log" >&2; exit 1; }
      sleep 0.1
    done
    # A unit that cannot work in these namespaces makes the state "degraded", which will do.
    [[ $(inside systemctl is-system-running --wait) =~ ^(running|degraded)$ ]]
    ;;
  enter)
    # The mounts that follow would wreck a real machine.
    (($$ == 1))
    echo 0 >"$cgroup/cgroup.procs"
    exec unshare --cgroup "$0" init "$dir"
    ;;
  init)
    (($$ == 1))
    furnish_root
    mkdir -p old
    pivot_root . old
    cd /
    hash -r
    umount --lazy /old
    mount --make-rshared /
    exec env -i container=heal-test setpriv --bounding-set=-sys_time,-sys_module,-sys_rawio /usr/lib/systemd/systemd
    ;;
  run) inside runuser --login "${3:?which user?}" --command "${4:?which command?}" ;;
  power-off)
    # The shutdown may end this very command.
    inside systemctl poweroff || true
    await_end
    ;;
  cut-power) cut_power ;;
  remove)
    cut_power
    [[ -L $dir/image ]] && rm -rf --one-file-system "$dir"
    ;;
  *)
    echo "Unknown command: $1" >&2
    exit 2
    ;;
esac
