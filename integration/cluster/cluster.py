#!/usr/bin/env python3
"""Runs Kafka, Flink, Spark, a schema registry, an MQTT broker, PostgreSQL and an S3 server on loopback, for tests.

  start [SERVER...]   install what is missing, start what is down, and wait until it is ready
  stop [SERVER...]    end the servers, and keep their data
  kill SERVER...      the same with SIGKILL
  clean               stop every server, and delete the data
  status              list the servers
  run COMMAND...      run a command with the cluster up; if it was down, on fresh data, and stop it afterwards

The servers are kafka, jobmanager, taskmanager, jobmanager1 and taskmanager1 (Flink 1.20), spark, registry, mqtt,
postgres, postgres2, postgres3 and s3.

  WEIR_CLUSTER_OFFSET=100                a separate cluster, with every port 100 higher
  WEIR_CLUSTER_KAFKA_ADDRESS=10.77.0.1   Kafka also listens on port 19095 there, for a test's network namespace
  WEIR_CLUSTER_FLINK_JVM=default         Flink runs with the JVM's own compiler and collector, for benchmarks
  WEIR_CLUSTER_CONNECTORS=none           Flink and Spark start without their Kafka connectors
"""

from __future__ import annotations

import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable

import credentials
import flink
import install
import kafka
import mqtt
import postgres
import registry
import s3
import spark
from process import Launch, Process
from settings import USER, ClusterError, Settings, from_environment
from system import locked, write

SERVERS: dict[str, Callable[[Process, credentials.Credentials], Launch]] = {
    "kafka": kafka.broker,
    "jobmanager": flink.CURRENT.jobmanager,
    "taskmanager": flink.CURRENT.taskmanager,
    "jobmanager1": flink.OLDER.jobmanager,
    "taskmanager1": flink.OLDER.taskmanager,
    "spark": spark.connect,
    "registry": registry.apicurio,
    "mqtt": mqtt.mosquitto,
    **dict.fromkeys(postgres.NAMES, postgres.server),
    "s3": s3.seaweedfs,
}
# On SIGTERM, PostgreSQL waits for its clients to leave, and the parts of SeaweedFS for each other.
STOP_SIGNALS = {**dict.fromkeys(postgres.NAMES, signal.SIGINT), "s3": signal.SIGKILL}


def start(settings: Settings, names: list[str]) -> None:
    with locked(settings.folder.with_suffix(".lock")):
        settings.folder.mkdir(mode=0o700, exist_ok=True)
        secrets = credentials.of(settings)
        launches = {}
        for name in names:
            process = Process(settings, name)
            option, started_with = option_for(settings, name), settings.folder / f"{name}.option"
            if process.pid() and option and started_with.read_text() != option:
                raise ClusterError(f"{name} runs without {option}; stop it first, or start another cluster with WEIR_CLUSTER_OFFSET")
            launches[process] = SERVERS[name](process, secrets)
            if not process.pid():
                write(started_with, option)
                process.start(launches[process])
        describe(settings, secrets)
    for process, launch in launches.items():
        process.await_ready(launch)
    status(settings, names)


def option_for(settings: Settings, name: str) -> str:
    """Returns what the environment asks of this server that it cannot take on while it runs."""
    if name == "kafka" and settings.kafka_address:
        return f"WEIR_CLUSTER_KAFKA_ADDRESS={settings.kafka_address}"
    if name.startswith(("jobmanager", "taskmanager", "spark")) and not settings.connectors:
        return "WEIR_CLUSTER_CONNECTORS=none"
    if name.startswith(("jobmanager", "taskmanager")) and settings.default_jvm:
        return "WEIR_CLUSTER_FLINK_JVM=default"
    return ""


def describe(settings: Settings, secrets: credentials.Credentials) -> None:
    """Writes the fields of the Go type Cluster."""
    databases = [
        f"postgres://{USER}:{secrets.password}@{settings.address(name)}/{postgres.DATABASE}?sslmode=disable" for name in postgres.NAMES
    ]
    description = {
        "Kafka": settings.address("kafka"),
        "KafkaSASL": settings.address("kafka-sasl"),
        "KafkaMutualTLS": settings.address("kafka-mtls"),
        "KafkaNamespacePort": settings.port("kafka-namespace"),
        "Flink": f"http://{settings.address('jobmanager')}",
        "Flink1": f"http://{settings.address('jobmanager1')}",
        "Spark": f"sc://{settings.address('spark')}",
        "Registry": f"http://{settings.address('registry')}{registry.CONFLUENT_API}",
        "MQTT": settings.address("mqtt"),
        "MQTTTLS": settings.address("mqtt-tls"),
        "Postgres": databases[0],
        "PostgresNodes": databases,
        "Psql": str(install.postgres() / "psql") if Process(settings, "postgres").folder.exists() else "",
        "S3": f"http://{settings.address('s3')}",
        "S3Bucket": s3.BUCKET,
        "S3Region": s3.REGION,
        "User": USER,
        "Password": secrets.password,
        "CA": str(secrets.folder / "ca.pem"),
        "ClientCert": str(secrets.folder / "client.pem"),
        "ClientKey": str(secrets.folder / "client.key"),
        "ServerCert": str(secrets.folder / "server.pem"),
        "ServerKey": str(secrets.folder / "server.key"),
        "Listeners": {name: settings.address(name) for name in SERVERS},
    }
    write(settings.folder / "cluster.json.new", json.dumps(description, indent=2) + "\n").replace(settings.folder / "cluster.json")


def end(settings: Settings, names: list[str], *signals: signal.Signals) -> None:
    with locked(settings.folder.with_suffix(".lock")):
        for name in reversed(names):
            Process(settings, name).end(*signals)


def stop(settings: Settings, names: list[str]) -> None:
    for name in reversed(names):
        end(settings, [name], STOP_SIGNALS.get(name, signal.SIGTERM), signal.SIGKILL)


def clean(settings: Settings) -> None:
    end(settings, list(SERVERS), signal.SIGKILL)
    for name in postgres.NAMES:
        postgres.clean(Process(settings, name))
    shutil.rmtree(settings.folder, ignore_errors=True)


def status(settings: Settings, names: list[str]) -> None:
    for name in names:
        process = Process(settings, name)
        pid = process.pid()
        print(f"{name:<12} {settings.address(name)}  {f'pid {pid}' if pid else 'down':<11}  {process.log}", flush=True)


def run(settings: Settings, command: list[str]) -> int:
    everything = list(SERVERS)
    ours = not any(Process(settings, name).pid() for name in everything)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        if ours:
            clean(settings)
        start(settings, everything)
        return subprocess.call(command)
    finally:
        if ours:
            stop(settings, everything)


def chosen(names: list[str]) -> list[str]:
    """Returns the named servers, or all, in the order in which they start."""
    for name in names:
        if name not in SERVERS:
            raise ClusterError(f"no server {name!r}; there are {', '.join(SERVERS)}")
    return [name for name in SERVERS if name in names or not names]


def main(arguments: list[str]) -> int:
    settings = from_environment()
    match arguments:
        case ["start", *names]:
            start(settings, chosen(names))
        case ["stop", *names]:
            stop(settings, chosen(names))
        case ["kill", *names] if names:
            end(settings, chosen(names), signal.SIGKILL)
        case ["clean"]:
            clean(settings)
        case ["status"]:
            status(settings, list(SERVERS))
        case ["run", *command] if command:
            return run(settings, command)
        case _:
            print(__doc__, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (ClusterError, OSError) as error:
        sys.exit(f"cluster: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
