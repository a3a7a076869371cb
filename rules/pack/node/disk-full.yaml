id: node.disk-full
severity: warning
summary: "No space left on device"
advice: >-
  A file system is out of blocks or inodes; the path in the line says which. Check `df -h` and `df -i` there. On CI
  runners, images and build caches are the usual cause.
cluster_wide: true
match:
  - "{_:N|n}o space left on device"
  - 'There is not enough space on the disk'
unless:
  # Running out of inotify watches gives the same errno.
  - "{_:inotify_add_watch|inotify watch|max_user_watches|fsnotify|Failed to watch directory|directory watch}"
  - 'should {_:text} no space left on device{$}'
group_by: [source.node]
explains:
  - rules: [pod.evicted, pod.sandbox-failed, pod.crash-loop, image.pull-failed, volume.mount-failed, pod.start-timeout]
    on: [pod]
    within: 15m
examples:
  match:
    - log: 'write /var/lib/containerd/ingest/data: no space left on device'
    - log: 'cp: error writing ''/work/out.tar'': No space left on device'
    - log: 'write C:\work\out.tar: There is not enough space on the disk.'
  no_match:
    - 'inotify_add_watch /sys/fs/cgroup/memory: no space left on device'
    - 'etcdserver: no space'
    - '+ grep -c "no space left on device" kubelet.log'
