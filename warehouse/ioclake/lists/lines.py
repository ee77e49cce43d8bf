"""Lists with a value a line: plain, with comments and headings, or in the syntax of a DNS filter or a firewall."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from ioclake.lists import names
from ioclake.lists.cells import first_group, group_of, is_comment, is_defanged, texts_in
from ioclake.lists.details import marking, strictest
from ioclake.lists.entries import Account, Details, Entry, Stance

_LONGEST_RULE = 8000
_ADDRESS = r"[0-9a-fA-F]*[.:][0-9a-fA-F.:]+(?:/[\d.]+)?"
_HOSTS = re.compile(r"(\d+(?:\.\d+){3}|0|[0-9a-f]*:[0-9a-f:]+(?:%\w+)?)\s+([^\s#;]*[^\s#;\d.][^#;]*|0\.0\.0\.0).*")
_SINK = re.compile(r"0(?:\.0\.0\.0)?|(?:127|10|192\.168|255\.255)\.[\d.]+|::[01]?|f[ef][0-9a-f]{2}:.*")
_OWN_NAME = re.compile(r"localhost(?:\..*)?|local|broadcasthost|ip6-[\w-]+|0\.0\.0\.0")
_ADBLOCK = re.compile(
    r"(@@)?(?:\|\|([^\s^$|*]+|\*\.[^\s^$|*]+)|\|(https?://[^\s^$|*]+))\^?\|?(?:\$(\S*))?(?:\s+[#!].*)?"
)
_WHOLE_SITE = frozenset({"", "all", "important", "doc", "document", "popup", "third-party", "3p", "network"})
_OTHER_FILTER = re.compile(r"@@|\|\|?[^\s|]+[\^$*]|[\w.,~*-]*#[@?$%]?#\S|/.+/(?:\$\S+)?$")
_RECORD = re.compile(r"(\S+)\s+(?:\d+\s+)?(?:IN\s+)?(?:CNAME|A|AAAA)\s+(\S*\.\S*|::)\s*(?:;.*)?")
_ZONE_HEAD = re.compile(
    r"\$(?:TTL|ORIGIN)\s|(?:\S+\s+)?(?:\d+\s+)?(?:IN\s+)?(?:SOA|NS)\s+\S+\.|@\s|\d+\w?\s*\)?\s*;\s*(?i:[\w ]+$)"
    r"|[\d\s]*\)$|server:$|create \S+ hash:|/ip(?:v6)? firewall address-list$"
)
_ORIGIN = re.compile(r"\$ORIGIN\s+(\S+)|(\S+\.)\s.*\bSOA\s")
# Each gives the value, and has the group `allow` if the rule lets it through. Those of DNS mean subdomains too.
_DNS_RULES = [
    r"(?:address|local)=/(?P<value>\S+)/\S*|server=/(?P<also>\S+)/(?P<allow>\S+)?",
    r"local-zone:\s*\"?(?P<value>[^\s\"]+)\"?\s+(?:(?P<allow>\w*transparent)|\w+)",
    r"zone\s+\"(?P<value>[^\"]+)\"\s*(?:IN\s*)?\{.*",
    r"\((?:\\\.\|\^|\^\|\\\.)\)(?P<value>(?:[\w-]|\\[.-])+)\$",
]
_OTHER_RULES = [
    r"local-data:\s*\"(?P<value>\S+)\s.*",
    rf"(?i:(?:deny|(?P<allow>allow))(?: from)?|require not ip)\s+(?P<value>{_ADDRESS});?",
    rf"(?:ipset )?(?:add|-A) \S+ (?P<value>{_ADDRESS})(?: .*)?",
    rf"(?:ip6?tables )?-[AI] .*?-[sd] (?P<value>{_ADDRESS}) .*-j (?:(?P<allow>ACCEPT)|DROP|REJECT).*",
    rf"(?:/ip.* )?add .*?\baddress=(?P<value>{_ADDRESS})(?: .*)?",
    r"[^:,\t]+:(?P<value>\d+(?:\.\d+){3}-\d+(?:\.\d+){3})",
]
_RULES = [(re.compile(rf"(?:{rule})(?:\s+#.*)?"), rule in _DNS_RULES) for rule in (*_DNS_RULES, *_OTHER_RULES)]
_BARE = re.compile(r"[\w.:-]++|https?://\S++|[\d.]++/\d++")
_SET_UP = re.compile(r"ip6?tables -|ipset (?:create|flush|destroy) ")


class Rule(NamedTuple):
    texts: list[str]
    stance: Stance = ""
    untracked: bool = False


def rule_in(line: str, sink: str | None = None) -> Rule | None:
    """What a line says in the syntax of a hosts file, a filter, a zone or a firewall. None if it is in none."""
    if len(line) > _LONGEST_RULE:
        return None
    if (hosts := _HOSTS.fullmatch(line)) and (_SINK.fullmatch(hosts[1]) or hosts[1] == sink):
        found = [name for name in hosts[2].split() if not _OWN_NAME.fullmatch(name)]
        if not found or "." in found[0] or hosts[1].startswith(("0", "127.", ":")):
            return Rule([name for name in found if "." in name])
    if adblock := _ADBLOCK.fullmatch(line):
        if not _WHOLE_SITE.issuperset((adblock[4] or "").split(",")):
            return Rule([], untracked=True)
        text = adblock[3] or adblock[2]
        whole = "/" not in text.rstrip("/") and group_of(text.rstrip("/")) == "domain"
        return Rule(["." + text.rstrip("/").removeprefix("*.") if whole else text], "allow" if adblock[1] else "block")
    if _OTHER_FILTER.match(line):
        return Rule([], untracked=True)
    if _ZONE_HEAD.match(line):
        return Rule([])
    if record := _RECORD.fullmatch(line):
        return _policy(record[1], "allow" if record[2] == "rpz-passthru." else "block")
    for pattern, subdomains in _RULES:
        if ruled := pattern.fullmatch(line):
            written = (ruled["value"] or ruled["also"]).replace("\\", "")
            texts = [f".{name.strip('.')}" for name in written.split("/")] if subdomains else texts_in(written)
            return Rule(texts, "allow" if ruled.groupdict().get("allow") else "block")
    return Rule([]) if _SET_UP.match(line) else None


def _policy(owner: str, stance: Stance) -> Rule:
    """A rule of a response policy zone, which writes 192.0.2.0/24 as `24.0.2.0.192.rpz-ip`."""
    if ".rpz-" not in owner:
        return Rule([owner.removesuffix(".")], stance)
    length, *parts = owner.partition(".rpz-ip")[0].split(".")
    with suppress(ValueError):
        text = ".".join(parts[::-1]) if len(parts) == 4 and "zz" not in parts else ":".join(parts[::-1])
        address = ip_address(re.sub(":?zz:?", "::", text))
        return Rule([str(ip_network(f"{address}/{length}"))], stance)
    return Rule([], untracked=True)


def sink_of(lines: Sequence[str]) -> str | None:
    """The address to which a hosts file sends every name, if it is one of its own."""
    addresses = [found[1] for line in lines if (found := _HOSTS.fullmatch(line)) and not _SINK.fullmatch(found[1])]
    return addresses[0] if len(addresses) > 1 and len(set(addresses)) == 1 else None


def is_heading(line: str) -> bool:
    """Whether a line without a value says what follows: `Domains:`, `SHA-256`, `References`."""
    return _is_title(line) and names.is_known(line)


def _is_title(line: str) -> bool:
    return len(line.split()) <= 6 and not re.search(r"\w[.@]\w|[:=]\s*[^\s*]", line)


def _ruled_out(text: str, *headings: str) -> str | None:
    group = None if is_defanged(text) else group_of(text)
    return next((heading for heading in headings if group and names.rules_out(heading, group)), None)


def read_lines(lines: Iterable[str], sample: Sequence[str], account: Account) -> Iterator[Entry]:
    remarks = [line for line in sample if is_comment(line) or not first_group(line)]
    details = Details(tlp=strictest(map(marking, remarks)))
    title, heading = account.other_hashes, ""
    sink, origin = sink_of(sample), "."
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        if _BARE.fullmatch(line):
            rule = None
        elif is_comment(line):
            details = details._replace(tlp=strictest([details.tlp, marking(line)]))
            if text := "" if line.startswith("```") else line.strip("#;!/=-*_~ "):
                heading = text if _is_title(text) else ""
            continue
        else:
            if named := _ORIGIN.match(line):
                origin = "." + (named[1] or named[2]).lstrip(".")
            rule = rule_in(line.replace(f"{origin} ", " ", 1) if origin != "." and not named else line, sink)
        if rule and rule.untracked:
            account.reject(number, "untracked: a filter's rule that is not about a whole site or URL", line)
        elif rule:
            yield Entry(number, rule.texts, details, "domain", rule.stance)
        elif not (texts := texts_in(line)):
            continue
        elif "." not in line and marking(line):
            details = details._replace(tlp=strictest([details.tlp, marking(line)]))
        elif "." not in line and not group_of(texts[0]) and (line.endswith(":") or is_heading(line)):
            heading = line
        elif (heading or title) and (above := _ruled_out(texts[0], title, heading)):
            account.reject(number, f"untracked: it stands under {above!r}", line)
        else:
            pinned = len(texts) > 1 and (hosts := _HOSTS.fullmatch(line)) and group_of(hosts[2].split()[0]) == "domain"
            yield Entry(number, texts, details, "hosts" if pinned else "")
    account.notes.append(f"Read {account.name} as {account.form}.")
