"""Installs the servers from their packages, by pip, Maven and conda-forge."""

from __future__ import annotations

import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from settings import HOME, ClusterError
from system import find, locked, need, run, write

KAFKA = ["org.apache.kafka:kafka_2.13:4.4.0", "org.apache.logging.log4j:log4j-slf4j-impl:2.25.5"]
FLINK = ["apache-flink-libraries==2.2.1", "apache-flink==2.2.1", "org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2"]
FLINK1 = ["apache-flink-libraries==1.20.5", "org.apache.flink:flink-connector-kafka:3.4.0-1.20", "org.apache.kafka:kafka-clients:3.4.0"]
SPARK = [
    "pyspark==4.1.4",
    "org.apache.spark:spark-sql-kafka-0-10_2.13:4.1.4",
    "org.apache.spark:spark-token-provider-kafka-0-10_2.13:4.1.4",
    "org.apache.kafka:kafka-clients:3.9.1",
    "org.apache.commons:commons-pool2:2.12.1",
]
REGISTRY = ["io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"]
POSTGRES = "postgresql=18"
JDBC = ["org.postgresql:postgresql:42.7.13"]
SEAWEEDFS = "seaweedfs=4.18"


def kafka() -> Path:
    def fill(folder: Path, scratch: Path) -> None:
        maven(KAFKA, folder / "lib", scratch, transitive=True)

    return installed("kafka", KAFKA, fill)


def flink() -> Path:
    def fill(folder: Path, scratch: Path) -> None:
        libraries, scripts, *jars = FLINK
        source = pip(libraries, scratch) / "pyflink"
        for part in ("bin", "lib", "opt"):
            shutil.move(source / part, folder / part)
        source = pip(scripts, scratch) / "pyflink"
        for part in ("bin", "conf"):
            shutil.copytree(source / part, folder / part, dirs_exist_ok=True)
        (folder / "conf/config.yaml").rename(folder / "conf/shipped.yaml")
        for part in ("log", "plugins"):
            (folder / part).mkdir()
        maven(jars, folder / "lib", scratch)
        # bin/sql-client.sh needs the gateway, which the Python packages leave out.
        maven([f"org.apache.flink:flink-sql-gateway:{libraries.partition('==')[2]}"], folder / "opt", scratch)

    return installed("flink", FLINK, fill)


def flink1() -> Path:
    """Only the jars: its jobs are submitted through the REST API."""

    def fill(folder: Path, scratch: Path) -> None:
        libraries, *jars = FLINK1
        shutil.move(pip(libraries, scratch) / "pyflink/lib", folder / "lib")
        (folder / "plugins").mkdir()
        maven(jars, folder / "lib", scratch, transitive=True)

    return installed("flink1", FLINK1, fill)


def spark() -> Path:
    def fill(folder: Path, scratch: Path) -> None:
        package, *jars = SPARK
        source = pip(package, scratch) / "pyspark"
        for part in ("bin", "jars", "python"):
            shutil.move(source / part, folder / part)
        # The scripts take a folder with this file for a distribution, and look for its jars in jars/.
        write(folder / "RELEASE", package + "\n")
        maven(jars, folder / "jars", scratch)

    return installed("spark", SPARK, fill)


def registry() -> Path:
    def fill(folder: Path, scratch: Path) -> None:
        maven(REGISTRY, scratch / "archive", scratch)
        with tarfile.open(next((scratch / "archive").iterdir())) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)

    return installed("registry", REGISTRY, fill)


def mosquitto(program: str) -> str:
    """Returns one of Mosquitto's programs: the system's or, failing that and given micromamba, conda-forge's."""
    if find(program) or not find("micromamba"):
        return need(program, "Mosquitto", "mosquitto")
    return str(next(conda("mosquitto").glob(f"*bin/{program}")))


def postgres() -> Path:
    """Returns the folder of PostgreSQL's programs, psql among them: the system's or, failing that, conda-forge's."""
    # Debian keeps them off PATH, in a folder for each release.
    if releases := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(releases, key=lambda path: float(path.parts[-3])).parent
    if find("initdb") or not find("micromamba"):
        return Path(need("initdb", "PostgreSQL", "postgresql")).resolve().parent
    return conda(POSTGRES) / "bin"


def jdbc() -> Path:
    def fill(folder: Path, scratch: Path) -> None:
        maven(JDBC, folder, scratch)
        next(folder.glob("*.jar")).rename(folder / "postgresql.jar")

    return installed("jdbc", JDBC, fill)


def seaweedfs() -> str:
    return find("weed") or str(conda(SEAWEEDFS) / "bin/weed")


def conda(package: str) -> Path:
    """Returns an environment with one of conda-forge's packages. It cannot be moved, so it is made in place."""
    name = package.partition("=")[0]
    folder = HOME / name
    with locked(HOME / f"{name}.lock"):
        if not (folder / "installed").exists() or (folder / "installed").read_text() != package + "\n":
            micromamba = find("micromamba")
            if not micromamba:
                raise ClusterError(f"the cluster needs {name}, which Debian lacks; put micromamba on PATH, to install it from conda-forge")
            print(f"installing {package}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            run(micromamba, "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", package)
            write(folder / "installed", package + "\n")
    return folder


def installed(name: str, packages: list[str], fill: Callable[[Path, Path], None]) -> Path:
    """Returns the folder that holds these packages. It appears whole or not at all."""
    folder, wanted = HOME / name, "\n".join(packages) + "\n"
    with locked(HOME / f"{name}.lock"):
        if (folder / "installed").exists() and (folder / "installed").read_text() == wanted:
            return folder
        print(f"installing {packages[0]}", flush=True)
        with tempfile.TemporaryDirectory(dir=HOME) as scratch:
            fresh = Path(scratch) / name
            fresh.mkdir()
            fill(fresh, Path(scratch))
            for script in fresh.glob("bin/*"):
                script.chmod(0o755)
            write(fresh / "installed", wanted)
            shutil.rmtree(folder, ignore_errors=True)
            fresh.rename(folder)
    return folder


def pip(requirement: str, scratch: Path) -> Path:
    """Unpacks one package without those it depends on: only its jars and scripts are used."""
    python, target = scratch / "venv/bin/python", scratch / requirement
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    if not python.exists():
        run(sys.executable, "-m", "venv", scratch / "venv")
        run(python, *install, "--upgrade", "setuptools", "wheel")
    # These come as sources, so pip packs their jars into a wheel and unpacks it again. Compressing that would take most of the time.
    options = write(scratch / "wheel.cfg", "[bdist_wheel]\ncompression = stored\n")
    run("env", f"DIST_EXTRA_CONFIG={options}", python, *install, "--no-deps", "--no-build-isolation", "--target", target, requirement)
    return target


def maven(artifacts: list[str], target: Path, scratch: Path, transitive: bool = False) -> None:
    """Copies artifacts, each named group:artifact:version[:type:classifier], into target."""
    mvn = need("mvn", "Maven", "maven")
    tags = ("groupId", "artifactId", "version", "type", "classifier")
    alone = "" if transitive else "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
    dependencies = ""
    for artifact in artifacts:
        coordinates = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, artifact.split(":"), strict=False))
        dependencies += f"<dependency>{coordinates}{alone}</dependency>"
    pom = write(
        scratch / "pom.xml",
        "<project><modelVersion>4.0.0</modelVersion><groupId>weir</groupId><artifactId>cluster</artifactId><version>1</version>"
        f"<dependencies>{dependencies}</dependencies></project>",
    )
    goal = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"
    run(mvn, "--batch-mode", "--quiet", "--file", pom, goal, "-DincludeScope=runtime", f"-DoutputDirectory={target}")
