"""Settings, from the environment or the nearest `.env` file. The field `home` is the variable `IOCLAKE_HOME`."""

import io
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import msgspec.inspect
from dotenv.parser import parse_stream

from ioclake.errors import UsageError
from ioclake.text import decode

PREFIX = "IOCLAKE_"
# What boto3 and requests read from the environment.
_NETWORK = r"AWS_\w+|(?i:(?:HTTPS?|ALL|NO)_PROXY)|(?:REQUESTS|CURL)_CA_BUNDLE"
_HONOURED = re.compile(rf"\b(?:{PREFIX}\w+|{_NETWORK})\b")
_PATH = re.compile(r"IOCLAKE_(HOME|EXPORT_DIR)|\w+_CA_BUNDLE|AWS_\w+_FILE")

Count = Annotated[int, msgspec.Meta(ge=0)]
Days = Annotated[int, msgspec.Meta(ge=1, le=100_000)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Globs = Annotated[tuple[str, ...], "A path may hold spaces, so only commas part them."]
Commands = Annotated[tuple[str, ...], "They are split as a shell would, by their own reader."]
Tlp = Literal["clear", "green", "amber", "amber+strict", "red"]


class Secret:
    """A value that stays out of every repr, traceback and log line."""

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "Secret(...)"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Each setting is described in docs/settings.md."""

    home: str = "ioclake-data"

    base_url: str | None = None
    api_key: Secret | None = None
    feed_token: Secret | None = None
    feed_date_parameter: str = "time"
    feeds_off: tuple[str, ...] = ()
    allow_http: bool = False
    redirect_hosts: tuple[str, ...] = ()
    timeout_seconds: Positive = 60
    backoff_seconds: Positive = 1
    recheck: bool = True

    budget_file: Count = 100
    budget_url: Count = 100
    budget_domain: Count = 100
    budget_ip: Count = 100
    reserve_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.1
    rate_per_minute: Positive = 60
    ip_endpoint: Literal["v2", "v1", "community"] = "v2"
    file_sandbox: str | None = None
    file_sections: tuple[str, ...] = ()
    domain_exclude: tuple[str, ...] = ()
    ip_include: tuple[str, ...] = ()
    ip_exclude: tuple[str, ...] = ()

    properties: tuple[str, ...] = ()
    lifetime_hash_days: Days | None = None
    lifetime_domain_days: Days | None = None
    lifetime_url_days: Days | None = None
    lifetime_ip_days: Days | None = None

    max_tlp_queries: Tlp = "green"
    max_pap_queries: Literal["clear", "green", "amber", "red"] = "green"
    max_tlp_webhook: Tlp = "green"
    max_tlp_exports: Tlp = "amber+strict"
    max_tlp_brief: Tlp = "amber+strict"

    logs: Globs = ()
    exports: Commands = ()
    misp_publish: bool = False
    export_dir: str | None = None
    webhook_url: Secret | None = None
    ui_token: Secret | None = None
    grace_hours: Annotated[float, msgspec.Meta(ge=1, le=1e6)] = 24
    memory_mb: Annotated[int, msgspec.Meta(ge=500)] = 700
    stall_seconds: Annotated[int, msgspec.Meta(ge=10)] = 3600
    heal_seconds: Annotated[int, msgspec.Meta(ge=1)] = 60


def variable(field: str) -> str:
    return PREFIX + field.upper()


def load_settings() -> Settings:
    return parse_settings(configured())


def configured() -> dict[str, str]:
    """Every `IOCLAKE_` variable that is set. The environment wins over `.env`.

    The AWS, proxy and certificate variables of `.env` join the environment, where their libraries look for them.
    """
    saved, present = _from_dotenv(), {name.upper() for name in os.environ}
    os.environ.update({n: text for n, text in saved.items() if not n.startswith(PREFIX) and n.upper() not in present})
    return {name: text for name, text in (saved | os.environ).items() if name.startswith(PREFIX)}


@contextmanager
def environment_kept() -> Iterator[None]:
    """For code in somebody else's process: the variables that joined the environment meanwhile leave it again."""
    before = set(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before:
            del os.environ[name]


def named_secret(name: str) -> Secret | None:
    """A secret that is no setting, since its variable is named after a feed: `IOCLAKE_FEED_ISAC_TOKEN`."""
    text = configured().get(name, "").strip()
    return Secret(text) if text else None


def parse_settings(variables: Mapping[str, str]) -> Settings:
    fields = {}
    for field in msgspec.structs.fields(Settings):
        if text := variables.get(variable(field.name), "").strip():
            fields[field.name] = _convert(field, text)
    return Settings(**fields)


def as_variables(settings: Settings) -> dict[str, str]:
    """The environment in which a child process has exactly these settings, whatever `.env` it finds."""
    return {variable(name): _as_text(value) for name, value in msgspec.structs.asdict(settings).items()}


T = TypeVar("T")


def required(value: T | None, field: str) -> T:
    if value is None:
        raise UsageError(f"{variable(field)} is not set. Set it in the environment or in a .env file.")
    return value


def _convert(field: msgspec.structs.FieldInfo, text: str) -> Any:
    if field.type == Secret | None:
        return Secret(text)
    if field.type == Globs:
        return _globs(text)
    if field.type == Commands:
        return (text,)
    if field.name.startswith(("max_tlp", "max_pap")):
        text = level_named(text)
    if field.type == tuple[str, ...]:
        return tuple(text.replace(",", " ").split())
    try:
        return msgspec.convert(text, field.type, strict=False) if field.type != str | None else text
    except msgspec.ValidationError as error:
        raise UsageError(f"{variable(field.name)} cannot be {text!r}: it must be {_expected(field.type)}.") from error


def level_named(text: str) -> str:
    """`TLP:WHITE` is `clear`."""
    return text.lower().removeprefix("tlp:").removeprefix("pap:").replace("white", "clear")


def _globs(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _expected(annotation: Any) -> str:
    info = msgspec.inspect.type_info(annotation)
    if isinstance(info, msgspec.inspect.UnionType):
        info = info.types[0]
    if isinstance(info, msgspec.inspect.BoolType):
        return "true or false"
    if isinstance(info, msgspec.inspect.LiteralType):
        return "one of " + ", ".join(map(str, info.values))
    assert isinstance(info, msgspec.inspect.IntType | msgspec.inspect.FloatType)
    limits = (("at least", info.ge), ("above", info.gt), ("at most", info.le))
    bounds = " and ".join(f"{word} {limit:,.0f}" for word, limit in limits if limit is not None)
    return f"a {'whole ' if isinstance(info, msgspec.inspect.IntType) else ''}number, {bounds}"


def _as_text(value: object) -> str:
    if isinstance(value, Secret):
        return value.reveal()
    if isinstance(value, tuple):
        return ",".join(value)
    return "" if value is None else str(value)


def _from_dotenv() -> dict[str, str]:
    here = Path.cwd()
    path = next((folder / ".env" for folder in (here, *here.parents) if (folder / ".env").is_file()), None)
    if path is None:
        return {}
    text, _ = decode(_read_trusted(path))
    variables = {}
    # The parser itself: dotenv_values would skip a broken line, and expand a "${" in a key.
    for binding in parse_stream(io.StringIO(text, newline=None)):
        written = binding.original.string
        if (ours := _HONOURED.search(written.partition("#")[0])) and (binding.error or binding.value is None):
            line = binding.original.line + written[: ours.start()].count("\n")
            raise UsageError(f"Line {line} of {path} cannot be read. Write NAME=value, and close any quotes.")
        if binding.key and _HONOURED.fullmatch(binding.key) and binding.value:
            variables[binding.key] = binding.value
    for name in variables:
        if _PATH.fullmatch(name) and "://" not in variables[name]:
            variables[name] = str(path.parent / Path(variables[name]).expanduser())
    if logs := variables.get(variable("logs")):
        variables[variable("logs")] = ",".join(str(path.parent / Path(glob).expanduser()) for glob in _globs(logs))
    return variables


def _read_trusted(path: Path) -> bytes:
    """Whoever can write `.env` chooses where the key is sent. Root could anyway, and so could whoever ran sudo."""
    trusted = {str(os.geteuid()), "0", os.environ.get("SUDO_UID") if os.geteuid() == 0 else None}
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if not {str(status.st_uid), str(path.lstat().st_uid)} <= trusted:
                raise UsageError(
                    f"{path} belongs to another user, so it is not trusted. "
                    "Take it over with chown, or put a .env of your own in the folder where you work."
                )
            if status.st_mode & stat.S_IWOTH:
                raise UsageError(f"{path} can be written by any user, so it is not trusted. Check it, then chmod o-w.")
            return file.read()
    except OSError as error:
        raise UsageError(
            f"{path} cannot be read ({error.strerror}). Put a .env of your own in the folder where you work."
        ) from None
