id: node.too-many-open-files
severity: warning
summary: "File descriptors or inotify instances ran out"
advice: >-
  If a watcher failed, raise `fs.inotify.max_user_instances` and `max_user_watches` on the host, whose defaults are too
  low for several kind nodes. Otherwise compare the process's open files with its `ulimit -n` and look for a leak.
cluster_wide: true
match:
  - "{_:T|t}oo many open files"
  - "{_:inotify_add_watch|Failed to watch directory|directory watch}{_:text}o space left on device"
  - "{_:inotify|fsnotify}{_:text}o space left on device"
  - "inotify {_:watch|instance} limit reached"
  - "limit on the number of inotify instances"
  - 'System limit for number of file watchers reached'
unless:
  - 'should {_:text} too many open files{$}'
group_by: [source.node]
explains:
  - rules: [pod.crash-loop, pod.sandbox-failed, pod.start-timeout]
    on: [pod]
examples:
  match:
    - log: 'accept tcp [::]:8443: accept4: too many open files; retrying in 5ms'
    - log: 'Failed to create control group inotify object: Too many open files'
    - log: 'inotify_add_watch /sys/fs/cgroup/memory: no space left on device'
    - log: 'adding to the fsnotify watcher: no space left on device'
    - log: 'OSError: inotify watch limit reached'
    - log: 'The configured user limit on the number of inotify instances has been reached'
    - log: 'ENOSPC: System limit for number of file watchers reached'
  no_match:
    - 'open files                      (-n) 1048576'
    - 'write /tmp/out: no space left on device'
