"""Where a cluster keeps its files and which ports it takes, as the environment asks."""

from __future__ import annotations

import ipaddress
import os
from dataclasses import dataclass
from pathlib import Path

HOME = (Path(__file__).resolve().parents[2] / ".tools").resolve() / "cluster"
LOOPBACK = "127.0.0.1"
USER = "weir"
PORTS = {
    "kafka": 19092,
    "kafka-sasl": 19093,
    "kafka-mtls": 19094,
    "kafka-namespace": 19095,
    "kafka-controller": 19099,
    "jobmanager": 18081,
    "jobmanager-rpc": 16123,
    "taskmanager": 16122,
    "jobmanager1": 18091,
    "jobmanager1-rpc": 16133,
    "taskmanager1": 16132,
    "spark": 15002,
    "registry": 18085,
    "mqtt": 11883,
    "mqtt-tls": 18883,
    "postgres": 15432,
    "postgres2": 15433,
    "postgres3": 15434,
    "s3": 18333,
    "s3-grpc": 18334,
    "s3-master": 18335,
    "s3-master-grpc": 18336,
    "s3-volume": 18337,
    "s3-volume-grpc": 18338,
    "s3-filer": 18339,
    "s3-filer-grpc": 18340,
}
# Keeps every port below those that the kernel hands to clients.
MAX_OFFSET = 32767 - max(PORTS.values())


class ClusterError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Settings:
    offset: int
    kafka_address: str
    default_jvm: bool
    connectors: bool

    @property
    def folder(self) -> Path:
        """Holds all that is this cluster's own: secrets, configuration, data, logs and pid files."""
        return HOME / "run" / str(self.offset)

    def port(self, name: str) -> int:
        return PORTS[name] + self.offset

    def address(self, name: str) -> str:
        return f"{LOOPBACK}:{self.port(name)}"


def from_environment() -> Settings:
    offset = os.environ.get("WEIR_CLUSTER_OFFSET") or "0"
    if not offset.isdecimal() or int(offset) > MAX_OFFSET:
        raise ClusterError(f"WEIR_CLUSTER_OFFSET is {offset!r}; give a number from 0 to {MAX_OFFSET}, such as 100")
    address = os.environ.get("WEIR_CLUSTER_KAFKA_ADDRESS", "")
    if address and not is_private(address):
        raise ClusterError(
            f"WEIR_CLUSTER_KAFKA_ADDRESS is {address!r}; that listener asks for no password, "
            "so give the private IPv4 address of this machine's end of a veth pair, such as 10.77.0.1"
        )
    jvm = os.environ.get("WEIR_CLUSTER_FLINK_JVM") or "quick"
    if jvm not in ("quick", "default"):
        raise ClusterError(f"WEIR_CLUSTER_FLINK_JVM is {jvm!r}; give quick, or default for the JVM's own compiler and collector")
    connectors = os.environ.get("WEIR_CLUSTER_CONNECTORS") or "kafka"
    if connectors not in ("kafka", "none"):
        raise ClusterError(f"WEIR_CLUSTER_CONNECTORS is {connectors!r}; give kafka, or none to start Flink and Spark without it")
    return Settings(int(offset), address, jvm == "default", connectors == "kafka")


def is_private(address: str) -> bool:
    try:
        parsed = ipaddress.IPv4Address(address)
    except ValueError:
        return False
    return parsed.is_private and not parsed.is_unspecified
