#!/bin/sh
# Furnishes the namespaces that systemd_box.py has made, and becomes their systemd. The arguments
# are the services that will be started.
set -eu

read -r _ host_user _ </proc/self/uid_map
if [ $$ != 1 ] || [ "$host_user" = 0 ]; then
    echo "this script replaces /etc and /dev, so only systemd_box.py may run it" >&2
    exit 2
fi

mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/dev /run/etc /run/no-generators
for device in null zero full random urandom; do
    touch /run/dev/$device
    mount --bind /dev/$device /run/dev/$device
done
cp -L /etc/passwd /etc/group /etc/nsswitch.conf /etc/ld.so.cache /etc/os-release /run/etc
mount --rbind /run/dev /dev
mount --bind /run/etc /etc
# systemd mounts credentials from a child namespace, and in a container it shares no mount itself.
mount --make-shared /run
for folder in /tmp /var /sys/fs/cgroup; do
    mount -t tmpfs -o mode=755 tmpfs $folder
done
mkdir -m 1777 /var/tmp /dev/shm
mkdir -p /sys/fs/cgroup/systemd /etc/systemd/system
mount -t tmpfs tmpfs /sys/fs/cgroup/systemd

make_group() {
    mkdir -p "/sys/fs/cgroup/systemd/$1"
    ln -s /dev/null "/sys/fs/cgroup/systemd/$1/cgroup.procs"
}
for group in . init.scope system.slice; do
    make_group $group
done
for service in systemd-journald.service "$@"; do
    make_group "system.slice/$service"
done

cd /etc/systemd/system
for target in sysinit basic sockets shutdown; do
    printf '[Unit]\nDefaultDependencies=no\n' >$target.target
done
cat >systemd-journald.socket <<END
[Unit]
DefaultDependencies=no
[Socket]
ListenStream=/run/systemd/journal/stdout
ListenDatagram=/run/systemd/journal/socket
PassCredentials=yes
END
cat >systemd-journald.service <<END
[Unit]
DefaultDependencies=no
Requires=systemd-journald.socket
[Service]
Type=notify
ExecStart=/lib/systemd/systemd-journald
StandardOutput=null
END
printf '[Journal]\nReadKMsg=no\nAudit=\n' >../journald.conf

cd /
exec env -i container=other SYSTEMD_UNIT_PATH=/etc/systemd/system \
    SYSTEMD_GENERATOR_PATH=/run/no-generators SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/no-generators \
    /lib/systemd/systemd --system --unit=systemd-journald.service
