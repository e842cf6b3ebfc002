"""A network of one's own, with nothing but loopback. Ray runs only there, as it listens widely and looks around."""

import asyncio
import os
import socket

import psutil


def in_private_network(*command: object) -> list[str]:
    unshare = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0)]
    return [
        *unshare,
        "sh",
        "-c",
        'PATH="$PATH:/usr/sbin:/sbin"; ip link set lo up && exec "$@"',
        "sh",
        *map(str, command),
    ]


async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """One direction of a relay."""
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()


def is_in_private_network() -> bool:
    """Some kernels give each namespace a few tunnel devices, which are down."""
    return {name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup} == {"lo"}
