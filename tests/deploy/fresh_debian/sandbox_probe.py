"""Run in place of the daemon: does the sandbox allow what the hardware needs, and no more?"""

import ctypes
import errno
import mmap
import os
import socket
import tempfile
from pathlib import Path

_NETLINK_KOBJECT_UEVENT = 15

Path("/dev/video0").write_bytes(b"a stand-in that only the group video may open")
socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_KOBJECT_UEVENT).close()
with socket.socket(socket.AF_UNIX) as argus:
    # Nothing listens on this stand-in: a refusal shows that it was found and allowed.
    assert argus.connect_ex("/tmp/argus_socket") == errno.ECONNREFUSED
mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC).close()
os.mkfifo(".lgd-nfy0")
tempfile.TemporaryFile().close()
assert Path("/proc/sys/kernel/random/boot_id").read_text()
assert os.access(Path.home(), os.W_OK)
assert ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(256)) >= 0
assert not any(os.access(folder, os.W_OK) for folder in ("/tmp", "/var/tmp", "/opt/sproutwatch"))
assert not os.access("/etc/sproutwatch/secrets", os.R_OK)
