"""Fails any look-up of, or connection to, another machine before it is made."""

import ipaddress
import socket
import sys

refused = []
is_on = False


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def watch(event, arguments):
    if not is_on:
        return
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        host = arguments[1][0]
    else:
        return
    if not is_loopback(host):
        # Noted as well, since the thread that tried may swallow the error.
        refused.append(host)
        raise AssertionError(f"a test tried to reach {host}")


sys.addaudithook(watch)
